//! The paths of the stage's figures among Bevy's diagnostics.

use crate::Animstage;
use animstage::FrameReport;
use bevy::diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic};
use bevy::prelude::*;

/// The sum of every thread's milliseconds in the stage's frame.
pub const CPU: DiagnosticPath = DiagnosticPath::const_new("animstage/cpu");
/// The milliseconds from the start of the stage's frame to its end.
pub const WALL: DiagnosticPath = DiagnosticPath::const_new("animstage/wall");
/// 100 for a frame over its budget and 0 for any other, so that the average is a percentage.
pub const OVER_BUDGET: DiagnosticPath = DiagnosticPath::const_new("animstage/over_budget");
/// Instances alive.
pub const REGISTERED: DiagnosticPath = DiagnosticPath::const_new("animstage/registered");
/// Instances in view or exempt.
pub const VISIBLE: DiagnosticPath = DiagnosticPath::const_new("animstage/visible");
/// Instances posed from their clips.
pub const EVALUATED: DiagnosticPath = DiagnosticPath::const_new("animstage/evaluated");
/// Instances slowed or frozen by the budget.
pub const DEMOTED: DiagnosticPath = DiagnosticPath::const_new("animstage/demoted");

/// Each figure's path, unit and value.
fn figures(report: &FrameReport) -> [(DiagnosticPath, &'static str, f64); 7] {
    [
        (CPU, "ms", report.cpu.as_secs_f64() * 1e3),
        (WALL, "ms", report.wall.as_secs_f64() * 1e3),
        (OVER_BUDGET, "%", report.overrun.map_or(0.0, |_| 100.0)),
        (REGISTERED, "", report.registered.into()),
        (VISIBLE, "", report.visible.into()),
        (EVALUATED, "", report.evaluated.into()),
        (DEMOTED, "", report.demoted.into()),
    ]
}

pub(crate) fn register(app: &mut App) {
    for (path, unit, _) in figures(&FrameReport::default()) {
        app.register_diagnostic(Diagnostic::new(path).with_suffix(unit));
    }
}

pub(crate) fn measure(stage: Res<Animstage>, mut diagnostics: Diagnostics) {
    for (path, _, value) in figures(stage.report()) {
        diagnostics.add_measurement(&path, || value);
    }
}
