//! How often each instance is posed under a budget.
//!
//! The screen error of a held pose is the instance's significance, times its joints' speed, times
//! the time for which the pose is held. For a given total cost, the sum of those errors is least
//! when each instance's rate is in proportion to its *weight*, √(significance × speed ÷ price). So
//! one number, the *scale* from weights to rates, gives every instance its rate: the fit searches
//! one dimension, and sorts nothing.

use super::ScheduleBlock;
use crate::instances::load_part;
use crate::lod::{Demand, LodBlock, Moment};
use crate::math::lanes::{LANES, Row, splat, unrolled};
use crate::visibility::InViewBlock;
use fearless_simd::{f32x8, mask32x8, prelude::*};

/// Scales at which no weight earns any rate, and at which every weight earns a full one.
pub(super) const LOWEST_SCALE: f32 = 1e-15;
pub(super) const HIGHEST_SCALE: f32 = 1e15;

/// The least joint speed that a pose counts as having. A clip at rest may move before the next
/// pose, so significance must still earn a rate.
const LEAST_SPEED: f32 = 0.005;

/// An instance with no significance gets this error, since a weight of zero would ignore any scale.
const FAINTEST_ERROR: f32 = 1e-12;

/// The longest that a pose is held, in seconds. It is a few frames short of half a second, which
/// leaves time for a pose that is put off.
const LONGEST_HOLD: f32 = 0.45;

/// The lowest rates of [`Demotion::HalfRate`](crate::Demotion) and of `QuarterRate`.
pub(super) const HALF_RATE: f32 = 0.5;
pub(super) const QUARTER_RATE: f32 = 0.25;

/// The joint speeds, in model sizes per second, that are assumed until an instance's next pose
/// measures its real speed. The first applies after a parameter has changed, and the second after a
/// state has begun or a playhead has jumped.
pub(super) const SPEED_AFTER_CHANGE: f32 = 0.5;
const SPEED_AFTER_RESTART: f32 = 2.0;

/// The rate from which an instance is interpolated on every frame instead. Interpolating costs
/// about nine tenths as much as evaluating and has no lag, so from this rate up it removes more
/// error than the same time would for other instances.
const INTERPOLATES_FROM: f32 = 0.7;

/// The rate below which a shared pose is better. A shared pose is free, and lags as much as a
/// private pose at half rate.
const SHARES_BELOW: f32 = HALF_RATE;

/// About how far a shared pose is from a pose that fades or plays an upper layer, in the model's
/// sizes.
const SHARING_ERROR: f32 = 0.06;

/// To interpolate again, or to stop sharing, a rate must pass the threshold by this factor.
const HYSTERESIS: f32 = 1.1;

/// The rate at which no pose is held too long.
#[inline(always)]
fn slowest_rate(moment: &Moment) -> f32 {
    (moment.frame_seconds() / LONGEST_HOLD).min(1.0)
}

/// The function from weights to rates.
#[derive(Clone, Copy, Debug)]
pub(super) struct Curve {
    pub(super) scale: f32,
    /// A weight above the reciprocal of this earns a rate that grows with its cube. The mean error
    /// undercounts the few instances that the eye follows, whose every missed frame shows as a
    /// stutter.
    pub(super) favour: f32,
    /// The fraction of [`slowest_rate`] below which no private pose's rate falls.
    pub(super) lowest_rate_fraction: f32,
}

impl Curve {
    /// Every instance gets what its tier asks for.
    pub(super) const FULL: Self = Self {
        scale: HIGHEST_SCALE,
        favour: LOWEST_SCALE,
        lowest_rate_fraction: 1.0,
    };

    #[inline(always)]
    pub(super) fn lowest_rate(&self, moment: &Moment) -> f32 {
        slowest_rate(moment) * self.lowest_rate_fraction
    }
}

