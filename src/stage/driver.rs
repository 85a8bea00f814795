//! Lets a layer above the stage add operations to the poses that are being made.

use crate::pose::OpList;

/// Supplies the operations of driven joints, such as a unit's turrets and wheels. Workers call it
/// with an [`Instance::index`](crate::Instance::index), and only for definitions that have driven
/// joints.
pub(crate) trait Driver: Sync {
    /// Prefetches what [`Self::emit`] will read for the instance.
    fn prefetch(&self, index: usize);

    /// Lists at most one operation for each driven joint. These run after the constraints'
    /// operations. `detailed` says whether the instance's tier keeps blends.
    fn emit(&self, index: usize, detailed: bool, ops: &mut OpList);
}
