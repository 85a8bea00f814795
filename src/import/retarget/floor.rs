//! The floor of a motion capture, which a studio's calibration leaves a little tilted and off zero.

use super::figure::Figure;
use super::parts::HIPS;
use crate::asset::ClipBuilder;
use crate::asset::curve::Side;
use crate::asset::skeleton::SourcePose;
use crate::time::Ticks;
use glam::{DMat3, DVec3};

const POSES: Ticks = 200;

/// The steepest slope to correct, 2°, and then the largest offset in leg lengths. A floor beyond
/// either limit is taken to be intended.
const STEEPEST: f64 = 0.035;
const FARTHEST: f64 = 0.1;

/// A figure that moves less than this many leg lengths shows little of a slope.
const SHORTEST_DISTANCE: f64 = 0.2;

/// A plane near the ground.
#[derive(Default)]
pub(super) struct Floor {
    /// A point over the plane, and the plane's height there.
    centre: DVec3,
    height: f64,
    /// How much the plane rises per unit along each axis.
    slope: DVec3,
}

/// The figure's position on the level in one pose, and the height of its lower foot.
struct Sample {
    place: DVec3,
    height: f64,
}

impl Floor {
    /// Fits the plane that the feet of `clip` step on. Returns `None` if that plane is far from the
    /// ground.
    pub(super) fn of(figure: &Figure, clip: &ClipBuilder) -> Option<Self> {
        let mut pose = figure.skeleton.rest_pose();
        let sample = |at: Ticks| {
            clip.sample_into(clip.length() * at / POSES, Side::After, &mut pose);
            let place = figure.crotch(&pose).reject_from_normalized(figure.up());
            let height = figure.clearance(&pose, 0).min(figure.clearance(&pose, 1));
            Sample { place, height }
        };
        let (mut samples, mut floor) = (Vec::from_iter((0..=POSES).map(sample)), Self::default());
        // Refit to the lower half of the poses, since both feet may be in the air in the higher
        // half.
        let mut count = samples.len();
        for _ in 0..4 {
            floor = Self::fit(&samples[..count], SHORTEST_DISTANCE * figure.leg_length);
            let above = |sample: &Sample| sample.height - floor.height_at(sample.place);
            samples.sort_by(|a, b| above(a).total_cmp(&above(b)));
            count = samples.len() / 2;
        }
        (floor.slope.length() < STEEPEST && floor.height.abs() < FARTHEST * figure.leg_length)
            .then_some(floor)
    }

    /// Least squares, damped towards a level plane for `samples` that lie within `spread` of each
    /// other.
    fn fit(samples: &[Sample], spread: f64) -> Self {
        let count = samples.len() as f64;
        let centre = samples.iter().map(|it| it.place).sum::<DVec3>() / count;
        let height = samples.iter().map(|it| it.height).sum::<f64>() / count;
        let (mut moments, mut rises) = (DMat3::IDENTITY * (spread * spread * count), DVec3::ZERO);
        for sample in samples {
            let offset = sample.place - centre;
            moments += DMat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z);
            rises += offset * (sample.height - height);
        }
        Self {
            centre,
            height,
            slope: moments.inverse() * rises,
        }
    }

    fn height_at(&self, place: DVec3) -> f64 {
        self.height + self.slope.dot(place - self.centre)
    }

    /// Moves `pose` from this floor to the ground.
    pub(super) fn level(&self, figure: &Figure, pose: &mut SourcePose) {
        if let Some(hips) = figure.mapping[HIPS] {
            let drop = figure.up() * self.height_at(figure.crotch(pose));
            figure.translate(pose, hips, -drop);
        }
    }
}
