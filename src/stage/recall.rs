//! Evaluating an instance as it was in a save, for lag compensation.

use super::Stage;
use super::query::{JointState, Query, Subject};
use crate::bytes::Content;
use crate::definition::Socket;
use crate::error::{Error, Result};
use crate::graph::Site;
use crate::instances::Instance;
use crate::math::Mat3x4;
use crate::save::Facts;
use crate::time::{self, Ticks};

/// An instance as it was when a save was made; see [`Stage::recall`].
pub struct Recalled<'a>(Query<'a>);

impl Stage {
    /// Looks at `instance` as it was in a save. `saved` is either a
    /// [save of the stage](Self::save), in which case the instance may have been despawned since,
    /// or a [save of that instance](Self::save_instance). The call changes nothing and allocates
    /// nothing.
    ///
    /// ```
    /// # let robot = animstage::Definition::load("examples/robot.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// # let kind = stage.add_kind(&robot, 1)?;
    /// # let instance = stage.spawn(kind, [0.0; 3])?;
    /// let (hand, mut saved) = (robot.socket("tool")?, Vec::new());
    /// stage.save(&mut saved);
    /// let then = stage.exact_socket(instance, hand)?;
    /// stage.update(0.2)?;
    /// assert_eq!(stage.recall(&saved, instance)?.socket(hand)?, then);
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn recall(&mut self, saved: &[u8], instance: Instance) -> Result<Recalled<'_>> {
        let (kind, (now, facts)) = if Content::of(saved) == Some(Content::Instance) {
            let kind = self.instances.kind_of(self.instances.find(instance)?);
            (kind, self.read_instance(kind, saved)?)
        } else {
            self.find_in_save(Content::Stage.open(saved)?, instance)?
        };
        let (definition, backend) = (self.instances.definition(kind), self.query_backend());
        let subject = Subject {
            record: definition.0.graph.record(&self.saved.record),
            site: Site {
                position: facts.position.into(),
                scale: facts.scale,
            },
            driver: None,
        };
        Ok(Recalled(Query {
            requests: &mut self.requests,
            backend,
            definition,
            subject,
            now,
        }))
    }

    /// As [`Self::read_instance`], from the `body` of a stage's save. It also returns the
    /// instance's kind.
    fn find_in_save(&mut self, body: &[u8], instance: Instance) -> Result<(usize, (Ticks, Facts))> {
        let index = &mut self.saved;
        index.read(body)?;
        index.match_kinds(&self.instances);
        let entry = (index
            .entry(body, instance.slot)
            .filter(|entry| entry.instance() == instance))
        .ok_or_else(|| Error::bad_handle("the instance is not in the save"))?;
        let saved = index.kind_of(instance.slot);
        let kind = saved
            .kind
            .ok_or_else(|| index.mismatch(saved, body, &self.instances))?;
        let definition = &self.instances.definition(kind).0;
        saved.check_fits(definition)?;
        entry.facts.check()?;
        definition
            .graph
            .check_record(entry.align(&mut index.record), index.timeline.now)?;
        Ok((kind, (index.timeline.now, entry.facts)))
    }
}

impl Recalled<'_> {
    /// The [stage's time](Stage::time) when the save was made.
    pub fn time(&self) -> f64 {
        time::seconds(self.0.now)
    }

    /// Where the instance's origin was.
    pub fn position(&self) -> [f32; 3] {
        self.0.subject.site.position.into()
    }

    /// What [`Stage::exact_socket`] would have given.
    pub fn socket(&mut self, socket: Socket) -> Result<Mat3x4> {
        self.0.socket(socket)
    }

    /// What [`Stage::exact_joints`] would have given.
    pub fn joints(&mut self, joints: &[usize], states: &mut [JointState]) -> Result<()> {
        self.0.joints(joints, states)
    }
}

impl std::fmt::Debug for Recalled<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Recalled")
            .field("time", &self.time())
            .finish_non_exhaustive()
    }
}
