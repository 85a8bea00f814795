//! A pose, as the host reads it.

use super::{PoseOutput, PoseSource};
use crate::definition::{DefinitionData, Socket};
use crate::error::Result;
use crate::math::{Mat3x4, Transform};
use crate::time::{self, Timeline};

/// A view of what to draw for one instance. All matrices are in model space.
///
/// ```
/// # let robot = animstage::Definition::load("examples/robot.toml")?;
/// # let mut stage = animstage::Stage::new();
/// # let kind = stage.add_kind(&robot, 1)?;
/// # let instance = stage.spawn(kind, [0.0; 3])?;
/// stage.update(0.1)?;
/// if let Some(pose) = stage.pose(instance)? {
///     assert_eq!(pose.palette().len(), robot.model().palette_len());
///     let [x, y, z] = pose.socket(robot.socket("tool")?)?.translation();
/// }
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Pose<'a> {
    definition: &'a DefinitionData,
    buffer: &'a [Mat3x4],
    previous: &'a [Mat3x4],
    age: f32,
    shared: Option<u32>,
    changed: bool,
    rides: bool,
}

impl<'a> Pose<'a> {
    #[inline]
    pub(crate) fn of(
        definition: &'a DefinitionData,
        output: &'a PoseOutput,
        timeline: &Timeline,
    ) -> Option<Self> {
        let is_new = output.frame == timeline.frame as u32;
        match &output.source {
            PoseSource::Nothing => None,
            PoseSource::Private(buffer) => {
                let kept = &definition.rig.previous_palette;
                Some(Self {
                    definition,
                    buffer,
                    previous: if is_new && output.continues && !kept.is_empty() {
                        &buffer[kept.clone()]
                    } else {
                        buffer
                    },
                    age: match output.is_still {
                        true => 0.0,
                        false => time::seconds(timeline.now - output.time) as f32,
                    },
                    shared: None,
                    changed: is_new,
                    rides: output.rides,
                })
            }
            PoseSource::Shared(place) => {
                let poses = definition.shared.as_ref()?;
                let (pose, age) = place.at(timeline.now - output.time);
                let before = if is_new && !output.continues {
                    pose
                } else {
                    place.at(timeline.previous - output.time).0
                };
                let (buffer, previous) = (poses.buffer(pose), poses.buffer(before));
                Some(Self {
                    definition,
                    buffer,
                    previous,
                    age,
                    shared: Some(pose),
                    changed: is_new || before != pose,
                    rides: false,
                })
            }
        }
    }

    /// The skinning matrices: those of each [`Skin`](crate::Skin) from its `palette_start`, then
    /// one for each joint with a rigid mesh.
    #[inline]
    pub fn palette(&self) -> &'a [Mat3x4] {
        &self.buffer[..self.definition.rig.palette]
    }

    /// The palette that was drawn on the frame before, for motion vectors, if the definition
    /// [keeps it](crate::DefinitionBuilder::keep_previous_palette). It equals [`Self::palette`]
    /// after a spawn, a teleport or a time out of view. For a shared pose it is the shared pose of
    /// one step earlier, whatever was drawn.
    pub fn previous_palette(&self) -> Option<&'a [Mat3x4]> {
        let rig = &self.definition.rig;
        (!rig.previous_palette.is_empty()).then(|| &self.previous[..rig.palette])
    }

    /// The weight of each of the model's [morphs](crate::Model::morphs).
    pub fn morph_weights(&self) -> &'a [f32] {
        let numbers: &[f32] =
            bytemuck::cast_slice(&self.buffer[self.definition.rig.morphs.clone()]);
        &numbers[..self.definition.graph.model.morphs().len()]
    }

    /// Where `socket` is in this pose.
    pub fn socket(&self, socket: Socket) -> Result<Mat3x4> {
        Ok(self.socket_at(self.definition.socket_index(socket)?))
    }

    pub(super) fn socket_at(&self, index: usize) -> Mat3x4 {
        self.buffer[self.definition.rig.palette + index]
    }

    /// For an instance that [rides on a socket](crate::Stage::attach_to_socket): its model space
    /// within that of its nearest ancestor that does not ride. Draw it with that ancestor's
    /// transform times this matrix.
    pub fn attachment(&self) -> Option<Mat3x4> {
        self.buffer.last().copied().filter(|_| self.rides)
    }

    /// Every joint's matrix, if the definition
    /// [keeps them](crate::DefinitionBuilder::keep_joint_matrices).
    pub fn joint_matrices(&self) -> Option<&'a [Mat3x4]> {
        Some(&self.buffer[self.definition.rig.joint_matrices.clone()])
            .filter(|kept| !kept.is_empty())
    }

    /// Every joint's transform within its parent, if the definition
    /// [keeps them](crate::DefinitionBuilder::keep_local_transforms).
    pub fn local_transforms(&self) -> Option<&'a [Transform]> {
        let numbers: &[f32] =
            bytemuck::cast_slice(&self.buffer[self.definition.rig.local_transforms.clone()]);
        numbers
            .get(..self.definition.graph.model.joints().len() * 10)
            .map(bytemuck::cast_slice)
    }

    /// Seconds between the time that the pose shows and the instance's own. A pose that the
    /// budget keeps because it is [still](crate::InstanceReport::still) does not age.
    pub fn age(&self) -> f32 {
        self.age
    }

    /// Whether the pose may differ from that of the frame before.
    pub fn changed(&self) -> bool {
        self.changed
    }

    /// For a shared pose, its number within the definition. What a number stands for never
    /// changes, so a renderer need upload it only once.
    pub fn shared(&self) -> Option<u32> {
        self.shared
    }
}
