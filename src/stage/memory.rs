//! Reserving memory in every module, after checking that the system will grant it.

use super::Stage;
use crate::budget::Schedule;
use crate::definition::{Definition, Tiers};
use crate::error::Result;
use crate::instances::{Capacity, Instances, PAGE, Sizing};
use crate::limits;
use crate::logic::{LogicPage, LogicSegment};
use crate::math::Quad;
use crate::mutex::exclusive;
use crate::output::{Output, PoolSizes, SNAPSHOT_PLANES, SnapshotReader};
use crate::visibility::Visibility;
use animstage_jobs::{Executor, Scheduler};
use bumpalo::Bump;
use std::ops::{AddAssign, SubAssign};

/// The bytes of one page across all modules, with its entries in their lists. The records, whose
/// size depends on the definition, are extra.
const PAGE_BYTES: usize = Instances::PAGE_BYTES
    + Visibility::PAGE_BYTES
    + Schedule::PAGE_BYTES
    + LogicSegment::PAGE_BYTES
    + 256;

fn slot_bytes(definition: &Definition, slots: usize) -> usize {
    (slots.saturating_mul(LogicPage::bytes_per_slot(definition)))
        .saturating_add(slots.div_ceil(PAGE).saturating_mul(PAGE_BYTES))
}

/// What the lists that serve all kinds must have room for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    instances: usize,
    in_view: usize,
    events: usize,
}

impl Totals {
    fn new(definition: &Definition, capacity: Capacity) -> Self {
        Self {
            instances: capacity.instances,
            in_view: match definition.0.shared {
                Some(_) => capacity.instances,
                None => capacity.private_poses(),
            },
            events: capacity.events,
        }
    }

    pub(super) fn of(instances: &Instances, kind: usize) -> Self {
        Self::new(instances.definition(kind), instances.kind(kind).capacity)
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.instances += other.instances;
        self.in_view += other.in_view;
        self.events += other.events;
    }
}

impl SubAssign for Totals {
    fn sub_assign(&mut self, other: Self) {
        self.instances -= other.instances;
        self.in_view -= other.in_view;
        self.events -= other.events;
    }
}

impl Stage {
    /// Returns an error if `capacity` is past a limit, or if the system would refuse its memory.
    /// `kind` is a kind that already has `definition`, or `None` for a new kind.
    pub(super) fn check_reservation(
        &mut self,
        kind: Option<usize>,
        definition: &Definition,
        tiers: &Tiers,
        capacity: Capacity,
    ) -> Result<()> {
        let own = match kind {
            Some(kind) => {
                let more = capacity.instances - self.instances.kind(kind).capacity.instances;
                (self.output.memory)
                    .missing_bytes(Some(kind), definition, PoolSizes::new(capacity, tiers))
                    .saturating_add(slot_bytes(definition, more))
            }
            None => self.kind_bytes(definition, tiers, capacity),
        };
        self.check_memory(kind, definition, capacity, own)
    }

    /// Checks the memory for a reload. The new definition needs all of its memory afresh, since the
    /// old definition's is held until the instances have been carried over.
    pub(super) fn check_reload(&mut self, kind: usize, definition: &Definition) -> Result<()> {
        let capacity = self.instances.kind(kind).capacity;
        let own = self.kind_bytes(definition, definition.tiers(), capacity);
        self.check_memory(Some(kind), definition, capacity, own)
    }

    /// The memory that a kind has to itself.
    fn kind_bytes(&self, definition: &Definition, tiers: &Tiers, capacity: Capacity) -> usize {
        (self.output.memory)
            .missing_bytes(None, definition, PoolSizes::new(capacity, tiers))
            .saturating_add(slot_bytes(definition, capacity.instances))
    }

