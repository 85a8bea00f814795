//! The controls of the scene, the stage and the picture.

use super::{Request, heading};
use crate::controls::{BudgetKind, Coloring, Controls, CustomTier, MOST_INSTANCES, TierTable};
use crate::threads::Strategy;
use crate::viewer::Viewer;
use eframe::egui::{self, DragValue, Key, Slider, Ui};

fn choice<T: Copy + PartialEq>(ui: &mut Ui, label: &str, value: &mut T, options: &[(T, &str)]) {
    let current = options
        .iter()
        .find(|(option, _)| option == value)
        .map_or("", |(_, name)| name);
    egui::ComboBox::from_label(label)
        .width(110.0)
        .selected_text(current)
        .show_ui(ui, |ui| {
            for (option, name) in options {
                ui.selectable_value(value, *option, *name);
            }
        });
}

pub fn show(ui: &mut Ui, viewer: &mut Viewer) -> Option<Request> {
    ui.spacing_mut().slider_width = 110.0;
    let request = scene(ui, viewer);
    budget(ui, &mut viewer.controls);
    threads(ui, &mut viewer.controls);
    time(ui, &mut viewer.controls);
    picture(ui, viewer);
    request
}

fn scene(ui: &mut Ui, viewer: &mut Viewer) -> Option<Request> {
    heading(ui, "Scene");
    let (mut request, is_battle, path) = (None, viewer.world.is_battle(), viewer.source.path());
    let is_town = viewer.world.is_town();
    ui.horizontal(|ui| {
        if ui
            .selectable_label(!is_battle && !is_town && path.is_none(), "Crowd")
            .clicked()
        {
            request = Some(Request::Crowd);
        }
        if ui.selectable_label(is_battle, "Battle").clicked() {
            request = Some(Request::Battle);
        }
        if ui.selectable_label(is_town, "Town").clicked() {
            request = Some(Request::Town);
        }
    });
    match path.and_then(|path| path.file_name()) {
        Some(name) => ui
            .add(egui::Label::new(egui::RichText::new(name.to_string_lossy()).strong()).truncate()),
        None => ui.weak("or drop a file"),
    };
    let population = &mut viewer.controls.population;
    let instances =
        Slider::new(&mut population.instances, 1..=MOST_INSTANCES).update_while_editing(false);
    ui.add(instances.logarithmic(true).text("Instances"));
    ui.checkbox(&mut population.shares_poses, "Share far poses");
    ui.horizontal(|ui| {
        ui.checkbox(&mut population.is_compact, "Compact")
            .on_hover_text("Palettes of 16 bytes a joint");
        ui.checkbox(&mut population.keeps_bounds, "Bounds")
            .on_hover_text("Cull by each pose's own box, and show that of the selection");
        ui.checkbox(&mut viewer.controls.tuning.maps_poses, "Mapped")
            .on_hover_text("The stage writes its poses straight to the upload buffer");
    });
    request
}

fn budget(ui: &mut Ui, controls: &mut Controls) {
    heading(ui, "Budget and tiers");
    let tuning = &mut controls.tuning;
    ui.horizontal(|ui| {
        for (kind, name) in [
            (BudgetKind::Cpu, "CPU time"),
            (BudgetKind::Wall, "Wall time"),
            (BudgetKind::Unlimited, "Unlimited"),
        ] {
            ui.selectable_value(&mut tuning.budget_kind, kind, name);
        }
    });
    let slider = Slider::new(&mut tuning.milliseconds, 0.05..=30.0)
        .logarithmic(true)
        .max_decimals(2)
        .suffix(" ms");
    ui.add_enabled(
        tuning.budget_kind != BudgetKind::Unlimited,
        slider.text("Budget"),
    );
    let tables = [
        (TierTable::Own, "the scene's own"),
        (TierTable::Action, "action"),
        (TierTable::Rts, "rts"),
        (TierTable::Off, "off"),
        (TierTable::Custom, "custom"),
    ];
    choice(ui, "Tier table", &mut tuning.table, &tables);
    if tuning.table == TierTable::Custom {
        egui::Grid::new("custom tiers").show(ui, |ui| custom_tiers(ui, &mut tuning.custom));
    }
    ui.checkbox(&mut tuning.is_preview, "Preview mode")
        .on_hover_text("Full quality for all, whatever the budget");
}

