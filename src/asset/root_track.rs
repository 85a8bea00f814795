//! Travel over the ground, taken out of a clip's pose.

use super::curve::{Curve, Interpolation, Side};
use super::skeleton::Skeleton;
use super::{Channel, ClipBuilder};
use crate::error::{Result, require};
use crate::limits;
use crate::time::{TICKS_PER_SECOND, Ticks};
use glam::{DAffine3, DQuat, DVec3, DVec4};
use std::f64::consts::{PI, TAU};

/// How far an instance travelled in one step, in its model space at the start of that step.
/// Move by `translation`, then turn by `yaw`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct RootMotion {
    /// x, y and z; y is zero.
    pub translation: [f32; 3],
    /// Radians about y, right-handed.
    pub yaw: f32,
}

/// A rigid motion over the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct RootDelta {
    pub(crate) x: f64,
    pub(crate) z: f64,
    pub(crate) yaw: f64,
}

impl RootDelta {
    /// This motion, then `next` from where this one ends.
    pub(crate) fn then(self, next: Self) -> Self {
        let (sin, cos) = if self.yaw == 0.0 {
            (0.0, 1.0)
        } else {
            self.yaw.sin_cos()
        };
        Self {
            x: self.x + cos * next.x + sin * next.z,
            z: self.z - sin * next.x + cos * next.z,
            yaw: self.yaw + next.yaw,
        }
    }

    pub(crate) fn inverse(self) -> Self {
        let turn_back = Self {
            yaw: -self.yaw,
            ..Self::default()
        };
        turn_back.then(Self {
            x: -self.x,
            z: -self.z,
            yaw: 0.0,
        })
    }

    /// This motion `times` over; backwards if `times` is negative.
    pub(crate) fn repeated(self, times: i64) -> Self {
        let mut power = if times < 0 { self.inverse() } else { self };
        let (mut total, mut left) = (Self::default(), times.unsigned_abs());
        while left > 0 {
            if left & 1 == 1 {
                total = total.then(power);
            }
            power = power.then(power);
            left >>= 1;
        }
        total
    }

    /// `self + other × weight`, part by part.
    pub(crate) fn plus(self, other: Self, weight: f64) -> Self {
        Self {
            x: self.x + other.x * weight,
            z: self.z + other.z * weight,
            yaw: self.yaw + other.yaw * weight,
        }
    }

    pub(crate) fn to_public(self) -> RootMotion {
        RootMotion {
            translation: [self.x as f32, 0.0, self.z as f32],
            yaw: self.yaw as f32,
        }
    }
}

/// Where a clip has carried its instance by each key, from where it began.
#[derive(Debug)]
pub(crate) struct RootTrack {
    keys: Vec<(Ticks, RootDelta)>,
}

impl RootTrack {
    pub(crate) fn at(&self, time: Ticks) -> RootDelta {
        let next = self.keys.partition_point(|(at, _)| *at <= time).max(1);
        let (from_time, from) = self.keys[next - 1];
        let Some(&(to_time, to)) = self.keys.get(next) else {
            return from;
        };
        let t = (time - from_time) as f64 / (to_time - from_time) as f64;
        from.plus(to.plus(from, -1.0), t)
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(self.keys.as_slice())
    }

    /// Moves the travel that `clip` asks for out of its tracks.
    pub(crate) fn extract(clip: &mut ClipBuilder, skeleton: &Skeleton) -> Result<Option<Self>> {
        let Some((joint, with_yaw)) = clip.root_motion else {
            return Ok(None);
        };
        let mut lineage: Vec<usize> = skeleton.lineage(joint).collect();
        lineage.reverse();
        let mut carriers = ClipBuilder::new("");
        let carries =
            |t: &&super::Track| t.channel != Channel::Morph && lineage.contains(&t.target);
        carriers.tracks = clip.tracks.iter().filter(carries).cloned().collect();
        let times = key_times(&carriers, clip.length());
        limits::check(
            "root motion samples",
            times.len() * lineage.len(),
            limits::BAKED_SAMPLES,
        )?;

        let mut pose = skeleton.rest_pose();
        let (mut keys, mut translations, mut rotations) = (Vec::new(), Vec::new(), Vec::new());
        let (mut start, mut yaw) = (None, 0.0);
        for &(time, side) in &times {
            carriers.sample_into(time, side, &mut pose);
            let above = &lineage[..lineage.len() - 1];
            let parent = above
                .iter()
                .fold(DAffine3::IDENTITY, |m, j| m * pose.local(*j));
            require(
                parent.inverse().is_finite(),
                "the root motion joint's parent has no size",
            )?;
            let matrix = parent * pose.local(joint);
            let start: DAffine3 = *start.get_or_insert(matrix);
            if with_yaw {
                let turn = matrix.matrix3 * start.matrix3.inverse();
                let angle = (turn.z_axis.x - turn.x_axis.z).atan2(turn.x_axis.x + turn.z_axis.z);
                require(angle.is_finite(), "the root motion joint has no size")?;
                yaw += (angle - yaw + PI).rem_euclid(TAU) - PI;
            }
            let carried = matrix.translation - DQuat::from_rotation_y(yaw) * start.translation;
            keys.push((
                time,
                RootDelta {
                    x: carried.x,
                    z: carried.z,
                    yaw,
                },
            ));

            let to_parent = parent.inverse();
            let in_place = start.translation.with_y(matrix.translation.y);
            translations.push(to_parent.transform_point3(in_place).extend(0.0));
            let up = to_parent.transform_vector3(DVec3::Y).normalize();
            let handedness = parent.matrix3.determinant().signum();
            let unturned = DQuat::from_axis_angle(up, -yaw * handedness) * pose.rotation(joint);
            rotations.push(unturned.into());
        }
        let curve = |values: Vec<DVec4>| Curve {
            interpolation: Interpolation::Linear,
            times: times.iter().map(|(time, _)| *time).collect(),
            values: values
                .iter()
                .map(|value| value.as_vec4().to_array())
                .collect(),
        };
        clip.track(Channel::Translation, joint, curve(translations));
        if with_yaw {
            clip.track(Channel::Rotation, joint, curve(rotations));
        }
        Ok(Some(Self { keys }))
    }
}

/// Times between which the tracks of `clip` are as good as linear.
fn key_times(clip: &ClipBuilder, length: Ticks) -> Vec<(Ticks, Side)> {
    let mut times = super::bake::source_frames(&clip.tracks, length);
    if (clip.tracks.iter()).any(|track| track.curve.interpolation == Interpolation::Cubic) {
        let grid = (0..length).step_by(TICKS_PER_SECOND as usize / 120);
        times.extend(grid.map(|time| (time, Side::After)));
        times.sort_unstable();
        times.dedup();
    }
    times
}
