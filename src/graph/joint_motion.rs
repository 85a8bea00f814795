//! How fast a record's pose is changing, from the speeds that were baked with its clips.

use super::Detail;
use super::clock::NEVER;
use super::record::{PlayheadRef, Record};
use crate::asset::clip::LOOK_AHEAD;
use crate::time::{self, Ticks};

/// About how far apart the joints of two unrelated poses are, in the model's sizes.
const FADE_DISTANCE: f32 = 0.15;

/// How long the fade of a choice is taken to be, in seconds.
const CHOICE_SECONDS: f32 = 0.25;

/// The speed assumed for a pose whose constraints may move while its clips and parameters do not.
const RESTLESS_SPEED: f32 = 0.02;

const MOST_LOOK_AHEADS: Ticks = 8;

/// How a pose goes on from one moment, if nothing changes its record.
#[derive(Clone, Copy, Debug, Default)]
// Every task of a frame holds this struct, and padding would make a task a sixth larger.
#[repr(C, packed)]
pub(crate) struct JointMotion {
    /// The mean speed of the joints, in model sizes per second.
    pub(crate) speed: f32,
    /// Whether the pose stays exactly as it is.
    pub(crate) is_still: bool,
}

impl JointMotion {
    #[inline(always)]
    pub(crate) fn add(&mut self, speed: f32) {
        self.speed += speed;
        self.is_still = false;
    }
}

impl Record<'_> {
    /// The motion of the pose that [`Self::emit`] lists for `time` and `detail`.
    #[inline(always)]
    pub(crate) fn joint_motion(&self, time: Ticks, detail: Detail) -> JointMotion {
        let mut motion = JointMotion {
            speed: 0.0,
            is_still: !detail.settled,
        };
        if self.graph.needs.time {
            motion.add(RESTLESS_SPEED);
        }
        let (time, scale) = (self.own_time(time), self.header.time_scale);
        for (track, fader) in self.faders.iter().enumerate() {
            if fader.vacant != 0 {
                continue;
            }
            let weight = match self.graph.layer_of(track) {
                0 => scale,
                layer => {
                    scale
                        * f32::from(detail.layers)
                        * self.graph.layers.items[layer].weight(self.words)
                }
            };
            if weight <= 0.0 {
                continue;
            }
            if fader.duration > 0 {
                motion.add(weight * FADE_DISTANCE / time::seconds(fader.duration) as f32);
            }
            if self.next_choice_end(track, time) != NEVER {
                motion.add(weight * FADE_DISTANCE / CHOICE_SECONDS);
            }
            // The weights of a fade change too fast to be worth reading, so its playheads count
            // equally.
            for playhead in self.playheads(track) {
                self.add_playhead(playhead, time, weight / f32::from(fader.count), &mut motion);
            }
        }
        motion
    }

    #[inline(always)]
    fn add_playhead(&self, playhead: PlayheadRef, time: Ticks, weight: f32, sum: &mut JointMotion) {
        let Some(playable) = self.playable(&playhead) else {
            return;
        };
        playable.for_each_term(self.inputs(playhead), Some(time), |index, fraction| {
            let member = playable.member(index);
            let clock = self.member_clock(playhead, member);
            let position = clock.wrapped(time);
            if clock.rate == 0.0 || !clock.looping && position == clock.end() {
                return;
            }
            let Some(speeds) =
                self.graph.model.0.clips.items[usize::from(member.clip)].joint_speeds()
            else {
                return;
            };
            let clip_time = match member.synced {
                true => member.time(position, playable.cycle),
                false => position,
            };
            let rate = clock.rate.abs() * member.span() as f32 / clock.length.max(1) as f32;
            // A table entry looks ahead at the clip's own speed. A faster or a backward playhead
            // therefore also reads the entries for the rest of its way.
            let (more, step) = match clock.rate < 0.0 {
                true => (rate.ceil(), -LOOK_AHEAD),
                false => (rate.ceil() - 1.0, LOOK_AHEAD),
            };
            let mut speed = speeds.at(clip_time);
            for steps in 1..=(more as Ticks).min(MOST_LOOK_AHEADS) {
                let time = member.start
                    + (clip_time - member.start + steps * step).rem_euclid(member.duration.max(1));
                speed = speed.max(speeds.at(time));
            }
            sum.add(weight * fraction * rate * speed);
        });
    }
}
