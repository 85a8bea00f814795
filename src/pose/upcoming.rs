//! Bringing the next batch's pose buffers into the cache while this batch is computed.
//!
//! A batch writes a little to each of its buffers in turn, and so many short streams defeat the
//! hardware's prefetcher. A core can wait for only about ten lines at once, so the requests are
//! spread over all of a batch's work.

use crate::math::{MOST_LANES, Quad, prefetch_outer};
use arrayvec::ArrayVec;
use std::ops::Range;

const LINE: usize = 64;

/// The memory that has yet to be prefetched.
#[derive(Default)]
pub(crate) struct Upcoming {
    current: Range<usize>,
    /// The addresses of the buffers. Neighbours are merged.
    buffers: ArrayVec<Range<usize>, MOST_LANES>,
    next: usize,
}

impl Upcoming {
    #[inline(always)]
    pub(crate) fn push(&mut self, buffer: &[Quad]) {
        let start = buffer.as_ptr().addr();
        let end = start + size_of_val(buffer);
        match self.buffers.last_mut() {
            Some(last) if last.end == start => last.end = end,
            _ => self.buffers.push(start / LINE * LINE..end),
        }
    }

    /// Prefetches up to this many more cache `lines`.
    #[inline(always)]
    pub(crate) fn fetch(&mut self, lines: usize) {
        let start = self.current.start;
        if start + lines * LINE <= self.current.end {
            (0..lines).for_each(|line| request(start + line * LINE));
            self.current.start += lines * LINE;
        } else if !self.current.is_empty() || self.next < self.buffers.len() {
            self.fetch_across_buffers(lines);
        }
    }

    #[inline(always)]
    fn fetch_across_buffers(&mut self, lines: usize) {
        for _ in 0..lines {
            if self.current.is_empty() {
                let Some(next) = self.buffers.get(self.next) else {
                    return;
                };
                self.current = next.clone();
                self.next += 1;
            }
            request(self.current.start);
            self.current.start += LINE;
        }
    }
}

#[inline(always)]
fn request(address: usize) {
    prefetch_outer(std::ptr::without_provenance::<u8>(address));
}
