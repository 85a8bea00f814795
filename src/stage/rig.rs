//! What a definition outputs, where that lies in a pose buffer, and the kernels that fill it.

use crate::asset::ModelData;
use crate::asset::skeleton::stretch;
use crate::graph::{Detail, Graph, Record};
use crate::math::lanes::{LANES, Row, unrolled};
use crate::math::{Backend, Mat3x4, Transform, dispatch};
use crate::pose::{Batch, Op, Palette, Posed, Program, run_ops, write_matrices};

use std::ops::Range;

/// The outputs that a host opts in to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Outputs {
    pub(super) joint_matrices: bool,
    pub(super) local_transforms: bool,
    pub(super) previous_palette: bool,
}

/// A pose buffer is a run of matrices: the palette, then each of these ranges in order.
#[derive(Debug)]
pub(crate) struct Rig {
    pub(super) palette: usize,
    /// What one evaluation counts as in reports.
    pub(super) skin_joints: usize,
    pub(super) joint_matrices: Range<usize>,
    /// Ten numbers a joint, and below one a morph, packed twelve to a matrix.
    pub(super) local_transforms: Range<usize>,
    pub(super) morphs: Range<usize>,
    pub(super) previous_palette: Range<usize>,
    /// With all joints, and without the minor ones.
    programs: [Program; 2],
    /// How many groups of rotations each program's poses need.
    groups: [usize; 2],
    /// The rows of one local pose.
    pub(super) pose_rows: usize,
}

impl Rig {
    pub(super) fn new(
        graph: &Graph,
        sockets: &[(usize, Mat3x4)],
        minor: &[bool],
        wanted: Outputs,
    ) -> Self {
        let model = &graph.model.0;
        let joints = &model.skeleton.joints;
        let mut outputs = [&model.palette, sockets].concat();
        let mut end = outputs.len();
        let mut take = |wanted: bool, count: usize| {
            let start = end;
            end += if wanted { count } else { 0 };
            start..end
        };
        let joint_matrices = take(wanted.joint_matrices, joints.len());
        outputs.extend((0..joint_matrices.len()).map(|joint| (joint, Mat3x4::IDENTITY)));

        let mut constrained = vec![[false; 3]; joints.len()];
        graph
            .constraints
            .iter()
            .for_each(|rule| rule.mark(&mut constrained));
        let mut moved = model.layout.changed.clone();
        graph
            .constraints
            .iter()
            .for_each(|rule| rule.mark(&mut moved));
        let mut exact: Vec<bool> = constrained
            .iter()
            .map(|parts| parts.contains(&true))
            .collect();
        sockets.iter().for_each(|(joint, _)| exact[*joint] = true);
        let (mut left_out, mut reduced) = (minor.to_vec(), moved.clone());
        for &joint in model.layout.order.iter().rev() {
            exact[joints[joint].parent.unwrap_or(joint)] |= exact[joint];
        }
        for &joint in &model.layout.order {
            left_out[joint] |= left_out[joints[joint].parent.unwrap_or(joint)];
            if left_out[joint] && !exact[joint] {
                reduced[joint] = [false; 3];
            }
        }
        let programs = [moved, reduced].map(|moved| Program::new(model, &outputs, &moved));
        let reads_all = wanted.local_transforms || !graph.constraints.is_empty();
        Self {
            palette: model.palette.len(),
            skin_joints: model.skin_joints(),
            joint_matrices,
            local_transforms: take(wanted.local_transforms, (joints.len() * 10).div_ceil(12)),
            morphs: take(true, model.skeleton.morphs.len().div_ceil(12)),
            previous_palette: take(wanted.previous_palette, model.palette.len()),
            groups: [0, 1].map(|at| {
                if reads_all {
                    model.layout.groups
                } else {
                    programs[at].groups_read
                }
            }),
            programs,
            pose_rows: model.layout.rest.len(),
        }
    }

    /// The matrices in a pose buffer.
    pub(super) fn buffer_len(&self) -> usize {
        self.previous_palette.end
    }

