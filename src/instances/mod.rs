//! What exists: kinds, instances, their handles, and the attachments between them.
//!
//! An instance has a [`Slot`] for life. Slots come in pages of up to 64 that belong to one kind,
//! and every module keeps what it knows of a page in [`Pages`] of its own.

mod attachments;
mod capacity;
mod dense_table;
mod handles;
mod links;
mod pages;
mod restore;

pub use capacity::Capacity;
pub(crate) use capacity::Sizing;
pub(crate) use dense_table::{
    BLOCK, Block, DenseTable, blocks_ahead, load_part, parts_with, prefetch_entries, store_part,
    whole_parts,
};
pub use handles::{Instance, Kind};
pub(crate) use links::Mount;
pub(crate) use pages::{PAGE, Pages, Slot};

use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::limits;
use links::Links;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};

struct Page {
    kind: u16,
    len: u8,
    /// The generation of each slot's instance, or zero while the slot is free.
    generations: [u32; PAGE],
    links: [Links; PAGE],
}

impl Page {
    fn new(kind: usize, len: u8) -> Self {
        Self {
            kind: kind as u16,
            len,
            generations: [0; PAGE],
            links: [Links::NONE; PAGE],
        }
    }
}

/// One registered kind.
pub(crate) struct KindData {
    generation: u32,
    pub(crate) capacity: Capacity,
    pub(crate) pages: Vec<usize>,
    /// The free slots, as a stack: the last slot is used next.
    pub(crate) free: Vec<Slot>,
    /// Whether the kind has ever had no slots. A save does not list a kind that has none.
    pub(crate) was_slotless: bool,
}

impl KindData {
    pub(crate) fn set_capacity(&mut self, capacity: Capacity) {
        self.capacity = capacity;
        self.was_slotless |= capacity.instances == 0;
    }

    /// How many instances are alive.
    pub(crate) fn len(&self) -> usize {
        self.capacity.instances - self.free.len()
    }
}

pub(crate) struct Instances {
    /// The counter that generations come from. It is always odd, and does not repeat within 2³¹
    /// spawns, so a stale handle stays stale. Each stage starts far from the others, so that one
    /// stage's handles do not fit another stage.
    pub(crate) next_generation: u32,
    kinds: Pages<KindData>,
    /// Each kind's definition. These are kept apart from `kinds`, since a frame reads nothing else
    /// of a kind.
    definitions: Vec<Option<Definition>>,
    free_kinds: BTreeSet<usize>,
    pages: Pages<Page>,
    free_pages: BTreeSet<usize>,
    len: usize,
    /// How many instances have a parent.
    attached: usize,
}

impl Instances {
    /// The memory that a page takes here.
    pub(crate) const PAGE_BYTES: usize = size_of::<Page>() + PAGE * size_of::<Slot>();

    pub(crate) fn new() -> Self {
        static STAGES: AtomicU32 = AtomicU32::new(1);
        let stage = STAGES.fetch_add(1, Ordering::Relaxed);
        Self {
            next_generation: stage.wrapping_mul(0x9e37_79ba) | 1,
            kinds: Pages::default(),
            definitions: Vec::new(),
            free_kinds: BTreeSet::new(),
            pages: Pages::default(),
            free_pages: BTreeSet::new(),
            len: 0,
            attached: 0,
        }
    }

    fn take_generation(&mut self) -> u32 {
        self.next_generation = self.next_generation.wrapping_add(2);
        self.next_generation
    }

    /// How many instances are alive.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// An exclusive upper bound on the numbers of the pages.
    pub(crate) fn page_limit(&self) -> usize {
        self.pages.limit()
    }

    /// An exclusive upper bound on the numbers of the kinds.
    pub(crate) fn kind_limit(&self) -> usize {
        self.kinds.limit()
    }

    /// Refuses another kind if there are too many.
    pub(crate) fn check_room_for_kind(&self) -> Result<()> {
        let count = self.kinds.limit() - self.free_kinds.len();
        limits::check("kinds", count + 1, limits::KINDS)
    }

