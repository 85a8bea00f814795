//! The budget predicts the cost of the work that runs, however uneven the costs or coarse the clock.

use crate::support::*;
use animstage::*;

/// Instances in a row away from the camera, under a budget of 2 ms.
fn queue(count: usize) -> (Scene, Vec<Instance>) {
    let model = dot([timer("run", 100.0, &[]), timer("walk", 100.0, &[])]);
    let mut scene = Scene::of(&model, count).tiers([Tier::every(1)]);
    scene.budget(2000);
    let all = scene.spawn_queue("run", count);
    (scene, all)
}

#[test]
fn a_forced_tier_is_priced_as_it_runs_in_a_fade() {
    let (scene, all) = queue(400);
    let mut scene = scene.tiers([Tier::every(1).within(1000.0), Tier::every(4)]);
    scene.inject_cost(10);
    for instance in &all {
        scene.stage.force_tier(*instance, Some(1)).unwrap();
    }
    scene.run(60, FRAME);
    for instance in &all {
        scene.play(*instance, Play::looping(scene.clip("walk")).fade(10.0));
    }
    // The forced tier takes half of the budget, and the tier above it would take twice the budget.
    let mut evaluated = 0;
    for _ in 0..60 {
        let report = scene.step(FRAME);
        assert_eq!(
            (report.tiers[1], report.demoted, report.put_off),
            (400, 0, 0)
        );
        evaluated += report.evaluated;
    }
    assert_eq!(evaluated, 60 * 100);
}

#[test]
fn a_pose_that_exceeds_the_budget_leaves_the_budget_to_the_others() {
    for place in [0, 20, 500] {
        let (mut scene, all) = queue(1000);
        let clock = PricedClock::install(&mut scene.stage, 10_000);
        clock.set_cost(all[place], 3_000_000);
        scene.run(120, FRAME);
        clock.take_posed();
        scene.run(300, FRAME);
        let cheap_poses = clock
            .take_posed()
            .iter()
            .filter(|it| **it != all[place])
            .count();
        let used = cheap_poses as f64 * 10.0 / (300.0 * 2000.0);
        assert!(
            used > 0.65,
            "with the costly pose at {place}, the others use {used}"
        );
    }
}

/// Means over many frames.
#[derive(Debug, Default)]
struct Rates {
    evaluated: f64,
    demoted: f64,
    put_off: f64,
    nearest_posed: f64,
}

fn rates_with_tick(nanos: u64) -> Rates {
    const FRAMES: u32 = 240;
    let (mut scene, all) = queue(5000);
    let clock = PricedClock::install(&mut scene.stage, 1000);
    clock.set_tick(nanos);
    let (mut rates, mut rng) = (Rates::default(), fastrand::Rng::with_seed(1));
    for frame in 0..2 * FRAMES {
        // A real frame starts anywhere within a tick.
        clock.wait(rng.u64(14_000_000..15_000_000));
        let (report, posed) = (scene.step(FRAME), clock.take_posed());
        if frame >= FRAMES {
            let mean = |count: u32| f64::from(count) / f64::from(FRAMES);
            rates.evaluated += mean(report.evaluated);
            rates.demoted += mean(report.demoted);
            rates.put_off += mean(report.put_off);
            rates.nearest_posed += mean(posed.contains(&all[0]).into());
        }
    }
    rates
}

#[test]
fn a_coarse_clock_gives_the_rates_of_a_fine_one() {
    let fine = rates_with_tick(1);
    for tick in [100_000, 1_000_000] {
        let coarse = rates_with_tick(tick);
        println!("with a tick of {tick} ns: {coarse:?}, against {fine:?}");
        assert_near(coarse.evaluated, fine.evaluated, 0.2 * fine.evaluated);
        assert_near(coarse.demoted, fine.demoted, 0.1 * fine.demoted);
        assert_near(coarse.put_off, fine.put_off, 0.15 * fine.evaluated);
        assert_near(coarse.nearest_posed, fine.nearest_posed, 0.05);
    }
}

/// What each of 1,000 frames truly takes, as a fraction of its budget.
fn true_spending(scene: &mut Scene, clock: &PricedClock, rng: &mut fastrand::Rng) -> Vec<f64> {
    let limit = scene.stage.budget().limit().unwrap().as_nanos() as f64;
    let frame = |_| {
        clock.wait(rng.u64(14_000_000..15_000_000));
        let before = clock.true_time();
        scene.step(FRAME);
        clock.take_posed();
        (clock.true_time() - before) as f64 / limit
    };
    (0..1000).map(frame).collect()
}

#[test]
fn the_budget_holds_in_true_time_with_a_browsers_timer() {
    let mut faults = Vec::new();
    // The tick and the budget are in microseconds. The last number is how many frames may overrun
    // while the stage learns that the machine has become half as fast.
    for (tick, budget, most_late) in [
        (100, 500, 30),
        (100, 2000, 5),
        (1000, 500, 60),
        (1000, 2000, 30),
        (1000, 4000, 30),
    ] {
        let (mut scene, all) = queue(1000);
        scene.budget(budget);
        let clock = PricedClock::install(&mut scene.stage, 0);
        clock.set_tick(tick * 1000);
        let mut rng = fastrand::Rng::with_seed(1);
        for cost in [5000, 10_000] {
            all.iter().for_each(|it| clock.set_cost(*it, cost));
            let spent = true_spending(&mut scene, &clock, &mut rng);
            let overruns = |frames: &[f64]| frames.iter().filter(|it| **it > 1.0).count();
            let (learning, settled) = spent.split_at(200);
            let (late, over) = (overruns(learning), overruns(settled));
            let mean = settled.iter().sum::<f64>() / settled.len() as f64;
            let case = format!(
                "tick {tick} µs, budget {budget} µs, pose {cost} ns: \
                 {late} over while learning, then {over}, and {mean:.2} of the budget used"
            );
            println!("{case}");
            if late > most_late || over > settled.len() / 100 || mean < 0.7 {
                faults.push(case);
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn an_injected_clock_gives_each_instance_its_exact_cost() {
    let (mut scene, all) = queue(20);
    let clock = PricedClock::install(&mut scene.stage, 0);
    for (instance, micros) in all.iter().zip(1..) {
        clock.set_cost(*instance, micros * 1000);
    }
    scene.run(60, FRAME);
    for (instance, micros) in all.iter().zip(1..) {
        assert_near(
            scene.report(*instance).last_cost.as_secs_f64() * 1e6,
            micros,
            0.01,
        );
    }
}
