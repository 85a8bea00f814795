//! Random graphs on 1 to 16 threads. `ANIMSTAGE_STRESS_GRAPHS` sets how many.
#![cfg(not(loom))]

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};

use animstage_jobs::{Chunk, Graph, Jobs, NodeId, Pool, Scheduler, Worker};
use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Single,
    Parallel,
    OnCaller,
}

struct Node {
    kind: Kind,
    dependencies: Vec<NodeId>,
    runs: Vec<AtomicUsize>,
    asked: AtomicUsize,
    items_per_call: usize,
    /// Yielding lets other threads in, even on one core.
    yields: bool,
    /// Written by the items and read by dependents with no ordering of our own, so that
    /// ThreadSanitizer checks the scheduler's.
    plain: Vec<Plain>,
}

struct Plain(std::cell::UnsafeCell<usize>);
// SAFETY: an item is written by the one job that runs it, and read only by dependent nodes. That
// this is race-free is what the test is about.
unsafe impl Sync for Plain {}

struct Checked {
    nodes: Vec<Node>,
    frame: usize,
    caller: ThreadId,
    busy: Vec<AtomicBool>,
}

impl Checked {
    fn assert_done(&self, node: &Node) {
        assert!(
            node.runs
                .iter()
                .all(|runs| runs.load(Relaxed) == self.frame)
        );
        for plain in &node.plain {
            // SAFETY: see `Plain`.
            let written = unsafe { *plain.0.get() };
            assert_eq!(written, self.frame);
        }
        let asks = if node.kind == Kind::Parallel {
            self.frame
        } else {
            0
        };
        assert_eq!(node.asked.load(Relaxed), asks);
    }

    fn node_if_ready(&self, node: NodeId) -> &Node {
        let node = &self.nodes[node.index()];
        for dependency in &node.dependencies {
            self.assert_done(&self.nodes[dependency.index()]);
        }
        node
    }
}

impl<'f> Jobs<'f> for Checked {
    fn items(&self, node: NodeId) -> usize {
        let node = self.node_if_ready(node);
        node.asked.fetch_add(1, Relaxed);
        node.runs.len()
    }

    fn cost_before(&self, node: NodeId, item: usize) -> u64 {
        assert!(item <= self.nodes[node.index()].runs.len());
        (item as u64).pow(node.index() as u32 % 3)
    }

    fn run(&self, node: NodeId, chunk: &mut Chunk<'_>, worker: &Worker<'f>) {
        assert!(!self.busy[worker.index()].swap(true, Relaxed));
        let node = self.node_if_ready(node);
        assert_eq!(worker.index() == 0, thread::current().id() == self.caller);
        assert!(node.kind != Kind::OnCaller || worker.index() == 0);
        if node.yields {
            thread::yield_now();
        }
        for item in chunk.take(node.items_per_call) {
            node.runs[item].fetch_add(1, Relaxed);
            // SAFETY: see `Plain`.
            unsafe { *node.plain[item].0.get() = worker.alloc_slice(1, |_| self.frame)[0] };
        }
        self.busy[worker.index()].store(false, Relaxed);
    }
}

fn random_graph(rng: &mut Rng) -> (Graph, Vec<Node>) {
    // Now and then a graph is so wide that it overflows a deque.
    let (count, most_dependencies) = if rng.u32(..200) == 0 {
        (200, 1)
    } else {
        (rng.usize(..12), 3)
    };
    let (mut graph, mut ids, mut nodes) = (Graph::builder(), Vec::new(), Vec::new());
    for _ in 0..count {
        let dependencies: Vec<NodeId> = (0..rng.usize(..=most_dependencies))
            .filter_map(|_| rng.choice(&ids).copied())
            .collect();
        let (kind, id, items) = match rng.u32(..8) {
            0 => (
                Kind::OnCaller,
                graph.on_caller("on caller", &dependencies),
                1,
            ),
            1 | 2 => (Kind::Single, graph.single("single", &dependencies), 1),
            3 => (Kind::Parallel, graph.parallel("empty", &dependencies), 0),
            _ => (
                Kind::Parallel,
                graph.parallel("parallel", &dependencies),
                rng.usize(1..48),
            ),
        };
        ids.push(id);
        nodes.push(Node {
            kind,
            dependencies,
            runs: (0..items).map(|_| AtomicUsize::new(0)).collect(),
            asked: AtomicUsize::new(0),
            items_per_call: if rng.bool() {
                usize::MAX
            } else {
                rng.usize(1..5)
            },
            yields: rng.u32(..400) == 0,
            plain: (0..items).map(|_| Plain(0.into())).collect(),
        });
    }
    (graph.build(), nodes)
}

#[test]
fn every_job_runs_once_and_after_its_dependencies() {
    let graphs =
        std::env::var("ANIMSTAGE_STRESS_GRAPHS").map_or(100_000, |count| count.parse().unwrap());
    let pools: Vec<Pool> = (1..=16)
        .map(|workers| Pool::builder().workers(workers).build())
        .collect();
    let (mut steals, mut helped) = (0, 0);
    for seed in 0..graphs {
        let mut rng = Rng::with_seed(seed);
        let pool = &pools[rng.usize(..pools.len())];
        let (graph, nodes) = random_graph(&mut rng);
        let mut scheduler = Scheduler::new(graph, pool.workers(), 256);
        let busy = (0..pool.workers())
            .map(|_| AtomicBool::new(false))
            .collect();
        let mut jobs = Checked {
            nodes,
            frame: 0,
            caller: thread::current().id(),
            busy,
        };
        // One graph in four is run again, with fewer helpers.
        let again = (rng.u32(..4) == 0).then(|| rng.usize(..pool.workers()));
        for max_helpers in std::iter::once(usize::MAX).chain(again) {
            jobs.frame += 1;
            let report = scheduler.run(pool, max_helpers, &jobs);
            jobs.nodes.iter().for_each(|node| jobs.assert_done(node));
            assert!(report.helpers <= max_helpers, "seed {seed}");
            steals += report.steals;
            helped += usize::from(report.helpers > 0);
        }
    }
    println!("{graphs} graphs: helpers entered {helped} frames, with {steals} steals");
    assert!(steals > 0, "no helper ever took part");
}
