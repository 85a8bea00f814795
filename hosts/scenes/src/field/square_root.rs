//! The schedule that the stage's is held against. It takes only exact poses and significances from
//! a stage, and shares no code with the budget.

use super::Field;
use crate::ScreenError;
use animstage::{Budget, Model, Pose, Result};
use fastrand::Rng;
use glam::{Mat4, Vec3};

const SLOWEST_RATE: f32 = 1.0 / 30.0;

/// One instance under the schedule.
#[derive(Clone, Default)]
struct Held {
    joints: Vec<Vec3>,
    /// The frame on which it was last in view.
    seen: u64,
    /// How far its joints moved over so many frames, in sum.
    travel: f32,
    frames: f32,
    credit: f32,
}

impl Field<'_> {
    /// The error if so many `poses` a frame go to the instances at rates from 1/30 to 1, in
    /// proportion to the root of each one's size on screen times its joints' mean speed.
    pub fn square_root_error(&self, poses: f64) -> Result<ScreenError> {
        let points = bind_positions(self.model);
        let joints_of = |pose: &Pose| -> Vec<Vec3> {
            let placed = pose.palette().iter().zip(&points);
            placed
                .map(|(matrix, point)| matrix.transform_point(*point).into())
                .collect()
        };
        let mut all = vec![Held::default(); self.instances];
        self.play(Budget::Unlimited, |stage, _| {
            for (instance, pose) in stage.poses() {
                let (held, joints) = (&mut all[instance.index()], joints_of(&pose));
                if std::mem::replace(&mut held.seen, stage.report().frame) + 1 == held.seen {
                    let pairs = held.joints.iter().zip(&joints);
                    held.travel += pairs.map(|(from, to)| from.distance(*to)).sum::<f32>();
                    held.frames += 1.0;
                }
                held.joints = joints;
            }
            Ok(())
        })?;

        let (mut rng, mut error) = (Rng::with_seed(2), ScreenError::default());
        for held in &mut all {
            held.credit = rng.f32();
            held.seen = u64::MAX - 1;
        }
        self.play(Budget::Unlimited, |stage, counts| {
            let (mut sizes, mut weights, mut poses_left) = (Vec::new(), Vec::new(), poses as f32);
            for (instance, _) in stage.poses() {
                let held = &all[instance.index()];
                let size = stage.instance_report(instance)?.significance;
                sizes.push(size);
                weights.push((size * held.travel / held.frames.max(1.0)).sqrt());
                poses_left -= f32::from(held.seen + 1 != stage.report().frame);
            }
            let scale = scale_for(&weights, poses_left);
            for (at, (instance, pose)) in stage.poses().enumerate() {
                let (held, exact) = (&mut all[instance.index()], joints_of(&pose));
                let is_new =
                    std::mem::replace(&mut held.seen, stage.report().frame) + 1 != held.seen;
                held.credit += (weights[at] * scale).clamp(SLOWEST_RATE, 1.0);
                if held.credit >= 1.0 || is_new {
                    held.credit = held.credit.fract();
                    held.joints.clone_from(&exact);
                }
                if counts {
                    let per_metre = sizes[at] / self.model.size();
                    let gaps = held.joints.iter().zip(&exact);
                    error.add(&Vec::from_iter(
                        gaps.map(|(a, b)| a.distance(*b) * per_metre),
                    ));
                }
            }
            Ok(())
        })?;
        Ok(error)
    }
}

/// The points that the matrices of a palette take to their joints.
fn bind_positions(model: &Model) -> Vec<Vec3> {
    let skinned = model.skins().iter().flat_map(|skin| &skin.joints);
    let mut points: Vec<_> = skinned
        .map(|(_, inverse_bind)| {
            let bind = Mat4::from_cols_array(&inverse_bind.to_columns()).inverse();
            bind.w_axis.truncate()
        })
        .collect();
    points.resize(model.palette_len(), Vec3::ZERO);
    points
}

/// The factor from `weights` to rates at which the rates sum to `poses`.
fn scale_for(weights: &[f32], poses: f32) -> f32 {
    let (mut low, mut high) = (1e-6_f32, 1e6_f32);
    for _ in 0..20 {
        let middle = (low * high).sqrt();
        let rates = weights
            .iter()
            .map(|weight| (weight * middle).clamp(SLOWEST_RATE, 1.0));
        match rates.sum::<f32>() > poses {
            true => high = middle,
            false => low = middle,
        }
    }
    low
}
