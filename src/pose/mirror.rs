//! Swapping a pose's left and right.
//!
//! A joint takes its opposite's difference from rest, reflected. Rigs orient the axes of their two
//! sides in many ways, so each joint has two fixed changes of axes that come from the rest pose.

use super::local_pose::LocalPose;
use crate::asset::layout::{Layout, Vectors};
use crate::asset::{Channel, ModelData};
use crate::math::portable;
use crate::math::{Transform, orthonormal, rotation_of};
use glam::{Mat3A, Quat, Vec3};

/// What mirroring swaps.
#[derive(Clone, Debug)]
pub(crate) struct Sides {
    /// The unit normal of the mirror's plane, in model space.
    pub(crate) normal: Vec3,
    /// The opposite of each joint and of each morph. A joint or morph in the middle is its own
    /// opposite.
    pub(crate) joints: Vec<usize>,
    pub(crate) morphs: Vec<usize>,
}

/// How one joint is made from its opposite.
#[derive(Debug)]
struct Reflection {
    joint: usize,
    rest: Transform,
    /// From the axes of the opposite's parent to the axes of this joint's parent.
    parent_axes: Mat3A,
    before: Quat,
    after: Quat,
    /// The matrix from the opposite's factors of scale to this joint's factors.
    scale_axes: Mat3A,
}

#[derive(Debug)]
pub(super) struct Mirror {
    /// The pairs of opposite joints. A joint in the middle is paired with itself.
    joints: Vec<[Reflection; 2]>,
    morphs: Vec<[usize; 2]>,
}

impl Mirror {
    pub(super) fn new(model: &ModelData, sides: &Sides) -> Self {
        let (layout, joints, n) = (&model.layout, &model.skeleton.joints, sides.normal);
        let reflect = Mat3A::from_cols_array_2d(&Vec3::AXES.map(|axis| axis.reflect(n).into()));
        let mut axes = vec![Mat3A::IDENTITY; joints.len()];
        // A joint whose opposite hangs elsewhere, such as a tool in one hand, stays as it is.
        let mut has_opposite = vec![false; joints.len()];
        for &joint in &layout.order {
            let (parent, rest) = (layout.parents[joint], joints[joint].rest);
            axes[joint] = parent.map_or(Mat3A::IDENTITY, |parent| axes[parent])
                * orthonormal(
                    Transform {
                        scale: signs(rest).into(),
                        ..rest
                    }
                    .to_affine()
                    .matrix3,
                );
            has_opposite[joint] = parent.is_none_or(|parent| has_opposite[parent])
                && layout.parents[sides.joints[joint]] == parent.map(|parent| sides.joints[parent]);
        }
        let change = |joint: usize| axes[sides.joints[joint]].transpose() * reflect * axes[joint];
        let proper = |axes: Mat3A| rotation_of(axes * portable::handedness(axes));
        let reflection = |joint: usize| {
            let (rest, opposite) = (joints[joint].rest, joints[sides.joints[joint]].rest);
            let parent_axes = layout.parents[joint].map_or(reflect, change).transpose();
            let [own_signs, opposite_signs] =
                [rest, opposite].map(|it| Mat3A::from_diagonal(signs(it)));
            let squares = change(joint).transpose().to_cols_array().map(|x| x * x);
            Reflection {
                joint,
                rest,
                parent_axes,
                before: proper(parent_axes),
                after: proper(opposite_signs * change(joint) * own_signs),
                scale_axes: Mat3A::from_cols_array(&squares),
            }
        };
        let pairs = |opposites: &[usize]| -> Vec<[usize; 2]> {
            let all = opposites
                .iter()
                .enumerate()
                .map(|(own, other)| [own, *other]);
            all.filter(|[own, other]| own <= other).collect()
        };
        let joint_pairs = pairs(&sides.joints)
            .into_iter()
            .filter(|[own, _]| has_opposite[*own]);
        Self {
            joints: joint_pairs.map(|pair| pair.map(reflection)).collect(),
            morphs: pairs(&sides.morphs),
        }
    }

    /// Returns `vectors` together with the vectors that mirroring moves their values to.
    pub(super) fn close(&self, layout: &Layout, mut vectors: Vectors) -> Vectors {
        let given = vectors;
        for (pair, channel) in self
            .joints
            .iter()
            .flat_map(|pair| [(pair, Channel::Translation), (pair, Channel::Scale)])
        {
            let [own, other] = pair
                .each_ref()
                .map(|side| layout.vector(channel, side.joint));
            if given.contains(own) || given.contains(other) {
                vectors |= Vectors::only(own);
                vectors |= Vectors::only(other);
            }
        }
        vectors
    }

    #[inline(never)]
    pub(super) fn apply(&self, pose: &mut LocalPose) {
        for [left, right] in &self.joints {
            let [from_left, from_right] = [left, right].map(|side| pose.local(side.joint));
            left.write(pose, from_right, right.rest);
            right.write(pose, from_left, left.rest);
        }
        for &[left, right] in &self.morphs {
            let [from_left, from_right] =
                [left, right].map(|morph| pose.read::<1>(Channel::Morph, morph));
            pose.write(Channel::Morph, left, &from_right);
            pose.write(Channel::Morph, right, &from_left);
        }
    }
}

fn signs(transform: Transform) -> Vec3 {
    Vec3::from(transform.scale).signum()
}

impl Reflection {
    /// Sets the joint from its opposite, which is at `from` and rests at `from_rest`.
    fn write(&self, pose: &mut LocalPose, from: Transform, from_rest: Transform) {
        let rotation = self.before * Quat::from_array(from.rotation) * self.after;
        pose.write(Channel::Rotation, self.joint, &rotation.to_array());
        if pose.holds(Channel::Translation, self.joint) {
            let shift = self.parent_axes
                * (Vec3::from(from.translation) - Vec3::from(from_rest.translation));
            pose.set(
                Channel::Translation,
                self.joint,
                &(Vec3::from(self.rest.translation) + shift).to_array(),
            );
        }
        if pose.holds(Channel::Scale, self.joint) {
            let growth = self.scale_axes * (Vec3::from(from.scale) / Vec3::from(from_rest.scale));
            pose.set(
                Channel::Scale,
                self.joint,
                &(Vec3::from(self.rest.scale) * growth).to_array(),
            );
        }
    }
}
