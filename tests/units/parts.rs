//! Wheels, turrets, recoil, suspension and banking.

use crate::common::*;
use animstage::units::*;
use animstage::{Mat3x4, Result};
use std::f32::consts::{FRAC_PI_2, PI, TAU};

fn joint(units: &Units, unit: Unit, joint: usize) -> Mat3x4 {
    units
        .appearance(unit)
        .unwrap()
        .pose()
        .unwrap()
        .joint_matrices()
        .unwrap()[joint]
}

fn aiming(yaw: f32) -> UnitSnapshot {
    let mut snapshot = UnitSnapshot::at([0.0; 3], 0.0);
    snapshot.aim = [yaw.sin(), 0.0, yaw.cos()];
    snapshot
}

#[test]
fn a_wheel_turns_by_distance_over_radius_at_every_tier_and_frame_rate() -> Result<()> {
    // Ahead along +x for five seconds, then in reverse.
    let distance = |tick: f64| 0.25 * tick.min(100.0 - tick);
    let at = |tick: u32| UnitSnapshot::at([distance(tick.into()) as f32, 0.0, 0.0], FRAC_PI_2);
    for (tier, frame_rate) in (0..4).flat_map(|tier| [3, 10, 24, 60, 144].map(|rate| (tier, rate)))
    {
        let mut units = units();
        let kind = units.add_kind(&machine(TANK)?, 1)?;
        let unit = units.bind(kind, 0, 0, &at(0))?;
        units.force_tier(unit, Some(tier))?;
        units.set_hidden([(unit, tier == 3)])?;
        for frame in 1..=8 * frame_rate {
            let tick = f64::from(frame * 10) / f64::from(frame_rate);
            // Each frame sends every tick so far again, and the repeats must change nothing.
            (1..=tick.ceil() as u32).try_for_each(|tick| units.sync(tick, [(unit, at(tick))]))?;
            assert_eq!(units.update(tick)?.tiers[tier], 1);
            let view = units.appearance(unit)?;
            let angle = view.wheel_angles().next().unwrap();
            assert!(
                (angle - distance(tick) / 0.5).abs() < 1e-4,
                "{angle} at {tick}, tier {tier}"
            );
            assert_near(
                view.transform().translation,
                [distance(tick) as f32, 0.0, 0.0],
            );
            if view.pose().is_some_and(|pose| pose.changed()) {
                let top = joint(&units, unit, 1).transform_point([0.0, 1.0, 0.0]);
                assert_near(top, [0.0, angle.cos() as f32, angle.sin() as f32]);
            }
        }
    }
    Ok(())
}

#[test]
fn a_turret_takes_the_short_way_and_keeps_to_its_rate_and_limits() -> Result<()> {
    let (mut units, mut random) = (units(), fastrand::Rng::with_seed(6));
    let kind = units.add_kind(&machine(TANK)?, 1)?;
    let unit = units.bind(kind, 0, 0, &aiming(170_f32.to_radians()))?;
    let (mut before, mut tick) = ([170_f32.to_radians(), 0.0], 0.0);
    while tick < 300.0 {
        let step = 0.01 + random.f64() * if tick < 10.0 { 0.2 } else { 1.5 };
        tick += step;
        let wanted = if tick < 10.0 {
            -170_f32.to_radians()
        } else {
            random.f32() * TAU
        };
        units.sync(tick.ceil() as u32, [(unit, aiming(wanted))])?;
        units.update(tick)?;
        let angles: Vec<_> = units.appearance(unit)?.turret_angles().collect();
        for (at, rate) in [FRAC_PI_2, PI].into_iter().enumerate() {
            let turned = (angles[at] - before[at] + PI).rem_euclid(TAU) - PI;
            assert!(
                turned.abs() <= rate * step as f32 / 10.0 + 1e-5,
                "turret {at} at {tick}"
            );
            before[at] = angles[at];
        }
        assert!(angles[1].abs() <= 30.001_f32.to_radians());
        assert!(tick >= 10.0 || angles[0].abs() >= 169.99_f32.to_radians());
        if (5.0..10.0).contains(&tick) {
            assert_near([angles[0], angles[1]], [wanted, 0.0]);
        }
    }
    Ok(())
}

#[test]
fn a_shot_cues_its_socket_and_recoils_and_a_lower_tier_steps_the_turret() -> Result<()> {
    let (mut units, tank) = (units(), machine(TANK)?);
    let kind = units.add_kind(&tank, 1)?;
    let mut snapshot = aiming(87_f32.to_radians());
    snapshot.position = [5.0, 0.0, 0.0];
    let unit = units.bind(kind, 9, 0, &snapshot)?;
    units.set_hidden([(unit, true)])?;
    units.post(2, [(unit, UnitEvent::Fired(0)); 2])?;
    assert!(draw(&mut units, 1.9).is_empty());
    assert_eq!(draw(&mut units, 2.0), ["muzzle", "cannon"]);
    let cue = units.next_cue().unwrap();
    assert_eq!(
        (cue.entity, cue.kind, cue.name, cue.tick),
        (9, CueKind::Muzzle, tank.cue("muzzle")?, 2.0)
    );
    let [x, _, z] = snapshot.aim;
    for (tick, reach) in [(2.0, 2.0), (2.5, 1.5), (7.0, 2.0)] {
        units.post(2, [(unit, UnitEvent::Fired(0))])?;
        assert!(draw(&mut units, tick).is_empty());
        assert_near(
            units.socket(unit, cue.socket.unwrap())?.translation(),
            [5.0 + x * reach, 0.0, z * reach],
        );
    }
    units.set_hidden([(unit, false)])?;
    units.force_tier(unit, Some(1))?;
    units.update(8.0)?;
    assert_near(
        joint(&units, unit, 2).transform_point([0.0, 0.0, 1.0]),
        [1.0, 0.0, 0.0],
    );
    Ok(())
}

