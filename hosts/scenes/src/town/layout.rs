//! Where districts lie, and the camera's path. The town is a disc, and each plot is a sector of it.

use crate::across;
use crate::crowd::FIELD_OF_VIEW;
use animstage::View;
use glam::{Quat, Vec3};
use std::f32::consts::{PI, TAU};

const ASPECT: f32 = 16.0 / 9.0;
const EYE_HEIGHT: f32 = 2.5;
const SECONDS_PER_LAP: f64 = 40.0;

/// The square metres of ground for each character.
const AREA_EACH: f32 = 6.0;

/// No character's bounds reach this far past the edge of the disc.
const MARGIN: f32 = 10.0;

#[derive(Debug)]
pub(super) struct Layout {
    pub(super) radius: f32,
    pub(super) plots: usize,
    /// How far the camera is short of the middle of the town. Past the middle, it is negative.
    setback: f32,
}

impl Layout {
    /// There is one plot more than there are districts, so that a new district lies somewhere else.
    pub(super) fn new(characters: usize, districts: usize, visible: f32) -> Self {
        let plots = districts + 1;
        let area = AREA_EACH * characters as f32 * plots as f32 / districts.max(1) as f32;
        let radius = (area / PI).sqrt();
        Self {
            radius,
            plots,
            setback: setback(radius, visible),
        }
    }

    /// The place of character number `rank` among the `count` of the district on `plot`.
    pub(super) fn home(&self, plot: usize, rank: usize, count: usize) -> Vec3 {
        // The factor leaves a street between neighbouring plots.
        let angle = TAU * (plot as f32 + 0.42 * across(rank)) / self.plots as f32;
        let distance = self.radius * ((rank as f32 + 0.5) / count as f32).sqrt();
        Quat::from_rotation_y(angle) * Vec3::Z * distance
    }

    /// The camera circles the middle of the town, so about the same fraction is always in view.
    pub(super) fn view(&self, time: f64) -> View {
        let angle = TAU * (time / SECONDS_PER_LAP).fract() as f32;
        let forward = Quat::from_rotation_y(angle) * Vec3::NEG_Z;
        let eye = Vec3::Y * EYE_HEIGHT - forward * self.setback;
        View::perspective(eye, forward, Vec3::Y, FIELD_OF_VIEW, ASPECT)
    }
}

/// Finds by bisection the setback from which a camera sees the fraction `visible` of the disc.
fn setback(radius: f32, visible: f32) -> f32 {
    const POINTS: usize = 256;
    let half_width = (FIELD_OF_VIEW / 2.0).tan() * ASPECT;
    let mut sees_none = -(radius + MARGIN);
    let mut sees_all = (radius + MARGIN) / half_width.atan().sin();
    if visible <= 0.0 {
        return sees_none;
    }
    if visible >= 1.0 {
        return sees_all;
    }
    for _ in 0..20 {
        let setback = sees_none.midpoint(sees_all);
        let is_seen = |rank: &usize| {
            let distance = radius * (*rank as f32 / POINTS as f32).sqrt();
            let (sin, cos) = (PI * across(*rank)).sin_cos();
            // A character shows while its middle is a metre or two outside the view.
            (distance * sin).abs() - 2.0 < (distance * cos + setback) * half_width
        };
        if ((0..POINTS).filter(is_seen).count() as f32) < visible * POINTS as f32 {
            sees_none = setback;
        } else {
            sees_all = setback;
        }
    }
    sees_all
}
