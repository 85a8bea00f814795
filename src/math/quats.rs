//! Quaternions across the lanes of vectors.

use super::lanes::{Row, unrolled};
use super::width::Vector;
use fearless_simd::{Simd, f32x8};

/// A quaternion in each lane, as x, y, z and w.
#[derive(Clone, Copy)]
pub(crate) struct Quats<V>(pub(crate) [V; 4]);

/// The rotations of one group of joints.
pub(crate) type Quat8<S> = Quats<f32x8<S>>;

impl<S: Simd> Quat8<S> {
    #[inline(always)]
    pub(crate) fn load(simd: S, rows: &[Row; 4]) -> Self {
        Self(unrolled!(at in [0, 1, 2, 3] => rows[at].load(simd)))
    }

    #[inline(always)]
    pub(crate) fn store(self, rows: &mut [Row; 4]) {
        for (row, value) in rows.iter_mut().zip(self.0) {
            row.store(value);
        }
    }

    #[inline(always)]
    pub(crate) fn identity(simd: S) -> Self {
        Self(unrolled!(at in [0, 1, 2, 3] => super::lanes::splat(simd, f32::from(at == 3))))
    }
}

impl<V: Vector> Quats<V> {
    #[inline(always)]
    pub(crate) fn dot(self, other: Self) -> V {
        let (a, b) = (self.0, other.0);
        a[0].times_plus(b[0], a[1] * b[1]) + a[2].times_plus(b[2], a[3] * b[3])
    }

    #[inline(always)]
    pub(crate) fn scaled(self, factor: V) -> Self {
        Self(unrolled!(at in [0, 1, 2, 3] => self.0[at] * factor))
    }

    /// `self + other × weight`, with `other` turned into the hemisphere of `self`.
    #[inline(always)]
    pub(crate) fn plus_nearest(self, other: Self, weight: V) -> Self {
        let factor = weight.times_sign_of(self.dot(other));
        Self(unrolled!(at in [0, 1, 2, 3] => other.0[at].times_plus(factor, self.0[at])))
    }

    /// The squared length, kept off zero so that weights which cancel give no NaN.
    #[inline(always)]
    pub(crate) fn safe_length_squared(self) -> V {
        self.dot(self).at_least(self.0[0].constant(1e-30))
    }

    #[inline(always)]
    pub(crate) fn normalized(self) -> Self {
        self.scaled(self.0[0].constant(1.0) / self.safe_length_squared().square_root())
    }

    #[inline(always)]
    pub(crate) fn conjugate(self) -> Self {
        let [x, y, z, w] = self.0;
        Self([-x, -y, -z, w])
    }

    /// The rotation by `other`, then by `self`.
    #[inline(always)]
    pub(crate) fn times(self, other: Self) -> Self {
        let ([x, y, z, w], [i, j, k, s]) = (self.0, other.0);
        Self([
            w.times_plus(i, x.times_plus(s, y.times_minus(k, z * j))),
            w.times_plus(j, y.times_plus(s, z.times_minus(i, x * k))),
            w.times_plus(k, z.times_plus(s, x.times_minus(j, y * i))),
            w.times_minus(s, x.times_plus(i, y.times_plus(j, z * k))),
        ])
    }

    /// Rotates `point`, scales it by the squared length of `self`, and adds `origin`.
    #[inline(always)]
    pub(crate) fn transform(self, point: [V; 3], origin: [V; 3]) -> [V; 3] {
        let ([x, y, z, w], [a, b, c]) = (self.0, point);
        // This is `self × point`, with its last part negated, and then that times the conjugate.
        let i = w.times_plus(a, y.times_minus(c, z * b));
        let j = w.times_plus(b, z.times_minus(a, x * c));
        let k = w.times_plus(c, x.times_minus(b, y * a));
        let s = x.times_plus(a, y.times_plus(b, z * c));
        [
            i.times_plus(
                w,
                s.times_plus(x, k.times_minus(y, j.times_minus(z, origin[0]))),
            ),
            j.times_plus(
                w,
                s.times_plus(y, i.times_minus(z, k.times_minus(x, origin[1]))),
            ),
            k.times_plus(
                w,
                s.times_plus(z, j.times_minus(x, i.times_minus(y, origin[2]))),
            ),
        ]
    }

    /// What [`Self::to_matrix`] needs to undo the quaternion's length.
    #[inline(always)]
    pub(crate) fn matrix_factor(self) -> V {
        self.0[0].constant(2.0) / self.safe_length_squared()
    }

    /// The rows of the rotation matrix.
    #[inline(always)]
    pub(crate) fn to_matrix(self, factor: V) -> [[V; 3]; 3] {
        let [x, y, z, w] = self.0;
        let (x2, y2, z2) = (x * factor, y * factor, z * factor);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        let minus_one = x.constant(-1.0);
        let (xx_less_one, yy_less_one) = (x.times_plus(x2, minus_one), y.times_plus(y2, minus_one));
        let (minus_y, minus_z) = (-y, -z);
        [
            [
                minus_z.times_minus(z2, yy_less_one),
                x.times_minus(y2, wz),
                x.times_plus(z2, wy),
            ],
            [
                x.times_plus(y2, wz),
                minus_z.times_minus(z2, xx_less_one),
                y.times_minus(z2, wx),
            ],
            [
                x.times_minus(z2, wy),
                y.times_plus(z2, wx),
                minus_y.times_minus(y2, xx_less_one),
            ],
        ]
    }
}
