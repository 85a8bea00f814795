//! Hints to the caches and to the system. None of them changes a result.
#![allow(unsafe_code)]

/// Prefetches the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch neither reads nor faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// As [`prefetch`], but only into the second-level cache, for a line that is not needed soon.
#[inline(always)]
pub(crate) fn prefetch_outer<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as in `prefetch`.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Prefetches a line at every 64 bytes of `value`.
#[inline(always)]
pub(crate) fn prefetch_whole<T: ?Sized>(value: &T) {
    for offset in (0..size_of_val(value)).step_by(64) {
        prefetch(std::ptr::from_ref(value).cast::<u8>().wrapping_add(offset));
    }
}

/// Asks the system to back the unused capacity of `list` with huge pages, as far as whole pages
/// fit. A frame reads such memory in many short pieces, and would otherwise walk the page tables
/// for each.
pub(crate) fn prefer_huge_pages<T>(list: &mut Vec<T>) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let spare = list.spare_capacity_mut().as_mut_ptr_range();
        let start = spare.start.addr().next_multiple_of(HUGE_PAGE);
        let len = spare.end.addr().saturating_sub(start) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            let start = spare.start.with_addr(start).cast();
            // SAFETY: the range lies within the list's allocation, and this advice keeps its
            // contents.
            unsafe { libc::madvise(start, len, libc::MADV_HUGEPAGE) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = list;
}
