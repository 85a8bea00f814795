//! loom runs the real gate, worker loop and pool queue through their interleavings. It fails on a
//! lost wake-up, as a deadlock, and on an unordered access to the frame, a slot or a job's data.
#![cfg(loom)]

use std::sync::Mutex;

use animstage_jobs::{
    Chunk, Executor, Graph, GraphBuilder, Jobs, NodeId, Pool, Scheduler, Ticket, Worker,
};
use loom::cell::UnsafeCell;
use loom::sync::Arc;
use loom::thread::{self, JoinHandle};

fn model(preemptions: usize, test: impl Fn() + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(preemptions);
    model.max_branches = 20_000;
    model.check(test);
}

fn scheduler(workers: usize, build: impl FnOnce(&mut GraphBuilder)) -> Scheduler {
    let mut graph = Graph::builder();
    build(&mut graph);
    Scheduler::new(graph.build(), workers, 0)
}

/// Node 0 counts runs in plain cells, one for each item. Later nodes read them.
struct Counts(Vec<UnsafeCell<usize>>);
// SAFETY: loom checks every access to the cells.
unsafe impl Sync for Counts {}

impl Counts {
    fn assert_each_ran_once(&self) {
        // SAFETY: loom checks the access.
        assert!(
            self.0
                .iter()
                .all(|count| count.with(|count| unsafe { *count }) == 1)
        );
    }
}

impl<'f> Jobs<'f> for Counts {
    fn items(&self, _: NodeId) -> usize {
        self.0.len()
    }

    fn run(&self, node: NodeId, chunk: &mut Chunk<'_>, _: &Worker<'f>) {
        if node.index() > 0 {
            return self.assert_each_ran_once();
        }
        // SAFETY: loom checks the access.
        chunk.for_each(|item| self.0[item].with_mut(|count| unsafe { *count += 1 }));
    }
}

fn run(scheduler: &mut Scheduler, executor: &dyn Executor, items: usize) {
    let counts = Counts((0..items).map(|_| UnsafeCell::new(0)).collect());
    scheduler.run(executor, usize::MAX, &counts);
    counts.assert_each_ran_once();
}

/// An executor that gives threads to a limited number of tickets, and drops the rest.
struct Spawning(usize, Mutex<Vec<JoinHandle<()>>>);

impl Executor for Spawning {
    fn threads(&self) -> usize {
        self.0
    }

    fn spawn(&self, ticket: Ticket) {
        if self.1.lock().unwrap().len() < self.0 {
            let thread = thread::spawn(|| ticket.run());
            self.1.lock().unwrap().push(thread);
        }
    }
}

fn with_threads(threads: usize, test: impl FnOnce(&Spawning)) {
    let executor = Spawning(threads, Mutex::default());
    test(&executor);
    for thread in executor.1.into_inner().unwrap() {
        thread.join().unwrap();
    }
}

#[test]
fn the_gate_admits_a_ticket_in_this_frame_the_next_or_never() {
    model(3, || {
        with_threads(1, |executor| {
            let mut scheduler = scheduler(2, |graph| _ = graph.parallel("wide", &[]));
            run(&mut scheduler, executor, 2);
            run(&mut scheduler, executor, 2);
        });
    });
}

#[test]
fn the_join_waits_for_every_helper_inside() {
    model(2, || {
        with_threads(2, |executor| {
            run(
                &mut scheduler(3, |graph| _ = graph.parallel("wide", &[])),
                executor,
                3,
            );
        });
    });
}

#[test]
fn a_parked_caller_wakes_for_its_node() {
    model(3, || {
        with_threads(1, |executor| {
            let mut scheduler = scheduler(2, |graph| {
                let wide = graph.parallel("wide", &[]);
                graph.on_caller("last", &[wide]);
            });
            run(&mut scheduler, executor, 2);
        });
    });
}

#[test]
fn a_split_loses_and_repeats_no_item() {
    model(2, || {
        with_threads(1, |executor| {
            run(
                &mut scheduler(2, |graph| _ = graph.parallel("wide", &[])),
                executor,
                6,
            );
        });
    });
}

#[test]
fn a_parked_pool_thread_wakes_for_every_job() {
    model(3, || {
        let pool = Pool::builder().workers(2).build();
        for _ in 0..2 {
            let (sender, done) = loom::sync::mpsc::channel();
            pool.spawn_background(move || sender.send(()).unwrap());
            done.recv().unwrap();
        }
    });
}

#[test]
fn two_jobs_wake_two_pool_threads() {
    model(2, || {
        let pool = Pool::builder().workers(3).build();
        let (to_first, first) = loom::sync::mpsc::channel();
        let (to_caller, done) = loom::sync::mpsc::channel();
        pool.spawn_background(move || to_caller.send(first.recv().unwrap()).unwrap());
        pool.spawn_background(move || to_first.send(()).unwrap());
        done.recv().unwrap();
    });
}

#[test]
fn the_waiter_sees_its_short_jobs_done() {
    model(3, || {
        let pool = Pool::builder().workers(2).build();
        let counts = Arc::new(Counts(vec![UnsafeCell::new(0)]));
        let shared = Arc::clone(&counts);
        // SAFETY: loom checks the access.
        pool.spawn_job(move || shared.0[0].with_mut(|count| unsafe { *count += 1 }));
        pool.wait_for_jobs();
        counts.assert_each_ran_once();
    });
}

#[test]
fn a_frame_on_the_pool() {
    model(3, || {
        let pool = Pool::builder().workers(2).build();
        run(
            &mut scheduler(2, |graph| _ = graph.parallel("wide", &[])),
            &pool,
            2,
        );
    });
}
