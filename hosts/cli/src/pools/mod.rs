//! `animstage pools`: one scene under each thread-pool strategy, beside an engine's load.

mod chart;
mod engine;
mod verdict;

pub use engine::short_job;

use crate::output::{self, milliseconds};
use crate::scene::{self, Lod};
use animstage::jobs::{Inline, usable_cores};
use animstage::{Budget, Stage};
use animstage_profiling::Percentiles;
use animstage_scenes::{Pacer, STEP, Scene};
use anyhow::{Context, Result};
use engine::{Engine, LOADS, Load, Strategy};
use serde::Serialize;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use verdict::Verdict;

/// After a switch of strategy, and not counted.
const SETTLING_FRAMES: u64 = 2;
/// Windows counts a process's CPU time in ticks of about 16 ms, so it needs a longer wait.
const IDLE_TIME: Duration = Duration::from_millis(if cfg!(windows) { 2000 } else { 200 });

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: scene::Arguments,
    /// How often every strategy takes its turn under every load
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = clap::value_parser!(u64).range(2..=1000))]
    rounds: u64,
    /// Frames in a turn, at 60 Hz
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    frames: u64,
    /// Threads of a pool, the calling one included [default: the usable cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    workers: Option<u16>,
    /// Write the results to pools.json and pools.svg in this folder
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Print one JSON object in place of the table
    #[arg(long)]
    json: bool,
}

/// What was seen of one strategy under one load.
#[derive(Default)]
struct Samples {
    wall: Vec<f64>,
    cpu: Vec<f64>,
    frame: Vec<f64>,
    wake: Vec<f64>,
    /// The median frame of each round.
    rounds: Vec<f64>,
    steals: u64,
    long_jobs: f64,
    seconds: f64,
}

#[derive(Serialize)]
struct Row {
    strategy: &'static str,
    load: &'static str,
    wall_ms: Percentiles,
    cpu_ms: Percentiles,
    /// The stage and the engine's short jobs.
    frame_ms: Percentiles,
    background_jobs_per_s: f64,
    /// Over the frames that a helper entered.
    wake_latency_us: Option<Percentiles>,
    steals_per_frame: f64,
    /// Of one core, between frames with no load.
    idle_cpu_share: f64,
}

#[derive(Serialize)]
struct Comparison {
    workers: usize,
    /// What went wrong as the pools started, each with its strategy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pool_warnings: Vec<String>,
    instances: usize,
    rows: Vec<Row>,
    verdicts: Vec<Verdict>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if let Some(folder) = &arguments.out {
        std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
    }
    let comparison = compare(arguments)?;
    if let Some(folder) = &arguments.out {
        for (name, text) in [
            ("pools.json", serde_json::to_string_pretty(&comparison)?),
            ("pools.svg", chart::draw(&comparison.rows)?),
        ] {
            let path = folder.join(name);
            std::fs::write(&path, text).with_context(|| path.display().to_string())?;
            eprintln!("wrote {}", path.display());
        }
    }
    if arguments.json {
        output::print_json(&comparison)
    } else {
        print(&comparison)
    }
}

fn compare(arguments: &Arguments) -> Result<Comparison> {
    let workers = arguments.workers.map_or_else(usable_cores, usize::from);
    let mut stage = Stage::with_executor(Arc::new(Inline));
    // Every strategy must do the same work.
    stage.set_budget(Budget::Unlimited);
    let scene = &mut *arguments.scene.build(stage, Some(Lod::Off))?;
    let strategies = engine::strategies(workers)?;
    let idle = strategies
        .iter()
        .map(|strategy| idle_share(scene, strategy))
        .collect::<Result<Vec<_>>>()?;

    let mut samples: Vec<Vec<Samples>> = LOADS
        .iter()
        .map(|_| strategies.iter().map(|_| Samples::default()).collect())
        .collect();
    let progress = output::progress(
        arguments.rounds * (LOADS.len() * strategies.len()) as u64 * arguments.frames,
    )?;
    for round in 0..arguments.rounds as usize {
        for (load, samples) in LOADS.into_iter().zip(&mut samples) {
            for turn in 0..strategies.len() {
                let at = (turn + round) % strategies.len();
                take_turn(
                    scene,
                    &strategies[at],
                    load,
                    arguments.frames,
                    &mut samples[at],
                )?;
                progress.inc(arguments.frames);
            }
        }
    }
    progress.finish_and_clear();

    let (mut rows, mut verdicts) = (Vec::new(), Vec::new());
    for (load, samples) in LOADS.into_iter().zip(&mut samples) {
        verdicts.push(Verdict::of(
            load.name,
            strategies
                .iter()
                .zip(&*samples)
                .map(|(s, seen)| (s.name, &seen.rounds[..]))
                .collect(),
        ));
        rows.extend(
            strategies
                .iter()
                .zip(samples)
                .zip(&idle)
                .map(|((strategy, seen), idle)| Row {
                    strategy: strategy.name,
                    load: load.name,
                    wall_ms: Percentiles::of(&mut seen.wall),
                    cpu_ms: Percentiles::of(&mut seen.cpu),
                    frame_ms: Percentiles::of(&mut seen.frame),
                    background_jobs_per_s: seen.long_jobs / seen.seconds,
                    wake_latency_us: (!seen.wake.is_empty())
                        .then(|| Percentiles::of(&mut seen.wake)),
                    steals_per_frame: seen.steals as f64 / seen.wall.len() as f64,
                    idle_cpu_share: *idle,
                }),
        );
    }
    Ok(Comparison {
        workers,
        pool_warnings: strategies.iter().flat_map(Strategy::warnings).collect(),
        instances: arguments.scene.instances(),
        rows,
        verdicts,
    })
}

