//! What a file such as VRM says about a character beyond its skeleton.

use super::skeleton::Skeleton;
use crate::bytes::fields;
use glam::Vec3;

/// A named mix of morphs, such as a VRM file's `happy`. To show it, give each morph its weight
/// times the strength wanted, with [`Stage::set_morph`](crate::Stage::set_morph).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Expression {
    /// The name that the file gives it.
    pub name: String,
    /// Each morph's number, and its weight at full strength.
    pub morphs: Vec<(usize, f32)>,
}

/// A capsule on a joint, or with equal ends a sphere. Its lengths are in model units.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capsule {
    pub(crate) joint: usize,
    pub(crate) ends: [Vec3; 2],
    pub(crate) radius: f32,
}

/// A chain that every definition of the model swings, in the terms of a [`Spring`](crate::Spring).
#[derive(Clone, Debug)]
pub(crate) struct SpringBones {
    pub(crate) joints: Vec<usize>,
    pub(crate) tip: Vec3,
    pub(crate) frequency: f32,
    pub(crate) damping: f32,
    pub(crate) drag: f32,
    pub(crate) gravity: Vec3,
    pub(crate) radius: f32,
    pub(crate) colliders: Vec<Capsule>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Avatar {
    /// The joint of each part of a humanoid, under the part's name in a
    /// [`JointMap`](crate::JointMap).
    pub(crate) humanoid: Vec<(String, usize)>,
    pub(crate) expressions: Vec<Expression>,
    pub(crate) springs: Vec<SpringBones>,
}

fields!(Expression { name, morphs });
fields!(Capsule {
    joint,
    ends,
    radius
});
fields!(SpringBones {
    joints,
    tip,
    frequency,
    damping,
    drag,
    gravity,
    radius,
    colliders
});
fields!(Avatar {
    humanoid,
    expressions,
    springs
});

impl SpringBones {
    /// The joints of the chain and of its colliders.
    pub(super) fn all_joints(&self) -> impl Iterator<Item = usize> {
        (self.joints.iter().copied()).chain(self.colliders.iter().map(|collider| collider.joint))
    }
}

impl Avatar {
    /// Whether every joint and morph that the avatar names exists in `skeleton`.
    pub(super) fn fits(&self, skeleton: &Skeleton) -> bool {
        let parts = self.humanoid.iter().map(|(_, joint)| *joint);
        let mut joints = parts.chain(self.springs.iter().flat_map(SpringBones::all_joints));
        let mut morphs = self
            .expressions
            .iter()
            .flat_map(|expression| &expression.morphs);
        joints.all(|joint| joint < skeleton.joints.len())
            && morphs.all(|(morph, _)| *morph < skeleton.morphs.len())
    }
}
