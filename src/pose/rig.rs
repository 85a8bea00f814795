//! What the kernels need to know of a definition, and where each output lies in a pose buffer.

use super::blend::Mask;
use super::{Program, hierarchy};
use crate::asset::Model;
use crate::asset::clip::BakedClip;
use crate::asset::layout::{Layout, Vectors};
use crate::math::Mat3x4;
use crate::math::lanes::{LANES, Row};
use std::ops::Range;
use std::sync::Arc;

/// The outputs that a host opts in to.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outputs {
    pub(crate) joint_matrices: bool,
    pub(crate) local_transforms: bool,
    pub(crate) previous_palette: bool,
}

/// What a [`Rig`] is planned from.
#[derive(Default)]
pub(crate) struct RigSettings<'a> {
    /// For each mask that operations name, a weight for each joint.
    pub(crate) masks: &'a [Vec<f32>],
    pub(crate) sockets: &'a [(usize, Mat3x4)],
    /// The joints that a reduced pose may leave at rest, with all below them.
    pub(crate) minor: &'a [usize],
    /// The joints that operations on single joints may change.
    pub(crate) constrained: &'a [usize],
    pub(crate) outputs: Outputs,
}

/// A pose buffer is a run of matrices: the palette, the sockets, then each of these in order.
#[derive(Debug)]
pub(crate) struct Rig {
    pub(crate) palette: usize,
    pub(crate) joint_matrices: Range<usize>,
    /// Ten numbers a joint, and below one a morph, packed twelve to a matrix.
    pub(crate) local_transforms: Range<usize>,
    pub(crate) morphs: Range<usize>,
    pub(crate) previous_palette: Range<usize>,
    /// What one evaluation counts as in reports.
    pub(crate) skin_joints: usize,
    /// With all joints, and without the minor ones.
    pub(crate) programs: [Arc<Program>; 2],
    /// How many groups of rotations each program's poses need.
    pub(super) groups: [usize; 2],
    /// It gives every joint's matrix, for a batch whose requests have different programs.
    pub(super) skeleton_program: Arc<Program>,
    pub(super) model: Model,
    pub(super) layout: Arc<Layout>,
    pub(super) masks: Vec<Mask>,
    pub(super) pose_rows: usize,
    /// All that any operation may take from rest, so that a history fits whatever plays next.
    pub(super) history_vectors: Vectors,
}

impl Rig {
    pub(crate) fn new(model: &Model, settings: &RigSettings) -> Self {
        let (data, wanted) = (&model.0, settings.outputs);
        let (layout, joints) = (&data.layout, data.layout.order.len());
        let mut outputs = [&data.palette, settings.sockets].concat();
        let mut end = outputs.len();
        let mut take = |wanted: bool, count: usize| {
            let start = end;
            end += if wanted { count } else { 0 };
            start..end
        };
        let bare = |joint| (joint, Mat3x4::IDENTITY);
        let joint_matrices = take(wanted.joint_matrices, joints);
        outputs.extend((0..joint_matrices.len()).map(bare));

        let none_at_rest = vec![false; joints];
        let full = Program::new(data, &outputs, &none_at_rest);
        let reduced = match settings.minor {
            [] => Arc::clone(&full),
            _ => Program::new(data, &outputs, &left_at_rest(layout, settings)),
        };
        let by_place: Vec<_> = layout.order.iter().copied().map(bare).collect();
        let reads_all = wanted.local_transforms || !settings.constrained.is_empty();
        let mut history_vectors = Vectors::default();
        for clip in &data.clips.items {
            history_vectors |= clip.vectors;
        }
        for group in settings
            .constrained
            .iter()
            .map(|joint| layout.place[*joint] / LANES)
        {
            history_vectors |= Vectors::only(group * 2);
            history_vectors |= Vectors::only(group * 2 + 1);
        }
        Self {
            palette: data.palette.len(),
            joint_matrices,
            local_transforms: take(wanted.local_transforms, (joints * 10).div_ceil(12)),
            morphs: take(true, data.skeleton.morphs.len().div_ceil(12)),
            previous_palette: take(wanted.previous_palette, data.palette.len()),
            skin_joints: data.skin_joints(),
            groups: [&full, &reduced].map(|program| match reads_all {
                true => layout.groups,
                false => program.groups_read(),
            }),
            programs: [full, reduced],
            skeleton_program: Program::new(data, &by_place, &none_at_rest),
            model: model.clone(),
            layout: Arc::clone(layout),
            masks: (settings.masks.iter())
                .map(|weights| Mask::new(data, weights))
                .collect(),
            pose_rows: data.pose_rows(),
            history_vectors,
        }
    }

    /// The clip that an operation names.
    #[inline(always)]
    pub(super) fn clip(&self, clip: u16) -> &BakedClip {
        let model = &*self.model.0;
        (model.clips.items.get(usize::from(clip))).unwrap_or(&model.rest)
    }

    /// The matrices in a pose buffer.
    pub(crate) fn buffer_len(&self) -> usize {
        self.previous_palette.end
    }

    /// The rows in a request's history.
    pub(crate) fn history_rows(&self) -> usize {
        2 * self
            .layout
            .used_rows(self.history_vectors, self.pose_rows)
            .count()
    }

    /// The rows that hold the matrices of a skeleton's joints, after the identity.
    pub(super) fn joint_rows(&self) -> usize {
        (self.layout.groups * LANES + 2) * size_of::<Mat3x4>() / size_of::<Row>()
    }

    /// The rows of scratch for [`joint_matrix`](super::joint_matrix).
    pub(crate) fn query_rows(&self) -> usize {
        3 * self.pose_rows
    }

    /// The rows of scratch for a batch of one program. If its requests differ, the largest of theirs
    /// is enough.
    pub(crate) fn scratch_rows(&self) -> usize {
        let programs = self.programs.iter().chain([&self.skeleton_program]);
        let hierarchy = programs.map(|program| hierarchy::scratch_rows(program));
        LANES * self.pose_rows
            + hierarchy.fold(self.joint_rows().max(2 * self.pose_rows), usize::max)
    }

    /// The rows that a batch takes beside those, if its requests have different programs.
    pub(crate) fn mixed_batch_rows(&self) -> usize {
        LANES * self.joint_rows()
    }
}

/// For each joint, whether a reduced pose leaves it at rest.
fn left_at_rest(layout: &Layout, settings: &RigSettings) -> Vec<bool> {
    let parent_or_self = |joint: usize| layout.parents[joint].unwrap_or(joint);
    let (mut exact, mut minor) = (
        vec![false; layout.order.len()],
        vec![false; layout.order.len()],
    );
    let socket_joints = settings.sockets.iter().map(|(joint, _)| joint);
    (socket_joints.chain(settings.constrained)).for_each(|joint| exact[*joint] = true);
    settings.minor.iter().for_each(|joint| minor[*joint] = true);
    for &joint in layout.order.iter().rev() {
        exact[parent_or_self(joint)] |= exact[joint];
    }
    for &joint in &layout.order {
        minor[joint] |= minor[parent_or_self(joint)];
    }
    (minor.iter().zip(exact))
        .map(|(minor, exact)| *minor && !exact)
        .collect()
}
