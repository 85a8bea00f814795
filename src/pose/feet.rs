//! Foot IK: feet that follow the ground and stay where they were planted, under a pelvis that lets
//! them.
//!
//! Clips are taken to stand on the model's *floor*, the level plane through its origin. A foot
//! keeps the height above the ground that its clip gives it above the floor.

use super::call::{Call, Timestamp};
use super::local_pose::LocalPose;
use super::ops::{PoseTime, operand};
use crate::asset::Channel;
use crate::limits;
use crate::math::portable;
use crate::math::{arc, orthonormal, within_cone};
use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat3A, Quat, Vec3};

/// Half-lives in seconds: of a released foot's return to its clip, and of a foot's adjustment to a
/// step in the ground.
const RELEASE_HALF_LIFE: f32 = 0.05;
const GROUND_HALF_LIFE: f32 = 0.04;

/// A locked foot is let go at this many times the height at which it locks.
const RELEASE_HEIGHT: f32 = 1.5;

/// When the body is still, a foot that has drifted from its clip steps back. It starts beyond the
/// first of these fractions of the longest drift, and stops within the second.
const RESETTLE: [f32; 2] = [0.4, 0.02];

/// A knee moves without bound as its leg comes straight, so the pelvis is lowered before that.
const STRAIGHTEST: f32 = 0.985;

/// A surface whose normal has less than this along the up axis is a wall, and counts as level.
const STEEPEST_GROUND: f32 = 0.2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Leg {
    /// The index of the leg among the rig's limbs.
    pub(crate) limb: usize,
    /// The joint that is held on the ground: the ankle, or a joint below it.
    pub(crate) contact: usize,
    /// How far the contact joint is above the floor at rest.
    pub(crate) contact_height: f32,
}

/// Foot IK, as a modifier. Its operands are the instance's transform in the world, and then a
/// [`GroundContact`] for each foot.
#[derive(Clone, Debug)]
pub(crate) struct Feet {
    pub(crate) pelvis: usize,
    pub(crate) feet: Vec<Leg>,
    pub(crate) up: Vec3,
    /// This and the next two fields are in model units.
    pub(crate) highest_step: f32,
    pub(crate) lock_height: f32,
    pub(crate) longest_drift: f32,
    /// The largest tilt of a foot, in radians.
    pub(crate) steepest_tilt: f32,
}

/// What is under one foot, in model space.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct GroundContact {
    pub(crate) point: [f32; 3],
    /// The ground's normal, or zero if there is no ground.
    pub(crate) normal: [f32; 3],
    /// What a curve says of the foot: 1 for planted, 0 for lifted, or −1 to decide by the foot's
    /// height and speed.
    pub(crate) planted: i32,
}

/// One foot on its last pose. All but `animated` is in world space.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FootState {
    time: Timestamp,
    is_locked: u16,
    is_resettling: u16,
    /// Where the clip had the foot on the floor.
    animated: [f32; 3],
    animated_in_world: [f32; 3],
    /// The offset from the animated position to where the foot was drawn.
    drift: [f32; 3],
    /// The ground as it was given.
    point: [f32; 3],
    normal: [f32; 3],
    /// The normal that the foot was tilted to.
    tilt: [f32; 3],
    /// How far above the ground the foot was drawn while it adjusted to a step, in model units.
    step: f32,
    /// The height of the ground in model space.
    height: f32,
}

/// Where one leg is to go, in model space.
struct Goal {
    ankle: Vec3,
    axes: Mat3A,
    /// The normal of the foot's sole, as its own rotation takes it, and where that is to point.
    sole: Vec3,
    sole_goal: Vec3,
}

/// From an instance's model space to the world and back.
struct Spaces {
    to_world: Affine3A,
    to_model: Affine3A,
}

impl Feet {
    pub(super) fn state_bytes(&self) -> usize {
        self.feet.len() * size_of::<FootState>()
    }

