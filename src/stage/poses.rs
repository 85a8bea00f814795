//! Reading poses.

use super::query::{JointState, Query, Subject};
use super::{Driver, Stage};
use crate::definition::Socket;
use crate::error::{Result, require};
use crate::instances::Instance;
use crate::math::lanes::Row;
use crate::math::{Backend, Mat3x4, Quad};
use crate::output::{Palettes, Pose};
use crate::pose::{self, Op, OpList, PoseRequest};
use glam::Vec3;

impl Stage {
    /// The pose to draw for `instance` after the last frame. It is `None` while the instance is out
    /// of view, and between its spawn and the next frame.
    #[inline]
    pub fn pose(&self, instance: Instance) -> Result<Option<Pose<'_>>> {
        let slot = self.instances.find(instance)?;
        Ok((self.output).pose(
            &self.instances,
            &self.visibility,
            &self.logic.timeline,
            slot,
        ))
    }

    /// Every instance that has a pose, in the order of [`Instance::index`]. Instances with no pose
    /// add nothing to the cost of iterating.
    #[inline]
    pub fn poses(&self) -> impl Iterator<Item = (Instance, Pose<'_>)> {
        self.output.entries(&self.visibility).filter_map(|entry| {
            let output = &self.output.slots[entry].output;
            let definition = &self.instances.definition(output.kind.into()).0;
            Some((
                output.instance,
                Pose::of(definition, output, &self.logic.timeline)?,
            ))
        })
    }

    /// The poses as ranges of bytes, with what the last frame changed.
    pub fn palettes(&self) -> Palettes<'_> {
        Palettes::of_stage(&self.output, &self.schedule, &self.logic.timeline)
    }

    /// Where `socket` is now at full quality, in model space, whatever was drawn. This evaluates
    /// the pose on the calling thread, outside the budget, so it also works for a frozen instance.
    pub fn exact_socket(&mut self, instance: Instance, socket: Socket) -> Result<Mat3x4> {
        self.driven_socket(instance, socket, None)
    }

    /// Fills `states` with the transform and the velocity that each of `joints` has now at full
    /// quality, for example to start a ragdoll. Like [`Self::exact_socket`], this evaluates the
    /// pose on the calling thread, with feet unlocked and springs at rest.
    pub fn exact_joints(
        &mut self,
        instance: Instance,
        joints: &[usize],
        states: &mut [JointState],
    ) -> Result<()> {
        self.query(instance, None, |query| query.joints(joints, states))
    }

    /// How far each joint of the pose that is drawn for `instance` is from where it would be at
    /// full quality, as a fraction of the screen's height. There is one figure for each matrix of
    /// the palette, and none if the instance has no pose. A pose that was
    /// [written to the host's memory](Self::update_into) is refused.
    ///
    /// Distances are in the instance's own model space, and are scaled by its significance, so
    /// views' weights and the host's bias count too. This is for tuning a budget: it allocates, and
    /// evaluates the pose on the calling thread.
    ///
    /// ```
    /// # let robot = animstage::Definition::load("examples/robot.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// # let kind = stage.add_kind(&robot, 1)?;
    /// # let instance = stage.spawn(kind, [0.0; 3])?;
    /// stage.update(0.1)?;
    /// let worst = stage.joint_errors(instance)?.into_iter().fold(0.0, f32::max);
    /// assert!(worst * 1080.0 < 0.01, "a new pose is exact to the pixel");
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn joint_errors(&self, instance: Instance) -> Result<Vec<f32>> {
        self.driven_joint_errors(instance, None)
    }

    pub(crate) fn driven_joint_errors(
        &self,
        instance: Instance,
        driver: Option<&dyn Driver>,
    ) -> Result<Vec<f32>> {
        let Some(drawn) = self.pose(instance)? else {
            return Ok(Vec::new());
        };
        let page = self.logic.page(instance.slot);
        let (definition, record) = (&page.definition.0, page.record(instance.slot.lane()));
        require(
            drawn.matrices().len() == definition.rig.entries,
            "the pose was written to the host's memory, which the stage never reads",
        )?;
        let mut ops = vec![Op::FILLER; definition.most_ops];
        let mut ops = OpList::new(&mut ops);
        let (site, driver) = (
            self.visibility.site(instance.slot),
            driver.map(|it| (it, instance.index())),
        );
        Subject {
            record,
            site,
            driver,
        }
        .emit(self.logic.timeline.now, &mut ops);
        let mut exact = vec![Quad::default(); definition.rig.buffer_len()];
        let request = PoseRequest {
            rig: &definition.rig,
            reduced: false,
            ops: ops.finish(),
            history: &mut [],
            output: &mut exact,
        };
        let mut scratch = vec![Row::default(); definition.rig.scratch_rows()];
        let panic = pose::evaluate(
            self.backend,
            &mut [request],
            &mut pose::Upcoming::default(),
            &mut scratch,
        );
        if let Some(panic) = panic {
            std::panic::resume_unwind(panic);
        }

        // An attached instance is drawn at the distance of the top of its family.
        let top = self
            .instances
            .lineage(instance.slot)
            .last()
            .unwrap_or(instance.slot);
        let size = self
            .instances
            .definition(self.instances.kind_of(top))
            .model()
            .size();
        let per_unit = self.instance_report(instance)?.significance / size;
        let exact = (0..).map(|entry| definition.rig.matrix(&exact, entry));
        let joints = (drawn.matrices().zip(exact)).zip(&definition.graph.model.0.bind_positions);
        let error = |((drawn, exact), point): ((Mat3x4, Mat3x4), &Vec3)| {
            let [drawn, exact] = [drawn, exact].map(|it| Vec3::from(it.transform_point(*point)));
            drawn.distance(exact) * per_unit
        };
        Ok(joints.map(error).collect())
    }

    pub(crate) fn driven_socket(
        &mut self,
        instance: Instance,
        socket: Socket,
        driver: Option<&dyn Driver>,
    ) -> Result<Mat3x4> {
        self.query(instance, driver, |query| query.socket(socket))
    }

    fn query<T>(
        &mut self,
        instance: Instance,
        driver: Option<&dyn Driver>,
        ask: impl FnOnce(&mut Query) -> Result<T>,
    ) -> Result<T> {
        let (slot, backend) = (self.instances.find(instance)?, self.query_backend());
        let page = self.logic.page(slot);
        ask(&mut Query {
            requests: &mut self.requests,
            backend,
            definition: &page.definition,
            subject: Subject {
                record: page.record(slot.lane()),
                site: self.visibility.site(slot),
                driver: driver.map(|it| (it, slot.index())),
            },
            now: self.logic.timeline.now,
        })
    }

    pub(super) fn query_backend(&self) -> Backend {
        if self.is_exact {
            Backend::scalar()
        } else {
            self.backend
        }
    }
}
