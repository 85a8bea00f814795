//! Math that gives the same bits on every platform.
//!
//! The system's sines and arc tangents differ in their last bits, and glam calls them. On Arm, glam
//! also fuses the products of a `Vec3A`'s cross product, normalizes a `Vec3A` with other rounding,
//! and adds the four products of a `Vec4`'s or a `Quat`'s dot product in another order. So all code
//! that feeds the logic or an exact pose uses these functions, a `Vec3` or the `libm` crate
//! instead. `tests/portable.rs` looks for trigonometry, and `.ci/platforms` compares the results.

use glam::{Affine3A, DQuat, DVec3, Mat3A, Quat, Vec3, Vec3A, Vec3Swizzles, Vec4, Vec4Swizzles};

#[inline(always)]
pub(crate) fn dot(a: Vec4, b: Vec4) -> f32 {
    let products = a * b;
    let pairs = products + products.zwxy();
    pairs.x + pairs.y
}

#[inline(always)]
fn cross(a: Vec3A, b: Vec3A) -> Vec3A {
    (a.zxy() * b - a * b.zxy()).zxy()
}

/// The unit quaternion along `elements`. If they have no length, the result is not finite.
#[inline(always)]
pub(crate) fn normalized(elements: Vec4) -> Quat {
    Quat::from_vec4(elements / dot(elements, elements).sqrt())
}

/// The unit quaternion along `elements`, or the identity where they have no finite length.
#[inline(always)]
pub(crate) fn normalized_or_identity(elements: Vec4) -> Quat {
    let factor = dot(elements, elements).sqrt().recip();
    match factor.is_finite() && factor > 0.0 {
        true => Quat::from_vec4(elements * factor),
        false => Quat::IDENTITY,
    }
}

/// A normalized linear blend of two unit quaternions, the shorter way round.
#[inline(always)]
pub(crate) fn nlerp(from: Quat, to: Quat, t: f32) -> Quat {
    let (from, to) = (Vec4::from(from), Vec4::from(to));
    normalized(from * (1.0 - t) + to * t.copysign(dot(from, to)))
}

#[inline(always)]
pub(crate) fn rotate(rotation: Quat, vector: Vec3) -> Vec3 {
    let (axis, vector) = (Vec3A::from_vec4(rotation.into()), Vec3A::from(vector));
    let twice = cross(axis, vector) * 2.0;
    (vector + twice * rotation.w + cross(axis, twice)).into()
}

/// -1 for axes that are mirrored, and 1 for others.
#[inline(always)]
pub(crate) fn handedness(axes: Mat3A) -> f32 {
    Vec3::from(axes.x_axis)
        .dot(cross(axes.y_axis, axes.z_axis).into())
        .signum()
}

#[inline(always)]
pub(crate) fn inverse(axes: Mat3A) -> Mat3A {
    let Mat3A {
        x_axis: x,
        y_axis: y,
        z_axis: z,
    } = axes;
    let cofactors = Mat3A::from_cols(cross(y, z), cross(z, x), cross(x, y));
    (cofactors * x.dot(cofactors.x_axis).recip()).transpose()
}

#[inline(always)]
pub(crate) fn inverse_affine(matrix: Affine3A) -> Affine3A {
    let matrix3 = inverse(matrix.matrix3);
    Affine3A {
        matrix3,
        translation: -(matrix3 * matrix.translation),
    }
}

/// The turn by `angle` about a unit `axis`.
#[inline]
pub(crate) fn turn(axis: Vec3, angle: f32) -> Quat {
    let (sine, cosine) = libm::sincosf(angle / 2.0);
    Quat::from_vec4((axis * sine).extend(cosine))
}

pub(crate) fn precise_turn(axis: DVec3, angle: f64) -> DQuat {
    let (sine, cosine) = libm::sincos(angle / 2.0);
    DQuat::from_vec4((axis * sine).extend(cosine))
}

/// The rotation that is `t` of the shortest way between two unit quaternions.
pub(crate) fn slerp(from: DQuat, to: DQuat, t: f64) -> DQuat {
    let to = if from.dot(to) < 0.0 { -to } else { to };
    let angle = libm::acos(from.dot(to).min(1.0));
    if angle < 1e-6 {
        return (from + (to - from) * t).normalize();
    }
    (from * libm::sin(angle * (1.0 - t)) + to * libm::sin(angle * t)).normalize()
}
