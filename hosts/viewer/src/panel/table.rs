//! The table of instances. It lays out only the rows that show.

use crate::colors;
use crate::controls::Coloring;
use crate::world::World;
use animstage::InstanceReport;
use eframe::egui::{self, RichText, Ui};
use egui_extras::TableBuilder;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Column {
    Number,
    Kind,
    Tier,
    #[default]
    Significance,
    Cost,
    Demotion,
}

/// Each with its share of the width.
const COLUMNS: [(Column, &str, f32); 6] = [
    (Column::Number, "No.", 0.13),
    (Column::Kind, "Kind", 0.17),
    (Column::Tier, "Tier", 0.13),
    (Column::Significance, "Significance", 0.22),
    (Column::Cost, "Cost", 0.15),
    (Column::Demotion, "Demotion", 0.2),
];

pub struct Row {
    pub place: usize,
    kind: usize,
    pub report: InstanceReport,
}

impl Column {
    /// Its first order puts the best or the most on top.
    fn key(
        self,
        Row {
            place,
            kind,
            report,
        }: &Row,
    ) -> u64 {
        match self {
            Self::Number => *place as u64,
            Self::Kind => *kind as u64,
            Self::Tier if report.visible => report.tier as u64,
            Self::Tier => u64::MAX,
            Self::Significance => !u64::from(report.significance.to_bits()),
            Self::Cost => !(report.cost.as_nanos() as u64),
            Self::Demotion => !report.demotion.map_or(0, |demotion| demotion as u64 + 1),
        }
    }

    fn text(
        self,
        Row {
            place,
            kind,
            report,
        }: &Row,
        world: &World,
    ) -> RichText {
        match self {
            Self::Number => place.to_string().into(),
            Self::Kind => world.kinds[*kind].name.as_str().into(),
            Self::Tier if !report.visible => RichText::new("hidden").weak(),
            Self::Tier => RichText::new(report.tier.to_string())
                .color(Coloring::Tier.of(report).unwrap_or_default()),
            Self::Significance => format!("{:.4}", report.significance).into(),
            Self::Cost => format!("{:.2} µs", report.cost.as_secs_f64() * 1e6).into(),
            Self::Demotion if report.demotion.is_none() => RichText::new("–").weak(),
            Self::Demotion => {
                let (name, color) = colors::demotion(report.demotion);
                RichText::new(name).color(color)
            }
        }
    }
}

#[derive(Default)]
pub struct Table {
    pub rows: Vec<Row>,
    /// Whether to bring the selected row into sight.
    pub seeks_selected: bool,
    order: Column,
    is_reversed: bool,
}

impl Table {
    pub fn refresh(&mut self, world: &World) {
        self.rows.clear();
        self.rows.extend(world.places().map(|place| Row {
            place,
            kind: world.kind(place),
            report: world.report(place),
        }));
        self.sort();
    }

    fn sort(&mut self) {
        let flip = if self.is_reversed { u64::MAX } else { 0 };
        self.rows
            .sort_by_cached_key(|row| self.order.key(row) ^ flip);
    }

    /// Returns the place of a row that was clicked.
    pub fn show(&mut self, ui: &mut Ui, world: &World, selected: Option<usize>) -> Option<usize> {
        // The selected row is followed as it moves, until the user turns to the table.
        self.seeks_selected &= !ui.rect_contains_pointer(ui.available_rect_before_wrap());
        let width = ui.available_width() - COLUMNS.len() as f32 * ui.spacing().item_spacing.x;
        let mut table = TableBuilder::new(ui)
            .striped(true)
            .sense(egui::Sense::click())
            .auto_shrink(false)
            .animate_scrolling(false)
            .min_scrolled_height(0.0);
        table = table.cell_layout(egui::Layout::left_to_right(egui::Align::Center));
        for (.., share) in COLUMNS {
            table = table.column(egui_extras::Column::exact(share * width).clip(true));
        }
        if let Some(row) = selected
            .filter(|_| self.seeks_selected)
            .and_then(|place| self.rows.iter().position(|row| row.place == place))
        {
            table = table.scroll_to_row(row, None);
        }
        let table = table.header(26.0, |mut header| {
            for (column, title, _) in COLUMNS {
                header.col(|ui| {
                    if ui
                        .selectable_label(self.order == column, RichText::new(title).strong())
                        .clicked()
                    {
                        (self.is_reversed, self.order) =
                            (self.order == column && !self.is_reversed, column);
                        self.sort();
                    }
                });
            }
        });
        let mut clicked = None;
        table.body(|body| {
            body.rows(17.0, self.rows.len(), |mut line| {
                let row = &self.rows[line.index()];
                line.set_selected(selected == Some(row.place));
                for (column, ..) in COLUMNS {
                    line.col(|ui| drop(ui.label(column.text(row, world))));
                }
                if line.response().clicked() {
                    clicked = Some(row.place);
                }
            });
        });
        clicked
    }
}
