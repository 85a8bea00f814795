//! Planning a rig from a model and the settings of a definition.

use super::blend::Mask;
use super::bounds::{Bounds, SkinBoxes};
use super::mirror::{Mirror, Sides};
use super::{Modifier, PaletteFormat, Program};
use super::{Rig, limb_survey};
use crate::asset::Model;
use crate::asset::layout::{Layout, Vectors};
use crate::math::lanes::LANES;
use crate::math::{Mat3x4, Quad, Transform};
use std::sync::Arc;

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
        rig.limbs = limb_survey::survey(&rig, settings.limbs);
        rig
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
