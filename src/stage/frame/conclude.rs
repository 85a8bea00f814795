//! The end of a frame: what the cost model learns from it, its report and its plots.

use super::launch::{Census, Progress};
use crate::budget::{Times, nanoseconds};
use crate::stage::{FrameReport, Overrun, Stage};
use animstage_profiling::plot;
use std::time::Duration;

impl Stage {
    pub(super) fn end_frame(&mut self, progress: &Progress) {
        let Progress {
            ref run,
            ref tally,
            wall,
            cpu,
            ..
        } = *progress;
        let limits = self.schedule.limits();
        let (costs, spending) = (&mut self.schedule.costs, &tally.spending);
        let spent = Times {
            cpu: nanoseconds(cpu) as f32,
            wall: nanoseconds(wall) as f32,
        };
        // Assume that any fraction of the CPU time took the same fraction of the wall time.
        let overruns = |cpu: f32| spent.scaled(cpu / spent.cpu).exceeds(limits);
        let required_alone =
            overruns(spent.cpu - spending.optional) && !overruns(spent.cpu - spending.posing());
        let cause = match spending.required > 0.0 && (required_alone || overruns(spending.required))
        {
            true => Overrun::Required,
            false => Overrun::Other,
        };
        let expected = costs.bookkeeping
            + (spending.required_expected + spending.optional_expected) * costs.pace;
        costs.learn(
            spending,
            spent,
            self.schedule.plan.stop_at,
            limits.as_cpu(1.0).min(spent.cpu * 4.0),
        );

        let Census {
            registered,
            visible,
            by_tier_count,
        } = progress.census;
        self.most_in_view = self.most_in_view.max(visible as usize);
        let counts = &tally.counts;
        self.report = FrameReport {
            frame: self.logic.timeline.frame,
            registered,
            visible,
            visited: tally.visited,
            evaluated: tally.evaluated,
            interpolated: tally.interpolated,
            shared: counts.shared,
            demoted: counts.demoted,
            still: tally.still,
            put_off: tally.put_off,
            frozen: counts.frozen + registered - visible,
            tiers: std::array::from_fn(|tier| {
                counts.by_tier[tier] + by_tier_count[tier] - counts.by_tier_count[tier]
            }),
            joints_evaluated: tally.joints_evaluated,
            refused: tally.refused,
            grew: tally.grew | std::mem::take(&mut self.grew),
            predicted: Duration::from_nanos(expected as u64),
            cpu,
            wall,
            overrun: spent.exceeds(limits).then_some(cause),
            helpers: run.helpers as u32,
            steals: run.steals as u32,
            wake_latency: run.wake_latency,
            arena_bytes: run.arena_bytes,
        };
        self.plot();
    }

    fn plot(&self) {
        let (report, milliseconds) = (&self.report, |time: Duration| time.as_secs_f64() * 1e3);
        plot!("budget ms", self.budget().limit().map_or(0.0, milliseconds));
        plot!("measured cpu ms", milliseconds(report.cpu));
        plot!("measured wall ms", milliseconds(report.wall));
        plot!("predicted ms", milliseconds(report.predicted));
        plot!("tier 0", f64::from(report.tiers[0]));
        plot!("tier 1", f64::from(report.tiers[1]));
        plot!("tier 2", f64::from(report.tiers[2]));
        plot!(
            "tier 3 and on",
            f64::from(report.tiers[3..].iter().sum::<u32>())
        );
        plot!("evaluated", f64::from(report.evaluated));
        plot!("demoted", f64::from(report.demoted));
        plot!("steals", f64::from(report.steals));
        plot!("arena bytes", report.arena_bytes as f64);
    }
}
