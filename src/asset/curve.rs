//! Keys as they were authored, and their exact value at any time.

use crate::error::{Result, require};
use crate::math::portable;
use crate::time::{self, Ticks};
use glam::{DQuat, DVec4};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    Cubic,
}

/// The keys of one track, at times in seconds that never decrease.
///
/// Before its first key, a track holds its first value. After its last key, it holds its last
/// value. Two keys at the same time make a jump.
#[derive(Clone, Debug)]
pub struct Keys<T> {
    interpolation: Interpolation,
    times: Vec<f32>,
    values: Vec<T>,
}

impl<T> Keys<T> {
    /// Keys whose values hold until the next key.
    pub fn step(keys: impl IntoIterator<Item = (f32, T)>) -> Self {
        Self {
            interpolation: Interpolation::Step,
            ..Self::linear(keys)
        }
    }

    /// Keys joined by straight lines, or for rotations by the shortest arc.
    pub fn linear(keys: impl IntoIterator<Item = (f32, T)>) -> Self {
        let (times, values) = keys.into_iter().unzip();
        Self {
            interpolation: Interpolation::Linear,
            times,
            values,
        }
    }

    /// Keys on a cubic Hermite spline: in-tangent, value and out-tangent, with tangents per second.
    pub fn cubic(keys: impl IntoIterator<Item = (f32, [T; 3])>) -> Self {
        let (times, values): (_, Vec<_>) = keys.into_iter().unzip();
        Self {
            interpolation: Interpolation::Cubic,
            times,
            values: values.into_iter().flatten().collect(),
        }
    }

    pub(crate) fn into_curve(self, widen: impl Fn(T) -> [f32; 4]) -> Curve {
        Curve {
            interpolation: self.interpolation,
            // A time that is refused becomes negative, which `Curve::check` reports.
            times: (self.times.into_iter())
                .map(|seconds| time::checked_ticks(seconds).unwrap_or(-1))
                .collect(),
            values: self.values.into_iter().map(widen).collect(),
        }
    }
}

/// Which side of a jump a sample at the jump's own time is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Side {
    Before,
    After,
}

/// A moment at which a clip is sampled: a time, and the side of any jump there.
pub(crate) type Frame = (Ticks, Side);

/// Keys of any channel, padded to four numbers.
#[derive(Clone, Debug)]
pub(crate) struct Curve {
    pub(crate) interpolation: Interpolation,
    pub(crate) times: Vec<Ticks>,
    /// One value per key, or three for a cubic curve.
    pub(crate) values: Vec<[f32; 4]>,
}

impl Curve {
    pub(crate) fn check(&self, is_rotation: bool) -> Result<()> {
        require(!self.times.is_empty(), "a track has no keys")?;
        require(
            self.times.iter().all(|time| *time >= 0),
            "a key's time is not between 0 and the limit of 86,400 s",
        )?;
        require(self.times.is_sorted(), "a track's key times decrease")?;
        require(
            self.values.as_flattened().iter().all(|x| x.is_finite()),
            "a key is not finite",
        )?;
        require(
            !is_rotation || (0..self.times.len()).all(|key| self.key(key).length() > 1e-12),
            "a rotation key has zero length",
        )
    }

    fn number(&self, index: usize) -> DVec4 {
        self.values[index].map(f64::from).into()
    }

    pub(crate) fn key(&self, key: usize) -> DVec4 {
        match self.interpolation {
            Interpolation::Cubic => self.number(key * 3 + 1),
            _ => self.number(key),
        }
    }

    /// The times at which the value may jump.
    pub(crate) fn jumps(&self) -> impl Iterator<Item = Ticks> {
        let steps = self.interpolation == Interpolation::Step;
        (1..self.times.len())
            .filter(move |&key| steps || self.times[key] == self.times[key - 1])
            .filter(|&key| self.key(key) != self.key(key - 1))
            .map(|key| self.times[key])
    }

    /// A bound on how far the curve strays from `value`, in its largest component.
    pub(crate) fn distance_from(&self, value: DVec4) -> f64 {
        let keys = (0..self.times.len()).map(|key| (self.key(key) - value).abs().max_element());
        let mut bulge = 0.0_f64;
        if self.interpolation == Interpolation::Cubic {
            for (key, pair) in self.times.windows(2).enumerate() {
                let tangents = self.number(key * 3 + 2).abs() + self.number(key * 3 + 3).abs();
                bulge = bulge.max(tangents.max_element() * time::seconds(pair[1] - pair[0]));
            }
        }
        keys.fold(0.0, f64::max) + bulge * (4.0 / 27.0)
    }

    pub(crate) fn sample(&self, at: Ticks, side: Side, is_rotation: bool) -> DVec4 {
        let next = match side {
            Side::Before => self.times.partition_point(|time| *time < at),
            Side::After => self.times.partition_point(|time| *time <= at),
        };
        let key = next.saturating_sub(1);
        let from = self.key(key);
        let value = if next == 0 || next == self.times.len() {
            from
        } else {
            let span = self.times[next] - self.times[key];
            let t = (at - self.times[key]) as f64 / span as f64;
            match self.interpolation {
                Interpolation::Step => from,
                Interpolation::Linear if is_rotation => slerp(from, self.key(next), t),
                Interpolation::Linear => from.lerp(self.key(next), t),
                Interpolation::Cubic => {
                    let tangents = self.number(key * 3 + 2) * (1.0 - t) - self.number(next * 3) * t;
                    from.lerp(self.key(next), t * t * (3.0 - 2.0 * t))
                        + tangents * (time::seconds(span) * t * (1.0 - t))
                }
            }
        };
        if is_rotation {
            // A spline between opposite quaternions passes through zero.
            value.try_normalize().unwrap_or_else(|| from.normalize())
        } else {
            value
        }
    }
}

fn slerp(from: DVec4, to: DVec4, t: f64) -> DVec4 {
    let quat = |value: DVec4| DQuat::from_vec4(value.normalize());
    portable::slerp(quat(from), quat(to), t).into()
}
