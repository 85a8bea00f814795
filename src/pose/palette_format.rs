//! The two formats of a palette.

use crate::math::{CompactTransform, Mat3x4};

/// What each entry of a definition's palettes is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PaletteFormat {
    /// A [`Mat3x4`], of 48 bytes.
    #[default]
    Matrix,
    /// A [`CompactTransform`], of 16 bytes. It cannot shear, mirror or scale unevenly.
    Compact,
}

impl PaletteFormat {
    /// The size of one entry.
    pub const fn entry_bytes(self) -> usize {
        match self {
            Self::Matrix => size_of::<Mat3x4>(),
            Self::Compact => size_of::<CompactTransform>(),
        }
    }
}
