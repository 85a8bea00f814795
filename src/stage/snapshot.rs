//! Handing a frame's poses to a render thread.
//!
//! Three snapshots go round between the stage and the reader. Each holds references to pose
//! buffers, and a worker that finds its buffer held takes another from the pool. Only the stage's
//! thread adds or drops those references.

use super::kind::KindData;
use super::page::{Address, Drawn, Page, Picture, STRETCH, slots};
use super::{Definition, Instance, Pose, Stage};
use crate::math::lanes::LANES;
use crate::time::Timeline;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
struct Entry {
    generation: u32,
    picture: Picture,
    /// The frame on which it last changed.
    version: u64,
}

#[derive(Clone, Debug)]
struct Sheet {
    definition: Definition,
    entries: Vec<Entry>,
    /// The newest version in each block.
    versions: Vec<u64>,
}

#[derive(Clone, Debug, Default)]
struct Sheets {
    pages: Vec<Sheet>,
    timeline: Timeline,
    frame: u64,
}

/// The render thread's end of [`Stage::snapshots`].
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
    output: triple_buffer::Output<Sheets>,
    /// The frame of the snapshot before the one that is held.
    since: u64,
}

impl SnapshotReader {
    /// The newest frame that the stage has finished. It never waits, and stays as it is for as
    /// long as it is held, while the stage runs on.
    pub fn latest(&mut self) -> Snapshot<'_> {
        self.since = self.current().frame();
        self.output.update();
        self.current()
    }

    /// What [`Self::latest`] last returned, for a host that cannot keep a borrow between calls.
    pub fn current(&self) -> Snapshot<'_> {
        Snapshot {
            sheets: self.output.output_buffer(),
            since: self.since,
        }
    }
}

/// The poses of one frame.
#[derive(Clone, Copy, Debug)]
pub struct Snapshot<'a> {
    sheets: &'a Sheets,
    since: u64,
}

impl<'a> Snapshot<'a> {
    /// The frame's number, as in its report; 0 before the first.
    pub fn frame(&self) -> u64 {
        self.sheets.frame
    }

    /// The pose that `instance` had on that frame, if any.
    pub fn pose(&self, instance: Instance) -> Option<Pose<'a>> {
        let sheet = self.sheets.pages.get(instance.address.page())?;
        let entry = sheet.entries.get(instance.address.slot())?;
        self.view(sheet, entry)
            .filter(|_| entry.generation == instance.generation)
    }

    /// Every instance that had a pose.
    pub fn poses(&self) -> impl Iterator<Item = (Instance, Pose<'a>)> + use<'a> {
        self.newer_than(0)
            .filter_map(|(instance, pose)| Some((instance, pose?)))
    }

    /// What differs from the snapshot that the reader took before this one, however many frames
    /// lie between: each instance with its new pose, or with `None` if it has lost it. Where
    /// another instance has taken over an [`Instance::index`], only that one is listed.
    pub fn changes(&self) -> impl Iterator<Item = (Instance, Option<Pose<'a>>)> + use<'a> {
        self.newer_than(self.since)
    }

    fn newer_than(self, frame: u64) -> impl Iterator<Item = (Instance, Option<Pose<'a>>)> {
        self.sheets
            .pages
            .iter()
            .enumerate()
            .flat_map(move |(page, sheet)| {
                newer_slots(&sheet.versions, frame)
                    .filter(move |slot| sheet.entries[*slot].version > frame)
                    .map(move |slot| {
                        let entry = &sheet.entries[slot];
                        (
                            Instance {
                                address: Address::new(page, slot),
                                generation: entry.generation,
                            },
                            self.view(sheet, entry),
                        )
                    })
            })
    }

    fn view(&self, sheet: &'a Sheet, entry: &'a Entry) -> Option<Pose<'a>> {
        Pose::of(
            &sheet.definition.0,
            &entry.picture,
            &self.sheets.timeline,
            self.sheets.frame,
        )
    }
}

/// The slots of the blocks that changed after `frame`.
fn newer_slots(versions: &[u64], frame: u64) -> impl Iterator<Item = usize> {
    let newer = versions
        .iter()
        .enumerate()
        .filter(move |(_, version)| **version > frame);
    newer.flat_map(|(block, _)| block * LANES..(block + 1) * LANES)
}

/// What was last published of one slot.
#[derive(Clone, Copy, Debug, Default)]
struct Published {
    generation: u32,
    /// The frame of its picture, and the shared pose that this showed.
    signature: (u32, u32),
    version: u64,
}

