//! One run of the graph on several threads: the loop that every worker runs.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

use crossbeam_deque::Steal;
use crossbeam_utils::CachePadded;

use crate::chunk::{Chunk, Splitter, first_chunk_end};
use crate::cpu_clock::CpuClock;
use crate::gate::{Gate, Help};
use crate::graph::Kind;
use crate::sync::{AtomicBool, AtomicUsize, Patience, fence};
use crate::worker_slot::{DEQUE_CAPACITY, Task, WorkerContext, WorkerSlot};
use crate::{Executor, Graph, Jobs, NodeId, Ticket, Worker};

/// The most tickets that a worker posts at once. Each helper calls further helpers, so that no
/// thread pays for waking them all.
const TICKETS_AT_ONCE: usize = 2;
const NO_NODE: usize = usize::MAX;

/// How far a node has come in this frame.
#[derive(Default)]
pub(crate) struct Progress {
    dependencies_left: AtomicUsize,
    items_left: AtomicUsize,
    /// The link in the list of nodes that wait for the caller.
    next_for_caller: AtomicUsize,
}

/// The signals that idle workers poll. They change seldom, so they have a cache line to themselves.
pub(crate) struct Signals {
    /// Every node is done, or a job has panicked.
    over: AtomicBool,
    /// The first of the nodes that wait for the caller.
    for_caller: AtomicUsize,
    hungry: AtomicUsize,
    active_helpers: AtomicUsize,
}

impl Signals {
    #[inline]
    pub fn new() -> CachePadded<Self> {
        CachePadded::new(Self {
            over: AtomicBool::new(false),
            for_caller: AtomicUsize::new(NO_NODE),
            hungry: AtomicUsize::new(0),
            active_helpers: AtomicUsize::new(0),
        })
    }
}

pub(crate) struct Frame<'a, 'f, J> {
    pub graph: &'a Graph,
    pub jobs: &'a J,
    pub executor: &'a dyn Executor,
    pub gate: &'a Arc<Gate>,
    /// The caller's slot, then one for each helper allowed.
    pub slots: &'f [WorkerSlot],
    pub progress: &'a [Progress],
    pub clock: &'a CpuClock,
    pub caller_patience: Patience,
    pub helper_patience: Patience,
    pub nodes_left: CachePadded<AtomicUsize>,
    pub signals: CachePadded<Signals>,
}

impl<'f, J: Jobs<'f>> Help for Frame<'_, 'f, J> {
    fn help(&self) {
        let signals = &self.signals;
        while !signals.over.load(Relaxed) {
            let claim = |&index: &usize| !self.slots[index].taken.swap(true, Acquire);
            let Some(index) = (1..self.slots.len()).find(claim) else {
                return;
            };
            let entered = self.clock.now();
            self.clock.enter(entered);
            signals.active_helpers.fetch_add(1, Relaxed);
            // SAFETY: we took the slot, and acquired what its last holder did.
            unsafe {
                self.work_at(index, |context| {
                    context.entered.get_or_insert(entered);
                });
            }
            self.clock.leave(self.clock.now());
            self.slots[index].taken.store(false, Release);
            signals.active_helpers.fetch_sub(1, Relaxed);
            // Work that was offered while this helper still counted as active brought no ticket, so
            // look for work once more.
            fence(SeqCst);
            if !self.has_spare_work() {
                return;
            }
        }
    }
}

impl<'f, J: Jobs<'f>> Frame<'_, 'f, J> {
    /// Runs the frame to its end, or to its first panic, and joins the helpers.
    ///
    /// # Safety
    /// The frame must have its gate and its slots to itself.
    pub unsafe fn run(&self) {
        for (node, progress) in self.graph.nodes().zip(self.progress) {
            progress
                .dependencies_left
                .store(self.graph.node(node).dependencies, Relaxed);
        }
        let seed = |context: &mut WorkerContext| {
            let roots = self
                .graph
                .nodes()
                .rev()
                .filter(|&node| self.graph.node(node).dependencies == 0);
            context.ready.extend(roots);
        };
        // SAFETY: nobody else opens this gate, and helpers never take slot 0.
        unsafe {
            self.gate
                .open_during(self, self.caller_patience, || self.work_at(0, seed))
        }
    }

