//! Who is in view, and how much each matters.
//!
//! An instance is in one of four places, and a frame reads only the first two:
//!
//! | Place | Who is there |
//! | --- | --- |
//! | in view | all that have a pose. `lod`, `budget` and `output` keep columns by the same entries |
//! | watched | out of view, but moved or was seen a short while ago |
//! | asleep | out of view and still; a spatial index finds the sleepers that a camera comes to see |
//! | parked | hidden by the host, or attached to an instance that is not in view |
//!
//! Commands only record what the host said. The frame moves instances between the places.

mod placement;
mod score;
mod sleepers;
mod transitions;
mod view;

pub(crate) use placement::Placement;
pub(crate) use score::InViewBlock;
pub(crate) use transitions::Change;
pub use view::View;

use crate::asset::Model;
use crate::error::Result;
use crate::graph::Site;
use crate::instances::{BLOCK, DenseTable, Instances, Sizing, Slot, blocks_ahead, whole_parts};
use crate::limits;
use crate::math::{Backend, BitSet, dispatch};
use glam::Vec3;
use placement::{Location, Placements};
use score::{InViewColumns, InViewFlags, WatchedColumns, WatchedFlags};
use sleepers::{Members, Sleepers};

/// How long an instance stays watched after it moved or was seen.
const FRAMES_BEFORE_SLEEP: u32 = 16;

/// A resting instance is scored once in this many frames.
const RESTING_FRAMES: usize = 4;

pub(crate) type InView = DenseTable<InViewColumns, InViewFlags>;

#[derive(Default)]
pub(crate) struct Visibility {
    views: Vec<View>,
    /// Whether the sleepers have yet to be tested against these views.
    views_changed: bool,
    ranks_all: bool,
    preview: bool,
    frame: u32,
    placements: Placements,
    /// The slots whose place the next frame must reconsider.
    changed: BitSet,
    pub(crate) in_view: InView,
    watched: DenseTable<WatchedColumns, WatchedFlags>,
    sleepers: Sleepers,
    /// The most instances that fall asleep on one frame.
    sleep_quota: usize,
}

impl Visibility {
    pub(crate) const PAGE_BYTES: usize = Placements::PAGE_BYTES;

    /// Adds `page`, or gives an existing page another model. After a change of model, each instance
    /// of the page must be [reconsidered](Self::reconsider).
    pub(crate) fn set_model(&mut self, page: usize, model: &Model) {
        self.placements.set_model(page, model);
    }

    pub(crate) fn remove_page(&mut self, page: usize) {
        self.placements.remove_page(page);
    }

    pub(crate) fn reserve(
        &mut self,
        pages: usize,
        instances: usize,
        in_view: usize,
        sizing: &mut Sizing,
    ) {
        if !matches!(sizing, Sizing::Estimate(_)) {
            self.changed.resize(pages);
        }
        sizing.list(&mut self.views, limits::VIEWS);
        self.in_view.reserve(in_view, sizing);
        self.watched.reserve(instances, sizing);
        self.sleepers.reserve(instances, sizing, |slot| {
            self.placements.set_location(slot, Location::Parked);
            self.changed.insert(slot.index());
        });
    }

    pub(crate) fn set_views(&mut self, views: &[View]) -> Result<()> {
        limits::check("views", views.len(), limits::VIEWS)?;
        views.iter().try_for_each(View::check)?;
        self.views_changed |= self.views != views;
        self.views.clear();
        self.views.extend_from_slice(views);
        Ok(())
    }

    pub(crate) fn views(&self) -> &[View] {
        &self.views
    }

    #[inline]
    pub(crate) fn placement(&self, slot: Slot) -> &Placement {
        self.placements.get(slot)
    }

    /// How high the first camera is above the ground.
    pub(crate) fn camera_height(&self) -> f32 {
        self.views.first().map_or(0.0, View::height)
    }

    /// Whether every instance counts as exempt.
    pub(crate) fn is_preview(&self) -> bool {
        self.preview
    }

    pub(crate) fn set_preview(&mut self, instances: &Instances, on: bool) {
        if std::mem::replace(&mut self.preview, on) != on {
            let slots = instances.kinds().flat_map(|kind| instances.slots_of(kind));
            slots.for_each(|slot| self.reconsider(slot));
        }
    }

    /// Makes the next frame decide afresh which place the instance belongs in.
    #[inline]
    pub(crate) fn reconsider(&mut self, slot: Slot) {
        self.changed.insert(slot.index());
    }

    pub(crate) fn spawn(&mut self, slot: Slot, position: Vec3) {
        *self.placements.get_mut(slot) = Placement {
            position,
            ..Placement::DEFAULT
        };
        self.reconsider(slot);
    }

    /// Removes an instance. If it was in view, this returns its entry, to which the last entry has
    /// now moved.
    pub(crate) fn despawn(&mut self, slot: Slot) -> Option<usize> {
        let entry = self.entry(slot);
        self.park(slot);
        self.changed.remove(slot.index());
        entry
    }

    /// The instance's entry, if it is in view.
    #[inline(always)]
    pub(crate) fn entry(&self, slot: Slot) -> Option<usize> {
        match self.placements.location(slot) {
            Location::InView(entry) => Some(entry),
            _ => None,
        }
    }

