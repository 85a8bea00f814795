//! Planning a frame: when it must stop, and the scale at which the rates fill the budget.

use super::rate::{self, Candidates, Curve, HIGHEST_SCALE, LOWEST_SCALE, Probes};
use super::{Schedule, Times};
use crate::instances::BLOCK;
use crate::lod::{Demand, Lod, Moment};
use crate::math::lanes::LANES;
use crate::math::{Backend, dispatch};
use crate::visibility::InView;

/// The fraction of the usable time that a frame aims to fill. The rest absorbs errors of
/// prediction, so that few poses are put off.
const AIM: f32 = 0.97;

/// The scale stays while the load is within this fraction of the room.
const DEAD_BAND: f32 = 0.03;

/// The frames for which the load must be outside the dead band before the scale follows it.
const PATIENCE: u32 = 6;

/// Probing is most of what a fit costs, so even frames that are short of time probe only this
/// often.
const FRAMES_BETWEEN_PROBES: usize = 4;

/// The largest fraction of the budget that overdue work may take.
const OVERDUE_FRACTION: f32 = 0.5;

/// How many times more overdue work is listed than is expected to fit.
const LISTED_OVERDUE: f32 = 1.25;

/// The largest fraction of the room that goes to keeping poses from being held too long.
const LOWEST_RATES_FRACTION: f32 = 0.75;

/// The fraction of the load that goes to favouring the greatest weights.
const FAVOUR_FRACTION: f32 = 0.03;

/// No instance is favoured whose rate would otherwise be below the reciprocal of this.
const MOST_FAVOUR: f32 = 32.0;

/// Instances run last if their weight is below this fraction of the mean.
const LESSER_WEIGHT: f32 = 0.8;

/// The most probes that a fit takes. A probe holds eight instances, so the fit is exact up to eight
/// times this many.
pub(super) const MOST_PROBES: usize = 128;

/// What one frame may do. Times are nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) is_limited: bool,
    pub(super) curve: Curve,
    /// How much demoted instances are slowed on this frame alone, from −0.5 to 1, so that it
    /// costs what the other frames do.
    pub(super) trim: f32,
    /// Instances whose weights are below this go in the lesser band.
    pub(super) lesser_below: f32,
    /// No batch may end later than this.
    pub(crate) stop_at: Times,
    pub(crate) overdue_limit: f32,
    /// The total price of the overdue poses that are worth listing.
    pub(crate) overdue_room: f32,
    /// The highest price that a frame has room for.
    pub(crate) highest_price: f32,
    /// An instance above this price is left out of the fit, and gets only rare turns.
    pub(crate) oversized: f32,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            is_limited: false,
            curve: Curve::FULL,
            trim: 0.0,
            lesser_below: 0.0,
            stop_at: Times::UNLIMITED,
            overdue_limit: f32::INFINITY,
            overdue_room: f32::INFINITY,
            highest_price: f32::INFINITY,
            oversized: f32::INFINITY,
        }
    }
}

impl Plan {
    /// Whether there is too little room for all that the tiers ask for.
    fn demotes(&self) -> bool {
        self.curve.scale < HIGHEST_SCALE
    }
}

/// What a selection tells the next frame's fit. Each field is a sum over the instances that the
/// selection priced.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Forecast {
    /// What a frame costs in the mean.
    pub(super) load: f32,
    /// What the next frame will cost, if no rate changes.
    pub(super) due: f32,
    /// How much of `due` a trim of 1 would take off.
    pub(super) trimmable: f32,
    /// The load of each instance times its weight.
    pub(super) weighted_load: f32,
    /// The prices of the instances that had their first pose. The other sums hold only guesses for
    /// these instances.
    pub(super) newcomers: f32,
}

impl Forecast {
    pub(crate) fn add(&mut self, other: &Self) {
        self.load += other.load;
        self.due += other.due;
        self.trimmable += other.trimmable;
        self.weighted_load += other.weighted_load;
    }
}

