//! Aiming with a chain of joints, among which the turn is split.

use super::call::Call;
use super::local_pose::LocalPose;
use super::ops::operand;
use crate::limits;
use crate::math::portable;
use crate::math::{about, arc, orthonormal, part_of, within_cone};
use arrayvec::ArrayVec;
use glam::{Affine3A, Quat, Vec2, Vec3};

/// An aim over a chain of joints. Its only operand is the target, in model space.
#[derive(Clone, Debug)]
pub(crate) struct AimChain {
    /// The joints from the top down, each with the fraction that it takes of the remaining turn.
    pub(crate) joints: Vec<(usize, f32)>,
    /// The axis to aim, in the space of the last joint.
    pub(crate) forward: Vec3,
    /// The up axis, as a unit vector in model space.
    pub(crate) up: Option<Vec3>,
    pub(crate) limit: f32,
}

impl AimChain {
    pub(super) fn apply(&self, pose: &mut LocalPose, call: Call) {
        let target = Vec3::from(operand::<[f32; 3]>(call.operands, 0));
        let (tip, _) = self.joints[self.joints.len() - 1];
        // Find the last joint's matrix within each joint of the chain. Turns above a joint do not
        // change that matrix.
        let (mut tips, mut lower) = (ArrayVec::<Affine3A, { limits::CHAIN_JOINTS }>::new(), tip);
        for &(joint, _) in self.joints.iter().rev() {
            let below = tips.last().copied().unwrap_or(Affine3A::IDENTITY);
            tips.push(pose.matrix(Some(lower), Some(joint)) * below);
            lower = joint;
        }
        let (mut parent, mut top, mut animated) = (Affine3A::IDENTITY, None, None);
        for (&(joint, fraction), tip_in_joint) in self.joints.iter().zip(tips.iter().rev()) {
            parent = pose.descend(parent, top, pose.parent(joint));
            top = pose.parent(joint);
            let below = pose.affine(joint) * *tip_in_joint;
            let eye = parent * below;
            let toward = (target - Vec3::from(eye.translation)).try_normalize();
            let (Some(forward), Some(toward)) =
                (eye.transform_vector3(self.forward).try_normalize(), toward)
            else {
                return;
            };
            // Each joint's turn moves the last joint, so the goal is found again for the next.
            let animated = *animated.get_or_insert(forward);
            let mut goal = within_cone(animated, toward, self.limit);
            if call.weight < 1.0 {
                goal = portable::rotate(self.turn(animated, goal, call.weight), animated);
            }
            let (turn, axes) = (
                self.turn(forward, goal, fraction),
                orthonormal(parent.matrix3),
            );
            // A mirrored parent sees the turn go the other way.
            let axis = axes.transpose() * turn.xyz() * portable::handedness(axes);
            let turn = Quat::from_vec4(axis.extend(turn.w));
            let mut rotation = turn * pose.rotation(joint);
            if joint == tip {
                // Below an uneven scale, a turn in model space is not quite one within the parent.
                rotation = arc(
                    portable::rotate(turn, below.transform_vector3(self.forward)),
                    portable::inverse(parent.matrix3) * goal,
                ) * rotation;
            }
            pose.turn_towards(joint, rotation, 1.0);
        }
    }

    /// A `fraction` of the turn between two unit vectors. With an up axis it is a yaw and then a
    /// pitch, which adds no roll.
    #[inline]
    fn turn(&self, from: Vec3, to: Vec3, fraction: f32) -> Quat {
        let level = |direction: Vec3, up| direction.reject_from_normalized(up);
        let Some(up) = self
            .up
            .filter(|up| level(from, *up).length_squared() > 1e-8)
        else {
            return part_of(arc(from, to), fraction);
        };
        let (heading, new_heading) = (level(from, up), level(to, up));
        let slope = |direction: Vec3, heading: Vec3| Vec2::new(heading.length(), direction.dot(up));
        let (old, new) = (slope(from, heading), slope(to, new_heading));
        let yaw = about(
            up,
            heading.cross(new_heading).dot(up),
            heading.dot(new_heading),
        );
        let pitch = about(heading.cross(up) / old.x, old.perp_dot(new), old.dot(new));
        part_of(yaw, fraction) * part_of(pitch, fraction)
    }
}
