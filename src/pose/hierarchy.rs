//! From local poses to palettes.
//!
//! There are two kernels, one for a batch and one for a lone instance. They round alike, operation
//! for operation, so a palette has the same bits whichever of them made it.

use super::program::{Output, Program, Shape, Source};
use crate::math::Mat3x4;
use crate::math::lanes::{
    LANES, Quat8, Row, prefetch, splat, spread_halves, transpose_halves, transpose_rows, unrolled,
};
use fearless_simd::{f32x4, f32x8, prelude::*};
use std::cell::Cell;

/// With fewer instances than this, the lone kernel is the faster.
const SMALLEST_BATCH: usize = 3;

/// Matrices to write to. They are cells so that the idle lanes of a batch can repeat a busy one.
pub(crate) type Palette = [Cell<[[f32; 4]; 3]>];

pub(crate) fn as_palette(matrices: &mut [Mat3x4]) -> &Palette {
    Cell::from_mut(bytemuck::cast_slice_mut(matrices)).as_slice_of_cells()
}

/// Up to eight instances. The entries past `count` repeat one of the others.
pub(crate) struct Batch<'a> {
    pub(crate) count: usize,
    pub(crate) poses: [&'a [Row]; LANES],
    pub(crate) palettes: [&'a Palette; LANES],
    /// Where the next batch will write. Eight short streams defeat the hardware's prefetcher, so
    /// each write here asks for the matching line there.
    pub(crate) upcoming: [*const Mat3x4; LANES],
}

/// Runs `program` for each pose of `batch`.
#[inline(always)]
pub(crate) fn write_matrices<S: Simd>(
    simd: S,
    program: &Program,
    batch: &Batch,
    scratch: &mut [Row],
) {
    if batch.count >= SMALLEST_BATCH {
        across_instances(simd, program, batch, scratch);
    } else {
        for at in 0..batch.count {
            lone(
                simd,
                program,
                batch.poses[at],
                batch.palettes[at],
                scratch.as_chunks_mut().0,
            );
        }
    }
}

/// Three rows of four, each number for eight instances.
type Matrix8<S> = [[f32x8<S>; 4]; 3];

/// One number of each joint of a group, with instances across the lanes.
type Turned = [Row; LANES];

#[inline(always)]
fn across_instances<S: Simd>(simd: S, program: &Program, batch: &Batch, scratch: &mut [Row]) {
    let length = program.outputs.len();
    let palettes = unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => &batch.palettes[at][..length]);
    let Some((turned, slots)) = scratch.split_first_chunk_mut::<{ Program::TURNED_ROWS }>() else {
        return;
    };
    let (turned, slots) = (
        turned.as_chunks_mut::<LANES>().0,
        slots.as_chunks_mut::<12>().0,
    );
    for (row, number) in slots[0]
        .iter_mut()
        .zip(Mat3x4::IDENTITY.rows.as_flattened())
    {
        row.store(splat(simd, *number));
    }
    let mut outputs = program.outputs.as_slice();
    for group in &program.groups {
        gather(simd, batch.poses, group.index * 4, &mut turned[0..4]);
        // All of the group's divisions at once, or each joint would wait for its own.
        let (rotations, factors) = turned.split_at_mut(10);
        for (joint, factor) in factors[0].iter_mut().enumerate() {
            let rotation = Quat8(unrolled!(at in [0, 1, 2, 3] => rotations[at][joint].load(simd)));
            factor.store(rotation.matrix_factor(simd));
        }
        for (source, parts) in [(&group.translation, 4..7), (&group.scale, 7..10)] {
            if let Source::Pose(first) = *source {
                gather(simd, batch.poses, first, &mut turned[parts]);
            }
        }
        for &step in &group.steps {
            let joint = usize::from(step.lane) % LANES;
            let rotation = Quat8(unrolled!(at in [0, 1, 2, 3] => turned[at][joint].load(simd)));
            let mut basis = rotation.to_matrix(simd, turned[10][joint].load(simd));
            if step.scaled {
                basis = scaled(basis, vector(simd, &group.scale, &turned[7..10], joint));
            }
            let translation = vector(simd, &group.translation, &turned[4..7], joint);
            let local: Matrix8<S> = unrolled!(row in [0, 1, 2] => [basis[row][0], basis[row][1], basis[row][2], translation[row]]);
            // Row by row, which keeps it in registers.
            for row in 0..3 {
                let parent = &slots[usize::from(step.parent_slot)];
                let product = row_times(
                    unrolled!(at in [0, 1, 2, 3] => parent[row * 4 + at].load(simd)),
                    &local,
                );
                for (at, value) in product.into_iter().enumerate() {
                    slots[usize::from(step.slot)][row * 4 + at].store(value);
                }
            }
        }
        let own;
        (own, outputs) = outputs.split_at(group.outputs);
        for output in own {
            scatter(simd, &slots[usize::from(output.slot)], output, palettes);
            batch
                .upcoming
                .iter()
                .for_each(|palette| prefetch(palette.wrapping_add(output.index)));
        }
    }
}

#[inline(always)]
fn gather<S: Simd>(simd: S, poses: [&[Row]; LANES], first: usize, parts: &mut [Turned]) {
    let rows = unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => &poses[at][first..][..parts.len()]);
    for (part, joints) in parts.iter_mut().enumerate() {
        transpose_rows(
            simd,
            unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => &rows[at][part]),
            joints,
        );
    }
}

