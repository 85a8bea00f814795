//! Lets a layer above the stage add operations to the poses that are being made.

use crate::pose::OpList;

/// Called on the workers, by [`Instance::index`](crate::Instance::index), for definitions that have
/// driven joints.
pub(crate) trait Driver: Sync {
    /// Says that the instance will be posed shortly.
    fn prefetch(&self, index: usize);

    /// Lists at most one operation for each driven joint, to follow those of the constraints.
    /// `detailed` is whether the instance's tier keeps blends.
    fn emit(&self, index: usize, detailed: bool, ops: &mut OpList);
}
