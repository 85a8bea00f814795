//! Pose requests: the boundary between deciding what to pose and computing it.

use super::call::Panic;
use super::hierarchy::{self, Batch, SMALLEST_BATCH, Source};
use super::interpreter::{self, Memory};
use super::local_pose::LocalPose;
use super::matrices::Matrices;
use super::similarities::Similarities;
use super::{Op, PaletteFormat, Program, Rig, Upcoming, lone};
use crate::math::lanes::{LANES, Row};
use crate::math::{Backend, MOST_LANES, Mat3x4, Quad, Targets, Transform, dispatch, dispatch_wide};
use arrayvec::ArrayVec;
use bytemuck::{cast_slice, cast_slice_mut};
use std::sync::Arc;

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
    pub(crate) output: &'a mut [Quad],
}

impl<'a> PoseRequest<'a> {
    #[inline(always)]
    fn program(&self) -> &'a Program {
        &self.rig.programs[usize::from(self.reduced)]
    }

    /// Whether the hierarchy can take this request and `other` in one batch.
    #[inline(always)]
    fn batches_with(&self, other: &Self) -> bool {
        std::ptr::eq(self.program(), other.program())
            || Arc::ptr_eq(&self.rig.layout, &other.rig.layout)
                && [self.rig.format, other.rig.format] == [PaletteFormat::Matrix; 2]
    }
}

/// Runs `requests`, of which there may be as many as `backend` has lanes. A pose has the same bits
/// whatever its neighbours are, but requests of one skeleton run faster side by side.
///
/// `scratch` must have the [`Rig::scratch_rows`] of each request, plus the
/// [`Rig::mixed_batch_rows`] if requests of one skeleton have different programs. If a host's
/// operation panics, every pose is still made, and the first panic is returned.
#[must_use]
pub(crate) fn evaluate(
    backend: Backend,
    requests: &mut [PoseRequest],
    upcoming: &mut Upcoming,
    scratch: &mut [Row],
) -> Option<Panic> {
    let mut panic = None;
    if requests
        .windows(2)
        .any(|pair| !std::ptr::eq(pair[0].rig, pair[1].rig))
    {
        prefetch_clips(requests);
    }
    for batch in requests.chunk_by_mut(PoseRequest::batches_with) {
        evaluate_batch(backend, batch, upcoming, scratch, &mut panic);
    }
    panic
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

fn evaluate_batch(
    backend: Backend,
    requests: &mut [PoseRequest],
    upcoming: &mut Upcoming,
    mut spare: &mut [Row],
    panic: &mut Option<Panic>,
) {
    let mut poses = ArrayVec::<Source, MOST_LANES>::new();
    dispatch_wide!(backend, width => for request in &mut *requests {
        let rig = request.rig;
        let rows;
        (rows, spare) = std::mem::take(&mut spare).split_at_mut(rig.pose_rows);
        let vectors = interpreter::vectors_of(rig, request.ops);
        let mut pose = LocalPose {
            layout: &rig.layout,
            groups: rig.groups[usize::from(request.reduced)],
            vectors,
            rows,
        };
        // This prefetches the third of the next batch's memory that the hierarchy does not
        // prefetch.
        upcoming.fetch(size_of_val(request.output) / (3 * 64));
        let memory = Memory { history: request.history, buffer: request.output, panic };
        interpreter::run(width, rig, request.ops, memory, &mut pose, spare);
        if rig.local_transforms.start < rig.morphs.end {
            write_local_outputs(rig, &pose, request.output);
        }
        poses.push(Source { rows, vectors });
    });

    let program = requests[0].program();
    if program.format == PaletteFormat::Matrix && requests.len() < SMALLEST_BATCH {
        for (request, pose) in requests.iter_mut().zip(&poses) {
            run_lone(backend, request.program(), *pose, request.output, spare);
        }
    } else if (requests.iter()).all(|request| std::ptr::eq(request.program(), program)) {
        let mut batch = Batch {
            poses: &poses,
            palettes: Targets::new(requests.iter_mut().map(|request| &mut *request.output)),
            upcoming,
        };
        run_hierarchy(backend, program, &mut batch, spare);
    } else {
        run_mixed(backend, requests, &poses, upcoming, spare);
    }

    for (request, pose) in requests.iter_mut().zip(poses) {
        let rig = request.rig;
        if let Some(programs) = &rig.matrix_programs {
            let matrices = &mut request.output[rig.sockets.start..];
            run_lone(
                backend,
                &programs[usize::from(request.reduced)],
                pose,
                matrices,
                spare,
            );
        }
        if !rig.bounds.is_empty() {
            write_bounds(rig, request.output);
        }
    }
}

/// Writes the outputs that need no hierarchy.
#[inline(never)]
fn write_local_outputs(rig: &Rig, pose: &LocalPose, output: &mut [Quad]) {
    let local = |joint| bytemuck::cast::<Transform, [f32; 10]>(pose.local(joint));
    let locals = (0..rig.layout.order.len()).flat_map(local);
    pack(&mut output[rig.local_transforms.clone()], locals);
    let weights = pose.rows[rig.layout.morph_row()..]
        .iter()
        .flat_map(|row| row.0);
    pack(&mut output[rig.morphs.clone()], weights);
}

#[inline(never)]
fn write_bounds(rig: &Rig, output: &mut [Quad]) {
    if let Some(boxes) = &rig.skin_boxes {
        let weights = cast_slice(&output[rig.morphs.clone()]);
        let bounds = boxes.bounds(|entry| rig.matrix(output, entry), weights);
        pack(
            &mut output[rig.bounds.clone()],
            bounds.min.into_iter().chain(bounds.max),
        );
    }
}

fn pack(quads: &mut [Quad], numbers: impl Iterator<Item = f32>) {
    let packed: &mut [f32] = cast_slice_mut(quads);
    (packed.iter_mut().zip(numbers)).for_each(|(packed, number)| *packed = number);
}

/// The start of `quads` as the matrices that `program` writes.
#[inline(always)]
fn matrices_of<'a>(program: &Program, quads: &'a mut [Quad]) -> &'a mut [Mat3x4] {
    cast_slice_mut(&mut quads[..program.outputs.len() * 3])
}

