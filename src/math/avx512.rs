//! Sixteen lanes, on the AVX-512 that Skylake has. fearless_simd's own level needs Ice Lake.
#![allow(unsafe_code)]

use super::bit_fields::{BitFields, SHUFFLE_STEPS, TOP_BYTES, WINDOW_BYTES, window};
use super::lanes::{LANES, unrolled};
use super::width::{Sources, Targets, Vector, Width};
use bytemuck::{cast, pod_read_unaligned};
use fearless_simd::{Avx2, Level};
use std::arch::x86_64::*;

/// Proof that the machine has AVX-512 F, BW, DQ and VL, and all of [`Avx2`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Avx512(Avx2);

/// Sixteen floats. Only an [`Avx512`] makes such a value, so the value is also proof of the
/// instruction set.
#[derive(Clone, Copy)]
pub(crate) struct F32x16(__m512);

/// Runs intrinsics that touch no memory, in a function that has an [`Avx512`] or an [`F32x16`].
macro_rules! proven {
    ($intrinsics:expr) => {
        // SAFETY: the function's argument proves that the machine has the instructions.
        unsafe { $intrinsics }
    };
}

impl Avx512 {
    pub(crate) fn detect() -> Option<Self> {
        let is_there = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        Level::new().as_avx2().filter(|_| is_there).map(Self)
    }

    /// Compiles `body` for these instructions, and runs it.
    #[inline(always)]
    pub(crate) fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        #[inline]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
        #[target_feature(
            enable = "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave"
        )]
        fn enabled<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        proven!(enabled(body))
    }

    /// Transposes the 4×4 matrix in each quarter of `rows`.
    #[inline(always)]
    fn transpose_quarters(self, [a, b, c, d]: [__m512; 4]) -> [__m512; 4] {
        proven!({
            let (ab_low, ab_high) = (_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
            let (cd_low, cd_high) = (_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
            [
                _mm512_shuffle_ps::<0x44>(ab_low, cd_low),
                _mm512_shuffle_ps::<0xee>(ab_low, cd_low),
                _mm512_shuffle_ps::<0x44>(ab_high, cd_high),
                _mm512_shuffle_ps::<0xee>(ab_high, cd_high),
            ]
        })
    }
}

/// Returns `vector`, and hides where it came from. LLVM would otherwise see that only its quarters
/// are stored, and shuffle each quarter by itself, which takes four times as many instructions.
#[inline]
#[target_feature(enable = "avx512f")]
fn keep_whole(mut vector: __m512) -> __m512 {
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("/* {0} */", inout(zmm_reg) vector, options(pure, nomem, nostack, preserves_flags));
    }
    vector
}

macro_rules! operator {
    ($trait:ident, $method:ident, $intrinsic:ident) => {
        impl std::ops::$trait for F32x16 {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(proven!($intrinsic(self.0, other.0)))
            }
        }
    };
}

operator!(Add, add, _mm512_add_ps);
operator!(Sub, sub, _mm512_sub_ps);
operator!(Mul, mul, _mm512_mul_ps);
operator!(Div, div, _mm512_div_ps);

impl std::ops::Neg for F32x16 {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.xor_bits(self.constant(-0.0))
    }
}

impl Vector for F32x16 {
    #[inline(always)]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        Self(proven!(_mm512_fmadd_ps(self.0, factor.0, term.0)))
    }

    #[inline(always)]
    fn times_minus(self, factor: Self, term: Self) -> Self {
        Self(proven!(_mm512_fmsub_ps(self.0, factor.0, term.0)))
    }

    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        Self(proven!(_mm512_max_ps(self.0, other.0)))
    }

    #[inline(always)]
    fn square_root(self) -> Self {
        Self(proven!(_mm512_sqrt_ps(self.0)))
    }

    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self(proven!(_mm512_set1_ps(value)))
    }

    #[inline(always)]
    fn and_bits(self, mask: u32) -> Self {
        let mask = self.constant(f32::from_bits(mask));
        Self(proven!(_mm512_and_ps(self.0, mask.0)))
    }

    #[inline(always)]
    fn xor_bits(self, other: Self) -> Self {
        Self(proven!(_mm512_xor_ps(self.0, other.0)))
    }

    #[inline(always)]
    fn add_bits(self, term: u32) -> Self {
        let term = proven!(_mm512_set1_epi32(term.cast_signed()));
        Self(cast(proven!(_mm512_add_epi32(cast(self.0), term))))
    }

    #[inline(always)]
    fn shift_left(self, bits: u32) -> Self {
        let bits = proven!(_mm512_set1_epi32(bits.cast_signed()));
        Self(cast(proven!(_mm512_sllv_epi32(cast(self.0), bits))))
    }

    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        let bits = proven!(_mm512_set1_epi32(bits.cast_signed()));
        Self(cast(proven!(_mm512_srlv_epi32(cast(self.0), bits))))
    }

    #[inline(always)]
    fn sum_of_rows(self) -> Self {
        self + Self(proven!(_mm512_shuffle_f32x4::<0x4e>(self.0, self.0)))
    }
}

