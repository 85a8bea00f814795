//! The caller finishes a frame whatever the executor does with its tickets.
#![cfg(not(loom))]

mod common;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier, Mutex};

use animstage_jobs::{Inline, Pool, Ticket};
use common::{EachItem, Pretend, fan, hoarding, run_checked, run_together, until};

#[test]
fn tickets_dropped_or_run_inline() {
    for treat in [drop, Ticket::run] {
        let posted = AtomicUsize::new(0);
        let executor = Pretend(|ticket| {
            posted.fetch_add(1, Relaxed);
            treat(ticket);
        });
        let mut scheduler = fan(4);
        for _ in 0..100 {
            let report = run_checked(&mut scheduler, &executor);
            assert_eq!((report.helpers, report.cpu), (0, report.wall));
            assert!(posted.swap(0, Relaxed) > 0);
        }
    }
}

#[test]
fn tickets_do_not_pile_up_and_may_outlive_the_scheduler() {
    let tickets = Mutex::default();
    let executor = hoarding(&tickets);
    let mut scheduler = fan(4);
    for _ in 0..1000 {
        run_checked(&mut scheduler, &executor);
    }
    assert_eq!(tickets.lock().unwrap().len(), 3);

    let late = tickets.lock().unwrap().pop().unwrap();
    late.run();
    run_checked(&mut scheduler, &executor);
    assert_eq!(tickets.lock().unwrap().len(), 3);

    drop(scheduler);
    tickets.lock().unwrap().drain(..).for_each(Ticket::run);
}

#[test]
fn tickets_stuck_in_one_executor_do_not_starve_another() {
    let tickets = Mutex::default();
    let (stuck, pool) = (hoarding(&tickets), Pool::builder().workers(4).build());
    let mut scheduler = fan(4);
    for _ in 0..10 {
        run_checked(&mut scheduler, &stuck);
        run_checked(&mut scheduler, &Inline);
        assert_eq!(run_together(&mut scheduler, &pool, 4).helpers, 3);
    }
    assert_eq!(tickets.lock().unwrap().len(), 3);
}

#[test]
fn tickets_travel_as_raw_pointers() {
    let executor = Pretend(|ticket: Ticket| {
        let raw = ticket.into_raw().expose_provenance();
        std::thread::spawn(move || {
            // SAFETY: the pointer came from `into_raw`, and is taken back once.
            unsafe { Ticket::from_raw(std::ptr::with_exposed_provenance_mut(raw)) }.run()
        });
    });
    assert_eq!(run_together(&mut fan(3), &executor, 3).helpers, 2);
}

#[test]
fn no_helpers_means_no_tickets() {
    let executor = Pretend(|_| panic!("a ticket was posted"));
    let report = fan(4).run(
        &executor,
        0,
        &EachItem(100, |_, _, worker| assert_eq!(worker, 0)),
    );
    assert_eq!((report.chunks, report.wake_latency), (1, None));
}

#[test]
fn every_thread_blocked() {
    let pool = Pool::builder().workers(4).build();
    let barrier = Arc::new(Barrier::new(4));
    for barrier in std::iter::repeat_n(Arc::clone(&barrier), 3) {
        pool.spawn_background(move || {
            barrier.wait();
            barrier.wait();
        });
    }
    barrier.wait();
    let mut scheduler = fan(4);
    for _ in 0..1000 {
        assert_eq!(run_checked(&mut scheduler, &pool).helpers, 0);
    }
    barrier.wait();
    assert_eq!(run_together(&mut scheduler, &pool, 4).helpers, 3);
}

#[test]
fn a_panic_reaches_the_caller_and_all_works_afterwards() {
    let pool = Pool::builder().workers(3).build();
    let mut scheduler = fan(3);
    for (max_helpers, culprit) in [(0, 0), (2, 0), (2, 1), (2, 2)] {
        let (panicked, running) = (AtomicBool::new(false), AtomicUsize::new(0));
        let jobs = EachItem(64, |_, _, worker| {
            if worker == culprit {
                panicked.store(true, Relaxed);
                std::panic::panic_any(culprit);
            }
            running.fetch_add(1, Relaxed);
            until(|| panicked.load(Relaxed));
            running.fetch_sub(1, Relaxed);
        });
        let panic = catch_unwind(AssertUnwindSafe(|| {
            scheduler.run(&pool, max_helpers, &jobs)
        }));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&culprit));
        assert_eq!(running.load(Relaxed), 0, "the panic came before the join");
        run_checked(&mut scheduler, &pool);
        assert_eq!(run_together(&mut scheduler, &pool, 3).helpers, 2);
    }
}

#[test]
fn a_panic_in_the_executor_reaches_the_caller() {
    let mut scheduler = fan(2);
    let broken = Pretend(|_| panic!("queue full"));
    let panic = catch_unwind(AssertUnwindSafe(|| run_checked(&mut scheduler, &broken)));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"queue full"));
    run_checked(&mut scheduler, &Pretend(drop));
}

#[cfg(feature = "rayon")]
#[test]
fn rayon_pools_with_and_without_the_caller() {
    use animstage_jobs::{Executor, Rayon};

    let builder = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads);
    let outside = Rayon::new(Arc::new(builder(2).build().unwrap()));
    assert_eq!(outside.threads(), 2);
    assert_eq!(run_together(&mut fan(3), &outside, 3).helpers, 2);
    assert_eq!(run_together(&mut fan(2), &Rayon::global(), 2).helpers, 1);

    for threads in [1, 3] {
        // A thread stays in such a pool for life, so each pool gets a new thread.
        let member = std::thread::spawn(move || {
            let pool = builder(threads).use_current_thread().build().unwrap();
            let inside = Rayon::new(Arc::new(pool));
            assert_eq!(inside.threads(), threads - 1);
            assert_eq!(
                run_together(&mut fan(4), &inside, threads).helpers,
                threads - 1
            );
        });
        member.join().unwrap();
    }
}
