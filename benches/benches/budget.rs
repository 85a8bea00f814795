//! How tightly a budget holds, paced at 60 Hz with tiers off. A case takes 50 s.

use animstage::jobs::usable_cores;
use animstage::{Budget, Overrun, Tiers};
use animstage_benches::{crowd, is_wanted};
use animstage_scenes::crowd::Crowd;
use animstage_scenes::{Pacer, Scene, Settings};
use anyhow::Result;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const WARM_UP_FRAMES: usize = 120;
const FRAMES: usize = 3000;
/// Frames with no budget, before and after a case, that give its full cost and rate.
const UNBUDGETED_FRAMES: usize = 60;
const FRAMES_BETWEEN_CUTS: usize = 120;

#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    None,
    /// The camera turns to as many instances again, none of which has a pose.
    Cuts,
    BusyThread,
}

#[derive(Default)]
struct Totals {
    frames: f64,
    milliseconds: f64,
    joints: f64,
    over: f64,
    over_by_required: f64,
}

impl Totals {
    fn run(&mut self, scene: &mut Crowd, frames: usize, trouble: Trouble) -> Result<()> {
        let mut pacer = Pacer::default();
        for frame in 1..=frames {
            if trouble == Trouble::Cuts && frame % FRAMES_BETWEEN_CUTS == 0 {
                scene.turn_round();
            }
            pacer.wait();
            let report = scene.frame()?;
            self.frames += 1.0;
            self.milliseconds += report.cpu.as_secs_f64() * 1e3;
            self.joints += report.joints_evaluated as f64;
            self.over += f64::from(report.overrun.is_some());
            self.over_by_required += f64::from(report.overrun == Some(Overrun::Required));
        }
        Ok(())
    }
}

/// With no `budget_ms`, the budget is half of the full cost.
fn case(
    name: &str,
    visible: usize,
    workers: usize,
    budget_ms: Option<f64>,
    trouble: Trouble,
) -> Result<()> {
    let mut settings = Settings::new(visible);
    settings.tiers = Some(Tiers::off());
    if trouble == Trouble::Cuts {
        // The scene then stands half of its crowd in front of the camera, and half behind.
        (settings.instances, settings.visible) = (visible * 2, 0.4);
    }
    let scene = &mut crowd(&settings, workers, Budget::Unlimited)?;
    let (mut full, mut held) = (Totals::default(), Totals::default());
    Totals::default().run(scene, UNBUDGETED_FRAMES, Trouble::None)?;
    full.run(scene, UNBUDGETED_FRAMES, Trouble::None)?;
    let budget_ms = budget_ms.unwrap_or(full.milliseconds / full.frames / 2.0);
    scene
        .stage_mut()
        .set_budget(Budget::Cpu(Duration::from_secs_f64(budget_ms / 1e3)));
    Totals::default().run(scene, WARM_UP_FRAMES, Trouble::None)?;
    held.run(scene, FRAMES, trouble)?;
    scene.stage_mut().set_budget(Budget::Unlimited);
    full.run(scene, UNBUDGETED_FRAMES, Trouble::None)?;
    println!(
        "{name:<26} {budget_ms:9.3} {:6.2}% {:8.2}% {:5.0}% {:9.0}%",
        held.over / held.frames * 100.0,
        held.over_by_required / held.frames * 100.0,
        held.milliseconds / held.frames / budget_ms * 100.0,
        held.joints / held.milliseconds / (full.joints / full.milliseconds) * 100.0,
    );
    Ok(())
}

fn main() -> Result<()> {
    println!(
        "{:<26} budget ms    over  required   used  joints/ms against no budget",
        "case"
    );
    let cores = usable_cores();
    for (name, visible, workers, budget_ms, trouble) in [
        ("10000 at 1 ms", 10_000, cores, Some(1.0), Trouble::None),
        ("10000 at 2 ms", 10_000, cores, Some(2.0), Trouble::None),
        ("100 at half cost", 100, 1, None, Trouble::None),
        ("100, camera cuts", 100, 1, None, Trouble::Cuts),
        ("100, busy thread", 100, 1, None, Trouble::BusyThread),
        (
            "10000, camera cuts",
            10_000,
            cores,
            Some(2.0),
            Trouble::Cuts,
        ),
        (
            "10000, busy thread",
            10_000,
            cores,
            Some(2.0),
            Trouble::BusyThread,
        ),
    ] {
        if is_wanted(name) {
            let is_busy = AtomicBool::new(trouble == Trouble::BusyThread);
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    while is_busy.load(Relaxed) {
                        std::hint::spin_loop();
                    }
                });
                let outcome = case(name, visible, workers, budget_ms, trouble);
                is_busy.store(false, Relaxed);
                outcome
            })?;
        }
    }
    Ok(())
}
