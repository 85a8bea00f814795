//! Fork and join beside rayon with `use_current_thread`, interleaved, and the cost of an idle pool.
//!
//! `cargo bench -p animstage-jobs --bench fork_join [-- ROUNDS]`

use std::hint::black_box;
use std::thread::sleep;
use std::time::{Duration, Instant};

use animstage_jobs::{Chunk, Graph, Inline, Jobs, NodeId, Pool, Scheduler, Worker};
use animstage_profiling::Percentiles;
use rayon::prelude::*;

const FRAME: Duration = Duration::from_millis(16);

#[derive(Clone, Copy)]
struct Load {
    jobs: usize,
    each: Duration,
}

impl Load {
    fn job(self, index: usize) {
        black_box(index);
        if !self.each.is_zero() {
            let start = Instant::now();
            while start.elapsed() < self.each {}
        }
    }
}

impl<'f> Jobs<'f> for Load {
    fn items(&self, _: NodeId) -> usize {
        self.jobs
    }

    fn run(&self, _: NodeId, chunk: &mut Chunk<'_>, _: &Worker<'f>) {
        chunk.for_each(|index| self.job(index));
    }
}

fn micros(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e6
}

/// One side's turn. Hot frames run back to back, and each cold frame follows a frame's sleep.
fn turn(hot: bool, samples: &mut Vec<f64>, frame: &mut dyn FnMut()) {
    if hot {
        // Lets the other side's threads park, then wakes this side's.
        sleep(Duration::from_millis(2));
        let warming = Instant::now();
        while warming.elapsed() < Duration::from_millis(1) {
            frame();
        }
        samples.extend((0..50).map(|_| micros(&mut *frame)));
    } else {
        sleep(FRAME);
        samples.push(micros(frame));
    }
}

/// rayon has two ways to fork: a scope with a task for each job, and an iterator that halves a
/// range.
fn compare(pool: &Pool, scheduler: &mut Scheduler, rounds: usize) {
    let rayon = rayon::ThreadPoolBuilder::new()
        .num_threads(pool.workers())
        .use_current_thread()
        .build()
        .expect("rayon's threads start");
    println!(
        "{} workers, {rounds} rounds; p50 (p99) in µs, and our p50 over rayon's",
        pool.workers()
    );
    println!(
        "{:<16}{:>18}{:>25}{:>25}",
        "", "ours", "rayon scope", "rayon par_iter"
    );
    for (name, jobs, each) in [("8 empty", 8, 0), ("64 × 5 µs", 64, 5)] {
        let load = Load {
            jobs,
            each: Duration::from_micros(each),
        };
        for hot in [true, false] {
            let mut ours = || _ = black_box(scheduler.run(pool, usize::MAX, &load));
            let mut scope = || {
                rayon.scope(|scope| (0..jobs).for_each(|job| scope.spawn(move |_| load.job(job))))
            };
            let mut iterator =
                || rayon.install(|| (0..jobs).into_par_iter().for_each(|job| load.job(job)));
            let sides: [&mut dyn FnMut(); 3] = [&mut ours, &mut scope, &mut iterator];
            let mut samples = [Vec::new(), Vec::new(), Vec::new()];
            for round in 0..rounds {
                // Each side follows each other side equally often.
                for side in if round % 2 == 0 { [0, 1, 2] } else { [0, 2, 1] } {
                    turn(hot, &mut samples[side], sides[side]);
                }
            }
            let [ours, theirs @ ..] = samples.map(|mut samples| Percentiles::of(&mut samples));
            let cell = |side: Percentiles| format!("{:.2} ({:.1})", side.p50, side.p99);
            let name = format!("{name}, {}", if hot { "hot" } else { "cold" });
            print!("{name:<16}{:>18}", cell(ours));
            for side in theirs {
                print!("{:>19}{:>6.2}", cell(side), ours.p50 / side.p50);
            }
            println!();
        }
    }
}

fn chain_without_helpers() {
    let mut graph = Graph::builder();
    let mut last = graph.single("first", &[]);
    for _ in 1..12 {
        last = graph.parallel("next", &[last]);
    }
    let mut scheduler = Scheduler::new(graph.build(), 2, 4096);
    let load = Load {
        jobs: 1,
        each: Duration::ZERO,
    };
    let mut samples: Vec<f64> = (0..20_000)
        .map(|_| micros(|| _ = black_box(scheduler.run(&Inline, 0, &load))))
        .collect();
    println!(
        "12 empty nodes with no helpers: p50 {:.2} µs",
        Percentiles::of(&mut samples).p50
    );
}

/// Nanoseconds that the pool's threads have spent on a core, where Linux tells.
fn pool_cpu_nanos() -> Option<u64> {
    let mut nanos = 0;
    for task in std::fs::read_dir("/proc/self/task").ok()?.flatten() {
        let read = |file| std::fs::read_to_string(task.path().join(file)).ok();
        if read("comm").is_some_and(|name| name.starts_with("animstage-")) {
            nanos += read("schedstat")?.split(' ').next()?.parse::<u64>().ok()?;
        }
    }
    Some(nanos)
}

fn pool_cpu_use(label: &str, mut frame: impl FnMut()) {
    sleep(FRAME);
    let (before, start) = (pool_cpu_nanos(), Instant::now());
    for _ in 0..60 {
        frame();
        sleep(FRAME);
    }
    match before.zip(pool_cpu_nanos()) {
        Some((before, after)) => {
            let fraction = (after - before) as f64 / start.elapsed().as_nanos() as f64;
            println!("{label}: {:.3}% of a core", 100.0 * fraction);
        }
        None => println!("{label}: not measured on this system"),
    }
}

fn main() {
    let rounds = std::env::args()
        .find_map(|argument| argument.parse().ok())
        .unwrap_or(150);
    let pool = Pool::new();
    let mut graph = Graph::builder();
    graph.parallel("jobs", &[]);
    let mut scheduler = Scheduler::new(graph.build(), pool.workers(), 4096);

    compare(&pool, &mut scheduler, rounds);
    chain_without_helpers();
    pool_cpu_use("idle pool", || ());
    let load = Load {
        jobs: 8,
        each: Duration::ZERO,
    };
    pool_cpu_use("pool woken for nothing 60 times a second", || {
        _ = scheduler.run(&pool, usize::MAX, &load)
    });
}
