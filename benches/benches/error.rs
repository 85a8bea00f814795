//! The error on screen against the budget, beside that of a square-root schedule with as many poses.
//! The clock is injected, so every machine gives the same figures. It writes `error.svg` under
//! `target/tmp`.

use animstage_benches::{Characters, Chart, Line, is_wanted};
use animstage_scenes::field::Field;
use anyhow::Result;
use plotters::style::RGBColor;

const INSTANCES: usize = 3000;

/// The budgets, as fractions of what posing everything costs.
const CHARTED: [f64; 8] = [0.05, 0.08, 0.125, 0.2, 0.3, 0.45, 0.6, 0.8];
const TABLED: [f64; 3] = [0.08, 0.2, 0.45];

const MIXED: &[&str] = &[
    "Idle_Loop",
    "Idle_Talking_Loop",
    "Walk_Loop",
    "Jog_Fwd_Loop",
    "Sprint_Loop",
];
const FIGHTING: &[&str] = &[
    "Sword_Attack",
    "Punch_Cross",
    "Roll",
    "Death01",
    "Sword_Idle",
];

/// Prints a row for each budget. Returns the mean errors of the stage and of the square-root schedule.
fn measure(name: &str, field: Field, fractions: &[f64]) -> Result<[Vec<f64>; 2]> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for fraction in fractions {
        let outcome = field.run(*fraction)?;
        let (poses, error) = (outcome.mean_poses(), &outcome.error);
        let square_root = field.square_root_error(poses)?.mean();
        let deviations = outcome
            .poses
            .iter()
            .map(|count| (f64::from(*count) - poses).powi(2));
        let deviation = (deviations.sum::<f64>() / outcome.poses.len() as f64).sqrt();
        println!(
            "{name:<20} {:5.1}% {poses:6.0} {:8.1}% {:7.3} {:6.2} {square_root:11.3} {:6.2} {:9.0}",
            fraction * 100.0,
            deviation / poses * 100.0,
            error.mean(),
            error.p95(),
            error.mean() / square_root,
            outcome.oldest * 1e3,
        );
        ours.push(error.mean());
        theirs.push(square_root);
    }
    Ok([ours, theirs])
}

fn main() -> Result<()> {
    let characters = Characters::load()?;
    let field = |clips, camera_moves| Field {
        model: characters.rig_model(),
        clips,
        instances: INSTANCES,
        camera_moves,
        frames: 240,
    };
    println!(
        "{:<20} budget  poses deviation mean px p95 px square root  ratio oldest ms",
        "case"
    );
    for (name, field) in [
        ("moving camera", field(MIXED, true)),
        ("walking", field(&["Walk_Loop"], false)),
        (
            "mostly idle",
            field(
                &["Idle_Loop", "Idle_Loop", "Idle_Loop", "Sprint_Loop"],
                false,
            ),
        ),
        ("fighting", field(FIGHTING, false)),
    ] {
        if is_wanted(name) {
            measure(name, field, &TABLED)?;
        }
    }
    if is_wanted("idle to sprint") {
        let [ours, theirs] = measure("idle to sprint", field(MIXED, false), &CHARTED)?;
        let chart = Chart {
            title: "Error on screen of 3,000 rigs, from idling to sprinting",
            x_name: "budget, in % of posing all on every frame",
            y_name: "mean error, in pixels",
            xs: &CHARTED.map(|fraction| fraction * 100.0),
            lines: &[
                Line::new(
                    "square-root schedule, as many poses",
                    RGBColor(130, 130, 130),
                    theirs,
                ),
                Line::new("animstage", RGBColor(204, 85, 0), ours),
            ],
        };
        chart.save(&std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("error.svg"))?;
    }
    Ok(())
}
