//! How tightly a budget holds and how many poses it buys, paced at 60 Hz with tiers off. A case takes a minute.

use animstage::jobs::usable_cores;
use animstage::{Budget, FrameReport, Overrun, Stage, Tiers};
use animstage_benches::{Characters, Rival, StageRival, crowd, is_wanted, stage};
use animstage_scenes::crowd::Crowd;
use animstage_scenes::town::Town;
use animstage_scenes::{Pacer, Scene, Settings};
use anyhow::Result;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

const ROUNDS: usize = 5;
/// The frames of a round: with no budget, to give the full cost and rate; then uncounted; then counted.
const UNBUDGETED_FRAMES: usize = 60;
const WARM_UP_FRAMES: usize = 60;
const FRAMES: usize = 360;
/// The frames of a round in which a bare loop shows the machine's own noise.
const BARE_FRAMES: usize = 180;
const FRAMES_BETWEEN_CUTS: usize = 120;

#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    None,
    /// The camera turns to as many instances again, none of which has a pose.
    Cuts,
    BusyThread,
}

#[derive(Clone, Copy)]
enum Cast {
    /// So many of the built-in character are in view.
    Crowd(usize),
    /// The town, with so many characters of 100 kinds.
    Town(usize),
    /// So many benchmark rigs of so many kinds, which blend two clips.
    Rigs(usize, usize),
}

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    cast: Cast,
    workers: usize,
    /// With none, the budget is half of the full cost.
    budget_ms: Option<f64>,
    trouble: Trouble,
}

enum Host {
    Crowd(Box<Crowd>),
    Town(Box<Town>),
    Rigs(Box<StageRival>),
}

impl Host {
    fn new(case: Case) -> Result<Self> {
        let (Cast::Crowd(visible) | Cast::Town(visible) | Cast::Rigs(visible, _)) = case.cast;
        let mut settings = Settings::new(visible);
        settings.tiers = Some(Tiers::off());
        if case.trouble == Trouble::Cuts {
            // The scene then stands half of its crowd in front of the camera, and half behind.
            settings.instances = visible * 2;
            settings.visible = 0.4;
        }
        Ok(match case.cast {
            Cast::Crowd(_) => {
                Self::Crowd(crowd(&settings, case.workers, Budget::Unlimited)?.into())
            }
            Cast::Town(_) => {
                Self::Town(Town::new(stage(case.workers, Budget::Unlimited), &settings)?.into())
            }
            Cast::Rigs(count, kinds) => {
                Self::Rigs(StageRival::new(&Characters::load()?.cast(count, kinds)?)?.into())
            }
        })
    }

    fn stage(&mut self) -> &mut Stage {
        match self {
            Self::Crowd(crowd) => crowd.stage_mut(),
            Self::Town(town) => town.stage_mut(),
            Self::Rigs(rigs) => rigs.stage(),
        }
    }

    fn frame(&mut self) -> Result<FrameReport> {
        Ok(match self {
            Self::Crowd(crowd) => crowd.frame()?,
            Self::Town(town) => town.frame()?,
            Self::Rigs(rigs) => {
                rigs.frame();
                *rigs.stage().report()
            }
        })
    }
}

/// How many of so many paced `frames` the machine alone takes past `limit`, when each only spins
/// until 85% of it.
fn bare_overruns(limit: Duration, frames: usize) -> usize {
    let mut pacer = Pacer::default();
    let overruns = |_: &usize| {
        pacer.wait();
        let (start, mut elapsed) = (Instant::now(), Duration::ZERO);
        while elapsed < limit.mul_f64(0.85) {
            elapsed = start.elapsed();
        }
        elapsed > limit
    };
    (0..frames).filter(overruns).count()
}

/// Sums over frames.
#[derive(Default)]
struct Totals {
    frames: f64,
    milliseconds: f64,
    poses: f64,
    over: f64,
    over_by_required: f64,
}

impl Totals {
    fn run(&mut self, host: &mut Host, frames: usize, trouble: Trouble) -> Result<()> {
        let mut pacer = Pacer::default();
        for frame in 1..=frames {
            if let Host::Crowd(crowd) = host
                && trouble == Trouble::Cuts
                && frame % FRAMES_BETWEEN_CUTS == 0
            {
                crowd.turn_round();
            }
            pacer.wait();
            let report = host.frame()?;
            self.frames += 1.0;
            self.milliseconds += report.cpu.as_secs_f64() * 1e3;
            self.poses += f64::from(report.evaluated);
            self.over += f64::from(report.overrun.is_some());
            self.over_by_required += f64::from(report.overrun == Some(Overrun::Required));
        }
        Ok(())
    }
}

