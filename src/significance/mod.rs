//! How much instances matter to the cameras, eight at a time.
//!
//! Significance is the share of the screen's height that an instance takes, times the view's
//! weight, in the view where that is greatest.

mod view;

pub use view::View;

use crate::math::lanes::{Row, splat};
use fearless_simd::{f32x8, prelude::*};

/// Where eight instances stand.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Places {
    pub(crate) position: [Row; 3],
    pub(crate) scale: Row,
}

pub(crate) struct Scores<S: Simd> {
    /// A bit for each lane.
    pub(crate) visible: u8,
    pub(crate) significance: f32x8<S>,
    /// To the nearest camera that sees the instance.
    pub(crate) distance: f32x8<S>,
}

/// Scores instances of a model with this bounding `radius` and `size`. With no views, as on a
/// server, all are in view and fill the screen.
#[inline(always)]
pub(crate) fn score<S: Simd>(
    simd: S,
    views: &[View],
    places: &Places,
    radius: f32,
    size: f32,
) -> Scores<S> {
    if views.is_empty() {
        return Scores {
            visible: u8::MAX,
            significance: splat(simd, 1.0),
            distance: splat(simd, 0.0),
        };
    }
    let (x, y, z) = (
        places.position[0].load(simd),
        places.position[1].load(simd),
        places.position[2].load(simd),
    );
    let scale = places.scale.load(simd);
    let mut scores = Scores {
        visible: 0,
        significance: splat(simd, 0.0),
        distance: splat(simd, f32::MAX),
    };
    for view in views {
        let depth = height_over(view.depth, [x, y, z]);
        let mut inside = depth.min(-depth + view.far);
        for side in view.sides {
            inside = inside.min(height_over(side, [x, y, z]));
        }
        let seen = scale.mul_add(radius, inside).simd_ge(-view.margin);
        if !seen.any_true() {
            continue;
        }
        let mut significance = scale * (size * view.zoom * view.weight);
        if let Some(eye) = view.eye {
            let (dx, dy, dz) = (x - eye.x, y - eye.y, z - eye.z);
            let distance = dx.mul_add(dx, dy.mul_add(dy, dz * dz)).sqrt();
            if view.perspective {
                significance /= distance.max(scale * (size / 16.0));
            }
            scores.distance = seen.select(
                scores.distance.min(distance * (1.0 / view.weight)),
                scores.distance,
            );
        }
        scores.significance =
            seen.select(scores.significance.max(significance), scores.significance);
        scores.visible |= seen.to_bitmask() as u8;
    }
    scores
}

#[inline(always)]
fn height_over<S: Simd>(plane: glam::Vec4, [x, y, z]: [f32x8<S>; 3]) -> f32x8<S> {
    x.mul_add(plane.x, y.mul_add(plane.y, z.mul_add(plane.z, plane.w)))
}
