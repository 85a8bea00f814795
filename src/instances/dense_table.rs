//! Columns for just the instances that a frame works on, with no gaps between them.
//!
//! An *entry* is an instance's place in a table. It changes when another instance is removed. A
//! *block* is 64 entries, with a word for each flag, and a *part* is the eight that fit SIMD lanes.
//! A *segment* is 16 blocks.

use super::Sizing;
use crate::math::lanes::LANES;
use crate::math::{assign_bits, prefetch};
use atomic_refcell::{AtomicRef, AtomicRefCell, AtomicRefMut};
use bytemuck::Pod;
use fearless_simd::{f32x8, prelude::*};
use std::ops::{Deref, Range};

pub(crate) const BLOCK: usize = 64;

const BLOCKS_PER_SEGMENT: usize = 16;

/// References to the columns and the flags of one block.
#[derive(Clone, Copy)]
pub(crate) struct Block<C, F> {
    pub(crate) columns: C,
    pub(crate) flags: F,
}

impl<C: Deref, F: Deref> Block<C, F> {
    #[inline(always)]
    pub(crate) fn view(&self) -> Block<&C::Target, &F::Target> {
        Block {
            columns: &self.columns,
            flags: &self.flags,
        }
    }
}

/// One item of a parallel job. The flags of all its blocks lie together, since many passes read
/// nothing else.
#[repr(C)]
pub(crate) struct Segment<C, F> {
    flags: [F; BLOCKS_PER_SEGMENT],
    columns: [C; BLOCKS_PER_SEGMENT],
}

impl<C, F> Segment<C, F> {
    /// The columns and flags of `block`, which is counted from the start of the table.
    #[inline(always)]
    pub(crate) fn block(&mut self, block: usize) -> Block<&mut C, &mut F> {
        Block {
            columns: &mut self.columns[block % BLOCKS_PER_SEGMENT],
            flags: &mut self.flags[block % BLOCKS_PER_SEGMENT],
        }
    }
}

/// Every field of `C` is an array of 64 four-byte numbers, and every field of `F` is a `u64`. No
/// flag is set past the last entry. Parallel jobs borrow segments through cells that never wait.
pub(crate) struct DenseTable<C, F> {
    segments: Vec<AtomicRefCell<Segment<C, F>>>,
    len: usize,
}

impl<C, F> Default for DenseTable<C, F> {
    fn default() -> Self {
        let segments = Vec::new();
        Self { segments, len: 0 }
    }
}

impl<C: Pod, F: Pod> DenseTable<C, F> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn blocks(&self) -> usize {
        self.len.div_ceil(BLOCK)
    }

    #[inline]
    pub(crate) fn segments(&self) -> usize {
        self.blocks().div_ceil(BLOCKS_PER_SEGMENT)
    }

    #[inline]
    pub(crate) fn blocks_of(&self, segment: usize) -> Range<usize> {
        segment * BLOCKS_PER_SEGMENT..self.blocks().min((segment + 1) * BLOCKS_PER_SEGMENT)
    }

    /// A bit for each entry that `block` has.
    #[inline]
    pub(crate) fn present(&self, block: usize) -> u64 {
        u64::MAX >> ((block + 1) * BLOCK).saturating_sub(self.len)
    }

    pub(crate) fn reserve(&mut self, entries: usize, sizing: &mut Sizing) {
        let needed = entries.max(self.len).div_ceil(BLOCK * BLOCKS_PER_SEGMENT);
        self.segments.truncate(needed);
        sizing.column(&mut self.segments, needed);
    }

    #[inline]
    pub(crate) fn read(&self, block: usize) -> Block<AtomicRef<'_, C>, AtomicRef<'_, F>> {
        let (segment, at) = (
            &self.segments[block / BLOCKS_PER_SEGMENT],
            block % BLOCKS_PER_SEGMENT,
        );
        Block {
            columns: AtomicRef::map(segment.borrow(), |segment| &segment.columns[at]),
            flags: AtomicRef::map(segment.borrow(), |segment| &segment.flags[at]),
        }
    }

    #[inline]
    pub(crate) fn write(&self, segment: usize) -> AtomicRefMut<'_, Segment<C, F>> {
        self.segments[segment].borrow_mut()
    }

    #[inline(always)]
    pub(crate) fn block_mut(&mut self, block: usize) -> Block<&mut C, &mut F> {
        self.segments[block / BLOCKS_PER_SEGMENT]
            .get_mut()
            .block(block)
    }

    /// The block of `entry`, and the entry's lane in it.
    #[inline(always)]
    pub(crate) fn entry_mut(&mut self, entry: usize) -> (Block<&mut C, &mut F>, usize) {
        (self.block_mut(entry / BLOCK), entry % BLOCK)
    }

    /// Adds an entry with no flag set, and returns it. The caller fills its columns.
    #[inline]
    pub(crate) fn push(&mut self) -> usize {
        if self.len == self.segments.len() * BLOCKS_PER_SEGMENT * BLOCK {
            self.add_segment();
        }
        self.len += 1;
        self.len - 1
    }

    #[cold]
    #[inline(never)]
    fn add_segment(&mut self) {
        self.segments.push(AtomicRefCell::new(Segment {
            flags: [F::zeroed(); BLOCKS_PER_SEGMENT],
            columns: [C::zeroed(); BLOCKS_PER_SEGMENT],
        }));
    }

    /// Removes `entry` by moving the last entry into its place.
    pub(crate) fn swap_remove(&mut self, entry: usize) {
        fn fields<T: Pod, U: Pod>(value: &mut T) -> &mut [U] {
            bytemuck::cast_slice_mut(std::slice::from_mut(value))
        }
        self.len -= 1;
        let (last, from) = self.entry_mut(self.len);
        let mut numbers = [0; 16];
        for (number, column) in numbers
            .iter_mut()
            .zip(fields::<C, [u32; BLOCK]>(last.columns))
        {
            *number = column[from];
        }
        let mut flags = *last.flags;
        let (block, to) = self.entry_mut(entry);
        for (at, column) in fields::<C, [u32; BLOCK]>(block.columns)
            .iter_mut()
            .enumerate()
        {
            column[to] = numbers[at];
        }
        for (word, moved) in fields::<F, u64>(block.flags)
            .iter_mut()
            .zip(fields::<F, u64>(&mut flags))
        {
            assign_bits(word, 1 << to, *moved >> from & 1 == 1);
        }
        let last = self.block_mut(self.len / BLOCK);
        fields::<F, u64>(last.flags)
            .iter_mut()
            .for_each(|word| *word &= !(1 << from));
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

/// The blocks to prefetch before working on block `at` of `blocks`, so as to stay a few blocks
/// ahead. A column of a block is too short for the hardware prefetcher to notice.
#[inline(always)]
pub(crate) fn blocks_ahead(at: usize, blocks: &Range<usize>) -> Range<usize> {
    const AHEAD: usize = 3;
    let first = if at == blocks.start { at } else { at + AHEAD };
    first..blocks.end.min(at + AHEAD + 1)
}

/// Prefetches the cache lines of `column` that hold the `entries`.
#[inline(always)]
pub(crate) fn prefetch_entries<T>(column: &[T; BLOCK], entries: u64) {
    if entries == 0 {
        return;
    }
    // Prefetching the first line again is cheaper than a branch that cannot be predicted.
    let first = entries.trailing_zeros() as usize % BLOCK;
    for line in [0, 16, 32, 48] {
        let is_wanted = entries >> line & 0xffff != 0;
        prefetch(&raw const column[std::hint::select_unpredictable(is_wanted, line, first)]);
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