    pub(super) fn apply(&self, pose: &mut LocalPose, mut call: Call) {
        let to_world = call.to_world().to_affine();
        let spaces = Spaces {
            to_world,
            to_model: portable::inverse_affine(to_world),
        };
        let (up, limbs, moment) = (self.up, call.limbs, call.moment);
        let above = pose.matrix(pose.parent(self.pelvis), None);
        let (mut goals, mut drop) = (ArrayVec::<Goal, { limits::FEET }>::new(), 0.0_f32);
        for (at, leg) in self.feet.iter().enumerate() {
            let [root, middle, tip] = limbs[leg.limb].joints;
            let hip = above * pose.matrix(Some(root), pose.parent(self.pelvis));
            let knee = hip * pose.matrix(Some(middle), Some(root));
            let foot = knee * pose.matrix(Some(tip), Some(middle));
            let contact = pose.descend(foot, Some(tip), Some(leg.contact));
            let [hip, knee, ankle, contact] =
                [hip, knee, foot, contact].map(|it| Vec3::from(it.translation));

            let footing = operand(call.operands, 1 + at);
            let (lift, on_floor) = (
                contact.dot(up) - leg.contact_height,
                contact.reject_from_normalized(up),
            );
            let (ground, normal) = call.with_state(at, |state| {
                self.follow(state, &spaces, moment, footing, on_floor, lift)
            });
            let tilt = arc(up, within_cone(up, normal, self.steepest_tilt));
            let goal = ground
                + normal * leg.contact_height
                + up * lift
                + portable::rotate(tilt, ankle - contact);

            let reach = (hip.distance(knee) + knee.distance(ankle)) * STRAIGHTEST;
            let (reach, span) = (reach.max(hip.distance(ankle)), hip - goal);
            let highest = (reach * reach - span.reject_from_normalized(up).length_squared())
                .max(0.0)
                .sqrt();
            drop = drop.max(-ground.dot(up)).max(span.dot(up) - highest);
            goals.push(Goal {
                ankle: goal,
                axes: Mat3A::from_quat(tilt) * orthonormal(foot.matrix3),
                sole: foot.matrix3.transpose() * up
                    / Vec3::from(pose.read::<3>(Channel::Scale, tip)),
                sole_goal: portable::rotate(tilt, up),
            });
        }
        let drop = drop.min(self.highest_step) * call.weight;
        pose.translate(self.pelvis, portable::inverse(above.matrix3) * (up * -drop));
        for (leg, goal) in self.feet.iter().zip(goals) {
            let limb = &limbs[leg.limb];
            let [.., ankle] = limb.joints;
            let solved = pose.two_bone_ik_below(
                limb,
                above,
                pose.parent(self.pelvis),
                goal.ankle,
                None,
                call.weight,
            );
            let shin = solved * pose.matrix(pose.parent(ankle), pose.parent(limb.joints[0]));
            let rotation = pose.rotation_for(ankle, &shin, goal.axes);
            // An uneven scale above the foot shears it, so its sole is laid on the ground by
            // itself.
            let soles = [
                portable::rotate(rotation, goal.sole),
                shin.matrix3.transpose() * goal.sole_goal,
            ];
            let flatten = match soles.map(Vec3::try_normalize) {
                [Some(sole), Some(wanted)] => arc(sole, wanted),
                _ => Quat::IDENTITY,
            };
            pose.turn_towards(ankle, flatten * rotation, call.weight);
        }
    }

