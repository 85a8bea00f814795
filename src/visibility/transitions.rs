//! Moving instances into and out of view, to sleep and back.

use super::placement::Location;
use super::sleepers::Members;
use super::{FRAMES_BEFORE_SLEEP, Visibility, score};
use crate::instances::{BLOCK, Instances, Slot};
use crate::math::{Backend, assign_bits, dispatch, set_bits};

/// A large crowd falls asleep over this many frames, so that no one frame pays for it.
const FRAMES_TO_FALL_ASLEEP: usize = 32;

/// A change to the entries in view, which each module with columns by entry must repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// The instance has become the last entry.
    Entered(Slot),
    /// The instance at `entry` is gone, and the last entry has taken its place.
    Left { slot: Slot, entry: usize },
}

/// What decides whether an instance is in view.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Judge {
    Cameras,
    Host { in_view: bool },
    Parent(Slot),
}

impl Visibility {
    fn judge(&self, instances: &Instances, slot: Slot) -> Judge {
        let placement = self.placements.get(slot);
        match instances.parent(slot) {
            _ if self.preview || placement.is_exempt() => Judge::Host { in_view: true },
            _ if placement.hidden => Judge::Host { in_view: false },
            Some(parent) => Judge::Parent(parent),
            None if placement.significance < 0.0 => Judge::Cameras,
            None => Judge::Host {
                in_view: placement.significance > 0.0,
            },
        }
    }

    /// Whether the instance must be in view, or `None` if the cameras decide.
    fn verdict(&self, instances: &Instances, slot: Slot) -> Option<bool> {
        match self.judge(instances, slot) {
            Judge::Cameras => None,
            Judge::Host { in_view } => Some(in_view),
            Judge::Parent(parent) => Some(self.entry(parent).is_some()),
        }
    }

    /// The first step of a frame. It gets the changed instances, and the sleepers that a camera may
    /// see, ready for [scoring](Self::score). Returns how many instances the frame looks at.
    pub(crate) fn wake(&mut self, instances: &Instances) -> usize {
        self.frame = self.frame.wrapping_add(1);
        let mut sleepers_read = 0;
        if std::mem::take(&mut self.views_changed) {
            let mut found = |slot: Slot| self.changed.insert(slot.index());
            sleepers_read = self
                .sleepers
                .find_seen(&self.views, &self.placements, &mut found);
        }
        self.for_each_changed(|this, slot| match this.placements.location(slot) {
            Location::InView(entry) => this.refresh_in_view(instances, slot, entry),
            _ if this.judge(instances, slot) == Judge::Cameras => this.watch(slot),
            _ => this.park(slot),
        });
        sleepers_read + self.in_view.len() + self.watched.len()
    }

    fn for_each_changed(&mut self, mut visit: impl FnMut(&mut Self, Slot)) {
        let mut from = 0;
        while let Some(index) = self.changed.next(from) {
            visit(self, Slot(index as u32));
            from = index + 1;
        }
    }

    /// The last step of a frame. It acts on the scores, and calls `changed` with each change to the
    /// entries in view. Instances leave before any enter, so that the entries stay within what is
    /// reserved.
    pub(crate) fn settle(
        &mut self,
        backend: Backend,
        instances: &Instances,
        changed: &mut impl FnMut(Change),
    ) {
        self.ranks_all = false;
        for block in (0..self.in_view.blocks()).rev() {
            // Children leave with their parents, which may move any entry, but only from the end.
            while block < self.in_view.blocks()
                && let leaving @ 1.. = self.in_view.block_mut(block).flags.leaving
            {
                let slot =
                    Slot(self.in_view.block_mut(block).columns.slot[leaving.ilog2() as usize]);
                self.leave(instances, slot, changed);
                self.watch(slot);
            }
        }
        self.for_each_changed(|this, slot| {
            if this.verdict(instances, slot) == Some(false) {
                this.leave(instances, slot, changed);
            }
        });

        let first_new = self.in_view.len();
        for block in 0..self.watched.blocks() {
            for lane in set_bits(self.watched.block_mut(block).flags.entering) {
                let slot = Slot(self.watched.block_mut(block).columns.slot[lane]);
                self.enter(instances, slot, changed);
            }
        }
        self.sweep_watched();
        self.for_each_changed(|this, slot| {
            if this.verdict(instances, slot) == Some(true) && this.entry(slot).is_none() {
                this.enter(instances, slot, changed);
            }
            // A sleeper whose leaf has become too small stays marked, and is woken on the next
            // frame.
            if !matches!(this.placements.location(slot), Location::Asleep(_)) {
                this.changed.remove(slot.index());
            }
        });
        if first_new < self.in_view.len() {
            dispatch!(backend, simd => for block in first_new / BLOCK..self.in_view.blocks() {
                let present = self.in_view.present(block) & u64::MAX << first_new.saturating_sub(block * BLOCK);
                score::score(simd, &self.views, self.in_view.block_mut(block), present);
            });
        }
    }

