//! What the kernels need to know of a definition, and where each output lies in a pose buffer.

use super::blend::Mask;
use super::bounds::{Bounds, SkinBoxes};
use super::limb::{self, Limb};
use super::mirror::{Mirror, Sides};
use super::ops::SPARE_POSES;
use super::{Modifier, Program, hierarchy, lone};
use crate::asset::Model;
use crate::asset::clip::BakedClip;
use crate::asset::layout::{Layout, Vectors};
use crate::math::lanes::LANES;
use crate::math::{CompactTransform, MOST_LANES, Mat3x4, Quad, Transform};
use std::ops::Range;
use std::sync::Arc;

/// What each entry of a definition's palettes is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PaletteFormat {
    /// A [`Mat3x4`], of 48 bytes.
    #[default]
    Matrix,
    /// A [`CompactTransform`], of 16 bytes. It cannot shear, mirror or scale unevenly.
    Compact,
}

impl PaletteFormat {
    /// The size of one entry.
    pub const fn entry_bytes(self) -> usize {
        match self {
            Self::Matrix => size_of::<Mat3x4>(),
            Self::Compact => size_of::<CompactTransform>(),
        }
    }
}

/// The outputs that a host opts in to.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outputs {
    pub(crate) joint_matrices: bool,
    pub(crate) local_transforms: bool,
    pub(crate) previous_palette: bool,
    pub(crate) bounds: bool,
    pub(crate) format: PaletteFormat,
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
    /// For each limb that operations name: its root, middle and tip.
    pub(crate) limbs: &'a [[usize; 3]],
    pub(crate) modifiers: &'a [Modifier],
    /// What mirroring swaps, if any sample may be mirrored.
    pub(crate) sides: Option<&'a Sides>,
    pub(crate) outputs: Outputs,
}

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
    pub(crate) fn new(model: &Model, settings: &RigSettings) -> Self {
        let (data, wanted) = (&model.0, settings.outputs);
        let (layout, joints) = (&data.layout, data.layout.order.len());
        let bare = |joint| (joint, Mat3x4::IDENTITY);
        let kept_joints = if wanted.joint_matrices { joints } else { 0 };
        let mut matrices = settings.sockets.to_vec();
        matrices.extend((0..kept_joints).map(bare));

        let none_at_rest = vec![false; joints];
        let plan = |format, outputs: &[(usize, Mat3x4)]| {
            let full = Program::new(data, format, outputs, &none_at_rest);
            let reduced = match settings.minor {
                [] => Arc::clone(&full),
                _ => Program::new(data, format, outputs, &left_at_rest(layout, settings)),
            };
            [full, reduced]
        };
        let (programs, matrix_programs) = match wanted.format {
            PaletteFormat::Matrix => {
                let all = [&data.palette[..], &matrices].concat();
                (plan(PaletteFormat::Matrix, &all), None)
            }
            PaletteFormat::Compact => (
                plan(PaletteFormat::Compact, &data.palette),
                (!matrices.is_empty()).then(|| plan(PaletteFormat::Matrix, &matrices)),
            ),
        };
        let groups_read = |detail: usize| {
            let all = matrix_programs.iter().chain([&programs]);
            all.map(|programs| programs[detail].groups_read())
                .fold(0, usize::max)
        };
        let by_place: Vec<_> = layout.order.iter().copied().map(bare).collect();
        let reads_all = wanted.local_transforms
            || !settings.constrained.is_empty()
            || !settings.modifiers.is_empty()
            || settings.sides.is_some();
        let mut history_vectors = Vectors::default();
        for clip in &data.clips.items {
            history_vectors |= clip.vectors;
        }
        let mirror = settings.sides.map(|sides| Mirror::new(data, sides));
        if let Some(mirror) = &mirror {
            history_vectors = mirror.close(layout, history_vectors);
        }
        for modifier in settings.modifiers {
            history_vectors |= modifier.vectors(layout);
        }
        for group in settings
            .constrained
            .iter()
            .map(|joint| layout.place[*joint] / LANES)
        {
            history_vectors |= Vectors::only(group * 2);
            history_vectors |= Vectors::only(group * 2 + 1);
        }
        let mut end = 0;
        let mut take = |wanted: bool, bytes: usize| {
            let start = end;
            end += usize::from(wanted) * bytes.div_ceil(size_of::<Quad>());
            start..end
        };
        let palette_bytes = data.palette.len() * wanted.format.entry_bytes();
        let mut rig = Self {
            palette: take(true, palette_bytes),
            sockets: take(true, settings.sockets.len() * size_of::<Mat3x4>()),
            joint_matrices: take(true, kept_joints * size_of::<Mat3x4>()),
            local_transforms: take(wanted.local_transforms, joints * size_of::<Transform>()),
            morphs: take(true, data.skeleton.morphs.len() * size_of::<f32>()),
            bounds: take(wanted.bounds, size_of::<Bounds>()),
            previous_palette: take(wanted.previous_palette, palette_bytes),
            modifiers: (settings.modifiers.iter())
                .map(|modifier| (modifier.clone(), take(true, modifier.state_bytes())))
                .collect(),
            state: 0..0,
            mirror,
            format: wanted.format,
            entries: data.palette.len(),
            skin_joints: data.skin_joints(),
            groups: [0, 1].map(|detail| match reads_all {
                true => layout.groups,
                false => groups_read(detail),
            }),
            programs,
            matrix_programs,
            skin_boxes: wanted.bounds.then(|| SkinBoxes::new(data)),
            skeleton_program: Program::new(data, PaletteFormat::Matrix, &by_place, &none_at_rest),
            model: model.clone(),
            layout: Arc::clone(layout),
            masks: (settings.masks.iter())
                .map(|weights| Mask::new(data, weights))
                .collect(),
            pose_rows: data.pose_rows(),
            history_vectors,
            limbs: Vec::new(),
        };
        rig.state = rig.previous_palette.end..end;
        rig.limbs = limb::survey(&rig, settings.limbs);
        rig
    }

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
