//! Measured time against the budget, and what the instances got for it.

use super::{bar, canvas, count, heading, note};
use crate::colors::{self, BLUE, CYAN, GREEN, GREY, ORANGE, RED, VIOLET, YELLOW};
use crate::history::{FRAMES, History, milliseconds};
use crate::world::World;
use animstage::{Budget, FrameReport};
use animstage_scenes::LINES;
use eframe::egui::{self, Align2, Color32, Rect, RichText, Ui, pos2};
use std::time::Duration;

pub fn show(ui: &mut Ui, history: &History, world: &World) {
    let (report, budget) = (world.stage().report(), world.stage().budget());
    let measured = |report: &FrameReport| match budget {
        Budget::Wall(_) => report.wall,
        _ => report.cpu,
    };
    heading(ui, "Animation time");
    let recent = history.frames.iter().rev().take(15);
    let mean = recent
        .clone()
        .map(|(report, _)| milliseconds(measured(report)))
        .sum::<f64>()
        / recent.len().max(1) as f64;
    ui.horizontal(|ui| {
        let limit = budget.limit().map(milliseconds);
        let color = if limit.is_some_and(|limit| mean > limit) {
            RED
        } else {
            GREEN
        };
        ui.label(
            RichText::new(format!("{mean:.2} ms"))
                .size(24.0)
                .color(color),
        );
        ui.label(limit.map_or("with no budget".into(), |limit| {
            format!("of a {limit:.2} ms budget")
        }));
    });
    plot(ui, history, measured);
    let over = history
        .frames
        .iter()
        .filter(|(report, _)| report.overrun.is_some())
        .count();
    let (cpu, wall, frames) = (
        milliseconds(report.cpu),
        milliseconds(report.wall),
        history.frames.len(),
    );
    ui.weak(format!(
        "CPU {cpu:.2} ms, wall {wall:.2} ms; {over} of {frames} frames over"
    ));
    heading(ui, "Error on screen");
    ui.label(match &history.error {
        Some(error) => format!(
            "mean {:.2} px, p95 {:.2} px, max {:.1} px",
            error.mean(),
            error.p95(),
            error.max()
        ),
        None => "not measured on mapped poses".into(),
    })
    .on_hover_text(format!(
        "How far drawn joints are from their exact places, on a screen of {LINES} lines"
    ));

    let mut rows = |title: &str, rows: &[(&str, u32, Color32)]| {
        heading(ui, title);
        for (name, number, color) in rows {
            bar(
                ui,
                name,
                *number as f32 / report.registered.max(1) as f32,
                *color,
                &count(*number as usize),
            );
        }
    };
    rows(
        "Instances",
        &[
            ("registered", report.registered, GREY),
            ("in view", report.visible, GREY),
            ("evaluated", report.evaluated, GREEN),
            ("interpolated", report.interpolated, YELLOW),
            ("shared", report.shared, VIOLET),
            ("still", report.still, CYAN),
            ("demoted", report.demoted, ORANGE),
            ("put off", report.put_off, RED),
            ("frozen", report.frozen, BLUE),
        ],
    );
    let names: Vec<_> = (0..world.tiers)
        .map(|tier| format!("tier {tier}"))
        .collect();
    let tiers = names
        .iter()
        .zip(report.tiers)
        .zip(colors::TIERS)
        .map(|((name, number), color)| (name.as_str(), number, color));
    let hidden = (
        "out of view",
        report.registered.saturating_sub(report.visible),
        GREY,
    );
    rows("Tiers", &tiers.chain([hidden]).collect::<Vec<_>>());
}

fn plot(ui: &mut Ui, history: &History, measured: impl Fn(&FrameReport) -> Duration) {
    let (response, painter) = canvas(ui, 110.0);
    let rect = response.rect;
    // The few worst frames run off the top, so that they do not flatten the rest.
    let mut times: Vec<_> = history
        .frames
        .iter()
        .map(|(report, limit)| measured(report).max(limit.unwrap_or_default()))
        .collect();
    times.sort_unstable();
    let top = 1.4
        * times
            .get(times.len() * 9 / 10)
            .map_or(1.0, |time| milliseconds(*time))
            .max(1e-3);
    let y = |time: Duration| {
        egui::lerp(
            rect.bottom()..=rect.top(),
            (milliseconds(time) / top).min(1.0) as f32,
        )
    };
    let (width, mut mesh) = (rect.width() / FRAMES as f32, egui::Mesh::default());
    for (age, (report, limit)) in history.frames.iter().rev().enumerate() {
        let right = rect.right() - age as f32 * width;
        let mut fill = |top, bottom, color| {
            mesh.add_colored_rect(
                Rect::from_min_max(pos2(right - width, top), pos2(right, bottom)),
                color,
            )
        };
        let color = if report.overrun.is_some() { RED } else { GREEN };
        fill(
            y(measured(report)),
            rect.bottom(),
            color.gamma_multiply(0.75),
        );
        if let Some(limit) = limit {
            fill(y(*limit) - 1.0, y(*limit) + 1.0, CYAN);
        }
    }
    painter.add(mesh);
    note(
        &painter,
        rect.left_top() + egui::vec2(3.0, 2.0),
        Align2::LEFT_TOP,
        &format!("{top:.2} ms"),
        Color32::WHITE,
    );
    if let Some((_, Some(limit))) = history.frames.back() {
        note(
            &painter,
            pos2(rect.right() - 3.0, y(*limit) - 2.0),
            Align2::RIGHT_BOTTOM,
            "budget",
            CYAN,
        );
    }
}
