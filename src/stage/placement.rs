//! What the host says about who matters: cameras, places, visibility and significance.

use super::Stage;
use crate::error::{Result, require};
use crate::instances::{Instance, Slot};
use crate::math::Transform;
use crate::visibility::{Placement, View};
use glam::{Quat, Vec3};
use std::num::NonZeroU8;

#[inline]
pub(super) fn check_position(position: [f32; 3]) -> Result<Vec3> {
    // Squares of distances must stay finite.
    require(
        position.iter().all(|x| x.abs() <= 1e15),
        "a position is not finite, or is past 1e15",
    )?;
    Ok(position.into())
}

pub(super) fn check_rotation(rotation: [f32; 4]) -> Result<Quat> {
    let transform = Transform {
        rotation,
        ..Transform::IDENTITY
    };
    Ok(Quat::from_array(transform.checked()?.rotation))
}

/// Tries every entry, and returns the first error.
pub(super) fn for_all<T>(
    entries: impl IntoIterator<Item = T>,
    apply: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    entries.into_iter().map(apply).fold(Ok(()), Result::and)
}

impl Stage {
    /// Sets the cameras, of which there may be up to 64. They stay until the next call. A new stage
    /// has no cameras, and then every instance is in view at significance 1.
    pub fn set_views(&mut self, views: &[View]) -> Result<()> {
        self.visibility.set_views(views)
    }

    /// Tells the stage that the cameras jumped, so that the next frame chooses tiers and demotions
    /// afresh.
    pub fn camera_cut(&mut self) {
        self.camera_cut = true;
        self.visibility.end_rest();
    }

    /// Turns preview on or off. In preview, every instance is posed on every frame at full quality,
    /// whatever the budget.
    pub fn set_preview(&mut self, on: bool) {
        self.visibility.set_preview(&self.instances, on);
    }

    /// Moves an instance's origin. The stage tests a sphere around the origin against the cameras,
    /// so it does not need the instance's heading for that.
    #[inline]
    pub fn set_position(
        &mut self,
        instance: Instance,
        position: impl Into<[f32; 3]>,
    ) -> Result<()> {
        let position = check_position(position.into())?;
        let slot = self.instances.find(instance)?;
        self.visibility.set_position(slot, position);
        self.follow_overrides(slot);
        Ok(())
    }

    /// Sets an instance's rotation in the world, as a quaternion in x, y, z, w order. Only
    /// world-space targets, foot IK, springs, ragdolls and warps need the rotation. A definition
    /// that has none of them does not store it.
    pub fn set_rotation(
        &mut self,
        instance: Instance,
        rotation: impl Into<[f32; 4]>,
    ) -> Result<()> {
        let (rotation, slot) = (
            check_rotation(rotation.into())?,
            self.instances.find(instance)?,
        );
        self.logic.set_rotation(slot, rotation);
        Ok(())
    }

    /// As [`Self::set_rotation`], for many instances. Errors are as for [`Self::set_positions`].
    pub fn set_rotations(
        &mut self,
        rotations: impl IntoIterator<Item = (Instance, impl Into<[f32; 4]>)>,
    ) -> Result<()> {
        for_all(rotations, |(instance, rotation)| {
            self.set_rotation(instance, rotation)
        })
    }

    /// World-space overrides stay put when their instance moves, so its bounds must be found again.
    #[inline]
    fn follow_overrides(&mut self, slot: Slot) {
        if self.visibility.is_displaced(slot) {
            self.logic.displace(slot);
        }
    }

    /// Prefetches what [`Self::set_position`] reads. The handle need not be valid.
    #[inline]
    pub(crate) fn prefetch_placement(&self, instance: Instance) {
        self.instances.prefetch_generation(instance.slot);
        self.visibility.prefetch_placement(instance.slot);
    }

    /// As [`Self::set_position`], for many instances. Like every bulk setter, it applies all valid
    /// entries, and returns the error of the first invalid entry.
    pub fn set_positions(
        &mut self,
        positions: impl IntoIterator<Item = (Instance, impl Into<[f32; 3]>)>,
    ) -> Result<()> {
        for_all(positions, |(instance, position)| {
            self.set_position(instance, position)
        })
    }

    /// Moves an instance in a jump. If the instance is in view, the next frame poses it whatever
    /// the budget, and that pose has no motion from the pose before.
    pub fn teleport(&mut self, instance: Instance, position: impl Into<[f32; 3]>) -> Result<()> {
        self.set_position(instance, position)?;
        self.restart_pose(instance.slot);
        self.recorder
            .iter_mut()
            .for_each(|recorder| recorder.teleported.push(instance.slot));
        Ok(())
    }

    /// Tells the stage the factor by which the host scales the instance's model when drawing it.
    pub fn set_scale(&mut self, instance: Instance, scale: f32) -> Result<()> {
        require(
            (1e-9..=1e9).contains(&scale),
            "a scale is not between 1e-9 and 1e9",
        )?;
        self.place(instance, |placement| placement.scale = scale)?;
        self.follow_overrides(instance.slot);
        Ok(())
    }

    /// Hides instances from the cameras, for occlusion or fog of war, or shows them again.
    pub fn set_hidden(
        &mut self,
        instances: impl IntoIterator<Item = (Instance, bool)>,
    ) -> Result<()> {
        for_all(instances, |(instance, hidden)| {
            self.place(instance, |placement| placement.hidden = hidden)
        })
    }

    /// Gives instances the host's own significance, in place of the significance that the cameras
    /// give. A value above 0 puts the instance in view, and 0 takes it out of view. `None` hands
    /// the decision back to the cameras.
    pub fn set_significance(
        &mut self,
        instances: impl IntoIterator<Item = (Instance, Option<f32>)>,
    ) -> Result<()> {
        for_all(instances, |(instance, significance)| {
            require(
                significance.is_none_or(|x| (0.0..=1e9).contains(&x)),
                "a significance is not between 0 and 1e9",
            )?;
            self.place(instance, |placement| {
                placement.significance = significance.unwrap_or(-1.0)
            })
        })
    }

    /// Multiplies an instance's significance.
    pub fn set_bias(&mut self, instance: Instance, bias: f32) -> Result<()> {
        require(
            (0.0..=1e9).contains(&bias),
            "a bias is not between 0 and 1e9",
        )?;
        self.place(instance, |placement| placement.bias = bias)
    }

    /// Holds an instance at one row of its tier table while it is in view, or with `None` releases
    /// it. A `tier` past the last row means the last row. The budget may still demote the instance.
    pub fn force_tier(&mut self, instance: Instance, tier: Option<usize>) -> Result<()> {
        let tier =
            tier.map(|tier| NonZeroU8::MIN.saturating_add(u8::try_from(tier).unwrap_or(u8::MAX)));
        self.place(instance, |placement| placement.forced_tier = tier)
    }

    /// Makes an instance exempt, or ends that. An exempt instance is posed on every frame at full
    /// quality, whether or not it is seen and whatever the budget. Use this for instances with
    /// hitboxes.
    pub fn set_exempt(&mut self, instance: Instance, exempt: bool) -> Result<()> {
        self.place(instance, |placement| placement.exempt = exempt)
    }

    #[inline]
    fn place(&mut self, instance: Instance, change: impl FnOnce(&mut Placement)) -> Result<()> {
        self.visibility
            .edit(&self.instances, self.instances.find(instance)?, change);
        Ok(())
    }
}
