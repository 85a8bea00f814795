//! Jobs and executors that several test files use.
#![allow(dead_code)]

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use animstage_jobs::{Chunk, Executor, Graph, Jobs, NodeId, RunReport, Scheduler, Ticket, Worker};

/// The first field is the item count of every parallel node. The second is a closure that gets the
/// node, the item and the worker's index.
pub struct EachItem<F>(pub usize, pub F);

impl<'f, F: Fn(NodeId, usize, usize) + Sync> Jobs<'f> for EachItem<F> {
    fn items(&self, _: NodeId) -> usize {
        self.0
    }

    fn run(&self, node: NodeId, chunk: &mut Chunk<'_>, worker: &Worker<'f>) {
        chunk.for_each(|item| self.1(node, item, worker.index()));
    }
}

/// One parallel node.
pub fn fan(workers: usize) -> Scheduler {
    let mut graph = Graph::builder();
    graph.parallel("fan", &[]);
    Scheduler::new(graph.build(), workers, 1024)
}

/// Runs a [`fan`], and checks that each item ran once.
pub fn run_checked(scheduler: &mut Scheduler, executor: &dyn Executor) -> RunReport {
    let runs = [const { AtomicUsize::new(0) }; 100];
    let jobs = EachItem(runs.len(), |_, item: usize, _| {
        _ = runs[item].fetch_add(1, Relaxed)
    });
    let report = scheduler.run(executor, usize::MAX, &jobs);
    assert_eq!(runs.map(AtomicUsize::into_inner), [1; 100]);
    report
}

/// Runs a [`fan`] in which no item ends until `workers` different workers each hold an item.
pub fn run_together(
    scheduler: &mut Scheduler,
    executor: &dyn Executor,
    workers: usize,
) -> RunReport {
    let seen = AtomicUsize::new(0);
    let jobs = EachItem(64, |_, _, worker: usize| {
        seen.fetch_or(1 << worker, Relaxed);
        until(|| seen.load(Relaxed).count_ones() as usize >= workers);
    });
    scheduler.run(executor, workers - 1, &jobs)
}

/// Waits for another thread. The limit only turns a hang into a failure.
pub fn until(done: impl Fn() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_micros(50));
    }
}

/// Claims three threads and hands each ticket to a closure.
pub struct Pretend<F>(pub F);

impl<F: Fn(Ticket) + Send + Sync> Executor for Pretend<F> {
    fn threads(&self) -> usize {
        3
    }

    fn spawn(&self, ticket: Ticket) {
        self.0(ticket);
    }
}

/// An executor that keeps its tickets and runs none.
pub fn hoarding(tickets: &Mutex<Vec<Ticket>>) -> impl Executor {
    Pretend(|ticket| tickets.lock().unwrap().push(ticket))
}
