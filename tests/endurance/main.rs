//! One seeded run mixes streaming, attachments, actions, reloads, rollbacks, a render thread, a stalled
//! executor and caught panics. It must lose no event, double none, and leak nothing.
//! `ANIMSTAGE_ENDURANCE_FRAMES=1000000` runs the long form.
//!
//! The allocator counts the whole process, so this program has one test.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate animstage_node_test;

mod faults;
mod game;
mod renderer;
mod walker;

use animstage::jobs::{Executor, Inline, Pool};
use animstage::*;
use animstage_profiling::{CountingAllocator, live_bytes};
use fastrand::Rng;
use faults::{Fault, FaultyHost};
use game::{Game, MOST_KINDS};
use renderer::Renderer;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};
use std::time::Duration;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const STEP: f64 = 1.0 / 60.0;
/// WebAssembly has no threads, and its panics abort.
const IS_NATIVE: bool = cfg!(not(target_family = "wasm"));

/// How often each thing happened, to show that the run really mixed them.
#[derive(Debug, Default)]
struct Counts {
    events: usize,
    unloads: usize,
    /// The loads that a rollback undid, and then made again.
    repeated_loads: usize,
    reloads: usize,
    rollbacks: usize,
    panics: usize,
    helpers: usize,
    demotions: usize,
}

/// The state that a rollback returns to.
struct Checkpoint {
    frame: usize,
    save: Vec<u8>,
    game: Game,
}

struct Engine {
    stage: Stage,
    game: Game,
    host: Arc<FaultyHost>,
    rng: Rng,
    checkpoint: Option<Checkpoint>,
    /// Whether the last frame ended in a panic.
    has_panicked: bool,
    counts: Counts,
}

impl Engine {
    fn new() -> Result<Self> {
        let host = Arc::new(FaultyHost::default());
        let mut stage = Stage::with_executor(host.clone());
        Ok(Self {
            game: Game::new(&mut stage, host.clone(), 10)?,
            stage,
            host,
            rng: Rng::with_seed(11),
            checkpoint: None,
            has_panicked: false,
            counts: Counts::default(),
        })
    }

    /// Now and then unloads a kind, reloads one, or saves. A save can be restored only while its
    /// kinds are on the stage as they were, so this waits for the rollback. Loading does not wait.
    fn stream(&mut self, frame: usize) -> Result<()> {
        match self.rng.u32(..150) {
            0 if self.game.kinds.len() == MOST_KINDS => {
                self.game.unload_oldest(&mut self.stage)?;
                if self.rng.bool() {
                    self.stage.shrink_to_fit();
                }
                self.counts.unloads += 1;
            }
            1 => {
                let kind = self.game.kinds[self.rng.usize(..self.game.kinds.len())];
                let definition = self.game.definition(self.rng.bool())?;
                self.stage.reload(kind, &definition)?;
                self.counts.reloads += 1;
            }
            2..8 => {
                let (mut save, game) = (Vec::new(), self.game.clone());
                self.stage.save(&mut save);
                self.checkpoint = Some(Checkpoint { frame, save, game });
            }
            _ => {}
        }
        Ok(())
    }

    /// Goes back to `checkpoint`, and runs the frames from there up to `frame` again.
    fn roll_back(&mut self, checkpoint: Checkpoint, frame: usize) -> Result<()> {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        self.stage.save(&mut before);
        self.stage.restore(&checkpoint.save)?;
        for loaded_since in self.game.kinds.range(checkpoint.game.kinds.len()..) {
            self.stage.remove_kind(*loaded_since)?;
            self.counts.repeated_loads += 1;
        }
        self.game = checkpoint.game;
        for frame in checkpoint.frame..frame {
            self.game.play(&mut self.stage)?;
            self.stage.advance(STEP)?;
            self.game.check_events(&self.stage, frame);
        }
        self.stage.save(&mut after);
        // The events that a panic left waiting are part of the logic, and a resimulation has no panic.
        if !self.has_panicked {
            assert_eq!(first_difference(&before, &after)?, None, "on frame {frame}");
        }
        self.counts.rollbacks += 1;
        Ok(())
    }