#[test]
fn a_hull_pitches_tracks_counter_turn_and_an_aircraft_banks() -> Result<()> {
    let mut units = units();
    let tank = units.add_kind(&machine(TANK)?, 2)?;
    let plane = units.add_kind(&machine("kind = 'aircraft'\nwobble_degrees = 0")?, 1)?;
    let moving = |heading: f32, velocity| {
        let mut snapshot = UnitSnapshot::at([0.0; 3], heading);
        snapshot.velocity = velocity;
        snapshot
    };
    let [racer, spinner, plane] =
        [tank, tank, plane].map(|kind| units.bind(kind, 0, 0, &moving(0.0, [0.0; 3])).unwrap());
    for tick in 1..=40 {
        let time = tick as f32 / 10.0;
        // A left turn at 9.81 m/s and half a radian a second, climbing one in five.
        let flight = moving(
            time / 2.0,
            [(time / 2.0).sin(), 0.2, (time / 2.0).cos()].map(|x| x * 9.81),
        );
        units.sync(
            tick,
            [
                (racer, moving(0.0, [0.0, 0.0, 2.0 * time])),
                (spinner, moving(time, [0.0; 3])),
                (plane, flight),
            ],
        )?;
        units.update(tick.into())?;
    }
    assert_near(
        [joint(&units, racer, 0).transform_point([0.0, 0.0, 1.0])[1]],
        [2_f32.to_radians().sin()],
    );
    assert_near(
        units
            .appearance(spinner)?
            .track_offsets()
            .collect::<Vec<_>>()
            .try_into()
            .unwrap(),
        [0.6, 0.4],
    );
    let [left, _, nose, _] = units.appearance(plane)?.transform().to_matrix().rows[1];
    let (climb, bank) = (0.2_f32.atan(), 0.5_f32.atan());
    assert_near([nose, left], [climb.sin(), -bank.sin() * climb.cos()]);
    let is_level = |units: &Units| {
        assert_near(
            joint(units, racer, 0).transform_point([0.0, 0.0, 1.0]),
            [0.0, 0.0, 1.0],
        );
    };
    units.force_tier(racer, Some(1))?;
    units.update(41.0)?;
    is_level(&units);

    // The racer and the plane level out once no more snapshots of them arrive.
    units.force_tier(racer, Some(0))?;
    units.update(60.0)?;
    is_level(&units);
    assert_near(
        units.appearance(plane)?.transform().to_matrix().rows[1],
        [0.0, 1.0, 0.0, 0.0],
    );
    Ok(())
}

#[test]
fn the_milk_truck_is_a_vehicle_by_its_file_alone() -> Result<()> {
    if crate::shared_data::shared("").is_none() {
        return Ok(());
    }
    let (mut units, truck) = (
        units(),
        UnitDefinition::load("tests/units/milk_truck.toml")?,
    );
    let kind = units.add_kind(&truck, 1)?;
    let unit = units.bind(kind, 0, 0, &UnitSnapshot::at([0.0; 3], 0.0))?;
    let wheels = truck
        .definition()
        .model()
        .meshes()
        .iter()
        .filter(|mesh| mesh.name == "Wheels");
    let rims = |units: &Units| {
        let view = units.appearance(unit).unwrap();
        let placed = |mesh: &animstage::Mesh| {
            view.transform().to_matrix() * view.pose().unwrap().palette()[mesh.palette_start]
        };
        (wheels.clone().flat_map(|mesh| {
            mesh.positions
                .iter()
                .map(move |point| placed(mesh).transform_point(*point))
        }))
        .collect::<Vec<_>>()
    };
    units.sync(1, [(unit, UnitSnapshot::at([0.0, 0.0, 0.02], 0.0))])?;
    units.update(0.0)?;
    let before = rims(&units);
    units.update(1.0)?;
    // Rolling: what touches the ground stays put, and the top goes twice as far as the truck.
    for (from, to) in before.iter().zip(rims(&units)) {
        assert!(
            (to[2] - from[2] - 0.02 * from[1] / 0.4278).abs() < 1e-3,
            "{from:?} to {to:?}"
        );
    }
    assert!(before.len() > 1000);
    units.post(2, [(unit, UnitEvent::Died)])?;
    assert_eq!(draw(&mut units, 400.0), ["died", "explosion", "done"]);
    Ok(())
}