    /// Checks the limits, and that the system would grant the `own` bytes that the kind lacks
    /// together with the growth of the lists that serve all kinds.
    fn check_memory(
        &mut self,
        kind: Option<usize>,
        definition: &Definition,
        capacity: Capacity,
        own: usize,
    ) -> Result<()> {
        let mut totals = self.totals;
        kind.inspect(|kind| totals -= Totals::of(&self.instances, *kind));
        limits::check(
            "instances",
            totals.instances.saturating_add(capacity.instances),
            limits::INSTANCES,
        )?;
        limits::check("reserved events", capacity.events, limits::EVENTS)?;
        let (rig, graph) = (&definition.0.rig, &definition.0.graph);
        let poses = capacity
            .private_poses()
            .saturating_mul(rig.buffer_len() * size_of::<Quad>());
        let records = capacity
            .instances
            .saturating_mul(graph.record_len() * size_of::<u64>());
        check_reserved(poses, records, self.output.memory.address_bytes())?;

        totals += Totals::new(definition, capacity);
        let pages =
            self.instances.page_limit() + (totals.instances - self.totals.instances).div_ceil(PAGE);
        let scratch = self.workers() * 2 * super::frame::scratch_bytes(definition);
        let mut sizing = Sizing::Estimate(own.saturating_add(scratch));
        self.size_lists(totals, pages, &mut sizing);
        limits::check_available(
            "the instances, their poses and their events",
            sizing.estimate(),
        )
    }

    /// Gives `kind` a `capacity` that has been checked, and that is at least its present capacity.
    pub(super) fn raise_capacity(&mut self, kind: usize, capacity: Capacity) {
        let data = self.instances.kind(kind);
        let (definition, missing) = (
            self.instances.definition(kind).clone(),
            capacity.instances - data.capacity.instances,
        );
        self.totals -= Totals::of(&self.instances, kind);
        self.instances.add_slots(kind, missing, |page, len| {
            self.logic.add_page(page, len, &definition);
            self.visibility.set_model(page, definition.model());
            self.schedule.add_page(page);
        });
        self.instances.kind_mut(kind).set_capacity(capacity);
        self.totals += Totals::new(&definition, capacity);
        self.saved.record.clear();
        self.saved.record.reserve(definition.0.graph.record_len());
        self.fill_pools(kind);
        self.resize_lists();
    }

    pub(super) fn remove_empty_pages(&mut self, kind: usize) {
        self.instances.remove_empty_pages(kind, |page| {
            self.logic.remove_page(page);
            self.visibility.remove_page(page);
            self.schedule.remove_page(page);
        });
    }

    pub(super) fn pool_sizes(&self, kind: usize) -> PoolSizes {
        PoolSizes::new(self.instances.kind(kind).capacity, self.lod.tiers(kind))
    }

    pub(super) fn fill_pools(&mut self, kind: usize) {
        self.output.memory.fill(kind, self.pool_sizes(kind));
    }

    /// Moves all poses to new buffers with this many `planes`. If `reserves` is set, the buffers
    /// have room for the kinds' capacities, and otherwise only for the present poses. Returns an
    /// error unless the system would grant the buffers and `more_bytes` besides.
    pub(super) fn move_poses(
        &mut self,
        planes: usize,
        reserves: bool,
        more_bytes: usize,
    ) -> Result<()> {
        let wanted =
            |kind| self.instances.kind(kind).capacity.private_poses() * usize::from(reserves);
        let bytes = self.output.memory.new_store_bytes(planes, wanted);
        limits::check_available("the poses", bytes.saturating_add(more_bytes))?;
        for entry in 0..self.output.slots.len() {
            if self.output.slots[entry].output.is_in_host_memory {
                self.output.clear(entry);
                self.schedule.restart(entry);
            }
        }
        (self.output).move_poses(planes, wanted, self.logic.timeline.frame + 1);
        Ok(())
    }

    /// The most threads that a frame may have, the caller included.
    fn workers(&self) -> usize {
        self.scheduler
            .workers()
            .max(self.executor.threads().saturating_add(1).min(4096))
    }

    /// Resizes the lists that serve all kinds, after a change to the kinds or the executor.
    pub(super) fn resize_lists(&mut self) {
        self.size_lists(
            self.totals,
            self.instances.page_limit(),
            &mut Sizing::Amortized,
        );
    }