    /// Now and then changes something that must make no difference to the events.
    fn disturb(&mut self) -> Result<()> {
        let (stage, rng) = (&mut self.stage, &mut self.rng);
        match rng.u32(..200) {
            0 => stage.set_executor(match rng.usize(..4) {
                0 => self.host.clone() as Arc<dyn Executor>,
                1 => Arc::new(Inline),
                workers => Arc::new(Pool::builder().workers(workers).build()),
            }),
            // So small a frame wakes other threads only this way.
            1 => stage.set_naive_scheduling(rng.u8(..3) == 0),
            2 => stage.set_budget(Budget::Cpu(Duration::from_micros(rng.u64(1..200)))),
            3 => stage.set_clock(rng.bool().then(|| self.host.clone() as Arc<dyn Clock>)),
            4..8 if IS_NATIVE => self.host.panic_after(rng.usize(..20)),
            8..14 => {
                let forward = [rng.f32() - 0.5, 0.0, rng.f32() - 0.5];
                let view = View::perspective([0.0; 3], forward, [0.0, 1.0, 0.0], 1.0, 2.0);
                stage.set_views(&[view])?;
                stage.camera_cut();
            }
            _ => {}
        }
        Ok(())
    }

    fn frame(&mut self, frame: usize) -> Result<()> {
        if let Some(checkpoint) = self.checkpoint.take_if(|_| self.rng.u8(..4) == 0) {
            self.roll_back(checkpoint, frame)?;
        }
        if self.checkpoint.is_none() {
            self.stream(frame)?;
        }
        self.disturb()?;
        self.game.play(&mut self.stage)?;

        let report = if self.rng.bool() {
            self.stage.begin_update(STEP)?;
            // The first phase delivers the events, whatever happens in the second.
            self.counts.events += self.game.check_events(&self.stage, frame);
            catch_fault(|| self.stage.finish_update())
        } else {
            // After a panic the frame's events stay expected, since they must come with the next frame.
            let report = catch_fault(|| self.stage.update(STEP));
            if report.is_some() {
                self.counts.events += self.game.check_events(&self.stage, frame);
            }
            report
        };
        self.has_panicked = report.is_none();
        match report.transpose()? {
            Some(report) => {
                self.counts.helpers += report.helpers as usize;
                self.counts.demotions += report.demoted as usize;
            }
            None => self.counts.panics += 1,
        }
        Ok(())
    }
}

/// Returns nothing if the host panicked in `call`. A panic of the stage's own goes on.
fn catch_fault<T>(call: impl FnOnce() -> T) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(value) => Some(value),
        Err(payload) if payload.is::<Fault>() => None,
        Err(payload) => resume_unwind(payload),
    }
}

/// Runs the frames, with a call of `after_frame` after each. Returns the mean bytes held in each fifth of them.
fn run(engine: &mut Engine, frames: usize, mut after_frame: impl FnMut()) -> Result<[u64; 5]> {
    let mut sums = [0; 5];
    for frame in 0..frames {
        engine.frame(frame)?;
        after_frame();
        sums[frame * 5 / frames] += live_bytes() as u64;
    }
    Ok(sums.map(|sum| sum * 5 / frames as u64))
}

#[test]
fn nothing_is_lost_doubled_or_leaked() -> Result<()> {
    let frames: usize = std::env::var("ANIMSTAGE_ENDURANCE_FRAMES")
        .map_or(50_000, |frames| frames.parse().expect("a number of frames"));
    let mut engine = Engine::new()?;
    let (mut renderer, host) = (Renderer::new(engine.stage.snapshots()), engine.host.clone());
    let (mut rng, mut late_tickets) = (Rng::with_seed(12), 0);
    // The renderer misses most frames, and its thread is the only one that ever runs a stalled ticket.
    let mut render = || match rng.u8(..50) {
        0 => late_tickets += host.run_stalled_tickets(),
        1..10 => renderer.draw(),
        _ => {}
    };
    let held = if IS_NATIVE {
        std::thread::scope(|scope| {
            let (sender, finished_frames) = mpsc::sync_channel(16);
            scope.spawn(move || finished_frames.iter().for_each(|()| render()));
            let notify = move || sender.send(()).expect("the render thread has failed");
            run(&mut engine, frames, notify)
        })?
    } else {
        run(&mut engine, frames, render)?
    };

    let (counts, riders) = (engine.counts, renderer.riders);
    println!("{frames} frames: {counts:?}, {riders} riders drawn, {late_tickets} late tickets");
    println!("The mean bytes held in each fifth: {held:?}");
    assert!(counts.events > frames && counts.demotions > 0 && riders > 0);
    assert!(counts.unloads > 0 && counts.reloads > 0 && counts.repeated_loads > 0);
    assert!(!IS_NATIVE || (counts.panics > 0 && counts.helpers > 0 && late_tickets > 0));
    // What is held swings with the pool and with the kinds that happen to be loaded.
    assert!(held[4] <= held[0].max(held[1]) * 11 / 10);
    Ok(())
}
