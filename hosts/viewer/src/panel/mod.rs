//! All of the window but the picture.

mod captions;
mod clips;
mod controls;
mod jobs;
mod meter;
mod selection;
mod table;

pub use captions::captions;
pub use table::Table;

use crate::viewer::Viewer;
use anyhow::Result;
use eframe::egui::{self, Color32, Panel, Rect, RichText, ScrollArea, Ui};

const BACKDROP: Color32 = Color32::from_rgb(15, 17, 21);

/// A scene that the user asked for.
pub enum Request {
    Crowd,
    Battle,
    Town,
}

pub fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        style.visuals.panel_fill = Color32::from_rgb(27, 30, 36);
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(195);
        style.visuals.slider_trailing_fill = true;
        style.interaction.selectable_labels = false;
    });
}

pub fn show(ui: &mut Ui, viewer: &mut Viewer) -> Result<Option<Request>> {
    let left = Panel::left("controls")
        .resizable(false)
        .exact_size(264.0)
        .show(ui, |ui| {
            scrolled(ui, "controls", |ui| {
                let request = controls::show(ui, viewer);
                clips::show(ui, viewer).map(|()| request)
            })
        });
    Panel::right("costs")
        .resizable(false)
        .exact_size(320.0)
        .show(ui, |ui| {
            scrolled(ui, "costs", |ui| {
                meter::show(ui, &viewer.history, &viewer.world);
                jobs::show(ui, &viewer.history, viewer.threads.count());
            });
        });
    let bottom = Panel::bottom("instances")
        .resizable(true)
        .default_size(220.0)
        .min_size(80.0)
        .show(ui, |ui| {
            let selection = Panel::right("selection")
                .resizable(false)
                .exact_size(0.47 * ui.available_width());
            let outcome = selection.show(ui, |ui| {
                scrolled(ui, "selection", |ui| selection::show(ui, viewer))
            });
            if let Some(place) = viewer.table.show(ui, &viewer.world, viewer.selected) {
                viewer.select(Some(place))?;
            }
            outcome.inner
        });
    bottom.inner.and(left.inner)
}

fn scrolled<T>(ui: &mut Ui, id: &str, contents: impl FnOnce(&mut Ui) -> T) -> T {
    ScrollArea::vertical()
        .id_salt(id)
        .auto_shrink(false)
        .show(ui, contents)
        .inner
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(8.0);
    ui.label(RichText::new(text).strong().size(14.0));
}

/// A dark strip across `ui` to paint on.
fn canvas(ui: &mut Ui, height: f32) -> (egui::Response, egui::Painter) {
    let (response, painter) = ui.allocate_painter(
        egui::vec2(ui.available_width(), height),
        egui::Sense::hover(),
    );
    painter.rect_filled(response.rect, 2.0, BACKDROP);
    (response, painter)
}

fn note(painter: &egui::Painter, at: egui::Pos2, anchor: egui::Align2, text: &str, color: Color32) {
    painter.text(at, anchor, text, egui::FontId::proportional(11.0), color);
}

/// A row with a name, a bar that is filled to `share`, and a value.
fn bar(ui: &mut Ui, name: &str, share: f32, color: Color32, value: &str) {
    let (rect, _) =
        ui.allocate_exact_size(egui::vec2(ui.available_width(), 13.0), egui::Sense::hover());
    let (painter, text) = (ui.painter(), ui.visuals().text_color());
    let mut track = Rect::from_min_max(
        rect.min + egui::vec2(88.0, 2.0),
        rect.max - egui::vec2(62.0, 1.0),
    );
    painter.rect_filled(track, 2.0, BACKDROP);
    track.set_width(track.width() * share.clamp(0.0, 1.0));
    painter.rect_filled(track, 2.0, color);
    for (at, anchor, words) in [
        (rect.left_center(), egui::Align2::LEFT_CENTER, name),
        (rect.right_center(), egui::Align2::RIGHT_CENTER, value),
    ] {
        painter.text(at, anchor, words, egui::FontId::proportional(12.0), text);
    }
}

/// With commas between thousands.
fn count(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}
