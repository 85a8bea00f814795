//! Pose requests: the boundary between deciding what to pose and computing it.

use super::hierarchy::{self, Batch, Palette, SMALLEST_BATCH, Source, as_palette};
use super::local_pose::LocalPose;
use super::{Op, Program, Rig, lone, ops};
use crate::asset::layout::Vectors;
use crate::math::lanes::{LANES, Row, unrolled};
use crate::math::{Backend, Mat3x4, Transform, dispatch};
use arrayvec::ArrayVec;
use fearless_simd::Simd;

/// All that it takes to make one pose.
pub(crate) struct PoseRequest<'a> {
    /// The skeleton, with the clips and masks that `ops` name.
    pub(crate) rig: &'a Rig,
    /// Whether to leave the minor joints at rest.
    pub(crate) reduced: bool,
    pub(crate) ops: &'a [Op],
    /// What [`Op::Store`] and [`Op::Interpolate`] use; empty if `ops` has neither.
    pub(crate) history: &'a mut [Row],
    /// A pose buffer as `rig` lays it out. The previous palette is left alone.
    pub(crate) output: &'a mut [Mat3x4],
}

impl<'a> PoseRequest<'a> {
    #[inline(always)]
    fn program(&self) -> &'a Program {
        &self.rig.programs[usize::from(self.reduced)]
    }
}

/// Runs up to eight `requests`. A pose has the same bits whatever its neighbours are, but those of
/// one skeleton run faster side by side.
///
/// `upcoming` is where the next call will write. `scratch` has the [`Rig::scratch_rows`] of each,
/// and the [`Rig::mixed_batch_rows`] if requests of one skeleton have different programs.
pub(crate) fn evaluate(
    backend: Backend,
    requests: &mut [PoseRequest],
    upcoming: [*const Mat3x4; LANES],
    scratch: &mut [Row],
) {
    if requests
        .windows(2)
        .any(|pair| !std::ptr::eq(pair[0].rig, pair[1].rig))
    {
        prefetch_clips(requests);
    }
    for batch in requests.chunk_by_mut(|a, b| std::sync::Arc::ptr_eq(&a.rig.layout, &b.rig.layout))
    {
        if batch.len() >= SMALLEST_BATCH {
            evaluate_batch(backend, batch, upcoming, scratch);
        } else {
            (batch.iter_mut()).for_each(|request| evaluate_lone(backend, request, scratch));
        }
    }
}

/// Each kind has clips of its own, so a batch of several kinds finds most of them out of cache.
fn prefetch_clips(requests: &[PoseRequest]) {
    for request in requests {
        for op in request.ops {
            if let Op::Sample { clip, time, .. } = *op {
                request.rig.clip(clip).prefetch_frames(time);
            }
        }
    }
}

/// The model-space matrix of `joint` in the pose that `ops` make.
pub(crate) fn joint_matrix(
    backend: Backend,
    rig: &Rig,
    ops: &[Op],
    joint: usize,
    scratch: &mut [Row],
) -> Mat3x4 {
    let (rows, spare) = scratch.split_at_mut(rig.pose_rows);
    let mut pose = LocalPose {
        layout: &rig.layout,
        groups: rig.layout.groups,
        vectors: ops::vectors_of(rig, ops),
        rows,
    };
    dispatch!(backend, simd => ops::run(simd, rig, ops, &mut [], &mut pose, spare));
    Mat3x4::from_affine(pose.matrix(Some(joint), None))
}

/// Makes the request's local pose in `rows`, and writes the outputs that need no hierarchy.
#[inline(always)]
fn make_local_pose<S: Simd>(
    simd: S,
    request: &mut PoseRequest,
    rows: &mut [Row],
    spare: &mut [Row],
) -> Vectors {
    let rig = request.rig;
    let mut pose = LocalPose {
        layout: &rig.layout,
        groups: rig.groups[usize::from(request.reduced)],
        vectors: ops::vectors_of(rig, request.ops),
        rows: &mut rows[..rig.pose_rows],
    };
    ops::run(simd, rig, request.ops, request.history, &mut pose, spare);
    if rig.local_transforms.start < rig.morphs.end {
        write_local_outputs(rig, &pose, request.output);
    }
    pose.vectors
}

#[inline(never)]
fn write_local_outputs(rig: &Rig, pose: &LocalPose, output: &mut [Mat3x4]) {
    let local = |joint| bytemuck::cast::<Transform, [f32; 10]>(pose.local(joint));
    let locals = (0..rig.layout.order.len()).flat_map(local);
    pack(&mut output[rig.local_transforms.clone()], locals);
    let weights = pose.rows[rig.layout.morph_row()..]
        .iter()
        .flat_map(|row| row.0);
    pack(&mut output[rig.morphs.clone()], weights);
}

fn pack(matrices: &mut [Mat3x4], numbers: impl Iterator<Item = f32>) {
    let packed: &mut [f32] = bytemuck::cast_slice_mut(matrices);
    (packed.iter_mut().zip(numbers)).for_each(|(packed, number)| *packed = number);
}

fn evaluate_lone(backend: Backend, request: &mut PoseRequest, scratch: &mut [Row]) {
    let (rows, spare) = scratch.split_at_mut(request.rig.pose_rows);
    let program = request.program();
    dispatch!(backend, simd => {
        let vectors = make_local_pose(simd, request, rows, spare);
        let joints = bytemuck::cast_slice_mut(&mut spare[..request.rig.joint_rows()]);
        lone::run(simd, program, Source { rows, vectors }, joints, request.output);
    });
}

