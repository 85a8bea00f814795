//! What each worker counts, for the report and the cost model.

use crate::budget::Spending;
use crate::stage::FrameReport;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    /// Only its counts are kept here.
    pub(super) report: FrameReport,
    pub(super) spending: Spending,
    /// Nanoseconds on required poses, and what their averages had them at.
    pub(super) required: f32,
    pub(super) required_expected: f32,
    /// How much of the budget was spent at the last look at the clock.
    pub(super) last_check: Option<f32>,
}

impl Tally {
    pub(super) fn add(&mut self, other: &Self) {
        let (report, more) = (&mut self.report, &other.report);
        report.visible += more.visible;
        report.evaluated += more.evaluated;
        report.interpolated += more.interpolated;
        report.shared += more.shared;
        report.demoted += more.demoted;
        report.put_off += more.put_off;
        report.frozen += more.frozen;
        report.joints_evaluated += more.joints_evaluated;
        report.refused += more.refused;
        report.grew |= more.grew;
        report
            .tiers
            .iter_mut()
            .zip(more.tiers)
            .for_each(|(count, more)| *count += more);

        let (spending, more) = (&mut self.spending, &other.spending);
        spending.optional += more.optional;
        spending.optional_calm += more.optional_calm;
        spending.optional_expected += more.optional_expected;
        spending.posing += more.posing;
        spending.attached += more.attached;
        spending.units += more.units;
        spending.put_off += more.put_off;

        self.required += other.required;
        self.required_expected += other.required_expected;
        if other.last_check > self.last_check {
            self.last_check = other.last_check;
        }
    }
}
