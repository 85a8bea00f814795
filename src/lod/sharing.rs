//! Which instances are too significant to share a pose.

use crate::instances::{Sizing, blocks_ahead, load_part, parts_with, prefetch_entries};
use crate::math::lanes::LANES;
use crate::math::{Backend, dispatch, set_bits};
use crate::visibility::{InView, InViewBlock};
use fearless_simd::{prelude::*, u32x8};
use std::collections::BTreeMap;

/// The threshold moves little from frame to frame, so the search first looks only above this
/// fraction of the last threshold.
const SLACK: f32 = 0.9;

/// The significance at and below which an instance may share.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SharingThreshold {
    significance: f32,
    /// Breaks ties: an instance that is exactly at the threshold may share if its slot is at least
    /// this.
    first_tied: u32,
}

impl SharingThreshold {
    /// The same threshold, with a margin that a few frames' motion does not cross.
    #[inline(always)]
    pub(super) fn with_slack(self) -> Self {
        Self {
            significance: self.significance * SLACK,
            ..self
        }
    }

    /// Which of the `entries` of `block` are at or below the threshold.
    #[inline(always)]
    pub(super) fn admits<S: Simd>(self, simd: S, block: &InViewBlock, entries: u64) -> u64 {
        let mut below = 0;
        for part in parts_with(entries) {
            let significance = load_part(simd, &block.columns.significance, part);
            below |= significance.simd_lt(self.significance).to_bitmask() << (part * LANES);
            let is_tied = significance.simd_eq(self.significance);
            // Ties are rare, and the slots are out of cache.
            if is_tied.any_true() {
                let slots = u32x8::load_array_ref(simd, &block.columns.slot.as_chunks().0[part]);
                below |= (is_tied & slots.simd_ge(self.first_tied)).to_bitmask() << (part * LANES);
            }
        }
        below & entries
    }
}

#[derive(Default)]
pub(super) struct Sharing {
    pub(super) threshold: SharingThreshold,
    /// For each number of private poses, how many kinds ask for it. The stage uses the largest
    /// number.
    requests: BTreeMap<usize, usize>,
    /// Sort keys, with the significance in the high half and the inverted slot in the low half, so
    /// that no two keys are equal.
    candidates: Vec<u64>,
}

impl Sharing {
    pub(super) fn add(&mut self, keep_private: usize) {
        *self.requests.entry(keep_private).or_default() += 1;
    }

    pub(super) fn remove(&mut self, keep_private: usize) {
        self.requests
            .entry(keep_private)
            .and_modify(|kinds| *kinds -= 1);
        if self.requests[&keep_private] == 0 {
            self.requests.remove(&keep_private);
        }
    }

    pub(super) fn is_in_use(&self) -> bool {
        !self.requests.is_empty()
    }

    fn keep_private(&self) -> usize {
        self.requests
            .last_key_value()
            .map_or(0, |(count, _)| *count)
    }

    pub(super) fn reserve(&mut self, in_view: usize, sizing: &mut Sizing) {
        let needed = 4 * self.keep_private().min(in_view) + 64;
        sizing.list(&mut self.candidates, needed);
    }

    /// Sets the threshold to the highest significance among the instances that do not keep private
    /// poses.
    pub(super) fn update(&mut self, backend: Backend, in_view: &mut InView) {
        let found = match self.keep_private() {
            0 => Some(u64::from(f32::MAX.to_bits()) << 32 | u64::from(u32::MAX)),
            count if count >= in_view.len() => None,
            _ => (self.search(backend, in_view, self.threshold.significance * SLACK))
                .or_else(|| self.search(backend, in_view, -1.0)),
        };
        self.threshold = SharingThreshold {
            significance: found.map_or(-1.0, |key| f32::from_bits((key >> 32) as u32)),
            first_tied: found.map_or(0, |key| !(key as u32)),
        };
    }

    fn search(&mut self, backend: Backend, in_view: &mut InView, above: f32) -> Option<u64> {
        self.candidates.clear();
        let mut lowest_kept = 0;
        dispatch!(backend, simd => for at in 0..in_view.blocks() {
            for ahead in blocks_ahead(at, &(0..in_view.blocks())) {
                let block = in_view.block_mut(ahead);
                prefetch_entries(&block.columns.significance, !block.flags.resting);
            }
            let (present, block, mut high) = (in_view.present(at), in_view.block_mut(at), 0);
            let resting = if above < 0.0 { 0 } else { block.flags.resting };
            for part in parts_with(present & !resting) {
                let significance = load_part(simd, &block.columns.significance, part);
                high |= significance.simd_gt(above).to_bitmask() << (part * LANES);
            }
            for lane in set_bits(high & present & !block.flags.child) {
                if self.candidates.len() == self.candidates.capacity() {
                    lowest_kept = self.keep_highest().unwrap_or(lowest_kept);
                }
                let significance = block.columns.significance[lane].abs().to_bits();
                let key = u64::from(significance) << 32 | u64::from(!block.columns.slot[lane]);
                self.candidates.extend((key > lowest_kept).then_some(key));
            }
        });
        self.keep_highest()
    }

    /// Keeps only the candidates that get private poses and the next highest candidate, whose key
    /// it returns.
    fn keep_highest(&mut self) -> Option<u64> {
        let keep = self.keep_private();
        if self.candidates.len() <= keep {
            return None;
        }
        let next = *self
            .candidates
            .select_nth_unstable_by(keep, |a, b| b.cmp(a))
            .1;
        self.candidates.truncate(keep + 1);
        Some(next)
    }
}
