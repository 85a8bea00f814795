//! The comparison as a bar chart.

use super::Row;
use super::engine::LOADS;
use anyhow::Result;
use plotters::prelude::*;

const BAR: RGBColor = RGBColor(52, 101, 164);
const TAIL: RGBColor = RGBColor(190, 208, 232);

/// One panel for each load, on one scale: the whole frame's median, and its p95 paler behind.
pub fn draw(rows: &[Row]) -> Result<String> {
    let mut svg = String::new();
    let page = SVGBackend::with_string(&mut svg, (960, 600)).into_drawing_area();
    page.fill(&WHITE)?;
    let panels = page.titled(
        "Whole frame in ms: median (dark) and p95 (pale)",
        ("sans-serif", 22),
    )?;
    let longest = rows.iter().map(|row| row.frame_ms.p95).fold(0.0, f64::max) * 1.05;
    for (panel, load) in panels.split_evenly((2, 2)).iter().zip(LOADS) {
        let rows: Vec<_> = rows
            .iter()
            .filter(|row| row.load == load.name)
            .rev()
            .collect();
        let mut chart = ChartBuilder::on(panel)
            .caption(format!("load: {}", load.name), ("sans-serif", 18))
            .margin(12)
            .x_label_area_size(24)
            .y_label_area_size(80)
            .build_cartesian_2d(0.0..longest, (0..rows.len() - 1).into_segmented())?;
        let name = |segment: &SegmentValue<usize>| match segment {
            SegmentValue::CenterOf(at) => rows.get(*at).map_or("", |row| row.strategy).to_owned(),
            _ => String::new(),
        };
        chart
            .configure_mesh()
            .disable_y_mesh()
            .x_max_light_lines(0)
            .label_style(("sans-serif", 15))
            .y_label_formatter(&name)
            .draw()?;
        chart.draw_series(rows.iter().enumerate().flat_map(|(at, row)| {
            [(row.frame_ms.p95, TAIL), (row.frame_ms.p50, BAR)].map(|(time, color)| {
                let mut bar = Rectangle::new(
                    [
                        (0.0, SegmentValue::Exact(at)),
                        (time, SegmentValue::Exact(at + 1)),
                    ],
                    color.filled(),
                );
                bar.set_margin(5, 5, 0, 0);
                bar
            })
        }))?;
    }
    page.present()?;
    drop((panels, page));
    Ok(svg)
}
