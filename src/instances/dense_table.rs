//! Columns for just the instances that a frame works on, with no gaps between them.
//!
//! An *entry* is an instance's place in a table. It changes when another instance is removed. A
//! *block* is 64 entries, with a word for each flag, and a *part* is the eight that fit SIMD lanes.

use super::Sizing;
use crate::math::assign_bits;
use crate::math::lanes::{LANES, prefetch};
use atomic_refcell::{AtomicRef, AtomicRefCell, AtomicRefMut};
use bytemuck::Pod;
use fearless_simd::{f32x8, prelude::*};

pub(crate) const BLOCK: usize = 64;

/// Every field of `C` is an array of 64 four-byte numbers, and every field of `F` is a `u64`.
#[repr(C)]
pub(crate) struct Block<C, F> {
    pub(crate) columns: C,
    pub(crate) flags: F,
}

/// Parallel jobs borrow blocks through cells that check and never wait. No flag is set past the
/// last entry.
pub(crate) struct DenseTable<C, F> {
    blocks: Vec<AtomicRefCell<Block<C, F>>>,
    len: usize,
}

impl<C, F> Default for DenseTable<C, F> {
    fn default() -> Self {
        let blocks = Vec::new();
        Self { blocks, len: 0 }
    }
}

impl<C: Pod, F: Pod> DenseTable<C, F> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// A bit for each entry that `block` has.
    #[inline]
    pub(crate) fn present(&self, block: usize) -> u64 {
        u64::MAX >> ((block + 1) * BLOCK).saturating_sub(self.len)
    }

    pub(crate) fn reserve(&mut self, entries: usize, sizing: &mut Sizing) {
        sizing.list(&mut self.blocks, entries.div_ceil(BLOCK));
    }

    /// Asks for the flags of `block`, if there is one.
    #[inline(always)]
    pub(crate) fn prefetch_flags(&self, block: usize) {
        let start = self.blocks.as_ptr().wrapping_add(block);
        prefetch(start);
        for offset in (size_of::<C>()..size_of::<AtomicRefCell<Block<C, F>>>()).step_by(64) {
            prefetch(start.wrapping_byte_add(offset));
        }
    }

    #[inline]
    pub(crate) fn read(&self, block: usize) -> AtomicRef<'_, Block<C, F>> {
        self.blocks[block].borrow()
    }

    #[inline]
    pub(crate) fn write(&self, block: usize) -> AtomicRefMut<'_, Block<C, F>> {
        self.blocks[block].borrow_mut()
    }

    #[inline]
    pub(crate) fn block_mut(&mut self, block: usize) -> &mut Block<C, F> {
        self.blocks[block].get_mut()
    }

    /// The block of `entry`, and the entry's lane in it.
    #[inline]
    pub(crate) fn entry_mut(&mut self, entry: usize) -> (&mut Block<C, F>, usize) {
        (self.block_mut(entry / BLOCK), entry % BLOCK)
    }

    /// Adds an entry with no flag set, and returns it. The caller fills its columns.
    pub(crate) fn push(&mut self) -> usize {
        if self.len.is_multiple_of(BLOCK) {
            self.blocks.push(AtomicRefCell::new(Block {
                columns: C::zeroed(),
                flags: F::zeroed(),
            }));
        }
        self.len += 1;
        self.len - 1
    }

    /// Removes `entry` by moving the last entry into its place.
    pub(crate) fn swap_remove(&mut self, entry: usize) {
        fn fields<T: Pod, U: Pod>(value: &mut T) -> &mut [U] {
            bytemuck::cast_slice_mut(std::slice::from_mut(value))
        }
        self.len -= 1;
        let (from, to) = (self.len % BLOCK, entry % BLOCK);
        let (last, earlier) = self.blocks.split_last_mut().expect("the entry exists");
        let (last, mut other) = (
            last.get_mut(),
            earlier.get_mut(entry / BLOCK).map(AtomicRefCell::get_mut),
        );
        for (at, column) in fields::<C, [u32; BLOCK]>(&mut last.columns)
            .iter_mut()
            .enumerate()
        {
            match &mut other {
                Some(other) => fields::<C, [u32; BLOCK]>(&mut other.columns)[at][to] = column[from],
                None => column[to] = column[from],
            }
        }
        for (at, word) in fields::<F, u64>(&mut last.flags).iter_mut().enumerate() {
            let is_set = *word >> from & 1 == 1;
            match &mut other {
                Some(other) => assign_bits(&mut fields(&mut other.flags)[at], 1 << to, is_set),
                None => assign_bits(word, 1 << to, is_set),
            }
            *word &= !(1 << from);
        }
        self.blocks.truncate(self.len.div_ceil(BLOCK));
    }
}

/// The parts of a block that have an entry in `mask`.
#[inline(always)]
pub(crate) fn parts_with(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let part = (mask != 0).then(|| mask.trailing_zeros() as usize / LANES)?;
        mask &= !(0xff << (part * LANES));
        Some(part)
    })
}

/// All entries of the parts that have an entry in `mask`.
#[inline(always)]
pub(crate) fn whole_parts(mask: u64) -> u64 {
    const LOW: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    ((((mask & LOW) + LOW) | mask) >> 7 & !LOW >> 7) * 0xff
}

/// Asks for the `entries` of a column.
#[inline(always)]
pub(crate) fn prefetch_entries<T>(column: &[T; BLOCK], entries: u64) {
    for line in (0..4).filter(|line| entries >> (line * 16) & 0xffff != 0) {
        prefetch(&raw const column[line * 16]);
    }
}

#[inline(always)]
pub(crate) fn load_part<S: Simd>(simd: S, column: &[f32; BLOCK], part: usize) -> f32x8<S> {
    f32x8::load_array_ref(simd, &column.as_chunks().0[part])
}

#[inline(always)]
pub(crate) fn store_part<S: Simd>(column: &mut [f32; BLOCK], part: usize, value: f32x8<S>) {
    value.store_array(&mut column.as_chunks_mut().0[part]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_keep_their_columns_and_flags_as_others_are_removed() {
        let mut table = DenseTable::<[[u32; BLOCK]; 2], [u64; 2]>::default();
        let (mut plain, mut rng) = (Vec::new(), fastrand::Rng::with_seed(1));
        for value in 0..3000 {
            if rng.u32(..3000) > value || plain.is_empty() {
                let entry = table.push();
                let (block, lane) = table.entry_mut(entry);
                assert_eq!(block.flags[1] >> lane, 0);
                block.columns[1][lane] = value;
                block.flags[1] |= u64::from(value % 2) << lane;
                plain.push(value);
            } else {
                let entry = rng.usize(..plain.len());
                table.swap_remove(entry);
                plain.swap_remove(entry);
            }
            assert_eq!(table.len(), plain.len());
            for (entry, value) in plain.iter().enumerate() {
                let (block, lane) = table.entry_mut(entry);
                assert_eq!(block.columns[1][lane], *value);
                assert_eq!(block.flags[1] >> lane & 1, u64::from(value % 2));
            }
        }
    }
}
