//! The poses that are drawn: a slot for each instance in view, and the host's views of them.

mod pools;
mod pose;
mod slot;
mod snapshot;

pub(crate) use pools::{Buffer, Pools};
pub use pose::Pose;
pub(crate) use slot::{PoseOutput, PoseSlot, PoseSource};
pub use snapshot::{Snapshot, SnapshotReader};

use crate::definition::{Definition, Tiers};
use crate::instances::{BLOCK, Capacity, Instance, Instances, Mount, Pages, Sizing, Slot};
use crate::math::{BitSet, Mat3x4, set_bits};
use crate::time::Timeline;
use crate::visibility::Visibility;
use snapshot::Publisher;

#[derive(Default)]
pub(crate) struct Output {
    /// By entry in view.
    pub(crate) slots: Vec<PoseSlot>,
    /// The slots of those instances, to list them in order.
    in_view: BitSet,
    /// By kind.
    pub(crate) pools: Pages<Pools>,
    pools_made: u32,
    publisher: Option<Publisher>,
}

impl Output {
    /// How many buffers one instance can tie up.
    pub(crate) fn buffers_per_pose(&self) -> usize {
        match self.publisher {
            Some(_) => Publisher::BUFFERS_PER_POSE,
            None => 1,
        }
    }

    /// Gives `kind` empty pools, in place of any that it had.
    pub(crate) fn add_kind(&mut self, kind: usize, definition: &Definition) {
        self.pools_made = self.pools_made.wrapping_add(1);
        self.pools
            .insert(kind, Pools::new(self.pools_made, definition));
    }

    /// The buffers and the histories that a kind reserves.
    pub(crate) fn pool_sizes(&self, capacity: Capacity, tiers: &Tiers) -> (usize, usize) {
        let buffers = capacity
            .private_poses()
            .saturating_mul(self.buffers_per_pose());
        (buffers, Pools::histories(capacity, tiers))
    }

    pub(crate) fn reserve(&mut self, pages: usize, in_view: usize, sizing: &mut Sizing) {
        if !matches!(sizing, Sizing::Estimate(_)) {
            self.in_view.resize(pages);
        }
        sizing.list(&mut self.slots, in_view);
        if let Some(publisher) = &mut self.publisher {
            publisher.reserve(in_view, sizing);
        }
    }

    /// Adds an empty slot for an instance that has come into view.
    pub(crate) fn push(&mut self, instance: Instance, kind: usize) {
        self.in_view.insert(instance.index());
        let output = PoseOutput {
            source: PoseSource::Nothing,
            time: 0,
            instance,
            frame: 0,
            kind: kind as u16,
            continues: false,
            rides: false,
            is_still: false,
        };
        self.slots.push(PoseSlot {
            output,
            history: None,
        });
    }

    pub(crate) fn swap_remove(&mut self, entry: usize) {
        self.clear(entry);
        self.in_view
            .remove(self.slots.swap_remove(entry).output.instance.index());
    }

    /// Gives the memory of the pose at `entry` back to its kind.
    pub(crate) fn clear(&mut self, entry: usize) {
        let slot = &mut self.slots[entry];
        let pools = &mut self.pools[slot.output.kind.into()];
        pools.release(std::mem::take(&mut slot.output.source));
        pools.release_history(slot.history.take());
    }

    /// Gives `entry` a history if it is `wanted` and one is free, or takes its history back. Returns
    /// whether it has one.
    pub(crate) fn lend_history(&mut self, entry: usize, wanted: bool) -> bool {
        let slot = &mut self.slots[entry];
        let pools = &mut self.pools[slot.output.kind.into()];
        pools.release_history(slot.history.take());
        slot.history = wanted.then(|| pools.take_history()).flatten();
        slot.history.is_some()
    }

    /// Stores, with each rider's pose of this frame, where its ancestors' sockets carry it.
    pub(crate) fn place_riders(
        &mut self,
        instances: &Instances,
        visibility: &Visibility,
        timeline: &Timeline,
    ) {
        for at in (0..visibility.in_view.blocks()).take_while(|_| instances.has_attachments()) {
            for entry in
                set_bits(visibility.in_view.read(at).flags.rider).map(|lane| at * BLOCK + lane)
            {
                if self.slots[entry].output.frame == timeline.frame as u32 {
                    self.place_rider(instances, visibility, timeline, entry);
                }
            }
        }
    }

    fn place_rider(
        &mut self,
        instances: &Instances,
        visibility: &Visibility,
        timeline: &Timeline,
        entry: usize,
    ) {
        let (mut rider, mut matrix) = (self.slots[entry].output.instance.slot, None);
        while let Some(carrier) = instances.carrier(rider) {
            if let Mount::Socket(socket) = instances.mount(rider)
                && let Some(pose) = self.pose(instances, visibility, timeline, carrier)
            {
                let socket = pose.socket_at(socket.into());
                matrix = Some(matrix.map_or(socket, |below| socket * below));
            }
            rider = carrier;
        }
        let output = &mut self.slots[entry].output;
        if let PoseSource::Private(buffer) = &mut output.source
            && let Some([.., last]) = Buffer::get_mut(buffer)
        {
            *last = matrix.unwrap_or(Mat3x4::IDENTITY);
            output.rides = true;
        }
    }

    #[inline]
    pub(crate) fn pose<'a>(
        &'a self,
        instances: &'a Instances,
        visibility: &Visibility,
        timeline: &Timeline,
        slot: Slot,
    ) -> Option<Pose<'a>> {
        let output = &self.slots[visibility.entry(slot)?].output;
        Pose::of(
            &instances.definition(output.kind.into()).0,
            output,
            timeline,
        )
    }

    /// The entries in view, in the order of their slots.
    #[inline]
    pub(crate) fn entries<'a>(
        &'a self,
        visibility: &'a Visibility,
    ) -> impl Iterator<Item = usize> + 'a {
        self.in_view
            .iter()
            .filter_map(|slot| visibility.entry(Slot(slot as u32)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::instances::tests::spawned;

    #[test]
    fn a_buffer_goes_back_to_its_pool_with_its_last_holder() {
        let ((instances, slots), mut output) = (spawned(2), Output::default());
        output.add_kind(0, instances.definition(0));
        output.pools[0].fill(1, 0);
        output.reserve(1, 2, &mut Sizing::Exact);
        let pose = |output: &mut Output, slot: Slot| {
            let (buffer, grew) = output.pools[0].take();
            output.push(instances.handle(slot), 0);
            output.slots[0]
                .output
                .set(PoseSource::Private(buffer), &Timeline::default(), false);
            grew
        };
        assert!(!pose(&mut output, slots[0]));
        output.swap_remove(0);
        assert!(!pose(&mut output, slots[1]));

        let held = output.slots[0].output.source.clone();
        output.swap_remove(0);
        assert!(pose(&mut output, slots[0]), "the only buffer is still held");
        output.pools[0].release(held);
        assert!(!output.pools[0].take().1);
    }
}
