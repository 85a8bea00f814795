//! What ten times the usual number of kinds, clips, joints, states or attachments costs.
//!
//! `--once NAME FACTOR` only loads one scene and plays it for a second, for a tool that counts instructions.

#[path = "../../tests/memory/dimensions.rs"]
mod dimensions;

use animstage::Stage;
use animstage_benches::race;
use animstage_profiling::{CountingAllocator, Percentiles, live_bytes};
use animstage_scenes::STEP;
use anyhow::{Context, Result};
use dimensions::{Size, USUAL};
use std::time::Instant;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const LOADS: usize = 5;

/// The seconds that a scene takes to load and to drop, and the bytes that it holds meanwhile.
fn load_cost(size: Size) -> Result<(f64, f64)> {
    let (start, bytes_before) = (Instant::now(), live_bytes());
    let stage = dimensions::load(size)?;
    let bytes = live_bytes() - bytes_before;
    drop(stage);
    Ok((start.elapsed().as_secs_f64(), bytes as f64))
}

fn frames_of(mut stage: Stage) -> impl FnMut() {
    move || _ = stage.update(STEP).expect("the step is valid")
}

fn play_once(name: &str, factor: usize) -> Result<()> {
    let (_, size) = (dimensions::scaled(factor).into_iter())
        .find(|(dimension, _)| *dimension == name)
        .with_context(|| format!("a scene has no dimension {name:?}"))?;
    let mut frame = frames_of(dimensions::load(size)?);
    (0..60).for_each(|_| frame());
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let [flag, name, factor, ..] = &arguments[..]
        && flag == "--once"
    {
        return play_once(name, factor.parse()?);
    }
    println!(
        "{:<14} {:>7} {:>7} {:>7}",
        "ten times the", "load", "frame", "memory"
    );
    for (name, size) in dimensions::scaled(10) {
        let (mut loads, mut memory) = (Vec::new(), 0.0);
        for _ in 0..LOADS {
            let (usual_time, usual_bytes) = load_cost(USUAL)?;
            let (time, bytes) = load_cost(size)?;
            loads.push(time / usual_time);
            memory = bytes / usual_bytes;
        }
        let mut usual = frames_of(dimensions::load(USUAL)?);
        let mut large = frames_of(dimensions::load(size)?);
        let frame = race(&mut [&mut usual, &mut large], false, 1.0)[1].ratio;
        let load = Percentiles::of(&mut loads).p50;
        println!("{name:<14} {load:7.2} {frame:7.2} {memory:7.2}");
    }
    Ok(())
}
