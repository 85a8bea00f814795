//! Handing a frame's poses to a render thread.
//!
//! Three frames circulate between the stage and the reader. Each frame holds the definitions of its
//! poses, and a reader of each pose's place. A worker that finds its place held writes to another
//! plane. The reader keeps the index of the frame that it took before, and finds the changes by
//! comparing the two indexes.

use super::palettes::{ChangeList, Placed};
use super::store::AddressMap;
use super::{Output, Palettes, Pose, PoseOutput, PoseSource};
use crate::definition::Definition;
use crate::instances::{Instance, Instances, Sizing};
use crate::time::Timeline;
use crate::visibility::Visibility;
use std::sync::Arc;

/// A copy of one pose slot.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) output: PoseOutput,
    definition: Definition,
    /// The id of the pools that its place came from.
    pools: u32,
}

/// One line of a frame's index.
#[derive(Clone, Copy, Debug)]
struct Listing {
    instance: Instance,
    entry: u32,
    /// The frame on which the pose was made, and the number of the shared pose that it showed. The
    /// pose has changed if either differs.
    frame: u32,
    shared: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Frame {
    /// The pose of each entry in view.
    pub(super) entries: Vec<Entry>,
    /// The entries, sorted by [`Instance::index`].
    index: Vec<Listing>,
    pub(super) timeline: Timeline,
    pub(super) map: AddressMap,
    pub(super) address_bytes: usize,
    pub(super) changes: ChangeList,
}

/// The render thread's end of [`Stage::snapshots`](crate::Stage::snapshots).
///
/// ```
/// # let robot = animstage::Definition::load("examples/robot.toml")?;
/// # let mut stage = animstage::Stage::new();
/// # let kind = stage.add_kind(&robot, 1)?;
/// # let instance = stage.spawn(kind, [0.0; 3])?;
/// let mut reader = stage.snapshots();
/// stage.update(0.1)?;
/// let render_thread = std::thread::spawn(move || reader.latest().changes().count());
/// assert_eq!(render_thread.join().unwrap(), 1);
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Debug)]
pub struct SnapshotReader {
    output: triple_buffer::Output<Frame>,
    /// The index of the frame that the reader took before the present frame.
    previous: Vec<Listing>,
    previous_frame: u64,
    /// Whether the last call to [`Self::latest`] found a newer frame.
    is_new: bool,
    /// The stage watches this reference count to see that the reader is gone.
    _presence: Arc<()>,
}

impl Drop for SnapshotReader {
    /// The stage keeps all three frames alive but never gets the reader's frame back, so that frame
    /// is emptied here.
    fn drop(&mut self) {
        *self.output.output_buffer_mut() = Frame::default();
    }
}

impl SnapshotReader {
    /// The newest frame that the stage has finished. The call never waits. The snapshot does not
    /// change while it is held, although the stage runs on.
    pub fn latest(&mut self) -> Snapshot<'_> {
        self.is_new = self.output.updated();
        if self.is_new {
            self.previous_frame = self.output.output_buffer().timeline.frame;
            std::mem::swap(
                &mut self.previous,
                &mut self.output.output_buffer_mut().index,
            );
            self.output.update();
        }
        self.current()
    }

    /// What [`Self::latest`] last returned, for a host that cannot keep a borrow between calls.
    pub fn current(&self) -> Snapshot<'_> {
        let frame = self.output.output_buffer();
        let (previous, previous_frame) = match self.is_new {
            true => (&self.previous, self.previous_frame),
            false => (&frame.index, frame.timeline.frame),
        };
        Snapshot {
            frame,
            previous,
            previous_frame,
        }
    }
}

/// The poses of one frame.
#[derive(Clone, Copy, Debug)]
pub struct Snapshot<'a> {
    frame: &'a Frame,
    previous: &'a [Listing],
    previous_frame: u64,
}

impl<'a> Snapshot<'a> {
    /// The frame's number, as in its report. It is 0 before the first frame.
    pub fn frame(&self) -> u64 {
        self.frame.timeline.frame
    }

    /// The pose that `instance` had on this frame, if any.
    pub fn pose(&self, instance: Instance) -> Option<Pose<'a>> {
        let index = &self.frame.index;
        let at = index.binary_search_by_key(&instance, |listing| listing.instance);
        self.view(&index[at.ok()?])
    }

    /// The poses as ranges of bytes, with what changed since the snapshot that the reader took
    /// before this one.
    pub fn palettes(&self) -> Palettes<'a> {
        Palettes::of_snapshot(self.frame, self.previous_frame)
    }

    /// Every instance that had a pose.
    pub fn poses(&self) -> impl Iterator<Item = (Instance, Pose<'a>)> + use<'a> {
        let this = *self;
        (self.frame.index.iter())
            .filter_map(move |listing| Some((listing.instance, this.view(listing)?)))
    }

    /// What differs from the snapshot that the reader took before, however many frames lie between.
    /// Each changed instance comes with its new pose, or with `None` if it has lost its pose. If a
    /// new instance has taken over an [`Instance::index`], only the new instance is listed.
    pub fn changes(&self) -> impl Iterator<Item = (Instance, Option<Pose<'a>>)> + use<'a> {
        let this = *self;
        let (mut old, mut new) = (
            self.previous.iter().peekable(),
            self.frame.index.iter().peekable(),
        );
        std::iter::from_fn(move || {
            loop {
                let next = new
                    .peek()
                    .map_or(usize::MAX, |listing| listing.instance.index());
                if let Some(lost) = old.next_if(|listing| listing.instance.index() < next) {
                    return Some((lost.instance, None));
                }
                let (now, before) = (
                    new.next()?,
                    old.next_if(|listing| listing.instance.index() == next),
                );
                let pose_of = |listing: &Listing| (listing.instance, listing.frame, listing.shared);
                if before.map(pose_of) != Some(pose_of(now)) {
                    return Some((now.instance, this.view(now)));
                }
            }
        })
    }

    fn view(&self, listing: &Listing) -> Option<Pose<'a>> {
        let entry = &self.frame.entries[listing.entry as usize];
        Pose::of(&entry.definition.0, &entry.output, &self.frame.timeline)
    }
}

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
        SnapshotReader {
            output,
            previous: Vec::new(),
            previous_frame: 0,
            is_new: false,
            _presence: reader,
        }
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
