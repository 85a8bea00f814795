//! One worker's slot in the scheduler, with its deque, its arena and its measurements.

use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

use bumpalo::Bump;
use crossbeam_utils::CachePadded;
use tracing::Span;

use crate::chunk::Chunk;
use crate::graph::Kind;
use crate::sync::{AtomicBool, Deque, Stealer, UnsafeCell};
use crate::{ChunkRecord, Graph, Jobs, NodeId, Worker};

/// crossbeam's deque reallocates when it holds more than this.
pub(crate) const DEQUE_CAPACITY: usize = 64;

/// A chunk that waits to run.
pub(crate) struct Task {
    pub node: NodeId,
    pub items: Range<usize>,
}

pub(crate) struct WorkerSlot {
    pub stealer: Stealer<Task>,
    pub taken: CachePadded<AtomicBool>,
    context: CachePadded<UnsafeCell<WorkerContext>>,
    /// The arena is not part of the context, because its slices stay borrowed after another thread
    /// has taken the slot.
    arena: CachePadded<Bump>,
}

// SAFETY: the context and the arena are `Send`, and their accessors demand one thread at a time.
unsafe impl Sync for WorkerSlot {}

impl WorkerSlot {
    pub fn new(graph: &Graph, arena_bytes: usize) -> Self {
        let nodes = graph.nodes().len();
        let deque = Deque::new_fifo();
        let stealer = deque.stealer();
        let context = WorkerContext {
            used: false,
            hungry: false,
            deque,
            next: None,
            overflow: Vec::with_capacity(nodes),
            ready: Vec::with_capacity(nodes),
            panic: None,
            entered: None,
            asked_for_help: Cell::new(None),
            steals: 0,
            log: Log {
                spans: graph
                    .nodes()
                    .map(|node| animstage_profiling::named_span(graph.name(node)))
                    .collect(),
                now: 0,
                chunks: 0,
                node_nanos: vec![0; nodes],
                timeline: Vec::with_capacity(64 + 16 * nodes),
            },
        };
        Self {
            stealer,
            taken: CachePadded::new(AtomicBool::new(false)),
            context: CachePadded::new(UnsafeCell::new(context)),
            arena: CachePadded::new(Bump::with_capacity(arena_bytes)),
        }
    }

    /// # Safety
    /// No other thread may use this slot's context or arena until `work` returns.
    #[inline]
    pub unsafe fn occupy<'f, R>(
        &'f self,
        work: impl FnOnce(&mut WorkerContext, &'f Bump) -> R,
    ) -> R {
        // SAFETY: our caller has the slot to itself.
        self.context
            .with_mut(|context| work(unsafe { &mut *context }, &self.arena))
    }

    /// # Safety
    /// Nobody may occupy the slot while the result lives.
    #[inline]
    pub unsafe fn context(&self) -> &WorkerContext {
        // SAFETY: nobody writes the context, by our caller's promise.
        self.context.with(|context| unsafe { &*context })
    }

    /// Forgets the last run.
    #[inline]
    pub fn reset(&mut self) {
        // SAFETY: we have the slot exclusively.
        if unsafe { self.occupy(|context, _| context.reset()) } {
            self.arena.reset();
        }
    }

    pub fn reserve_arena(&mut self, bytes: usize) {
        self.arena.reset();
        if self.arena.chunk_capacity() < bytes {
            *self.arena = Bump::with_capacity(bytes);
        }
    }
}

/// The state that only the thread in a slot touches.
pub(crate) struct WorkerContext {
    pub used: bool,
    /// Whether this worker is counted as hungry, which means that it has nothing to do. A helper
    /// that leaves stays counted, so that a long chunk still splits and calls the helper back.
    pub hungry: bool,
    pub deque: Deque<Task>,
    /// The chunk to run next, kept out of the deque so that a chain of nodes wakes nobody.
    pub next: Option<Task>,
    /// Chunks that did not fit in the deque: at most one for each node.
    pub overflow: Vec<Task>,
    /// Nodes whose last dependency this worker finished, and that it has yet to divide.
    pub ready: Vec<NodeId>,
    pub panic: Option<Box<dyn Any + Send>>,
    pub entered: Option<u64>,
    pub asked_for_help: Cell<Option<u64>>,
    pub steals: usize,
    pub log: Log,
}

impl WorkerContext {
    /// Forgets the last run. Returns whether the context had been used.
    #[inline]
    fn reset(&mut self) -> bool {
        if !self.used {
            return false;
        }
        // Only a panic leaves work behind.
        while !self.deque.is_empty() {
            self.deque.pop();
        }
        self.next = None;
        self.overflow.clear();
        self.ready.clear();

        self.used = false;
        self.hungry = false;
        self.entered = None;
        self.steals = 0;
        self.asked_for_help.set(None);
        self.log.now = 0;
        self.log.chunks = 0;
        self.log.node_nanos.fill(0);
        self.log.timeline.clear();
        true
    }
}

struct LoggedChunk {
    node: NodeId,
    time: Range<u64>,
    items: usize,
}

/// A worker's measurements. Times are nanoseconds since the frame began.
pub(crate) struct Log {
    spans: Vec<Span>,
    /// The latest reading of the clock. Back-to-back chunks share a reading, which costs more than
    /// the scheduling between them.
    pub now: u64,
    pub chunks: usize,
    pub node_nanos: Vec<u64>,
    timeline: Vec<LoggedChunk>,
}

impl Log {
    /// Runs all of `chunk` that is not given away, and returns how many items that was.
    #[inline]
    pub fn run_chunk<'f>(
        &mut self,
        graph: &Graph,
        jobs: &impl Jobs<'f>,
        node: NodeId,
        mut chunk: Chunk<'_>,
        worker: &Worker<'f>,
    ) -> usize {
        let first = chunk.items.start;
        let span = self.spans[node.index()].enter();
        loop {
            let before = chunk.items.start;
            jobs.run(node, &mut chunk, worker);
            if chunk.items.is_empty() || graph.node(node).kind != Kind::Parallel {
                break;
            }
            assert!(
                chunk.items.start > before,
                "the job of node `{}` returned without taking an item from its chunk",
                graph.name(node)
            );
        }
        drop(span);

        let items = chunk.items.end - first;
        let time = self.now..worker.clock().now();
        self.now = time.end;
        self.chunks += 1;
        self.node_nanos[node.index()] += time.end.saturating_sub(time.start);
        if self.timeline.len() < self.timeline.capacity() {
            self.timeline.push(LoggedChunk { node, time, items });
        }
        items
    }

    pub fn timeline(&self, worker: usize) -> impl Iterator<Item = ChunkRecord> {
        self.timeline.iter().map(
            move |&LoggedChunk {
                      node,
                      ref time,
                      items,
                  }| ChunkRecord {
                worker,
                node,
                start: Duration::from_nanos(time.start),
                end: Duration::from_nanos(time.end),
                items,
            },
        )
    }
}
