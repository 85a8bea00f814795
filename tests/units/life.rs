//! States, firing, construction, growth, death, and their cues.

use crate::common::*;
use crate::support::PricedClock;
use animstage::units::*;
use animstage::{Budget, Instance, Result};
use std::time::Duration;

fn here() -> UnitSnapshot {
    UnitSnapshot::at([0.0; 3], 0.0)
}

fn meshes(units: &Units, unit: Unit) -> Vec<usize> {
    units.appearance(unit).unwrap().meshes().collect()
}

fn state(units: &Units, unit: Unit) -> &str {
    let state = units
        .stage()
        .playback(unit.instance(), None)
        .unwrap()
        .state
        .unwrap();
    units
        .appearance(unit)
        .unwrap()
        .definition()
        .definition()
        .state_name(state)
        .unwrap()
}

#[test]
fn the_attack_clip_is_stretched_and_its_marker_meets_every_shot() -> Result<()> {
    assert!(
        sentry("interval = 1.0", "interval = 1.1")
            .warnings()
            .is_empty()
    );
    let (mut units, quick) = (units(), sentry("interval = 1.0", "interval = 0.6"));
    assert!(
        quick.warnings()[0].starts_with("sentry.toml:24: "),
        "{:?}",
        quick.warnings()
    );
    let (kind, layer) = (
        units.add_kind(&quick, 1)?,
        quick.definition().layer("unit.attack")?,
    );
    let unit = units.bind(kind, 0, 0, &here())?;
    let (shots, mut cues) = ([5, 11, 17, 25, 50], Vec::new());
    for frame in 1..=420_u32 {
        if shots.contains(&frame.div_ceil(6)) {
            units.post(frame.div_ceil(6), [(unit, UnitEvent::Fired(0))])?;
        }
        cues.extend(draw(&mut units, f64::from(frame) / 6.0));
        let playback = units.stage().playback(unit.instance(), Some(layer))?;
        if frame % 6 == 0 && shots.contains(&(frame / 6)) {
            assert_near([playback.time], [0.5]);
        }
        if [240, 420].contains(&frame) {
            assert_eq!(playback.motion, animstage::Motion::Nothing);
        }
    }
    assert_eq!(cues, ["muzzle", "sling"].repeat(5));
    Ok(())
}

#[test]
fn infantry_stands_moves_works_and_comes_out_of_the_fog_in_mid_action() -> Result<()> {
    let soldier = sentry(
        "[sockets]",
        "[states]\ndig.clip = 'wave'\nhop = { clip = 'fall', loop = false }\n[sockets]",
    );
    let (mut units, dig) = (units(), soldier.definition().state("dig")?);
    let kind = units.add_kind(&soldier, 3)?;
    let [walker, digger, corpse] =
        [0, 1, 2].map(|entity| units.bind(kind, entity, 100, &here()).unwrap());
    units.post(
        97,
        [
            (digger, UnitEvent::Started(Some(dig))),
            (corpse, UnitEvent::Died),
        ],
    )?;
    assert!(draw(&mut units, 100.0).is_empty());
    for unit in [digger, corpse] {
        let playback = units.stage().playback(unit.instance(), None)?;
        assert_near([playback.time, playback.fading.into()], [0.3, 0.0]);
    }
    assert_eq!(
        [state(&units, walker), state(&units, digger)],
        ["unit.idle.0", "dig"]
    );
    for (tick, z, expected) in [
        (101, 0.1, "unit.move.0"),
        (102, 0.5, "unit.move.1"),
        (103, 0.5, "unit.idle.0"),
    ] {
        units.sync(tick, [(walker, UnitSnapshot::at([0.0, 0.0, z], 0.0))])?;
        units.update(tick.into())?;
        assert_eq!(state(&units, walker), expected);
    }
    let hop = soldier.definition().state("hop")?;
    units.post(
        104,
        [
            (digger, UnitEvent::Stopped),
            (walker, UnitEvent::Started(Some(hop))),
        ],
    )?;
    assert_eq!(draw(&mut units, 104.0), ["stopped", "started"]);
    assert_eq!(
        [state(&units, walker), state(&units, digger)],
        ["hop", "unit.idle.0"]
    );
    units.update(111.0)?;
    assert_eq!(state(&units, walker), "unit.idle.0");
    Ok(())
}