impl Schedule {
    /// Makes this frame's [`Plan`].
    pub(crate) fn fit(&mut self, backend: Backend, moment: &Moment, in_view: &InView, lod: &Lod) {
        if self.budget.limit().is_none() {
            self.plan = Plan::default();
            return;
        }
        self.frame = self.frame.wrapping_add(1);
        let had_forecast = std::mem::replace(&mut self.plan.is_limited, true);
        // The room and the loads are sums of prices. Multiplying a price by the pace gives
        // nanoseconds.
        let room = self.set_deadlines();
        let forecast = self.forecast;
        let excess = forecast.load - room;
        let is_off = excess > room * DEAD_BAND || excess < -room * DEAD_BAND && self.plan.demotes();
        self.frames_off = if is_off { self.frames_off + 1 } else { 0 };
        let is_afresh = moment.camera_cut || !had_forecast;
        let may_rise = is_afresh || self.frames_off >= PATIENCE;
        let is_past_trimming =
            excess + forecast.newcomers > room * DEAD_BAND + forecast.trimmable / 4.0;

        let mut load = forecast.load;
        let may_probe = self.frame.wrapping_sub(self.probed_on) >= FRAMES_BETWEEN_PROBES
            || forecast.newcomers > room;
        if may_rise || is_past_trimming && may_probe {
            self.probed_on = self.frame;
            let each = self.take_probes(backend, moment, in_view, lod);
            let is_current = !is_afresh && forecast.newcomers < forecast.load / 20.0;
            let exact_load = (is_current && each > 1.0).then_some(forecast.load);
            load = self.rescale(
                backend,
                moment,
                room / each,
                exact_load.map(|load| load / each),
                may_rise,
            ) * each;
            self.frames_off = 0;
        }
        // Each frame leaves room for half of the work that was put off, so that a backlog drains.
        let expected = load + (forecast.due - forecast.load) + self.costs.put_off / 2.0;
        self.plan.trim = match is_afresh {
            true => 0.0,
            false => ((expected - room) / forecast.trimmable.max(1.0)).clamp(-0.5, 1.0),
        };
        self.plan.lesser_below = LESSER_WEIGHT * forecast.weighted_load / forecast.load.max(1.0);
    }

    /// Sets the plan's times and prices. Returns the room for poses that can be put off.
    fn set_deadlines(&mut self) -> f32 {
        let (limits, costs, plan) = (self.limits(), &self.costs, &mut self.plan);
        let doubt = costs.doubt();
        let bookkeeping = Times {
            cpu: costs.bookkeeping.max(costs.cpu_margin.tail),
            wall: (costs.bookkeeping / costs.parallelism).max(costs.wall_margin.tail),
        };
        let rounding = costs.rounding_error(limits.cpu.min(limits.wall));
        let usable = Times {
            cpu: (costs.cpu_margin).usable(limits.cpu, bookkeeping.cpu, doubt, rounding),
            wall: (costs.wall_margin).usable(limits.wall, bookkeeping.wall, doubt, rounding),
        };
        plan.stop_at = Times {
            cpu: usable.cpu - costs.cpu_margin.tail,
            wall: usable.wall - costs.wall_margin.tail,
        };
        let longest_pose = (usable.cpu - bookkeeping.cpu).min(usable.wall - bookkeeping.wall);
        plan.highest_price = longest_pose / costs.pace;
        plan.oversized = longest_pose.max(0.5 * limits.cpu.min(limits.wall)) / costs.pace;
        plan.overdue_limit = limits.as_cpu(costs.parallelism) * OVERDUE_FRACTION;
        let room = (usable.as_cpu(costs.parallelism) - costs.overhead) * AIM;
        plan.overdue_room = LISTED_OVERDUE * room.min(plan.overdue_limit) / costs.pace;
        room.max(0.0) / costs.pace
    }

