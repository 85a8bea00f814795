//! Reading a frame's poses on a render thread.
//!
//! Three frames circulate between the stage and the reader. Each frame holds the definitions of its
//! poses, and a reader of each pose's place. A worker that finds its place held writes to another
//! plane. The reader keeps the index of the frame that it took before, and finds the changes by
//! comparing the two indexes.

use super::published::{Frame, Listing};
use super::{Palettes, Pose};
use crate::instances::Instance;
use std::sync::Arc;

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
    pub(super) fn new(output: triple_buffer::Output<Frame>, presence: Arc<()>) -> Self {
        Self {
            output,
            previous: Vec::new(),
            previous_frame: 0,
            is_new: false,
            _presence: presence,
        }
    }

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