    /// Sizes the lists and arenas that serve all kinds, so that no frame within the capacities
    /// allocates.
    pub(super) fn size_lists(&mut self, mut totals: Totals, pages: usize, sizing: &mut Sizing) {
        totals.in_view = totals.in_view.max(self.most_in_view.min(totals.instances));
        let (workers, kinds) = (self.workers(), self.instances.kind_limit());
        self.logic.reserve(pages, totals.events, workers, sizing);
        self.visibility
            .reserve(pages, totals.instances, totals.in_view, sizing);
        self.saved.reserve(kinds, pages, sizing);
        self.lod.reserve(kinds, totals.in_view, sizing);
        self.schedule.reserve(totals.in_view, sizing);
        self.output.reserve(pages, totals.in_view, sizing);
        self.requests
            .reserve(kinds, totals.in_view, self.naive, sizing);

        let needed = self.requests.worker_arena_bytes();
        match sizing.resize(self.arena_bytes, needed, workers) {
            // A scheduler's arenas only grow.
            Some(bytes) if bytes < self.arena_bytes => {
                self.scheduler = Scheduler::new(super::frame::graph(), workers, bytes);
                self.arena_bytes = bytes;
            }
            Some(bytes) => self.arena_bytes = bytes,
            None => {}
        }
        self.scheduler.reserve(workers, self.arena_bytes);
        let contexts = exclusive(&mut self.contexts);
        if contexts.allocated_bytes() < super::frame::context_bytes(workers) {
            *contexts = Bump::with_capacity(super::frame::context_bytes(workers));
        }
    }

    /// Starts publishing every frame's poses to one other thread. The new reader replaces any
    /// earlier reader. No palette is copied: instead, each kind reserves four times its pose
    /// memory, and all poses get new [offsets](crate::Pose::offset).
    ///
    /// If the system refuses that memory, nothing is reserved, and frames allocate as they go. Use
    /// [`Self::try_snapshots`] to get an error instead.
    pub fn snapshots(&mut self) -> SnapshotReader {
        self.try_snapshots().unwrap_or_else(|_| {
            if self.move_poses(SNAPSHOT_PLANES, false, 0).is_err() {
                // There is no room even for the present poses, so the next frame makes them again.
                for entry in 0..self.output.slots.len() {
                    self.output.clear(entry);
                    self.schedule.restart(entry);
                }
                (self.output).move_poses(SNAPSHOT_PLANES, |_| 0, self.logic.timeline.frame + 1);
            }
            self.output.start_snapshots()
        })
    }

    /// As [`Self::snapshots`], but if the system refuses the memory, this returns an error and
    /// changes nothing.
    pub fn try_snapshots(&mut self) -> Result<SnapshotReader> {
        let lists = Output::snapshot_bytes(self.totals.in_view);
        (self.move_poses(SNAPSHOT_PLANES, true, lists))
            .map_err(|error| error.within("snapshots"))?;
        let reader = self.output.start_snapshots();
        self.resize_lists();
        Ok(reader)
    }
}

/// Checks the bytes that a kind reserves for its `poses` and `records`, on a stage whose kinds
/// already have `earlier_poses`.
fn check_reserved(poses: usize, records: usize, earlier_poses: usize) -> Result<()> {
    limits::check(
        "MiB for a kind's instances and poses",
        poses.saturating_add(records) >> 20,
        limits::RESERVED_MEBIBYTES,
    )?;
    limits::check(
        "MiB for the poses of all kinds",
        earlier_poses.saturating_add(poses) >> 20,
        limits::POSE_MEBIBYTES,
    )
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use super::*;

    /// No test can afford to reserve this much.
    #[test]
    fn reservations_reach_their_limits_and_no_further() {
        let (mebibyte, gibibyte) = (1 << 20, 1 << 30);
        assert_eq!(
            check_reserved(3 * gibibyte, gibibyte, 29 * gibibyte),
            Ok(())
        );
        for (records, earlier_poses, cause) in [
            (gibibyte + mebibyte, 0, "limit of 4096"),
            (0, 29 * gibibyte + mebibyte, "limit of 32768"),
            (0, usize::MAX, "limit of 32768"),
        ] {
            let error = check_reserved(3 * gibibyte, records, earlier_poses).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
