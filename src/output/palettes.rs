//! A frame's poses as ranges of bytes, for a renderer to upload.

use super::change_list::Placed;
use super::place::{Adjacent, QUAD_BYTES};
use super::published::Frame;
use super::store::AddressMap;
use super::{Output, PoseOutput};
use crate::budget::Schedule;
use crate::math::Quad;
use crate::time::Timeline;

/// The poses of a frame, as they lie in one address space. A renderer keeps a GPU buffer of
/// [`Self::byte_len`] bytes, copies the [changes](Self::changes) to it, and draws each instance
/// from its pose's [offset](crate::Pose::offset).
///
/// ```
/// # let robot = animstage::Definition::load("examples/robot.toml")?;
/// # let mut stage = animstage::Stage::new();
/// let kind = stage.add_kind(&robot, 100)?;
/// for _ in 0..100 {
///     stage.spawn(kind, [0.0; 3])?;
/// }
/// stage.update(0.1)?;
/// let palettes = stage.palettes();
/// let mut gpu = vec![0; palettes.byte_len()];
/// for range in palettes.changes() {
///     gpu[range.offset..][..range.len].copy_from_slice(range.bytes.unwrap());
/// }
/// assert_eq!(palettes.changes().count(), 1);
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Palettes<'a> {
    poses: Poses<'a>,
    map: &'a AddressMap,
    byte_len: usize,
    frame: u64,
    /// The changes are the poses that were made after this frame.
    since: u64,
}

/// Poses that lie next to each other.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PaletteRange<'a> {
    /// The start of the range in the address space, in bytes. It is a multiple of 16.
    pub offset: usize,
    /// The length of the range in bytes. It is a multiple of 16.
    pub len: usize,
    /// The poses, or `None` if the frame that made them [wrote them to the host's
    /// memory](crate::Stage::update_into), at the same offset.
    pub bytes: Option<&'a [u8]>,
}

impl<'a> PaletteRange<'a> {
    fn new(address: usize, quads: &'a [Quad]) -> Self {
        Self {
            offset: address * QUAD_BYTES,
            len: size_of_val(quads),
            bytes: Some(bytemuck::cast_slice(quads)),
        }
    }
}

#[derive(Clone, Copy)]
enum Poses<'a> {
    Stage(&'a Output, &'a Schedule),
    Snapshot(&'a Frame),
}

impl<'a> Palettes<'a> {
    pub(crate) fn of_stage(
        output: &'a Output,
        schedule: &'a Schedule,
        timeline: &Timeline,
    ) -> Self {
        Self {
            poses: Poses::Stage(output, schedule),
            map: &output.memory.map,
            byte_len: output.memory.address_bytes(),
            frame: timeline.frame,
            since: timeline.frame.saturating_sub(1),
        }
    }

    pub(super) fn of_snapshot(frame: &'a Frame, since: u64) -> Self {
        Self {
            poses: Poses::Snapshot(frame),
            map: &frame.map,
            byte_len: frame.address_bytes,
            frame: frame.timeline.frame,
            since,
        }
    }

    /// The size of the address space in bytes. It grows when pose memory is reserved. Only
    /// [`Stage::shrink_to_fit`](crate::Stage::shrink_to_fit) and a new snapshot reader make it
    /// smaller.
    pub fn byte_len(&self) -> usize {
        self.byte_len
    }

    /// The ranges that the last frame changed, with neighbouring poses merged. For a snapshot,
    /// these are all ranges that changed since the snapshot that the reader took before. Shared
    /// poses are listed once, when their definition is added.
    ///
    /// The first call after a frame sorts the changes, and no call allocates.
    pub fn changes(&self) -> impl Iterator<Item = PaletteRange<'a>> + use<'a> {
        let has_moved = self.map.first_frame > self.since;
        let age = (self.frame - self.since).min(u32::MAX.into()) as u32;
        let is_new =
            |output: &PoseOutput| has_moved || (self.frame as u32).wrapping_sub(output.frame) < age;
        let private =
            match self.poses {
                Poses::Stage(output, _) if has_moved => (output.changes)
                    .get_or_list(|list| self.list(0..output.slots.len(), is_new, list)),
                Poses::Stage(output, schedule) => (output.changes)
                    .get_or_list(|list| self.list(schedule.due_entries(), is_new, list)),
                Poses::Snapshot(_) if age == 0 => &[],
                Poses::Snapshot(frame) => (frame.changes)
                    .get_or_list(|list| self.list(0..frame.entries.len(), is_new, list)),
            };
        self.shared_after(self.since)
            .chain(self.merge(private.iter().copied()))
    }

