//! What holds after a restore.

use crate::game::*;
use animstage::*;

/// All that a host can see of the next frames. The hero's drawn pose has springs and foot locks, which are cosmetic.
fn future(game: &mut Game, is_posed: bool) -> Vec<impl PartialEq + use<>> {
    let mut frame = |_| {
        game.frame(is_posed);
        let duelists = game
            .host
            .cast
            .iter()
            .filter(|(_, which)| *which == 1 && is_posed);
        let pose = |(instance, _): &(Instance, usize)| {
            let pose = game.stage.pose(*instance).unwrap()?;
            Some((
                pose.joint_matrices()?.to_vec(),
                pose.morph_weights().to_vec(),
            ))
        };
        let poses: Vec<_> = duelists.map(pose).collect();
        (
            poses,
            game.outcome(),
            game.stage.events().to_vec(),
            game.host.cast.clone(),
            saved(&game.stage),
        )
    };
    (0..20).map(&mut frame).collect()
}

#[test]
fn random_play_goes_on_alike_from_any_frame_on_any_stage() -> Result<()> {
    for seed in 0..6 {
        let (mut game, mut rng) = (Game::new(seed, 1), fastrand::Rng::with_seed(seed));
        for round in 0..25 {
            (0..rng.usize(..30)).for_each(|_| game.frame(rng.bool()));
            // Half of the saves have calls that the next step has yet to act on.
            (0..rng.usize(..2)).for_each(|_| _ = game.prepare());
            let (bytes, host, is_posed) = (saved(&game.stage), game.host.clone(), rng.bool());
            let motions = |game: &Game| {
                host.cast
                    .iter()
                    .map(|(it, _)| game.stage.root_motion(*it))
                    .collect::<Vec<_>>()
            };
            let (last_motions, wanted) = (motions(&game), future(&mut game, is_posed));
            for game in [&mut Game::new(0, rng.usize(..200)), &mut game] {
                game.stage.restore(&bytes)?;
                game.host = host.clone();
                assert_eq!(first_difference(&bytes, &saved(&game.stage))?, None);
                assert_eq!(
                    (motions(game), game.stage.events()),
                    (last_motions.clone(), &[][..])
                );
                assert!(saved(&game.stage) == bytes, "seed {seed}, round {round}");
                assert!(
                    future(game, is_posed) == wanted,
                    "seed {seed}, round {round}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_step_with_no_poses_gives_what_a_frame_does_under_any_budget() {
    let (mut posed, mut unposed) = (Game::new(7, 4), Game::new(7, 4));
    posed.stage.set_executor(std::sync::Arc::new(
        jobs::Pool::builder().workers(3).build(),
    ));
    posed
        .stage
        .set_budget(Budget::Cpu(std::time::Duration::from_micros(20)));
    for _ in 0..600 {
        posed.frame(true);
        unposed.frame(false);
        assert!(posed.outcome() == unposed.outcome());
    }
    assert_eq!(
        (unposed.stage.poses().count(), unposed.stage.report().frame),
        (0, 0)
    );
}

#[test]
fn a_rollback_on_every_frame_leaves_springs_and_slow_tiers_alone() -> Result<()> {
    let [plain, rolled] = [false, true].map(|rolls_back| {
        let mut game = Game::new(0, 2);
        let [near, far] =
            [game.kinds[0], game.kinds[1]].map(|kind| game.stage.spawn(kind, [0.0; 3]).unwrap());
        game.stage
            .set_tiers(game.kinds[1], &Tiers::new([Tier::every(4)]).unwrap())
            .unwrap();
        let (mut before, mut drawn) = (Vec::new(), Vec::new());
        for frame in 0..60 {
            if rolls_back && frame > 2 {
                game.stage.restore(&before).unwrap();
                game.stage.advance(STEP).unwrap();
            }
            game.stage
                .set_position(near, [frame as f32 * 0.05, 0.0, 0.0])
                .unwrap();
            game.stage.save(&mut before);
            let report = game.stage.update(STEP).unwrap();
            let palette = |instance| {
                game.stage
                    .pose(instance)
                    .unwrap()
                    .unwrap()
                    .palette()
                    .to_vec()
            };
            drawn.push((report.frame, report.evaluated, palette(near), palette(far)));
        }
        drawn
    });
    assert!(plain == rolled);
    Ok(())
}

#[test]
fn a_load_draws_no_stale_pose_whatever_the_budget() -> Result<()> {
    let mut game = Game::new(0, 1);
    let hero = game.stage.spawn(game.kinds[0], [0.0; 3])?;
    game.stage
        .set_tiers(game.kinds[0], &Tiers::new([Tier::every(30)])?)?;
    game.stage.advance(0.3)?;
    let (bytes, head) = (saved(&game.stage), DEFINITIONS[0].socket("head")?);
    game.stage
        .play_action(hero, DEFINITIONS[0].action("get_up")?, ActionOptions::new())?;
    game.stage.update(0.1)?;
    game.stage
        .set_budget(Budget::Cpu(std::time::Duration::ZERO));
    game.stage.restore(&bytes)?;
    assert!(game.stage.pose(hero)?.unwrap().age() >= 0.0);
    game.stage.update(STEP)?;
    assert!(game.stage.pose(hero)?.unwrap().socket(head)?.translation()[1] > 1.4);
    Ok(())
}

#[test]
fn kinds_are_found_in_any_order_and_others_lose_their_instances() -> Result<()> {
    let (game, mut stage) = (Game::after(3, 100), empty_stage());
    let robot = stage.add_kind(&Definition::load("examples/robot.toml")?, 100)?;
    let stranger = stage.spawn(robot, [0.0; 3])?;
    let kinds = [
        stage.add_kind(&DEFINITIONS[1], 0)?,
        stage.add_kind(&DEFINITIONS[0], 70)?,
    ];
    stage.update(STEP)?;
    stage.restore(&saved(&game.stage))?;
    assert!(!stage.contains(stranger) && stage.digest() == game.stage.digest());
    assert!(
        game.host
            .cast
            .iter()
            .all(|(instance, which)| stage.kind(*instance) == Ok(kinds[1 - which]))
    );
    stage.spawn(robot, [0.0; 3])?;
    assert_eq!(
        stage.update(STEP)?.registered as usize,
        game.host.cast.len() + 1
    );
    Ok(())
}

#[test]
fn one_instance_goes_on_alike_on_a_stage_with_another_clock() -> Result<()> {
    let mut bytes = Vec::new();
    for seed in 0..20 {
        let (mut server, mut client) = (Game::after(seed, 150), Game::new(0, 1));
        let (original, which) = server.host.cast[0];
        client.stage.advance(seed as f64)?;
        let copy = client.stage.spawn(client.kinds[which], [0.0; 3])?;
        server.stage.save_instance(original, &mut bytes)?;
        client.stage.restore_instance(copy, &bytes)?;
        for _ in 0..60 {
            let [theirs, ours] = [(&mut server.stage, original), (&mut client.stage, copy)].map(
                |(stage, instance)| {
                    stage.advance(STEP).unwrap();
                    let events: Vec<_> = stage
                        .events()
                        .iter()
                        .filter(|it| it.instance == instance)
                        .map(|it| it.kind)
                        .collect();
                    (
                        events,
                        stage.describe(instance),
                        stage.root_motion(instance),
                    )
                },
            );
            assert_eq!(theirs, ours, "seed {seed}");
        }
    }
    let mut stage = empty_stage();
    let kind = stage.add_kind(&Definition::load("examples/robot.toml")?, 1)?;
    let robot = stage.spawn(kind, [1.0, 0.0, 2.0])?;
    stage.advance(3.0)?;
    stage.save_instance(robot, &mut bytes)?;
    assert!(bytes.len() <= 160, "{} bytes", bytes.len());
    Ok(())
}

#[test]
fn joints_are_recalled_from_either_save_and_the_stage_is_untouched() -> Result<()> {
    let (mut game, mut alone) = (Game::after(5, 200), Vec::new());
    let ((instance, which), whole, time) =
        (game.host.cast[0], saved(&game.stage), game.stage.time());
    let (socket, mut states) = (
        DEFINITIONS[which].sockets().next().unwrap().0,
        [[JointState::default()]; 2],
    );
    let wanted = game.stage.exact_socket(instance, socket)?;
    game.stage.exact_joints(instance, &[2], &mut states[0])?;
    game.stage.save_instance(instance, &mut alone)?;
    game.stage.update(0.37)?;
    for bytes in [&alone, &whole] {
        let before = saved(&game.stage);
        let mut past = game.stage.recall(bytes, instance)?;
        past.joints(&[2], &mut states[1])?;
        assert_eq!(
            (past.socket(socket)?, states[1], past.time()),
            (wanted, states[0], time)
        );
        assert!(saved(&game.stage) == before);
        _ = game.stage.despawn(instance);
    }
    Ok(())
}

#[test]
fn every_event_has_an_id_of_its_own_that_a_resimulation_repeats() -> Result<()> {
    let (mut game, duelist) = (Game::new(0, 1), &DEFINITIONS[1]);
    let (instance, walk) = (
        game.stage.spawn(game.kinds[1], [0.0; 3])?,
        duelist.model().clip("walk")?,
    );
    duelist
        .layers()
        .try_for_each(|(layer, _)| game.stage.play(instance, Play::looping(walk).layer(layer)))?;
    game.stage.scrub(instance, None, 3.0)?;
    let bytes = saved(&game.stage);
    let mut ids = |steps: u8| {
        game.stage.restore(&bytes).unwrap();
        let mut step = |_| {
            game.stage.advance(2.0 / f64::from(steps)).unwrap();
            game.stage
                .events()
                .iter()
                .map(Event::id)
                .collect::<Vec<_>>()
        };
        (0..steps).flat_map(&mut step).collect::<Vec<_>>()
    };
    let (whole, in_steps) = (ids(1), ids(16));
    assert!(whole.len() >= 14 && whole == in_steps);
    assert_eq!(
        whole.iter().collect::<std::collections::HashSet<_>>().len(),
        whole.len()
    );
    Ok(())
}

#[test]
fn the_first_difference_is_named_just_when_the_digests_differ() -> Result<()> {
    type Change = fn(&mut Stage, Instance, &Definition) -> Result<()>;
    let changes: [(Change, Option<&str>); 7] = [
        (
            |stage, it, _| stage.set_hidden([(it, true)]).and(stage.set_bias(it, 2.0)),
            None,
        ),
        (
            |stage, it, duelist| stage.set(it, duelist.parameter("stance")?, 1),
            Some("instance 65: parameter \"stance\" is 0 in the first save, and 1"),
        ),
        (
            |stage, it, duelist| stage.play(it, Play::state(duelist.state("wave")?)),
            Some("state of layer \"arms\" is \"free\""),
        ),
        (
            |stage, it, duelist| {
                stage
                    .play_action(it, duelist.action("combo")?, ActionOptions::new())
                    .map(drop)
            },
            Some("action of the actions over layer \"base\""),
        ),
        (
            |stage, it, _| stage.set_position(it, [1.0; 3]),
            Some("instance 65: its position"),
        ),
        (
            |stage, it, _| stage.despawn(it),
            Some("instance 65: its existence"),
        ),
        (|stage, _, _| stage.advance(0.5), Some("the clock is 0.0")),
    ];
    for (change, wanted) in changes {
        let mut games = [Game::new(0, 4), Game::new(0, 4)];
        let [_, last] = games
            .each_mut()
            .map(|game| [(); 2].map(|()| game.stage.spawn(game.kinds[1], [0.0; 3]).unwrap())[1]);
        change(&mut games[1].stage, last, &DEFINITIONS[1])?;
        let found = first_difference(&saved(&games[0].stage), &saved(&games[1].stage))?
            .map(|it| it.to_string());
        assert_eq!(
            games[0].stage.digest() == games[1].stage.digest(),
            wanted.is_none()
        );
        assert!(
            found.is_some() == wanted.is_some()
                && found
                    .iter()
                    .zip(wanted)
                    .all(|(found, wanted)| found.contains(wanted)),
            "{found:?}"
        );
    }
    Ok(())
}

#[test]
fn a_kind_that_had_no_room_gives_the_same_handles_again() -> Result<()> {
    let mut shrunk = Game::new(0, 4);
    shrunk.stage.shrink_to_fit();
    for mut game in [Game::new(0, 0), shrunk] {
        let before = saved(&game.stage);
        let spawn = |game: &mut Game, order: [usize; 2]| {
            order.map(|which| game.stage.spawn(game.kinds[which], [0.0; 3]).unwrap())
        };
        let first = spawn(&mut game, [0, 1]);
        game.stage.restore(&before)?;
        let swapped = spawn(&mut game, [1, 0]);
        assert_eq!(swapped.map(Instance::index), first.map(Instance::index));
        game.stage.restore(&before)?;
        assert_eq!(spawn(&mut game, [0, 1]), first);
    }
    Ok(())
}

#[test]
fn peers_give_an_event_the_same_id() {
    let ids = || {
        let mut game = Game::after(3, 50);
        game.stage.advance(2.0).unwrap();
        game.stage
            .events()
            .iter()
            .map(Event::id)
            .collect::<Vec<_>>()
    };
    assert!(!ids().is_empty() && ids() == ids());
}

#[test]
fn a_sent_value_that_a_step_with_no_poses_refuses_is_in_the_next_report() -> Result<()> {
    let Game {
        mut stage, kinds, ..
    } = Game::new(0, 1);
    let speed = stage.definition(kinds[1])?.parameter("speed")?;
    let instance = stage.spawn(kinds[1], [0.0; 3])?;
    stage.sender(1)?.set(instance, speed, 1.0)?;
    stage.despawn(instance)?;
    stage.advance(0.1)?;
    assert_eq!(stage.update(0.1)?.refused, 1);
    assert_eq!(stage.update(0.1)?.refused, 0);
    Ok(())
}
