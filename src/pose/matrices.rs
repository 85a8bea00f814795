//! The hierarchy in matrices, which keeps shear and mirroring.
//!
//! This and [`super::lone`] round alike, operation for operation, so a palette has the same bits
//! whichever of them made it.

use super::hierarchy::{Form, Local};
use super::program::{Output, Shape};
use crate::math::lanes::unrolled;
use crate::math::{Mat3x4, Quats, Targets, Vector, Width};

/// A joint is three rows of four numbers.
pub(super) struct Matrices;

impl Form<12> for Matrices {
    const IDENTITY: [f32; 12] = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0.];
    const ENTRY_BYTES: usize = size_of::<Mat3x4>();

    #[inline(always)]
    fn factor<W: Width>(_: W, rotation: Quats<W::Vector>, _: Option<[W::Vector; 3]>) -> W::Vector {
        rotation.matrix_factor()
    }

    #[inline(always)]
    fn step<W: Width>(
        width: W,
        local: Local<W::Vector>,
        slots: &mut [[W::Stored; 12]],
        parent: usize,
        own: usize,
    ) {
        let mut basis = local.rotation.to_matrix(local.factor);
        if let Some(scale) = local.scale {
            basis = scaled(basis, scale);
        }
        let [x, y, z] = unrolled!(at in [0, 1, 2] => unrolled!(row in [0, 1, 2] => basis[row][at]));
        // Working row by row keeps the numbers in registers.
        for row in 0..3 {
            let above = unrolled!(at in [0, 1, 2, 3] => width.load(&slots[parent][row * 4 + at]));
            for (at, column) in [x, y, z, local.translation].into_iter().enumerate() {
                width.store(
                    times_column(above, column, at),
                    &mut slots[own][row * 4 + at],
                );
            }
        }
    }

    #[inline(always)]
    fn write<W: Width>(width: W, joint: &[W::Stored; 12], output: &Output, palettes: &mut Targets) {
        let offset = output.offset();
        let columns = unrolled!(at in [0, 1, 2, 3] => {
            // With 16 registers, nine numbers held across the columns would spill.
            let joint = if W::LANES == 8 { std::hint::black_box(joint) } else { joint };
            let is_kept = output.shape == Shape::Identity || at < 3 && output.shape == Shape::Shift;
            if is_kept {
                unrolled!(row in [0, 1, 2] => width.load(&joint[row * 4 + at]))
            } else {
                let column = unrolled!(row in [0, 1, 2] => width.splat(offset[row][at]));
                unrolled!(row in [0, 1, 2] => {
                    let row = unrolled!(at in [0, 1, 2, 3] => width.load(&joint[row * 4 + at]));
                    times_column(row, column, at)
                })
            }
        });
        let rows = unrolled!(row in [0, 1, 2] => unrolled!(at in [0, 1, 2, 3] => columns[at][row]));
        width.scatter(rows, palettes, output.index as usize * 3);
    }
}

#[inline(always)]
pub(super) fn scaled<V: Vector>(basis: [[V; 3]; 3], scale: [V; 3]) -> [[V; 3]; 3] {
    unrolled!(row in [0, 1, 2] => unrolled!(at in [0, 1, 2] => basis[row][at] * scale[at]))
}

/// One number of an affine product: a `row` times the `column` of number `at`.
#[inline(always)]
fn times_column<V: Vector>(row: [V; 4], column: [V; 3], at: usize) -> V {
    let first = if at == 3 {
        row[0].times_plus(column[0], row[3])
    } else {
        row[0] * column[0]
    };
    row[2].times_plus(column[2], row[1].times_plus(column[1], first))
}
