//! Integer time.

use crate::bytes::{Reader, Sink, intact};
use crate::error::{Error, ErrorKind, Result, require};
use crate::limits;

/// A time or a duration. 24, 25, 30, 60, 90, 144 and 1,000 all divide [`TICKS_PER_SECOND`].
pub(crate) type Ticks = i64;

pub(crate) const TICKS_PER_SECOND: Ticks = 705_600_000;

/// The finest grid that authoring tools put keys on: a multiple of every common frame rate.
const AUTHORING_GRID: f64 = 18_000.0;

pub(crate) fn seconds(ticks: Ticks) -> f64 {
    ticks as f64 * (1.0 / TICKS_PER_SECOND as f64)
}

/// The quotient, rounded down, and the remainder of `position` by a positive `length`. Dividing
/// integers of 64 bits takes older Intel cores nearly a hundred cycles, so floats make a guess
/// first.
#[inline(always)]
pub(crate) fn divide(position: Ticks, length: Ticks) -> (Ticks, Ticks) {
    let guess = (position as f64 / length as f64) as Ticks;
    match position.wrapping_sub(guess.wrapping_mul(length)) {
        rest if (0..length).contains(&rest) => (guess, rest),
        _ => (position.div_euclid(length), position.rem_euclid(length)),
    }
}

/// Where `position` falls in a loop of a positive `length`.
#[inline(always)]
pub(crate) fn wrap(position: Ticks, length: Ticks) -> Ticks {
    divide(position, length).1
}

/// Converts an authored time. `f32` cannot hold 1/24 or 0.95, so a value that is the rounding of
/// a point on the grid is taken to mean that point.
pub(crate) fn ticks(seconds: f32) -> Ticks {
    let given = f64::from(seconds);
    let on_grid = (given * AUTHORING_GRID).round() / AUTHORING_GRID;
    let is_rounding = (on_grid - given).abs() <= given.abs() * f64::from(f32::EPSILON);
    let meant = if is_rounding { on_grid } else { given };
    (meant * TICKS_PER_SECOND as f64).round() as Ticks
}

/// Converts a time that a file gives in double precision. It may be negative.
pub(crate) fn signed_ticks(seconds: f64) -> Result<Ticks> {
    checked_ticks(seconds.abs() as f32)?;
    Ok((seconds * TICKS_PER_SECOND as f64).round() as Ticks)
}

/// Converts a duration that a user gave.
pub(crate) fn checked_ticks(seconds: f32) -> Result<Ticks> {
    require(seconds >= 0.0, "a time is negative or not a number")?;
    if f64::from(seconds) > limits::SECONDS {
        let message = "a time is longer than the limit of 86,400 s";
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(ticks(seconds))
}

/// The stage's clock. It carries the part of each step that is less than a tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timeline {
    pub(crate) previous: Ticks,
    pub(crate) now: Ticks,
    /// How many steps have been posed. A restore does not take it back.
    pub(crate) frame: u64,
    /// A number that changes with every step and every restore, so it tells whether a value that
    /// was cached for a step is still valid.
    pub(crate) serial: u32,
    remainder: f64,
}

/// No time in a save is farther from zero than this, which is 12.9 years. That leaves room to add and
/// subtract times.
pub(crate) const LATEST: Ticks = 1 << 58;

/// Refuses a saved clock that is negative or past [`LATEST`].
pub(crate) fn check_saved_clock(now: Ticks) -> Result<()> {
    intact(
        (0..=LATEST).contains(&now),
        "the clock is not within the limit of 12.9 years",
    )
}

impl Timeline {
    pub(crate) fn advance(&mut self, step_seconds: f64) {
        let exact = step_seconds * TICKS_PER_SECOND as f64 + self.remainder;
        let whole = exact.round().max(0.0);
        self.remainder = exact - whole;
        self.serial = self.serial.wrapping_add(1);
        self.previous = self.now;
        self.now += whole as Ticks;
    }

    pub(crate) fn save(&self, sink: &mut impl Sink) {
        sink.put(&([self.previous, self.now], self.remainder));
    }

    /// Reads a clock that [`Self::save`] wrote. Its `frame` and `serial` are zero.
    pub(crate) fn read(reader: &mut Reader) -> Result<Self> {
        let ([previous, now], remainder): ([Ticks; 2], f64) = reader.get()?;
        check_saved_clock(now)?;
        let is_in_range =
            (now - 61 * TICKS_PER_SECOND..=now).contains(&previous) && remainder.abs() <= 1.0;
        intact(is_in_range, "the clock is out of range")?;
        Ok(Self {
            previous,
            now,
            remainder,
            ..Self::default()
        })
    }

    /// Takes the time of a `saved` clock.
    pub(crate) fn restore(&mut self, saved: &Self) {
        *self = Self {
            frame: self.frame,
            serial: self.serial.wrapping_add(1),
            ..*saved
        };
    }

    pub(crate) fn step(&self) -> Ticks {
        self.now - self.previous
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn authored_times_land_on_their_frames() {
        assert_eq!(ticks(5.0 / 24.0), 5 * TICKS_PER_SECOND / 24);
        assert_eq!(ticks(0.95), 950 * TICKS_PER_SECOND / 1000);
    }

    #[test]
    fn division_is_exact_at_every_size_and_beside_every_multiple() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let length = (rng.i64(1..) >> rng.u32(16..63)).max(1);
            let any = rng.i64(..) >> rng.u32(..63);
            let near = (any / length * length).saturating_add(rng.i64(-1..=1));
            for position in [any, near, Ticks::MIN, Ticks::MAX] {
                let exact = (position.div_euclid(length), position.rem_euclid(length));
                assert_eq!(divide(position, length), exact);
            }
        }
    }

    #[test]
    fn steps_between_ticks_do_not_drift() {
        let mut timeline = Timeline::default();
        for _ in 0..61 * 1000 {
            timeline.advance(1.0 / 61.0);
        }
        assert_eq!(timeline.now, 1000 * TICKS_PER_SECOND);
    }
}