/// One block, as the fit and the selection see it.
pub(super) struct Candidates<'a> {
    pub(super) moment: &'a Moment,
    pub(super) seen: &'a InViewBlock<'a>,
    pub(super) lod: &'a LodBlock<'a>,
    pub(super) demand: &'a Demand,
    /// The price above which a pose fits no frame.
    pub(super) oversized: f32,
}

/// What decides the rates of eight instances. A rate is in poses a frame.
#[derive(Clone, Copy)]
pub(super) struct Terms<S: Simd> {
    pub(super) weight: f32x8<S>,
    /// How much of the frame's room one pose takes.
    pub(super) price: f32x8<S>,
    /// The rate that the tier asks for. An instance that earns at least `full_from` gets this rate.
    pub(super) full: f32x8<S>,
    full_from: f32x8<S>,
    /// The rate that the instance keeps under any budget.
    least: f32x8<S>,
    shares_below: f32x8<S>,
}

/// What eight instances get at one scale.
pub(super) struct Rates<S: Simd> {
    pub(super) rate: f32x8<S>,
    pub(super) is_demoted: mask32x8<S>,
    pub(super) shares: mask32x8<S>,
}

impl<S: Simd> Terms<S> {
    /// The rates under `curve`. `lowest_rate` is the result of [`Curve::lowest_rate`], which the caller
    /// computes once.
    #[inline(always)]
    pub(super) fn rates(&self, curve: &Curve, lowest_rate: f32) -> Rates<S> {
        let favour = (self.weight * curve.favour).max(1.0);
        let earned = self.weight * curve.scale * favour * favour;
        let rate = earned.max(self.least).max(lowest_rate);
        let is_demoted = rate.simd_lt(self.full_from);
        Rates {
            rate: is_demoted.select(rate, self.full),
            is_demoted,
            shares: is_demoted & earned.simd_lt(self.shares_below),
        }
    }
}

