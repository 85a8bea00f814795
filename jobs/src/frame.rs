//! One run of the graph on several threads: the loop that every worker runs.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

use crossbeam_deque::Steal;
use crossbeam_utils::CachePadded;

use crate::chunk::{Chunk, Sharing, first_cut};
use crate::cpu_clock::CpuClock;
use crate::gate::{Gate, Help};
use crate::graph::Kind;
use crate::seat::{DEQUE_CAPACITY, Desk, Seat, Task};
use crate::sync::{AtomicBool, AtomicUsize, Patience, fence};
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
    seated_helpers: AtomicUsize,
}

impl Signals {
    #[inline]
    pub fn new() -> CachePadded<Self> {
        CachePadded::new(Self {
            over: AtomicBool::new(false),
            for_caller: AtomicUsize::new(NO_NODE),
            hungry: AtomicUsize::new(0),
            seated_helpers: AtomicUsize::new(0),
        })
    }
}

pub(crate) struct Frame<'a, 'f, J> {
    pub graph: &'a Graph,
    pub jobs: &'a J,
    pub executor: &'a dyn Executor,
    pub gate: &'a Arc<Gate>,
    /// The caller's seat, then one for each helper allowed.
    pub seats: &'f [Seat],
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
            let claim = |&index: &usize| !self.seats[index].taken.swap(true, Acquire);
            let Some(index) = (1..self.seats.len()).find(claim) else {
                return;
            };
            let entered = self.clock.now();
            self.clock.enter(entered);
            signals.seated_helpers.fetch_add(1, Relaxed);
            // SAFETY: we took the slot, and acquired what its last holder did.
            unsafe {
                self.work_at(index, |desk| {
                    desk.entered.get_or_insert(entered);
                });
            }
            self.clock.leave(self.clock.now());
            self.seats[index].taken.store(false, Release);
            signals.seated_helpers.fetch_sub(1, Relaxed);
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
    /// The frame must have its gate and its seats to itself.
    pub unsafe fn run(&self) {
        for (node, progress) in self.graph.nodes().zip(self.progress) {
            progress
                .dependencies_left
                .store(self.graph.node(node).dependencies, Relaxed);
        }
        let seed = |desk: &mut Desk| {
            let roots = self
                .graph
                .nodes()
                .rev()
                .filter(|&node| self.graph.node(node).dependencies == 0);
            desk.ready.extend(roots);
        };
        // SAFETY: nobody else opens this gate, and helpers never take seat 0.
        unsafe {
            self.gate
                .open_during(self, self.caller_patience, || self.work_at(0, seed))
        }
    }

