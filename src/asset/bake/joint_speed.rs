//! How fast a clip moves its joints over time, which tells the budget how soon a pose goes stale.

use super::error_metric::ReferencePose;
use crate::asset::clip::{JointSpeeds, LOOK_AHEAD};
use crate::asset::extent::Extent;
use crate::time::{self, TICKS_PER_SECOND, Ticks};

/// A morph that goes from 0 to 1 counts as this distance, in model sizes.
const MORPH_DISTANCE: f64 = 0.05;

/// A table has an entry for every eighth of a second, up to this many rows.
pub(in crate::asset) const MOST_ROWS: Ticks = 16;
const TICKS_PER_ROW: Ticks = TICKS_PER_SECOND / 8 * JointSpeeds::PER_ROW as Ticks;

/// Measures how far a model's joints move from one pose to another.
pub(super) struct DistanceMetric<'a> {
    pub(super) extent: &'a Extent,
    pub(super) model_size: f64,
}

impl DistanceMetric<'_> {
    /// The mean distance between the joints of two poses, in the model's sizes.
    pub(super) fn between(&self, from: &ReferencePose, to: &ReferencePose) -> f64 {
        let distance = |&joint: &usize| {
            let (from, to) = (from.matrices[joint], to.matrices[joint]);
            // A wheel's joint stays where it is while its rim moves.
            let turn = to.matrix3 - from.matrix3;
            let rim = [turn.x_axis, turn.y_axis, turn.z_axis]
                .map(|axis| axis.length() * f64::from(self.extent.radii[joint]));
            (rim.into_iter()).fold(from.translation.distance(to.translation), f64::max)
        };
        let joints = &self.extent.joints;
        let mean = joints.iter().map(distance).sum::<f64>() / joints.len().max(1) as f64;
        let morphs = from.pose.morphs.iter().zip(&to.pose.morphs);
        let morphed = morphs.fold(0.0, |most, (from, to)| (to - from).abs().max(most));
        mean / self.model_size + morphed * MORPH_DISTANCE
    }
}

/// Builds the speed table of a clip whose joints have moved the distances `covered` by each of
/// its `times`.
///
/// A pose may be held for as long as [`LOOK_AHEAD`], so an entry is the highest mean speed from the
/// entry's start to any moment within that time. A character at rest is then posed in time for its
/// punch.
pub(super) fn speed_table(times: &[Ticks], covered: &[f64]) -> Vec<u16> {
    let duration = times[times.len() - 1].max(1);
    let rows = ((duration - 1) / TICKS_PER_ROW + 1).min(MOST_ROWS);
    let count = rows as usize * JointSpeeds::PER_ROW;
    let width = duration as f64 / count as f64;
    let covered_by = |edge: usize| {
        let time = edge as f64 * width;
        let next = times.partition_point(|frame| (*frame as f64) < time);
        match next {
            0 => 0.0,
            _ if edge == count => covered[times.len() - 1],
            _ if next == times.len() => covered[next - 1],
            _ => {
                let (from, to) = (times[next - 1] as f64, times[next] as f64);
                let gain = covered[next] - covered[next - 1];
                covered[next - 1] + gain * (time - from) / (to - from)
            }
        }
    };
    let distances: Vec<f64> = (0..count)
        .map(|entry| covered_by(entry + 1) - covered_by(entry))
        .collect();
    let ahead = ((LOOK_AHEAD as f64 / width).ceil() as usize + 1).min(count);
    let seconds = time::seconds(duration) / count as f64;
    let speed_from = |entry: usize| {
        let (mut distance, mut fastest) = (0.0, 0.0_f64);
        for steps in 1..=ahead {
            distance += distances[(entry + steps - 1) % count];
            fastest = fastest.max(distance / (steps as f64 * seconds));
        }
        JointSpeeds::encode(fastest as f32)
    };
    (0..count).map(speed_from).collect()
}

#[cfg(test)]
mod tests {
    use crate::asset::{ClipBuilder, Keys, ModelBuilder};
    use crate::math::{Mat3x4, Transform};
    use crate::time::ticks;

    #[test]
    fn a_speed_rises_shortly_before_a_motion_and_falls_after_it() {
        let (mut model, mut clip) = (ModelBuilder::new(), ClipBuilder::new("lunge"));
        model.add_joint("body", None, Transform::IDENTITY);
        model.add_skin("skin", [(0, Mat3x4::IDENTITY)]);
        let keys = [(0.0, 0.0), (2.0, 0.0), (3.0, 3.0), (6.0, 3.0)];
        clip.translation(0, Keys::linear(keys.map(|(at, x)| (at, [x, 0.0, 0.0]))));
        let model = model.add_clip(clip).build().unwrap();
        let speeds = model.0.clips.items[0].joint_speeds().unwrap();
        let at = |seconds: f32| speeds.at(ticks(seconds));
        assert_eq!([at(0.0), at(1.2), at(3.2), at(6.0)], [0.0; 4]);
        assert!(0.5 < at(1.7) && at(1.7) < 2.0, "{}", at(1.7));
        assert!((at(2.5) - 3.0).abs() < 0.05, "{}", at(2.5));
        assert!(model.0.rest.joint_speeds().is_none());
    }
}
