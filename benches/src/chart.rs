//! Line charts on logarithmic axes.

use anyhow::Result;
use plotters::prelude::*;
use std::path::Path;

/// One line of a [`Chart`].
#[derive(Clone, Debug)]
pub struct Line {
    name: &'static str,
    color: RGBColor,
    /// One for each of the chart's `xs`.
    pub values: Vec<f64>,
}

impl Line {
    /// A line with `name` in the legend.
    pub fn new(name: &'static str, color: RGBColor, values: Vec<f64>) -> Self {
        Self {
            name,
            color,
            values,
        }
    }
}

/// Lines over the same values of x.
#[derive(Clone, Copy, Debug)]
pub struct Chart<'a> {
    /// It stands above the chart.
    pub title: &'a str,
    /// The label of the horizontal axis.
    pub x_name: &'a str,
    /// The label of the vertical axis.
    pub y_name: &'a str,
    /// Positive and rising.
    pub xs: &'a [f64],
    /// Their values are positive.
    pub lines: &'a [Line],
}

impl Chart<'_> {
    /// Writes the chart to `path` as SVG, and says so.
    pub fn save(&self, path: &Path) -> Result<()> {
        let page = SVGBackend::new(path, (720, 440)).into_drawing_area();
        page.fill(&WHITE)?;
        let values = self
            .lines
            .iter()
            .flat_map(|line| line.values.iter().copied());
        let low = values.clone().fold(f64::MAX, f64::min);
        let high = values.fold(0.0, f64::max);
        let mut chart = ChartBuilder::on(&page)
            .caption(self.title, ("sans-serif", 20))
            .margin(24)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(
                (self.xs[0]..self.xs[self.xs.len() - 1])
                    .log_scale()
                    .with_key_points(self.xs.to_vec()),
                (low / 2.0..high * 2.0).log_scale(),
            )?;
        let plain = |number: &f64| format!("{}", *number as f32);
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0)
            .label_style(("sans-serif", 15))
            .x_desc(self.x_name)
            .y_desc(self.y_name);
        mesh.x_label_formatter(&plain)
            .y_label_formatter(&plain)
            .draw()?;
        for line in self.lines {
            let style = line.color.stroke_width(2);
            let points = self.xs.iter().copied().zip(line.values.iter().copied());
            chart
                .draw_series(LineSeries::new(points, style).point_size(3))?
                .label(line.name)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        let rises = self
            .lines
            .iter()
            .all(|line| line.values.first() < line.values.last());
        chart
            .configure_series_labels()
            .label_font(("sans-serif", 15))
            .background_style(WHITE)
            .position(match rises {
                true => SeriesLabelPosition::UpperLeft,
                false => SeriesLabelPosition::LowerLeft,
            })
            .draw()?;
        page.present()?;
        eprintln!("wrote {}", path.display());
        Ok(())
    }
}
