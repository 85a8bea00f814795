//! Writing poses to memory that the host lends for a frame.

use crate::mutex::{Mutex, lock};
use arrayvec::ArrayVec;
use crossbeam_utils::CachePadded;

/// Workers lock the stripe that they write to, and with this many they seldom meet.
const STRIPES: usize = 64;

/// A stripe of whole pages shares no cache line with the next.
const STRIPE_ALIGNMENT: usize = 4096;

/// Write-only memory that [`Stage::update_into`](crate::Stage::update_into) writes poses to, such
/// as a mapped upload buffer.
///
/// `&mut [u8]` is such memory. Implement this for a graphics API that gives out a write-only view.
pub trait PoseTarget: Send + Sized {
    /// The size in bytes.
    fn byte_len(&self) -> usize;

    /// Splits the memory into the bytes before `middle` and the rest, so that two threads can write
    /// at once.
    fn split_at(self, middle: usize) -> (Self, Self);

    /// Copies `bytes` to `offset`. The stage never writes past the end of the memory.
    fn write(&mut self, offset: usize, bytes: &[u8]);
}

impl PoseTarget for &mut [u8] {
    fn byte_len(&self) -> usize {
        self.len()
    }

    fn split_at(self, middle: usize) -> (Self, Self) {
        self.split_at_mut(middle)
    }

    #[inline]
    fn write(&mut self, offset: usize, bytes: &[u8]) {
        self[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// A [`PoseTarget`] of any type, which all workers can write to.
pub(crate) trait HostMemory: Sync {
    fn byte_len(&self) -> usize;
    fn write(&self, offset: usize, bytes: &[u8]);
}

pub(crate) struct Stripes<T> {
    stripes: ArrayVec<CachePadded<Mutex<T>>, STRIPES>,
    stripe_bytes: usize,
    byte_len: usize,
}

impl<T: PoseTarget> Stripes<T> {
    pub(crate) fn new(mut target: T) -> Self {
        let byte_len = target.byte_len();
        let stripe_bytes = (byte_len / STRIPES + 1).next_multiple_of(STRIPE_ALIGNMENT);
        let mut stripes = ArrayVec::new();
        for _ in 1..byte_len.div_ceil(stripe_bytes) {
            let stripe;
            (stripe, target) = target.split_at(stripe_bytes);
            stripes.push(Mutex::new(stripe).into());
        }
        stripes.push(Mutex::new(target).into());
        Self {
            stripes,
            stripe_bytes,
            byte_len,
        }
    }
}

impl<T: PoseTarget> HostMemory for Stripes<T> {
    fn byte_len(&self) -> usize {
        self.byte_len
    }

    fn write(&self, offset: usize, mut bytes: &[u8]) {
        let mut within = offset % self.stripe_bytes;
        for stripe in &self.stripes[offset / self.stripe_bytes..] {
            let own;
            (own, bytes) = bytes.split_at(bytes.len().min(self.stripe_bytes - within));
            lock(stripe).write(within, own);
            if bytes.is_empty() {
                return;
            }
            within = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_lands_at_its_offset_across_any_stripes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in [1, 4096, 4097, 64 * 4096, 64 * 4096 + 1, 300_000] {
            let (mut memory, mut expected) = (vec![0; len], vec![0; len]);
            let stripes = Stripes::new(&mut memory[..]);
            for _ in 0..20 {
                let start = rng.usize(..len);
                let bytes = &mut expected[start..len.min(start + rng.usize(1..20_000))];
                rng.fill(bytes);
                stripes.write(start, bytes);
            }
            drop(stripes);
            assert!(memory == expected, "with {len} bytes");
        }
    }
}
