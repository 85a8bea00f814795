//! The stage's end of the snapshots: copying each frame's pose slots for the reader.

use super::SnapshotReader;
use super::change_list::Placed;
use super::published::{Entry, Frame, Listing};
use super::{Output, PoseOutput, PoseSource};
use crate::instances::{Instances, Sizing};
use crate::time::Timeline;
use crate::visibility::Visibility;
use std::sync::Arc;

/// Spare lists of equal capacity. The stage can reach only one frame at a time. So when the
/// capacity changes it allocates the lists of all frames, and swaps each list in when its frame
/// comes round.
struct Spares<T> {
    lists: Vec<Vec<T>>,
    capacity: usize,
}

impl<T> Spares<T> {
    const EMPTY: Self = Self {
        lists: Vec::new(),
        capacity: 0,
    };

    fn reserve(&mut self, lists: usize, needed: usize, sizing: &mut Sizing) {
        if let Some(capacity) = sizing.resize(self.capacity, needed, lists * size_of::<T>()) {
            self.capacity = capacity;
            self.lists = std::iter::repeat_with(|| Vec::with_capacity(capacity))
                .take(lists)
                .collect();
        }
    }

    /// Gives `list` the present capacity.
    fn renew(&mut self, list: &mut Vec<T>) {
        if list.capacity() != self.capacity
            && list.len() <= self.capacity
            && let Some(mut spare) = self.lists.pop()
        {
            spare.append(list);
            *list = spare;
        }
    }
}

pub(super) struct Publisher {
    input: triple_buffer::Input<Frame>,
    entries: Spares<Entry>,
    indexes: Spares<Listing>,
    changes: Spares<Placed>,
    reader: Arc<()>,
}

impl Publisher {
    pub(super) fn reserve(&mut self, in_view: usize, sizing: &mut Sizing) {
        self.entries.reserve(3, in_view, sizing);
        self.indexes.reserve(4, in_view, sizing);
        self.changes.reserve(3, in_view, sizing);
    }
}

impl Output {
    /// The bytes that the snapshots' lists take with `in_view` instances in view.
    pub(crate) fn snapshot_bytes(in_view: usize) -> usize {
        in_view * (3 * (size_of::<Entry>() + size_of::<Placed>()) + 4 * size_of::<Listing>())
    }

    /// Starts publishing for a new reader. The poses must have just moved to a buffer with planes,
    /// since an earlier reader may keep its frames for ever.
    pub(crate) fn start_snapshots(&mut self) -> SnapshotReader {
        let (input, output) = triple_buffer::triple_buffer(&Frame::default());
        let reader = Arc::new(());
        self.publisher = Some(Publisher {
            reader: reader.clone(),
            input,
            entries: Spares::EMPTY,
            indexes: Spares::EMPTY,
            changes: Spares::EMPTY,
        });
        SnapshotReader::new(output, reader)
    }

    /// Stops publishing if the reader is gone. Returns whether there is still a reader.
    pub(crate) fn stop_unread_snapshots(&mut self) -> bool {
        (self.publisher).take_if(|publisher| Arc::strong_count(&publisher.reader) == 1);
        self.publisher.is_some()
    }

    /// Hands the frame's poses to the reader, if there is one. Returns whether a list had to grow.
    pub(crate) fn publish(
        &mut self,
        instances: &Instances,
        visibility: &Visibility,
        timeline: &Timeline,
    ) -> bool {
        let Some(mut publisher) = self.publisher.take() else {
            return false;
        };
        let frame = publisher.input.input_buffer_mut();
        let Frame { entries, index, .. } = frame;
        entries.truncate(self.slots.len());
        index.clear();
        publisher.entries.renew(entries);
        publisher.indexes.renew(index);
        publisher.changes.renew(frame.changes.reset());
        let grew = entries.capacity().min(index.capacity()) < self.slots.len();
        let version = |output: &PoseOutput| (output.instance, output.frame, output.is_still);
        for (at, output) in self.slots.iter().map(|slot| &slot.output).enumerate() {
            let pools = self.memory.kinds[output.kind.into()].id;
            match entries.get_mut(at) {
                Some(entry) if entry.pools == pools => {
                    if version(&entry.output) != version(output) {
                        entry.output = output.clone();
                    }
                }
                stale => {
                    let entry = Entry {
                        output: output.clone(),
                        definition: instances.definition(output.kind.into()).clone(),
                        pools,
                    };
                    match stale {
                        Some(stale) => *stale = entry,
                        None => entries.push(entry),
                    }
                }
            }
        }
        self.entries(visibility).for_each(|entry| {
            let output = &self.slots[entry].output;
            index.push(Listing {
                instance: output.instance,
                entry: entry as u32,
                frame: output.frame,
                shared: match output.source {
                    PoseSource::Shared(place) => place.at(timeline.now - output.time).0,
                    _ => u32::MAX,
                },
            });
        });
        frame.timeline = *timeline;
        frame.map = self.memory.map.clone();
        frame.address_bytes = self.memory.address_bytes();
        publisher.input.publish();
        self.publisher = Some(publisher);
        grew
    }
}
