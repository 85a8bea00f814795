//! Copying each frame's pose slots for the reader of snapshots.

use super::change_list::Placed;
use super::published::{Entry, Frame, Listing};
use super::publisher::Publisher;
use super::{Output, PoseOutput, PoseSource, SnapshotReader};
use crate::instances::Instances;
use crate::time::Timeline;
use crate::visibility::Visibility;

impl Output {
    /// The bytes that the snapshots' lists take with `in_view` instances in view.
    pub(crate) fn snapshot_bytes(in_view: usize) -> usize {
        in_view * (3 * (size_of::<Entry>() + size_of::<Placed>()) + 4 * size_of::<Listing>())
    }

    /// Starts publishing for a new reader. The poses must have just moved to a buffer with planes,
    /// since an earlier reader may keep its frames for ever.
    pub(crate) fn start_snapshots(&mut self) -> SnapshotReader {
        let (publisher, reader) = Publisher::new();
        self.publisher = Some(publisher);
        reader
    }

    /// Stops publishing if the reader is gone. Returns whether there is still a reader.
    pub(crate) fn stop_unread_snapshots(&mut self) -> bool {
        (self.publisher).take_if(|publisher| !publisher.has_reader());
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
        let frame = publisher.next_frame(self.slots.len());
        let Frame { entries, index, .. } = frame;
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
        publisher.publish();
        self.publisher = Some(publisher);
        grew
    }
}
