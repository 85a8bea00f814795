//! From local poses to palettes.
//!
//! There are two kernels, one for a batch and one for a lone instance. They round alike, operation
//! for operation, so a palette has the same bits whichever of them made it.

use super::program::{Output, Program, Source};
use crate::math::Mat3x4;
use crate::math::lanes::{
    LANES, Quat8, Row, prefetch, splat, transpose_halves, transpose_rows, unrolled,
};
use fearless_simd::{f32x4, f32x8, prelude::*};
use std::cell::Cell;

/// With fewer instances than this, the lone kernel is the faster.
const SMALLEST_BATCH: usize = 3;

/// How many matrices ahead of the one being written a palette is fetched.
const PREFETCH_AHEAD: usize = 6;

/// Runs `program` for the first `count` of `poses`, writing the matrices of each to its entry in
/// `outputs`. The remaining entries must repeat one of those pairs.
#[inline(always)]
pub(crate) fn write_matrices<S: Simd>(
    simd: S,
    program: &Program,
    count: usize,
    poses: [&[Row]; LANES],
    outputs: [&[Cell<Mat3x4>]; LANES],
    scratch: &mut [Row],
) {
    if count >= SMALLEST_BATCH {
        batch(simd, program, poses, outputs, scratch.as_chunks_mut().0);
    } else {
        for at in 0..count {
            lone(
                simd,
                program,
                poses[at],
                outputs[at],
                scratch.as_chunks_mut().0,
            );
        }
    }
}

/// Three rows of four, each number for eight instances.
type Matrix8<S> = [[f32x8<S>; 4]; 3];

#[inline(always)]
fn batch<S: Simd>(
    simd: S,
    program: &Program,
    poses: [&[Row]; LANES],
    palettes: [&[Cell<Mat3x4>]; LANES],
    slots: &mut [[Row; 12]],
) {
    let length = program.outputs.len();
    let palettes = unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => &palettes[at][..length]);
    let mut outputs = program.outputs.iter();
    // One group turned on its side: by part, then by joint, with instances across the lanes.
    let mut rotations = [[Row::default(); LANES]; 4];
    let mut translations = [[Row::default(); LANES]; 3];
    let mut scales = [[Row::default(); LANES]; 3];
    for group in &program.groups {
        gather(simd, poses, group.index * 4, &mut rotations);
        if let Source::Pose(first) = group.translation {
            gather(simd, poses, first, &mut translations);
        }
        if let Source::Pose(first) = group.scale {
            gather(simd, poses, first, &mut scales);
        }
        for step in &group.steps {
            let lane = usize::from(step.lane) % LANES;
            let rotation = Quat8(unrolled!(at in [0, 1, 2, 3] => rotations[at][lane].load(simd)));
            let mut basis = rotation.to_matrix(simd);
            if step.scaled {
                basis = scaled(basis, vector(simd, &group.scale, &scales, lane));
            }
            let translation = vector(simd, &group.translation, &translations, lane);
            let local: Matrix8<S> = unrolled!(row in [0, 1, 2] => [basis[row][0], basis[row][1], basis[row][2], translation[row]]);
            let matrix = match step.parent_slot {
                None => local,
                Some(parent) => {
                    let parent = &slots[usize::from(parent)];
                    unrolled!(row in [0, 1, 2] => row_times(unrolled!(at in [0, 1, 2, 3] => parent[row * 4 + at].load(simd)), &local))
                }
            };
            let slot = &mut slots[usize::from(step.slot)];
            for at in 0..12 {
                slot[at].store(matrix[at / 4][at % 4]);
            }
            for output in outputs.by_ref().take(step.outputs as usize) {
                scatter(simd, slot, output, palettes);
            }
        }
    }
}

#[inline(always)]
fn gather<S: Simd, const N: usize>(
    simd: S,
    poses: [&[Row]; LANES],
    first: usize,
    parts: &mut [[Row; LANES]; N],
) {
    let rows = unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => &poses[at][first..][..N]);
    for (part, joints) in parts.iter_mut().enumerate() {
        transpose_rows(
            simd,
            unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => &rows[at][part]),
            joints,
        );
    }
}

#[inline(always)]
fn vector<S: Simd>(
    simd: S,
    source: &Source,
    gathered: &[[Row; LANES]; 3],
    lane: usize,
) -> [f32x8<S>; 3] {
    match source {
        Source::Pose(_) => unrolled!(at in [0, 1, 2] => gathered[at][lane].load(simd)),
        Source::Fixed(rows) => unrolled!(at in [0, 1, 2] => splat(simd, rows[at].0[lane])),
    }
}

#[inline(always)]
fn scaled<S: Simd>(basis: [[f32x8<S>; 3]; 3], scale: [f32x8<S>; 3]) -> [[f32x8<S>; 3]; 3] {
    unrolled!(row in [0, 1, 2] => unrolled!(at in [0, 1, 2] => basis[row][at] * scale[at]))
}

