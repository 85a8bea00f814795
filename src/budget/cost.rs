//! What poses cost, learned from the clock. All times are nanoseconds.

use super::Times;
use super::margin::Margin;

/// The weight of a new measurement in an average.
const RESPONSE: f32 = 0.25;

/// A measurement counts as at most this many times the average, so that one preemption moves the
/// average by a quarter and no more, while a lasting change comes through in a few steps.
const LARGEST_JUMP: f32 = 2.0;

/// The overhead of a frame counts as at most this many times the average. Planning too much costs
/// less than planning too little, since the clock stops the excess.
const LARGEST_OVERHEAD_JUMP: f32 = 1.25;

/// A clock is coarse if more than this fraction of its readings show that poses took no time.
const COARSE_FRACTION: f32 = 0.125;

/// With a coarse clock, averages span about this many of its ticks.
const TICKS_AVERAGED: f32 = 64.0;

/// The fraction of the short-term sum, `CostModel::recent`, that is kept from one frame to the
/// next.
const RECENT_KEPT: f32 = 0.875;

/// Rounding moves the short-term sum by about a tick. If the sum is this many ticks above what was
/// expected, poses have become more costly.
const SURPRISING_TICKS: f32 = 3.0;

fn follow(average: f32, measured: f32, slack: f32) -> f32 {
    average + (measured.min(average * LARGEST_JUMP + slack) - average) * RESPONSE
}

/// What one instance costs to evaluate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub(crate) average: f32,
    /// The last measurement, or zero until the first evaluation.
    pub(crate) last: f32,
}

/// What one pose took.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Measurement {
    pub(crate) nanoseconds: f32,
    /// See [`CostModel::work`].
    pub(crate) work: f32,
}

impl Measurement {
    /// Adds `next` to a decaying sum of measurements, of which the fraction `kept` remains.
    fn accumulate(&mut self, kept: f32, next: Self) {
        self.nanoseconds = self.nanoseconds * kept + next.nanoseconds;
        self.work = self.work * kept + next.work;
    }
}

/// Where the time of one frame went.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spending {
    /// The time spent on poses that could have been put off. `optional` is as measured,
    /// `optional_calm` has preemptions clamped, and `optional_expected` is what the instances'
    /// averages predicted.
    pub(crate) optional: f32,
    pub(crate) optional_calm: f32,
    pub(crate) optional_expected: f32,
    /// The time spent on poses that could not be put off, as measured and as predicted.
    pub(crate) required: f32,
    pub(crate) required_expected: f32,
    /// The part of the posing time that went on children or on a second phase. Both come after the
    /// last check of the budget.
    pub(crate) attached: f32,
    /// What the first phase measured of the poses that it left for the second.
    pub(crate) unfinished: f32,
    /// The prices of the instances that workers put off. `unlisted` holds the prices of overdue
    /// instances that were never listed.
    pub(crate) put_off: f32,
    pub(crate) unlisted: f32,
    /// When the last batch that could have been put off ended.
    pub(crate) stopped: Option<Times>,
    /// The number of timings, how many of them were zero, and the shortest that was not zero.
    timings: u32,
    zero_timings: u32,
    least_timing: Option<f32>,
    /// The sum of the timings that are too short for the clock to resolve, and of their work.
    pooled: Measurement,
}

impl Spending {
    pub(crate) fn posing(&self) -> f32 {
        self.optional + self.required
    }

    /// Records the time between two readings of the clock. `tick` is the clock's step, if it is
    /// coarse.
    #[inline]
    pub(crate) fn observe(&mut self, timing: Measurement, tick: Option<f32>) {
        self.timings += 1;
        if timing.nanoseconds == 0.0 {
            self.zero_timings += 1;
        } else if self
            .least_timing
            .is_none_or(|least| timing.nanoseconds < least)
        {
            self.least_timing = Some(timing.nanoseconds);
        }
        if !tick.is_some_and(|tick| is_resolved(timing.nanoseconds, tick)) {
            self.pooled.nanoseconds += timing.nanoseconds;
            self.pooled.work += timing.work;
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.optional += other.optional;
        self.optional_calm += other.optional_calm;
        self.optional_expected += other.optional_expected;
        self.required += other.required;
        self.required_expected += other.required_expected;
        self.attached += other.attached;
        self.unfinished += other.unfinished;
        self.put_off += other.put_off;
        self.unlisted += other.unlisted;
        let ends = self.stopped.into_iter().chain(other.stopped);
        self.stopped = ends.reduce(Times::latest);
        self.timings += other.timings;
        self.zero_timings += other.zero_timings;
        self.least_timing = self
            .least_timing
            .into_iter()
            .chain(other.least_timing)
            .reduce(f32::min);
        self.pooled.nanoseconds += other.pooled.nanoseconds;
        self.pooled.work += other.pooled.work;
    }
}

/// Whether a timing is long enough to be more than a chance tick of the clock.
fn is_resolved(nanoseconds: f32, tick: f32) -> bool {
    nanoseconds > 1.5 * tick
}

/// What the stage as a whole has learned.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CostModel {
    /// The ratio of measured time to the instances' averages. It follows the machine's speed within
    /// a few frames, whereas the average of an instance that is seldom evaluated adapts slowly.
    pub(crate) pace: f32,
    /// The highest pace of the last second or so.
    peak_pace: f32,
    /// All that a frame spends besides optional poses.
    pub(crate) overhead: f32,
    /// All that a frame spends besides poses.
    pub(crate) bookkeeping: f32,
    pub(crate) cpu_margin: Margin,
    pub(crate) wall_margin: Margin,
    /// The ratio of CPU time to wall time.
    pub(crate) parallelism: f32,
    pub(crate) frame_cpu: f32,
    pub(crate) put_off: f32,
    /// The ratio of the second phase's time to the first phase's time for the same poses.
    pub(crate) second_phase: f32,
    /// The step of a clock that is too coarse to time a batch. Costs then come from the work in
    /// each pose, at a rate that is averaged over many ticks.
    pub(crate) tick: Option<f32>,
    per_work: f32,
    /// Sums over recent frames of the same fields of [`Spending`].
    timings: f32,
    zero_timings: f32,
    pooled: Measurement,
    /// As `pooled`, over the last eight frames or so.
    recent: Measurement,
}