impl Width for Avx512 {
    const LANES: usize = 16;
    type Vector = F32x16;
    type Stored = [f32; 16];
    type Narrow = Avx2;

    #[inline(always)]
    fn narrow(self) -> Avx2 {
        self.0
    }

    #[inline(always)]
    fn splat(self, value: f32) -> F32x16 {
        F32x16(proven!(_mm512_set1_ps(value)))
    }

    #[inline(always)]
    fn load(self, stored: &[f32; 16]) -> F32x16 {
        F32x16(cast(*stored))
    }

    #[inline(always)]
    fn store(self, value: F32x16, stored: &mut [f32; 16]) {
        *stored = cast(value.0);
    }

    #[inline(always)]
    fn unpack(self, fields: &[BitFields], windows: &[u32], frames: [&[u8]; 2]) -> [F32x16; 2] {
        let fields: __m512i = pod_read_unaligned(bytemuck::cast_slice(&fields[..2]));
        let indices = proven!(_mm512_add_epi32(
            _mm512_shuffle_epi8(fields, _mm512_broadcast_i32x4(cast(TOP_BYTES))),
            _mm512_set1_epi32(SHUFFLE_STEPS.cast_signed()),
        ));
        unrolled!(at in [0, 1] => {
            let [low, high] = unrolled!(row in [0, 1] => {
                pod_read_unaligned(&window(frames[at], windows[row])[..WINDOW_BYTES])
            });
            F32x16(proven!({
                let bytes = _mm512_mask_broadcast_i32x4(_mm512_broadcast_i32x4(low), 0xff00, high);
                _mm512_cvtepi32_ps(_mm512_and_si512(_mm512_shuffle_epi8(bytes, indices), fields))
            }))
        })
    }

    #[inline(always)]
    fn gather(self, sources: &Sources, row: usize, columns: &mut [[f32; 16]; LANES]) {
        let [low, high] = unrolled!(first in [0, 8] => {
            self.transpose_quarters(unrolled!(at in [0, 1, 2, 3] => {
                let [a, b] = unrolled!(lane in [0, 4] => cast(sources.row(first + at + lane, row).0));
                proven!(_mm512_insertf32x8::<1>(_mm512_castps256_ps512(a), b))
            }))
        });
        for at in 0..4 {
            columns[at] = cast(proven!(_mm512_shuffle_f32x4::<0x88>(low[at], high[at])));
            columns[at + 4] = cast(proven!(_mm512_shuffle_f32x4::<0xdd>(low[at], high[at])));
        }
    }

    #[inline(always)]
    fn scatter<const N: usize>(self, quads: [[F32x16; 4]; N], targets: &mut Targets, index: usize) {
        let mut targets = targets.at::<N>(index);
        let mut transposed = [[self.splat(0.0).0; 4]; N];
        for (transposed, [x, y, z, w]) in transposed.iter_mut().zip(quads) {
            let lanes = self.transpose_quarters([x.0, y.0, z.0, w.0]);
            *transposed = unrolled!(at in [0, 1, 2, 3] => proven!(keep_whole(lanes[at])));
        }
        unrolled!(quarter in [0, 1, 2, 3] => unrolled!(lane in [0, 1, 2, 3] => {
            let mut own = [[0.0; 4]; N];
            for at in 0..N {
                own[at] = cast::<_, [[f32; 4]; 4]>(transposed[at][lane])[quarter];
            }
            targets.set(quarter * 4 + lane, own);
        }));
    }
}
