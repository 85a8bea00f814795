//! Walking and running in place. The feet follow paths, and the legs follow the feet.

use super::pose::{Arm, Foot, Pose, turn};
use super::rig::{Rig, Side};
use super::{FRAMES_PER_SECOND, Motion, RUN_SPEED, WALK_SPEED, curve, hermite};
use glam::vec3;
use std::f32::consts::TAU;

/// One stride. A phase runs from 0 to 1 between two strikes of a foot; angles are in degrees.
pub(super) struct Gait {
    pub(super) speed: f32,
    seconds: f32,
    /// The phase at which a foot leaves the ground.
    pub(super) stance: f32,
    /// How far ahead of the hips a foot lands, and how far to their side.
    landing: [f32; 2],
    /// The roll of a foot by phase.
    roll: &'static [(f32, f32)],
    /// The height of a foot by phase.
    lift: &'static [(f32, f32)],
    /// How far the hips sink on average, how far they bob, and the phase of their lowest point.
    sink: [f32; 3],
    sway: f32,
    twist: f32,
    stoop: f32,
    /// The middle of an arm's motion.
    arm: Arm,
    arm_swing: f32,
}

pub(super) const WALK: Gait = Gait {
    speed: WALK_SPEED,
    seconds: 1.0,
    stance: 0.6,
    landing: [0.33, 0.085],
    roll: &[
        (0.0, -18.0),
        (0.1, 0.0),
        (0.3, 0.0),
        (0.5, 20.0),
        (0.6, 46.0),
        (0.66, 56.0),
        (0.82, 10.0),
        (0.97, -19.0),
        (1.0, -18.0),
    ],
    lift: &[(0.6, 0.0), (0.7, 0.045), (0.88, 0.03), (1.0, 0.0)],
    sink: [0.031, 0.019, 0.03],
    sway: 0.02,
    twist: 6.0,
    stoop: 3.0,
    arm: Arm {
        swing: -3.0,
        spread: 9.0,
        elbow: 22.0,
        grip: 0.35,
    },
    arm_swing: 22.0,
};

pub(super) const RUN: Gait = Gait {
    speed: RUN_SPEED,
    seconds: 22.0 / FRAMES_PER_SECOND,
    stance: 6.0 / 22.0,
    landing: [0.29, 0.065],
    roll: &[
        (0.0, -8.0),
        (1.0 / 22.0, 0.0),
        (2.0 / 22.0, 0.0),
        (6.0 / 22.0, 52.0),
        (0.45, 100.0),
        (0.7, 40.0),
        (0.92, -10.0),
        (1.0, -8.0),
    ],
    lift: &[
        (6.0 / 22.0, 0.0),
        (0.36, 0.12),
        (0.52, 0.31),
        (0.75, 0.2),
        (0.92, 0.07),
        (1.0, 0.0),
    ],
    sink: [0.055, 0.033, 0.12],
    sway: 0.01,
    twist: 9.0,
    stoop: 12.0,
    arm: Arm {
        swing: -10.0,
        spread: 13.0,
        elbow: 88.0,
        grip: 0.85,
    },
    arm_swing: 38.0,
};

impl Gait {
    /// The loop, leaning into a turn to the left at a `turning` of 1 and to the right at −1.
    pub(super) fn motion<'a>(&self, rig: &'a Rig, name: &'static str, turning: f32) -> Motion<'a> {
        Motion::new(name, self.seconds, |time| {
            self.pose(rig, time / self.seconds, turning)
        })
        .event("footstep_left", 0.0)
        .event("footstep_right", self.seconds / 2.0)
    }

    fn pose<'a>(&self, rig: &'a Rig, phase: f32, turning: f32) -> Pose<'a> {
        let wave = |peak: f32| (TAU * (phase - peak)).cos();
        let [sink, bob, lowest] = self.sink;
        let dip = (2.0 * TAU * (phase - lowest)).cos();
        // 1 with the left leg in front, and 1 with the weight on it.
        let (stride, weight) = (wave(self.stance / 4.0 - 0.16), wave(self.stance / 2.0));

        let height = -sink - bob * dip - 0.012 * turning.abs();
        let shift = vec3(self.sway * weight + 0.06 * turning, height, 0.0);
        let yaw = -self.twist * stride + 5.0 * turning;
        let hips = turn(self.stoop / 2.0, yaw, -2.5 * weight + 4.0 * turning);
        let mut pose = Pose::new(rig, shift, hips);
        let counter_twist = 2.0 * self.twist * stride + 12.0 * turning;
        pose.bend_back(
            self.stoop / 2.0 + dip,
            counter_twist,
            3.0 * weight + 4.0 * turning,
        );
        pose.face(turn(
            self.stoop / 4.0 + dip / 2.0,
            30.0 * turning,
            3.0 * turning,
        ));
        for (side, delay) in Side::BOTH.into_iter().zip([0.0, 0.5]) {
            pose.leg(side, self.foot(side, (phase + delay).fract()));
            let forward = -side.sign() * stride;
            let arm = Arm {
                swing: self.arm.swing + self.arm_swing * forward,
                elbow: self.arm.elbow - 12.0 * side.sign() * wave(0.05),
                ..self.arm
            };
            pose.arm(side, arm);
        }
        pose
    }

    fn foot(&self, side: Side, phase: f32) -> Foot {
        let (stride, [ahead, aside]) = (self.speed * self.seconds, self.landing);
        let swing = (phase - self.stance) / (1.0 - self.stance);
        let z = if swing <= 0.0 {
            ahead - stride * phase
        } else {
            // A foot that met the ground at its full speed would first swing out of the leg's reach.
            let ground = -stride * (1.0 - self.stance);
            hermite(
                [ahead - stride * self.stance, ahead],
                [ground * 0.7, ground.max(-0.6)],
                swing,
            )
        };
        Foot {
            place: side.mirror(vec3(aside, curve(self.lift, phase), z)),
            roll: curve(self.roll, phase),
            toe_bend: curve(&[(0.0, 1.0), (0.5, 0.0)], swing),
            yaw: 0.0,
        }
    }
}
