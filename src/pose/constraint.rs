//! Changing single joints of a finished local pose: IK, aiming, overrides and driven joints.
//!
//! Targets are carried into the space of a joint's parent by the inverse matrix, so scaled, sheared
//! and mirrored ancestors need no decomposition.

use super::limb::{Limb, bend_direction};
use super::local_pose::LocalPose;
use crate::asset::Channel;
use crate::math::Transform;
use glam::{Quat, Vec3};

impl LocalPose<'_> {
    fn parent(&self, joint: usize) -> Option<usize> {
        self.layout.parents[joint]
    }

    fn rotation(&self, joint: usize) -> Quat {
        Quat::from_array(self.local(joint).rotation)
    }

    /// A degenerate input ends here as a number that is not finite, and leaves the joint as it was.
    fn set(&mut self, channel: Channel, joint: usize, value: &[f32]) {
        if value.iter().all(|number| number.is_finite()) {
            self.write(channel, joint, value);
        }
    }

    fn turn_towards(&mut self, joint: usize, rotation: Quat, weight: f32) {
        let rotation = if weight < 1.0 {
            self.rotation(joint).lerp(rotation, weight)
        } else {
            rotation
        };
        self.set(Channel::Rotation, joint, &rotation.to_array());
    }

    /// Bends and turns `limb` so that its tip lands on `target`, or as near as it reaches,
    /// with the bend pointing at `pole`. Both are in model space.
    pub(super) fn two_bone_ik(
        &mut self,
        limb: &Limb,
        target: Vec3,
        pole: Option<Vec3>,
        weight: f32,
    ) {
        let [root, middle, tip] = limb.joints;
        let top = self.parent(root);
        let from_model = self.matrix(top, None).inverse();
        let origin = Vec3::from(self.local(root).translation);
        let bend_space = self.matrix(self.parent(middle), top);
        let elbow = bend_space.transform_point3(self.local(middle).translation.into()) - origin;
        let hand = Vec3::from(self.matrix(Some(tip), top).translation) - origin;
        let target = from_model.transform_point3(target) - origin;
        let pole = pole.map(|pole| from_model.transform_point3(pole) - origin);
        let (Some(upper), Some(lower)) = (elbow.try_normalize(), (hand - elbow).try_normalize())
        else {
            return;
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
        let to_bend_space = bend_space.matrix3.inverse();
        let bend = arc(to_bend_space * lower, to_bend_space * bent);

        let mut swing = arc(elbow + bent * b, target);
        if let (Some(pole), Some(axis)) = (pole, target.try_normalize()) {
            let (from, to) = (
                (swing * elbow).reject_from_normalized(axis),
                pole.reject_from_normalized(axis),
            );
            if from.length() > a * 1e-4 && to.length() > a * 1e-4 {
                swing = Quat::from_axis_angle(axis, from.cross(to).dot(axis).atan2(from.dot(to)))
                    * swing;
            }
        }
        self.turn_towards(middle, bend * self.rotation(middle), weight);
        self.turn_towards(root, swing * self.rotation(root), weight);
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
        let local = self.local(joint).to_affine();
        let target = self
            .matrix(self.parent(joint), None)
            .inverse()
            .transform_point3(target);
        let turn = arc(
            local.transform_vector3(forward),
            target - Vec3::from(local.translation),
        );
        let (axis, angle) = turn.to_axis_angle();
        let turn = if angle > limit {
            Quat::from_axis_angle(axis, limit)
        } else {
            turn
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

    /// Moves `joint` towards a position and rotation in model space. It keeps its scale.
    pub(super) fn replace_in_model(&mut self, joint: usize, wanted: Transform, weight: f32) {
        let from_model = self.matrix(self.parent(joint), None).inverse();
        let ancestors = self.lineage(joint).skip(1);
        let above = ancestors.fold(Quat::IDENTITY, |below, joint| self.rotation(joint) * below);
        let local = Transform::new(
            from_model.transform_point3(wanted.translation.into()),
            above.conjugate() * Quat::from_array(wanted.rotation),
            self.local(joint).scale,
        );
        self.replace(joint, local, weight);
    }

    /// Turns `joint` about an `axis` of its parent.
    pub(super) fn rotate(&mut self, joint: usize, axis: Vec3, angle: f32) {
        let rotation = Quat::from_array(self.read(Channel::Rotation, joint));
        self.set(
            Channel::Rotation,
            joint,
            &(Quat::from_axis_angle(axis, angle) * rotation).to_array(),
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

/// The shortest turn from one direction to another; none if either has no length.
fn arc(from: Vec3, to: Vec3) -> Quat {
    let (Some(from), Some(to)) = (from.try_normalize(), to.try_normalize()) else {
        return Quat::IDENTITY;
    };
    // In `f32`, angles under a milliradian would be taken for none.
    glam::DQuat::from_rotation_arc(from.as_dvec3().normalize(), to.as_dvec3().normalize()).as_quat()
}
