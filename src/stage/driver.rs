//! Lets a layer above the stage move joints of just the instances that are being posed.

use super::Stage;
use super::page::PAGE_LEN;
use crate::pose::Posed;

/// Called on the workers, by [`Instance::index`](super::Instance::index), for kinds that have
/// constraints. It may change only the channels that those constraints mark as moving.
pub(crate) trait Driver: Sync {
    /// Says that the instance will be driven shortly.
    fn prefetch(&self, index: usize);

    /// Changes a pose after its constraints. `detailed` is whether its tier keeps blends.
    fn drive(&self, index: usize, detailed: bool, pose: &mut Posed);
}

impl Stage {
    /// Above the index of every instance that there is room for.
    pub(crate) fn index_limit(&self) -> usize {
        self.pages.len() * PAGE_LEN
    }
}
