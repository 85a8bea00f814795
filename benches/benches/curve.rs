//! The cost of a frame by the number of instances. It writes `curve.svg` under `target/tmp`.

use animstage_benches::{Act, Characters, Chart, Line, StageRival, WriteFloor, race};
use anyhow::Result;
use plotters::style::RGBColor;
use std::path::Path;

const COUNTS: [usize; 6] = [10, 50, 100, 500, 10_000, 100_000];

fn main() -> Result<()> {
    let characters = Characters::load()?;
    let mut lines = [
        Line::new("paced at 60 Hz", RGBColor(204, 85, 0), Vec::new()),
        Line::new("back to back", RGBColor(52, 101, 164), Vec::new()),
        Line::new(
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
            .for_each(|(line, time)| line.values.push(time));
    }
    let chart = Chart {
        title: "A frame of the benchmark rig, blending two clips, on one thread",
        x_name: "instances",
        y_name: "ms",
        xs: &COUNTS.map(|count| count as f64),
        lines: &lines,
    };
    chart.save(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("curve.svg"))
}