fn adopt(scene: &mut dyn Scene, strategy: &Strategy) {
    scene.stage_mut().set_executor(strategy.executor.clone());
    scene.stage_mut().set_naive_scheduling(strategy.naive);
}

/// The process's CPU use while it waits after a burst of frames.
fn idle_share(scene: &mut dyn Scene, strategy: &Strategy) -> Result<f64> {
    adopt(scene, strategy);
    (0..20).try_for_each(|_| scene.frame().map(drop))?;
    let (cpu, wall) = (cpu_time::ProcessTime::try_now()?, Instant::now());
    std::thread::sleep(IDLE_TIME);
    Ok(cpu.try_elapsed()?.div_duration_f64(wall.elapsed()))
}

fn take_turn(
    scene: &mut dyn Scene,
    strategy: &Strategy,
    load: Load,
    frames: u64,
    samples: &mut Samples,
) -> Result<()> {
    adopt(scene, strategy);
    let (began, engine, mut pacer) = (
        Instant::now(),
        Engine::start(strategy, load),
        Pacer::default(),
    );
    let mut round = Vec::new();
    for frame in 0..SETTLING_FRAMES + frames {
        scene.stream()?;
        pacer.wait();
        scene.prepare(STEP)?;
        let start = Instant::now();
        let report = engine.frame(|| scene.update(STEP))?;
        if frame >= SETTLING_FRAMES {
            round.push(milliseconds(start.elapsed()));
            samples.wall.push(milliseconds(report.wall));
            samples.cpu.push(milliseconds(report.cpu));
            samples.wake.extend(
                report
                    .wake_latency
                    .map(|latency| milliseconds(latency) * 1e3),
            );
            samples.steals += u64::from(report.steals);
        }
    }
    samples.long_jobs += engine.long_jobs_done();
    samples.seconds += began.elapsed().as_secs_f64();
    samples.rounds.push(Percentiles::of(&mut round).p50);
    samples.frame.append(&mut round);
    Ok(())
}

fn print(comparison: &Comparison) -> Result<()> {
    let out = &mut std::io::stdout().lock();
    writeln!(
        out,
        "{} instances, {} workers, 60 Hz; times in ms as p50 / p99\n",
        comparison.instances, comparison.workers
    )?;
    writeln!(
        out,
        "load   strategy       stage wall      stage cpu    whole frame  background/s  wake µs  steals  idle cpu"
    )?;
    for row in &comparison.rows {
        write!(out, "{:<6} {:<10}", row.load, row.strategy)?;
        for times in [&row.wall_ms, &row.cpu_ms, &row.frame_ms] {
            write!(
                out,
                " {:>14}",
                format!("{:.2} / {:5.2}", times.p50, times.p99)
            )?;
        }
        let wake = row
            .wake_latency_us
            .as_ref()
            .map_or("-".into(), |wake| format!("{:.0}", wake.p50));
        writeln!(
            out,
            " {:13.1} {wake:>8} {:7.1} {:8.2}%",
            row.background_jobs_per_s,
            row.steals_per_frame,
            row.idle_cpu_share * 100.0
        )?;
    }
    writeln!(out)?;
    Ok(comparison
        .verdicts
        .iter()
        .try_for_each(|verdict| writeln!(out, "{verdict}"))?)
}