impl Default for CostModel {
    fn default() -> Self {
        Self {
            pace: 1.0,
            peak_pace: 1.0,
            overhead: 0.0,
            bookkeeping: 0.0,
            cpu_margin: Margin::default(),
            wall_margin: Margin::default(),
            parallelism: 1.0,
            frame_cpu: 0.0,
            put_off: 0.0,
            second_phase: 2.0,
            tick: None,
            per_work: 1.0,
            timings: 0.0,
            zero_timings: 0.0,
            pooled: Measurement::default(),
            recent: Measurement::default(),
        }
    }
}

impl CostModel {
    /// The work in a pose, in no particular unit. The hierarchy counts as four operations.
    #[inline(always)]
    pub(crate) fn work(joints: usize, ops: usize) -> f32 {
        (joints.max(1) * (4 + ops)) as f32
    }

    /// What an instance is taken to cost until it has been measured.
    pub(crate) fn first_guess(&self, joints: usize, ops: usize) -> Cost {
        Cost {
            average: self.per_work * Self::work(joints, ops),
            last: 0.0,
        }
    }

    /// How doubtful single prices are, from 0 to 1. A coarse clock cannot check prices, and after a
    /// jump in all costs the prices catch up only one by one.
    pub(super) fn doubt(&self) -> f32 {
        match self.tick {
            Some(_) => 1.0,
            None => ((self.peak_pace - 1.25) * 4.0).clamp(0.0, 1.0),
        }
    }

    /// The fraction by which all prices together may be too low, because a coarse clock rounds the
    /// times of frames that last about `limit`. The result is three standard deviations.
    pub(super) fn rounding_error(&self, limit: f32) -> f32 {
        let Some(tick) = self.tick.filter(|tick| tick.is_finite()) else {
            return 0.0;
        };
        // Rounding a frame has a variance of at most a quarter of a tick squared, and a short
        // frame's is less.
        let variance_per_tick = (0.25 * tick / limit).min(1.0);
        // A decaying average is as steady as a plain average of twice its span.
        3.0 * (variance_per_tick / (2.0 * TICKS_AVERAGED)).sqrt()
    }

    /// The nanoseconds that a `measurement` stands for. If the clock is too coarse to resolve it,
    /// they are estimated from its work.
    #[inline(always)]
    pub(crate) fn estimate(&self, measurement: Measurement) -> f32 {
        match self.tick {
            Some(tick) if !is_resolved(measurement.nanoseconds, tick) => {
                self.per_work * measurement.work
            }
            _ => measurement.nanoseconds,
        }
    }

    /// The pace to expect of a thread's next batch. A frame that starts slow usually stays slow.
    #[inline]
    pub(crate) fn pace_after(&self, so_far: &Spending) -> f32 {
        (so_far.optional_calm / so_far.optional_expected.max(1.0)).max(self.pace)
    }

    /// An instance's cost after one more `measurement`.
    #[inline(always)]
    pub(super) fn revise(&self, cost: Cost, measurement: Measurement, oversized: f32) -> Cost {
        let last = self.estimate(measurement);
        // An average of a single measurement may come from a preemption, so a lower second
        // measurement replaces it. The same goes for an oversized instance, which is measured too
        // seldom to correct its average in steps.
        let is_unproven = cost.average == cost.last || cost.average > oversized;
        let average = match cost.last == 0.0 || is_unproven && last < cost.average {
            true => last,
            false => follow(cost.average, last, 1.0),
        };
        Cost { average, last }
    }

    /// Forgets how fine and how steady the clock is, after the host has changed the clock.
    pub(crate) fn forget_clock(&mut self) {
        self.tick = None;
        self.timings = 0.0;
        self.zero_timings = 0.0;
        self.cpu_margin = Margin::default();
        self.wall_margin = Margin::default();
    }

