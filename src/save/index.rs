//! Finding the parts of a stage's save, and checking that they fit together.

use super::{ENTRY_BYTES, Entry, Facts};
use crate::bytes::{Reader, intact};
use crate::definition::DefinitionData;
use crate::error::Result;
use crate::graph::Outline;
use crate::instances::{Instances, Mount, PAGE, Sizing, Slot};
use crate::limits;
use crate::logic::Event;
use crate::math::set_bits;
use crate::time::Timeline;
use std::ops::Range;

/// The most pages that a stage can have. Each kind may have a page that is not full.
const MOST_PAGES: usize = limits::INSTANCES / PAGE + limits::KINDS;

/// One kind of a save. `pages` is a range of [`Index::page_order`], and the other ranges are bytes
/// of the save's body.
#[derive(Clone, Debug)]
pub(crate) struct SavedKind {
    pub(crate) logic: u64,
    pub(crate) look: u64,
    outline: Range<usize>,
    cells: usize,
    pub(super) pages: Range<usize>,
    pub(super) free: Range<usize>,
    pub(crate) slots: usize,
    pub(crate) live: usize,
    /// The stage's kind that this kind is [matched](Index::match_kinds) with.
    pub(crate) kind: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SavedPage {
    /// The number of slots, or zero for a page that the save does not have.
    pub(crate) len: usize,
    pub(super) live: u64,
    /// A bit for each slot that is in the kind's free list.
    free: u64,
    /// The index of the page's kind in [`Index::kinds`].
    pub(crate) owner: usize,
    /// Where the page's entries start in the body.
    start: usize,
}

/// Where everything is in the body of one save. A stage reuses a single index, so that reading a
/// save allocates nothing.
#[derive(Debug, Default)]
pub(crate) struct Index {
    pub(crate) timeline: Timeline,
    pub(crate) next_generation: u32,
    pub(crate) kinds: Vec<SavedKind>,
    page_order: Vec<u32>,
    /// The pages, by their numbers.
    pages: Vec<SavedPage>,
    pub(super) events: Range<usize>,
    /// For each of the stage's kinds, whether a saved kind is matched with it.
    pub(crate) is_matched: Vec<bool>,
    /// Room for one record.
    pub(crate) record: Vec<u64>,
}

impl SavedKind {
    pub(crate) fn outline(&self, body: &[u8]) -> Result<Outline> {
        Outline::read(&body[self.outline.clone()], self.cells)
    }

    /// The kind's free slots, as a stack: the last slot is used next.
    pub(crate) fn free_slots<'a>(&self, body: &'a [u8]) -> impl Iterator<Item = Slot> + use<'a> {
        (body[self.free.clone()].as_chunks().0.iter()).map(|bytes| Slot(u32::from_le_bytes(*bytes)))
    }

    pub(crate) fn check_fits(&self, definition: &DefinitionData) -> Result<()> {
        intact(
            self.cells == definition.graph.record_len(),
            "a kind's records are of the wrong length",
        )
    }

    fn stride(&self) -> usize {
        ENTRY_BYTES + self.cells * size_of::<u64>()
    }
}

impl Index {
    pub(crate) fn reserve(&mut self, kinds: usize, pages: usize, sizing: &mut Sizing) {
        sizing.list(&mut self.kinds, kinds);
        sizing.list(&mut self.is_matched, kinds);
        sizing.list(&mut self.page_order, pages);
        sizing.list(&mut self.pages, pages);
    }

    pub(crate) fn of(body: &[u8]) -> Result<Self> {
        let mut index = Self::default();
        index.read(body)?;
        Ok(index)
    }

    /// Makes this the index of `body`.
    pub(crate) fn read(&mut self, body: &[u8]) -> Result<()> {
        let mut reader = Reader::new(body);
        self.kinds.clear();
        self.page_order.clear();
        self.pages.clear();
        self.timeline = Timeline::read(&mut reader)?;
        self.next_generation = reader.get()?;
        intact(
            self.next_generation % 2 == 1,
            "the next handle is out of range",
        )?;
        let kinds = reader.count()?;
        limits::check("kinds", kinds, limits::KINDS)?;
        for _ in 0..kinds {
            let kind = self.read_kind(&mut reader, body)?;
            self.kinds.push(kind);
        }
        limits::check(
            "instances",
            self.kinds.iter().map(|kind| kind.slots).sum(),
            limits::INSTANCES,
        )?;
        self.events = reader.position()..body.len();
        (0..reader.count()?).try_for_each(|_| reader.get::<Event>().map(drop))?;
        reader.finish()
    }

