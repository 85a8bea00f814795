//! Balance, arenas and measurements.
#![cfg(not(loom))]

mod common;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use animstage_jobs::{Chunk, Graph, Inline, Jobs, NodeId, Pool, Scheduler, Worker};
use common::{EachItem, Pretend, fan, run_together, until};

#[test]
fn steals_and_splits_even_out_an_unbalanced_node() {
    // The prediction is flat, but all the work is in the first quarter.
    const HEAVY: usize = 256;
    let pool = Pool::builder().workers(2).build();
    let heavy = [const { AtomicUsize::new(0) }; 2];
    let jobs = EachItem(4 * HEAVY, |_, item, worker: usize| {
        if item < HEAVY {
            heavy[worker].fetch_add(1, Relaxed);
            // Sleeping workers progress side by side however few cores there are.
            std::thread::sleep(Duration::from_millis(1));
        }
    });
    let report = fan(2).run(&pool, 1, &jobs);
    let heavy = heavy.map(AtomicUsize::into_inner);
    assert!(heavy.iter().all(|&items| items >= HEAVY / 4), "{heavy:?}");
    assert!(report.steals >= 3 && report.chunks > 2, "{report:?}");
}

#[test]
fn chunks_have_equal_cost_and_number_with_the_workers() {
    struct Quadratic;
    impl<'f> Jobs<'f> for Quadratic {
        fn items(&self, _: NodeId) -> usize {
            10_000
        }
        fn cost_before(&self, _: NodeId, item: usize) -> u64 {
            (item * item) as u64
        }
        fn run(&self, _: NodeId, chunk: &mut Chunk<'_>, _: &Worker<'f>) {
            chunk.next();
        }
    }
    let mut scheduler = fan(4);
    scheduler.run(&Pretend(drop), 3, &Quadratic);
    let sizes: Vec<usize> = scheduler.timeline().map(|chunk| chunk.items).collect();
    assert_eq!(sizes, [5000, 2071, 1589, 1340]);
}

#[test]
fn the_report_the_timeline_and_node_times_agree() {
    let pool = Pool::builder().workers(3).build();
    let mut scheduler = fan(1);
    scheduler.reserve(3, 0);
    scheduler.reserve(2, 0);
    assert_eq!(scheduler.workers(), 3);
    let report = run_together(&mut scheduler, &pool, 3);

    let timeline: Vec<_> = scheduler.timeline().collect();
    assert_eq!(timeline.len(), report.chunks);
    assert_eq!(timeline.iter().map(|chunk| chunk.items).sum::<usize>(), 64);
    assert!(
        timeline
            .iter()
            .all(|chunk| chunk.start <= chunk.end && chunk.end <= report.wall)
    );
    let in_chunks: Duration = timeline.iter().map(|chunk| chunk.end - chunk.start).sum();
    assert_eq!(scheduler.node_time(timeline[0].node), in_chunks);
    assert!(in_chunks <= report.cpu && report.wall < report.cpu && report.cpu <= 3 * report.wall);
    assert!(report.wake_latency.unwrap() <= report.wall);

    scheduler.run(&pool, 0, &EachItem(0, |_, _, _| unreachable!()));
    assert_eq!(scheduler.timeline().count(), 0);
    assert_eq!(scheduler.node_time(timeline[0].node), Duration::ZERO);
}

#[test]
fn cpu_elapsed_counts_every_thread_inside() {
    struct Probe(AtomicUsize, Mutex<Duration>);
    impl<'f> Jobs<'f> for Probe {
        fn items(&self, _: NodeId) -> usize {
            2
        }
        fn run(&self, _: NodeId, chunk: &mut Chunk<'_>, worker: &Worker<'f>) {
            chunk.next();
            self.0.fetch_add(1, Relaxed);
            until(|| self.0.load(Relaxed) >= 2);
            if worker.index() == 1 {
                let now = Instant::now();
                let second_later = worker.cpu_elapsed(now + Duration::from_secs(1));
                *self.1.lock().unwrap() = second_later - worker.cpu_elapsed(now);
            }
        }
    }
    let probe = Probe(AtomicUsize::new(0), Mutex::default());
    fan(2).run(&Pool::builder().workers(2).build(), 1, &probe);
    assert_eq!(probe.1.into_inner().unwrap(), Duration::from_secs(2));
}

#[test]
fn arena_slices_pass_between_jobs_and_are_reclaimed() {
    /// The first node parks a borrow of each output in an arena, and the second writes through
    /// them.
    struct Relay<'f> {
        outputs: Mutex<std::slice::IterMut<'f, usize>>,
        parked: Mutex<&'f mut [&'f mut usize]>,
    }
    impl<'f> Jobs<'f> for Relay<'f> {
        fn items(&self, _: NodeId) -> usize {
            unreachable!("both nodes are single")
        }
        fn run(&self, node: NodeId, _: &mut Chunk<'_>, worker: &Worker<'f>) {
            let (mut outputs, mut parked) =
                (self.outputs.lock().unwrap(), self.parked.lock().unwrap());
            if node.index() == 0 {
                *parked = worker.alloc_slice(outputs.len(), |_| outputs.next().unwrap());
            } else {
                parked.iter_mut().for_each(|output| **output += 1);
            }
        }
    }
    let mut graph = Graph::builder();
    let park = graph.single("park", &[]);
    graph.on_caller("write", &[park]);
    let mut scheduler = Scheduler::new(graph.build(), 1, 16);
    scheduler.reserve(1, 4096);
    let mut outputs = [0; 100];
    for _ in 0..10 {
        let jobs = Relay {
            outputs: Mutex::new(outputs.iter_mut()),
            parked: Mutex::default(),
        };
        assert_eq!(
            scheduler.run(&Inline, 0, &jobs).arena_bytes,
            100 * size_of::<usize>()
        );
    }
    assert_eq!(outputs, [10; 100]);
}

#[test]
#[should_panic(expected = "node `fan` returned without taking an item")]
fn a_job_that_takes_no_item_panics_and_does_not_hang() {
    struct Idle;
    impl<'f> Jobs<'f> for Idle {
        fn items(&self, _: NodeId) -> usize {
            3
        }
        fn run(&self, _: NodeId, _: &mut Chunk<'_>, _: &Worker<'f>) {}
    }
    fan(1).run(&Inline, 0, &Idle);
}

#[test]
#[should_panic(expected = "node `stray` depends on a node of another graph")]
fn a_dependency_must_be_an_earlier_node() {
    let foreign = Graph::builder().single("foreign", &[]);
    Graph::builder().single("stray", &[foreign]);
}
