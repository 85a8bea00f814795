//! Choosing the times at which a clip stores a frame.

use super::error_metric::{ErrorMetric, ReferencePose};
use crate::asset::Track;
use crate::asset::curve::{Frame, Side};
use crate::asset::skeleton::SourcePose;
use crate::error::Result;
use crate::time::Ticks;

/// The most source keys that one stored span replaces. Longer spans save little and cost the
/// square of their length to check.
const LONGEST_SPAN: usize = 8;

/// About 20 µs. Shorter spans are not subdivided, since a spline through zero turns infinitely fast
/// and no frames could follow it.
pub(super) const SHORTEST_SPAN: Ticks = 1 << 14;

/// The fractions of a span at which it is checked. They are uneven, so that a symmetric error
/// cannot hide.
const PROBES: [f64; 4] = [0.5, 0.2, 0.8, 0.37];

/// The start, the end, every key of every track, and both sides of every jump.
pub(crate) fn source_frames(tracks: &[Track], length: Ticks) -> Vec<Frame> {
    let mut frames = vec![(0, Side::After), (length, Side::After)];
    let mut previous: &[Ticks] = &[];
    for curve in tracks.iter().map(|track| &track.curve) {
        if curve.times != previous {
            frames.extend(curve.times.iter().map(|time| (*time, Side::After)));
            previous = &curve.times;
        }
        frames.extend(
            curve
                .jumps()
                .filter(|time| *time > 0)
                .map(|time| (time, Side::Before)),
        );
    }
    frames.retain(|(time, _)| *time <= length);
    frames.sort_unstable();
    frames.dedup();
    frames
}

/// A frame to store.
#[derive(Clone, Copy)]
pub(super) struct Chosen {
    pub(super) frame: Frame,
    /// The error of interpolating from the previous frame to this frame.
    pub(super) error: f64,
}

/// The errors that interpolation may have.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The most error that dropping a frame of the source may cause.
    pub(super) dropping: f64,
    /// The error above which a frame is added.
    pub(super) adding: f64,
}

/// Chooses at least two frames between which interpolation stays within `limits`. It drops the
/// `keyed` frames that their neighbours imply, and adds frames wherever the motion bends. `spend`
/// is called for each added frame, and may refuse.
pub(super) fn choose(
    metric: &ErrorMetric,
    keyed: &[Frame],
    limits: Limits,
    mut spend: impl FnMut() -> Result<()>,
) -> Result<Vec<Chosen>> {
    let mut chosen = vec![Chosen {
        frame: keyed[0],
        error: 0.0,
    }];
    let mut start = 0;
    while start + 1 < keyed.len() {
        let (span, error) = longest_span(metric, &keyed[start..], limits.dropping);
        let frame = keyed[start + span];
        match span {
            1 => subdivide(
                metric,
                [keyed[start], frame],
                limits.adding,
                &mut chosen,
                &mut spend,
            )?,
            _ => chosen.push(Chosen { frame, error }),
        }
        start += span;
    }
    if chosen.len() == 1 {
        chosen.push(chosen[0]);
    }
    Ok(chosen)
}

/// The largest of `errors`, or `None` if any error is over `limit`.
fn largest_within(mut errors: impl Iterator<Item = f64>, limit: f64) -> Option<f64> {
    errors.try_fold(0.0_f64, |largest, error| {
        (error <= limit).then(|| largest.max(error))
    })
}

/// Returns how many spans at the start of `keyed` can be merged into one, and the error of merging
/// them.
fn longest_span(metric: &ErrorMetric, keyed: &[Frame], limit: f64) -> (usize, f64) {
    let from = metric.pose(keyed[0]);
    let mut inner: Vec<(Ticks, ReferencePose)> = Vec::new();
    let (mut span, mut error) = (1, 0.0);
    while span < LONGEST_SPAN && span + 1 < keyed.len() {
        let (dropped, end) = (keyed[span], keyed[span + 1]);
        if dropped.1 == Side::Before || dropped.0 == keyed[span - 1].0 {
            break;
        }
        inner.push((dropped.0, metric.reference(dropped)));
        let to = metric.pose(end);
        let fraction = |time: Ticks| (time - keyed[0].0) as f64 / (end.0 - keyed[0].0) as f64;
        let error_at = |(time, reference): &(Ticks, ReferencePose)| {
            metric.blending_error([&from, &to], fraction(*time), reference)
        };
        let Some(at_keys) = largest_within(inner.iter().map(error_at), limit) else {
            break;
        };
        // Check between the keys too, since a spline can leave the line that its keys lie on.
        let checked = inner.len();
        for pair in keyed[if span == 1 { 0 } else { span }..span + 2].windows(2) {
            for t in [0.25, 0.65] {
                let time = pair[0].0 + ((pair[1].0 - pair[0].0) as f64 * t) as Ticks;
                inner.push((time, metric.reference((time, Side::After))));
            }
        }
        let Some(between_keys) = largest_within(inner[checked..].iter().map(error_at), limit)
        else {
            break;
        };
        error = at_keys.max(between_keys);
        span += 1;
    }
    (span, error)
}

/// Adds the frames that are needed between `ends`, and then the later end.
fn subdivide(
    metric: &ErrorMetric,
    ends: [Frame; 2],
    limit: f64,
    chosen: &mut Vec<Chosen>,
    spend: &mut impl FnMut() -> Result<()>,
) -> Result<()> {
    let (start, length) = (ends[0].0, ends[1].0 - ends[0].0);
    let error = if length < SHORTEST_SPAN {
        Some(0.0)
    } else {
        let poses: [SourcePose; 2] = ends.map(|frame| metric.pose(frame));
        let error_at = |t: f64| {
            let reference = metric.reference((start + (length as f64 * t) as Ticks, Side::After));
            metric.blending_error([&poses[0], &poses[1]], t, &reference)
        };
        largest_within(PROBES.into_iter().map(error_at), limit)
    };
    if let Some(error) = error {
        chosen.push(Chosen {
            frame: ends[1],
            error,
        });
        return Ok(());
    }
    spend()?;
    let middle = (start + length / 2, Side::After);
    subdivide(metric, [ends[0], middle], limit, chosen, spend)?;
    subdivide(metric, [middle, ends[1]], limit, chosen, spend)
}