#[derive(Debug)]
struct Ledger {
    slots: Vec<Published>,
    /// By block.
    versions: Vec<u64>,
    /// By stretch.
    posed: Vec<u64>,
}

#[derive(Debug)]
pub(super) struct Publisher {
    input: triple_buffer::Input<Sheets>,
    ledgers: Vec<Ledger>,
}

impl Publisher {
    /// Three snapshots can each hold one buffer of an instance while it writes a fourth.
    pub(super) const BUFFERS_PER_POSE: usize = 4;

    pub(super) fn publish(
        &mut self,
        kinds: &[KindData],
        pages: &[Page],
        timeline: Timeline,
        frame: u64,
    ) {
        let sheets = self.input.input_buffer_mut();
        cover(&mut self.ledgers, sheets, kinds, pages);
        for ((page, ledger), sheet) in pages.iter().zip(&mut self.ledgers).zip(&mut sheets.pages) {
            ledger.note_changes(page, timeline, frame);
            let kind = &kinds[page.kind];
            if !Arc::ptr_eq(&sheet.definition.0, &kind.definition.0) {
                sheet.definition = kind.definition.clone();
                // These buffers are not of the new definition's pool.
                sheet
                    .entries
                    .iter_mut()
                    .for_each(|entry| entry.picture.drawn = Drawn::Nothing);
            }
            let mut buffers = kind.buffers();
            for slot in newer_slots(&ledger.versions, sheets.frame) {
                let Published {
                    generation,
                    version,
                    ..
                } = ledger.slots[slot];
                if version > sheets.frame {
                    let entry = Entry {
                        generation,
                        picture: page.canvases[slot].picture.clone(),
                        version,
                    };
                    buffers.release(
                        std::mem::replace(&mut sheet.entries[slot], entry)
                            .picture
                            .drawn,
                    );
                }
            }
            sheet.versions.copy_from_slice(&ledger.versions);
        }
        (sheets.timeline, sheets.frame) = (timeline, frame);
        self.input.publish();
    }
}

/// Adds a ledger and a sheet for each page that has none.
fn cover(ledgers: &mut Vec<Ledger>, sheets: &mut Sheets, kinds: &[KindData], pages: &[Page]) {
    ledgers.extend(pages[ledgers.len()..].iter().map(|page| Ledger {
        slots: vec![Published::default(); page.canvases.len()],
        versions: vec![0; page.canvases.len() / LANES],
        posed: vec![0; page.put_off.len()],
    }));
    sheets
        .pages
        .extend(pages[sheets.pages.len()..].iter().map(|page| Sheet {
            definition: kinds[page.kind].definition.clone(),
            entries: vec![Entry::default(); page.canvases.len()],
            versions: vec![0; page.canvases.len() / LANES],
        }));
}

impl Ledger {
    fn note_changes(&mut self, page: &Page, timeline: Timeline, frame: u64) {
        for (stretch, (marks, posed)) in page.sight.marks.iter().zip(&mut self.posed).enumerate() {
            for slot in slots(stretch, marks.wanted | marks.follower | *posed) {
                let bit = 1 << (slot % STRETCH);
                let (picture, published) = (&page.canvases[slot].picture, &mut self.slots[slot]);
                let signature = match &picture.drawn {
                    Drawn::Nothing => None,
                    Drawn::Private(_) => Some((picture.frame, u32::MAX)),
                    Drawn::Shared(place) => {
                        Some((picture.frame, place.at(timeline.now - picture.time).0))
                    }
                };
                if signature == (*posed & bit != 0).then_some(published.signature) {
                    continue;
                }
                if let Some(signature) = signature {
                    (published.generation, published.signature) =
                        (page.logic.generations[slot], signature);
                }
                super::page::set_bits(posed, bit, signature.is_some());
                (published.version, self.versions[slot / LANES]) = (frame, frame);
            }
        }
    }
}

impl Stage {
    /// Starts publishing every frame's poses for one other thread, in place of any earlier reader.
    /// No palette is copied; each kind reserves four times its pose buffers instead. Add the kinds
    /// first, or the first frames after each allocate.
    pub fn snapshots(&mut self) -> SnapshotReader {
        let (mut ledgers, mut sheets) = (Vec::new(), Sheets::default());
        cover(&mut ledgers, &mut sheets, &self.kinds, &self.pages);
        let (input, output) = triple_buffer::triple_buffer(&sheets);
        self.publisher = Some(Publisher { input, ledgers });
        self.size_memory();
        SnapshotReader { output, since: 0 }
    }
}
