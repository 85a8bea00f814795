//! Reading the slots out for a save, and putting them back exactly as they were, so that handles
//! stay valid.

use super::{Instance, Instances, Page, Slot};

/// One page as a save has it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PageUse {
    pub(crate) kind: usize,
    pub(crate) len: usize,
    /// A bit for each slot that has an instance.
    pub(crate) live: u64,
}

impl Instances {
    pub(crate) fn page_use(&self, page: usize) -> Option<PageUse> {
        let Page {
            kind,
            len,
            generations,
            ..
        } = self.pages.get(page)?;
        let lanes = generations[..usize::from(*len)].iter().enumerate();
        let live = lanes.fold(0, |live, (lane, generation)| {
            live | u64::from(*generation != 0) << lane
        });
        Some(PageUse {
            kind: (*kind).into(),
            len: (*len).into(),
            live,
        })
    }

    pub(crate) fn page_len(&self, page: usize) -> usize {
        self.pages[page].len.into()
    }

    /// The kind that has `page`.
    pub(crate) fn owner(&self, page: usize) -> Option<usize> {
        self.pages.get(page).map(|page| page.kind.into())
    }

    /// The kinds that have slots, in the order of their first pages. A restore keeps this order,
    /// whereas the kinds' numbers may differ.
    pub(crate) fn kinds_by_page(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.page_limit()).filter_map(|page| {
            self.owner(page)
                .filter(|kind| self.kinds[*kind].pages[0] == page)
        })
    }

    /// Gives `kind` a `page` that no kind has. The page's slots are in no free list until
    /// [`Self::set_free`] is called.
    pub(crate) fn insert_page(&mut self, kind: usize, page: usize, len: usize) {
        self.free_pages.extend(self.pages.limit()..page);
        self.free_pages.remove(&page);
        self.pages.insert(page, Page::new(kind, len as u8));
        let data = &mut self.kinds[kind];
        data.pages.push(page);
        data.capacity.instances += len;
        data.free.reserve(data.capacity.instances);
    }

    /// Puts `instance` in its slot, which is empty. The caller must then call [`Self::set_free`].
    pub(crate) fn insert(&mut self, Instance { slot, generation }: Instance) {
        self.pages[slot.page()].generations[slot.lane()] = generation;
        self.len += 1;
    }

    pub(crate) fn set_free(&mut self, kind: usize, slots: impl Iterator<Item = Slot>) {
        self.kinds[kind].free.clear();
        self.kinds[kind].free.extend(slots);
    }
}