    /// The rows of scratch that the kernels need beside the poses of a batch.
    pub(super) fn spare_rows(&self) -> usize {
        self.programs
            .iter()
            .map(Program::scratch_rows)
            .fold(2 * self.pose_rows, usize::max)
    }
}

/// For each joint, how far from it the skin of it and of all below it reaches, at rest.
pub(super) fn reaches(model: &ModelData) -> Vec<f32> {
    let matrices = model
        .skeleton
        .matrices(&model.layout.order, &model.skeleton.rest_pose());
    let own = |(matrix, radius): (_, &f32)| stretch(matrix) as f32 * radius;
    let mut reaches: Vec<f32> = matrices.iter().zip(&model.radii).map(own).collect();
    for &joint in model.layout.order.iter().rev() {
        if let Some(parent) = model.skeleton.joints[joint].parent {
            let bone = matrices[joint]
                .translation
                .distance(matrices[parent].translation) as f32;
            reaches[parent] = reaches[parent].max(bone + reaches[joint]);
        }
    }
    reaches
}

/// The kernels, for one definition at one level of joint detail.
#[derive(Clone, Copy)]
pub(super) struct Kernels<'a> {
    pub(super) backend: Backend,
    pub(super) graph: &'a Graph,
    pub(super) rig: &'a Rig,
    pub(super) reduced: bool,
}

impl Kernels<'_> {
    /// Runs `ops` into the local `pose`.
    pub(super) fn sample(&self, ops: &[Op], pose: &mut [Row], spare: &mut [Row]) {
        let (graph, groups) = (self.graph, self.rig.groups[usize::from(self.reduced)]);
        dispatch!(self.backend, simd => run_ops(simd, &graph.model.0, &graph.masks, ops, groups, pose, spare));
    }

    /// Applies the constraints of `record` to a sampled `pose`. Returns how many did anything.
    #[inline]
    pub(super) fn constrain(
        &self,
        record: Option<&Record>,
        detail: Detail,
        pose: &mut [Row],
    ) -> usize {
        if self.graph.constraints.is_empty() && self.rig.local_transforms.is_empty() {
            return 0;
        }
        let (mut posed, mut applied) = (Posed::new(&self.graph.model.0, pose), 0);
        let Some(Record { words, .. }) = record else {
            return 0;
        };
        for rule in &self.graph.constraints {
            if let Some(weight) = rule.active_weight(words, detail.ik) {
                rule.apply(&mut posed, words, weight);
                applied += 1;
            }
        }
        applied
    }

    /// Fills each of `buffers`, one to eight, from the constrained pose at its place in `poses`.
    pub(super) fn write(
        &self,
        poses: &[Row],
        buffers: &[&Palette],
        upcoming: [*const Mat3x4; LANES],
        spare: &mut [Row],
    ) {
        let (rig, last) = (self.rig, buffers.len() - 1);
        let poses = unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => &poses[at.min(last) * rig.pose_rows..][..rig.pose_rows]);
        let palettes = unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => buffers[at.min(last)]);
        let program = &rig.programs[usize::from(self.reduced)];
        let batch = Batch {
            count: buffers.len(),
            poses,
            palettes,
            upcoming,
        };
        dispatch!(self.backend, simd => write_matrices(simd, program, &batch, spare));
        if rig.local_transforms.start == rig.morphs.end {
            return;
        }
        let model = &self.graph.model.0;
        for (pose, buffer) in poses.iter().zip(buffers) {
            let local =
                |joint| bytemuck::cast::<Transform, [f32; 10]>(model.layout.local(pose, joint));
            pack(
                &buffer[rig.local_transforms.clone()],
                (0..model.skeleton.joints.len()).flat_map(local),
            );
            let morph_rows =
                &pose[model.layout.morph_row..][..model.skeleton.morphs.len().div_ceil(LANES)];
            pack(
                &buffer[rig.morphs.clone()],
                morph_rows.iter().flat_map(|row| row.0),
            );
        }
    }
}

fn pack(matrices: &Palette, mut numbers: impl Iterator<Item = f32>) {
    for matrix in matrices {
        let packed: [f32; 12] = std::array::from_fn(|_| numbers.next().unwrap_or(0.0));
        matrix.set(bytemuck::cast(packed));
    }
}
