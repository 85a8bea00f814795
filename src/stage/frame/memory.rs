//! The memory that frames work in, sized whenever a capacity or the executor changes.

use super::evaluate::ScratchSize;
use super::sharing::Floor;
use super::{Desk, LentPage, work};
use crate::budget::ladder::Probes;
use crate::math::lanes::Row;
use crate::pose::Op;
use crate::stage::Stage;
use crate::stage::events::Event;
use crate::stage::kind::KindData;
use crate::stage::snapshot::Publisher;
use atomic_refcell::AtomicRefCell;
use bumpalo::Bump;
use crossbeam_utils::CachePadded;
use std::sync::Mutex;

/// For alignment, and for bumpalo's own records.
const ARENA_SLACK: usize = 1024;

#[derive(Debug, Default)]
pub(in crate::stage) struct Memory {
    /// Holds the frame's borrows of the columns. The mutex is never locked: it only lets the stage
    /// be `Sync`.
    pub(super) loans: Mutex<Bump>,
    loan_bytes: usize,
    /// By worker.
    pub(super) events: Vec<CachePadded<Vec<Event>>>,
    pub(super) probes: Vec<Probes>,
    pub(super) floor: Floor,
    pub(super) scratch_size: ScratchSize,
}

fn reserve_total<T>(list: &mut Vec<T>, total: usize) {
    list.reserve_exact(total.saturating_sub(list.len()));
}

impl Stage {
    /// Reserves all that a frame can need within the kinds' capacities.
    pub(in crate::stage) fn size_memory(&mut self) {
        let copies = if self.publisher.is_some() {
            Publisher::BUFFERS_PER_POSE
        } else {
            1
        };
        self.kinds
            .iter_mut()
            .for_each(|kind| kind.fill_pools(copies));
        self.scheduler
            .reserve(self.executor.threads().saturating_add(1), 0);
        let workers = self.scheduler.workers();
        let instances: usize = self.kinds.iter().map(KindData::instance_capacity).sum();
        let memory = &mut self.memory;

        let events: usize = self.kinds.iter().map(KindData::event_capacity).sum();
        memory.events.resize_with(workers, Default::default);
        memory
            .events
            .iter_mut()
            .for_each(|buffer| reserve_total(buffer, events));
        reserve_total(&mut self.events.delivered, events);
        reserve_total(&mut self.events.pending, events);
        reserve_total(
            &mut memory.probes,
            self.pages
                .iter()
                .map(|page| page.sight.probes.capacity())
                .sum(),
        );
        memory.floor.reserve(&self.kinds, instances);

        let scratch = ScratchSize::of(&self.kinds);
        memory.scratch_size = scratch;
        self.query_rows.resize(scratch.rows, Row::default());
        self.query_ops.resize(scratch.ops, Op::FILLER);
        let poses = self.kinds.iter().map(KindData::pose_capacity).sum();
        let lists = work::arena_bytes(
            instances,
            poses,
            self.pages.len(),
            work::run_len(self.naive),
        );
        self.scheduler
            .reserve(workers, scratch.bytes() + lists + ARENA_SLACK);

        let desks = workers * size_of::<CachePadded<AtomicRefCell<Desk>>>();
        let loan_bytes = self.pages.len() * size_of::<LentPage>() + desks + ARENA_SLACK;
        if loan_bytes > memory.loan_bytes {
            (memory.loans, memory.loan_bytes) =
                (Mutex::new(Bump::with_capacity(loan_bytes)), loan_bytes);
        }
    }
}
