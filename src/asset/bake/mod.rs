//! Baking a clip to a tolerance.
//!
//! The tolerance is split three ways: a tenth for tracks that are taken as constant, up to a half
//! for the choice of frames, and at each frame the remainder for the rounding of keys. The last two
//! are measured in model space.

mod error_metric;
mod fold;
mod frames;
mod joint_speed;
mod quantize;

use super::ClipBuilder;
use super::clip_keys::{ClipKeys, KeyedTrack, Measurements};
use super::curve::{Frame, Side};
use super::extent::Extent;
use super::layout::Layout;
use super::skeleton::Skeleton;
use crate::error::Result;
use crate::limits;
use error_metric::ErrorMetric;
pub(crate) use frames::source_frames;
use frames::{Chosen, SHORTEST_SPAN};
use joint_speed::DistanceMetric;
pub(super) use joint_speed::MOST_ROWS as MOST_SPEED_ROWS;
use quantize::Quantizer;

const FOLDING_FRACTION: f64 = 0.1;
const ADDING_FRACTION: f64 = 0.5;
/// This is smaller than [`ADDING_FRACTION`], because the tolerance that one dropped frame uses up
/// costs bits in all the other frames.
const DROPPING_FRACTION: f64 = 0.2;

/// A loop whose ends are further apart than this, in the model's sizes, is taken to jump there.
const WIDEST_SEAM: f64 = 0.005;

/// Counts frames times joints over a model's clips, to enforce the limit on baked samples.
pub(super) struct SampleCount {
    per_frame: usize,
    total: usize,
}

impl SampleCount {
    pub(super) fn new(skeleton: &Skeleton) -> Self {
        Self {
            per_frame: skeleton.joints.len() + skeleton.morphs.len() / 8,
            total: 0,
        }
    }

    pub(super) fn add(&mut self, frames: usize) -> Result<()> {
        self.total = self
            .total
            .saturating_add(frames.saturating_mul(self.per_frame));
        limits::check(
            "baked samples (frames × joints)",
            self.total,
            limits::BAKED_SAMPLES,
        )
    }
}

/// What all clips of one model are baked against.
pub(super) struct Baker<'a> {
    skeleton: &'a Skeleton,
    layout: &'a Layout,
    distances: DistanceMetric<'a>,
    tolerance: f64,
    pub(super) samples: SampleCount,
}

impl<'a> Baker<'a> {
    pub(super) fn new(
        skeleton: &'a Skeleton,
        layout: &'a Layout,
        extent: &'a Extent,
        tolerance: f32,
    ) -> Self {
        let model_size = extent
            .size(&skeleton.matrices(&layout.order, &skeleton.rest_pose()))
            .into();
        Self {
            skeleton,
            layout,
            distances: DistanceMetric { extent, model_size },
            tolerance: tolerance.into(),
            samples: SampleCount::new(skeleton),
        }
    }

    pub(super) fn model_size(&self) -> f32 {
        self.distances.model_size as f32
    }

    /// Bakes the tracks of `source`; the caller adds events and root motion.
    pub(super) fn bake(&mut self, source: &ClipBuilder) -> Result<ClipKeys> {
        let (extent, tolerance, mut clip) = (self.distances.extent, self.tolerance, source.clone());
        fold::fold_constants(
            &mut clip,
            self.skeleton,
            &self.layout.order,
            extent,
            tolerance,
        );
        let keyed = source_frames(&clip.tracks, clip.length());
        self.samples.add(keyed.len() + 1)?;
        let (mut metric, mut radius) = (
            ErrorMetric::new(
                self.skeleton,
                self.layout,
                extent,
                self.distances.model_size,
                &clip,
            ),
            0.0_f64,
        );
        for &frame in &keyed {
            radius = radius.max(metric.survey(frame, extent)?);
        }
        let limits = frames::Limits {
            dropping: tolerance * DROPPING_FRACTION,
            adding: tolerance * ADDING_FRACTION,
        };
        let chosen = frames::choose(&metric, &keyed, limits, || self.samples.add(1))?;

        let (mut packed, mut covered, mut before) = (Vec::new(), Vec::new(), None);
        for Chosen { frame, .. } in &chosen {
            let reference = metric.reference(*frame);
            packed.push(self.layout.pack(&reference.pose));
            let step = before.map_or(0.0, |before| self.distances.between(&before, &reference));
            covered.push(covered.last().unwrap_or(&0.0) + step);
            before = Some(reference);
        }
        let start = metric.reference(chosen[0].frame);
        let is_seamless =
            before.is_none_or(|end| self.distances.between(&end, &start) < WIDEST_SEAM);
        let mut keys = ClipKeys {
            times: chosen.iter().map(|chosen| chosen.frame.0).collect(),
            tracks: Vec::new(),
            speeds: Vec::new(),
            measurements: Measurements {
                radius: radius as f32,
                error: 0.0,
                is_seamless,
            },
        };

        let allowance = |at: usize| {
            let after = chosen.get(at + 1).map_or(0.0, |next| next.error);
            tolerance * (1.0 - FOLDING_FRACTION) - chosen[at].error.max(after)
        };
        let allowances = (0..chosen.len()).map(allowance).collect();
        let mut quantizer = Quantizer::new(self.layout, &metric, &clip.tracks, packed, allowances);
        let mut against_source = metric.clone();
        against_source.clip = source;
        let mut take = |tracks: Vec<KeyedTrack>| {
            keys.tracks = tracks;
            let error = measure(&against_source, &keys, &chosen, &keyed);
            keys.measurements.error = error as f32;
            error <= tolerance
        };
        if !quantizer.coarse(tolerance).is_some_and(&mut take) {
            take(quantizer.fine());
        }
        if !keys.tracks.iter().all(KeyedTrack::is_constant) {
            keys.speeds = joint_speed::speed_table(&keys.times, &covered);
        }
        Ok(keys)
    }
}

/// The largest error of `keys`, at each of the source's `keyed` frames and halfway between the
/// `chosen` frames.
fn measure(metric: &ErrorMetric, keys: &ClipKeys, chosen: &[Chosen], keyed: &[Frame]) -> f64 {
    let pose = |frame: usize| {
        let mut pose = metric.rest().clone();
        keys.sample_into(frame, &mut pose);
        pose
    };
    let (mut from, mut keyed, mut worst) = (pose(0), keyed.iter().copied().peekable(), 0.0_f64);
    for (at, pair) in chosen.windows(2).enumerate() {
        let (start, end, to) = (pair[0].frame, pair[1].frame, pose(at + 1));
        let length = end.0 - start.0;
        let middle = (length >= SHORTEST_SPAN).then_some((start.0 + length / 2, Side::After));
        for frame in std::iter::from_fn(|| keyed.next_if(|frame| *frame <= end)).chain(middle) {
            let t = if frame == end {
                1.0
            } else {
                (frame.0 - start.0) as f64 / length.max(1) as f64
            };
            worst = worst.max(metric.blending_error([&from, &to], t, &metric.reference(frame)));
        }
        from = to;
    }
    worst
}