#[test]
fn the_dead_lie_down_in_a_held_pose() -> Result<()> {
    let mut units = units();
    let kind = units.add_kind(&sentry("", ""), 1)?;
    let unit = units.bind(kind, 0, 0, &here())?;
    units.force_tier(unit, Some(2))?;
    units.post(2, [(unit, UnitEvent::Died)])?;
    for (tick, height, evaluated) in [(0.5, 0.8, 1), (1.0, 0.8, 0), (2.0, 0.15, 1), (3.0, 0.15, 0)]
    {
        assert_eq!(units.update(tick)?.evaluated, evaluated);
        assert_near(
            [units.appearance(unit)?.pose().unwrap().palette()[0].translation()[1]],
            [height],
        );
    }
    Ok(())
}

#[test]
fn a_vehicle_tips_explodes_lies_and_fades_unseen() -> Result<()> {
    let mut units = units();
    let kind = units.add_kind(&machine(TANK)?, 1)?;
    let unit = units.bind(kind, 0, 0, &here())?;
    units.set_hidden([(unit, true)])?;
    units.post(
        10,
        [(unit, UnitEvent::Damaged(0.5)), (unit, UnitEvent::Died)],
    )?;
    units.post(12, [(unit, UnitEvent::Fired(0)), (unit, UnitEvent::Died)])?;
    assert_eq!(draw(&mut units, 10.0), ["damaged", "died"]);
    assert_eq!(units.appearance(unit)?.shader_values().damage, 0.5);
    assert!(draw(&mut units, 13.0).is_empty());
    assert_near(
        [units.appearance(unit)?.transform().rotation[2].abs()],
        [5_f32.to_radians().sin()],
    );
    assert_eq!(meshes(&units, unit), [0, 1, 2, 3, 4]);
    assert_eq!(draw(&mut units, 226.0), ["explosion"]);
    assert_eq!(meshes(&units, unit), [5]);
    assert_near([units.appearance(unit)?.shader_values().opacity], [0.5]);
    assert_eq!(draw(&mut units, 5000.0), ["done"]);
    units.unbind(unit)?;
    assert!(units.appearance(unit).is_err() && units.sync(5001, [(unit, here())]).is_err());
    Ok(())
}

#[test]
fn a_building_rises_swaps_modules_and_collapses() -> Result<()> {
    let tower = machine(
        r#"kind = "building"
        foundation = "hull"
        scaffold = ["hull", "wheel"]
        finished = "hull"
        weapons = { gun.interval = 1, flak.interval = 1 }
        modules = { gun = { meshes = "barrel", weapons = "gun" }, flak = { meshes = "cupola", weapons = "flak" } }
        death.wreck = "wreck""#,
    )?;
    let (mut units, mut snapshot) = (units(), here());
    let kind = units.add_kind(&tower, 1)?;
    snapshot.build_progress = 0.0;
    let unit = units.bind(kind, 0, 0, &snapshot)?;
    for (tick, progress, blend, shown) in [
        (1, 0.1, 0.5, &[0][..]),
        (2, 0.4, 0.25, &[0, 1]),
        (3, 1.0, 1.0, &[0, 2, 3]),
    ] {
        snapshot.build_progress = progress;
        units.sync(tick, [(unit, snapshot)])?;
        assert_eq!(draw(&mut units, tick.into()) == ["built"], tick == 3);
        assert_near(
            [units.appearance(unit)?.shader_values().build_blend],
            [blend],
        );
        assert_eq!(meshes(&units, unit), shown);
    }
    units.set_module(unit, tower.module("flak")?)?;
    units.post(4, [(unit, UnitEvent::Fired(0)), (unit, UnitEvent::Died)])?;
    assert_eq!(
        draw(&mut units, 17.0),
        ["muzzle", "flak", "died", "collapse", "collapse"]
    );
    assert_near(units.appearance(unit)?.transform().scale, [1.0, 0.4, 1.0]);
    assert_eq!(meshes(&units, unit), [0, 2, 4]);
    assert_eq!(
        (draw(&mut units, 239.0), meshes(&units, unit)),
        (vec!["debris".into()], vec![5])
    );
    assert_eq!(draw(&mut units, 341.0), ["done"]);
    Ok(())
}

