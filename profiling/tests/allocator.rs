//! The counts cover every thread and every kind of heap call.

use std::hint::black_box;

use animstage_profiling::{CountingAllocator, allocations, live_bytes};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn counts_other_threads_growth_and_frees() {
    // Whole mebibytes, so that what the harness and the thread allocate is lost in rounding.
    const MIB: usize = 1 << 20;
    let live_mib = || live_bytes() / MIB;
    let mut block = std::thread::spawn(|| black_box(vec![0u8; MIB]))
        .join()
        .unwrap();
    assert_eq!(live_mib(), 1);

    let before = allocations();
    block.reserve_exact(2 * MIB);
    assert!(allocations() > before);
    assert_eq!(live_mib(), 3);
    block.shrink_to_fit();
    assert_eq!(live_mib(), 1);
    drop(black_box(block));
    assert_eq!(live_mib(), 0);
}
