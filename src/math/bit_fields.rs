//! Reading eight small integers at once from a stream of bits.
//!
//! The fields of a row lie within sixteen bytes, which are called its *window*. A byte shuffle
//! brings the three bytes that hold each field into that field's lane, and a mask clears the bits
//! of its neighbours. The field is not shifted down: whoever scales it folds the shift into that
//! scale.

use super::lanes::{LANES, unrolled};
use fearless_simd::{f32x8, prelude::*, u32x8};

/// The bytes that all fields of a row must lie within.
pub(crate) const WINDOW_BYTES: usize = 16;

/// The bytes that must be readable from the start of a window, since plain code reads whole words.
pub(crate) const READ_BYTES: usize = WINDOW_BYTES + 4;

const MASK_BITS: u32 = 0x00ff_ffff;

/// Adding this to four copies of a field's first byte gives the shuffle indices of the field's
/// three bytes, and a fourth index that selects zero.
pub(super) const SHUFFLE_STEPS: u32 = 0x8002_0100;

/// For each lane, its first byte within the window in the top eight bits, above a mask of its bits.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub(crate) struct BitFields(pub(super) [u32; LANES]);

impl BitFields {
    /// Gives `lane` up to sixteen `bits`, from `first_bit` of the window on.
    pub(crate) fn set(&mut self, lane: usize, first_bit: usize, bits: usize) {
        self.0[lane] = ((first_bit / 8) << 24 | ((1 << bits) - 1) << (first_bit % 8)) as u32;
    }

    /// How many bits above its true value a lane's field is read, or `None` if the lane has no
    /// bits.
    pub(crate) fn shift(&self, lane: usize) -> Option<u32> {
        let mask = self.0[lane] & MASK_BITS;
        (mask != 0).then(|| mask.trailing_zeros())
    }

    /// The field of one lane, not shifted down.
    #[inline(always)]
    pub(crate) fn read(&self, lane: usize, window: &[u8; READ_BYTES]) -> u32 {
        self.word(lane, window) & self.0[lane] & MASK_BITS
    }

    #[inline(always)]
    fn word(&self, lane: usize, window: &[u8; READ_BYTES]) -> u32 {
        let first = usize::from(bytemuck::bytes_of(&self.0[lane])[3]) % WINDOW_BYTES;
        bytemuck::pod_read_unaligned(&window[first..first + 4])
    }

    /// The fields of all lanes as floats, from each of two `windows`.
    #[inline(always)]
    pub(crate) fn unpack<S: Simd>(
        &self,
        simd: S,
        windows: [&[u8; READ_BYTES]; 2],
    ) -> [f32x8<S>; 2] {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = simd.level().as_avx2() {
            return unrolled!(at in [0, 1] => f32x8::load_array(simd, avx2::unpack(avx2, self, windows[at])));
        }
        let masks = u32x8::load_array_ref(simd, &self.0) & MASK_BITS;
        unrolled!(at in [0, 1] => simd.cvt_f32_i32x8((self.words(simd, windows[at]) & masks).bitcast()))
    }

    #[inline(always)]
    fn words<S: Simd>(&self, simd: S, window: &[u8; READ_BYTES]) -> u32x8<S> {
        if has_zeroing_shuffle(simd) {
            let half = fearless_simd::u8x16::from_slice(simd, &window[..WINDOW_BYTES]);
            let indices =
                (u32x8::load_array_ref(simd, &self.0) >> 24) * 0x0101_0101 + SHUFFLE_STEPS;
            return simd
                .swizzle_dyn_within_blocks_u8x32(simd.combine_u8x16(half, half), indices.bitcast())
                .bitcast();
        }
        u32x8::load_array(
            simd,
            unrolled!(lane in [0, 1, 2, 3, 4, 5, 6, 7] => self.word(lane, window)),
        )
    }
}

/// Whether the portable byte shuffle of `simd` is one instruction, which gives zero for an index
/// out of range.
#[inline(always)]
fn has_zeroing_shuffle<S: Simd>(simd: S) -> bool {
    match simd.level() {
        #[cfg(target_arch = "aarch64")]
        fearless_simd::Level::Neon(_) => true,
        #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
        fearless_simd::Level::WasmSimd128(_) => true,
        _ => false,
    }
}

/// The window that starts at byte `offset` of `bytes`.
#[inline(always)]
pub(crate) fn window(bytes: &[u8], offset: u32) -> &[u8; READ_BYTES] {
    bytemuck::from_bytes(&bytes[offset as usize..offset as usize + READ_BYTES])
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::{BitFields, READ_BYTES, SHUFFLE_STEPS, WINDOW_BYTES};
    use bytemuck::{cast, pod_read_unaligned};
    use std::arch::x86_64::*;

    fearless_simd::kernel!(
        #[inline(always)]
        pub(super) fn unpack(
            avx2: Avx2,
            fields: &BitFields,
            window: &[u8; READ_BYTES],
        ) -> [f32; 8] {
            let _ = avx2;
            let fields: __m256i = cast(fields.0);
            let top_bytes = _mm256_broadcastsi128_si256(cast(super::TOP_BYTES));
            let firsts = _mm256_shuffle_epi8(fields, top_bytes);
            let indices = _mm256_add_epi32(firsts, _mm256_set1_epi32(SHUFFLE_STEPS.cast_signed()));
            let bytes = _mm256_broadcastsi128_si256(pod_read_unaligned(&window[..WINDOW_BYTES]));
            let words = _mm256_shuffle_epi8(bytes, indices);
            cast(_mm256_cvtepi32_ps(_mm256_and_si256(words, fields)))
        }
    );
}

/// The shuffle that copies the top byte of each word to all four of its bytes.
#[cfg(target_arch = "x86_64")]
pub(super) const TOP_BYTES: [u8; 16] = [3, 3, 3, 3, 7, 7, 7, 7, 11, 11, 11, 11, 15, 15, 15, 15];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{Backend, InstructionSet, Width, dispatch_wide};

    #[inline(always)]
    fn unpack<W: Width>(width: W, fields: &[BitFields], bytes: &[u8]) -> Vec<f32> {
        let mut stored = bytemuck::Zeroable::zeroed();
        width.store(
            width.unpack(fields, &[1, 17], [bytes, bytes])[1],
            &mut stored,
        );
        bytemuck::cast_slice(&[stored]).to_vec()
    }

    #[test]
    fn every_instruction_set_reads_fields_of_any_width() {
        let mut random = fastrand::Rng::with_seed(18);
        for round in 0..200 {
            let bytes: Vec<u8> = (0..40).map(|_| random.u8(..)).collect();
            let (mut fields, mut wanted) = ([BitFields::default(); 2], Vec::new());
            for (row, offset) in fields.iter_mut().zip([1, 17]) {
                let all = u128::from_le_bytes(bytes[offset..][..16].try_into().unwrap());
                let mut first = 0;
                for lane in 0..LANES {
                    let bits = if round == 0 { 16 } else { random.usize(0..=16) };
                    row.set(lane, first, bits);
                    wanted.push(((all >> first & ((1 << bits) - 1)) << (first % 8)) as f32);
                    first += bits;
                }
            }
            for backend in InstructionSet::available().filter_map(Backend::new) {
                let found = dispatch_wide!(backend, width => unpack(width, &fields, &bytes));
                assert_eq!(found, wanted[..backend.lanes()], "{backend:?}");
            }
        }
    }
}
