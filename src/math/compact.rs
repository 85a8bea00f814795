//! The 16-byte entry of a compact palette.

use super::Mat3x4;
use super::lanes::unrolled;
use super::quats::Quats;
use super::width::Vector;
use bytemuck::{Pod, Zeroable};

const EXPONENT_BITS: u32 = 0xff << 23;
const LARGEST_KEY: f32 = 32_767.0;

/// A rotation, a translation and a uniform scale in 16 bytes: one entry of a
/// [compact palette](crate::PaletteFormat::Compact).
///
/// It holds a quaternion, whose squared length is the scale, and a translation. Their seven numbers
/// are 16-bit signed normalized integers, and each of the two has a power of two as a factor:
///
/// | Word | Bits 0 to 15 | Bits 16 to 31 |
/// | --- | --- | --- |
/// | 0 | quaternion x | quaternion y |
/// | 1 | quaternion z | quaternion w |
/// | 2 | translation x | translation y |
/// | 3 | translation z | the exponent bytes of the factors, as in a float: the translation's, then the quaternion's |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct CompactTransform {
    /// The four words of the table above.
    pub words: [u32; 4],
}

impl CompactTransform {
    /// WGSL source of `animstage_decode`, which turns an entry into the three rows of a [`Mat3x4`].
    pub const WGSL: &str = include_str!("../../shaders/compact.wgsl");
    /// The same function in GLSL 4.20, or GLSL ES 3.00.
    pub const GLSL: &str = include_str!("../../shaders/compact.glsl");
    /// The same function in HLSL.
    pub const HLSL: &str = include_str!("../../shaders/compact.hlsl");

    /// The matrix that the entry stands for.
    #[inline]
    pub fn to_matrix(&self) -> Mat3x4 {
        let key = |at: usize| (self.words[at / 2] >> (at % 2 * 16)) as i16 as f32 / LARGEST_KEY;
        let factor = |byte: u32| f32::from_bits((self.words[3] >> (byte * 8) & 0xff) << 23);
        let [x, y, z, w] = [0, 1, 2, 3].map(|at| key(at) * factor(3));
        let [a, b, c] = [4, 5, 6].map(|at| key(at) * factor(2));
        let (xx, yy, zz, ww) = (x * x, y * y, z * z, w * w);
        let (x2, y2, z2) = (x + x, y + y, z + z);
        let rows = [
            [ww + xx - yy - zz, x * y2 - w * z2, x * z2 + w * y2, a],
            [x * y2 + w * z2, ww - xx + yy - zz, y * z2 - w * x2, b],
            [x * z2 - w * y2, y * z2 + w * x2, ww - xx - yy + zz, c],
        ];
        Mat3x4 { rows }
    }
}

/// The words of a [`CompactTransform`] in each lane.
#[inline(always)]
pub(crate) fn encode<V: Vector>(rotation: Quats<V>, translation: [V; 3]) -> [V; 4] {
    let (rotation_factor, [x, y, z, w]) = quantize(rotation.0);
    let (translation_factor, [a, b, c]) = quantize(translation);
    let exponents = (translation_factor.shift_right(7)).xor_bits(rotation_factor.shift_left(1));
    let high = [
        y.shift_left(16),
        w.shift_left(16),
        b.shift_left(16),
        exponents,
    ];
    let low = [x, z, a, c];
    unrolled!(at in [0, 1, 2, 3] => low[at].and_bits(0xffff).xor_bits(high[at]))
}

/// The least power of two that no number exceeds, and each number's key in its low 16 bits.
#[inline(always)]
fn quantize<V: Vector, const N: usize>(mut numbers: [V; N]) -> (V, [V; N]) {
    // Below this the scale from numbers to keys would overflow.
    let mut largest = numbers[0].constant(1e-30);
    for number in numbers {
        largest = number.magnitude().at_least(largest);
    }
    let factor = largest.add_bits((1 << 23) - 1).and_bits(EXPONENT_BITS);
    // Inverting the exponent's bits gives twice the reciprocal.
    let twice_reciprocal = factor.xor_bits(factor.constant(f32::from_bits(EXPONENT_BITS)));
    let scale = twice_reciprocal * factor.constant(LARGEST_KEY / 2.0);
    for number in &mut numbers {
        // Floats near 1.5 × 2²³ are whole, so the sum rounds, and its low bits are the key.
        *number = number.times_plus(scale, scale.constant(12_582_912.0));
    }
    (factor, numbers)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Transform;
    use crate::math::lanes::splat;
    use glam::{Quat, Vec3, Vec4};

    fn round_trip(rotation: Vec4, translation: Vec3) -> Mat3x4 {
        let lanes = |number| splat(fearless_simd::Fallback::new(), number);
        let words = encode(
            Quats(rotation.to_array().map(lanes)),
            translation.to_array().map(lanes),
        );
        let words = words.map(|word| word[0].to_bits());
        CompactTransform { words }.to_matrix()
    }

    #[test]
    fn the_identity_and_a_scale_of_zero_are_exact() {
        assert_eq!(round_trip(Vec4::W, Vec3::ZERO), Mat3x4::IDENTITY);
        let collapsed = Transform::new([0.0, -2.0, 0.0], Quat::IDENTITY, [0.0; 3]);
        assert_eq!(
            round_trip(Vec4::ZERO, Vec3::Y * -2.0),
            collapsed.to_matrix()
        );
    }

    #[test]
    fn the_error_is_relative_at_every_size() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut number = || rng.f32() * 2.0 - 1.0;
            let rotation = Vec4::from_array([(); 4].map(|()| number())).normalize();
            let translation = Vec3::from_array([(); 3].map(|()| number())) * 1e6_f32.powf(number());
            let scale = 1e6_f32.powf(number());
            let exact = Transform::new(translation, rotation, [scale; 3]).to_matrix();
            let decoded = round_trip(rotation * scale.sqrt(), translation);
            for (exact, decoded) in exact.rows.into_iter().zip(decoded.rows) {
                let error = (Vec4::from(exact) - Vec4::from(decoded)).abs();
                assert!(error.truncate().max_element() <= 1.25e-4 * scale);
                assert!(error.w <= 3.1e-5 * translation.abs().max_element());
            }
        }
    }
}