    /// Adds a kind with no slots, and returns its number.
    pub(crate) fn add_kind(&mut self, definition: &Definition) -> usize {
        let kind = self.free_kinds.pop_first().unwrap_or(self.kinds.limit());
        let data = KindData {
            generation: self.take_generation(),
            capacity: Capacity::default(),
            pages: Vec::new(),
            free: Vec::new(),
            was_slotless: false,
        };
        self.kinds.insert(kind, data);
        self.definitions.resize(self.kinds.limit(), None);
        self.set_definition(kind, definition);
        kind
    }

    /// Removes a kind that has no pages left.
    pub(crate) fn remove_kind(&mut self, kind: usize) {
        self.kinds.remove(kind);
        self.definitions[kind] = None;
        self.definitions.truncate(self.kinds.limit());
        Sizing::Amortized.list(&mut self.definitions, self.kinds.limit());
        self.free_kinds.insert(kind);
        self.free_kinds.split_off(&self.kinds.limit());
    }

    /// The numbers of all kinds.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = usize> {
        self.kinds.numbers()
    }

    #[inline]
    pub(crate) fn kind(&self, kind: usize) -> &KindData {
        &self.kinds[kind]
    }

    #[inline(always)]
    pub(crate) fn definition(&self, kind: usize) -> &Definition {
        self.definitions[kind].as_ref().expect("the kind exists")
    }

    pub(crate) fn set_definition(&mut self, kind: usize, definition: &Definition) {
        self.definitions[kind] = Some(definition.clone());
    }

    pub(crate) fn kind_mut(&mut self, kind: usize) -> &mut KindData {
        &mut self.kinds[kind]
    }

    pub(crate) fn kind_handle(&self, kind: usize) -> Kind {
        Kind::new(kind, self.kinds[kind].generation)
    }

    /// Prefetches what [`Self::find`] reads, if there is such a slot.
    #[inline]
    pub(crate) fn prefetch_generation(&self, slot: Slot) {
        if let Some(page) = self.pages.get(slot.page()) {
            crate::math::prefetch(&raw const page.generations[slot.lane()]);
        }
    }

    /// The number of `kind`.
    #[inline]
    pub(crate) fn find_kind(&self, kind: Kind) -> Result<usize> {
        match self.kinds.get(kind.number()) {
            Some(data) if kind == Kind::new(kind.number(), data.generation) => Ok(kind.number()),
            _ => Err(Error::bad_handle(
                "the kind was removed, or belongs to another stage",
            )),
        }
    }

    /// Gives `kind` more slots, and calls `added` with the number and the length of each page that
    /// is new or longer.
    pub(crate) fn add_slots(
        &mut self,
        kind: usize,
        count: usize,
        mut added: impl FnMut(usize, usize),
    ) {
        if count == 0 {
            return;
        }
        let data = &mut self.kinds[kind];
        let mut free = Vec::with_capacity(data.capacity.instances + count);
        while free.len() < count {
            let unfilled = (data.pages.last().copied())
                .filter(|last| usize::from(self.pages[*last].len) < PAGE);
            let number = unfilled.unwrap_or_else(|| {
                let number = self.free_pages.pop_first().unwrap_or(self.pages.limit());
                self.pages.insert(number, Page::new(kind, 0));
                data.pages.push(number);
                number
            });
            let first = usize::from(self.pages[number].len);
            let len = PAGE.min(first + count - free.len());
            self.pages[number].len = len as u8;
            free.extend((first..len).map(|lane| Slot::new(number, lane)));
            added(number, len);
        }
        free.reverse();
        free.append(&mut data.free);
        data.free = free;
        data.capacity.instances += count;
    }

    /// Takes from `kind` the pages that hold no instance, and calls `removed` with each.
    pub(crate) fn remove_empty_pages(&mut self, kind: usize, mut removed: impl FnMut(usize)) {
        let data = &mut self.kinds[kind];
        data.pages.retain(|&number| {
            let is_empty = self.pages[number].generations == [0; PAGE];
            if is_empty {
                data.capacity.instances -= usize::from(self.pages[number].len);
                self.pages.remove(number);
                self.free_pages.insert(number);
                removed(number);
            }
            !is_empty
        });
        data.pages.shrink_to_fit();
        data.free
            .retain(|slot| self.pages.get(slot.page()).is_some());
        data.free.shrink_to(data.capacity.instances);
        self.free_pages.split_off(&self.pages.limit());
    }

    /// A new instance of `kind`, unless all of its slots are taken.
    pub(crate) fn spawn(&mut self, kind: usize) -> Option<Instance> {
        let slot = self.kinds[kind].free.pop()?;
        self.pages[slot.page()].generations[slot.lane()] = self.take_generation();
        self.len += 1;
        Some(self.handle(slot))
    }

    /// Frees a slot that has no parent and no children.
    pub(crate) fn despawn(&mut self, slot: Slot) {
        let page = &mut self.pages[slot.page()];
        page.generations[slot.lane()] = 0;
        page.links[slot.lane()] = Links::NONE;
        self.kinds[page.kind.into()].free.push(slot);
        self.len -= 1;
    }

    /// The slot of `instance`, if it is alive.
    #[inline]
    pub(crate) fn find(&self, instance: Instance) -> Result<Slot> {
        let Instance { slot, generation } = instance;
        match self.pages.get(slot.page()) {
            Some(page) if page.generations[slot.lane()] == generation && generation != 0 => {
                Ok(slot)
            }
            _ => Err(Error::bad_handle(
                "the instance was despawned, or belongs to another stage",
            )),
        }
    }

    #[inline]
    pub(crate) fn handle(&self, slot: Slot) -> Instance {
        let generation = self.pages[slot.page()].generations[slot.lane()];
        Instance { slot, generation }
    }

    /// The number of the kind that owns `slot`.
    #[inline]
    pub(crate) fn kind_of(&self, slot: Slot) -> usize {
        self.pages[slot.page()].kind.into()
    }

    /// The slots of the live instances of `kind`.
    pub(crate) fn slots_of(&self, kind: usize) -> impl Iterator<Item = Slot> {
        self.kinds[kind].pages.iter().flat_map(|&page| {
            let generations = &self.pages[page].generations;
            let lanes = (0..PAGE).filter(|lane| generations[*lane] != 0);
            lanes.map(move |lane| Slot::new(page, lane))
        })
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn definition() -> Definition {
        Definition::new(&crate::graph::tests::model())
    }

    /// `count` instances of kind 0, in slots 0 and up.
    pub(crate) fn spawned(count: usize) -> (Instances, Vec<Slot>) {
        let mut instances = Instances::new();
        let kind = instances.add_kind(&definition());
        instances.add_slots(kind, count, |_, _| {});
        let slots = (0..count)
            .map(|_| instances.spawn(kind).unwrap().slot)
            .collect();
        (instances, slots)
    }

    #[test]
    fn handles_stay_stale_when_another_kind_takes_their_place() {
        let (mut instances, slots) = spawned(1);
        let (old_kind, old) = (instances.kind_handle(0), instances.handle(slots[0]));
        instances.despawn(slots[0]);
        instances.remove_empty_pages(0, |_| {});
        instances.remove_kind(0);
        assert_eq!(instances.page_limit(), 0);

        assert_eq!(instances.add_kind(&definition()), 0);
        instances.add_slots(0, 1, |_, _| {});
        let new = instances.spawn(0).unwrap();
        assert_eq!(
            (new.index(), instances.find(new)),
            (old.index(), Ok(slots[0]))
        );
        assert!(instances.find(old).is_err() && instances.find_kind(old_kind).is_err());
    }

    #[test]
    fn only_pages_with_no_instance_are_given_back() {
        let (mut instances, slots) = spawned(200);
        (slots.iter().filter(|slot| slot.index() != 70)).for_each(|slot| instances.despawn(*slot));
        let mut removed = Vec::new();
        instances.remove_empty_pages(0, |page| removed.push(page));
        assert_eq!(removed, [0, 2, 3]);
        assert_eq!((instances.kind(0).len(), instances.page_limit()), (1, 2));
        assert_eq!(std::iter::from_fn(|| instances.spawn(0)).count(), PAGE - 1);
    }
}
