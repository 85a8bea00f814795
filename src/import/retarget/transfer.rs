//! Carrying one pose from the source figure to the target.
//!
//! Every part turns in model space as the source's part has turned from its rest, which makes bone
//! axes and unmapped joints irrelevant. Limbs then point where the source's limbs do, and the hips
//! rise or sink until the lower foot is as far from the ground as the source's.

use super::figure::{Figure, JointPoint, rotation_of};
use super::parts::{self, *};
use crate::asset::Channel;
use crate::asset::skeleton::SourcePose;
use crate::math::portable;
use glam::{DQuat, DVec3};

/// Two heights, in leg lengths. A foot that is `FOOT_HANDOVER` above the other has 1/e of the
/// other's weight in setting the height of the hips. Once the lower foot is at `AIRBORNE`, neither
/// foot has any weight.
const FOOT_HANDOVER: f64 = 0.02;
const AIRBORNE: f64 = 0.5;
/// In leg lengths, the height above which a foot may keep any tilt.
const CLEAR: f64 = 0.15;
/// How far a leg's bone may leave the direction of the source's, to keep a foot off the ground.
const LARGEST_LIFT_DEGREES: f64 = 3.5;

/// A part that both figures have.
struct Link {
    part: Part,
    source: usize,
    target: usize,
    /// The rotation from the source joint's orientation to the target joint's, in model space.
    offset: DQuat,
    /// For a limb, the end of the source's bone and of the target's.
    tips: Option<[JointPoint; 2]>,
}

pub(super) struct Transfer<'a> {
    source: &'a Figure,
    target: &'a Figure,
    /// The rotation from the source's model space to the target's.
    turn: DQuat,
    scale: f64,
    links: Vec<Link>,
    /// Target joints that the hierarchy does not carry with the part they hang from, such as feet
    /// under the root, and the points that they must follow.
    loose: Vec<(usize, JointPoint)>,
}

impl<'a> Transfer<'a> {
    pub(super) fn new(source: &'a Figure, target: &'a Figure) -> Self {
        let turn = target.frame * source.frame.inverse();
        let (mut links, mut loose) = (Vec::new(), Vec::new());
        // The rotation that brings each part of the target from its own rest pose into the
        // source's.
        let mut alignments = [DQuat::IDENTITY; COUNT];
        for part in 0..COUNT {
            if parts::points(part) {
                alignments[part] = parts::parent(part).map_or(DQuat::IDENTITY, |p| alignments[p]);
            }
            let Some(to) = target.mapping[part] else {
                continue;
            };
            let mut above = std::iter::successors(parts::parent(part), |p| parts::parent(*p));
            let carrier = above
                .find_map(|part| target.mapping[part])
                .filter(|_| part > HIPS);
            let rest = target.matrix(&target.rest, to);
            if let Some(carrier) = carrier.filter(|c| !target.skeleton.lineage(to).any(|j| j == *c))
            {
                loose.push((to, target.point(carrier, rest.translation)));
            }

            let Some(from) = source.mapping[part] else {
                continue;
            };
            let source_rest = source.matrix(&source.rest, from);
            let tips = Self::tips(source, target, part);
            if let Some([from_tip, to_tip]) = tips {
                let wanted =
                    turn * (source.locate(&source.rest, from_tip) - source_rest.translation);
                let own =
                    alignments[part] * (target.locate(&target.rest, to_tip) - rest.translation);
                alignments[part] = arc(own, wanted) * alignments[part];
            }
            let unrest = (turn * rotation_of(&source_rest)).inverse();
            links.push(Link {
                part,
                source: from,
                target: to,
                offset: unrest * alignments[part] * rotation_of(&rest),
                tips,
            });
        }
        let scale = target.leg_length / source.leg_length;
        Self {
            source,
            target,
            turn,
            scale,
            links,
            loose,
        }
    }

    fn tips(source: &Figure, target: &Figure, part: Part) -> Option<[JointPoint; 2]> {
        let (_, limb) = parts::split(part).filter(|_| parts::points(part))?;
        // A limb of one bone spans the source's two.
        let spans_two = [THIGH, UPPER_ARM].contains(&limb) && target.mapping[part + 1].is_none();
        let far = spans_two.then(|| source.tips[part + 1]).flatten();
        Some([far.or(source.tips[part])?, target.tips[part]?])
    }