    /// Prefetches what [`Self::entry`] reads.
    #[inline]
    pub(crate) fn prefetch_entry(&self, slot: Slot) {
        self.placements.prefetch_location(slot);
    }

    /// Prefetches what [`Self::set_position`] reads, if there is such a slot.
    #[inline]
    pub(crate) fn prefetch_placement(&self, slot: Slot) {
        self.placements.prefetch(slot);
    }

    pub(crate) fn position(&self, slot: Slot) -> Vec3 {
        self.placements.get(slot).position
    }

    #[inline]
    pub(crate) fn site(&self, slot: Slot) -> Site {
        let Placement {
            position, scale, ..
        } = *self.placements.get(slot);
        Site { position, scale }
    }

    /// Widens the instance's bounds by a `distance` in model units, which replaces any earlier
    /// widening.
    pub(crate) fn set_displacement(&mut self, instances: &Instances, slot: Slot, distance: f32) {
        let displacement = self.placements.displacement(slot, distance);
        self.edit(instances, slot, |placement| {
            placement.displacement = displacement
        });
    }

    /// Whether the instance's bounds are widened.
    #[inline]
    pub(crate) fn is_displaced(&self, slot: Slot) -> bool {
        self.placements.get(slot).displacement > 0
    }

    #[inline]
    pub(crate) fn set_position(&mut self, slot: Slot, position: Vec3) {
        if std::mem::replace(&mut self.placements.get_mut(slot).position, position) == position {
            return;
        }
        let sphere = self.placements.sphere(slot);
        match self.placements.location(slot) {
            Location::InView(entry) => {
                let (block, lane) = self.in_view.entry_mut(entry);
                block.columns.spheres.set(lane, sphere);
            }
            Location::Watched(entry) => self.refresh_watched(slot, entry),
            Location::Asleep(_) => self.reconsider(slot),
            Location::Parked => {}
        }
    }

    /// Lets `change` alter what the host says of an instance.
    #[inline]
    pub(crate) fn edit(
        &mut self,
        instances: &Instances,
        slot: Slot,
        change: impl FnOnce(&mut Placement),
    ) {
        let placement = self.placements.get_mut(slot);
        let before = *placement;
        change(placement);
        let after = *placement;
        if after != before {
            self.reconsider(slot);
        }
        if after.is_exempt() != before.is_exempt() {
            self.count_exempt_rider(instances, slot, after.is_exempt());
        }
    }

    fn count_exempt_rider(&mut self, instances: &Instances, rider: Slot, counts: bool) {
        if let Some(carrier) = instances.carrier(rider) {
            self.edit(instances, carrier, |placement| match counts {
                true => placement.exempt_riders += 1,
                false => placement.exempt_riders -= 1,
            });
        }
    }

    /// Takes note that `child` has just been attached, or with `false` that it is about to be
    /// detached.
    pub(crate) fn note_attachment(
        &mut self,
        instances: &Instances,
        child: Slot,
        is_attached: bool,
    ) {
        if self.placements.get(child).is_exempt() {
            self.count_exempt_rider(instances, child, is_attached);
        }
        (instances.parent(child).into_iter().chain([child])).for_each(|slot| self.reconsider(slot));
    }

    /// The entry whose treatment `entry` follows. For a child that is the top of its family, and
    /// otherwise `entry` itself.
    pub(crate) fn root(&self, instances: &Instances, mut entry: usize) -> usize {
        loop {
            let (block, lane) = (self.in_view.read(entry / BLOCK), entry % BLOCK);
            let parent = (block.flags.child >> lane & 1 == 1)
                .then(|| self.entry(instances.parent(Slot(block.columns.slot[lane]))?));
            match parent.flatten() {
                Some(parent) => entry = parent,
                None => return entry,
            }
        }
    }

    /// How many items [`Self::score`] has on this frame.
    pub(crate) fn items(&self) -> usize {
        self.in_view.segments() + self.watched.segments()
    }

    /// Tests one `item` of the instances that are in view or watched against the cameras.
    pub(crate) fn score(&self, backend: Backend, item: usize) {
        let (in_view, watched) = (&self.in_view, &self.watched);
        if let Some(item) = item.checked_sub(in_view.segments()) {
            let mut segment = watched.write(item);
            return dispatch!(backend, simd => for at in watched.blocks_of(item) {
                score::watch(simd, &self.views, self.frame, segment.block(at), watched.present(at));
            });
        }
        let mut segment = in_view.write(item);
        for at in in_view.blocks_of(item) {
            let (block, present) = (segment.block(at), in_view.present(at));
            let is_its_turn =
                self.ranks_all || (self.frame as usize + item).is_multiple_of(RESTING_FRAMES);
            block.flags.resting &= if is_its_turn {
                0
            } else {
                !whole_parts(present & !block.flags.resting)
            };
        }
        dispatch!(backend, simd => for at in in_view.blocks_of(item) {
            for ahead in blocks_ahead(at, &in_view.blocks_of(item)) {
                let block = segment.block(ahead);
                block.columns.prefetch(in_view.present(ahead) & !block.flags.resting);
            }
            let block = segment.block(at);
            let awake = in_view.present(at) & !block.flags.resting;
            score::score(simd, &self.views, block, awake);
        });
    }

    /// Makes the next frame score every instance in view, even the resting instances.
    pub(crate) fn end_rest(&mut self) {
        self.ranks_all = true;
    }
}