    fn read_kind(&mut self, reader: &mut Reader, body: &[u8]) -> Result<SavedKind> {
        let ([logic, look], outline_len) = (reader.get()?, reader.count()?);
        let (outline, cells, pages): (_, usize, _) =
            (reader.skip(outline_len)?, reader.get()?, reader.count()?);
        intact(
            pages > 0 && cells < 1 << 22,
            "a kind has no slots, or too long a record",
        )?;
        let pages = self.page_order.len()..self.page_order.len() + pages;
        let mut kind = SavedKind {
            logic,
            look,
            outline,
            cells,
            pages,
            free: 0..0,
            slots: 0,
            live: 0,
            kind: None,
        };
        for _ in kind.pages.clone() {
            let ([number, len], live): ([usize; 2], u64) = reader.get()?;
            let is_new = number < MOST_PAGES && self.page(number).is_none();
            intact(
                is_new && (1..=PAGE).contains(&len) && live >> (len - 1) <= 1,
                "a page of slots is out of range",
            )?;
            let start = reader
                .skip(live.count_ones() as usize * kind.stride())?
                .start;
            self.pages
                .resize(self.pages.len().max(number + 1), SavedPage::default());
            self.pages[number] = SavedPage {
                len,
                live,
                free: 0,
                owner: self.kinds.len(),
                start,
            };
            self.page_order.push(number as u32);
            kind.slots += len;
            kind.live += live.count_ones() as usize;
        }
        kind.free = reader.skip((kind.slots - kind.live) * size_of::<Slot>())?;
        for slot in kind.free_slots(body) {
            let page = self
                .pages
                .get_mut(slot.page())
                .filter(|page| page.owner == self.kinds.len() && slot.lane() < page.len);
            let was_unused = page.is_some_and(|page| {
                let used = page.live | page.free;
                page.free |= 1 << slot.lane();
                used >> slot.lane() & 1 == 0
            });
            intact(was_unused, "a free slot is not free")?;
        }
        Ok(kind)
    }

    #[inline]
    pub(crate) fn page(&self, number: usize) -> Option<&SavedPage> {
        self.pages.get(number).filter(|page| page.len > 0)
    }

    pub(crate) fn pages_of(
        &self,
        kind: &SavedKind,
    ) -> impl Iterator<Item = (usize, &SavedPage)> + use<'_> {
        (self.page_order[kind.pages.clone()].iter())
            .map(|number| (*number as usize, &self.pages[*number as usize]))
    }

    /// The kind of a slot that the save has.
    pub(crate) fn kind_of(&self, slot: Slot) -> &SavedKind {
        &self.kinds[self.pages[slot.page()].owner]
    }

    /// Every instance's slot, lowest first.
    pub(super) fn slots(&self) -> impl Iterator<Item = Slot> {
        (self.pages.iter().enumerate())
            .flat_map(|(number, page)| set_bits(page.live).map(move |lane| Slot::new(number, lane)))
    }

    #[inline(always)]
    pub(crate) fn entry<'a>(&self, body: &'a [u8], slot: Slot) -> Option<Entry<'a>> {
        let page = self
            .pages
            .get(slot.page())
            .filter(|page| page.live >> slot.lane() & 1 == 1)?;
        let (stride, before) = (
            self.kinds[page.owner].stride(),
            page.live & !(u64::MAX << slot.lane()),
        );
        Some(entry_of(
            slot,
            &body[page.start + before.count_ones() as usize * stride..][..stride],
        ))
    }

    #[inline(always)]
    pub(crate) fn entries_in<'a>(
        &self,
        body: &'a [u8],
        number: usize,
    ) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let page = &self.pages[number];
        let entries = body[page.start..].chunks_exact(self.kinds[page.owner].stride());
        set_bits(page.live)
            .zip(entries)
            .map(move |(lane, bytes)| entry_of(Slot::new(number, lane), bytes))
    }

    /// The events that were waiting for the next step.
    pub(crate) fn events<'a>(&self, body: &'a [u8]) -> impl Iterator<Item = Event> + use<'a> {
        let mut reader = Reader::new(&body[self.events.clone()]);
        (0..reader.count().unwrap_or(0)).map_while(move |_| reader.get().ok())
    }

    /// Checks every instance of the kinds that are matched.
    pub(crate) fn check_instances(&mut self, body: &[u8], instances: &Instances) -> Result<()> {
        for at in 0..self.page_order.len() {
            let number = self.page_order[at] as usize;
            let saved = &self.kinds[self.pages[number].owner];
            let Some(definition) = saved.kind.map(|kind| &*instances.definition(kind).0) else {
                continue;
            };
            saved.check_fits(definition)?;
            for entry in self.entries_in(body, number) {
                entry.check()?;
                definition
                    .graph
                    .check_record(entry.align(&mut self.record), self.timeline.now)?;
                if entry.facts.parent().is_some() {
                    self.check_attachment(body, &entry.facts, instances)?;
                }
            }
        }
        Ok(())
    }

    fn check_attachment(&self, body: &[u8], child: &Facts, instances: &Instances) -> Result<()> {
        let mut above = child.parent();
        for _ in 0..limits::ATTACHMENT_DEPTH {
            let parent = above.map(|slot| self.entry(body, slot));
            intact(
                !matches!(parent, Some(None)),
                "an instance is attached to none",
            )?;
            above = parent.flatten().and_then(|parent| parent.facts.parent());
            if above.is_none() {
                break;
            }
        }
        let sockets = child
            .parent()
            .and_then(|parent| self.kind_of(parent).kind)
            .map_or(0, |kind| instances.definition(kind).0.sockets.items.len());
        let has_mount = !matches!(Mount::from_bits(child.mount), Mount::Socket(socket) if usize::from(socket) >= sockets);
        intact(
            above.is_none() && has_mount,
            "an attachment has a cycle, or no socket",
        )
    }
}

#[inline(always)]
fn entry_of(slot: Slot, bytes: &[u8]) -> Entry<'_> {
    Entry {
        slot,
        facts: bytemuck::pod_read_unaligned(&bytes[..size_of::<Facts>()]),
        details: bytemuck::pod_read_unaligned(&bytes[size_of::<Facts>()..ENTRY_BYTES]),
        record: &bytes[ENTRY_BYTES..],
    }
}
