//! The cost of a frame by the number of instances. It writes `curve.svg` under `target/tmp`.

use animstage_benches::{Act, Characters, StageRival, WriteFloor, race};
use anyhow::Result;
use plotters::prelude::*;
use std::path::Path;

const COUNTS: [usize; 6] = [10, 50, 100, 500, 10_000, 100_000];

/// The name, colour and milliseconds at each count of one line.
type Line = (&'static str, RGBColor, Vec<f64>);

fn main() -> Result<()> {
    let characters = Characters::load()?;
    let mut lines: [Line; 3] = [
        ("paced at 60 Hz", RGBColor(204, 85, 0), Vec::new()),
        ("back to back", RGBColor(52, 101, 164), Vec::new()),
        (
            "only writing the palettes",
            RGBColor(130, 130, 130),
            Vec::new(),
        ),
    ];
    println!("instances   paced ms  back to back ms  floor ms");
    for count in COUNTS {
        let workload = characters.rigs(count, Act::Blend, false)?;
        let (mut ours, mut floor) = (StageRival::new(&workload)?, WriteFloor::new(&workload));
        let hot = race(&mut [&mut ours, &mut floor], false, 1.0);
        let times = [race(&mut [&mut ours], true, 1.5)[0], hot[0], hot[1]]
            .map(|standing| standing.nanoseconds / 1e6);
        println!(
            "{count:9} {:10.4} {:16.4} {:9.4}",
            times[0], times[1], times[2]
        );
        lines
            .iter_mut()
            .zip(times)
            .for_each(|(line, time)| line.2.push(time));
    }
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("curve.svg");
    draw(&path, &lines)?;
    eprintln!("wrote {}", path.display());
    Ok(())
}

fn draw(path: &Path, lines: &[Line]) -> Result<()> {
    let page = SVGBackend::new(path, (720, 440)).into_drawing_area();
    page.fill(&WHITE)?;
    let (low, high) = lines
        .iter()
        .flat_map(|line| &line.2)
        .fold((f64::MAX, 0.0_f64), |(l, h), ms| (l.min(*ms), h.max(*ms)));
    let counts = COUNTS.map(|count| count as f64);
    let mut chart = ChartBuilder::on(&page)
        .caption(
            "A frame of the benchmark rig, blending two clips, on one thread",
            ("sans-serif", 20),
        )
        .margin(24)
        .x_label_area_size(44)
        .y_label_area_size(64)
        .build_cartesian_2d(
            (counts[0]..counts[counts.len() - 1]).log_scale(),
            (low / 2.0..high * 2.0).log_scale(),
        )?;
    let plain = |number: &f64| format!("{}", *number as f32);
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0)
        .label_style(("sans-serif", 15))
        .x_desc("instances")
        .y_desc("ms");
    mesh.x_label_formatter(&plain)
        .y_label_formatter(&plain)
        .draw()?;
    for (name, color, times) in lines {
        let style = color.stroke_width(2);
        let series =
            LineSeries::new(counts.into_iter().zip(times.iter().copied()), style).point_size(3);
        chart
            .draw_series(series)?
            .label(*name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    chart
        .configure_series_labels()
        .label_font(("sans-serif", 15))
        .background_style(WHITE)
        .position(SeriesLabelPosition::UpperLeft)
        .draw()?;
    Ok(page.present()?)
}