impl Candidates<'_> {
    /// The poses a frame that each instance of `part` has with no budget.
    #[inline(always)]
    pub(super) fn full_rate<S: Simd>(&self, simd: S, part: usize) -> f32x8<S> {
        let on_every_frame = self.demand.treatment.interpolated | self.seen.flags.exempt;
        lanes(simd, on_every_frame, part)
            .select(splat(simd, 1.0), load_part(simd, &self.demand.rate, part))
    }

    /// The instances whose poses may have changed in a way that their last speeds do not reflect.
    #[inline(always)]
    pub(super) fn disturbed(&self) -> u64 {
        self.lod.flags.altered | self.lod.flags.retargeted
    }

    /// The speed of each instance's own joints, with this frame's changes counted as motion.
    #[inline(always)]
    pub(super) fn speed<S: Simd>(&self, simd: S, block: &ScheduleBlock, part: usize) -> f32x8<S> {
        let speed = load_part(simd, &block.columns.speed, part);
        let changed =
            lanes(simd, self.disturbed(), part).select(speed.max(SPEED_AFTER_CHANGE), speed);
        lanes(simd, self.lod.flags.restarted, part).select(speed.max(SPEED_AFTER_RESTART), changed)
    }

    /// The terms of the `entries` of one `part`, and a mask of the entries that are oversized.
    #[inline(always)]
    pub(super) fn terms<S: Simd>(
        &self,
        simd: S,
        block: &ScheduleBlock,
        part: usize,
        entries: u64,
    ) -> (Terms<S>, mask32x8<S>) {
        let (columns, flags) = (&block.columns, &block.flags);
        let (seen, activity) = (&self.seen.flags, &self.lod.flags);
        let treatment = &self.demand.treatment;
        let zero = splat(simd, 0.0);
        let mut speed = self.speed(simd, block, part);
        let mut price = load_part(simd, &columns.average, part);
        if flags.had_children != 0 {
            speed = speed.max(load_part(simd, &columns.children_speed, part));
            price += load_part(simd, &columns.children, part);
        }
        let significance = load_part(simd, &self.seen.columns.significance, part);
        let weight =
            (significance.mul_add(speed.max(LEAST_SPEED), FAINTEST_ERROR) / price.max(1.0)).sqrt();

        // The budget may not slow exempt instances or children. Held, shared and still poses cost
        // nothing to keep.
        let immune = seen.exempt
            | seen.child
            | treatment.held
            | treatment.wants_shared
            | flags.still_families() & !self.disturbed()
            | !entries;
        let is_immune = lanes(simd, immune, part);
        let is_oversized = price.simd_gt(self.oversized) & !is_immune;

        // Hysteresis does not apply across a camera cut.
        let remembered = if self.moment.camera_cut { 0 } else { u64::MAX };
        let margin = |before: u64| {
            lanes(simd, before & remembered, part).select(splat(simd, HYSTERESIS), splat(simd, 1.0))
        };
        let full = self.full_rate(simd, part);
        let full_from = lanes(simd, treatment.interpolated & activity.complex, part)
            .select(margin(flags.demoted) * INTERPOLATES_FROM, full);

        let (mut least, mut shares_below) = (zero, zero);
        if activity.can_share != 0 {
            let keeps_private =
                activity.can_share & !treatment.may_share & !(seen.parent | activity.overridden);
            least = lanes(simd, keeps_private, part).select(splat(simd, QUARTER_RATE), zero);
            // An instance that fades or plays upper layers gets a shared pose only if holding its
            // private pose would give a larger error.
            let break_even_rate = speed * (self.moment.frame_seconds() / SHARING_ERROR);
            let is_inexact = activity.fading | activity.layered & !treatment.without_layers;
            let below = lanes(simd, is_inexact, part).select(
                break_even_rate.min(QUARTER_RATE).max(FAINTEST_ERROR),
                lanes(simd, activity.has_constraints, part)
                    .select(splat(simd, QUARTER_RATE), splat(simd, SHARES_BELOW)),
            );
            shares_below = lanes(simd, treatment.may_share, part)
                .select(below * margin(flags.demoted_to_sharing), zero);
        }
        let terms = Terms {
            weight: is_oversized.select(zero, weight),
            price: (is_immune | is_oversized).select(zero, price),
            full,
            full_from: is_immune.select(zero, full_from),
            // An oversized pose overruns the frame whenever it is made, so it is made seldom.
            least: is_oversized.select(splat(simd, slowest_rate(self.moment)), least),
            shares_below,
        };
        (terms, is_oversized)
    }
}

/// The bits that `word` has for `part`, as a mask.
#[inline(always)]
pub(super) fn lanes<S: Simd>(simd: S, word: u64, part: usize) -> mask32x8<S> {
    mask32x8::from_bitmask(simd, word >> (part * LANES) & 0xff)
}

/// The [`Terms`] of eight instances, as one sample of the crowd when the fit tries a scale.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probes([Row; 6]);

impl Probes {
    #[inline(always)]
    pub(super) fn new<S: Simd>(terms: Terms<S>) -> Self {
        let fields = [
            terms.weight,
            terms.price,
            terms.full,
            terms.full_from,
            terms.least,
            terms.shares_below,
        ];
        Self(unrolled!(at in [0, 1, 2, 3, 4, 5] => Row(fields[at].to_array())))
    }
}

/// What the `probes` cost a frame, in the mean.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, probes: &[Probes], curve: &Curve, moment: &Moment) -> f32 {
    let (mut load, lowest_rate) = (splat(simd, 0.0), curve.lowest_rate(moment));
    for probe in probes {
        let [weight, price, full, full_from, least, shares_below] =
            unrolled!(at in [0, 1, 2, 3, 4, 5] => probe.0[at].load(simd));
        let terms = Terms {
            weight,
            price,
            full,
            full_from,
            least,
            shares_below,
        };
        let rates = terms.rates(curve, lowest_rate);
        load = rates.shares.select(load, rates.rate.mul_add(price, load));
    }
    load.reduce_sum()
}
