//! From local poses to matrices, with up to eight poses of one skeleton across the lanes.
//!
//! This kernel and [`super::lone`] round alike, operation for operation, so a palette has the same
//! bits whichever of them made it.

use super::program::{Output, Program, Shape};
use crate::asset::layout::{Layout, Vectors};
use crate::math::Mat3x4;
use crate::math::lanes::{
    LANES, Quat8, Row, prefetch, splat, transpose_halves, transpose_rows, unrolled,
};
use fearless_simd::{f32x8, prelude::*};
use std::cell::Cell;

/// With fewer poses than this, the lone kernel is the faster.
pub(crate) const SMALLEST_BATCH: usize = 3;

/// Scratch for one group with poses across the lanes: ten numbers and a factor for each joint.
const TRANSPOSED_ROWS: usize = 11 * LANES;

/// Matrices to write to. They are cells so that the idle lanes of a batch can repeat a busy one.
pub(super) type Palette = [Cell<[[f32; 4]; 3]>];

#[inline(always)]
pub(super) fn as_palette(matrices: &mut [Mat3x4]) -> &Palette {
    Cell::from_mut(bytemuck::cast_slice_mut(matrices)).as_slice_of_cells()
}

/// A finished local pose.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) rows: &'a [Row],
    pub(super) vectors: Vectors,
}

impl<'a> Source<'a> {
    /// The three rows of `vector`, from the rest pose if this pose does not hold them.
    #[inline(always)]
    pub(super) fn vector(self, layout: &'a Layout, vector: usize) -> &'a [Row] {
        let is_held = self.vectors.contains(vector);
        let rows = if is_held { self.rows } else { &layout.rest };
        &rows[layout.vector_row(vector)..][..3]
    }
}

/// Eight poses, of which some may be repeats.
pub(super) struct Batch<'a> {
    pub(super) poses: [Source<'a>; LANES],
    pub(super) palettes: [&'a Palette; LANES],
    /// Where the next batch will write. Eight short streams defeat the hardware's prefetcher, so
    /// each write here asks for the matching line there.
    pub(super) upcoming: [*const Mat3x4; LANES],
}

/// Three rows of four, each number for eight poses.
type Matrix8<S> = [[f32x8<S>; 4]; 3];

/// One number of each joint of a group, with poses across the lanes.
type Transposed = [Row; LANES];

/// The rows of scratch that [`run`] takes.
pub(super) fn scratch_rows(program: &Program) -> usize {
    TRANSPOSED_ROWS + program.slots * 12
}

/// Writes the outputs of `program` for each pose of `batch`.
#[inline(always)]
pub(super) fn run<S: Simd>(simd: S, program: &Program, batch: &Batch, scratch: &mut [Row]) {
    let (layout, length) = (&*program.layout, program.outputs.len());
    let palettes = unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => &batch.palettes[at][..length]);
    let (transposed, slots) = scratch.split_at_mut(TRANSPOSED_ROWS);
    let transposed = transposed.as_chunks_mut::<LANES>().0;
    let slots = slots.as_chunks_mut::<12>().0;
    for (row, number) in slots[0]
        .iter_mut()
        .zip(Mat3x4::IDENTITY.rows.as_flattened())
    {
        row.store(splat(simd, *number));
    }
    let mut held = Vectors::default();
    for pose in &batch.poses {
        held |= pose.vectors;
    }
    let (mut steps, mut outputs) = (program.steps.as_slice(), program.outputs.as_slice());
    for group in &program.groups {
        let index = usize::from(group.index);
        let rotations =
            unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => &batch.poses[at].rows[index * 4..][..4]);
        gather(simd, rotations, &mut transposed[0..4]);
        // All of the group's divisions at once, or each joint would wait for its own.
        let (rotations, factors) = transposed.split_at_mut(10);
        for (joint, factor) in factors[0].iter_mut().enumerate() {
            let rotation = Quat8(unrolled!(at in [0, 1, 2, 3] => rotations[at][joint].load(simd)));
            factor.store(rotation.matrix_factor(simd));
        }
        for (vector, first) in [(index * 2, 4), (index * 2 + 1, 7)] {
            if held.contains(vector) {
                let rows = unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => batch.poses[at].vector(layout, vector));
                gather(simd, rows, &mut transposed[first..first + 3]);
            }
        }
        let rest = &layout.rest[layout.vector_row(index * 2)..][..6];
        let (moves, scales) = (held.contains(index * 2), held.contains(index * 2 + 1));
        let own;
        (own, steps) = steps.split_at(group.steps.into());
        for &step in own {
            let joint = usize::from(step.lane) % LANES;
            let rotation = Quat8(unrolled!(at in [0, 1, 2, 3] => transposed[at][joint].load(simd)));
            let mut basis = rotation.to_matrix(simd, transposed[10][joint].load(simd));
            if scales || step.scaled_at_rest {
                basis = scaled(
                    basis,
                    vector(simd, scales, &transposed[7..10], &rest[3..], joint),
                );
            }
            let translation = vector(simd, moves, &transposed[4..7], rest, joint);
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
        (own, outputs) = outputs.split_at(group.outputs as usize);
        for output in own {
            scatter(simd, &slots[usize::from(output.slot)], output, palettes);
            for palette in batch.upcoming {
                prefetch(palette.wrapping_add(output.index as usize));
            }
        }
    }
}

#[inline(always)]
fn gather<S: Simd>(simd: S, rows: [&[Row]; LANES], parts: &mut [Transposed]) {
    for (part, joints) in parts.iter_mut().enumerate() {
        let rows = unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => &rows[at][part]);
        transpose_rows(simd, rows, joints);
    }
}

/// One joint's translation or scale: from the poses if any holds it, and otherwise from `rest`.
#[inline(always)]
fn vector<S: Simd>(
    simd: S,
    is_held: bool,
    gathered: &[Transposed],
    rest: &[Row],
    joint: usize,
) -> [f32x8<S>; 3] {
    match is_held {
        true => unrolled!(at in [0, 1, 2] => gathered[at][joint].load(simd)),
        false => unrolled!(at in [0, 1, 2] => splat(simd, rest[at].0[joint])),
    }
}

#[inline(always)]
pub(super) fn scaled<S: Simd>(
    basis: [[f32x8<S>; 3]; 3],
    scale: [f32x8<S>; 3],
) -> [[f32x8<S>; 3]; 3] {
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

/// Writes `matrix × offset` to each pose's palette.
#[inline(always)]
fn scatter<S: Simd>(simd: S, matrix: &[Row; 12], output: &Output, palettes: [&Palette; LANES]) {
    let index = output.index as usize;
    let targets =
        unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => palettes[at][index].as_array_of_cells());
    for (row, numbers) in matrix.as_chunks::<4>().0.iter().enumerate() {
        let numbers = unrolled!(at in [0, 1, 2, 3] => numbers[at].load(simd));
        // Loaded again for each row: twelve numbers held across the rows would spill.
        let offset = std::hint::black_box(output).offset();
        let offset = unrolled!(row in [0, 1, 2] => unrolled!(at in [0, 1, 2, 3] => splat(simd, offset[row][at])));
        let product = match output.shape {
            Shape::General => row_times(numbers, &offset),
            Shape::Shift => [
                numbers[0],
                numbers[1],
                numbers[2],
                row_times(numbers, &offset)[3],
            ],
            Shape::Identity => numbers,
        };
        for (at, pair) in transpose_halves(simd, product).into_iter().enumerate() {
            let (low, high) = simd.split_f32x8(pair);
            targets[at][row].set(low.to_array());
            targets[at + 4][row].set(high.to_array());
        }
    }
}