    /// Finds the curve at which the probes fill `room`, and returns their load there.
    /// `exact_load` is what they would cost at the present curve if they were a perfect sample.
    fn rescale(
        &mut self,
        backend: Backend,
        moment: &Moment,
        room: f32,
        exact_load: Option<f32>,
        may_rise: bool,
    ) -> f32 {
        let sampled = |curve: Curve| -> f32 {
            dispatch!(backend, simd => rate::load(simd, &self.probes, &curve, moment))
        };
        let before = self.plan.curve;
        let correction = exact_load.map_or(1.0, |exact| {
            (exact / sampled(before).max(1.0)).clamp(0.8, 1.25)
        });
        let load = |curve: Curve| sampled(curve) * correction;

        let mut curve = Curve::FULL;
        let ceiling = if may_rise {
            HIGHEST_SCALE
        } else {
            before.scale
        };
        if ceiling < HIGHEST_SCALE || load(curve) > room {
            curve.scale = LOWEST_SCALE;
            let lowest_load = load(curve)
                - load(Curve {
                    lowest_rate_fraction: 0.0,
                    ..curve
                });
            curve.lowest_rate_fraction =
                (room * LOWEST_RATES_FRACTION / lowest_load.max(1.0)).min(1.0);
            let plain_room = room / (1.0 + FAVOUR_FRACTION);
            curve.scale = highest(ceiling, |scale| {
                load(Curve { scale, ..curve }) <= plain_room
            });
            let room = room.min(load(curve) * (1.0 + FAVOUR_FRACTION));
            let most = curve.scale * MOST_FAVOUR;
            curve.favour = highest(most, |favour| load(Curve { favour, ..curve }) <= room);
        }
        self.plan.curve = curve;
        load(curve)
    }

    /// Samples the instances in view. Returns how many instances each probe stands for.
    fn take_probes(
        &mut self,
        backend: Backend,
        moment: &Moment,
        in_view: &InView,
        lod: &Lod,
    ) -> f32 {
        let parts = in_view.len().div_ceil(LANES);
        let count = parts.min(self.probes.capacity()).min(MOST_PROBES);
        let each = (parts as f32 / count as f32).max(1.0);
        self.probes.clear();
        dispatch!(backend, simd => {
            let mut demand = Demand::new();
            for probe in 0..count {
                // A fixed stride could fall in step with the rows of a formation.
                let jitter = (probe * 40_503 % 65_536) as f32 / 65_536.0;
                let first = (probe as f32 * each + jitter * (each - 1.0)) as usize * LANES;
                let (at, part) = (first / BLOCK, first % BLOCK / LANES);
                let entries = in_view.present(at) & 0xff << (part * LANES);
                let (seen, detail) = (in_view.read(at), lod.entries.read(at));
                let (seen, detail) = (&seen.view(), &detail.view());
                lod.demand(simd, moment, seen, detail, entries, &mut demand);
                let candidates = Candidates {
                    moment,
                    seen,
                    lod: detail,
                    demand: &demand,
                    oversized: self.plan.oversized,
                };
                let block = self.entries.block_mut(at);
                self.probes.push(Probes::new(candidates.terms(simd, &block, part, entries).0));
            }
        });
        each
    }
}

/// The highest number up to `high` for which `fits` holds, to about 0.2%, or [`LOWEST_SCALE`] if
/// there is no such number.
fn highest(high: f32, fits: impl Fn(f32) -> bool) -> f32 {
    if fits(high) {
        return high;
    }
    // The bits of a float grow with its logarithm, so bisecting the bits bisects the logarithm.
    let (mut low, mut high) = (LOWEST_SCALE.to_bits(), high.to_bits());
    while high - low > 1 << 14 {
        let middle = low.midpoint(high);
        match fits(f32::from_bits(middle)) {
            true => low = middle,
            false => high = middle,
        }
    }
    f32::from_bits(low)
}
