//! The host's handles of kinds and instances.

use super::Slot;

/// A definition as registered with one [`Stage`](crate::Stage). Once it is removed, every call
/// refuses the handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    number: u32,
    generation: u32,
}

impl Kind {
    pub(super) fn new(number: usize, generation: u32) -> Self {
        let number = number as u32;
        Self { number, generation }
    }

    pub(super) fn number(self) -> usize {
        self.number as usize
    }

    /// The handle as a number, to pass through another language.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.number)
    }

    /// Undoes [`Self::to_bits`]. Any other number gives a handle that every call refuses.
    pub fn from_bits(bits: u64) -> Self {
        Self::new(bits as u32 as usize, (bits >> 32) as u32)
    }
}

/// One animated thing on a [`Stage`](crate::Stage). Once it is despawned, every call refuses the
/// handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Instance {
    pub(crate) slot: Slot,
    pub(crate) generation: u32,
}

crate::bytes::fields!(Slot { 0 });
crate::bytes::fields!(Instance { slot, generation });

impl Instance {
    /// A small number for indexing the host's own arrays. No two live instances have the same
    /// index, but a later instance may reuse the index of a despawned instance.
    pub fn index(self) -> usize {
        self.slot.index()
    }

    /// The handle as a number that is never zero, to pass through another language.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.slot.0)
    }

    /// Undoes [`Self::to_bits`]. Any other number gives a handle that every call refuses.
    pub fn from_bits(bits: u64) -> Self {
        Self {
            slot: Slot(bits as u32),
            generation: (bits >> 32) as u32,
        }
    }
}
