//! A pose, as the host reads it.

use super::place::QUAD_BYTES;
use super::pools::ATTACHMENT_QUADS;
use super::{PoseOutput, PoseSource};
use crate::definition::{DefinitionData, Socket};
use crate::error::Result;
use crate::math::{CompactTransform, Mat3x4, Quad, Transform};
use crate::pose::{Bounds, PaletteFormat};
use crate::time::{self, Timeline};
use bytemuck::{Pod, cast_slice};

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
    buffer: &'a [Quad],
    previous: &'a [Quad],
    offset: usize,
    previous_offset: usize,
    age: f32,
    shared: Option<u32>,
    changed: bool,
    rides: bool,
    is_in_host_memory: bool,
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
            PoseSource::Private(place) => {
                let (buffer, offset) = (place.quads(), place.address() * QUAD_BYTES);
                let kept = &definition.rig.previous_palette;
                let has_previous = is_new && output.continues && !kept.is_empty();
                let previous = if has_previous { kept.start } else { 0 };
                Some(Self {
                    definition,
                    buffer,
                    previous: &buffer[previous..],
                    offset,
                    previous_offset: offset + previous * QUAD_BYTES,
                    age: match output.is_still {
                        true => 0.0,
                        false => time::seconds((timeline.now - output.time).max(0)) as f32,
                    },
                    shared: None,
                    changed: is_new,
                    rides: output.rides,
                    is_in_host_memory: output.is_in_host_memory,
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
                let offset =
                    |pose| (output.shared_address as usize + poses.start(pose)) * QUAD_BYTES;
                Some(Self {
                    definition,
                    buffer,
                    previous,
                    offset: offset(pose),
                    previous_offset: offset(before),
                    age,
                    shared: Some(pose),
                    changed: is_new || before != pose,
                    rides: false,
                    is_in_host_memory: false,
                })
            }
        }
    }

    /// The palette at the start of `quads`. The result is empty if the palette went to the host's
    /// memory or has another `format`.
    #[inline]
    fn entries<T: Pod>(&self, quads: &'a [Quad], format: PaletteFormat) -> &'a [T] {
        let rig = &self.definition.rig;
        let len = rig.entries * usize::from(rig.format == format && !self.is_in_host_memory);
        cast_slice(&quads[..len * (size_of::<T>() / size_of::<Quad>())])
    }

    /// The skinning matrices. Each [`Skin`](crate::Skin) has its matrices from its `palette_start`
    /// on, and after all skins comes a matrix for each joint with a rigid mesh.
    ///
    /// It is empty if the definition has a [compact palette](Self::compact_palette), or if the pose
    /// was [written to the host's memory](crate::Stage::update_into).
    #[inline]
    pub fn palette(&self) -> &'a [Mat3x4] {
        self.entries(self.buffer, PaletteFormat::Matrix)
    }

    /// The palette of a definition whose [format](crate::DefinitionBuilder::palette_format) is
    /// compact. The slice is empty for any other format, or if the pose was written to the host's
    /// memory.
    #[inline]
    pub fn compact_palette(&self) -> &'a [CompactTransform] {
        self.entries(self.buffer, PaletteFormat::Compact)
    }

    /// The palette's entries as matrices, whatever its format. There are none if the pose was
    /// written to the host's memory.
    pub fn matrices(&self) -> impl ExactSizeIterator<Item = Mat3x4> + use<'a> {
        let (rig, buffer) = (&self.definition.rig, self.buffer);
        (0..self.palette().len() + self.compact_palette().len()).map(|at| rig.matrix(buffer, at))
    }

    /// Where the pose lies among the frame's [`Palettes`](crate::Palettes), in bytes. It is a
    /// multiple of 16. [`Definition::pose_layout`](crate::Definition::pose_layout) says what is
    /// there.
    ///
    /// A private pose keeps its offset for as long as it is in view, unless its kind is reloaded,
    /// the stage is shrunk, or a snapshot reader is started. Each shared pose has an offset of its
    /// own.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Where the [previous palette](Self::previous_palette) lies, if the definition keeps it.
    #[inline]
    pub fn previous_offset(&self) -> Option<usize> {
        (!self.definition.rig.previous_palette.is_empty()).then_some(self.previous_offset)
    }

    /// A box that holds every vertex of the posed, morphed meshes, if the definition
    /// [keeps it](crate::DefinitionBuilder::keep_bounds). For a model without vertices, each joint
    /// counts as a cube as wide as its bone is long.
    pub fn bounds(&self) -> Option<Bounds> {
        let numbers: &[f32] = cast_slice(&self.buffer[self.definition.rig.bounds.clone()]);
        numbers.first_chunk::<6>().copied().map(bytemuck::cast)
    }

    /// The palette that was drawn on the frame before, for motion vectors, if the definition
    /// [keeps it](crate::DefinitionBuilder::keep_previous_palette). It equals [`Self::palette`]
    /// after a spawn, a teleport or a time out of view. For a shared pose it is the shared pose of
    /// one step earlier, even if something else was drawn then. It is empty whenever
    /// [`Self::palette`] is empty.
    pub fn previous_palette(&self) -> Option<&'a [Mat3x4]> {
        let rig = &self.definition.rig;
        (!rig.previous_palette.is_empty())
            .then(|| self.entries(self.previous, PaletteFormat::Matrix))
    }

    /// The weight of each of the model's [morphs](crate::Model::morphs).
    pub fn morph_weights(&self) -> &'a [f32] {
        let numbers: &[f32] = cast_slice(&self.buffer[self.definition.rig.morphs.clone()]);
        &numbers[..self.definition.graph.model.morphs().len()]
    }

    /// Where `socket` is in this pose.
    pub fn socket(&self, socket: Socket) -> Result<Mat3x4> {
        Ok(self.socket_at(self.definition.socket_index(socket)?))
    }

    pub(super) fn model(&self) -> &'a crate::asset::Model {
        &self.definition.graph.model
    }

    /// One entry of the palette, as a matrix.
    pub(super) fn matrix(&self, entry: usize) -> Mat3x4 {
        self.definition.rig.matrix(self.buffer, entry)
    }

    pub(super) fn socket_at(&self, index: usize) -> Mat3x4 {
        cast_slice(&self.buffer[self.definition.rig.sockets.clone()])[index]
    }

    /// Where an instance that [rides on a socket](crate::Stage::attach_to_socket) is. The matrix
    /// goes from the rider's model space to the model space of its nearest ancestor that does not
    /// ride. Draw the rider with that ancestor's transform times this matrix.
    pub fn attachment(&self) -> Option<Mat3x4> {
        let last = self.buffer.last_chunk::<ATTACHMENT_QUADS>();
        last.filter(|_| self.rides).copied().map(bytemuck::cast)
    }

    /// Every joint's matrix, if the definition
    /// [keeps them](crate::DefinitionBuilder::keep_joint_matrices).
    pub fn joint_matrices(&self) -> Option<&'a [Mat3x4]> {
        let kept = &self.buffer[self.definition.rig.joint_matrices.clone()];
        (!kept.is_empty()).then(|| cast_slice(kept))
    }

    /// Every joint's transform within its parent, if the definition
    /// [keeps them](crate::DefinitionBuilder::keep_local_transforms).
    pub fn local_transforms(&self) -> Option<&'a [Transform]> {
        let numbers: &[f32] =
            cast_slice(&self.buffer[self.definition.rig.local_transforms.clone()]);
        numbers
            .get(..self.definition.graph.model.joints().len() * 10)
            .map(cast_slice)
    }

    /// How many seconds the pose lags behind the instance's own time. A pose that the budget keeps
    /// because it is [still](crate::InstanceReport::still) does not age.
    pub fn age(&self) -> f32 {
        self.age
    }

    /// Whether the pose may differ from the pose of the frame before.
    pub fn changed(&self) -> bool {
        self.changed
    }

    /// The number of a shared pose within its definition, or `None` for a private pose. A number
    /// always stands for the same pose, so a renderer need upload each shared pose only once.
    pub fn shared(&self) -> Option<u32> {
        self.shared
    }
}