    /// Learns from a frame's timings how fine the clock is, and what a unit of work takes.
    pub(crate) fn learn_from_timings(&mut self, spent: &Spending) {
        if spent.timings == 0 {
            return;
        }
        self.timings = self.timings * 0.9 + spent.timings as f32;
        self.zero_timings = self.zero_timings * 0.9 + spent.zero_timings as f32;
        let is_coarse = self.zero_timings > self.timings * COARSE_FRACTION;
        let ticks = self.tick.into_iter().chain(spent.least_timing);
        self.tick = is_coarse.then(|| ticks.fold(f32::INFINITY, f32::min));
        let Some(tick) = self.tick else {
            self.pooled = Measurement::default();
            self.recent = Measurement::default();
            if spent.pooled.work > 0.0 {
                self.per_work = follow(
                    self.per_work,
                    spent.pooled.nanoseconds / spent.pooled.work,
                    0.01,
                );
            }
            return;
        };
        let kept = 1.0 / (1.0 + spent.pooled.nanoseconds / (TICKS_AVERAGED * tick));
        self.pooled.accumulate(kept, spent.pooled);
        self.recent.accumulate(RECENT_KEPT, spent.pooled);
        // The long average would take seconds to learn that the machine has slowed, and overrun
        // meanwhile.
        let surprise = self.recent.nanoseconds - self.per_work * self.recent.work;
        if surprise > SURPRISING_TICKS * tick && self.recent.work < self.pooled.work {
            self.pooled = self.recent;
        }
        if self.pooled.nanoseconds > 0.0 {
            self.per_work = self.pooled.nanoseconds / self.pooled.work;
        }
    }

    /// Learns from a second phase that took `nanoseconds`, for which the first phase had set time
    /// aside.
    pub(crate) fn learn_second_phase(&mut self, spent: &mut Spending, nanoseconds: f32) {
        spent.attached += nanoseconds;
        if spent.unfinished > 0.0 {
            self.second_phase = follow(self.second_phase, nanoseconds / spent.unfinished, 0.1);
        }
    }

    /// Learns from a whole `frame`, whose batches had the deadline `stop_at`. `budget` scales how
    /// fast the overheads may grow from nothing.
    pub(crate) fn learn(&mut self, spent: &Spending, frame: Times, stop_at: Times, budget: f32) {
        let Times { cpu, wall } = frame;
        if spent.optional_expected > 0.0 {
            // Work that was put off counts at the present pace. Otherwise one preempted first batch
            // would set the pace for the whole frame.
            let calm = spent.optional_calm + spent.put_off * self.pace;
            self.pace = follow(
                self.pace,
                calm / (spent.optional_expected + spent.put_off),
                0.01,
            );
        } else if self.pace > 1.0 {
            // A pace that stops all work would never be measured again.
            self.pace = follow(self.pace, 1.0, 0.0);
        }
        self.peak_pace = self.pace.max(self.peak_pace * 0.99);
        if let Some(stopped) = spent.stopped.filter(|_| self.tick.is_none()) {
            // The time of the children was set aside with their parents.
            let end = frame.scaled(1.0 - spent.attached / cpu.max(1.0));
            (self.cpu_margin).learn(stop_at.cpu, stopped.cpu, end.cpu, budget);
            (self.wall_margin).learn(stop_at.wall, stopped.wall, end.wall, budget);
        }
        let follow = |average: f32, measured: f32, slack: f32| match self.tick {
            Some(_) => average + (measured - average) / TICKS_AVERAGED,
            None => follow(average, measured, slack),
        };
        if wall > 0.0 {
            self.parallelism = follow(self.parallelism, cpu / wall, 0.0);
        }
        let overhead = (cpu - spent.optional).max(0.0);
        self.overhead = follow(
            self.overhead,
            match self.tick {
                Some(_) => overhead,
                None => overhead.min(self.overhead * LARGEST_OVERHEAD_JUMP + budget * 0.05),
            },
            budget * 0.05,
        );
        self.bookkeeping = follow(
            self.bookkeeping,
            (cpu - spent.posing()).max(0.0),
            budget * 0.05,
        );
        self.frame_cpu = follow(self.frame_cpu, cpu, 1e6);
        self.put_off = spent.put_off + spent.unlisted;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coarse_clock_gives_the_costs_that_a_fine_one_does() {
        for tick in [1.0, 100_000.0, 1_000_000.0] {
            let (mut model, mut now, mut cost) = (CostModel::default(), 0.0_f64, Cost::default());
            for _frame in 0..200 {
                let (mut spent, mut timing) = (Spending::default(), Measurement::default());
                for _pose in 0..37 {
                    let before = (now / tick).floor();
                    now += 7000.0;
                    let nanoseconds = (((now / tick).floor() - before) * tick) as f32;
                    timing = Measurement {
                        nanoseconds,
                        work: 5.0,
                    };
                    spent.observe(timing, model.tick);
                }
                model.learn_from_timings(&spent);
                cost = model.revise(cost, timing, f32::INFINITY);
            }
            assert!((cost.average - 7000.0).abs() < 150.0, "{cost:?} at {tick}");
        }
    }
}
