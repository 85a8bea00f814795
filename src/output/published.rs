//! The copy of a frame that the stage hands to a snapshot reader.

use super::PoseOutput;
use super::change_list::ChangeList;
use super::store::AddressMap;
use crate::definition::Definition;
use crate::instances::Instance;
use crate::time::Timeline;

/// A copy of one pose slot.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) output: PoseOutput,
    pub(super) definition: Definition,
    /// The id of the pools that its place came from.
    pub(super) pools: u32,
}

/// One line of a frame's index.
#[derive(Clone, Copy, Debug)]
pub(super) struct Listing {
    pub(super) instance: Instance,
    pub(super) entry: u32,
    /// The frame on which the pose was made, and the number of the shared pose that it showed. The
    /// pose has changed if either differs.
    pub(super) frame: u32,
    pub(super) shared: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Frame {
    /// The pose of each entry in view.
    pub(super) entries: Vec<Entry>,
    /// The entries, sorted by [`Instance::index`].
    pub(super) index: Vec<Listing>,
    pub(super) timeline: Timeline,
    pub(super) map: AddressMap,
    pub(super) address_bytes: usize,
    pub(super) changes: ChangeList,
}
