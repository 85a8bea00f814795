//! How long before its limit a frame must stop taking work. All times are nanoseconds.

/// The least margins, as fractions of the limit: when the prices can be trusted, and when they
/// cannot.
const LEAST_MARGIN: f32 = 0.02;
const MARGIN_IN_DOUBT: f32 = 0.08;

/// The largest margin for variation between frames, as a fraction of the time that bookkeeping
/// leaves.
const MOST_MARGIN: f32 = 1.0 / 3.0;

/// An overshoot of more than this fraction of the budget counts as a preemption and is ignored,
/// since a margin that absorbed it would cost too much.
const LONGEST_OVERSHOOT: f32 = 0.2;

/// The margin holds this many mean deviations of the tail, and this many mean overshoots. The
/// second factor is large because the mean is over all frames, and few frames overshoot at all.
const DEVIATIONS: f32 = 3.0;
const OVERSHOOTS: f32 = 16.0;

/// The weights of one frame in the averages.
const TAIL_RESPONSE: f32 = 1.0 / 16.0;
const OVERSHOOT_RESPONSE: f32 = 1.0 / 128.0;

/// How the ends of frames vary, in either CPU time or wall time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Margin {
    /// What a frame spends after its last batch: the mean, and the mean deviation.
    pub(crate) tail: f32,
    deviation: f32,
    /// How long after its deadline the last batch ends, averaged over all frames.
    overshoot: f32,
}

impl Margin {
    /// The part of `limit` that a frame may plan to use, if it spends `bookkeeping` on other things
    /// than poses. `doubt` is the doubt in the prices, from 0 to 1. `rounding` is the fraction that
    /// a coarse clock may hide.
    pub(super) fn usable(&self, limit: f32, bookkeeping: f32, doubt: f32, rounding: f32) -> f32 {
        let least = (LEAST_MARGIN + (MARGIN_IN_DOUBT - LEAST_MARGIN) * doubt).max(rounding);
        let spread = DEVIATIONS * self.deviation + OVERSHOOTS * self.overshoot;
        limit * (1.0 - least) - spread.min(MOST_MARGIN * (limit - bookkeeping).max(0.0))
    }

    /// Learns from a frame that had the deadline `stop_at`, finished its last batch at `stopped`,
    /// and returned at `ended`. `budget` sets the scale of what counts as a preemption.
    pub(super) fn learn(&mut self, stop_at: f32, stopped: f32, ended: f32, budget: f32) {
        let change = (ended - stopped).max(0.0) - self.tail;
        let change = change.min(4.0 * self.deviation + 0.01 * budget);
        self.tail += change * TAIL_RESPONSE;
        self.deviation += (change.abs() - self.deviation) * TAIL_RESPONSE;
        let overshoot = (stopped - stop_at).max(0.0);
        if overshoot <= LONGEST_OVERSHOOT * budget {
            self.overshoot += (overshoot - self.overshoot) * OVERSHOOT_RESPONSE;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The usable part of 1,000 after frames that stop and end at these times.
    fn usable(times: impl Fn(u32) -> [u32; 2]) -> f32 {
        let mut margin = Margin::default();
        for frame in 0..1000 {
            let [stopped, ended] = times(frame).map(|time| time as f32);
            margin.learn(900.0, stopped, ended, 1000.0);
        }
        margin.usable(1000.0, 100.0, 0.0, 0.0)
    }

    #[test]
    fn the_margin_follows_the_spread_and_ignores_a_preemption() {
        assert!(usable(|_| [890, 940]) > 979.0);
        assert!((945.0..955.0).contains(&usable(|frame| [890, 930 + frame % 2 * 20])));
        let late = |frame| {
            if frame % 10 == 0 {
                [950, 1000]
            } else {
                [800, 850]
            }
        };
        assert!((890.0..910.0).contains(&usable(late)));
        assert!(
            usable(|frame| if frame == 998 {
                [5000, 9000]
            } else {
                [890, 940]
            }) > 975.0
        );
        assert_eq!(usable(|_| [1050, 1100]).round(), 680.0);
    }
}
