//! The poses that are drawn: a slot for each instance in view, and the host's views of them.

mod change_list;
mod host_memory;
mod palettes;
mod part;
mod place;
mod pools;
mod pose;
mod publish;
mod published;
mod publisher;
mod slot;
mod snapshot;
mod store;

pub use host_memory::PoseTarget;
pub(crate) use host_memory::{HostMemory, Stripes};
pub use palettes::{PaletteRange, Palettes};
pub use part::Part;
pub(crate) use place::{Place, SNAPSHOT_PLANES};
pub(crate) use pools::{PoolSizes, PoseMemory};
pub use pose::Pose;
pub(crate) use slot::{PoseOutput, PoseSlot, PoseSource};
pub use snapshot::{Snapshot, SnapshotReader};

use crate::instances::{BLOCK, Instance, Instances, Mount, Sizing, Slot};
use crate::math::{BitSet, Mat3x4, set_bits};
use crate::time::Timeline;
use crate::visibility::Visibility;
use change_list::ChangeList;
use pools::ATTACHMENT_QUADS;
use publisher::Publisher;

#[derive(Default)]
pub(crate) struct Output {
    /// The pose slot of each entry in view.
    pub(crate) slots: Vec<PoseSlot>,
    /// The slots of the instances in view, for listing them in order.
    in_view: BitSet,
    pub(crate) memory: PoseMemory,
    changes: ChangeList,
    publisher: Option<Publisher>,
}

impl Output {
    /// Starts a frame, which writes to the host's memory if it `has_host_memory`.
    pub(crate) fn begin_frame(&mut self, has_host_memory: bool) {
        self.changes.reset();
        self.memory.has_gaps |= has_host_memory;
    }

    /// Moves all poses to new buffers with this many `planes`, and with the places `wanted` for
    /// each kind. No pose may be in the host's memory. `frame` is the number of the next frame.
    pub(crate) fn move_poses(
        &mut self,
        planes: usize,
        wanted: impl Fn(usize) -> usize,
        frame: u64,
    ) {
        self.changes.reset();
        self.memory.replace_store(planes, wanted, frame);
        for output in self.slots.iter_mut().map(|slot| &mut slot.output) {
            output.shared_address = self.memory.kinds[output.kind.into()].shared_address;
            if let PoseSource::Private(old) = &mut output.source {
                let (mut new, _) = self.memory.take(output.kind.into());
                new.write().0.copy_from_slice(old.quads());
                *old = new;
            }
        }
    }

    pub(crate) fn reserve(&mut self, pages: usize, in_view: usize, sizing: &mut Sizing) {
        if !matches!(sizing, Sizing::Estimate(_)) {
            self.in_view.resize(pages);
        }
        sizing.column(&mut self.slots, in_view);
        sizing.list(self.changes.reset(), in_view);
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
            shared_address: 0,
            kind: kind as u16,
            continues: false,
            rides: false,
            is_still: false,
            is_in_host_memory: false,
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
        self.changes.reset();
        let slot = &mut self.slots[entry];
        let pools = &mut self.memory.kinds[slot.output.kind.into()];
        if let PoseSource::Private(place) = std::mem::take(&mut slot.output.source) {
            pools.release(place);
        }
        pools.release_history(slot.history.take());
    }

    /// Gives `entry` a history if it is `wanted` and a history is free, and otherwise takes its
    /// history back. Returns whether the entry now has a history.
    pub(crate) fn lend_history(&mut self, entry: usize, wanted: bool) -> bool {
        let slot = &mut self.slots[entry];
        let pools = &mut self.memory.kinds[slot.output.kind.into()];
        pools.release_history(slot.history.take());
        slot.history = wanted.then(|| pools.take_history()).flatten();
        slot.history.is_some()
    }

    /// For each rider that was posed on this frame, stores where its ancestors' sockets carry it.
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
        // The pose is of this frame, so no snapshot holds it yet, and it stays in its plane.
        if let PoseSource::Private(place) = &mut output.source
            && let Some(last) = place.write().0.last_chunk_mut::<ATTACHMENT_QUADS>()
        {
            *last = bytemuck::cast(matrix.unwrap_or(Mat3x4::IDENTITY));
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
    fn a_place_goes_back_to_its_pool_with_its_instance() {
        let ((instances, slots), mut output) = (spawned(2), Output::default());
        let (definition, places, histories) = (instances.definition(0), 1, 0);
        output.memory.add_kind(0, definition, 1);
        output.memory.fill(0, PoolSizes { places, histories });
        output.reserve(1, 2, &mut Sizing::Exact);
        let pose = |output: &mut Output, slot: Slot| {
            output.push(instances.handle(slot), 0);
            let (pose, timeline) = (
                &mut output.slots.last_mut().unwrap().output,
                Timeline::default(),
            );
            pose.claim(&definition.0, &output.memory, &timeline, false, false, 0)
                .grew
        };
        assert!(!pose(&mut output, slots[0]));
        output.swap_remove(0);
        assert!(!pose(&mut output, slots[1]));
        assert!(pose(&mut output, slots[0]), "the only place is in use");
    }
}