    /// The channels that [`Self::pose`] may change.
    pub(super) fn channels(&self) -> Vec<(Channel, usize)> {
        let turned =
            (self.target.mapping.iter().flatten()).map(|joint| (Channel::Rotation, *joint));
        let placed = (self.links.iter().filter(|link| link.part <= HIPS))
            .map(|link| link.target)
            .chain(self.loose.iter().map(|(joint, _)| *joint));
        turned
            .chain(placed.map(|joint| (Channel::Translation, joint)))
            .collect()
    }

    pub(super) fn pose(&self, from: &SourcePose) -> SourcePose {
        let (source, target) = (self.source, self.target);
        let mut pose = target.rest.clone();
        for link in &self.links {
            self.follow(link, from, &mut pose);
        }

        // Heights scale from the ankles up, since feet do not grow with legs.
        let crotch = source.crotch(from);
        let offset = self.turn * (crotch - source.crotch(&source.rest)) * self.scale;
        let over = target.crotch(&target.rest) + offset;
        let height =
            target.ankle_height + (source.height(crotch) - source.ankle_height) * self.scale;
        self.place_crotch(
            &mut pose,
            over + target.up() * (height - target.height(over)),
        );

        self.plant_feet(from, &mut pose);
        pose
    }

    fn plant_feet(&self, from: &SourcePose, pose: &mut SourcePose) {
        let (source, target, leg) = (self.source, self.target, self.target.leg_length);
        let wanted = [0, 1].map(|foot| source.clearance(from, foot) * self.scale);
        let left_weight = 1.0 / (1.0 + libm::exp((wanted[0] - wanted[1]) / (FOOT_HANDOVER * leg)));
        let grounded = (1.0 - wanted[0].min(wanted[1]) / (AIRBORNE * leg)).clamp(0.0, 1.0);
        let raise = |pose: &mut SourcePose, [left, right]: [f64; 2]| {
            let rise = (left * left_weight + right * (1.0 - left_weight)) * grounded;
            self.place_crotch(pose, target.crotch(pose) + target.up() * rise);
        };
        let ankle_error =
            |foot| source.ankle_lift(from, foot) * self.scale - target.ankle_lift(pose, foot);
        let errors = [0, 1].map(ankle_error);
        raise(pose, errors);
        for foot in [0, 1] {
            self.level_foot(pose, foot, wanted[foot].min(CLEAR * leg));
        }
        let errors = [0, 1].map(|foot| wanted[foot] - target.clearance(pose, foot));
        raise(pose, errors);
        for foot in [0, 1] {
            let shortfall = wanted[foot].min(CLEAR * leg) - target.clearance(pose, foot);
            self.lift_leg(pose, SIDES[foot], shortfall.max(0.0) * grounded);
        }
        self.attach_loose(pose);
    }

    /// Turns a thigh and a shin a little so that the foot rises by up to `rise`. The hips are
    /// placed for the lower foot, and different proportions may leave the other foot too low.
    fn lift_leg(&self, pose: &mut SourcePose, side: Part, rise: f64) {
        let target = self.target;
        let leg = [THIGH, SHIN, FOOT].map(|limb| {
            let (joint, tip) = (target.mapping[side + limb]?, target.tips[side + limb]);
            let matrix = target.matrix(pose, joint);
            let bone = tip
                .filter(|_| limb != FOOT)
                .map(|tip| matrix.transform_vector3(tip.local));
            // How much the foot rises for a turn about each axis.
            let leverage = bone.unwrap_or_default().cross(target.up());
            Some((joint, rotation_of(&matrix), leverage))
        });
        let total: f64 = leg
            .iter()
            .flatten()
            .map(|(.., leverage)| leverage.length_squared())
            .sum();
        // The gain is damped, since turning an upright bone lifts nothing.
        let gain = rise / (total + 0.01 * target.leg_length * target.leg_length);
        for (joint, rotation, leverage) in leg.into_iter().flatten() {
            let turn = (leverage * gain).clamp_length_max(LARGEST_LIFT_DEGREES.to_radians());
            self.orient(
                pose,
                joint,
                portable::precise_turn(turn.normalize_or_zero(), turn.length()) * rotation,
            );
        }
    }

