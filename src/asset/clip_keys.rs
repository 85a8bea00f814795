//! A baked clip's keys, track by track.
//!
//! This form knows nothing of a [`Layout`](super::layout::Layout). Baking makes it and files store
//! it. It packs into a [`BakedClip`](super::clip::BakedClip) for any skeleton that has its joints,
//! and comes out again unchanged.

use super::curve::{Curve, Interpolation};
use super::extent::Extent;
use super::skeleton::{Skeleton, SourcePose};
use super::{Channel, Track};
use crate::error::{Result, require};
use crate::time::Ticks;
use glam::DVec4;

/// Past this, products of matrices overflow `f32`.
pub(super) const LARGEST_EXTENT: f64 = 1e18;

/// One number of a track, such as the x of a translation, in every frame.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Values {
    Constant(f32),
    /// A value is `base + key × step`.
    Quantized {
        base: f32,
        step: f32,
        keys: Vec<u16>,
    },
    Floats(Vec<f32>),
}

impl Values {
    pub(crate) fn at(&self, frame: usize) -> f32 {
        match self {
            Self::Constant(value) => *value,
            Self::Quantized { base, step, keys } => f32::from(keys[frame]) * step + base,
            Self::Floats(values) => values[frame],
        }
    }

    /// An upper bound on the magnitude of the values.
    pub(super) fn largest(&self) -> f32 {
        match self {
            Self::Constant(value) => value.abs(),
            Self::Quantized { base, step, keys } => {
                base.abs() + step * f32::from(keys.iter().fold(0, |most, key| most.max(*key)))
            }
            Self::Floats(values) => values.iter().fold(0.0, |most, value| value.abs().max(most)),
        }
    }

    pub(super) fn is_constant(&self) -> bool {
        matches!(self, Self::Constant(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KeyedTrack {
    pub(crate) channel: Channel,
    pub(crate) target: usize,
    /// The values of each of the channel's [components](Channel::components).
    pub(crate) components: Vec<Values>,
}

impl KeyedTrack {
    pub(crate) fn at(&self, frame: usize) -> [f32; 4] {
        std::array::from_fn(|at| self.components.get(at).map_or(0.0, |own| own.at(frame)))
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.components.iter().all(Values::is_constant)
    }
}

/// What baking found out about a clip.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Measurements {
    /// How far from the origin the clip carries the skin.
    pub(crate) radius: f32,
    /// The largest error against its source, in the terms of the tolerance.
    pub(crate) error: f32,
    /// Whether the last frame is so like the first that a loop does not jump.
    pub(crate) is_seamless: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ClipKeys {
    /// The times of at least two frames. Two equal times make a jump.
    pub(crate) times: Vec<Ticks>,
    /// The tracks. A channel with no track stays at rest.
    pub(crate) tracks: Vec<KeyedTrack>,
    /// The table of [`JointSpeeds`](super::clip::JointSpeeds), or nothing if no track changes.
    pub(crate) speeds: Vec<u16>,
    pub(crate) measurements: Measurements,
}

impl ClipKeys {
    /// Writes the value of every track in `frame` into `pose`.
    pub(super) fn sample_into(&self, frame: usize, pose: &mut SourcePose) {
        for track in &self.tracks {
            let value = DVec4::from(track.at(frame).map(f64::from));
            let is_rotation = track.channel == Channel::Rotation;
            pose.set(
                track.channel,
                track.target,
                if is_rotation {
                    value.normalize()
                } else {
                    value
                },
            );
        }
    }

    /// How far from the origin the clip carries a skin of this `extent`.
    pub(super) fn radius(
        &self,
        skeleton: &Skeleton,
        parents_first: &[usize],
        extent: &Extent,
    ) -> Result<f32> {
        let (mut pose, mut radius) = (skeleton.rest_pose(), 0.0_f64);
        for frame in 0..self.times.len() {
            self.sample_into(frame, &mut pose);
            let matrices = skeleton.matrices(parents_first, &pose);
            let is_small = |matrix: &glam::DAffine3| {
                matrix
                    .to_cols_array()
                    .iter()
                    .all(|it| it.abs() < LARGEST_EXTENT)
            };
            require(
                matrices.iter().all(is_small),
                "its translations and scales multiply to more than 1e18",
            )?;
            radius = radius.max(extent.radius(&matrices));
        }
        Ok(radius as f32)
    }

    /// The tracks as a builder holds them.
    pub(super) fn to_tracks(&self) -> Vec<Track> {
        let track = |track: &KeyedTrack| {
            let frames = if track.is_constant() {
                1
            } else {
                self.times.len()
            };
            Track {
                channel: track.channel,
                target: track.target,
                curve: Curve {
                    interpolation: Interpolation::Linear,
                    times: self.times[..frames].to_vec(),
                    values: (0..frames).map(|frame| track.at(frame)).collect(),
                },
            }
        };
        self.tracks.iter().map(track).collect()
    }

    /// Renumbers each track's target through `joints` or `morphs`, and drops the tracks whose
    /// target has no new number.
    pub(crate) fn renumber(&mut self, joints: &[Option<usize>], morphs: &[Option<usize>]) {
        self.tracks.retain_mut(|track| {
            let is_morph = track.channel == Channel::Morph;
            let target = if is_morph { morphs } else { joints }[track.target];
            target.inspect(|target| track.target = *target).is_some()
        });
        self.tracks
            .sort_by_key(|track| (track.target, track.channel));
    }
}