    /// # Safety
    /// This thread must hold seat `index`.
    unsafe fn work_at(&self, index: usize, begin: impl FnOnce(&mut Desk)) {
        let work = |desk: &mut Desk, arena| {
            desk.used = true;
            begin(desk);
            let worker = Worker {
                index,
                arena,
                clock: self.clock,
            };
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.work(desk, &worker))) {
                desk.panic = Some(panic);
                self.end();
            }
        };
        // SAFETY: our caller holds the seat.
        unsafe { self.seats[index].occupy(work) }
    }

    fn work(&self, desk: &mut Desk, worker: &Worker<'f>) {
        while !self.signals.over.load(Relaxed) {
            self.start_ready_nodes(desk);
            let Some(task) = self
                .own_task(desk, worker.index)
                .or_else(|| self.search(desk, worker.index))
            else {
                return;
            };
            self.run_task(task, desk, worker);
        }
    }

    fn run_task(&self, Task { node, items }: Task, desk: &mut Desk, worker: &Worker<'f>) {
        let give = |items: Range<usize>| {
            // Hungry workers take the queued chunks first, so split only if there are none.
            let needed = desk.deque.is_empty();
            if needed {
                desk.deque.push(Task { node, items });
                desk.asked_for_help
                    .set(desk.asked_for_help.get().or_else(|| Some(self.clock.now())));
                self.offer(1);
            }
            needed
        };
        let sharing = Some(Sharing {
            hungry: &self.signals.hungry,
            give: &give,
        });
        let done = desk.log.run_chunk(
            self.graph,
            self.jobs,
            node,
            Chunk { items, sharing },
            worker,
        );
        if self.progress[node.index()]
            .items_left
            .fetch_sub(done, AcqRel)
            == done
        {
            self.finish_node(node, desk);
        }
    }

    fn finish_node(&self, node: NodeId, desk: &mut Desk) {
        // In reverse, so that the earliest node comes off the stack first.
        for &dependent in self.graph.node(node).dependents.iter().rev() {
            if self.progress[dependent.index()]
                .dependencies_left
                .fetch_sub(1, AcqRel)
                == 1
            {
                desk.ready.push(dependent);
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
    fn start_ready_nodes(&self, desk: &mut Desk) {
        let mut queued = false;
        while let Some(node) = desk.ready.pop() {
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
                self.finish_node(node, desk);
            } else {
                queued |= self.cut(node, items, desk);
            }
        }
        while !desk.overflow.is_empty() && desk.deque.len() < DEQUE_CAPACITY {
            desk.deque.push(desk.overflow.pop().expect("not empty"));
            queued = true;
        }
        if queued {
            desk.asked_for_help
                .set(desk.asked_for_help.get().or(Some(desk.log.now)));
            if self.offer(desk.deque.len()) {
                // Waking a thread is slow, and must not count as part of the next chunk's time.
                desk.log.now = self.clock.now();
            }
        }
    }

    /// Divides a node into chunks of equal cost, and returns whether any went into the deque.
    /// Chunks split on demand, so one chunk for each worker is enough.
    fn cut(&self, node: NodeId, items: usize, desk: &mut Desk) -> bool {
        let room =
            DEQUE_CAPACITY.saturating_sub(desk.deque.len()) + usize::from(desk.next.is_none());
        let mut parts = self.seats.len().min(items).min(room);
        if parts == 0 {
            desk.overflow.push(Task {
                node,
                items: 0..items,
            });
            return false;
        }
        let (mut start, mut queued) = (0, false);
        while start < items {
            let end = first_cut(start..items, parts, |item| {
                self.jobs.cost_before(node, item)
            });
            let task = Task {
                node,
                items: start..end,
            };
            if desk.next.is_none() {
                desk.next = Some(task);
            } else {
                desk.deque.push(task);
                queued = true;
            }
            (start, parts) = (end, parts - 1);
        }
        queued
    }

    /// Calls for workers to take `chunks` queued chunks, and says whether it posted a ticket.
    fn offer(&self, chunks: usize) -> bool {
        self.gate.wake_caller();
        let vacant =
            (self.seats.len() - 1).saturating_sub(self.signals.seated_helpers.load(Relaxed));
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

    fn own_task(&self, desk: &mut Desk, index: usize) -> Option<Task> {
        desk.next
            .take()
            .or_else(|| {
                if index == 0 {
                    self.take_for_caller()
                } else {
                    None
                }
            })
            .or_else(|| desk.deque.pop())
            .or_else(|| desk.overflow.pop())
    }

    /// Looks for other workers' chunks. The caller looks until the frame is over; a helper gives
    /// up soon, and its thread goes back to the executor.
    fn search(&self, desk: &mut Desk, index: usize) -> Option<Task> {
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
                desk.steals += 1;
                break task;
            }
            if !desk.hungry {
                desk.hungry = true;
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
        if std::mem::take(&mut desk.hungry) {
            signals.hungry.fetch_sub(1, Relaxed);
        }
        desk.log.now = self.clock.now();
        Some(task)
    }

    fn steal(&self, thief: usize) -> Option<Task> {
        let victims = self.seats[thief + 1..].iter().chain(&self.seats[..thief]);
        for Seat { stealer, .. } in victims {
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
        self.seats.iter().any(|seat| !seat.stealer.is_empty())
    }
}