    /// Removes from the watched table the instances that came into view, and puts still instances
    /// to sleep up to the frame's quota.
    fn sweep_watched(&mut self) {
        self.sleep_quota = self
            .sleep_quota
            .max(self.watched.len() / FRAMES_TO_FALL_ASLEEP)
            .max(BLOCK);
        let mut quota = self.sleep_quota;
        for block in (0..self.watched.blocks()).rev() {
            let flags = *self.watched.block_mut(block).flags;
            let mut lanes = flags.entering | if quota > 0 { flags.still } else { 0 };
            while lanes != 0 {
                let lane = lanes.ilog2() as usize;
                lanes &= !(1 << lane);
                let slot = Slot(self.watched.block_mut(block).columns.slot[lane]);
                if flags.entering >> lane & 1 == 1 {
                    self.remove_watched(block * BLOCK + lane);
                } else if self.sleepers.has_room() {
                    self.remove_watched(block * BLOCK + lane);
                    self.sleepers.insert(slot, &mut self.placements);
                    quota = quota.saturating_sub(1);
                }
            }
        }
        if quota > 0 {
            self.sleep_quota = 0;
        }
    }

    /// Brings an instance into view, together with its children that are not hidden.
    fn enter(&mut self, instances: &Instances, slot: Slot, changed: &mut impl FnMut(Change)) {
        let entry = self.in_view.push();
        self.placements.set_location(slot, Location::InView(entry));
        self.refresh_in_view(instances, slot, entry);
        changed(Change::Entered(slot));
        for child in instances.children(slot) {
            if self.judge(instances, child) == Judge::Parent(slot) && self.entry(child).is_none() {
                self.enter(instances, child, changed);
            }
        }
    }

    /// Parks an instance if it is in view, together with its children that are not exempt.
    fn leave(&mut self, instances: &Instances, slot: Slot, changed: &mut impl FnMut(Change)) {
        let Some(entry) = self.entry(slot) else {
            return;
        };
        self.park(slot);
        changed(Change::Left { slot, entry });
        for child in instances.children(slot) {
            if self.verdict(instances, child) == Some(false) {
                self.leave(instances, child, changed);
            }
        }
    }

    /// Takes an instance out of whichever structure holds it.
    pub(super) fn park(&mut self, slot: Slot) {
        match self.placements.location(slot) {
            Location::Parked => {}
            Location::InView(entry) => {
                let (last, lane) = self.in_view.entry_mut(self.in_view.len() - 1);
                let moved = Slot(last.columns.slot[lane]);
                // The moved entry stops resting, or it might miss its turn in its new segment.
                last.flags.resting &= !(1 << lane);
                self.placements.set_location(moved, Location::InView(entry));
                self.in_view.swap_remove(entry);
            }
            Location::Watched(entry) => self.remove_watched(entry),
            Location::Asleep(leaf) => {
                for &left in self.sleepers.remove(slot, leaf) {
                    self.changed.insert(left as usize);
                }
            }
        }
        self.placements.set_location(slot, Location::Parked);
    }

    fn remove_watched(&mut self, entry: usize) {
        if entry + 1 < self.watched.len() {
            let (last, lane) = self.watched.entry_mut(self.watched.len() - 1);
            let moved = Slot(last.columns.slot[lane]);
            self.placements
                .set_location(moved, Location::Watched(entry));
        }
        self.watched.swap_remove(entry);
    }

    /// Puts an instance that is out of view in the watched table, which is tested on every frame.
    fn watch(&mut self, slot: Slot) {
        if let Location::Watched(entry) = self.placements.location(slot) {
            return self.refresh_watched(slot, entry);
        }
        self.park(slot);
        let entry = self.watched.push();
        self.placements.set_location(slot, Location::Watched(entry));
        self.watched.block_mut(entry / BLOCK).columns.slot[entry % BLOCK] = slot.0;
        self.refresh_watched(slot, entry);
    }

    #[inline]
    pub(super) fn refresh_watched(&mut self, slot: Slot, entry: usize) {
        let (block, lane) = self.watched.entry_mut(entry);
        block
            .columns
            .spheres
            .set(lane, self.placements.sphere(slot));
        block.columns.sleeps_at[lane] = self.frame.wrapping_add(FRAMES_BEFORE_SLEEP);
    }

