//! Operations that change several joints by settings of their own, some with a memory of the last
//! pose.

use super::aim::AimChain;
use super::call::{Call, Panic};
use super::feet::Feet;
use super::host::HostOperation;
use super::local_pose::LocalPose;
use super::ragdoll::Bodies;
use super::spring::SpringChain;
use crate::asset::Channel;
use crate::asset::layout::{Layout, Vectors};

#[derive(Clone, Debug)]
pub(crate) enum Modifier {
    Aim(AimChain),
    Feet(Feet),
    Ragdoll(Bodies),
    Spring(SpringChain),
    Host(HostOperation),
}

impl Modifier {
    /// The joints that the modifier reads or changes, not counting their ancestors.
    pub(crate) fn joints(&self) -> Vec<usize> {
        match self {
            Self::Aim(aim) => aim.joints.iter().map(|(joint, _)| *joint).collect(),
            Self::Feet(feet) => feet.feet.iter().map(|foot| foot.contact).collect(),
            Self::Ragdoll(ragdoll) => ragdoll.bodies.iter().map(|body| body.joint).collect(),
            // A spring on minor joints is left at rest with them.
            Self::Spring(_) | Self::Host(_) => Vec::new(),
        }
    }

    /// The translations and scales that the modifier changes.
    pub(super) fn vectors(&self, layout: &Layout) -> Vectors {
        let moved = match self {
            Self::Aim(_) | Self::Spring(_) => None,
            Self::Feet(feet) => Some(feet.pelvis),
            Self::Ragdoll(ragdoll) => ragdoll.root,
            Self::Host(_) => return Vectors::ALL,
        };
        moved.map_or(Vectors::default(), |joint| {
            Vectors::only(layout.vector(Channel::Translation, joint))
        })
    }

    /// The size of the state that the modifier keeps from one pose to the next.
    pub(super) fn state_bytes(&self) -> usize {
        match self {
            Self::Feet(feet) => feet.state_bytes(),
            Self::Spring(spring) => spring.state_bytes(),
            _ => 0,
        }
    }

    pub(super) fn apply(&self, pose: &mut LocalPose, call: Call) -> Result<(), Panic> {
        match self {
            Self::Aim(aim) => aim.apply(pose, call),
            Self::Feet(feet) => feet.apply(pose, call),
            Self::Ragdoll(ragdoll) => ragdoll.apply(pose, call),
            Self::Spring(spring) => spring.apply(pose, call),
            Self::Host(host) => return host.apply(pose, call),
        }
        Ok(())
    }
}
