//! Transforms, bit sets, and the SIMD lanes that the kernels compute in.

#[cfg(target_arch = "x86_64")]
mod avx512;
pub(crate) mod bit_fields;
mod bits;
pub(crate) mod compact;
mod decompose;
pub(crate) mod lanes;
mod memory_hints;
pub(crate) mod portable;
mod quats;
mod rotations;
mod simd;
mod transform;
mod width;

pub(crate) use bits::{BitSet, assign_bits, set_bits};
pub use compact::CompactTransform;
pub(crate) use decompose::decompose;
pub(crate) use memory_hints::{prefer_huge_pages, prefetch, prefetch_outer, prefetch_whole};
pub(crate) use quats::{Quat8, Quats};
pub(crate) use rotations::{about, arc, orthonormal, part_of, rotation_of, within_cone};
pub use simd::InstructionSet;
pub(crate) use simd::{Backend, dispatch, dispatch_wide};
pub use transform::{Mat3x4, Transform};
pub(crate) use width::{MOST_LANES, Sources, Targets, Vector, Width};

/// Sixteen bytes, the unit that pose buffers are laid out in.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub(crate) struct Quad(pub(crate) [f32; 4]);

/// The factors of `sin(t·θ) / sin(θ)` as a polynomial in `cos(θ) − 1`, lowest power first.
///
/// They depend on `t` alone, so one set serves every joint of a sample, and a slerp becomes a few
/// multiplications. The baker adds frames wherever four terms are too few.
#[inline(always)]
pub(crate) fn slerp_series(t: f32) -> [f32; 4] {
    let square = t * t;
    // The constants are folded into the factors, since each sample waits for this chain of
    // products.
    let first = (t * (1.0 / 3.0)) * (square - 1.0);
    let second = first * ((square - 4.0) * (1.0 / 10.0));
    [t, first, second, second * ((square - 9.0) * (1.0 / 21.0))]
}
