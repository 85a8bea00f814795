//! `animstage run`.

use crate::output::{self, milliseconds};
use crate::scene;
use animstage::jobs::{Executor, Inline, Pool, usable_cores};
use animstage::{Budget, FrameReport, Overrun, Stage};
use animstage_profiling::{Percentiles, allocations, frame_mark};
use animstage_scenes::{Pacer, STEP, Scene};
use anyhow::Result;
use fnv::FnvHasher;
use serde::Serialize;
use std::hash::Hasher;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

const WARM_UP_FRAMES: u64 = 120;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum PoolName {
    /// Threads that only the stage uses
    Dedicated,
    /// The engine's pool, which also runs a few jobs of its own on every frame
    Shared,
    /// The calling thread alone
    Inline,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: scene::Arguments,
    /// Frames to count, after 120 of warm-up
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..=10_000_000))]
    frames: u64,
    /// Summed CPU time per frame [default: 2]
    #[arg(long, value_name = "MS|none", value_parser = budget)]
    budget_ms: Option<Budget>,
    /// Where the stage's jobs run
    #[arg(long, value_enum, default_value = "dedicated")]
    pool: PoolName,
    /// Threads, the calling one included [default: the usable cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    workers: Option<u16>,
    /// Pin the pool's threads to cores
    #[arg(long)]
    pinned: bool,
    /// Sleep between frames to hold 60 Hz, as a game does
    #[arg(long)]
    paced: bool,
    /// Serve the Tracy profiler on loopback; needs a build with `--features tracy`
    #[arg(long)]
    tracy: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn budget(text: &str) -> Result<Budget, &'static str> {
    if text.eq_ignore_ascii_case("none") {
        return Ok(Budget::Unlimited);
    }
    let limit = text
        .parse()
        .ok()
        .and_then(|ms: f64| Duration::try_from_secs_f64(ms / 1e3).ok());
    limit
        .map(Budget::Cpu)
        .ok_or("not a number of milliseconds, or `none`")
}

#[derive(Default, Serialize)]
struct Events {
    count: u64,
    digest: String,
}

/// Totals over the counted frames.
#[derive(Default, Serialize)]
struct Totals {
    evaluations: u64,
    joints_evaluated: u64,
    interpolations: u64,
    put_off: u64,
    over_budget_frames: u64,
    over_budget_by_required_poses: u64,
    allocations: u64,
    /// Made between frames, while kinds are loaded and unloaded.
    streaming_allocations: u64,
    oldest_pose_ms: f64,
    events: Events,
}