fn evaluate_batch(
    backend: Backend,
    requests: &mut [PoseRequest],
    upcoming: [*const Mat3x4; LANES],
    mut spare: &mut [Row],
) {
    let mut poses = ArrayVec::<Source, LANES>::new();
    dispatch!(backend, simd => for request in &mut *requests {
        let rows;
        (rows, spare) = std::mem::take(&mut spare).split_at_mut(request.rig.pose_rows);
        let vectors = make_local_pose(simd, request, rows, spare);
        poses.push(Source { rows, vectors });
    });
    let (rig, program) = (requests[0].rig, requests[0].program());
    if (requests.iter()).all(|request| std::ptr::eq(request.program(), program)) {
        let palettes = requests
            .iter_mut()
            .map(|request| as_palette(request.output));
        return run_hierarchy(
            backend,
            program,
            &poses,
            palettes.collect(),
            upcoming,
            spare,
        );
    }
    // The skins differ, so the requests share only the hierarchy.
    let (joints, spare) = spare.split_at_mut(requests.len() * rig.joint_rows());
    let joints: &mut [Mat3x4] = bytemuck::cast_slice_mut(joints);
    let each = joints.len() / requests.len();
    let palettes = joints.chunks_mut(each).map(|own| as_palette(&mut own[1..]));
    let program = &rig.skeleton_program;
    run_hierarchy(
        backend,
        program,
        &poses,
        palettes.collect(),
        upcoming,
        spare,
    );
    dispatch!(backend, simd => {
        for (request, joints) in requests.iter_mut().zip(joints.chunks(each)) {
            lone::write_outputs(simd, &request.program().outputs, joints, request.output);
        }
    });
}

#[inline(never)]
fn run_hierarchy(
    backend: Backend,
    program: &Program,
    poses: &[Source],
    palettes: ArrayVec<&Palette, LANES>,
    upcoming: [*const Mat3x4; LANES],
    scratch: &mut [Row],
) {
    let last = poses.len() - 1;
    let batch = Batch {
        poses: unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => poses[at.min(last)]),
        palettes: unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => palettes[at.min(last)]),
        upcoming,
    };
    dispatch!(backend, simd => hierarchy::run(simd, program, &batch, scratch));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asset::{ClipBuilder, Keys, ModelBuilder};
    use crate::pose::{Register, RigSettings};
    use crate::time::TICKS_PER_SECOND;
    use glam::Vec3;

    /// A chain of twelve joints a unit apart. `variant` chooses the skin, and the joint that slides.
    fn rig(variant: usize) -> Rig {
        let mut builder = ModelBuilder::new();
        for joint in 0..12_usize {
            let rest = Transform::from_translation([0.0, 1.0, 0.0]);
            builder.add_joint("", joint.checked_sub(1), rest);
        }
        let bind = Transform::new([0.0; 3], [0.0, 0.6, 0.0, 0.8], [1.0 + variant as f32; 3]);
        builder.add_skin("", (variant..12).map(|joint| (joint, bind.to_matrix())));
        let mut clip = ClipBuilder::new("slide");
        let keys = [(0.0, [0.0, 1.0, 0.0]), (1.0, [2.0, 1.0, 0.0])];
        clip.translation(variant * 3, Keys::linear(keys));
        Rig::new(
            &builder.add_clip(clip).build().unwrap(),
            &RigSettings::default(),
        )
    }

    fn poses(rigs: &[&Rig], ops: &[Op]) -> Vec<Vec<Mat3x4>> {
        let buffer = |rig: &&Rig| vec![Mat3x4::IDENTITY; rig.buffer_len()];
        let mut outputs: Vec<_> = rigs.iter().map(buffer).collect();
        let mut requests: Vec<_> = (rigs.iter().zip(&mut outputs))
            .map(|(rig, output)| PoseRequest {
                rig,
                reduced: false,
                ops,
                history: &mut [],
                output,
            })
            .collect();
        let rows = rigs
            .iter()
            .map(|rig| rig.scratch_rows() + rig.mixed_batch_rows())
            .max()
            .unwrap();
        let (upcoming, mut scratch) = ([std::ptr::null(); LANES], vec![Row::default(); rows]);
        evaluate(Backend::fastest(), &mut requests, upcoming, &mut scratch);
        outputs
    }

    #[test]
    fn other_skins_and_clips_in_a_batch_change_no_pose() {
        let halfway = Op::Sample {
            clip: 0,
            time: TICKS_PER_SECOND / 2,
            weight: 1.0,
            into: Register::Result,
            first: true,
        };
        let ops = [
            halfway,
            Op::Translate {
                joint: 10,
                by: Vec3::Z,
            },
        ];
        let rigs = [0, 1, 2, 3].map(rig);
        let together = poses(&rigs.each_ref(), &ops);
        for (rig, pose) in rigs.iter().zip(&together) {
            assert_eq!(*pose, poses(&[rig], &ops)[0]);
            assert_eq!(*pose, poses(&[rig; 5], &ops)[4]);
            let tip = Vec3::from(pose[pose.len() - 1].translation());
            assert!(tip.distance(Vec3::new(1.0, 12.0, 1.0)) < 1e-3, "{tip}");
        }
    }
}
