//! What the kernels need to know of a definition, and where each output lies in a pose buffer.

use super::blend::Mask;
use super::bounds::SkinBoxes;
use super::limb::Limb;
use super::mirror::Mirror;
use super::ops::SPARE_POSES;
use super::{Modifier, PaletteFormat, Program, hierarchy, lone};
use crate::asset::Model;
use crate::asset::clip::BakedClip;
use crate::asset::layout::{Layout, Vectors};
use crate::math::{CompactTransform, MOST_LANES, Mat3x4, Quad};
use std::ops::Range;
use std::sync::Arc;

/// A definition as the kernels see it. The ranges are the parts of a pose buffer, in quads and in
/// this order.
#[derive(Debug)]
pub(crate) struct Rig {
    pub(crate) palette: Range<usize>,
    pub(crate) sockets: Range<usize>,
    pub(crate) joint_matrices: Range<usize>,
    /// The local transforms take ten floats for each joint, and `morphs` takes one float for each
    /// morph. Both are packed with no gaps.
    pub(crate) local_transforms: Range<usize>,
    pub(crate) morphs: Range<usize>,
    pub(crate) bounds: Range<usize>,
    pub(crate) previous_palette: Range<usize>,
    /// What the modifiers keep from one pose to the next. It is all zero for a first pose.
    pub(crate) state: Range<usize>,
    pub(crate) format: PaletteFormat,
    /// The number of entries in the palette.
    pub(crate) entries: usize,
    /// The number of joints that one evaluation counts as in reports.
    pub(crate) skin_joints: usize,
    /// The program for all joints, and the program without the minor joints.
    pub(crate) programs: [Arc<Program>; 2],
    /// The same two programs for the sockets and joint matrices of a rig with a compact palette, if
    /// it has any.
    pub(super) matrix_programs: Option<[Arc<Program>; 2]>,
    pub(super) skin_boxes: Option<SkinBoxes>,
    /// How many groups of rotations each program's poses need.
    pub(super) groups: [usize; 2],
    /// The program that gives every joint's matrix, for a batch whose requests have different
    /// programs.
    pub(super) skeleton_program: Arc<Program>,
    pub(super) model: Model,
    pub(super) layout: Arc<Layout>,
    pub(super) masks: Vec<Mask>,
    pub(super) limbs: Vec<Limb>,
    /// The modifiers, each with its part of `state`.
    pub(super) modifiers: Vec<(Modifier, Range<usize>)>,
    pub(super) mirror: Option<Mirror>,
    pub(super) pose_rows: usize,
    /// Every translation and scale that any operation may move from rest, so that a history fits
    /// whatever plays next.
    pub(super) history_vectors: Vectors,
}

impl Rig {
    /// Copies the limbs' usual bends from `other`, a rig of the same model with fewer clips.
    pub(crate) fn keep_limbs_of(&mut self, other: &Self) {
        self.limbs.clone_from(&other.limbs);
    }

    /// Whether a history of `other` can be read as one of this rig.
    pub(crate) fn has_histories_like(&self, other: &Self) -> bool {
        self.history_vectors == other.history_vectors
    }

    /// The clip that an operation names.
    #[inline(always)]
    pub(super) fn clip(&self, clip: u16) -> &BakedClip {
        let model = &*self.model.0;
        (model.clips.items.get(usize::from(clip))).unwrap_or(&model.rest)
    }

    /// Entry `at` of the palette in a pose `buffer`, as a matrix.
    #[inline(always)]
    pub(crate) fn matrix(&self, buffer: &[Quad], at: usize) -> Mat3x4 {
        match self.format {
            PaletteFormat::Matrix => bytemuck::cast_slice(&buffer[at * 3..][..3])[0],
            PaletteFormat::Compact => bytemuck::cast::<_, CompactTransform>(buffer[at]).to_matrix(),
        }
    }

    /// Whether a pose needs anything from the buffer of the pose before it.
    #[inline(always)]
    pub(crate) fn reads_last_pose(&self) -> bool {
        self.previous_palette.start < self.state.end
    }

    /// The quads in a pose buffer.
    pub(crate) fn buffer_len(&self) -> usize {
        self.state.end
    }

    /// The rows in a request's history.
    pub(crate) fn history_rows(&self) -> usize {
        2 * self
            .layout
            .used_rows(self.history_vectors, self.pose_rows)
            .count()
    }

    /// The rows of scratch for [`joint_matrix`](super::joint_matrix).
    pub(crate) fn query_rows(&self) -> usize {
        (1 + SPARE_POSES) * self.pose_rows
    }

    /// The rows of scratch for a batch of one program. If a batch has several rigs, the largest of
    /// their needs is enough.
    pub(crate) fn scratch_rows(&self) -> usize {
        let programs = self.programs.iter().chain([&self.skeleton_program]);
        let hierarchy = programs.map(|program| hierarchy::scratch_rows(program));
        MOST_LANES * self.pose_rows
            + hierarchy.fold(
                lone::joint_rows(&self.layout).max(SPARE_POSES * self.pose_rows),
                usize::max,
            )
    }

    /// The rows that a batch takes beside [`Self::scratch_rows`], if its requests have different
    /// programs.
    pub(crate) fn mixed_batch_rows(&self) -> usize {
        MOST_LANES * lone::joint_rows(&self.layout)
    }
}