#[derive(Serialize)]
struct Summary {
    simd: &'static str,
    instances: usize,
    frames: u64,
    workers: usize,
    budget_ms: Option<f64>,
    cpu_ms: Percentiles,
    wall_ms: Percentiles,
    over_budget_share: f64,
    #[serde(flatten)]
    totals: Totals,
    /// Mean CPU time by job of the frame.
    jobs_ms: Vec<(&'static str, f64)>,
    last_frame: serde_json::Value,
}

#[cfg(feature = "tracy")]
fn start_tracy() -> Result<()> {
    animstage_profiling::start_tracy()?;
    eprintln!("Tracy can connect to 127.0.0.1");
    Ok(())
}

#[cfg(not(feature = "tracy"))]
fn start_tracy() -> Result<()> {
    Err(output::usage(
        "--tracy needs a build with `--features tracy`",
    ))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if arguments.tracy {
        start_tracy()?;
    }
    let workers = arguments.workers.map_or_else(usable_cores, usize::from);
    let pool = (arguments.pool != PoolName::Inline).then(|| {
        Arc::new(
            Pool::builder()
                .workers(workers)
                .pinned(arguments.pinned)
                .build(),
        )
    });
    pool.iter()
        .flat_map(|pool| pool.warnings())
        .for_each(|warning| eprintln!("warning: {warning}"));
    let executor = pool
        .clone()
        .map_or::<Arc<dyn Executor>, _>(Arc::new(Inline), |pool| pool);
    let workers = executor.threads() + 1;
    let mut stage = Stage::with_executor(executor);
    stage.set_budget(arguments.budget_ms.unwrap_or_default());
    let mut scene = arguments.scene.build(stage, None)?;
    let engine_pool = pool
        .as_deref()
        .filter(|_| arguments.pool == PoolName::Shared);
    let summary = measure(arguments, &mut *scene, engine_pool, workers)?;
    if arguments.json {
        output::print_json(&summary)
    } else {
        print(&summary, scene.stage().report())
    }
}

fn measure(
    arguments: &Arguments,
    scene: &mut dyn Scene,
    engine_pool: Option<&Pool>,
    workers: usize,
) -> Result<Summary> {
    let progress = output::progress(WARM_UP_FRAMES + arguments.frames)?;
    let (mut totals, mut digest, mut pacer) =
        (Totals::default(), FnvHasher::default(), Pacer::default());
    let (mut cpu, mut wall) = (Vec::new(), Vec::new());
    let mut jobs_ms: Vec<_> = scene
        .stage()
        .job_times()
        .map(|(name, _)| (name, 0.0))
        .collect();
    for frame in 0..WARM_UP_FRAMES + arguments.frames {
        let allocated_before = allocations();
        scene.stream()?;
        let streamed = allocations() - allocated_before;
        if arguments.paced {
            pacer.wait();
        }
        if let Some(pool) = engine_pool {
            (0..4).for_each(|_| pool.spawn_job(crate::pools::short_job));
        }
        let allocated_before = allocations();
        scene.prepare(STEP)?;
        let report = scene.update(STEP)?;
        let allocated = allocations() - allocated_before;
        engine_pool.inspect(|pool| pool.wait_for_jobs());
        frame_mark();
        progress.inc(1);
        let Some(counted) = frame.checked_sub(WARM_UP_FRAMES) else {
            continue;
        };

        cpu.push(milliseconds(report.cpu));
        wall.push(milliseconds(report.wall));
        totals.add(&report, allocated);
        totals.streaming_allocations += streamed;
        for ((_, mean), (_, time)) in jobs_ms.iter_mut().zip(scene.stage().job_times()) {
            *mean += milliseconds(time) / arguments.frames as f64;
        }
        let oldest = scene
            .stage()
            .poses()
            .map(|(_, pose)| pose.age())
            .fold(0.0, f32::max);
        totals.oldest_pose_ms = totals.oldest_pose_ms.max(f64::from(oldest) * 1e3);
        scene.for_each_event(&mut |owner, name| {
            totals.events.count += 1;
            [counted, owner, name.len() as u64]
                .iter()
                .for_each(|number| digest.write(&number.to_le_bytes()));
            digest.write(name.as_bytes());
        });
    }
    progress.finish_and_clear();
    totals.events.digest = format!("{:016x}", digest.finish());
    let (stage, last) = (scene.stage(), scene.stage().report());
    Ok(Summary {
        simd: stage.instruction_set().name(),
        instances: arguments.scene.instances(),
        frames: arguments.frames,
        workers,
        budget_ms: stage.budget().limit().map(milliseconds),
        cpu_ms: Percentiles::of(&mut cpu),
        wall_ms: Percentiles::of(&mut wall),
        over_budget_share: totals.over_budget_frames as f64 / arguments.frames as f64,
        totals,
        jobs_ms,
        last_frame: serde_json::json!({
            "visible": last.visible, "evaluated": last.evaluated, "interpolated": last.interpolated, "shared": last.shared,
            "demoted": last.demoted, "put_off": last.put_off, "frozen": last.frozen, "tiers": last.tiers,
        }),
    })
}

impl Totals {
    fn add(&mut self, report: &FrameReport, allocations: u64) {
        self.evaluations += u64::from(report.evaluated);
        self.joints_evaluated += report.joints_evaluated;
        self.interpolations += u64::from(report.interpolated);
        self.put_off += u64::from(report.put_off);
        self.over_budget_frames += u64::from(report.overrun.is_some());
        self.over_budget_by_required_poses += u64::from(report.overrun == Some(Overrun::Required));
        self.allocations += allocations;
    }
}

fn print(summary: &Summary, last: &FrameReport) -> Result<()> {
    let (out, totals, frames) = (
        &mut std::io::stdout().lock(),
        &summary.totals,
        summary.frames,
    );
    writeln!(
        out,
        "{} instances, {frames} frames, {} workers, {}\n",
        summary.instances, summary.workers, summary.simd
    )?;
    writeln!(
        out,
        "ms per frame     mean      p50      p95      p99      max"
    )?;
    for (name, times) in [("cpu", &summary.cpu_ms), ("wall", &summary.wall_ms)] {
        writeln!(
            out,
            "{name:<12} {:8.3} {:8.3} {:8.3} {:8.3} {:8.3}",
            times.mean, times.p50, times.p95, times.p99, times.max
        )?;
    }
    match summary.budget_ms {
        Some(budget) => writeln!(
            out,
            "\nbudget       {budget} ms; over it in {:.2}% of frames",
            summary.over_budget_share * 100.0
        )?,
        None => writeln!(out, "\nbudget       none")?,
    }
    write!(out, "evaluations  {} a frame", totals.evaluations / frames)?;
    if totals.joints_evaluated > 0 {
        let per_joint = summary.cpu_ms.mean * 1e6 * frames as f64 / totals.joints_evaluated as f64;
        write!(out, "; {per_joint:.1} ns a joint for the whole stage")?;
    }
    writeln!(
        out,
        "\nlast frame   {} in view, {} shared, {} demoted, {} frozen",
        last.visible, last.shared, last.demoted, last.frozen
    )?;
    writeln!(out, "oldest pose  {:.0} ms", totals.oldest_pose_ms)?;
    writeln!(
        out,
        "events       {} (digest {})",
        totals.events.count, totals.events.digest
    )?;
    write!(out, "allocations  {}", totals.allocations)?;
    if totals.streaming_allocations > 0 {
        let streamed = totals.streaming_allocations;
        write!(out, " in frames; {streamed} in streaming between them")?;
    }
    Ok(writeln!(out)?)
}
