//! An instance's placement in the world, and conversion from world space to model space.

use super::record::Record;
use crate::math::{Transform, portable};
use crate::pose::{Op, Operand};
use glam::{Quat, Vec3};

/// Where the host has put an instance. Its rotation is in its record.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub(crate) position: Vec3,
    pub(crate) scale: f32,
}

/// Converts the host's world-space inputs to model space.
#[derive(Clone, Copy)]
pub(super) struct ToModel {
    site: Site,
    pub(super) rotation: Quat,
}

impl ToModel {
    pub(super) const IDENTITY: Self = Self {
        site: Site {
            position: Vec3::ZERO,
            scale: 1.0,
        },
        rotation: Quat::IDENTITY,
    };

    pub(super) fn point(&self, point: impl Into<Vec3>) -> Vec3 {
        portable::rotate(self.rotation, point.into() - self.site.position) / self.site.scale
    }

    pub(super) fn transform(&self, transform: Transform) -> Transform {
        Transform::new(
            self.point(transform.translation),
            self.rotation * Quat::from_array(transform.rotation),
            transform.scale,
        )
    }

    /// The operand that takes model space back to the world.
    pub(super) fn to_world(self) -> Op {
        Op::Operand(Operand::new(Transform::new(
            self.site.position,
            self.rotation.inverse(),
            [self.site.scale; 3],
        )))
    }
}

impl Record<'_> {
    pub(super) fn model_space(&self, site: Site) -> ToModel {
        ToModel {
            site,
            rotation: self.rotation().inverse(),
        }
    }
}
