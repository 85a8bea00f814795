//! Where a frame's time went: by job, and by worker.

use super::{bar, canvas, heading, note};
use crate::colors::{BLUE, CYAN, GREEN, GREY, ORANGE, PINK, RED, VIOLET, YELLOW};
use crate::history::{History, milliseconds};
use eframe::egui::{self, Align2, Color32, Rect, Ui};
use std::time::Duration;

const TEAL: Color32 = Color32::from_rgb(40, 150, 130);
const COLORS: [Color32; 13] = [
    GREY, BLUE, VIOLET, PINK, CYAN, GREY, RED, ORANGE, GREEN, TEAL, YELLOW, GREY, GREY,
];

/// The width of the workers' numbers.
const MARGIN: f32 = 20.0;

pub fn show(ui: &mut Ui, history: &History, workers: usize) {
    let color = |job: &str| {
        let mut known = history.jobs.iter().zip(COLORS);
        known
            .find(|((name, _), _)| *name == job)
            .map_or(GREY, |(_, color)| color)
    };
    heading(ui, "Time per job");
    let longest = history
        .jobs
        .iter()
        .map(|(_, time)| *time)
        .fold(1e-6, f64::max);
    for (name, time) in &history.jobs {
        bar(
            ui,
            name,
            (time / longest) as f32,
            color(name),
            &format!("{:.0} µs", time * 1e3),
        );
    }

    heading(ui, "Chunks per worker");
    let lane = (96.0 / workers as f32).clamp(11.0, 22.0);
    let (response, painter) = canvas(ui, lane * workers as f32);
    let (rect, end) = (
        response.rect,
        history
            .spans
            .iter()
            .map(|span| span.end)
            .max()
            .unwrap_or_default(),
    );
    let x = |time: Duration| {
        egui::lerp(
            rect.left() + MARGIN..=rect.right(),
            time.as_secs_f32() / end.as_secs_f32().max(1e-9),
        )
    };
    let middle = |worker: usize| rect.top() + (worker as f32 + 0.5) * lane;
    for worker in 0..workers {
        note(
            &painter,
            egui::pos2(rect.left() + 4.0, middle(worker)),
            Align2::LEFT_CENTER,
            &worker.to_string(),
            GREY,
        );
    }
    let (mut mesh, mut hovered) = (egui::Mesh::default(), None);
    for span in &history.spans {
        // A gap parts one chunk from the next.
        let across = x(span.start)..=(x(span.end) - 1.0).max(x(span.start) + 1.0);
        let chunk = Rect::from_x_y_ranges(
            across,
            egui::Rangef::point(middle(span.worker)).expand(0.4 * lane),
        );
        mesh.add_colored_rect(chunk, color(span.job));
        if response
            .hover_pos()
            .is_some_and(|pointer| chunk.contains(pointer))
        {
            hovered = Some(span);
        }
    }
    painter.add(mesh);
    ui.weak(match hovered {
        Some(span) => format!(
            "{}: {:.0} µs",
            span.job,
            milliseconds(span.end.saturating_sub(span.start)) * 1e3
        ),
        None => format!(
            "{} chunks in {:.2} ms",
            history.spans.len(),
            milliseconds(end)
        ),
    });
}
