//! Changing single joints of a finished local pose: IK, aiming, overrides and driven joints.
//!
//! Targets are carried into the space of a joint's parent by the inverse matrix, so scaled, sheared
//! and mirrored ancestors need no decomposition.

use super::limb::{Limb, bend_direction};
use super::local_pose::LocalPose;
use crate::asset::Channel;
use crate::math::lanes::Row;
use crate::math::portable;
use crate::math::{Transform, about, arc};
use glam::{Affine3A, Mat3A, Quat, Vec3};

impl LocalPose<'_> {
    /// Bends and turns `limb` so that its tip lands on `target`, or as near as it reaches,
    /// with the bend pointing at `pole`. Both are in model space.
    pub(super) fn two_bone_ik(
        &mut self,
        limb: &Limb,
        target: Vec3,
        pole: Option<Vec3>,
        weight: f32,
    ) {
        self.two_bone_ik_below(limb, Affine3A::IDENTITY, None, target, pole, weight);
    }

    /// As [`Self::two_bone_ik`], given the model-space `matrix` of an `ancestor`. Returns the
    /// model-space matrix of the limb's parent.
    pub(super) fn two_bone_ik_below(
        &mut self,
        limb: &Limb,
        matrix: Affine3A,
        ancestor: Option<usize>,
        target: Vec3,
        pole: Option<Vec3>,
        weight: f32,
    ) -> Affine3A {
        let [root, middle, tip] = limb.joints;
        let top = self.parent(root);
        let to_model = self.descend(matrix, ancestor, top);
        let from_model = portable::inverse_affine(to_model);
        let origin = Vec3::from(self.read::<3>(Channel::Translation, root));
        let bend_space = self.matrix(self.parent(middle), top);
        let elbow = bend_space
            .transform_point3(self.read::<3>(Channel::Translation, middle).into())
            - origin;
        let hand = Vec3::from(self.matrix(Some(tip), top).translation) - origin;
        let target = from_model.transform_point3(target) - origin;
        let pole = pole.map(|pole| from_model.transform_point3(pole) - origin);
        let (Some(upper), Some(lower)) = (elbow.try_normalize(), (hand - elbow).try_normalize())
        else {
            return to_model;
        };

        // Bend in the plane that the limb is already in, so that an elbow stays a hinge.
        let usable = |axis: Vec3| Some(axis).filter(|axis| axis.length_squared() > 1e-8);
        let usual_bend = bend_space.transform_vector3(limb.usual_bend);
        let hinge = usable(upper.cross(bend_direction(upper, lower, usual_bend)))
            .or_else(|| usable(pole?.normalize_or_zero().cross(upper)))
            .unwrap_or_else(|| upper.any_orthonormal_vector());
        let (a, b) = (elbow.length(), (hand - elbow).length());
        let cosine = ((target.length_squared() - a * a - b * b) / (2.0 * a * b)).clamp(-1.0, 1.0);
        let outward = hinge.cross(upper).normalize();
        let bent = upper * cosine + outward * (1.0 - cosine * cosine).sqrt();
        let to_bend_space = portable::inverse(bend_space.matrix3);
        let bend = arc(to_bend_space * lower, to_bend_space * bent);

        let mut swing = arc(elbow + bent * b, target);
        if let (Some(pole), Some(axis)) = (pole, target.try_normalize()) {
            let (from, to) = (
                portable::rotate(swing, elbow).reject_from_normalized(axis),
                pole.reject_from_normalized(axis),
            );
            if from.length() > a * 1e-4 && to.length() > a * 1e-4 {
                swing = about(axis, from.cross(to).dot(axis), from.dot(to)) * swing;
            }
        }
        self.turn_towards(middle, bend * self.rotation(middle), weight);
        self.turn_towards(root, swing * self.rotation(root), weight);
        to_model
    }

    /// Turns `joint` by at most `limit` radians so that its own `forward` axis points at `target`.
    pub(super) fn aim(
        &mut self,
        joint: usize,
        forward: Vec3,
        target: Vec3,
        limit: f32,
        weight: f32,
    ) {
        let local = self.affine(joint);
        let target = portable::inverse_affine(self.matrix(self.parent(joint), None))
            .transform_point3(target);
        let turn = arc(
            local.transform_vector3(forward),
            target - Vec3::from(local.translation),
        );
        let turn = match turn.xyz().try_normalize() {
            Some(axis) if 2.0 * libm::atan2f(turn.xyz().length(), turn.w) > limit => {
                portable::turn(axis, limit)
            }
            _ => turn,
        };
        self.turn_towards(joint, turn * self.rotation(joint), weight);
    }

    /// Moves `joint` towards a transform within its parent.
    pub(super) fn replace(&mut self, joint: usize, wanted: Transform, weight: f32) {
        let local = self.local(joint);
        let mix =
            |from: [f32; 3], to: [f32; 3]| Vec3::from(from).lerp(to.into(), weight).to_array();
        self.set(
            Channel::Translation,
            joint,
            &mix(local.translation, wanted.translation),
        );
        self.set(Channel::Scale, joint, &mix(local.scale, wanted.scale));
        self.turn_towards(joint, Quat::from_array(wanted.rotation), weight);
    }

    /// Gives `joint`, below a `parent` with this matrix, a rotation in model space.
    #[inline]
    pub(super) fn orient(
        &mut self,
        joint: usize,
        parent: &Affine3A,
        mirroring: Vec3,
        rotation: Quat,
    ) {
        let axes = Mat3A::from_quat(rotation) * Mat3A::from_diagonal(mirroring);
        self.turn_towards(joint, self.rotation_for(joint, parent, axes), 1.0);
    }

    /// Gives `joint`, below a `parent` with this matrix, a position in model space.
    pub(super) fn position(&mut self, joint: usize, parent: &Affine3A, position: Vec3) {
        let translation = portable::inverse_affine(*parent).transform_point3(position);
        self.set(Channel::Translation, joint, &translation.to_array());
    }

    /// Takes `joint` back towards where it was `before`, so that `weight` of its change is left.
    pub(super) fn weigh(&mut self, joint: usize, before: &LocalPose, weight: f32) {
        if weight >= 1.0 {
            return;
        }
        self.turn_towards(joint, before.rotation(joint), 1.0 - weight);
        if self.holds(Channel::Translation, joint) {
            let [from, to] = [
                before.read::<3>(Channel::Translation, joint),
                self.read(Channel::Translation, joint),
            ];
            self.set(
                Channel::Translation,
                joint,
                &Vec3::from(from).lerp(to.into(), weight).to_array(),
            );
        }
    }

    /// Moves joints towards positions and rotations in model space, each by its weight. They are
    /// all placed first and then blended within their parents, so no weight changes a bone's
    /// length.
    pub(super) fn place_all(
        &mut self,
        joints: impl Iterator<Item = (usize, Transform, f32)> + Clone,
        spare: &mut [Row],
    ) {
        spare.copy_from_slice(self.rows);
        for (joint, wanted, _) in joints.clone() {
            let parent = self.matrix(self.parent(joint), None);
            self.position(joint, &parent, wanted.translation.into());
            self.orient(
                joint,
                &parent,
                self.mirroring(joint, None),
                Quat::from_array(wanted.rotation),
            );
        }
        let before = self.with_rows(spare);
        joints.for_each(|(joint, _, weight)| self.weigh(joint, &before, weight));
    }

    /// Moves the weight of `morph` towards `value`.
    pub(super) fn morph(&mut self, morph: usize, value: f32, weight: f32) {
        let [before] = self.read(Channel::Morph, morph);
        self.set(
            Channel::Morph,
            morph,
            &[before * (1.0 - weight) + value * weight],
        );
    }

    /// Turns `joint` about an `axis` of its parent.
    pub(super) fn rotate(&mut self, joint: usize, axis: Vec3, angle: f32) {
        let rotation = Quat::from_array(self.read(Channel::Rotation, joint));
        self.set(
            Channel::Rotation,
            joint,
            &(portable::turn(axis, angle) * rotation).to_array(),
        );
    }

    /// Moves `joint` within its parent.
    pub(super) fn translate(&mut self, joint: usize, by: Vec3) {
        let translation = Vec3::from(self.read::<3>(Channel::Translation, joint));
        self.set(Channel::Translation, joint, &(translation + by).to_array());
    }

    /// Multiplies the scale of `joint`.
    pub(super) fn scale(&mut self, joint: usize, by: Vec3) {
        let scale = Vec3::from(self.read::<3>(Channel::Scale, joint));
        self.set(Channel::Scale, joint, &(scale * by).to_array());
    }
}
