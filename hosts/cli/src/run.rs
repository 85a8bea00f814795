//! `animstage run`.

use crate::output::{self, milliseconds};
use crate::resources::{self, Limit, Threads, limit};
use crate::scene;
use animstage::{Budget, FrameReport, Overrun, Stage};
use animstage_profiling::{Percentiles, allocations, frame_mark};
use animstage_scenes::{Checkpoint, LINES, Pacer, Rollback, STEP, Scene, ScreenError};
use anyhow::{Context, Result};
use fnv::FnvHasher;
use serde::Serialize;
use std::fs::File;
use std::hash::Hasher;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const WARM_UP_FRAMES: u64 = 120;

/// In the crowd this limits wall time, so that more cores give more poses. Elsewhere it limits CPU time.
const DEFAULT_LIMIT: Duration = Duration::from_millis(2);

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
    #[command(flatten)]
    threads: Threads,
    /// Before every frame, restore the state of N frames ago and simulate forward again
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u16).range(..=600))]
    rollback: u16,
    /// Write the stage's inputs to a file, for `animstage replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Write a save after the last frame, for `animstage diff`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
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

impl Arguments {
    fn budget(&self) -> Budget {
        let own = if self.scene.is_crowd() {
            Budget::Wall
        } else {
            Budget::Cpu
        };
        resources::budget(self.budget_ms, self.wall_ms).unwrap_or(own(DEFAULT_LIMIT))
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
    /// Threads that did not start, or that run unpinned.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pool_warnings: Vec<String>,
    /// The CPU limit, or else the wall limit.
    budget_ms: Option<f64>,
    cpu_limit_ms: Option<f64>,
    wall_limit_ms: Option<f64>,
    cpu_ms: Percentiles,
    wall_ms: Percentiles,
    over_budget_share: f64,
    /// Of saving, restoring and resimulating, with the host's own simulation.
    #[serde(skip_serializing_if = "Option::is_none")]
    rollback_ms: Option<Percentiles>,
    state_digest: String,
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
    let threads = arguments.threads.start();
    let mut stage = Stage::with_executor(threads.executor.clone());
    stage.set_budget(arguments.budget());
    // Tiers hold far poses even when there is time to make them, and that alone is most of the error.
    let budget_decides = arguments.budget_ms.is_none() && arguments.scene.is_built_in_crowd();
    let mut scene = arguments
        .scene
        .build(stage, budget_decides.then_some(scene::Lod::Off))?;
    if let Some(path) = &arguments.record {
        let file = File::create(path).with_context(|| path.display().to_string())?;
        scene
            .stage_mut()
            .start_recording(file, &serde_json::to_string(&arguments.scene)?)?;
    }
    let summary = measure(arguments, &mut *scene, &threads)?;
    if let Some(path) = &arguments.record {
        scene
            .stage_mut()
            .stop_recording()
            .with_context(|| path.display().to_string())?;
    }
    if let Some(path) = &arguments.save {
        let mut last = Checkpoint::default();
        scene.save(&mut last);
        std::fs::write(path, last.bytes()).with_context(|| path.display().to_string())?;
    }
    if arguments.json {
        output::print_json(&summary)
    } else {
        print(&summary, scene.stage().report())
    }
}

fn measure(
    arguments: &Arguments,
    scene: &mut dyn Scene,
    threads: &resources::Started,
) -> Result<Summary> {
    let engine_pool = threads.engine_pool.as_deref();
    let progress = output::progress(WARM_UP_FRAMES + arguments.frames)?;
    let (mut totals, mut digest, mut pacer) =
        (Totals::default(), FnvHasher::default(), Pacer::default());
    let (mut cpu, mut wall, mut rolling_back) = (Vec::new(), Vec::new(), Vec::new());
    let mut rollback = Rollback::new(arguments.rollback.into());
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
        let (allocated_before, start) = (allocations(), Instant::now());
        rollback.resimulate(scene)?;
        let rolled_back = start.elapsed();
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
        rolling_back.push(milliseconds(rolled_back));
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
        workers: threads.executor.threads() + 1,
        pool_warnings: threads.warnings.clone(),
        budget_ms: stage.budget().limit().map(milliseconds),
        cpu_limit_ms: stage.budget().cpu_limit().map(milliseconds),
        wall_limit_ms: stage.budget().wall_limit().map(milliseconds),
        cpu_ms: Percentiles::of(&mut cpu),
        wall_ms: Percentiles::of(&mut wall),
        over_budget_share: totals.over_budget_frames as f64 / arguments.frames as f64,
        rollback_ms: (arguments.rollback > 0).then(|| Percentiles::of(&mut rolling_back)),
        state_digest: format!("{:016x}", scene.digest()),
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
    let rollback = summary.rollback_ms.iter().map(|times| ("rollback", times));
    output::print_times(
        out,
        [("cpu", &summary.cpu_ms), ("wall", &summary.wall_ms)]
            .into_iter()
            .chain(rollback),
    )?;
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
    writeln!(out, "state        digest {}", summary.state_digest)?;
    write!(out, "allocations  {}", totals.allocations)?;
    if totals.streaming_allocations > 0 {
        let streamed = totals.streaming_allocations;
        write!(out, " in frames; {streamed} in streaming between them")?;
    }
    Ok(writeln!(out)?)
}
