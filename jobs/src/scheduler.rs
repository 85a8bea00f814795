//! Runs a graph, frame after frame.

use std::fmt;
use std::panic::resume_unwind;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use crossbeam_utils::CachePadded;

use crate::cpu_clock::{CpuClock, MAX_WORKERS};
use crate::frame::{Frame, Progress, Signals};
use crate::gate::Gate;
use crate::graph::Kind;
use crate::sync::{AtomicUsize, Patience};
use crate::worker_slot::{WorkerContext, WorkerSlot};
use crate::{
    Chunk, ChunkRecord, Executor, Graph, Jobs, NodeId, RunReport, Worker, prepare_thread,
    usable_cores,
};

/// Each executor in use has its own gate, so that tickets stuck in one executor do not count
/// against another.
const GATES: usize = 4;
/// The caller's time counts whether it spins or parks, so it spins for as long as a cold wake
/// takes.
const CALLER_SPIN: Duration = Duration::from_micros(50);
/// About what it costs to call a helper back.
const HELPER_SPIN: Duration = Duration::from_micros(10);

struct ExecutorGate {
    gate: Arc<Gate>,
    /// The address of the executor that the gate last served, or 0 if it has served none.
    executor: usize,
}

/// A [`Graph`] and all the memory needed to run it. It owns no threads.
pub struct Scheduler {
    graph: Graph,
    progress: Vec<Progress>,
    slots: Vec<WorkerSlot>,
    /// How many slots the last run could use.
    slots_in_use: usize,
    arena_bytes: usize,
    gates: [ExecutorGate; GATES],
    cores: usize,
    least_spin: Duration,
}

impl Scheduler {
    /// Makes a scheduler with room for `workers` threads, including the caller, each with an arena
    /// of `arena_bytes`. `workers` is clamped to the range 1 to 4096.
    ///
    /// The nodes' spans are made now, so install a `tracing` subscriber first.
    pub fn new(graph: Graph, workers: usize, arena_bytes: usize) -> Self {
        static CORES: LazyLock<usize> = LazyLock::new(usable_cores);
        prepare_thread();
        let mut scheduler = Self {
            progress: graph.nodes().map(|_| Progress::default()).collect(),
            graph,
            slots: Vec::new(),
            slots_in_use: 0,
            arena_bytes,
            gates: std::array::from_fn(|_| ExecutorGate {
                gate: Arc::new(Gate::new()),
                executor: 0,
            }),
            cores: *CORES,
            least_spin: Duration::ZERO,
        };
        scheduler.reserve(workers, arena_bytes);
        scheduler
    }

    /// Grows to at least `workers` workers, each with an arena of at least `arena_bytes`.
    pub fn reserve(&mut self, workers: usize, arena_bytes: usize) {
        if arena_bytes > self.arena_bytes {
            self.arena_bytes = arena_bytes;
            for slot in &mut self.slots {
                slot.reserve_arena(arena_bytes);
            }
        }
        while self.slots.len() < workers.clamp(1, MAX_WORKERS) {
            self.slots
                .push(WorkerSlot::new(&self.graph, self.arena_bytes));
        }
    }

    /// Makes a worker with nothing to do spin for at least `time` before it leaves the frame or
    /// parks.
    ///
    /// By default a helper spins for 10 µs, and must be woken again after a longer single node.
    /// A longer spin spends CPU time to save wall time. It does not apply while a frame has more
    /// workers than the machine has cores.
    pub fn set_least_spin(&mut self, time: Duration) {
        self.least_spin = time;
    }

    /// The most threads that can work on a frame, the caller included.
    pub fn workers(&self) -> usize {
        self.slots.len()
    }

    /// The graph that this scheduler runs.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Runs every node once, on this thread and on up to `max_helpers` threads of `executor`.
    ///
    /// With `max_helpers` 0 the executor is not touched, and each node is one chunk.
    ///
    /// # Panics
    /// If a job panics, the frame stops starting chunks and the panic resumes here after the
    /// join. The scheduler and the executor stay usable.
    pub fn run<'f, J: Jobs<'f>>(
        &'f mut self,
        executor: &dyn Executor,
        max_helpers: usize,
        jobs: &J,
    ) -> RunReport {
        let clock = CpuClock::start();
        for slot in &mut self.slots[..self.slots_in_use] {
            slot.reset();
        }
        let mut helpers = max_helpers.min(self.slots.len() - 1);
        if helpers > 0 {
            helpers = if self.progress.is_empty() {
                0
            } else {
                helpers.min(executor.threads())
            };
        }
        self.slots_in_use = 1 + helpers;
        let gate = (helpers > 0).then(|| self.gate_for(executor));

        let this: &'f Self = self;
        // SAFETY: we borrowed the scheduler mutably, so these calls have its slots and gates to
        // themselves, one after the other.
        unsafe {
            match gate {
                None => this.run_alone(jobs, &clock),
                Some(gate) => this.run_with_helpers(executor, &this.gates[gate].gate, jobs, &clock),
            }
            this.conclude(&clock)
        }
    }

