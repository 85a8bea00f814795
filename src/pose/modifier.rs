//! Operations that change several joints by settings of their own, some with a memory of the last pose.

use super::aim::AimChain;
use super::feet::Feet;
use super::host::HostOperation;
use super::local_pose::LocalPose;
use super::ragdoll::Bodies;
use super::spring::SpringChain;
use super::{Op, Rig};
use crate::asset::Channel;
use crate::asset::layout::{Layout, Vectors};
use crate::math::lanes::Row;
use crate::math::{Quad, Transform};
use crate::time::{self, Ticks};
use bytemuck::{Pod, Zeroable};

/// A modifier's state that is older than this many seconds is discarded.
const LONGEST_MEMORY: f32 = 0.5;

/// What a host's operation panicked with.
pub(crate) type Panic = Box<dyn std::any::Any + Send>;

/// One argument of a modifier, with room for the ten numbers of a [`Transform`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Operand([u32; 10]);

impl Operand {
    pub(crate) fn new<T: Pod>(value: T) -> Self {
        let mut operand = Self([0; 10]);
        bytemuck::bytes_of_mut(&mut operand.0)[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&value));
        operand
    }

    fn get<T: Pod>(&self) -> T {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&self.0)[..size_of::<T>()])
    }
}

/// When a pose is made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moment {
    /// The time on the stage's clock.
    pub(crate) now: Ticks,
    pub(crate) time_scale: f32,
}

/// When a state was last written. All zeros mean that it never was.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Timestamp([u32; 2]);

impl Timestamp {
    /// Stamps the state with `moment`. Returns the instance's seconds since the last stamp, or
    /// `None` if the state is new or too old to use.
    pub(super) fn renew(&mut self, moment: Moment) -> Option<f32> {
        let stamp = std::mem::replace(&mut self.0, bytemuck::cast(moment.now + 1));
        let last = bytemuck::cast::<_, Ticks>(stamp) - 1;
        let seconds = time::seconds(moment.now - last) as f32 * moment.time_scale;
        (last >= 0 && (0.0..=LONGEST_MEMORY).contains(&seconds)).then_some(seconds)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Modifier {
    Aim(AimChain),
    Feet(Feet),
    Ragdoll(Bodies),
    Spring(SpringChain),
    Host(HostOperation),
}

/// What one run of a modifier is given.
pub(super) struct Call<'a> {
    pub(super) rig: &'a Rig,
    pub(super) weight: f32,
    pub(super) moment: Moment,
    /// The operations after the modifier's own, which begin with its operands.
    pub(super) operands: &'a [Op],
    /// The modifier's state from the last pose. It is empty for a query, which keeps no state.
    pub(super) state: &'a mut [Quad],
    /// Scratch for one pose.
    pub(super) spare: &'a mut [Row],
}

/// Operand `at` of `operands`.
pub(super) fn operand<T: Pod>(operands: &[Op], at: usize) -> T {
    match &operands[at] {
        Op::Operand(operand) => operand.get(),
        _ => unreachable!("a modifier is listed with all of its operands"),
    }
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
