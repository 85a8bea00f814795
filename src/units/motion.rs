//! Motion between two snapshots. It is kept as anchors, and derived for any moment on demand.

use super::UnitSnapshot;
use super::definition::{Hinge, Sort, UnitData};
use crate::bytes::fields;
use glam::{Vec2, Vec3, vec2};
use std::f32::consts::{PI, TAU};

const GRAVITY: f32 = 9.81;

/// The seconds that a lean takes to follow most of a change.
const LEAN_SECONDS: f32 = 0.15;

/// The simulation's time, in ticks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    /// The moment that was drawn last.
    pub(super) now: f64,
    pub(super) tick_seconds: f32,
}

impl Clock {
    /// The seconds from `tick` until now.
    #[inline]
    pub(super) fn since(self, tick: f64) -> f32 {
        (self.now - tick) as f32 * self.tick_seconds
    }

    pub(super) fn ticks(self, seconds: f32) -> f64 {
        f64::from(seconds / self.tick_seconds)
    }

    /// The angle of a steady cycle of `period` seconds, which starts at `phase` from 0 to 1.
    pub(super) fn cycle(self, period: f32, phase: f32) -> f32 {
        ((self.now / self.ticks(period)).fract() as f32 + phase) * TAU
    }
}

/// The same direction as `angle`, within half a turn of zero.
#[inline]
pub(super) fn wrap(angle: f32) -> f32 {
    if angle.abs() <= PI {
        angle
    } else {
        (angle + PI).rem_euclid(TAU) - PI
    }
}

/// A unit's last leg, which is its motion between two snapshots. Each array holds the values at the
/// leg's start and at its end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Path {
    pub(super) ticks: [u32; 2],
    /// The distance over the ground until the leg's start. Reversing counts as negative.
    travelled: f64,
    pub(super) length: f32,
    /// The headings are never wrapped, so that tracks can tell how far the unit has turned.
    pub(super) headings: [f32; 2],
    pub(super) positions: [Vec3; 2],
    velocity: Vec3,
    /// Each lean has the nose-up angle in x, and the left-side-down angle in y.
    leans: [Vec2; 2],
    pub(super) builds: [f32; 2],
}

fields!(Path {
    ticks,
    travelled,
    length,
    headings,
    positions,
    velocity,
    leans,
    builds
});

impl Path {
    pub(super) fn new(tick: u32, snapshot: &UnitSnapshot) -> Self {
        Self {
            ticks: [tick; 2],
            travelled: 0.0,
            length: 0.0,
            headings: [wrap(snapshot.heading); 2],
            positions: [snapshot.position.into(); 2],
            velocity: snapshot.velocity.into(),
            leans: [Vec2::ZERO; 2],
            builds: [snapshot.build_progress.clamp(0.0, 1.0); 2],
        }
    }

    /// Starts the leg that ends at `tick`, and returns its seconds.
    #[inline]
    pub(super) fn extend(
        &mut self,
        data: &UnitData,
        clock: Clock,
        tick: u32,
        snapshot: &UnitSnapshot,
    ) -> f32 {
        // A unit that was not synced for a while stood still until now.
        let start = self.ticks[1].max((clock.now as u32).saturating_add(1).min(tick - 1));
        let seconds = (tick - start) as f32 * clock.tick_seconds;
        let (position, velocity) = (Vec3::from(snapshot.position), Vec3::from(snapshot.velocity));
        let (moved, push) = (
            position - self.positions[1],
            (velocity - self.velocity) / seconds,
        );
        self.leans[1] = self.settled_lean((start - self.ticks[1]) as f32 * clock.tick_seconds);
        self.ticks = [start, tick];
        self.travelled += f64::from(self.length);
        self.headings = [
            self.headings[1],
            self.headings[1] + wrap(snapshot.heading - self.headings[1]),
        ];
        self.positions = [self.positions[1], position];
        self.builds = [self.builds[1], snapshot.build_progress.clamp(0.0, 1.0)];
        self.velocity = velocity;
        let mut lean = Vec2::ZERO;
        self.length = 0.0;
        if moved != Vec3::ZERO || push != Vec3::ZERO {
            let (sin, cos) = libm::sincosf(self.headings[0].midpoint(self.headings[1]));
            let ahead = |vector: Vec3| vector.x * sin + vector.z * cos;
            self.length = moved.length().copysign(ahead(moved) + 0.1 * moved.length());
            if let Sort::Aircraft {
                most_bank,
                most_pitch,
                ..
            } = data.sort
            {
                // The climb is measured against at least a walking pace, so that a take-off does
                // not point at the sky.
                let climb = libm::atanf(velocity.y / ahead(velocity).max(2.0));
                let bank = libm::atanf((push.x * cos - push.z * sin) / GRAVITY);
                lean = vec2(
                    climb.clamp(-most_pitch, most_pitch),
                    bank.clamp(-most_bank, most_bank),
                );
            } else if let Some(chassis) = &data.parts.chassis {
                lean.x = (ahead(push) * chassis.pitch_per_acceleration)
                    .clamp(-chassis.most_pitch, chassis.most_pitch);
            }
        }
        let eased = self.leans[1].lerp(lean, seconds / (seconds + LEAN_SECONDS));
        // A tiny lean snaps to zero, or it would dwindle into subnormal numbers, which are slow.
        self.leans = [
            self.leans[1],
            if eased.length_squared() < 1e-12 {
                Vec2::ZERO
            } else {
                eased
            },
        ];
        seconds
    }

