//! Approximating an output's offset by a similarity, for compact palettes.

use crate::math::Mat3x4;
use glam::{DMat3, DQuat};

/// The rotation and the scale of the similarity that is near `basis`.
fn decompose(basis: DMat3) -> (DQuat, f64) {
    match libm::cbrt(basis.determinant()) {
        scale if scale > 0.0 => (DQuat::from_mat3(&(basis / scale)).normalize(), scale),
        _ => (DQuat::IDENTITY, 0.0),
    }
}

/// An offset as the compact kernel reads it: a quaternion, then a translation.
pub(super) fn pack_offset(offset: Mat3x4) -> [[f32; 4]; 3] {
    let (rotation, scale) = decompose(offset.to_precise().matrix3);
    let [x, y, z] = offset.translation();
    let turn = (rotation * scale.sqrt()).as_quat().to_array();
    [turn, [x, y, z, 0.0], [0.0; 4]]
}

/// How far `offset` is from a similarity, as a fraction of its largest number.
pub(crate) fn distortion(offset: Mat3x4) -> f32 {
    let basis = offset.to_precise().matrix3;
    let (rotation, scale) = decompose(basis);
    let largest = |matrix: DMat3| matrix.abs().to_cols_array().into_iter().fold(0.0, f64::max);
    let gap = largest(basis - DMat3::from_quat(rotation) * scale);
    (gap / largest(basis).max(f64::MIN_POSITIVE)) as f32
}
