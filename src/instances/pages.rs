//! Storage that is taken and given back a page at a time.

use std::ops::{Index, IndexMut};

/// The most slots in a page, so that a word has a bit for each.
pub(crate) const PAGE: usize = 64;

/// A page, and a lane in it.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[repr(transparent)]
pub(crate) struct Slot(pub(crate) u32);

impl Slot {
    #[inline(always)]
    pub(crate) fn new(page: usize, lane: usize) -> Self {
        Self((page * PAGE + lane) as u32)
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub(crate) fn page(self) -> usize {
        self.index() / PAGE
    }

    #[inline(always)]
    pub(crate) fn lane(self) -> usize {
        self.index() % PAGE
    }
}

/// A sparse array, in which an unused index costs one word.
pub(crate) struct Pages<T>(Vec<Option<Box<T>>>);

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Pages<T> {
    /// An exclusive upper bound on the numbers that are in use.
    pub(crate) fn limit(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn numbers(&self) -> impl Iterator<Item = usize> {
        (0..self.limit()).filter(|number| self.0[*number].is_some())
    }

    pub(crate) fn insert(&mut self, number: usize, value: T) {
        self.0.resize_with(self.limit().max(number + 1), || None);
        self.0[number] = Some(Box::new(value));
    }

    pub(crate) fn remove(&mut self, number: usize) {
        self.0[number] = None;
        while self.0.pop_if(|last| last.is_none()).is_some() {}
        if self.0.capacity() > 4 * self.0.len() {
            self.0.shrink_to(2 * self.0.len());
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, number: usize) -> Option<&T> {
        self.0.get(number)?.as_deref()
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, number: usize) -> Option<&mut T> {
        self.0.get_mut(number)?.as_deref_mut()
    }
}

impl<T> Index<usize> for Pages<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, number: usize) -> &T {
        self.get(number).expect("the number is in use")
    }
}

impl<T> IndexMut<usize> for Pages<T> {
    #[inline(always)]
    fn index_mut(&mut self, number: usize) -> &mut T {
        self.get_mut(number).expect("the number is in use")
    }
}
