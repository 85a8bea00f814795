//! What poses cost, learned from the clock. All times are nanoseconds.

/// The share of a new measurement in an average.
const RESPONSE: f32 = 0.25;

/// A measurement counts as at most this many times the average, so that one preemption moves the
/// average by a quarter and no more, while a lasting change comes through in a few steps.
const LARGEST_JUMP: f32 = 2.0;

fn follow(average: f32, measured: f32, slack: f32) -> f32 {
    average + (measured.min(average * LARGEST_JUMP + slack) - average) * RESPONSE
}

/// What one instance costs to evaluate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub(crate) average: f32,
    /// Zero until the first evaluation, and while in doubt.
    pub(crate) last: f32,
}

impl Cost {
    #[inline(always)]
    pub(crate) fn record(&mut self, measured: f32) {
        // An average of one measurement may be of a preemption, so a lower second one replaces it.
        let is_unproven = self.average == self.last && measured < self.last;
        self.average = if self.last == 0.0 || is_unproven {
            measured
        } else {
            follow(self.average, measured, 1.0)
        };
        self.last = measured;
    }

    /// Lowers an average that no frame has room for. It is then tried again in a few frames and
    /// measured afresh, so that a wrong one cannot stand for ever.
    pub(crate) fn doubt(&mut self) {
        *self = Self {
            average: self.average * (1.0 - RESPONSE),
            last: 0.0,
        };
    }
}

/// Where the time of one frame went.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spending {
    pub(crate) cpu: f32,
    pub(crate) wall: f32,
    /// On poses that could have been put off: as measured, with preemptions cut down, and as the
    /// instances' averages had it.
    pub(crate) optional: f32,
    pub(crate) optional_calm: f32,
    pub(crate) optional_expected: f32,
    /// On all poses, and their joints times operations.
    pub(crate) posing: f32,
    pub(crate) units: f32,
    /// The part of `posing` that went on attached instances.
    pub(crate) attached: f32,
    /// From the last look at the clock to the end, less those, in the budget's kind of time.
    pub(crate) tail: Option<f32>,
    /// The averages of the instances that were put off.
    pub(crate) put_off: f32,
}

/// What the stage as a whole has learned.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CostModel {
    /// Measured time over the instances' averages. It follows the machine's speed within frames,
    /// while an instance that is seldom evaluated learns slowly.
    pub(crate) pace: f32,
    /// All that a frame spends besides optional poses.
    pub(crate) overhead: f32,
    /// All that it spends besides poses.
    pub(crate) bookkeeping: f32,
    pub(crate) tail: f32,
    /// The time on attached instances that each nanosecond of other poses brings after it.
    pub(crate) attached: f32,
    /// CPU time over wall time.
    pub(crate) parallelism: f32,
    pub(crate) frame_cpu: f32,
    pub(crate) put_off: f32,
    per_unit: f32,
}

impl Default for CostModel {
    fn default() -> Self {
        Self {
            pace: 1.0,
            overhead: 0.0,
            bookkeeping: 0.0,
            tail: 0.0,
            attached: 0.0,
            parallelism: 1.0,
            frame_cpu: 0.0,
            put_off: 0.0,
            per_unit: 1.0,
        }
    }
}

impl CostModel {
    /// The work in a pose of `ops` operations, per joint. The hierarchy weighs four operations.
    #[inline(always)]
    pub(crate) fn units(ops: usize) -> f32 {
        4.0 + ops as f32
    }

    /// What an instance is taken to cost until it has been measured.
    pub(crate) fn first_guess(&self, joints: usize, ops: usize) -> Cost {
        Cost {
            average: self.per_unit * joints as f32 * Self::units(ops),
            last: 0.0,
        }
    }

    /// `budget` scales how fast the overheads may grow from nothing.
    pub(crate) fn learn(&mut self, spent: &Spending, budget: f32) {
        if spent.optional_expected > 0.0 {
            // What was put off says nothing new, or one preempted first batch would speak for all.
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
        if spent.units > 0.0 {
            self.per_unit = follow(self.per_unit, spent.posing / spent.units, 0.01);
        }
        if spent.posing > spent.attached {
            // Too low a figure overruns the frame, so it rises faster than it falls.
            let ratio = spent.attached / (spent.posing - spent.attached);
            self.attached = follow(self.attached, ratio, 0.01).max(ratio.min(self.attached + 1.0));
        }
        if let Some(tail) = spent.tail {
            self.tail = follow(self.tail, tail, budget * 0.02);
        }
        if spent.wall > 0.0 {
            self.parallelism = follow(self.parallelism, spent.cpu / spent.wall, 0.0);
        }
        self.overhead = follow(
            self.overhead,
            (spent.cpu - spent.optional).max(0.0),
            budget * 0.05,
        );
        self.bookkeeping = follow(
            self.bookkeeping,
            (spent.cpu - spent.posing).max(0.0),
            budget * 0.05,
        );
        self.frame_cpu = follow(self.frame_cpu, spent.cpu, 1e6);
        self.put_off = spent.put_off;
    }
}