/// One row of an affine product.
#[inline(always)]
fn row_times<S: Simd>(row: [f32x8<S>; 4], right: &Matrix8<S>) -> [f32x8<S>; 4] {
    unrolled!(at in [0, 1, 2, 3] => {
        let first = if at == 3 { row[0].mul_add(right[0][3], row[3]) } else { row[0] * right[0][at] };
        row[2].mul_add(right[2][at], row[1].mul_add(right[1][at], first))
    })
}

/// Writes `matrix × offset` to each instance's palette.
#[inline(always)]
fn scatter<S: Simd>(
    simd: S,
    matrix: &[Row; 12],
    output: &Output,
    palettes: [&[Cell<Mat3x4>]; LANES],
) {
    let offset = unrolled!(row in [0, 1, 2] => unrolled!(at in [0, 1, 2, 3] => splat(simd, output.offset.rows[row][at])));
    let rows = unrolled!(row in [0, 1, 2] => {
        let row = unrolled!(at in [0, 1, 2, 3] => matrix[row * 4 + at].load(simd));
        transpose_halves(simd, if output.has_offset { row_times(row, &offset) } else { row })
    });
    for at in 0..4 {
        let halves = unrolled!(row in [0, 1, 2] => simd.split_f32x8(rows[row][at]));
        let (low, high) = (&palettes[at][output.index], &palettes[at + 4][output.index]);
        low.set(Mat3x4 {
            rows: unrolled!(row in [0, 1, 2] => halves[row].0.to_array()),
        });
        high.set(Mat3x4 {
            rows: unrolled!(row in [0, 1, 2] => halves[row].1.to_array()),
        });
        prefetch(low.as_ptr().wrapping_add(PREFETCH_AHEAD));
        prefetch(high.as_ptr().wrapping_add(PREFETCH_AHEAD));
    }
}

#[inline(always)]
fn lone<S: Simd>(
    simd: S,
    program: &Program,
    pose: &[Row],
    palette: &[Cell<Mat3x4>],
    slots: &mut [[Row; 3]],
) {
    let mut outputs = program.outputs.iter();
    for group in &program.groups {
        let rotation = Quat8::load(simd, &pose.as_chunks().0[group.index]);
        let basis = scaled(
            rotation.to_matrix(simd),
            group_vector(simd, &group.scale, pose),
        );
        let translation = group_vector(simd, &group.translation, pose);
        // By row of the matrix, then by joint: 0 to 3 in the low halves, 4 to 7 in the high.
        let locals = unrolled!(row in [0, 1, 2] => {
            let joints = transpose_halves(simd, [basis[row][0], basis[row][1], basis[row][2], translation[row]]);
            unrolled!(at in [0, 1, 2, 3] => joints[at].to_array())
        });
        for step in &group.steps {
            let (at, half) = (
                usize::from(step.lane % 4),
                usize::from(step.lane / 4 % 2) * 4,
            );
            let mut matrix = unrolled!(row in [0, 1, 2] => f32x4::from_slice(simd, &locals[row][at][half..half + 4]));
            if let Some(parent) = step.parent_slot {
                let parent = &slots[usize::from(parent)];
                matrix = unrolled!(row in [0, 1, 2] => lone_row_times(simd, f32x4::from_slice(simd, &parent[row].0[..4]), matrix));
            }
            for (row, value) in slots[usize::from(step.slot)].iter_mut().zip(matrix) {
                value.store_slice(&mut row.0[..4]);
            }
            for output in outputs.by_ref().take(step.outputs as usize) {
                let offset =
                    unrolled!(row in [0, 1, 2] => f32x4::load_array(simd, output.offset.rows[row]));
                let rows = unrolled!(row in [0, 1, 2] => {
                    if output.has_offset { lone_row_times(simd, matrix[row], offset) } else { matrix[row] }.to_array()
                });
                palette[output.index].set(Mat3x4 { rows });
            }
        }
    }
}

#[inline(always)]
fn group_vector<S: Simd>(simd: S, source: &Source, pose: &[Row]) -> [f32x8<S>; 3] {
    let rows = match source {
        Source::Pose(first) => &pose[*first..][..3],
        Source::Fixed(rows) => rows,
    };
    unrolled!(at in [0, 1, 2] => rows[at].load(simd))
}

#[inline(always)]
fn lone_row_times<S: Simd>(simd: S, row: f32x4<S>, right: [f32x4<S>; 3]) -> f32x4<S> {
    let [x, y, z, translation] = row.to_array();
    // Adding −0 changes no bit, so the first three columns round as in `row_times`.
    let start = f32x4::load_array(simd, [-0.0, -0.0, -0.0, translation]);
    right[2].mul_add(z, right[1].mul_add(y, right[0].mul_add(x, start)))
}
