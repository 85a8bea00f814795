//! `animstage run`.

use crate::output::{self, milliseconds};
use crate::scene;
use animstage::jobs::{Executor, Inline, Pool, usable_cores};
use animstage::{Budget, FrameReport, Overrun, Stage};
use animstage_profiling::{Percentiles, allocations, frame_mark};
use animstage_scenes::{LINES, Pacer, STEP, Scene, ScreenError};
use anyhow::Result;
use fnv::FnvHasher;
use serde::Serialize;
use std::hash::Hasher;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

const WARM_UP_FRAMES: u64 = 120;

/// The crowd has it as wall time, which lets every core that helps buy poses.
const DEFAULT_LIMIT: Duration = Duration::from_millis(2);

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
    /// A limit on the CPU time of a frame, summed over the threads [default: 2 in the battle and the
    /// town, unless --wall-ms is given]
    #[arg(long, value_name = "MS|none", value_parser = limit)]
    budget_ms: Option<Limit>,
    /// A limit on the calling thread's time in a frame [default: 2 in the crowd, unless --budget-ms
    /// is given]
    #[arg(long, value_name = "MS|none", value_parser = limit)]
    wall_ms: Option<Limit>,
    /// Compare every drawn joint with its exact place, in pixels, between the timed frames
    #[arg(long)]
    measure_error: bool,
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

/// A time that the user gave, or `none`.
#[derive(Clone, Copy)]
struct Limit(Option<Duration>);

fn limit(text: &str) -> Result<Limit, &'static str> {
    if text.eq_ignore_ascii_case("none") {
        return Ok(Limit(None));
    }
    let time = text
        .parse()
        .ok()
        .and_then(|ms: f64| Duration::try_from_secs_f64(ms / 1e3).ok());
    time.map(|time| Limit(Some(time)))
        .ok_or("not a number of milliseconds, or `none`")
}

impl Arguments {
    fn budget(&self) -> Budget {
        if self.budget_ms.is_none() && self.wall_ms.is_none() {
            return match self.scene.is_crowd() {
                true => Budget::Wall(DEFAULT_LIMIT),
                false => Budget::Cpu(DEFAULT_LIMIT),
            };
        }
        match [self.budget_ms, self.wall_ms].map(|limit| limit?.0) {
            [Some(cpu), Some(wall)] => Budget::CpuAndWall { cpu, wall },
            [Some(cpu), None] => Budget::Cpu(cpu),
            [None, Some(wall)] => Budget::Wall(wall),
            [None, None] => Budget::Unlimited,
        }
    }
}

#[derive(Serialize)]
struct Pixels {
    mean: f64,
    p95: f64,
    max: f64,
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
    /// The CPU limit, or else the wall limit.
    budget_ms: Option<f64>,
    cpu_limit_ms: Option<f64>,
    wall_limit_ms: Option<f64>,
    cpu_ms: Percentiles,
    wall_ms: Percentiles,
    over_budget_share: f64,
    #[serde(flatten)]
    totals: Totals,
    #[serde(skip_serializing_if = "Option::is_none")]
    screen_error_px: Option<Pixels>,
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
    stage.set_budget(arguments.budget());
    // Tiers hold far poses even when there is time to make them, and that alone is most of the error.
    let budget_decides = arguments.budget_ms.is_none() && arguments.scene.is_built_in_crowd();
    let mut scene = arguments
        .scene
        .build(stage, budget_decides.then_some(scene::Lod::Off))?;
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
    let mut error = arguments.measure_error.then(ScreenError::default);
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
        if let Some(error) = &mut error {
            error.measure(scene, 1)?;
        }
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
        cpu_limit_ms: stage.budget().cpu_limit().map(milliseconds),
        wall_limit_ms: stage.budget().wall_limit().map(milliseconds),
        cpu_ms: Percentiles::of(&mut cpu),
        wall_ms: Percentiles::of(&mut wall),
        over_budget_share: totals.over_budget_frames as f64 / arguments.frames as f64,
        totals,
        screen_error_px: error.map(|error| Pixels {
            mean: error.mean(),
            p95: error.p95(),
            max: error.max(),
        }),
        jobs_ms,
        last_frame: serde_json::json!({
            "visible": last.visible, "evaluated": last.evaluated, "interpolated": last.interpolated, "shared": last.shared,
            "still": last.still, "demoted": last.demoted, "put_off": last.put_off, "frozen": last.frozen, "tiers": last.tiers,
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
    let limits = [
        ("CPU", summary.cpu_limit_ms),
        ("wall", summary.wall_limit_ms),
    ]
    .into_iter()
    .filter_map(|(name, limit)| Some(format!("{} ms of {name} time", limit?)));
    match limits.collect::<Vec<_>>().join(" and ").as_str() {
        "" => writeln!(out, "\nbudget       none")?,
        limits => writeln!(
            out,
            "\nbudget       {limits}; over it in {:.2}% of frames",
            summary.over_budget_share * 100.0
        )?,
    }
    write!(out, "evaluations  {} a frame", totals.evaluations / frames)?;
    if totals.joints_evaluated > 0 {
        let per_joint = summary.cpu_ms.mean * 1e6 * frames as f64 / totals.joints_evaluated as f64;
        write!(out, "; {per_joint:.1} ns a joint for the whole stage")?;
    }
    // The report counts all that are out of view as frozen too.
    let frozen = last.frozen - (last.registered - last.visible);
    writeln!(
        out,
        "\nlast frame   {} in view: {} shared, {} still, {} demoted, {frozen} below a quarter rate",
        last.visible, last.shared, last.still, last.demoted
    )?;
    writeln!(out, "oldest pose  {:.0} ms", totals.oldest_pose_ms)?;
    if let Some(Pixels { mean, p95, max }) = summary.screen_error_px {
        writeln!(
            out,
            "screen error mean {mean:.3}, p95 {p95:.3}, max {max:.1} pixels of {LINES} lines"
        )?;
    }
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