#[test]
fn a_plant_grows_pulses_and_cues_once_at_each_end() -> Result<()> {
    let (mut units, mut snapshot) = (units(), here());
    let kind = units.add_kind(&machine("kind = 'organic'\nstages = 3")?, 2)?;
    let [unit, found] = [0, 1].map(|entity| units.bind(kind, entity, 10, &snapshot).unwrap());
    units.post(2, [(found, UnitEvent::Grew(0))])?;
    assert_eq!(draw(&mut units, 10.0), ["planted"]);
    units.post(11, [(unit, UnitEvent::Grew(1))])?;
    units.sync(11, [(unit, snapshot)])?;
    assert!(draw(&mut units, 16.0).is_empty());
    assert_near(
        [
            units.appearance(unit)?.shader_values().growth,
            units.appearance(unit)?.transform().scale[1],
        ],
        [0.25, 0.4],
    );
    snapshot.growth_stage = 2;
    units.sync(17, [(unit, snapshot)])?;
    units.post(
        17,
        [(unit, UnitEvent::Grew(2)), (unit, UnitEvent::Started(None))],
    )?;
    assert_eq!(draw(&mut units, 30.0), ["mature", "started"]);
    let largest = |units: &mut Units, from: u32| {
        let scale = |tick: u32| {
            units
                .update(tick.into())
                .map(|_| units.appearance(unit).unwrap().transform().scale[0])
                .unwrap()
        };
        (from..from + 15).map(scale).fold(0.0, f32::max)
    };
    assert_near([largest(&mut units, 30)], [1.04]);
    units.post(45, [(unit, UnitEvent::Stopped)])?;
    assert_near([largest(&mut units, 50)], [1.0]);
    Ok(())
}

#[test]
fn an_order_to_all_breaks_neither_budget_nor_cues() -> Result<()> {
    let run = |budget: Budget, tier| -> Result<_> {
        let (mut units, mut cues) = (units(), Vec::new());
        units.stage_mut().set_budget(budget);
        PricedClock::install(units.stage_mut(), 1000);
        let kinds = [
            units.add_kind(&sentry("", ""), 1000)?,
            units.add_kind(&machine(TANK)?, 1000)?,
        ];
        let all = (0..2000)
            .map(|entity| units.bind(kinds[entity as usize % 2], entity, 0, &here()))
            .collect::<Result<Vec<_>>>()?;
        all.iter()
            .try_for_each(|unit| units.force_tier(*unit, Some(tier)))?;
        for frame in 1..=300_u32 {
            let tick = frame.div_ceil(6);
            let snapshot = UnitSnapshot::at([0.0, 0.0, 0.3 * tick.saturating_sub(10) as f32], 0.0);
            units.sync(tick, all.iter().map(|unit| (*unit, snapshot)))?;
            for (_, event) in [(20, UnitEvent::Fired(0)), (35, UnitEvent::Died)]
                .into_iter()
                .filter(|order| order.0 == tick)
            {
                units.post(tick, all.iter().map(|unit| (*unit, event)))?;
            }
            let report = units.update(f64::from(frame) / 6.0)?;
            assert!(
                !report.grew && (frame == 1 || report.overrun.is_none()),
                "{report:?}"
            );
            cues.extend(units.cues().iter().map(|cue| (frame, cue.entity, cue.name)));
        }
        Ok(cues)
    };
    let (expected, tank) = (run(Budget::Unlimited, 0)?, machine(TANK)?);
    for (name, count) in [("muzzle", 2000), ("died", 2000), ("explosion", 1000)] {
        let name = tank.cue(name)?;
        assert_eq!(expected.iter().filter(|cue| cue.2 == name).count(), count);
    }
    for tier in 0..3 {
        assert!(run(Budget::Cpu(Duration::from_micros(300)), tier)? == expected);
    }
    Ok(())
}

