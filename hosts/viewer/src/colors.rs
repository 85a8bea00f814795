//! The colours that the picture and the panel share.

use crate::controls::Coloring;
use animstage::{Demotion, InstanceReport};
use eframe::egui::Color32;

pub const GREEN: Color32 = Color32::from_rgb(92, 204, 128);
pub const YELLOW: Color32 = Color32::from_rgb(244, 208, 80);
pub const ORANGE: Color32 = Color32::from_rgb(244, 144, 64);
pub const RED: Color32 = Color32::from_rgb(240, 88, 88);
pub const PINK: Color32 = Color32::from_rgb(232, 128, 200);
pub const VIOLET: Color32 = Color32::from_rgb(160, 128, 240);
pub const BLUE: Color32 = Color32::from_rgb(88, 156, 248);
pub const CYAN: Color32 = Color32::from_rgb(96, 208, 220);
pub const GREY: Color32 = Color32::from_rgb(140, 146, 156);

pub const TIERS: [Color32; 7] = [GREEN, YELLOW, BLUE, VIOLET, ORANGE, PINK, CYAN];

pub const DEMOTIONS: [(Option<Demotion>, &str, Color32); 5] = [
    (None, "none", GREEN),
    (Some(Demotion::HalfRate), "half rate", YELLOW),
    (Some(Demotion::QuarterRate), "quarter rate", ORANGE),
    (Some(Demotion::Frozen), "frozen", BLUE),
    (Some(Demotion::PutOff), "put off", RED),
];

/// Each colour of the ramp stands for twice as much as the one before.
const RAMP: [Color32; 6] = [VIOLET, BLUE, GREEN, YELLOW, ORANGE, RED];
const LEAST_MICROSECONDS: f32 = 0.25;
const LEAST_SIGNIFICANCE: f32 = 0.01;

fn ramp(multiple: f32) -> Color32 {
    let along = multiple.max(1.0).log2().min(RAMP.len() as f32 - 1.001);
    RAMP[along as usize].lerp_to_gamma(RAMP[along as usize + 1], along.fract())
}

pub fn demotion(demotion: Option<Demotion>) -> (&'static str, Color32) {
    let known = DEMOTIONS.iter().find(|(known, ..)| *known == demotion);
    known.map_or(("other", GREY), |(_, name, color)| (name, *color))
}

impl Coloring {
    /// `None` keeps the instance's own colours.
    pub fn of(self, report: &InstanceReport) -> Option<Color32> {
        Some(match self {
            Self::Material => return None,
            Self::Tier => *TIERS
                .get(report.tier)
                .filter(|_| report.visible)
                .unwrap_or(&GREY),
            Self::Cost => ramp(report.cost.as_secs_f32() * 1e6 / LEAST_MICROSECONDS),
            Self::Significance => ramp(report.significance / LEAST_SIGNIFICANCE),
            Self::Demotion => demotion(report.demotion).1,
        })
    }

    pub fn legend(self, tiers: usize) -> Vec<(String, Color32)> {
        let doubling = |least: f32, unit: &str| {
            (0..)
                .zip(RAMP)
                .map(|(at, color)| (format!("{}{unit}", least * 2.0_f32.powi(at)), color))
                .collect()
        };
        match self {
            Self::Material => Vec::new(),
            Self::Tier => (0..tiers)
                .map(|tier| format!("tier {tier}"))
                .zip(TIERS)
                .collect(),
            Self::Cost => doubling(LEAST_MICROSECONDS, " µs"),
            Self::Significance => doubling(LEAST_SIGNIFICANCE, ""),
            Self::Demotion => DEMOTIONS
                .map(|(_, name, color)| (name.into(), color))
                .into(),
        }
    }
}
