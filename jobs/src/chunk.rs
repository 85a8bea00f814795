//! Chunks of items: how a node is divided into chunks, and how a chunk splits while it runs.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crate::sync::AtomicUsize;

/// How a running chunk hands items to workers that have nothing to do.
#[derive(Clone, Copy)]
pub(crate) struct Splitter<'a> {
    pub hungry: &'a AtomicUsize,
    /// Offers items to other workers, and says whether they were given away.
    pub give: &'a dyn Fn(Range<usize>) -> bool,
}

/// Consecutive items of one node, in ascending order.
///
/// A chunk can shrink as it is iterated: while another worker has nothing to do, taking an item
/// gives away the back half of the rest. So take each item only when you are ready to work on it.
pub struct Chunk<'a> {
    pub(crate) items: Range<usize>,
    pub(crate) splitter: Option<Splitter<'a>>,
}

impl Chunk<'_> {
    #[cold]
    fn split(&mut self, splitter: Splitter<'_>) {
        let middle = self.items.start + self.items.len() / 2;
        if !self.items.is_empty() && (splitter.give)(middle..self.items.end) {
            self.items.end = middle;
        }
    }
}

impl Iterator for Chunk<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let item = self.items.next()?;
        if let Some(splitter) = self.splitter
            && splitter.hungry.load(Relaxed) != 0
        {
            self.split(splitter);
        }
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.items.len().min(1), Some(self.items.len()))
    }
}

impl std::iter::FusedIterator for Chunk<'_> {}

impl fmt::Debug for Chunk<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Chunk").field(&self.items).finish()
    }
}

/// Where the first of `parts` chunks of equal cost ends. The chunk is never empty, even if the
/// costs make no sense.
pub(crate) fn first_chunk_end(
    items: Range<usize>,
    parts: usize,
    cost_before: impl Fn(usize) -> u64,
) -> usize {
    if parts <= 1 {
        return items.end;
    }
    let base = cost_before(items.start);
    let part_cost = cost_before(items.end).saturating_sub(base) / parts as u64;
    if part_cost == 0 {
        return items.start + items.len().div_ceil(parts);
    }
    let target = base + part_cost;
    let (mut low, mut high) = (items.start + 1, items.end);
    while low < high {
        let middle = low + (high - low) / 2;
        if cost_before(middle) < target {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    // The item that crosses the target goes to the side where it tips the balance less.
    let over = cost_before(low).saturating_sub(target);
    if low > items.start + 1 && over > target.saturating_sub(cost_before(low - 1)) {
        low - 1
    } else {
        low
    }
}

#[cfg(test)]
mod tests {
    use super::first_chunk_end;

    #[test]
    fn chunks_follow_cost_and_not_count() {
        assert_eq!(first_chunk_end(0..100, 4, |item| item as u64), 25);
        assert_eq!(first_chunk_end(0..100, 4, |item| (item * item) as u64), 50);
        assert_eq!(first_chunk_end(50..100, 3, |item| (item * item) as u64), 71);
        assert_eq!(first_chunk_end(0..4, 2, |item| [0, 1, 2, 3, 100][item]), 3);
    }

    #[test]
    fn senseless_costs_still_make_progress() {
        assert_eq!(first_chunk_end(0..100, 4, |_| 0), 25);
        assert_eq!(
            first_chunk_end(0..100, 4, |item| u64::MAX - item as u64),
            25
        );
        assert_eq!(first_chunk_end(7..8, 4, |item| item as u64 * 1000), 8);
    }
}