    /// The fraction of the leg that lies before `now`.
    #[inline]
    pub(super) fn fraction(&self, now: f64) -> f32 {
        let span = (self.ticks[1] - self.ticks[0]).max(1) as f32;
        ((now - f64::from(self.ticks[0])) as f32 / span).clamp(0.0, 1.0)
    }

    #[inline]
    pub(super) fn heading(&self, fraction: f32) -> f32 {
        mix(self.headings, fraction)
    }

    /// How far a point at `offset` to the left of the unit's middle has gone.
    #[inline]
    pub(super) fn distance(&self, fraction: f32, offset: f32) -> f64 {
        self.travelled + f64::from(self.length * fraction)
            - f64::from(offset) * f64::from(self.heading(fraction))
    }

    pub(super) fn lean(&self, clock: Clock) -> Vec2 {
        let end = self.settled_lean(clock.since(self.ticks[1].into()));
        self.leans[0].lerp(end, self.fraction(clock.now))
    }

    /// What is left of the last lean after standing still for `seconds`.
    #[inline]
    fn settled_lean(&self, seconds: f32) -> Vec2 {
        match seconds / LEAN_SECONDS {
            ..=0.0 => self.leans[1],
            20.0.. => Vec2::ZERO,
            lifetimes => self.leans[1] * libm::expf(-lifetimes),
        }
    }
}

#[inline]
pub(super) fn mix([from, to]: [f32; 2], fraction: f32) -> f32 {
    from + (to - from) * fraction
}

/// A hinge on its way to an angle.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Swing {
    start: f64,
    from: f32,
    by: f32,
    /// The fraction of the way that one tick covers.
    pace: f32,
}

fields!(Swing {
    start,
    from,
    by,
    pace
});

impl Swing {
    #[inline]
    pub(super) fn angle(&self, now: f64) -> f32 {
        self.from + self.by * ((now - self.start) as f32 * self.pace).clamp(0.0, 1.0)
    }
}

/// Sends each hinge towards `aim`, to arrive at the end of the leg or as soon after as its rate
/// allows.
#[inline]
pub(super) fn aim_hinges(
    hinges: &[Hinge],
    swings: &mut [Swing],
    path: &Path,
    clock: Clock,
    aim: Vec3,
) {
    let [start, end] = path.ticks.map(f64::from);
    let has_aim = aim != Vec3::ZERO;
    let yaw = if has_aim {
        libm::atan2f(aim.x, aim.z) - path.headings[1]
    } else {
        0.0
    };
    for (at, hinge) in hinges.iter().enumerate() {
        let wanted = match (has_aim, hinge.is_pitch) {
            (false, _) => 0.0,
            (true, true) => libm::atan2f(aim.y, vec2(aim.x, aim.z).length()),
            (true, false) => {
                yaw - hinge
                    .carriers
                    .iter()
                    .map(|at| swings[*at].angle(end))
                    .sum::<f32>()
            }
        };
        let is_first = start == end;
        // A snapshot that comes late must not make the hinge jump.
        let start = start.max(clock.now);
        let mut from = swings[at].angle(start);
        let mut by = match hinge.limits {
            Some([low, high]) => {
                (low.midpoint(high) + wrap(wanted - low.midpoint(high))).clamp(low, high) - from
            }
            None => {
                from = wrap(from);
                wrap(wanted - from)
            }
        };
        if is_first {
            from += std::mem::take(&mut by);
        }
        let ticks = (by.abs() / (hinge.rate * clock.tick_seconds)).max((end - start) as f32);
        swings[at] = Swing {
            start,
            from,
            by,
            pace: 1.0 / ticks.max(1e-6),
        };
    }
}
