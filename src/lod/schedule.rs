//! Which instances of a tier are due on this frame.
//!
//! Every instance has a fixed point on a circle. Each rate sweeps a window round that circle, and
//! an instance is due when the window passes over its point. The points are spread evenly, so every
//! frame gets its share of any set of instances, and no instance keeps a timer.

use super::{MOST_TIERS, Rate, Tier, Tiers};
use crate::math::lanes::splat;
use fearless_simd::{f32x8, prelude::*, u32x8};

const CIRCLE: f64 = 4_294_967_296.0;

/// An instance keeps its tier until it is this far past the tier's condition.
const TIER_MARGIN: f32 = 1.1;

/// From one instance's point to the next: the golden ratio.
const POINT_STEP: u32 = 0x9e37_79b9;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Window {
    start: u32,
    /// Up to one whole circle.
    length: u64,
}

impl Window {
    /// The next window, which takes `share` of the circle from where this one ends.
    pub(crate) fn next(self, share: f64) -> Self {
        let start = self.start.wrapping_add(self.length as u32);
        Self {
            start,
            length: (share.clamp(0.0, 1.0) * CIRCLE).round() as u64,
        }
    }

    /// The window of `frame` for a rate of one frame in `divisor`.
    fn of_frame(frame: u64, divisor: u32) -> Self {
        if divisor == 1 {
            return Self {
                start: 0,
                length: 1 << 32,
            };
        }
        let (turn, divisor) = (frame % u64::from(divisor), u64::from(divisor));
        // In this order, a quarter's frames are among its half's, so a change of rate skips no turn.
        let turn = if divisor.is_power_of_two() {
            turn.reverse_bits() >> (64 - divisor.trailing_zeros())
        } else {
            turn
        };
        let start = (turn << 32) / divisor;
        Self {
            start: start as u32,
            length: ((turn + 1) << 32) / divisor - start,
        }
    }

    /// Those of `instances`, a bit for each of the 64 from `first` on, whose points are inside.
    #[inline(always)]
    pub(crate) fn due<S: Simd>(self, simd: S, first: u32, instances: u64) -> u64 {
        let (Ok(length), true) = (u32::try_from(self.length), instances != 0) else {
            return instances;
        };
        let mut points =
            (u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + first) * POINT_STEP - self.start;
        let mut inside = 0;
        for block in 0..8 {
            inside |= points.simd_lt(length).to_bitmask() << (block * 8);
            points += POINT_STEP.wrapping_mul(8);
        }
        instances & inside
    }

    /// Evaluations per frame.
    pub(crate) fn share(self) -> f32 {
        (self.length as f64 / CIRCLE) as f32
    }
}

/// What the tiers need to know of a frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) frame: u64,
    pub(crate) step_seconds: f64,
    pub(crate) camera_height: f32,
    pub(crate) in_view: u32,
}

/// One row of a table, on one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TierPlan {
    pub(crate) tier: Tier,
    /// At the tier's own rate, then demoted to at most a half and a quarter of the frames.
    pub(crate) windows: [Window; 3],
    fits_all: bool,
}

impl TierPlan {
    pub(crate) fn is_held(&self) -> bool {
        self.tier.rate == Rate::Held
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    plans: [TierPlan; MOST_TIERS],
    len: usize,
}

impl Schedule {
    pub(crate) fn new(tiers: &Tiers) -> Self {
        let plans = std::array::from_fn(|row| TierPlan {
            tier: tiers.rows[row.min(tiers.rows.len() - 1)],
            windows: Default::default(),
            fits_all: false,
        });
        Self {
            plans,
            len: tiers.rows.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn plans(&self) -> &[TierPlan] {
        &self.plans[..self.len]
    }

    pub(crate) fn begin_frame(&mut self, moment: Moment) {
        let mut height_before = 0.0_f32;
        for plan in &mut self.plans[..self.len] {
            let tier = plan.tier;
            plan.fits_all =
                moment.camera_height < tier.camera_height || moment.in_view < tier.crowd;
            let own = match tier.rate {
                Rate::Every(frames) => Window::of_frame(moment.frame, frames),
                Rate::Hertz(low, high) => {
                    let climb = (moment.camera_height - height_before)
                        / (tier.camera_height - height_before);
                    let rate = low + (high - low) * if climb > 0.0 { climb.min(1.0) } else { 0.0 };
                    // In a pause the host may still change a pose, so the frames count in time's place.
                    let step = if moment.step_seconds > 0.0 {
                        moment.step_seconds
                    } else {
                        1.0 / 60.0
                    };
                    plan.windows[0].next(f64::from(rate) * step)
                }
                Rate::Held => Window::default(),
            };
            plan.windows = [1, 2, 4].map(|divisor| {
                let demoted = Window::of_frame(moment.frame, divisor);
                if demoted.length < own.length {
                    demoted
                } else {
                    own
                }
            });
            height_before = height_before.max(tier.camera_height);
        }
    }

    /// The row of each of eight instances in view, whose rows were `before`.
    #[inline(always)]
    pub(crate) fn choose<S: Simd>(
        &self,
        simd: S,
        significance: f32x8<S>,
        distance: f32x8<S>,
        before: f32x8<S>,
    ) -> f32x8<S> {
        let mut chosen = splat(simd, (self.len - 1) as f32);
        for (row, plan) in self.plans[..self.len - 1].iter().enumerate().rev() {
            let row = splat(simd, row as f32);
            let margin = before
                .simd_le(row)
                .select(splat(simd, TIER_MARGIN), splat(simd, 1.0));
            let fits = (significance * margin).simd_ge(plan.tier.significance)
                | distance.simd_le(margin * plan.tier.distance);
            chosen = if plan.fits_all {
                row
            } else {
                fits.select(row, chosen)
            };
        }
        chosen
    }
}
