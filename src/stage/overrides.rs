//! Taking over parts of an instance's pose: its morphs and its ragdoll.

use super::Stage;
use crate::error::Result;
use crate::instances::Instance;
use crate::math::Transform;

impl Stage {
    /// Holds one of the model's [morphs](crate::Model::morphs) at `weight`, whatever the clips and
    /// constraints say. `None` hands the morph back to them.
    pub fn set_morph(
        &mut self,
        instance: Instance,
        morph: usize,
        weight: Option<f32>,
    ) -> Result<()> {
        self.instances.find(instance)?;
        self.logic
            .command(instance, |record, _, _| record.set_morph(morph, weight))
    }

    /// Gives the instance's [`Ragdoll`](crate::Ragdoll) the world-space transform of each of its
    /// [joints](crate::Definition::ragdoll_joints). Scales are ignored.
    ///
    /// The joints stay there until the next call or [`Self::release_ragdoll`], even if the instance
    /// moves, and the instance's bounds grow to include them. [`Self::exact_joints`] gives the
    /// transforms and velocities to start the bodies with.
    pub fn set_ragdoll(&mut self, instance: Instance, bodies: &[Transform]) -> Result<()> {
        let slot = self.instances.find(instance)?;
        self.logic
            .command(instance, |record, _, _| record.set_ragdoll(bodies))?;
        self.logic.displace(slot);
        Ok(())
    }

    /// Fades from the ragdoll's last pose to what the instance plays, over `seconds`. To stand up,
    /// first move the instance to where its body lies, and play a clip that starts on the ground.
    pub fn release_ragdoll(&mut self, instance: Instance, seconds: f32) -> Result<()> {
        let slot = self.instances.find(instance)?;
        self.logic.command(instance, |record, now, _| {
            record.release_ragdoll(seconds, now)
        })?;
        self.logic.displace(slot);
        Ok(())
    }
}