    /// Every pose, for a new GPU buffer or a host that has missed a frame. It allocates.
    ///
    /// If the stage has neither snapshots nor poses in the host's memory, the ranges are its few
    /// contiguous buffers, and so include places that hold no pose.
    pub fn all(&self) -> Vec<PaletteRange<'a>> {
        let mut ranges: Vec<_> = self.shared_after(0).collect();
        let entries = match self.poses {
            Poses::Stage(output, _) if output.memory.planes() == 1 && !output.memory.has_gaps => {
                for buffer in output.memory.store().live_buffers() {
                    // SAFETY: with one plane there are no readers, so `output` holds every place
                    // and with them the buffer, and it is borrowed for `'a`.
                    #[allow(unsafe_code)]
                    let used = unsafe { buffer.used_quads() };
                    ranges.extend(
                        used.into_iter()
                            .map(|(at, quads)| PaletteRange::new(at, quads)),
                    );
                }
                return ranges;
            }
            Poses::Stage(output, _) => output.slots.len(),
            Poses::Snapshot(frame) => frame.entries.len(),
        };
        let mut private = Vec::new();
        self.list(0..entries, |_| true, &mut private);
        ranges.extend(self.merge(private.into_iter()));
        ranges
    }

    fn output(&self, entry: usize) -> &'a PoseOutput {
        match self.poses {
            Poses::Stage(output, _) => &output.slots[entry].output,
            Poses::Snapshot(frame) => &frame.entries[entry].output,
        }
    }

    /// Fills `list` with the `entries` whose poses are private and `wanted`.
    fn list(
        &self,
        entries: impl Iterator<Item = usize>,
        wanted: impl Fn(&PoseOutput) -> bool,
        list: &mut Vec<Placed>,
    ) {
        list.extend(entries.filter_map(|entry| {
            let place = Some(self.output(entry)).filter(|it| wanted(it))?.place()?;
            Some(Placed {
                address: place.address() as u32,
                entry: entry as u32,
            })
        }));
        list.sort_unstable();
    }

    fn merge<I: Iterator<Item = Placed>>(
        self,
        sorted: I,
    ) -> impl Iterator<Item = PaletteRange<'a>> + use<'a, I> {
        let place = move |placed: Placed| {
            let output = self.output(placed.entry as usize);
            Some((output.place()?, output.is_in_host_memory))
        };
        let mut places = sorted.filter_map(place).peekable();
        std::iter::from_fn(move || {
            let (first, is_in_host_memory) = places.next()?;
            let mut run = Adjacent::new(first);
            while (places.next_if(|next| next.1 == is_in_host_memory && run.extend(next.0)))
                .is_some()
            {}
            let mut range = PaletteRange::new(first.address(), run.quads());
            range.bytes.take_if(|_| is_in_host_memory);
            Some(range)
        })
    }

    /// The shared poses that got their addresses after `frame`.
    fn shared_after(&self, frame: u64) -> impl Iterator<Item = PaletteRange<'a>> + use<'a> {
        let new = (self.map.shared.iter()).filter(move |range| range.first_frame > frame);
        new.filter_map(|range| {
            let poses = range.definition.0.shared.as_ref()?;
            Some(PaletteRange::new(range.addresses.start, &poses.quads))
        })
    }
}

impl std::fmt::Debug for Palettes<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (formatter.debug_struct("Palettes"))
            .field("byte_len", &self.byte_len)
            .field("frame", &self.frame)
            .finish_non_exhaustive()
    }
}