    /// Reduces a foot's tilt until the foot is `clearance` above the ground. A long foot at the
    /// source's angle would dig in, or lift the whole body at every step.
    fn level_foot(&self, pose: &mut SourcePose, foot: usize, clearance: f64) {
        let (target, side) = (self.target, SIDES[foot]);
        let Some(ankle) = target.place(pose, side + FOOT) else {
            return;
        };
        if target.clearance(pose, foot) >= clearance {
            return;
        }
        // The feet of a figure that sits or lies are not meant to be level.
        let standing = (target.crotch(pose) - ankle).dot(target.up()) / target.leg_length;
        let tilts = [FOOT, TOE].map(|limb| {
            let joint = target.mapping[side + limb]?;
            let [rest, now] =
                [&target.rest, &*pose].map(|pose| rotation_of(&target.matrix(pose, joint)));
            Some((
                joint,
                now,
                arc(now * rest.inverse() * target.up(), target.up()) * now,
            ))
        });
        let (mut least, mut most) = (0.0, (standing * 3.0 - 1.0).clamp(0.0, 1.0));
        for _ in 0..14 {
            let fraction = f64::midpoint(least, most);
            for (joint, tilted, level) in tilts.into_iter().flatten() {
                self.orient(pose, joint, portable::slerp(tilted, level, fraction));
            }
            match target.clearance(pose, foot) < clearance {
                true => least = fraction,
                false => most = fraction,
            }
        }
    }

    /// Gives `joint` a rotation in model space.
    fn orient(&self, pose: &mut SourcePose, joint: usize, wanted: DQuat) {
        let parent = self.target.parent_matrix(pose, joint);
        let change = wanted * rotation_of(&(parent * pose.local(joint))).inverse();
        let above = rotation_of(&parent);
        let rotation = above.inverse() * change * above * pose.rotation(joint);
        pose.set(Channel::Rotation, joint, rotation.normalize().into());
    }

    fn follow(&self, link: &Link, from: &SourcePose, pose: &mut SourcePose) {
        let (source, target, joint) = (self.source, self.target, link.target);
        let source_matrix = source.matrix(from, link.source);
        self.orient(
            pose,
            joint,
            self.turn * rotation_of(&source_matrix) * link.offset,
        );
        if let Some([from_tip, to_tip]) = link.tips {
            // Aim the bone in the parent's space, where an ancestor's uneven scale cannot bend it.
            let direction = self.turn * (source.locate(from, from_tip) - source_matrix.translation);
            let wanted = target
                .parent_matrix(pose, joint)
                .inverse()
                .transform_vector3(direction);
            let own = pose.local(joint).transform_vector3(to_tip.local);
            pose.set(
                Channel::Rotation,
                joint,
                (arc(own, wanted) * pose.rotation(joint)).normalize().into(),
            );
        }
        if link.part == ROOT {
            let offset =
                source_matrix.translation - source.matrix(&source.rest, link.source).translation;
            let start = target.matrix(&target.rest, joint).translation;
            self.place(pose, joint, start + self.turn * offset * self.scale);
        }
    }

    /// Moves the hips so that the crotch is at `place`.
    fn place_crotch(&self, pose: &mut SourcePose, place: DVec3) {
        let Some(hips) = self.target.mapping[HIPS] else {
            return;
        };
        self.attach_loose(pose);
        let shift = place - self.target.crotch(pose);
        self.place(
            pose,
            hips,
            self.target.matrix(pose, hips).translation + shift,
        );
        self.attach_loose(pose);
    }

    fn attach_loose(&self, pose: &mut SourcePose) {
        for &(joint, point) in &self.loose {
            self.place(pose, joint, self.target.locate(pose, point));
        }
    }

    fn place(&self, pose: &mut SourcePose, joint: usize, place: DVec3) {
        let local = self
            .target
            .parent_matrix(pose, joint)
            .inverse()
            .transform_point3(place);
        pose.set(Channel::Translation, joint, local.extend(0.0));
    }
}

/// The shortest turn from one direction to another, or none if either has no length.
fn arc(from: DVec3, to: DVec3) -> DQuat {
    let directions = from.try_normalize().zip(to.try_normalize());
    directions.map_or(DQuat::IDENTITY, |(from, to)| {
        DQuat::from_rotation_arc(from, to)
    })
}
