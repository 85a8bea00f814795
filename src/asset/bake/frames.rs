//! Choosing the times at which a clip stores a frame.

use super::error_metric::{ErrorMetric, ReferencePose};
use crate::asset::Track;
use crate::asset::curve::Side;
use crate::asset::skeleton::SourcePose;
use crate::error::Result;
use crate::time::Ticks;

pub(super) type Frame = (Ticks, Side);

/// The most source keys that one stored span replaces. Longer spans save little and cost the
/// square of their length to check.
const LONGEST_SPAN: usize = 8;

/// Where a span is checked. The shares are uneven, so that a symmetric error cannot hide.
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

/// At least two frames between which interpolation stays within `limit`: `keyed` without the
/// frames that their neighbours imply, and with more wherever the motion bends. `spend` is called
/// for each frame added, and may refuse.
pub(super) fn choose(
    metric: &ErrorMetric,
    keyed: &[Frame],
    limit: f64,
    mut spend: impl FnMut() -> Result<()>,
) -> Result<Vec<Frame>> {
    let mut chosen = vec![keyed[0]];
    let mut start = 0;
    while start + 1 < keyed.len() {
        let span = longest_span(metric, &keyed[start..], limit);
        if span == 1 {
            subdivide(
                metric,
                [keyed[start], keyed[start + 1]],
                limit,
                &mut chosen,
                &mut spend,
            )?;
        }
        start += span;
        chosen.push(keyed[start]);
    }
    if chosen.len() == 1 {
        chosen.push(keyed[0]);
    }
    Ok(chosen)
}

/// How many of the spans that start `keyed` can be stored as one.
fn longest_span(metric: &ErrorMetric, keyed: &[Frame], limit: f64) -> usize {
    let from = metric.pose(keyed[0]);
    let mut inner: Vec<(Ticks, ReferencePose)> = Vec::new();
    let mut span = 1;
    while span < LONGEST_SPAN && span + 1 < keyed.len() {
        let (dropped, end) = (keyed[span], keyed[span + 1]);
        if dropped.1 == Side::Before || dropped.0 == keyed[span - 1].0 {
            break;
        }
        inner.push((dropped.0, metric.reference(dropped)));
        let to = metric.pose(end);
        let share = |time: Ticks| (time - keyed[0].0) as f64 / (end.0 - keyed[0].0) as f64;
        let holds = |(time, reference): &(Ticks, ReferencePose)| {
            metric.blending_error([&from, &to], share(*time), reference) <= limit
        };
        if !inner.iter().all(holds) {
            break;
        }
        // Between keys too: a spline can leave the line that its keys lie on.
        let checked = inner.len();
        for pair in keyed[if span == 1 { 0 } else { span }..span + 2].windows(2) {
            for t in [0.25, 0.65] {
                let time = pair[0].0 + ((pair[1].0 - pair[0].0) as f64 * t) as Ticks;
                inner.push((time, metric.reference((time, Side::After))));
            }
        }
        if !inner[checked..].iter().all(holds) {
            break;
        }
        span += 1;
    }
    span
}

/// Adds the frames that are needed strictly between `ends`.
fn subdivide(
    metric: &ErrorMetric,
    ends: [Frame; 2],
    limit: f64,
    chosen: &mut Vec<Frame>,
    spend: &mut impl FnMut() -> Result<()>,
) -> Result<()> {
    let (start, length) = (ends[0].0, ends[1].0 - ends[0].0);
    // Some 20 µs: a spline through zero turns infinitely fast, and no frames could follow it.
    if length < 1 << 14 {
        return Ok(());
    }
    let poses: [SourcePose; 2] = ends.map(|frame| metric.pose(frame));
    let holds = |t: &f64| {
        let reference = metric.reference((start + (length as f64 * t) as Ticks, Side::After));
        metric.blending_error([&poses[0], &poses[1]], *t, &reference) <= limit
    };
    if PROBES.iter().all(holds) {
        return Ok(());
    }
    spend()?;
    let middle = (start + length / 2, Side::After);
    subdivide(metric, [ends[0], middle], limit, chosen, spend)?;
    chosen.push(middle);
    subdivide(metric, [middle, ends[1]], limit, chosen, spend)
}
