//! Where clips carry an instance.

use crate::time::Ticks;
use glam::{DQuat, DVec3};
use std::sync::Arc;

/// How far an instance covered in one step, in its model space at the start of that step.
/// Move by `translation`, then turn by `yaw`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct RootMotion {
    /// The movement along x, y and z. It has no part along the up axis unless a clip gives its
    /// [height](crate::RootMotionSettings::height).
    pub translation: [f32; 3],
    /// The turn in radians about the model's [up axis](crate::Model::up_axis), which is y by
    /// default. The turn is right-handed.
    pub yaw: f32,
}

/// A move and a turn about y, in ground space, where y is up.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct RootDelta {
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) z: f64,
    pub(crate) yaw: f64,
}

impl RootDelta {
    /// This motion, followed by `next` from where this motion ends.
    pub(crate) fn then(self, next: Self) -> Self {
        let (sin, cos) = if self.yaw == 0.0 {
            (0.0, 1.0)
        } else {
            libm::sincos(self.yaw)
        };
        Self {
            x: self.x + cos * next.x + sin * next.z,
            y: self.y + next.y,
            z: self.z - sin * next.x + cos * next.z,
            yaw: self.yaw + next.yaw,
        }
    }

    pub(crate) fn inverse(self) -> Self {
        let turn_back = Self {
            yaw: -self.yaw,
            ..Self::default()
        };
        turn_back.then(Self {
            x: -self.x,
            y: -self.y,
            z: -self.z,
            yaw: 0.0,
        })
    }

    /// This motion `times` over; backwards if `times` is negative.
    pub(crate) fn repeated(self, times: i64) -> Self {
        let mut power = if times < 0 { self.inverse() } else { self };
        let (mut total, mut left) = (Self::default(), times.unsigned_abs());
        while left > 0 {
            if left & 1 == 1 {
                total = total.then(power);
            }
            power = power.then(power);
            left >>= 1;
        }
        total
    }

    /// `self + other × weight`, part by part.
    pub(crate) fn plus(self, other: Self, weight: f64) -> Self {
        Self {
            x: self.x + other.x * weight,
            y: self.y + other.y * weight,
            z: self.z + other.z * weight,
            yaw: self.yaw + other.yaw * weight,
        }
    }

    /// The same motion in a mirror whose plane has this unit `normal`.
    pub(crate) fn mirrored(self, normal: DVec3) -> Self {
        let DVec3 { x, y, z } = self.translation().reflect(normal);
        Self {
            x,
            y,
            z,
            yaw: -self.yaw,
        }
    }

    pub(crate) fn translation(self) -> DVec3 {
        DVec3::new(self.x, self.y, self.z)
    }

    /// Converts the delta to model space. `ground` takes ground space to model space.
    pub(crate) fn to_public(self, ground: DQuat) -> RootMotion {
        RootMotion {
            translation: (ground * self.translation()).as_vec3().into(),
            yaw: self.yaw as f32,
        }
    }
}

/// Where a clip has carried its instance by each key, from where it began.
#[derive(Clone, Debug)]
pub(crate) struct RootTrack {
    pub(super) keys: Arc<[(Ticks, RootDelta)]>,
}

impl RootTrack {
    /// The `keys` are in order of time, and the first is at 0.
    pub(super) fn new(keys: Vec<(Ticks, RootDelta)>) -> Self {
        Self { keys: keys.into() }
    }

    pub(crate) fn at(&self, time: Ticks) -> RootDelta {
        let next = self.keys.partition_point(|(at, _)| *at <= time).max(1);
        let (from_time, from) = self.keys[next - 1];
        let Some(&(to_time, to)) = self.keys.get(next) else {
            return from;
        };
        let t = (time - from_time) as f64 / (to_time - from_time) as f64;
        from.plus(to.plus(from, -1.0), t)
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.keys)
    }
}