fn custom_tiers(ui: &mut Ui, tiers: &mut [CustomTier]) {
    let last = tiers.len() - 1;
    for (row, tier) in tiers.iter_mut().enumerate() {
        let every = DragValue::new(&mut tier.every)
            .range(1..=60)
            .speed(0.05)
            .prefix("every ");
        ui.add(every)
            .on_hover_text("Frames between two evaluations");
        if row < last {
            let from = DragValue::new(&mut tier.significance)
                .range(0.0..=1.0)
                .speed(0.001)
                .prefix("from ");
            ui.add(from).on_hover_text("The least significance");
        } else {
            ui.weak("the rest");
        }
        ui.checkbox(&mut tier.is_interpolated, "interpolate");
        ui.end_row();
    }
}

fn threads(ui: &mut Ui, controls: &mut Controls) {
    heading(ui, "Threads");
    let strategies = [
        (Strategy::Inline, "inline"),
        (Strategy::Dedicated, "dedicated"),
        (Strategy::Pinned, "pinned"),
        (Strategy::Shared, "shared"),
        (Strategy::Rayon, "rayon"),
        (Strategy::Naive, "naive"),
    ];
    choice(ui, "Pool", &mut controls.strategy, &strategies);
    let workers = Slider::new(&mut controls.workers, 1..=64)
        .logarithmic(true)
        .text("Workers");
    ui.add_enabled(controls.strategy != Strategy::Inline, workers);
}

fn time(ui: &mut Ui, controls: &mut Controls) {
    heading(ui, "Time");
    let pressed = |ui: &Ui, key| {
        !ui.ctx().egui_wants_keyboard_input() && ui.input(|input| input.key_pressed(key))
    };
    ui.horizontal(|ui| {
        ui.toggle_value(&mut controls.is_paused, "Pause")
            .on_hover_text("Space");
        controls.is_paused ^= pressed(ui, Key::Space);
        if ui.button("Step").on_hover_text("Right arrow").clicked() || pressed(ui, Key::ArrowRight)
        {
            (controls.is_paused, controls.wants_step) = (true, true);
        }
    });
    ui.add(
        Slider::new(&mut controls.speed, 0.05..=8.0)
            .logarithmic(true)
            .max_decimals(2)
            .suffix("×")
            .text("Speed"),
    );
}

fn picture(ui: &mut Ui, viewer: &mut Viewer) {
    heading(ui, "Picture");
    let (controls, camera) = (&mut viewer.controls, &mut viewer.picture.camera);
    ui.horizontal(|ui| {
        ui.selectable_value(&mut camera.is_top_down, false, "Orbit");
        ui.selectable_value(&mut camera.is_top_down, true, "Top-down");
        if ui.button("Reset").clicked() {
            *camera = viewer.world.first_camera();
        }
    });
    ui.checkbox(&mut controls.freezes_camera, "Freeze the stage's camera")
        .on_hover_text("Then fly round to see what it culled");
    ui.horizontal(|ui| {
        ui.checkbox(&mut controls.skeletons, "Skeletons");
        ui.checkbox(&mut controls.sockets, "Sockets");
    });
    let colorings = [
        (Coloring::Material, "material"),
        (Coloring::Tier, "tier"),
        (Coloring::Cost, "cost"),
        (Coloring::Significance, "significance"),
        (Coloring::Demotion, "demotion"),
    ];
    choice(ui, "Colour", &mut controls.coloring, &colorings);
    let most = Slider::new(&mut controls.most_drawn, 10..=200_000)
        .logarithmic(true)
        .text("Drawn");
    ui.add(most)
        .on_hover_text("Only this many of the nearest are drawn. The stage poses all.");
}
