//! From one local pose to matrices, with the rows of a matrix across the lanes.
//!
//! Both functions keep each joint's matrix at the joint's place plus one. Index 0 holds the
//! identity.

use super::hierarchy::Source;
use super::matrices::scaled;
use super::program::{Output, Program, Shape};
use crate::asset::layout::Layout;
use crate::math::lanes::{LANES, Row, splat, spread_halves, transpose_halves, unrolled};
use crate::math::{Mat3x4, Quat8};
use fearless_simd::{f32x4, f32x8, prelude::*};

const TRANSLATION_COLUMN: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// The rows that hold the matrices of a skeleton's joints, after the identity.
pub(super) fn joint_rows(layout: &Layout) -> usize {
    (layout.groups * LANES + 2) * size_of::<Mat3x4>() / size_of::<Row>()
}

/// Writes the outputs of `program` to `palette`, and the model-space matrices on the way to
/// `joints`.
#[inline(always)]
pub(super) fn run<S: Simd>(
    simd: S,
    program: &Program,
    pose: Source,
    joints: &mut [Mat3x4],
    palette: &mut [Mat3x4],
) {
    let (layout, mut steps) = (&*program.layout, program.steps.as_slice());
    let mut outputs = program.outputs.as_slice();
    joints[0] = Mat3x4::IDENTITY;
    let (mut last_place, mut last) = (0, load(simd, &joints[0]));
    for group in &program.groups {
        let index = usize::from(group.index);
        let rotation = Quat8::load(simd, &pose.rows.as_chunks().0[index]);
        let (translation, scale) = (
            pose.vector(layout, index * 2),
            pose.vector(layout, index * 2 + 1),
        );
        let basis = rotation.to_matrix(rotation.matrix_factor());
        let basis = scaled(basis, unrolled!(at in [0, 1, 2] => scale[at].load(simd)));
        // By row of the matrix, then by joint: 0 to 3 in the low halves, 4 to 7 in the high.
        let locals = unrolled!(row in [0, 1, 2] => {
            let numbers = [basis[row][0], basis[row][1], basis[row][2], translation[row].load(simd)];
            let joints = transpose_halves(simd, numbers);
            unrolled!(at in [0, 1, 2, 3] => joints[at].to_array())
        });
        let own;
        (own, steps) = steps.split_at(group.steps.into());
        for &step in own {
            let lane = usize::from(step.lane) % LANES;
            let local =
                unrolled!(row in [0, 1, 2] => &locals[row][lane % 4].as_chunks().0[lane / 4]);
            // Along a chain, the parent is still in registers.
            if usize::from(step.parent) != last_place {
                last = load(simd, &joints[usize::from(step.parent)]);
            }
            last_place = index * LANES + lane + 1;
            last = times(simd, last, local);
            store(last, &mut joints[last_place]);
        }
        // Each joint waits for its parent, and the outputs give the processor work in the meantime.
        let own;
        (own, outputs) = outputs.split_at(group.outputs as usize);
        write_outputs(simd, own, joints, palette);
    }
}

/// Writes `outputs`, from the matrices of their `joints`.
#[inline(always)]
pub(super) fn write_outputs<S: Simd>(
    simd: S,
    outputs: &[Output],
    joints: &[Mat3x4],
    palette: &mut [Mat3x4],
) {
    for output in outputs {
        let (joint, target) = (
            load(simd, &joints[usize::from(output.joint)]),
            &mut palette[output.index as usize],
        );
        let offset = output.offset().each_ref();
        match output.shape {
            Shape::General => store(times(simd, joint, offset), target),
            Shape::Shift => {
                let ((upper, last), own) = (times(simd, joint, offset), joint);
                let column = f32x4::load_array(simd, TRANSLATION_COLUMN);
                let upper = twice(simd, column).simd_gt(0.0).select(upper, own.0);
                store((upper, column.simd_gt(0.0).select(last, own.1)), target);
            }
            Shape::Identity => store(joint, target),
        }
    }
}

/// A matrix as its upper two rows, and its last.
type Matrix<S> = (f32x8<S>, f32x4<S>);

#[inline(always)]
fn load<S: Simd>(simd: S, matrix: &Mat3x4) -> Matrix<S> {
    (
        f32x8::from_slice(simd, matrix.rows[..2].as_flattened()),
        f32x4::load_array_ref(simd, &matrix.rows[2]),
    )
}

#[inline(always)]
fn store<S: Simd>((upper, last): Matrix<S>, matrix: &mut Mat3x4) {
    upper.store_slice(matrix.rows[..2].as_flattened_mut());
    last.store_array(&mut matrix.rows[2]);
}

#[inline(always)]
fn twice<S: Simd>(simd: S, half: f32x4<S>) -> f32x8<S> {
    simd.combine_f32x4(half, half)
}

/// An affine product.
#[inline(always)]
fn times<S: Simd>(simd: S, (upper, last): Matrix<S>, right: [&[f32; 4]; 3]) -> Matrix<S> {
    let right = unrolled!(row in [0, 1, 2] => f32x4::load_array_ref(simd, right[row]));
    let column = f32x4::load_array(simd, TRANSLATION_COLUMN);
    // Adding −0 changes no bit, so the first three columns round as they do in a batch.
    let start = (twice(simd, column).simd_gt(0.0)).select(upper, splat(simd, -0.0));
    let [x, y, z] = spread_halves(simd, &upper.to_array());
    let wide = unrolled!(row in [0, 1, 2] => twice(simd, right[row]));
    let upper = wide[2].mul_add(z, wide[1].mul_add(y, wide[0].mul_add(x, start)));

    let [x, y, z, _] = last.to_array();
    let start = column.simd_gt(0.0).select(last, f32x4::splat(simd, -0.0));
    let last = right[2].mul_add(z, right[1].mul_add(y, right[0].mul_add(x, start)));
    (upper, last)
}