    /// The time spent in `node` during the last run, summed over the workers.
    pub fn node_time(&self, node: NodeId) -> Duration {
        Duration::from_nanos(
            self.contexts()
                .map(|context| context.log.node_nanos[node.index()])
                .sum(),
        )
    }

    /// The chunks of the last run, worker by worker and in order of time. Each worker has room for
    /// 64 records and 16 more for each node; later chunks are counted and timed but not listed.
    pub fn timeline(&self) -> impl Iterator<Item = ChunkRecord> {
        self.contexts()
            .enumerate()
            .flat_map(|(worker, context)| context.log.timeline(worker))
    }

    fn contexts(&self) -> impl Iterator<Item = &WorkerContext> {
        // SAFETY: slots are occupied only inside `run`, which excludes this borrow.
        self.slots[..self.slots_in_use]
            .iter()
            .map(|slot| unsafe { slot.context() })
    }

    fn gate_for(&mut self, executor: &dyn Executor) -> usize {
        let address = std::ptr::from_ref(executor).addr();
        let known = self.gates.iter().position(|gate| gate.executor == address);
        known.unwrap_or_else(|| {
            let use_of = |&at: &usize| {
                let ExecutorGate { gate, executor } = &self.gates[at];
                (gate.unclaimed(), *executor != 0)
            };
            let idlest = (0..GATES).min_by_key(use_of).expect("there are gates");
            self.gates[idlest].executor = address;
            idlest
        })
    }

    /// # Safety
    /// Nothing else may use the slots meanwhile.
    unsafe fn run_alone<'f>(&'f self, jobs: &impl Jobs<'f>, clock: &CpuClock) {
        let work = |context: &mut WorkerContext, arena| {
            context.used = true;
            let worker = Worker {
                index: 0,
                arena,
                clock,
            };
            for node in self.graph.nodes() {
                let parallel = self.graph.node(node).kind == Kind::Parallel;
                let items = 0..if parallel { jobs.items(node) } else { 1 };
                if !items.is_empty() {
                    context.log.run_chunk(
                        &self.graph,
                        jobs,
                        node,
                        Chunk {
                            items,
                            splitter: None,
                        },
                        &worker,
                    );
                }
            }
        };
        // SAFETY: by our caller's promise.
        unsafe { self.slots[0].occupy(work) }
    }

    /// # Safety
    /// Nothing else may use the slots or open the gate meanwhile.
    unsafe fn run_with_helpers<'f>(
        &'f self,
        executor: &dyn Executor,
        gate: &Arc<Gate>,
        jobs: &impl Jobs<'f>,
        clock: &CpuClock,
    ) {
        // With cores to spare, a yield could only hand this core to an unrelated thread, for a
        // whole time slice.
        let crowded = self.slots_in_use > self.cores;
        let least_spin = if crowded {
            Duration::ZERO
        } else {
            self.least_spin
        };
        let frame = Frame {
            graph: &self.graph,
            jobs,
            executor,
            gate,
            slots: &self.slots[..self.slots_in_use],
            progress: &self.progress,
            clock,
            caller_patience: Patience {
                yields: crowded,
                interval: Duration::ZERO,
                give_up_after: CALLER_SPIN.max(least_spin),
            },
            // A helper that lost its core inside the frame would hold up the join, so it never
            // yields.
            helper_patience: Patience {
                yields: false,
                interval: Duration::ZERO,
                give_up_after: HELPER_SPIN.max(least_spin),
            },
            nodes_left: CachePadded::new(AtomicUsize::new(self.progress.len())),
            signals: Signals::new(),
        };
        // SAFETY: by our caller's promise.
        unsafe { frame.run() }
    }

    /// Sums up the run, or resumes its panic.
    ///
    /// # Safety
    /// Nothing else may use the slots meanwhile.
    unsafe fn conclude(&self, clock: &CpuClock) -> RunReport {
        let mut report = RunReport::default();
        let (mut asked, mut entered, mut panics) = (u64::MAX, None, Vec::new());
        for slot in &self.slots[..self.slots_in_use] {
            let add = |context: &mut WorkerContext, arena: &bumpalo::Bump| {
                if !context.used {
                    return;
                }
                report.chunks += context.log.chunks;
                report.steals += context.steals;
                report.arena_bytes += arena
                    .allocated_bytes()
                    .saturating_sub(arena.chunk_capacity());
                asked = asked.min(context.asked_for_help.get().unwrap_or(u64::MAX));
                if let Some(time) = context.entered {
                    report.helpers += 1;
                    entered = Some(time.min(entered.unwrap_or(u64::MAX)));
                }
                panics.extend(context.panic.take());
            };
            // SAFETY: by our caller's promise.
            unsafe { slot.occupy(add) }
        }
        if let Some(panic) = panics.into_iter().next() {
            resume_unwind(panic);
        }
        let now = clock.now();
        report.wall = Duration::from_nanos(now);
        report.cpu = clock.cpu_at(now);
        report.wake_latency = entered.map(|time| Duration::from_nanos(time.saturating_sub(asked)));
        report
    }
}

impl fmt::Debug for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler")
            .field("graph", &self.graph)
            .field("workers", &self.workers())
            .field("arena_bytes", &self.arena_bytes)
            .finish_non_exhaustive()
    }
}