    /// Copies what the host says of an instance to its `entry`.
    fn refresh_in_view(&mut self, instances: &Instances, slot: Slot, entry: usize) {
        let (judge, placement) = (self.judge(instances, slot), self.placements.get(slot));
        let (block, lane) = self.in_view.entry_mut(entry);
        let columns = block.columns;
        columns.spheres.set(lane, self.placements.sphere(slot));
        columns.size[lane] = self.placements.size(slot);
        columns.slot[lane] = slot.0;
        columns.bias[lane] = placement.bias;
        columns.given_significance[lane] = placement.significance;
        columns.forced_tier[lane] = placement
            .forced_tier
            .map_or(-1.0, |tier| f32::from(tier.get() - 1));
        let is_hinted = placement.bias != 1.0
            || placement.significance >= 0.0
            || placement.forced_tier.is_some();
        let (flags, bit) = (block.flags, 1 << lane);
        flags.resting &= !bit;
        assign_bits(&mut flags.pinned, bit, judge != Judge::Cameras);
        assign_bits(&mut flags.hinted, bit, is_hinted);
        assign_bits(
            &mut flags.exempt,
            bit,
            self.preview || placement.is_exempt(),
        );
        assign_bits(&mut flags.child, bit, matches!(judge, Judge::Parent(_)));
        assign_bits(
            &mut flags.parent,
            bit,
            instances.children(slot).next().is_some(),
        );
        assign_bits(&mut flags.rider, bit, instances.carrier(slot).is_some());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::instances::tests::spawned;
    use crate::instances::{Mount, Sizing};
    use crate::visibility::View;
    use glam::Vec3;

    /// Instances a unit apart along x, and the entries in view as another module would keep them.
    struct Line {
        instances: Instances,
        visibility: Visibility,
        entries: Vec<Slot>,
    }

    impl Line {
        fn new(count: usize) -> Self {
            let ((instances, slots), mut visibility) = (spawned(count), Visibility::default());
            let (pages, model) = (instances.page_limit(), instances.definition(0).model());
            (0..pages).for_each(|page| visibility.set_model(page, model));
            visibility.reserve(pages, count, count, &mut Sizing::Exact);
            (slots.iter()).for_each(|slot| visibility.spawn(*slot, Vec3::X * slot.0 as f32));
            let entries = Vec::new();
            Self {
                instances,
                visibility,
                entries,
            }
        }

        /// Runs a frame whose camera sees from `x` − 2 to `x` + 2. Returns who is in view, and how
        /// many were looked at.
        fn frame(&mut self, x: f32) -> (Vec<u32>, usize) {
            let (visibility, backend) = (&mut self.visibility, Backend::fastest());
            let view = View::orthographic([x, 0.0, 9.0], Vec3::NEG_Z, Vec3::Y, 3.0, 1.0);
            visibility.set_views(&[view]).unwrap();
            let visited = visibility.wake(&self.instances);
            (0..visibility.items()).for_each(|item| visibility.score(backend, item));
            visibility.settle(backend, &self.instances, &mut |change| match change {
                Change::Entered(slot) => self.entries.push(slot),
                Change::Left { slot, entry } => assert_eq!(self.entries.swap_remove(entry), slot),
            });
            for (entry, slot) in self.entries.iter().enumerate() {
                assert_eq!(visibility.entry(*slot), Some(entry));
            }
            let mut seen: Vec<_> = self.entries.iter().map(|slot| slot.0).collect();
            seen.sort_unstable();
            (seen, visited)
        }
    }

    #[test]
    fn sleepers_are_not_read_until_a_camera_or_a_move_brings_them_into_view() {
        let mut line = Line::new(20_000);
        for frame in 0..400 {
            let (seen, visited) = line.frame(frame as f32 * 3.0 + 2.0);
            assert!(seen.into_iter().eq(frame * 3..frame * 3 + 5));
            assert!(frame < 60 || visited < 200, "{visited} on frame {frame}");
        }
        line.visibility.set_position(Slot(15_000), Vec3::X * -100.0);
        assert_eq!(line.frame(-100.0).0, [15_000]);
    }

    #[test]
    fn children_follow_their_parent_and_obey_their_own_flags() {
        let mut line = Line::new(100);
        for (child, parent, mount) in [(50, 0, Mount::Free), (60, 50, Mount::Socket(0))] {
            line.instances.attach(Slot(child), Slot(parent), mount);
            line.visibility
                .note_attachment(&line.instances, Slot(child), true);
        }
        assert_eq!(line.frame(-2.0).0, [0, 50, 60]);
        assert_eq!(line.frame(50.0).0, [48, 49, 51, 52]);
        line.visibility
            .edit(&line.instances, Slot(50), |placement| {
                placement.hidden = true
            });
        assert_eq!(line.frame(-2.0).0, [0]);
        line.visibility
            .edit(&line.instances, Slot(60), |placement| {
                placement.exempt = true
            });
        assert_eq!(line.frame(-9.0).0, [50, 60]);
    }
}
