//! Chains of joints that swing behind their animation.
//!
//! The far end of each bone is a damped spring about its animated position, in world space. The
//! integration is implicit, and lengths and colliders only ever take speed away, so a chain is
//! stable at any time step.

use super::call::{Call, Timestamp};
use super::local_pose::LocalPose;
use super::ops::PoseTime;
use crate::asset::Channel;
use crate::asset::avatar::Capsule;
use crate::limits;
use crate::math::portable;
use crate::math::{arc, orthonormal, within_cone};
use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// A longer step is divided, so that a chain moves alike at every rate of poses.
const LONGEST_STEP: f32 = 1.0 / 59.0;

/// A bone that moves further than this many of its model's sizes, and as many again in a thirtieth
/// of a second, has been teleported.
const TELEPORT: f32 = 1.0;

/// A chain of springs. Its only operand is the instance's transform in the world.
#[derive(Clone, Debug)]
pub(crate) struct SpringChain {
    /// The joints, each a child of the joint before it.
    pub(crate) joints: Vec<usize>,
    /// The far end of the last bone, within the last joint.
    pub(crate) tip: Vec3,
    /// The stiffness is per second squared. `damping` and `drag` are per second.
    pub(crate) stiffness: f32,
    pub(crate) damping: f32,
    pub(crate) drag: f32,
    /// The acceleration of gravity, in world space.
    pub(crate) gravity: Vec3,
    pub(crate) limit: f32,
    /// The capsules to keep out of. Their radii include the radius of the chain.
    pub(crate) colliders: Vec<Capsule>,
}

/// The far end of one bone on its last pose, in world space.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Particle {
    time: Timestamp,
    /// The animated position. `offset` is how far from there the particle was.
    target: [f32; 3],
    offset: [f32; 3],
    velocity: [f32; 3],
    /// Zero after a start or a teleport. The particle is then taken to move with its target.
    has_velocity: u32,
}

impl SpringChain {
    pub(super) fn state_bytes(&self) -> usize {
        self.joints.len() * size_of::<Particle>()
    }

    pub(super) fn apply(&self, pose: &mut LocalPose, mut call: Call) {
        let (placement, moment) = (call.to_world(), call.moment);
        let to_world = placement.to_affine();
        let to_model = portable::inverse(to_world.matrix3);
        let size = call.model.size() * placement.scale[0];
        let place = |collider: &Capsule| {
            let matrix = pose.matrix(Some(collider.joint), None);
            let axes = orthonormal(matrix.matrix3);
            Capsule {
                ends: collider
                    .ends
                    .map(|end| axes * end + Vec3::from(matrix.translation)),
                ..*collider
            }
        };
        let colliders: ArrayVec<_, { limits::COLLIDERS }> =
            self.colliders.iter().map(place).collect();

        let mut parent = pose.matrix(pose.parent(self.joints[0]), None);
        for (at, &joint) in self.joints.iter().enumerate() {
            let tail = self.joints.get(at + 1).map_or(self.tip, |next| {
                pose.read::<3>(Channel::Translation, *next).into()
            });
            let matrix = parent * pose.affine(joint);
            let (head, bone) = (
                Vec3::from(matrix.translation),
                matrix.transform_vector3(tail),
            );
            let swung = call.with_state(at, |particle: &mut Particle| {
                let target_velocity = self.swing(
                    particle,
                    to_world.transform_point3(head + bone),
                    moment,
                    size,
                );
                let free = bone + to_model * Vec3::from(particle.offset);
                let held = self.hold(head, bone, free, &colliders);
                particle.stop(
                    to_world.matrix3 * (held - bone),
                    to_world.matrix3 * (held - free),
                    target_velocity,
                );
                held
            });
            let to_parent = portable::inverse(parent.matrix3);
            let turn = arc(to_parent * bone, to_parent * swung);
            pose.turn_towards(joint, turn * pose.rotation(joint), call.weight);
            parent *= pose.affine(joint);
        }
    }

