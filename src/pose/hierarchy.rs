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
    /// each write here asks for as much there.
    pub(super) upcoming: [*const Mat3x4; LANES],
}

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
    let mut written = 0;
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
            let columns =
                unrolled!(at in [0, 1, 2] => unrolled!(row in [0, 1, 2] => basis[row][at]));
            let columns = [columns[0], columns[1], columns[2], translation];
            // Row by row, which keeps it in registers.
            for row in 0..3 {
                let parent = &slots[usize::from(step.parent_slot)];
                let parent = unrolled!(at in [0, 1, 2, 3] => parent[row * 4 + at].load(simd));
                for (at, column) in columns.into_iter().enumerate() {
                    slots[usize::from(step.slot)][row * 4 + at]
                        .store(times_column(parent, column, at));
                }
            }
        }
        let own;
        (own, outputs) = outputs.split_at(group.outputs as usize);
        for output in own {
            scatter(simd, &slots[usize::from(output.slot)], output, palettes);
            // Six lines are eight matrices, so eight outputs bring in that much of every palette.
            let next = batch.upcoming[written % LANES].wrapping_add(written / LANES * LANES);
            for line in 0..6 {
                prefetch(next.wrapping_byte_add(line * 64));
            }
            written += 1;
        }
    }
    for palette in &batch.upcoming[written % LANES..] {
        for matrix in written / LANES * LANES..written {
            prefetch(palette.wrapping_add(matrix));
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

/// One number of an affine product: a `row` times the `column` of number `at`.
#[inline(always)]
fn times_column<S: Simd>(row: [f32x8<S>; 4], column: [f32x8<S>; 3], at: usize) -> f32x8<S> {
    let first = if at == 3 {
        row[0].mul_add(column[0], row[3])
    } else {
        row[0] * column[0]
    };
    row[2].mul_add(column[2], row[1].mul_add(column[1], first))
}

/// Writes `matrix × offset` to each pose's palette.
#[inline(always)]
fn scatter<S: Simd>(simd: S, matrix: &[Row; 12], output: &Output, palettes: [&Palette; LANES]) {
    let (index, offset) = (output.index as usize, output.offset());
    let targets =
        unrolled!(at in [0, 1, 2, 3, 4, 5, 6, 7] => palettes[at][index].as_array_of_cells());
    let columns = unrolled!(at in [0, 1, 2, 3] => {
        // Loaded again for each column: nine numbers held across the columns would spill.
        let matrix = std::hint::black_box(matrix);
        let is_kept = output.shape == Shape::Identity || at < 3 && output.shape == Shape::Shift;
        if is_kept {
            unrolled!(row in [0, 1, 2] => matrix[row * 4 + at].load(simd))
        } else {
            let column = unrolled!(row in [0, 1, 2] => splat(simd, offset[row][at]));
            unrolled!(row in [0, 1, 2] => {
                times_column(unrolled!(at in [0, 1, 2, 3] => matrix[row * 4 + at].load(simd)), column, at)
            })
        }
    });
    unrolled!(row in [0, 1, 2] => {
        let pairs = transpose_halves(simd, unrolled!(at in [0, 1, 2, 3] => columns[at][row]));
        for (at, pair) in pairs.into_iter().enumerate() {
            let (low, high) = simd.split_f32x8(pair);
            targets[at][row].set(low.to_array());
            targets[at + 4][row].set(high.to_array());
        }
    });
}
