//! The poses that are drawn: a slot for each instance in view, and the host's views of them.

mod pools;
mod pose;
mod snapshot;

pub(crate) use pools::{Buffer, History, Pools};
pub use pose::Pose;
pub use snapshot::{Snapshot, SnapshotReader};

use crate::definition::{Definition, DefinitionData, SharedPose, Tiers};
use crate::instances::{Capacity, Instance, Instances, Mount, Pages, Sizing, Slot};
use crate::math::{BitSet, Mat3x4};
use crate::time::{Ticks, Timeline};
use crate::visibility::Visibility;
use snapshot::Publisher;

#[derive(Clone, Debug, Default)]
pub(crate) enum PoseSource {
    #[default]
    Nothing,
    Private(Buffer),
    Shared(SharedPose),
}

/// One instance's pose, and when it was made.
#[derive(Clone, Debug)]
pub(crate) struct PoseOutput {
    pub(crate) source: PoseSource,
    pub(crate) time: Ticks,
    pub(crate) instance: Instance,
    pub(crate) frame: u32,
    pub(crate) kind: u16,
    /// Whether it goes on from a pose before it, with no spawn, teleport or absence between.
    continues: bool,
    /// Whether the last matrix of its buffer says where it rides.
    rides: bool,
}

pub(crate) struct PoseSlot {
    pub(crate) output: PoseOutput,
    pub(crate) history: Option<Box<History>>,
}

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

    /// Sizes the pools of `kind`.
    pub(crate) fn fill_pools(&mut self, kind: usize, capacity: Capacity, tiers: &Tiers) {
        let buffers = capacity.private_poses() * self.buffers_per_pose();
        self.pools[kind].resize(buffers, Pools::histories(capacity, tiers));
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

    /// Takes the private buffer of `entry`, if it has one, and a history if it `wants_history` and
    /// one is free. The join gives both back.
    #[inline]
    pub(crate) fn lend(
        &mut self,
        entry: usize,
        wants_history: bool,
    ) -> (Option<Buffer>, Option<Box<History>>) {
        let slot = &mut self.slots[entry];
        let history = match (slot.history.take(), wants_history) {
            (None, true) => self.pools[slot.output.kind.into()].take_history(),
            (history @ Some(_), false) => {
                self.pools[slot.output.kind.into()].release_history(history);
                None
            }
            (history, _) => history,
        };
        match std::mem::take(&mut slot.output.source) {
            PoseSource::Private(buffer) => (Some(buffer), history),
            other => {
                slot.output.source = other;
                (None, history)
            }
        }
    }

    /// Makes `lent` a buffer that nothing else holds, with the last palette of `entry` kept in it if
    /// the definition wants that. Also returns whether a buffer had to be allocated.
    #[inline]
    pub(crate) fn claim<'a>(
        &self,
        entry: usize,
        definition: &DefinitionData,
        timeline: &Timeline,
        lent: &'a mut Option<Buffer>,
    ) -> (&'a mut [Mat3x4], bool) {
        let (mut held, mut grew) = (None, false);
        let is_reused = lent.as_ref().is_some_and(Buffer::is_unique);
        if !is_reused {
            let fresh;
            (fresh, grew) = self.pools[self.slots[entry].output.kind.into()].take();
            held = lent.replace(fresh);
        }
        let buffer = lent
            .as_mut()
            .and_then(Buffer::get_mut)
            .expect("only this thread can reach the buffer");
        let kept = &definition.rig.previous_palette;
        if !kept.is_empty() {
            let output = &self.slots[entry].output;
            let last = match (&held, &output.source, &definition.shared) {
                (Some(last), ..) => Some(&**last),
                (_, PoseSource::Shared(place), Some(poses)) => {
                    Some(poses.buffer(place.at(timeline.previous - output.time).0))
                }
                _ => None,
            };
            match last {
                Some(last) => buffer[kept.clone()].copy_from_slice(&last[..kept.len()]),
                None => buffer.copy_within(..kept.len(), kept.start),
            }
        }
        (buffer, grew)
    }

    /// Makes `source` the pose at `entry`, as of this frame.
    #[inline]
    pub(crate) fn commit(
        &mut self,
        entry: usize,
        source: PoseSource,
        timeline: &Timeline,
        continues: bool,
    ) {
        let output = &mut self.slots[entry].output;
        output.source = source;
        output.time = timeline.now;
        output.frame = timeline.frame as u32;
        output.continues = continues;
        output.rides = false;
    }

    /// Stores, with the pose that `entry` got on this frame, where its ancestors' sockets carry it.
    pub(crate) fn place_rider(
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
            &instances.kind(output.kind.into()).definition.0,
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
        output.add_kind(0, &instances.kind(0).definition);
        output.fill_pools(0, Capacity::new(2).poses(1), &Tiers::off());
        output.reserve(1, 2, &mut Sizing::Exact);
        let pose = |output: &mut Output, slot: Slot| {
            let (buffer, grew) = output.pools[0].take();
            output.push(instances.handle(slot), 0);
            output.commit(0, PoseSource::Private(buffer), &Timeline::default(), false);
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