    /// Moves `particle` on as a free spring about `target`. Returns the target's velocity.
    fn swing(&self, particle: &mut Particle, target: Vec3, moment: PoseTime, size: f32) -> Vec3 {
        let moved = target - Vec3::from(std::mem::replace(&mut particle.target, target.into()));
        let Some(seconds) = particle.time.renew(moment) else {
            // The particle starts where it would come to rest, so nothing is seen to settle.
            particle.offset = (self.gravity / self.stiffness).into();
            particle.has_velocity = 0;
            return Vec3::ZERO;
        };
        if moved.length() > TELEPORT * size * (1.0 + 30.0 * seconds) {
            particle.has_velocity = 0;
            return Vec3::ZERO;
        }
        if seconds < 1e-6 {
            return particle.velocity.into();
        }
        let (target_velocity, mut offset) = (moved / seconds, Vec3::from(particle.offset));
        let mut velocity = if particle.has_velocity != 0 {
            particle.velocity.into()
        } else {
            target_velocity
        };
        let steps = (seconds / LONGEST_STEP).ceil();
        let step = seconds / steps;
        let coupling = self.damping + self.stiffness * step;
        let kept = 1.0 / (1.0 + step * (coupling + self.drag));
        for _ in 0..steps as u32 {
            let force = self.gravity - offset * self.stiffness + target_velocity * coupling;
            velocity = (velocity + force * step) * kept;
            offset += (velocity - target_velocity) * step;
        }
        particle.offset = offset.into();
        particle.velocity = velocity.into();
        particle.has_velocity = 1;
        target_velocity
    }

    /// The nearest vector to `free` that is as long as `bone`, within the limit of it, and clear of
    /// the `colliders` when it starts at `head`.
    fn hold(&self, head: Vec3, bone: Vec3, free: Vec3, colliders: &[Capsule]) -> Vec3 {
        let (Some(animated), length) = (bone.try_normalize(), bone.length()) else {
            return bone;
        };
        let mut direction = within_cone(animated, free.normalize_or(animated), self.limit);
        // Leaving one collider may enter another, or another part of the same capsule.
        for _ in 0..4 {
            let before = direction;
            for collider in colliders {
                direction = collider.push_out(head, direction, length);
            }
            if direction == before {
                break;
            }
        }
        direction * length
    }
}

impl Particle {
    /// Puts the particle at `offset`, where a `correction` has taken it, and removes the part of
    /// its velocity that opposed the correction.
    fn stop(&mut self, offset: Vec3, correction: Vec3, target_velocity: Vec3) {
        let (normal, velocity) = (correction.normalize_or_zero(), Vec3::from(self.velocity));
        let velocity = velocity - normal * (velocity - target_velocity).dot(normal).min(0.0);
        self.offset = offset.into();
        self.velocity = velocity.into();
        if !(offset.is_finite() && velocity.is_finite()) {
            *self = Self::zeroed();
        }
    }
}

impl Capsule {
    /// The nearest `direction` in which a bone of `length` from `head` ends outside the capsule.
    fn push_out(&self, head: Vec3, direction: Vec3, length: f32) -> Vec3 {
        let ([start, end], tail) = (self.ends, head + direction * length);
        let along = ((tail - start).dot(end - start) / start.distance_squared(end).max(1e-20))
            .clamp(0.0, 1.0);
        let centre = start.lerp(end, along);
        let (away, distance) = (head - centre).normalize_and_length();
        if tail.distance(centre) >= self.radius * 0.9999 || distance == 0.0 {
            return direction;
        }
        // The bone's end may lie anywhere on a cone about the way from the centre through its head.
        let cosine = (self.radius * self.radius - length * length - distance * distance)
            / (2.0 * length * distance);
        within_cone(away, direction, libm::acosf(cosine.clamp(-1.0, 1.0)))
    }
}
