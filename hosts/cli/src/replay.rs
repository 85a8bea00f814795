//! `animstage replay`.

use crate::output::{self, milliseconds};
use crate::resources::{self, Limit, Threads, limit};
use crate::{file, scene};
use animstage::jobs::Inline;
use animstage::units::UnitDefinition;
use animstage::{ErrorKind, Replay, Stage};
use animstage_profiling::Percentiles;
use animstage_scenes::{Pacer, STEP, Scene};
use anyhow::{Context, Result};
use serde::Serialize;
use std::fs::File;
use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file that `run --record` or `Stage::start_recording` wrote
    recording: PathBuf,
    /// The model, definition or baked files of its kinds; a recording by `run` needs none, unless its file has moved
    files: Vec<PathBuf>,
    /// A limit on the CPU time of a frame [default: the recorded budget]
    #[arg(long, value_name = "MS|none", value_parser = limit)]
    budget_ms: Option<Limit>,
    /// A limit on the calling thread's time in a frame [default: the recorded budget]
    #[arg(long, value_name = "MS|none", value_parser = limit)]
    wall_ms: Option<Limit>,
    #[command(flatten)]
    threads: Threads,
    /// Sleep between frames to hold 60 Hz, as a game does
    #[arg(long)]
    paced: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary {
    /// The steps that posed instances.
    frames: usize,
    /// The steps that ran the logic alone.
    logic_steps: usize,
    evaluations: u64,
    cpu_ms: Percentiles,
    wall_ms: Percentiles,
    /// By wall time, counted from 1.
    slowest_frame: usize,
    truncated: bool,
    state_digest: String,
}

type Recording = Replay<BufReader<File>>;

pub fn run(arguments: &Arguments) -> Result<()> {
    let name = || arguments.recording.display().to_string();
    let resources::Started {
        executor,
        engine_pool,
        ..
    } = arguments.threads.start();
    let file = BufReader::new(File::open(&arguments.recording).with_context(name)?);
    let mut replay = Replay::new(file, Stage::with_executor(executor)).with_context(name)?;
    replay.set_budget(resources::budget(arguments.budget_ms, arguments.wall_ms));
    let mut scene = offer_definitions(&mut replay, &arguments.files)?;

    let (mut cpu, mut wall, mut logic_steps, mut evaluations, mut pacer) =
        (Vec::new(), Vec::new(), 0, 0, Pacer::default());
    loop {
        (engine_pool.iter())
            .for_each(|pool| (0..4).for_each(|_| pool.spawn_job(crate::pools::short_job)));
        let mut outcome = replay.step();
        if let Some(scene) = scene.as_deref_mut().filter(|_| {
            outcome
                .as_ref()
                .is_err_and(|it| it.kind() == ErrorKind::NotFound)
        }) {
            catch_up(&mut replay, scene)?;
            outcome = replay.step();
        }
        engine_pool.iter().for_each(|pool| pool.wait_for_jobs());
        if !outcome.with_context(name)? {
            break;
        }
        let report = replay.stage().report();
        if report.frame == cpu.len() as u64 {
            logic_steps += 1;
            continue;
        }
        cpu.push(milliseconds(report.cpu));
        wall.push(milliseconds(report.wall));
        evaluations += u64::from(report.evaluated);
        if arguments.paced {
            pacer.wait();
        }
    }
    if replay.is_truncated() {
        eprintln!(
            "warning: {}: the recording was cut short, and was played up to its last whole frame",
            name()
        );
    }
    let summary = Summary {
        frames: cpu.len(),
        logic_steps,
        evaluations,
        slowest_frame: (1..=wall.len())
            .max_by(|a, b| wall[a - 1].total_cmp(&wall[b - 1]))
            .unwrap_or(0),
        cpu_ms: Percentiles::of(&mut cpu),
        wall_ms: Percentiles::of(&mut wall),
        truncated: replay.is_truncated(),
        state_digest: format!("{:016x}", replay.stage().digest()),
    };
    if arguments.json {
        output::print_json(&summary)
    } else {
        print(&summary)
    }
}

/// Returns the scene that `run` recorded, if it made the recording.
fn offer_definitions(replay: &mut Recording, files: &[PathBuf]) -> Result<Option<Box<dyn Scene>>> {
    for path in files {
        let builder = file::load_and_warn(path)?;
        match file::has_extension(path, &["toml"])
            .then(|| UnitDefinition::load_if_unit(path))
            .transpose()?
            .flatten()
        {
            Some(unit) => replay.offer(unit.definition()),
            None => replay.offer(&builder.build()?),
        }
    }
    let Ok(mut flags) = serde_json::from_str::<scene::Arguments>(replay.note()) else {
        return Ok(None);
    };
    flags.file = flags
        .file
        .map(|recorded| files.first().cloned().unwrap_or(recorded));
    let scene = flags
        .build(Stage::with_executor(Arc::new(Inline)), None)
        .context("the recorded scene cannot be built")?;
    offer_kinds(replay, &*scene)?;
    Ok(Some(scene))
}

fn offer_kinds(replay: &mut Recording, scene: &dyn Scene) -> Result<()> {
    Ok((scene.loaded_kinds().into_iter())
        .try_for_each(|kind| scene.stage().definition(kind).map(|it| replay.offer(it)))?)
}

/// Runs the logic of a scene that streams up to where the replay is, for the kinds that it has loaded by then.
fn catch_up(replay: &mut Recording, scene: &mut dyn Scene) -> Result<()> {
    while scene.stage().time() < replay.stage().time() + STEP / 2.0 {
        scene.stream()?;
        scene.prepare(STEP)?;
        scene.advance(STEP)?;
    }
    offer_kinds(replay, scene)
}

fn print(summary: &Summary) -> Result<()> {
    let out = &mut std::io::stdout().lock();
    writeln!(
        out,
        "{} frames and {} steps of the logic alone; every digest matched\n",
        summary.frames, summary.logic_steps
    )?;
    output::print_times(out, [("cpu", &summary.cpu_ms), ("wall", &summary.wall_ms)])?;
    writeln!(out, "\nslowest      frame {}", summary.slowest_frame)?;
    Ok(writeln!(
        out,
        "state        digest {}",
        summary.state_digest
    )?)
}