/// The machine's speed drifts, so each round measures the full cost again.
fn hold(case: Case) -> Result<()> {
    let host = &mut Host::new(case)?;
    let (mut full, mut held, mut allowed) = (Totals::default(), Totals::default(), 0.0);
    Totals::default().run(host, WARM_UP_FRAMES, Trouble::None)?;
    let mut bare = 0;
    for _ in 0..ROUNDS {
        host.stage().set_budget(Budget::Unlimited);
        let before = full.milliseconds;
        full.run(host, UNBUDGETED_FRAMES, Trouble::None)?;
        let full_ms = (full.milliseconds - before) / UNBUDGETED_FRAMES as f64;
        let budget_ms = case.budget_ms.unwrap_or(full_ms / 2.0);
        let limit = Duration::from_secs_f64(budget_ms / 1e3);
        host.stage().set_budget(Budget::Cpu(limit));
        Totals::default().run(host, WARM_UP_FRAMES, Trouble::None)?;
        held.run(host, FRAMES, case.trouble)?;
        allowed += budget_ms * FRAMES as f64;
        bare += bare_overruns(limit, BARE_FRAMES);
    }
    println!(
        "{:<26} {:9.3} {:6.2}% {:8.2}% {:5.0}% {:12.0}% {:14.2}%",
        case.name,
        allowed / held.frames,
        held.over / held.frames * 100.0,
        held.over_by_required / held.frames * 100.0,
        held.milliseconds / allowed * 100.0,
        held.poses / held.frames / (full.poses / full.frames) * 100.0,
        bare as f64 / (ROUNDS * BARE_FRAMES) as f64 * 100.0,
    );
    Ok(())
}

/// Prints the poses that one worker and two buy under a wall limit, in alternate rounds.
fn compare_workers(name: &str, wall_ms: f64) -> Result<()> {
    let mut settings = Settings::new(10_000);
    settings.tiers = Some(Tiers::off());
    let budget = Budget::Wall(Duration::from_secs_f64(wall_ms / 1e3));
    let side = |workers| {
        let host = Host::Crowd(crowd(&settings, workers, budget)?.into());
        anyhow::Ok((host, Totals::default()))
    };
    let mut sides = [side(1)?, side(2)?];
    for _ in 0..2 * ROUNDS {
        for (host, totals) in &mut sides {
            Totals::default().run(host, WARM_UP_FRAMES / 2, Trouble::None)?;
            totals.run(host, FRAMES / 4, Trouble::None)?;
        }
    }
    let [one, two] = sides
        .each_ref()
        .map(|(_, totals)| totals.poses / totals.frames);
    let over = sides.map(|(_, totals)| totals.over / totals.frames * 100.0);
    println!(
        "{name}: {one:.0} poses a frame with one worker and {two:.0} with two, {:.2} times as many; \
         {:.2}% and {:.2}% of frames over",
        two / one,
        over[0],
        over[1],
    );
    Ok(())
}

fn main() -> Result<()> {
    println!(
        "{:<26} budget ms    over  required   used  poses bought  bare loop over",
        "case"
    );
    let small = |name, cast, trouble| Case {
        name,
        cast,
        workers: 1,
        budget_ms: None,
        trouble,
    };
    let large = |name, budget_ms, trouble| Case {
        name,
        cast: Cast::Crowd(10_000),
        workers: usable_cores(),
        budget_ms: Some(budget_ms),
        trouble,
    };
    let cases = [
        small("100 rigs at half cost", Cast::Rigs(100, 1), Trouble::None),
        small(
            "300 of 100 kinds at half",
            Cast::Rigs(300, 100),
            Trouble::None,
        ),
        small("1000 rigs at half cost", Cast::Rigs(1000, 1), Trouble::None),
        Case {
            budget_ms: Some(0.1),
            ..small("100 rigs at 0.1 ms", Cast::Rigs(100, 1), Trouble::None)
        },
        small("crowd of 100 at half cost", Cast::Crowd(100), Trouble::None),
        small("town at half cost", Cast::Town(300), Trouble::None),
        large("10000 at 1 ms", 1.0, Trouble::None),
        large("10000 at 2 ms", 2.0, Trouble::None),
        large("10000, camera cuts", 2.0, Trouble::Cuts),
        large("10000, busy thread", 2.0, Trouble::BusyThread),
    ];
    for case in cases.into_iter().filter(|case| is_wanted(case.name)) {
        let is_busy = AtomicBool::new(case.trouble == Trouble::BusyThread);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while is_busy.load(Relaxed) {
                    std::hint::spin_loop();
                }
            });
            let outcome = hold(case);
            is_busy.store(false, Relaxed);
            outcome
        })?;
    }
    for (name, wall_ms) in [("2 ms of wall time", 2.0), ("4 ms of wall time", 4.0)] {
        if is_wanted(name) {
            compare_workers(name, wall_ms)?;
        }
    }
    Ok(())
}