#[test]
fn bad_input_is_refused_and_a_reload_keeps_units_running() -> Result<()> {
    let message = machine(&TANK.replace("\"wheel\"", "\"weel\""))
        .unwrap_err()
        .to_string();
    assert!(
        message.starts_with("machine.toml:8: ") && message.contains("nearest is \"wheel\""),
        "{message}"
    );
    let mut units = units();
    let kind = units.add_kind(&machine(TANK)?, 2)?;
    let [good, bad] = [0, 1].map(|entity| units.bind(kind, entity, 0, &here()).unwrap());
    let moved = |z| UnitSnapshot::at([0.0, 0.0, z], 0.0);
    assert!(
        units
            .sync(1, [(bad, moved(f32::NAN)), (good, moved(1.0))])
            .is_err()
    );
    assert!(
        units
            .post(1, [(bad, UnitEvent::Fired(1)), (good, UnitEvent::Fired(0))])
            .is_err()
    );
    assert!(units.set_module(good, 0).is_err() && units.update(f64::NAN).is_err());
    assert_eq!(draw(&mut units, 1.0).len(), 2);
    assert!(units.update(0.5).is_err());
    units.reload(
        kind,
        &machine("kind = 'vehicle'\nwheels = { joint = 'wheel', radius = 0.25 }")?,
    )?;
    units.update(1.0)?;
    let angles = [good, bad].map(|unit| units.appearance(unit).unwrap().wheel_angles().next());
    assert_eq!(angles, [Some(4.0), Some(0.0)]);
    Ok(())
}

#[test]
fn a_reload_keeps_the_phase_of_a_gait() -> Result<()> {
    let progress = |reloads: bool| -> Result<f32> {
        let mut units = units();
        let kind = units.add_kind(&sentry("", ""), 1)?;
        let unit = units.bind(kind, 0, 0, &here())?;
        for tick in 1..=15 {
            if reloads && tick == 8 {
                units.reload(kind, &sentry("", ""))?;
            }
            units.sync(
                tick,
                [(unit, UnitSnapshot::at([0.0, 0.0, 0.13 * tick as f32], 0.0))],
            )?;
            units.update(tick.into())?;
        }
        Ok(units.stage().playback(unit.instance(), None)?.progress)
    };
    assert_near([progress(true)?], [progress(false)?]);
    Ok(())
}

#[test]
fn an_unbound_unit_leaves_nothing_behind() -> Result<()> {
    let mut units = units();
    let kind = units.add_kind(&machine(TANK)?, 1)?;
    let mut aiming = here();
    aiming.aim = [1.0, 0.0, 0.0];
    let unit = units.bind(kind, 0, 0, &aiming)?;
    units.update(20.0)?;
    units.unbind(unit)?;
    let nobody = Unit::from_instance(Instance::from_bits(0));
    assert!(units.post(21, [(nobody, UnitEvent::Died)]).is_err());
    let heir = units.stage_mut().spawn(kind, [0.0; 3])?;
    units.update(21.0)?;
    let pose = units
        .stage()
        .pose(heir)?
        .expect("with no view, all are seen");
    assert_eq!(pose.palette()[2], animstage::Mat3x4::IDENTITY);
    Ok(())
}
