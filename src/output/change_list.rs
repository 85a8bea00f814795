//! The sorted list of the private poses that a frame changed.

use crate::mutex::{Mutex, exclusive, lock};
use std::sync::OnceLock;

/// A private pose, in the order of the address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Placed {
    pub(super) address: u32,
    pub(super) entry: u32,
}

/// The private poses that a frame changed. They are listed when a host first asks, in memory that
/// was reserved, so a host that never asks pays nothing.
#[derive(Debug, Default)]
pub(super) struct ChangeList {
    spare: Mutex<Vec<Placed>>,
    listed: OnceLock<Vec<Placed>>,
}

impl Clone for ChangeList {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl ChangeList {
    /// Forgets the list, and returns its memory.
    #[inline]
    pub(super) fn reset(&mut self) -> &mut Vec<Placed> {
        let spare = exclusive(&mut self.spare);
        if let Some(listed) = self.listed.take() {
            *spare = listed;
            spare.clear();
        }
        spare
    }

    pub(super) fn get_or_list(&self, list: impl FnOnce(&mut Vec<Placed>)) -> &[Placed] {
        self.listed.get_or_init(|| {
            let mut spare = lock(&self.spare);
            list(&mut spare);
            std::mem::take(&mut spare)
        })
    }
}
