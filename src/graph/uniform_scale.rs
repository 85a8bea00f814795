//! Keeping constraints from mirroring a joint or scaling it unevenly, which a compact palette
//! cannot hold.

use super::Graph;
use super::bound_constraint::{Bound, BoundConstraint};
use super::parameter::{Slot, Word};
use crate::asset::Channel;
use crate::error::{Error, Result};
use crate::math::Transform;
use glam::Vec3;

/// A scale that was decomposed from a matrix can be this uneven from rounding alone.
const SCALE_NOISE: f32 = 1e-5;

impl BoundConstraint {
    /// The first word of the parameter that decides a joint's scale, if the constraint changes one.
    fn scaling_word(&self) -> Option<usize> {
        match self.bound {
            Bound::Replace { transform, .. } => Some(transform.0),
            Bound::Drive {
                channel: Channel::Scale,
                amount,
                ..
            } => Some(amount.0),
            _ => None,
        }
    }
}

impl Graph {
    /// Marks the parameters that scale joints, so that a value that would mirror a joint or scale
    /// it unevenly is refused. Fails if a constraint always does so, or does so at the defaults.
    pub(crate) fn require_uniform_scales(&mut self) -> Result<()> {
        for index in 0..self.parameters.items.len() {
            let slot = &self.parameters.items[index];
            let scales = (self.constraints.iter()).any(|it| it.scaling_word() == Some(slot.word));
            if scales {
                self.check_scaling(slot, &self.defaults[slot.word..])?;
            }
            self.parameters.items[index].is_checked = scales;
        }
        Ok(())
    }

    /// Refuses a `value` of `slot` that a compact palette cannot show.
    #[inline(never)]
    pub(super) fn check_scaling(&self, slot: &Slot, value: &[u32]) -> Result<()> {
        for constraint in
            (self.constraints.iter()).filter(|it| it.scaling_word() == Some(slot.word))
        {
            let (joint, is_even, scale) = match constraint.bound {
                Bound::Drive { joint, axis, .. } => (
                    joint,
                    axis == Vec3::splat(axis.x),
                    axis * (f32::from_bits(value[0]) - 1.0) + 1.0,
                ),
                Bound::Replace { joint, .. } => {
                    let scale = Vec3::from(Word::<Transform>::FIRST.read(value).scale);
                    (
                        joint,
                        scale.abs_diff_eq(Vec3::splat(scale.x), scale.x.abs() * SCALE_NOISE),
                        scale,
                    )
                }
                _ => continue,
            };
            if !is_even || scale.x < 0.0 {
                let flaw = if is_even { "a negative" } else { "an uneven" };
                return Err(Error::invalid(format!(
                    "a constraint would give joint {joint} {:?} {flaw} scale, which a compact palette cannot hold",
                    self.model.joints()[usize::from(joint)].name
                )));
            }
        }
        Ok(())
    }
}
