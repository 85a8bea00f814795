//! What a modifier is given when it runs, and the state that it keeps between poses.

use super::limb::Limb;
use super::ops::{Op, PoseTime, operand};
use crate::asset::Model;
use crate::math::lanes::Row;
use crate::math::{Quad, Transform};
use crate::time::{self, Ticks};
use bytemuck::{Pod, Zeroable};

/// A modifier's state that is older than this many seconds is discarded.
const LONGEST_MEMORY: f32 = 0.5;

/// What a host's operation panicked with.
pub(crate) type Panic = Box<dyn std::any::Any + Send>;

/// When a state was last written. All zeros mean that it never was.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Timestamp([u32; 2]);

impl Timestamp {
    /// Stamps the state with `moment`. Returns the instance's seconds since the last stamp, or
    /// `None` if the state is new or too old to use.
    pub(super) fn renew(&mut self, moment: PoseTime) -> Option<f32> {
        let stamp = std::mem::replace(&mut self.0, bytemuck::cast(moment.now + 1));
        let last = bytemuck::cast::<_, Ticks>(stamp) - 1;
        let seconds = time::seconds(moment.now - last) as f32 * moment.time_scale;
        (last >= 0 && (0.0..=LONGEST_MEMORY).contains(&seconds)).then_some(seconds)
    }
}

/// What one run of a modifier is given.
pub(super) struct Call<'a> {
    pub(super) model: &'a Model,
    pub(super) limbs: &'a [Limb],
    pub(super) weight: f32,
    pub(super) moment: PoseTime,
    /// The operations after the modifier's own, which begin with its operands.
    pub(super) operands: &'a [Op],
    /// The modifier's state from the last pose. It is empty for a query, which keeps no state.
    pub(super) state: &'a mut [Quad],
    /// Scratch for one pose.
    pub(super) spare: &'a mut [Row],
}

impl Call<'_> {
    /// The instance's transform in the world, for a modifier that takes it as its first operand.
    pub(super) fn to_world(&self) -> Transform {
        operand(self.operands, 0)
    }

    /// Lets `update` change item `at` of the state. If there is no state, `update` gets a zeroed
    /// item.
    pub(super) fn with_state<T: Pod, R>(
        &mut self,
        at: usize,
        update: impl FnOnce(&mut T) -> R,
    ) -> R {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(self.state);
        match bytes.get_mut(at * size_of::<T>()..(at + 1) * size_of::<T>()) {
            Some(bytes) => update(bytemuck::from_bytes_mut(bytes)),
            None => update(&mut T::zeroed()),
        }
    }
}
