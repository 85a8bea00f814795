//! One frame, as a graph of jobs.
//!
//! ```text
//! commands ─┬─► significance ─┬─► budget fit ─► select ─► pose bands ─► join ─► event flush
//!           └─► advance ──────┘
//! ```
//!
//! The jobs borrow the stage's columns through cells that check, and never wait: the graph's
//! edges are what keeps two writers apart.

mod advance;
mod evaluate;
mod memory;
mod rank;
mod select;
mod sharing;
mod tally;
mod update;
mod work;

pub(super) use memory::Memory;

use super::clock::Meter;
use super::events::{Event, Events};
use super::kind::KindData;
use super::page::{Canvas, Logic, Sight};
use super::sender::Mailbox;
use crate::budget::ladder::Probes;
use crate::budget::{Budget, CostModel, Fit};
use crate::math::Backend;
use crate::significance::View;
use crate::time::Timeline;
use animstage_jobs::{Chunk, Graph, Jobs, NodeId, Worker};
use atomic_refcell::AtomicRefCell;
use crossbeam_utils::CachePadded;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use tally::Tally;
use work::{Band, Entry, Run};

#[derive(Clone, Copy, Debug)]
enum Job {
    Commands,
    Significance,
    Advance,
    Fit,
    Select,
    Chunk,
    Pose(Band),
    Join,
    Flush,
}

/// By node, in the order that [`graph`] makes them.
const JOBS: [Job; 13] = [
    Job::Commands,
    Job::Significance,
    Job::Advance,
    Job::Fit,
    Job::Select,
    Job::Chunk,
    Job::Pose(Band::Required),
    Job::Pose(Band::Overdue),
    Job::Pose(Band::Greater),
    Job::Pose(Band::Lesser),
    Job::Pose(Band::Attached),
    Job::Join,
    Job::Flush,
];

pub(super) fn graph() -> Graph {
    let mut graph = Graph::builder();
    let commands = graph.on_caller("commands", &[]);
    let significance = graph.parallel("significance", &[commands]);
    let advance = graph.parallel("advance", &[commands]);
    let fit = graph.single("budget fit", &[significance, advance]);
    let select = graph.parallel("select", &[fit]);
    let mut last = graph.single("plan chunks", &[select]);
    for band in [
        "pose required",
        "pose overdue",
        "pose greater",
        "pose lesser",
        "pose attached",
    ] {
        last = graph.parallel(band, &[last]);
    }
    let join = graph.single("join", &[last]);
    graph.on_caller("event flush", &[join]);
    graph.build()
}

/// One page, lent to the frame.
struct LentPage<'f> {
    index: usize,
    kind: &'f KindData,
    sight: AtomicRefCell<&'f mut Sight>,
    logic: AtomicRefCell<&'f mut Logic>,
    /// Selection takes these, and hands them out one by one.
    canvases: AtomicRefCell<&'f mut [Canvas]>,
    put_off: &'f [AtomicU64],
    /// The worker whose buffer has the page's events, and where.
    fired: AtomicRefCell<(usize, Range<usize>)>,
    runs: AtomicRefCell<&'f [Run<'f>]>,
}

/// What one worker keeps for the frame.
struct Desk<'f> {
    events: &'f mut Vec<Event>,
    scratch: Option<evaluate::Scratch<'f>>,
    tally: Tally,
}

/// What the fit decides, and the memory that it does so in.
struct Decision<'f> {
    fit: &'f mut Fit,
    probes: &'f mut Vec<Probes>,
    floor: &'f mut sharing::Floor,
}

struct Frame<'f> {
    backend: Backend,
    timeline: Timeline,
    number: u64,
    views: &'f [View],
    camera_cut: bool,
    preview: bool,
    budget: Budget,
    costs: CostModel,
    meter: Meter<'f>,
    threads: usize,
    run_len: usize,
    /// The instances in view, and the floor of private poses, on the frame before.
    last_in_view: u32,
    last_floor: f32,
    scratch_size: evaluate::ScratchSize,

    driver: Option<&'f dyn super::Driver>,
    kinds: &'f [KindData],
    pages: &'f [LentPage<'f>],
    mailboxes: &'f [Arc<Mailbox>],
    desks: &'f [CachePadded<AtomicRefCell<Desk<'f>>>],
    decision: AtomicRefCell<Decision<'f>>,
    bands: AtomicRefCell<[&'f [Entry<'f>]; Band::COUNT]>,
    /// Nanoseconds that the overdue band has taken.
    overdue_spent: AtomicU64,
    total: AtomicRefCell<Tally>,
    events: AtomicRefCell<&'f mut Events>,
}

impl<'f> Jobs<'f> for Frame<'f> {
    fn items(&self, node: NodeId) -> usize {
        match JOBS[node.index()] {
            Job::Pose(band) => self.bands.borrow()[band as usize].len(),
            _ => self.pages.len(),
        }
    }

    fn cost_before(&self, node: NodeId, item: usize) -> u64 {
        match (JOBS[node.index()], item.checked_sub(1)) {
            (Job::Pose(band), Some(last)) => self.bands.borrow()[band as usize][last].cost_so_far,
            _ => item as u64,
        }
    }

    fn run(&self, node: NodeId, chunk: &mut Chunk<'_>, worker: &Worker<'f>) {
        let desk = || self.desks[worker.index()].borrow_mut();
        match JOBS[node.index()] {
            Job::Commands => self.apply_mail(&mut desk().tally),
            Job::Significance => chunk.for_each(|page| self.rank(&self.pages[page])),
            Job::Advance => self.advance(chunk, worker.index(), &mut desk()),
            Job::Fit => self.fit(),
            Job::Select => self.select(chunk, worker, &mut desk().tally),
            Job::Chunk => self.plan_chunks(worker),
            Job::Pose(band) => self.pose(band, chunk, worker, &mut desk()),
            Job::Join => self
                .desks
                .iter()
                .for_each(|desk| self.total.borrow_mut().add(&desk.borrow().tally)),
            Job::Flush => self.flush_events(),
        }
    }
}

impl Frame<'_> {
    fn fit(&self) {
        let Decision { fit, probes, floor } = &mut *self.decision.borrow_mut();
        probes.clear();
        if self.budget.limit().is_some() {
            for page in self.pages {
                probes.extend_from_slice(&page.sight.borrow().probes);
            }
        }
        let rates = self
            .kinds
            .iter()
            .flat_map(|kind| kind.schedule.plans())
            .map(|plan| plan.windows[2].share());
        let slowest_rate = rates.filter(|rate| *rate > 0.0).fold(1.0, f32::min);
        fit.update(self.backend, self.budget, &self.costs, probes, slowest_rate);
        floor.update(self);
    }
}
