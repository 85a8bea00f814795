//! A global allocator that counts.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The system allocator, with counters. A binary or a test installs it; a library never does.
///
/// ```
/// use animstage_profiling::{CountingAllocator, allocations};
///
/// #[global_allocator]
/// static ALLOCATOR: CountingAllocator = CountingAllocator;
///
/// let before = allocations();
/// std::hint::black_box(Box::new(1));
/// assert_eq!(allocations() - before, 1);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct CountingAllocator;

/// The number of allocations and reallocations so far, on all threads. It stays 0 without a
/// [`CountingAllocator`].
pub fn allocations() -> u64 {
    ALLOCATIONS.load(Relaxed)
}

/// The bytes that are allocated and not yet freed, on all threads. It stays 0 without a
/// [`CountingAllocator`].
pub fn live_bytes() -> usize {
    LIVE_BYTES.load(Relaxed)
}

fn count(block: *mut u8, old_size: usize, new_size: usize) -> *mut u8 {
    ALLOCATIONS.fetch_add(1, Relaxed);
    if !block.is_null() {
        LIVE_BYTES.fetch_add(new_size.wrapping_sub(old_size), Relaxed);
    }
    block
}

// SAFETY: every call goes to `System` unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller keeps the same contract.
        count(unsafe { System.alloc(layout) }, 0, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: our caller keeps the same contract.
        count(unsafe { System.alloc_zeroed(layout) }, 0, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: our caller keeps the same contract, and `block` came from `System`.
        let moved = unsafe { System.realloc(block, layout, new_size) };
        count(moved, layout.size(), new_size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: our caller keeps the same contract, and `block` came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}