    /// # Safety
    /// This thread must hold slot `index`.
    unsafe fn work_at(&self, index: usize, begin: impl FnOnce(&mut WorkerContext)) {
        let work = |context: &mut WorkerContext, arena| {
            context.used = true;
            begin(context);
            let worker = Worker {
                index,
                arena,
                clock: self.clock,
            };
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.work(context, &worker))) {
                context.panic = Some(panic);
                self.end();
            }
        };
        // SAFETY: our caller holds the slot.
        unsafe { self.slots[index].occupy(work) }
    }

    fn work(&self, context: &mut WorkerContext, worker: &Worker<'f>) {
        while !self.signals.over.load(Relaxed) {
            self.start_ready_nodes(context);
            let Some(task) = self
                .own_task(context, worker.index)
                .or_else(|| self.search(context, worker.index))
            else {
                return;
            };
            self.run_task(task, context, worker);
        }
    }

    fn run_task(
        &self,
        Task { node, items }: Task,
        context: &mut WorkerContext,
        worker: &Worker<'f>,
    ) {
        let give = |items: Range<usize>| {
            // Hungry workers take the queued chunks first, so split only if there are none.
            let needed = context.deque.is_empty();
            if needed {
                context.deque.push(Task { node, items });
                context.asked_for_help.set(
                    context
                        .asked_for_help
                        .get()
                        .or_else(|| Some(self.clock.now())),
                );
                self.offer(1);
            }
            needed
        };
        let splitter = Some(Splitter {
            hungry: &self.signals.hungry,
            give: &give,
        });
        let done = context.log.run_chunk(
            self.graph,
            self.jobs,
            node,
            Chunk { items, splitter },
            worker,
        );
        if self.progress[node.index()]
            .items_left
            .fetch_sub(done, AcqRel)
            == done
        {
            self.finish_node(node, context);
        }
    }

    fn finish_node(&self, node: NodeId, context: &mut WorkerContext) {
        // In reverse, so that the earliest node comes off the stack first.
        for &dependent in self.graph.node(node).dependents.iter().rev() {
            if self.progress[dependent.index()]
                .dependencies_left
                .fetch_sub(1, AcqRel)
                == 1
            {
                context.ready.push(dependent);
            }
        }
        if self.nodes_left.fetch_sub(1, Relaxed) == 1 {
            self.end();
        }
    }

    /// Ends the frame. This orders no memory: the caller sees the helpers' writes through the gate,
    /// when they leave.
    fn end(&self) {
        self.signals.over.store(true, Relaxed);
        self.gate.wake_caller();
    }

    /// Turns the nodes that this worker made ready into chunks, and offers all chunks but one to
    /// other workers.
    fn start_ready_nodes(&self, context: &mut WorkerContext) {
        let mut queued = false;
        while let Some(node) = context.ready.pop() {
            let kind = self.graph.node(node).kind;
            let items = if kind == Kind::Parallel {
                self.jobs.items(node)
            } else {
                1
            };
            self.progress[node.index()].items_left.store(items, Relaxed);
            if kind == Kind::OnCaller {
                self.send_to_caller(node);
            } else if items == 0 {
                self.finish_node(node, context);
            } else {
                queued |= self.divide(node, items, context);
            }
        }
        while !context.overflow.is_empty() && context.deque.len() < DEQUE_CAPACITY {
            context
                .deque
                .push(context.overflow.pop().expect("not empty"));
            queued = true;
        }
        if queued {
            context
                .asked_for_help
                .set(context.asked_for_help.get().or(Some(context.log.now)));
            if self.offer(context.deque.len()) {
                // Waking a thread is slow, and must not count as part of the next chunk's time.
                context.log.now = self.clock.now();
            }
        }
    }

    /// Divides a node into chunks of equal cost, and returns whether any went into the deque.
    /// Chunks split on demand, so one chunk for each worker is enough.
    fn divide(&self, node: NodeId, items: usize, context: &mut WorkerContext) -> bool {
        let room = DEQUE_CAPACITY.saturating_sub(context.deque.len())
            + usize::from(context.next.is_none());
        let mut parts = self.slots.len().min(items).min(room);
        if parts == 0 {
            context.overflow.push(Task {
                node,
                items: 0..items,
            });
            return false;
        }
        let (mut start, mut queued) = (0, false);
        while start < items {
            let end = first_chunk_end(start..items, parts, |item| {
                self.jobs.cost_before(node, item)
            });
            let task = Task {
                node,
                items: start..end,
            };
            if context.next.is_none() {
                context.next = Some(task);
            } else {
                context.deque.push(task);
                queued = true;
            }
            start = end;
            parts -= 1;
        }
        queued
    }

    /// Calls for workers to take `chunks` queued chunks, and says whether it posted a ticket.
    fn offer(&self, chunks: usize) -> bool {
        self.gate.wake_caller();
        let vacant =
            (self.slots.len() - 1).saturating_sub(self.signals.active_helpers.load(Relaxed));
        let wanted = vacant.min(chunks);
        let mut posted = false;
        for _ in 0..wanted.min(TICKETS_AT_ONCE) {
            if !self.gate.reserve_ticket(wanted) {
                break;
            }
            self.executor.spawn(Ticket::reserved(self.gate));
            posted = true;
        }
        posted
    }

    fn send_to_caller(&self, node: NodeId) {
        let link = &self.progress[node.index()].next_for_caller;
        let _ = self
            .signals
            .for_caller
            .fetch_update(Release, Relaxed, |first| {
                link.store(first, Relaxed);
                Some(node.index())
            });
        self.gate.wake_caller();
    }

    /// Only the caller takes from this list, and a node joins it once, so a link cannot go stale.
    fn take_for_caller(&self) -> Option<Task> {
        let unlink = |first: usize| {
            (first != NO_NODE).then(|| self.progress[first].next_for_caller.load(Relaxed))
        };
        let first = self
            .signals
            .for_caller
            .fetch_update(Acquire, Acquire, unlink)
            .ok()?;
        Some(Task {
            node: NodeId(first as u32),
            items: 0..1,
        })
    }

    fn own_task(&self, context: &mut WorkerContext, index: usize) -> Option<Task> {
        context
            .next
            .take()
            .or_else(|| {
                if index == 0 {
                    self.take_for_caller()
                } else {
                    None
                }
            })
            .or_else(|| context.deque.pop())
            .or_else(|| context.overflow.pop())
    }

    /// Looks for other workers' chunks. The caller looks until the frame is over; a helper gives
    /// up soon, and its thread goes back to the executor.
    fn search(&self, context: &mut WorkerContext, index: usize) -> Option<Task> {
        let signals = &self.signals;
        let over = || signals.over.load(Relaxed);
        let task = loop {
            if over() {
                return None;
            }
            if index == 0
                && let Some(task) = self.take_for_caller()
            {
                break task;
            }
            if let Some(task) = self.steal(index) {
                context.steals += 1;
                break task;
            }
            if !context.hungry {
                context.hungry = true;
                signals.hungry.fetch_add(1, Relaxed);
            }
            let news = || over() || self.has_spare_work();
            if index == 0 {
                let news = || news() || signals.for_caller.load(Relaxed) != NO_NODE;
                self.gate.wait_until(self.caller_patience, news);
            } else if !self.helper_patience.poll(news) {
                return None;
            }
        };
        if std::mem::take(&mut context.hungry) {
            signals.hungry.fetch_sub(1, Relaxed);
        }
        context.log.now = self.clock.now();
        Some(task)
    }

    fn steal(&self, thief: usize) -> Option<Task> {
        let victims = self.slots[thief + 1..].iter().chain(&self.slots[..thief]);
        for WorkerSlot { stealer, .. } in victims {
            while !stealer.is_empty() {
                if let Steal::Success(task) = stealer.steal() {
                    let left = stealer.len();
                    if left > 0 {
                        self.offer(left);
                    }
                    return Some(task);
                }
            }
        }
        None
    }

    fn has_spare_work(&self) -> bool {
        self.slots.iter().any(|slot| !slot.stealer.is_empty())
    }
}