#[inline(never)]
fn run_lone(
    backend: Backend,
    program: &Program,
    pose: Source,
    output: &mut [Quad],
    scratch: &mut [Row],
) {
    let joints = cast_slice_mut(&mut scratch[..lone::joint_rows(&program.layout)]);
    let palette = matrices_of(program, output);
    dispatch!(backend, simd => lone::run(simd, program, pose, joints, palette));
}

/// Runs a batch whose requests have different skins, and so have only the hierarchy in common.
#[inline(never)]
fn run_mixed(
    backend: Backend,
    requests: &mut [PoseRequest],
    poses: &[Source],
    upcoming: &mut Upcoming,
    scratch: &mut [Row],
) {
    let rig = requests[0].rig;
    let each = lone::joint_rows(&rig.layout);
    let (joints, spare) = scratch.split_at_mut(requests.len() * each);
    let after_identity = |own| &mut cast_slice_mut::<Row, Quad>(own)[3..];
    let mut batch = Batch {
        poses,
        palettes: Targets::new(joints.chunks_mut(each).map(after_identity)),
        upcoming,
    };
    run_hierarchy(backend, &rig.skeleton_program, &mut batch, spare);
    dispatch!(backend, simd => {
        for (request, joints) in requests.iter_mut().zip(joints.chunks(each)) {
            let program = request.program();
            let palette = matrices_of(program, request.output);
            lone::write_outputs(simd, &program.outputs, cast_slice(joints), palette);
        }
    });
}

#[inline(never)]
fn run_hierarchy(backend: Backend, program: &Program, batch: &mut Batch, scratch: &mut [Row]) {
    let backend = match batch.poses.len() {
        ..=LANES => backend.narrow(),
        _ => backend,
    };
    match program.format {
        PaletteFormat::Matrix => dispatch_wide!(backend, width => {
            hierarchy::run::<_, Matrices, _>(width, program, batch, scratch)
        }),
        PaletteFormat::Compact => dispatch_wide!(backend, width => {
            hierarchy::run::<_, Similarities, _>(width, program, batch, scratch)
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asset::{ClipBuilder, Keys, ModelBuilder};
    use crate::pose::{Register, RigSettings};
    use crate::time::TICKS_PER_SECOND;
    use glam::Vec3;

    /// A chain of twelve joints a unit apart. `variant` chooses the skin, and the joint that
    /// slides.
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
        let buffer = |rig: &&Rig| vec![Mat3x4::IDENTITY; rig.entries];
        let mut outputs: Vec<_> = rigs.iter().map(buffer).collect();
        let mut requests: Vec<_> = (rigs.iter().zip(&mut outputs))
            .map(|(rig, output)| PoseRequest {
                rig,
                reduced: false,
                ops,
                history: &mut [],
                output: cast_slice_mut(output),
            })
            .collect();
        let rows = rigs
            .iter()
            .map(|rig| rig.scratch_rows() + rig.mixed_batch_rows())
            .max()
            .unwrap();
        let mut scratch = vec![Row::default(); rows];
        let panic = evaluate(
            Backend::fastest(),
            &mut requests,
            &mut Upcoming::default(),
            &mut scratch,
        );
        assert!(panic.is_none());
        outputs
    }

    #[test]
    fn other_skins_and_clips_in_a_batch_change_no_pose() {
        let halfway = Op::only(0, TICKS_PER_SECOND / 2, Register::Result);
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
