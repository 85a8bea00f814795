//! No heap call on any thread, from the first frame on. It has no harness, which would allocate.
//!
//! With the feature `tracy` the spans go to Tracy. Set `ANIMSTAGE_AWAIT_TRACY` to hold the frames
//! back until a profiler has connected.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use animstage_jobs::{Chunk, Executor, Graph, Inline, Jobs, NodeId, Pool, Scheduler, Worker};
use animstage_profiling::{CountingAllocator, allocations, frame_mark, plot, tracy_connected};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

struct Scratch {
    items_run: AtomicUsize,
    /// Makes sure that helpers get their turn, however few cores there are.
    naps: bool,
}

impl<'f> Jobs<'f> for Scratch {
    fn items(&self, _: NodeId) -> usize {
        64
    }

    fn run(&self, _: NodeId, chunk: &mut Chunk<'_>, worker: &Worker<'f>) {
        if self.naps {
            std::thread::sleep(Duration::from_micros(20));
        }
        for item in chunk {
            self.items_run
                .fetch_add(worker.alloc_slice(1, |_| item).len(), Relaxed);
        }
    }
}

fn frames(executor: &dyn Executor) {
    // Wider than a deque, which must not grow.
    let mut graph = Graph::builder();
    let first = graph.single("first", &[]);
    let wide: Vec<NodeId> = (0..20).map(|_| graph.parallel("wide", &[first])).collect();
    graph.on_caller("last", &wide);
    let mut scheduler = Scheduler::new(graph.build(), executor.threads() + 1, 16 * 1024);

    let (before, mut steals) = (allocations(), 0);
    for frame in 0..2000 {
        let jobs = Scratch {
            items_run: AtomicUsize::new(0),
            naps: frame % 200 == 0,
        };
        let report = scheduler.run(executor, usize::MAX, &jobs);
        assert_eq!(jobs.items_run.into_inner(), 2 + 20 * 64);
        steals += report.steals;
        plot!("steals", report.steals as f64);
        frame_mark();
    }
    let made = allocations() - before;
    println!(
        "{} helpers: {steals} steals, {made} allocations",
        executor.threads()
    );
    assert_eq!(made, 0);
    assert_eq!(steals > 0, executor.threads() > 0);
}

fn main() {
    #[cfg(feature = "tracy")]
    animstage_profiling::start_tracy().unwrap();
    while cfg!(feature = "tracy")
        && std::env::var_os("ANIMSTAGE_AWAIT_TRACY").is_some()
        && !tracy_connected()
    {
        std::thread::sleep(Duration::from_millis(10));
    }
    let pools = [2, 8].map(|workers| Pool::builder().workers(workers).build());
    frames(&Inline);
    pools.iter().for_each(|pool| frames(pool));
}
