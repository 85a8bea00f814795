//! Choosing an instruction set at run time.

/// An instruction set that the kernels can run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// AVX2 with FMA, on x86.
    Avx2,
    /// SSE2, on x86 without AVX2.
    Sse2,
    /// NEON, on 64-bit Arm.
    Neon,
    /// Plain code, anywhere.
    Scalar,
    /// AVX-512 as Skylake has it, on x86. Poses have the same bits as with AVX2.
    Avx512,
    /// SIMD128, in WebAssembly that is built with `-C target-feature=+simd128`.
    Simd128,
}

impl InstructionSet {
    /// The sets that this machine has, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [
            Self::Avx512,
            Self::Avx2,
            Self::Sse2,
            Self::Neon,
            Self::Simd128,
            Self::Scalar,
        ]
        .into_iter()
        .filter(|set| Backend::new(*set).is_some())
    }

    /// The set's name in lower case, such as `avx2`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Sse2 => "sse2",
            Self::Neon => "neon",
            Self::Simd128 => "simd128",
            Self::Scalar => "scalar",
        }
    }
}

/// Proof that the machine has an instruction set.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Backend {
    #[cfg(target_arch = "x86_64")]
    Avx512(super::avx512::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Sse2(fearless_simd::Sse2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
    Simd128(fearless_simd::WasmSimd128),
    Scalar(fearless_simd::Fallback),
}

impl Backend {
    pub(crate) fn fastest() -> Self {
        let fastest = InstructionSet::available().find_map(Self::new);
        fastest.unwrap_or(Self::scalar())
    }

    /// The backend that gives the same bits on every machine.
    pub(crate) fn scalar() -> Self {
        Self::Scalar(fearless_simd::Fallback::new())
    }

    /// How many poses the hierarchy takes at once.
    #[inline]
    pub(crate) fn lanes(self) -> usize {
        match self.instruction_set() {
            InstructionSet::Avx512 => super::MOST_LANES,
            _ => super::lanes::LANES,
        }
    }

    /// The backend of the same machine that has eight lanes.
    #[inline(always)]
    pub(crate) fn narrow(self) -> Self {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(wide) => Self::Avx2(super::Width::narrow(wide)),
            _ => self,
        }
    }

    #[inline]
    pub(crate) fn instruction_set(self) -> InstructionSet {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => InstructionSet::Avx512,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => InstructionSet::Avx2,
            #[cfg(target_arch = "x86_64")]
            Self::Sse2(_) => InstructionSet::Sse2,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => InstructionSet::Neon,
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Self::Simd128(_) => InstructionSet::Simd128,
            Self::Scalar(_) => InstructionSet::Scalar,
        }
    }

    pub(crate) fn new(set: InstructionSet) -> Option<Self> {
        match set {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => super::avx512::Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => fearless_simd::Level::new().as_avx2().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Sse2 => fearless_simd::Level::new().as_sse2().map(Self::Sse2),
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => fearless_simd::Level::new().as_neon().map(Self::Neon),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            InstructionSet::Simd128 => fearless_simd::Level::new()
                .as_wasm_simd128()
                .map(Self::Simd128),
            InstructionSet::Scalar => Some(Self::scalar()),
            _ => None,
        }
    }
}

/// Compiles `$body` once per instruction set of eight lanes, and runs the one of `$backend`.
/// Whatever the body calls with `$simd` must be `#[inline(always)]`, or it loses the instruction
/// set.
///
/// WebAssembly has one instruction set for the whole program, so the largest kernels stay out of
/// line there. Inlined, they make one function that takes the compiler minutes.
macro_rules! dispatch {
    ($backend:expr, $simd:ident => $body:expr) => {
        match $backend.narrow() {
            #[cfg(target_arch = "x86_64")]
            $crate::math::Backend::Avx512(_) => unreachable!("a narrow backend has eight lanes"),
            #[cfg(target_arch = "x86_64")]
            $crate::math::Backend::Avx2($simd) => $crate::math::dispatch!(@on $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::math::Backend::Sse2($simd) => $crate::math::dispatch!(@on $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::math::Backend::Neon($simd) => $crate::math::dispatch!(@on $simd, $body),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            $crate::math::Backend::Simd128($simd) => $crate::math::dispatch!(@on $simd, $body),
            $crate::math::Backend::Scalar($simd) => $crate::math::dispatch!(@on $simd, $body),
        }
    };
    (@on $simd:ident, $body:expr) => {
        fearless_simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use dispatch;

/// As [`dispatch`], for a body that is written for any [`Width`](super::Width).
macro_rules! dispatch_wide {
    ($backend:expr, $width:ident => $body:expr) => {
        match $backend {
            #[cfg(target_arch = "x86_64")]
            $crate::math::Backend::Avx512($width) => $width.vectorize(
                #[inline(always)]
                || $body,
            ),
            narrow => $crate::math::dispatch!(narrow, $width => $body),
        }
    };
}
pub(crate) use dispatch_wide;
