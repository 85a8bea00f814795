//! Rotations of single joints.

use super::portable;
use glam::{DQuat, Mat3A, Quat, Vec3, Vec4};

/// The shortest turn from one direction to another; none if either has no length.
#[inline]
pub(crate) fn arc(from: Vec3, to: Vec3) -> Quat {
    let lengths = (from.length_squared() * to.length_squared()).sqrt();
    let halfway = from.cross(to).extend(lengths + from.dot(to));
    if (1e-12..1e12).contains(&lengths) && halfway.w > 0.01 * lengths {
        portable::normalized(halfway)
    } else {
        precise_arc(from, to)
    }
}

/// For directions that are nearly opposite, or whose lengths are extreme.
#[cold]
fn precise_arc(from: Vec3, to: Vec3) -> Quat {
    match [from, to].map(|direction| direction.as_dvec3().try_normalize()) {
        [Some(from), Some(to)] => DQuat::from_rotation_arc(from, to).as_quat(),
        _ => Quat::IDENTITY,
    }
}

/// The turn about a unit `axis` whose angle has this `sine` and `cosine`. Both may be scaled by
/// any positive factor.
#[inline]
pub(crate) fn about(axis: Vec3, sine: f32, cosine: f32) -> Quat {
    let length = (sine * sine + cosine * cosine).sqrt();
    // Both branches give the half angle's sine and cosine times a factor. Each branch is precise
    // where the other is not.
    let (sine, cosine) = if cosine >= 0.0 {
        (sine, length + cosine)
    } else {
        ((length - cosine).copysign(sine), sine.abs())
    };
    portable::normalized_or_identity((axis * sine).extend(cosine))
}

/// A `fraction` of a `turn` whose `w` is not negative, with no trigonometry.
#[inline]
pub(crate) fn part_of(turn: Quat, fraction: f32) -> Quat {
    // Linear interpolation lags in the first half and leads in the second. This corrects the first
    // term of that error.
    let lag = fraction * (fraction - 0.5) * (fraction - 1.0) * (1.0 - turn.w) * (2.0 / 3.0);
    portable::normalized(Vec4::W.lerp(turn.into(), fraction + lag))
}

/// The unit vector `to`, or the nearest one that is within `limit` radians of the unit vector
/// `from`.
pub(crate) fn within_cone(from: Vec3, to: Vec3, limit: f32) -> Vec3 {
    if limit >= std::f32::consts::PI {
        return to;
    }
    let (sine, cosine) = libm::sincosf(limit);
    if from.dot(to) >= cosine {
        return to;
    }
    let aside = to.reject_from_normalized(from).try_normalize();
    from * cosine + aside.unwrap_or_else(|| from.any_orthonormal_vector()) * sine
}

/// The orthonormal axes that are nearest to the axes of `matrix`. They are mirrored if the matrix
/// is.
#[inline]
pub(crate) fn orthonormal(matrix: Mat3A) -> Mat3A {
    let mut axes = matrix * matrix.x_axis.length_recip();
    // This is Newton's method for the polar decomposition. An even scale needs no step of it.
    for _ in 0..12 {
        if (axes.transpose() * axes).abs_diff_eq(Mat3A::IDENTITY, 1e-5) {
            break;
        }
        axes = (axes + portable::inverse(axes).transpose()) * 0.5;
    }
    axes
}

/// The rotation of orthonormal `axes`. If they are not finite, the result is not finite either.
#[inline]
pub(crate) fn rotation_of(axes: Mat3A) -> Quat {
    portable::normalized(Quat::from_mat3a(&axes).into())
}
