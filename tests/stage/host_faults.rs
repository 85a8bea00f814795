//! A panic in the host's clock or executor loses no event and no pose.

use crate::support::*;
use animstage::jobs::{Executor, Ticket};
use animstage::*;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Every instance has an event in each step of this length.
const STEP: f64 = 0.1;

/// The payload of the host's panic.
struct Fault;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Now,
    Posed,
    Threads,
    Spawn,
}

/// A clock and executor that panics in one of its methods. It runs tickets on `pool`.
struct Host {
    faulty: Call,
    pool: Arc<dyn Executor>,
    plan: Mutex<Plan>,
}

#[derive(Default)]
struct Plan {
    calls: usize,
    failing: Range<usize>,
}

impl Host {
    fn called(&self, call: Call) {
        if call != self.faulty {
            return;
        }
        let mut plan = self.plan.lock().unwrap();
        let fails = plan.failing.contains(&plan.calls);
        plan.calls += 1;
        drop(plan);
        if fails {
            // Unlike `panic!`, this prints nothing.
            resume_unwind(Box::new(Fault));
        }
    }

    /// Makes the `failing` calls from now on panic, and returns the calls made under the last plan.
    fn fail(&self, failing: Range<usize>) -> usize {
        std::mem::replace(&mut *self.plan.lock().unwrap(), Plan { calls: 0, failing }).calls
    }
}

impl Clock for Host {
    fn now(&self) -> Duration {
        self.called(Call::Now);
        Duration::ZERO
    }

    fn posed(&self, _: Instance) {
        self.called(Call::Posed);
    }
}

impl Executor for Host {
    fn threads(&self) -> usize {
        self.called(Call::Threads);
        1
    }

    fn spawn(&self, ticket: Ticket) {
        self.called(Call::Spawn);
        self.pool.spawn(ticket);
    }
}

/// Half of the instances are held, so a pose that a faulty frame lost would never be made again.
fn scene() -> (Scene, Vec<Instance>) {
    let events = [("left", 0.05), ("right", 0.15)];
    let mut wave = ramp("wave", 0.2, 5.0, 6.0);
    wave.event("up", 0.05).event("down", 0.15);
    let mut scene = Scene::of(&dot([timer("run", 0.2, &events), wave]), 32)
        .tiers([Tier::every(1).from_significance(0.5), Tier::held()]);
    let all: Vec<_> = (0..20)
        .map(|_| scene.spawn_looping("run", ORIGIN))
        .collect();
    for instance in all.iter().step_by(2) {
        scene.stage.force_tier(*instance, Some(1)).unwrap();
    }
    (scene, all)
}

/// Two stages give their instances different handles, so events name them by order of spawning.
fn events(scene: &Scene, all: &[Instance]) -> Vec<(Option<usize>, String, f64)> {
    let describe = |event: &Event| {
        let instance = all.iter().position(|it| *it == event.instance);
        (instance, scene.names(&[*event]), event.time)
    };
    scene.stage.events().iter().map(describe).collect()
}

/// Makes the `failing` calls panic for a number of `frames`, and compares the results with those of a
/// stage without faults. Returns whether any call panicked.
fn survives(faulty: Call, failing: Range<usize>, frames: usize, workers: usize) -> bool {
    println!("{faulty:?} fails on calls {failing:?} of {frames} frames, with {workers} workers");
    let host = Arc::new(Host {
        faulty,
        pool: executor(workers),
        plan: Mutex::default(),
    });
    let ((mut scene, mut all), (mut twin, mut twins)) = (scene(), scene());
    scene.stage.set_executor(host.clone());
    // This makes even a small frame ask the executor for help.
    scene.stage.set_naive_scheduling(true);
    if matches!(faulty, Call::Now | Call::Posed) {
        scene.stage.set_clock(Some(host.clone()));
    }
    for (scene, all) in [(&mut scene, &mut all), (&mut twin, &mut twins)] {
        scene.run(2, STEP);
        for instance in &all[..10] {
            scene.play(*instance, Play::looping(scene.clip("wave")));
        }
        all.push(scene.spawn_looping("run", ORIGIN));
        scene.stage.scrub(all[15], None, 0.1).unwrap();
    }

    let (mut deferred, mut has_panicked) = (Vec::new(), false);
    for frame in 0..frames + 2 {
        host.fail(if frame < frames {
            failing.clone()
        } else {
            0..0
        });
        let outcome = catch_unwind(AssertUnwindSafe(|| scene.step(STEP)));
        let calls = host.fail(0..0);
        let wanted = twin.step(STEP);
        deferred.extend(events(&twin, &twins));
        assert_eq!(scene.stage.time(), twin.stage.time());
        assert_eq!(outcome.is_err(), frame < frames && calls > failing.start);
        match outcome {
            Err(payload) => {
                assert!(payload.is::<Fault>(), "the stage raised a panic of its own");
                assert_eq!(scene.stage.events(), []);
                has_panicked = true;
            }
            Ok(report) => {
                assert_eq!(
                    (report.frame, report.visible),
                    (wanted.frame, wanted.visible)
                );
                assert!(!deferred.is_empty());
                assert_eq!(events(&scene, &all), std::mem::take(&mut deferred));
                for (instance, other) in all.iter().zip(&twins) {
                    // A held pose may have been made a frame later, but of the same clip.
                    let is_held = twin.report(*other).tier == 1;
                    assert_near(
                        scene.x(*instance),
                        twin.x(*other),
                        if is_held { 1.0 } else { 0.0 },
                    );
                }
            }
        }
    }
    has_panicked
}

/// Each call of a frame panics in turn: first alone, and then with all later calls for two frames.
#[test]
#[cfg_attr(target_family = "wasm", ignore = "panics abort")]
fn a_panic_in_any_call_to_the_clock_or_the_executor_loses_nothing() {
    for faulty in [Call::Now, Call::Posed, Call::Threads, Call::Spawn] {
        let has_call = |call: &usize| {
            survives(faulty, *call..*call + 1, 1, 1) && survives(faulty, *call..usize::MAX, 2, 1)
        };
        assert!(
            (0..200).take_while(has_call).count() > 0,
            "{faulty:?} was never called"
        );
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "panics abort")]
fn a_clock_that_panics_among_workers_loses_nothing() {
    for call in 0..10 {
        assert!(survives(Call::Posed, call..usize::MAX, 2, 2));
    }
}
