//! Choosing how infantry stands or moves. It calls the stage only when something changes.

use super::definition::{Gait, Idle, Walker};
use super::footing::{Footing, Stance, TURN_STEPS};
use super::unit_table::{Body, Chance};
use crate::error::Result;
use crate::{Instance, Play, Stage};

/// Below this fraction of the speed of its slowest gait, a unit stands.
const SLOWEST_PACE: f32 = 0.05;

/// A unit keeps its gait until its speed is this factor past the midpoint to the next gait.
const GAIT_MARGIN: f32 = 1.1;

/// The most that feet may slide before the pace is set anew.
const PACE_TOLERANCE: f32 = 0.01;

/// The turn blend moves by one step for each snapshot. The steps are small enough that the straight
/// clip stays the heaviest, so that clip gives the footsteps and is what a tier without blends
/// draws.
const TURN_STEP: f32 = 0.12;

impl Walker {
    /// Fits the unit's state to its speed, and to its `turning` in radians a second.
    #[inline]
    pub(super) fn steer(
        &self,
        stage: &mut Stage,
        instance: Instance,
        body: &mut Body,
        turning: f32,
        fade: f32,
    ) -> Result<()> {
        if body.is_dead || body.is_busy {
            return Ok(());
        }
        let Footing { speed, stance, .. } = body.footing;
        let phase = |body: &Body| body.chance(Chance::Phase);
        if speed.abs() < self.gaits[0].speed * SLOWEST_PACE {
            if stance != Stance::Standing
                && let Some(&Idle { state, seconds }) = body.pick(Chance::Idle, &self.idles)
            {
                body.footing.stance = Stance::Standing;
                stage.play(
                    instance,
                    Play::state(state).age(phase(body) * seconds).fade(fade),
                )?;
            }
            return Ok(());
        }
        let index = self.gait_for(speed.abs(), body.footing);
        let (gait, footing) = (&self.gaits[usize::from(index)], &mut body.footing);
        let pace = (speed / gait.speed).clamp(-100.0, 100.0);
        if (pace - footing.pace).abs() > pace.abs() * PACE_TOLERANCE {
            footing.pace = pace;
            stage.set(instance, self.pace, pace)?;
        }
        let wanted = ((turning / self.full_turn * (f32::from(TURN_STEPS) + 0.5)) as i8)
            .clamp(-TURN_STEPS, TURN_STEPS);
        if gait.turns && wanted != footing.turn {
            footing.turn += (wanted - footing.turn).signum();
            stage.set(instance, self.turn, f32::from(footing.turn) * TURN_STEP)?;
        }
        if (stance, footing.gait) != (Stance::Moving, index) {
            footing.stance = Stance::Moving;
            footing.gait = index;
            // From one gait to another the feet keep their phase.
            let phase = match stance {
                Stance::Moving => stage.playback(instance, None)?.progress,
                _ => phase(body),
            };
            let age = if pace > 0.0 { phase } else { 1.0 - phase } * gait.seconds / pace.abs();
            stage.play(
                instance,
                Play::state(gait.state).age(age.min(86_400.0)).fade(fade),
            )?;
        }
        Ok(())
    }

    /// Whether a unit that stands or moves under `self` can go on unchanged under `other`.
    pub(super) fn has_states_of(&self, other: &Self) -> bool {
        let [gaits, other_gaits] =
            [self, other].map(|walker| walker.gaits.iter().map(|gait| gait.state));
        let [idles, other_idles] =
            [self, other].map(|walker| walker.idles.iter().map(|idle| idle.state));
        gaits.eq(other_gaits) && idles.eq(other_idles)
    }

    /// The gait whose own speed is nearest by ratio.
    #[inline]
    fn gait_for(&self, speed: f32, footing: Footing) -> u8 {
        let is_past = |(lower, pair): &(u8, &[_])| {
            let [slow, fast]: [&Gait; 2] = [&pair[0], &pair[1]];
            let speed = match footing.stance {
                Stance::Moving if footing.gait > *lower => speed * GAIT_MARGIN,
                Stance::Moving => speed / GAIT_MARGIN,
                _ => speed,
            };
            speed * speed > slow.speed * fast.speed
        };
        (0..).zip(self.gaits.windows(2)).filter(is_past).count() as u8
    }
}