    /// Updates one foot's state, and returns the point of the ground that the foot is over and the
    /// normal there. The clip has the foot `lift` above the point `animated` of the floor.
    fn follow(
        &self,
        state: &mut FootState,
        spaces: &Spaces,
        moment: PoseTime,
        footing: GroundContact,
        animated: Vec3,
        lift: f32,
    ) -> (Vec3, Vec3) {
        let (up, Spaces { to_world, to_model }) = (self.up, spaces);
        let (seconds, last) = (state.time.renew(moment), *state);
        let left_of =
            |half_life: f32| seconds.map_or(0.0, |seconds| libm::exp2f(-seconds / half_life));
        let level = |world: Vec3| to_model.transform_vector3(world).reject_from_normalized(up);
        let in_world = to_world.transform_point3(animated);
        let slide = level(in_world - Vec3::from(last.animated_in_world));

        let was_locked = last.is_locked != 0 && seconds.is_some();
        let moved_in_clip = animated.distance(last.animated.into());
        let is_still = seconds.is_some_and(|seconds| {
            slide.length() + moved_in_clip < 0.1 * self.longest_drift * seconds
        });
        let drift_is_over = |fraction: f32| {
            Vec3::from(last.drift).length()
                > fraction * self.longest_drift * to_world.matrix3.x_axis.length()
        };
        let is_resettling = match last.is_resettling {
            0 => is_still && drift_is_over(RESETTLE[0]),
            _ => seconds.is_some() && drift_is_over(RESETTLE[1]),
        };
        let is_planted = match (footing.planted, seconds) {
            (planted @ 0.., _) => planted == 1,
            _ if was_locked => lift < self.lock_height * RELEASE_HEIGHT,
            // A planted foot moves under its body, but hardly in the world. A swinging foot moves
            // more in the world.
            (_, Some(seconds)) if seconds > 0.0 => {
                lift < self.lock_height
                    && slide.length() <= moved_in_clip / 2.0 + self.longest_drift * seconds
            }
            _ => false,
        };
        let is_locked =
            is_planted && !is_resettling && footing.normal != [0.0; 3] && self.longest_drift > 0.0;
        let drift = match seconds {
            Some(_) if is_locked => {
                (level(last.drift.into()) - slide).clamp_length_max(self.longest_drift)
            }
            Some(_) => level(last.drift.into()) * left_of(RELEASE_HALF_LIFE),
            None => Vec3::ZERO,
        };

        let on_floor = animated + drift;
        let (point, given) = (Vec3::from(footing.point), Vec3::from(footing.normal));
        let (height, mut normal) = self.ground_at(on_floor, point, given);
        let mut step = 0.0;
        if seconds.is_some() {
            // A change of the ground under the foot, as at a stair's edge, dies away and does not
            // pop.
            let (last_point, last_normal) = (
                to_model.transform_point3(last.point.into()),
                to_model.transform_vector3(last.normal.into()),
            );
            let (last_height, _) = self.ground_at(on_floor, last_point, last_normal);
            // Ground that rises with the instance, as a lift does, has not changed.
            let changes = [last_height - height, last.height - height];
            let change = changes[usize::from(changes[1].abs() < changes[0].abs())];
            step = (last.step + change) * left_of(GROUND_HALF_LIFE);
            let last_tilt = to_model
                .transform_vector3(last.tilt.into())
                .normalize_or(normal);
            normal = normal
                .lerp(last_tilt, left_of(GROUND_HALF_LIFE))
                .normalize_or(up);
        }
        *state = FootState {
            time: state.time,
            is_locked: is_locked.into(),
            is_resettling: is_resettling.into(),
            animated: animated.into(),
            animated_in_world: in_world.into(),
            drift: to_world.transform_vector3(drift).into(),
            point: to_world.transform_point3(point).into(),
            normal: to_world.transform_vector3(given).into(),
            tilt: to_world.transform_vector3(normal).into(),
            step,
            height,
        };
        if !(drift.is_finite() && step.is_finite()) {
            *state = FootState::zeroed();
        }
        (on_floor + up * (height + step), normal)
    }

    /// The height of a plane over a point of the floor, and the plane's unit normal. A zero
    /// `normal` stands for the floor itself.
    fn ground_at(&self, on_floor: Vec3, point: Vec3, normal: Vec3) -> (f32, Vec3) {
        let Some(normal) = normal.try_normalize() else {
            return (0.0, self.up);
        };
        let normal = if normal.dot(self.up) < STEEPEST_GROUND {
            self.up
        } else {
            normal
        };
        let height = (point - on_floor).dot(normal) / normal.dot(self.up);
        (height.clamp(-self.highest_step, self.highest_step), normal)
    }
}