#[inline(always)]
fn vector<S: Simd>(simd: S, source: &Source, gathered: &[Turned], joint: usize) -> [f32x8<S>; 3] {
    match source {
        Source::Pose(_) => unrolled!(at in [0, 1, 2] => gathered[at][joint].load(simd)),
        Source::Fixed(rows) => unrolled!(at in [0, 1, 2] => splat(simd, rows[at].0[joint])),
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
fn scatter<S: Simd>(simd: S, matrix: &[Row; 12], output: &Output, palettes: [&Palette; LANES]) {
    let targets =
        unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => palettes[at][output.index].as_array_of_cells());
    for (row, numbers) in matrix.as_chunks::<4>().0.iter().enumerate() {
        let numbers = unrolled!(at in [0, 1, 2, 3] => numbers[at].load(simd));
        // Loaded again for each row: twelve numbers held across the rows would spill.
        let offset = &std::hint::black_box(output).offset.rows;
        let offset = unrolled!(row in [0, 1, 2] => unrolled!(at in [0, 1, 2, 3] => splat(simd, offset[row][at])));
        let product = match output.shape {
            Shape::General => row_times(numbers, &offset),
            Shape::Shift => [
                numbers[0],
                numbers[1],
                numbers[2],
                row_times(numbers, &offset)[3],
            ],
        };
        for (at, pair) in transpose_halves(simd, product).into_iter().enumerate() {
            let (low, high) = simd.split_f32x8(pair);
            targets[at][row].set(low.to_array());
            targets[at + 4][row].set(high.to_array());
        }
    }
}

/// Three rows of four in the first three halves.
type LoneMatrix = [Row; 2];

#[inline(always)]
fn lone<S: Simd>(
    simd: S,
    program: &Program,
    pose: &[Row],
    palette: &Palette,
    slots: &mut [LoneMatrix],
) {
    let mut outputs = program.outputs.as_slice();
    let identity = Mat3x4::IDENTITY.rows;
    slots[0][0].0.copy_from_slice(identity[..2].as_flattened());
    slots[0][1].0[..4].copy_from_slice(&identity[2]);
    for group in &program.groups {
        let rotation = Quat8::load(simd, &pose.as_chunks().0[group.index]);
        let basis = rotation.to_matrix(simd, rotation.matrix_factor(simd));
        let basis = scaled(basis, group_vector(simd, &group.scale, pose));
        let translation = group_vector(simd, &group.translation, pose);
        // By row of the matrix, then by joint: 0 to 3 in the low halves, 4 to 7 in the high.
        let locals = unrolled!(row in [0, 1, 2] => {
            let joints = transpose_halves(simd, [basis[row][0], basis[row][1], basis[row][2], translation[row]]);
            unrolled!(at in [0, 1, 2, 3] => joints[at].to_array())
        });
        for &step in &group.steps {
            let (at, half) = (
                usize::from(step.lane % 4),
                usize::from(step.lane / 4 % 2) * 4,
            );
            let local = unrolled!(row in [0, 1, 2] => f32x4::from_slice(simd, &locals[row][at][half..half + 4]));
            let (upper, last) = lone_times(simd, &slots[usize::from(step.parent_slot)], local);
            let slot = &mut slots[usize::from(step.slot)];
            slot[0].store(upper);
            last.store_slice(&mut slot[1].0[..4]);
        }
        let own;
        (own, outputs) = outputs.split_at(group.outputs);
        for output in own {
            let (matrix, offset) = (&slots[usize::from(output.slot)], &output.offset.rows);
            let offset = unrolled!(row in [0, 1, 2] => f32x4::load_array(simd, offset[row]));
            let (mut upper, mut last) = lone_times(simd, matrix, offset);
            if output.shape == Shape::Shift {
                let column = f32x4::load_array(simd, TRANSLATION_COLUMN);
                let own_last = f32x4::from_slice(simd, &matrix[1].0[..4]);
                upper = (twice(simd, column).simd_gt(0.0)).select(upper, matrix[0].load(simd));
                last = column.simd_gt(0.0).select(last, own_last);
            }
            let (first, second) = simd.split_f32x8(upper);
            palette[output.index].set([first.to_array(), second.to_array(), last.to_array()]);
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

const TRANSLATION_COLUMN: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

#[inline(always)]
fn twice<S: Simd>(simd: S, half: f32x4<S>) -> f32x8<S> {
    simd.combine_f32x4(half, half)
}

/// An affine product: its upper two rows, and its last.
#[inline(always)]
fn lone_times<S: Simd>(simd: S, left: &LoneMatrix, right: [f32x4<S>; 3]) -> (f32x8<S>, f32x4<S>) {
    let column = f32x4::load_array(simd, TRANSLATION_COLUMN);
    // Adding −0 changes no bit, so the first three columns round as in `row_times`.
    let start = (twice(simd, column).simd_gt(0.0)).select(left[0].load(simd), splat(simd, -0.0));
    let [x, y, z] = spread_halves(simd, &left[0]);
    let wide = unrolled!(row in [0, 1, 2] => twice(simd, right[row]));
    let upper = wide[2].mul_add(z, wide[1].mul_add(y, wide[0].mul_add(x, start)));

    let [x, y, z, ..] = left[1].0;
    let own = f32x4::from_slice(simd, &left[1].0[..4]);
    let start = column.simd_gt(0.0).select(own, f32x4::splat(simd, -0.0));
    let last = right[2].mul_add(z, right[1].mul_add(y, right[0].mul_add(x, start)));
    (upper, last)
}
