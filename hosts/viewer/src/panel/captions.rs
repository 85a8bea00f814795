//! What is written over the picture: errors, notices and the legend.

use super::count;
use crate::colors::{RED, YELLOW};
use crate::viewer::Viewer;
use eframe::egui::{self, Align, Color32, Layout, Rect, RichText, Ui, UiBuilder};

fn plate(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let frame = egui::Frame::new()
        .fill(Color32::from_black_alpha(190))
        .corner_radius(4.0)
        .inner_margin(6.0);
    frame.show(ui, contents);
}

pub fn captions(ui: &mut Ui, picture: Rect, viewer: &mut Viewer, [drawn, left_out]: [usize; 2]) {
    let mut corner = |layout| {
        ui.new_child(
            UiBuilder::new()
                .max_rect(picture.shrink(8.0))
                .layout(layout),
        )
    };
    let (top, bottom) = (
        &mut corner(Layout::top_down(Align::Min)),
        &mut corner(Layout::bottom_up(Align::Min)),
    );
    if viewer.error.is_some() {
        plate(top, |ui| {
            ui.label(
                RichText::new(viewer.error.clone().unwrap_or_default())
                    .color(RED)
                    .monospace(),
            );
            viewer.error.take_if(|_| ui.button("Dismiss").clicked());
        });
    }
    for notice in viewer
        .notices
        .iter()
        .chain(&viewer.threads.warnings)
        .take(4)
    {
        plate(top, |ui| drop(ui.colored_label(YELLOW, notice)));
    }
    let warnings = viewer.source.warnings();
    if !warnings.is_empty() {
        plate(top, |ui| {
            ui.collapsing(
                RichText::new(format!("Import warnings: {}", warnings.len())).color(YELLOW),
                |ui| {
                    egui::ScrollArea::vertical()
                        .max_height(160.0)
                        .show(ui, |ui| ui.label(warnings.join("\n")));
                },
            );
        });
    }

    let beyond = if left_out > 0 {
        format!(" of {}", count(drawn + left_out))
    } else {
        String::new()
    };
    let uploaded = viewer.picture.renderer.uploaded();
    plate(bottom, |ui| {
        drop(ui.label(format!(
            "{}{beyond} drawn; {} KB uploaded in {} ranges",
            count(drawn),
            count(uploaded.bytes / 1000),
            count(uploaded.ranges)
        )))
    });
    let mut legend = egui::text::LayoutJob::default();
    for (name, color) in viewer.controls.coloring.legend(viewer.world.tiers) {
        let gap = if legend.is_empty() { 0.0 } else { 14.0 };
        legend.append(
            &name,
            gap,
            egui::TextFormat::simple(egui::FontId::proportional(14.0), color),
        );
    }
    if !legend.is_empty() {
        plate(bottom, |ui| drop(ui.label(legend)));
    }
}
