//! Saves and a recording of format version 1. Every later release must open them, and go on from them alike.

mod duelist;

use animstage::units::{Unit, UnitDefinition, Units};
use animstage::*;

const FIGHTER: u64 = 0xd39c_5ab7_0000_0001;

fn stage() -> Result<(Stage, Kind, Definition)> {
    let (mut stage, definition) = (Stage::new(), duelist::definition(duelist::TEXT));
    let kind = stage.add_kind(&definition, 1)?;
    Ok((stage, kind, definition))
}

/// The fighter was saved in mid-swing and in the middle of a change of stance, with a warp under way.
fn check_fighter(stage: &mut Stage, fighter: Instance, definition: &Definition) -> Result<()> {
    assert_eq!(
        stage.get(fighter, definition.parameter::<f32>("speed")?)?,
        2.0
    );
    assert!(stage.is_window_open(fighter, definition.model().window("hit")?)?);
    assert_eq!(
        stage.action_playback(fighter, None)?.map(|it| it.action),
        Some(definition.action("combo")?)
    );
    stage.update(1.0)?;
    let [x, _, z] = stage.root_motion(fighter)?.translation;
    assert!((x + 1.23).abs() < 1e-4 && (z - 2.0775).abs() < 1e-4);
    assert_eq!(stage.pose(fighter)?.unwrap().morph_weights(), [0.25]);
    Ok(())
}

#[test]
fn a_stage_is_restored() -> Result<()> {
    let (mut stage, _, definition) = stage()?;
    stage.restore(include_bytes!("stage.save"))?;
    check_fighter(&mut stage, Instance::from_bits(FIGHTER), &definition)?;
    assert_eq!((stage.report().registered, stage.events().len()), (3, 10));
    assert_eq!(stage.restore_by_name(include_bytes!("stage.save"))?, []);
    Ok(())
}

#[test]
fn an_instance_is_restored() -> Result<()> {
    let (mut stage, kind, definition) = stage()?;
    let fighter = stage.spawn(kind, [0.0; 3])?;
    stage.restore_instance(fighter, include_bytes!("instance.save"))?;
    check_fighter(&mut stage, fighter, &definition)
}

#[test]
fn units_are_restored() -> Result<()> {
    let mut units = Units::new(Stage::new(), 10.0)?;
    for name in ["trooper", "gun_truck", "tower", "glider"] {
        units.add_kind(
            &UnitDefinition::load(format!("tests/compat/v0_1/{name}.toml"))?,
            1,
        )?;
    }
    units.restore(include_bytes!("units.save"))?;
    units.update(60.0)?;
    let unit = units.appearance(Unit::from_instance(Instance::from_bits(
        0x71d3_d489_0000_0085,
    )))?;
    let [x, _, z] = unit.transform().translation;
    assert!((x - 0.2008).abs() < 1e-3 && (z - 7.8).abs() < 1e-3 && units.cues().len() == 10);
    Ok(())
}

#[test]
fn a_recording_is_replayed() -> Result<()> {
    let mut replay = Replay::new(&include_bytes!("duel.recording")[..], Stage::new())?;
    replay.offer(&duelist::definition(duelist::TEXT));
    assert_eq!(
        [
            replay.step()?,
            replay.step()?,
            replay.step()?,
            replay.step()?
        ],
        [true, true, true, false]
    );
    assert_eq!(
        (
            replay.note(),
            replay.is_truncated(),
            replay.stage().report().registered
        ),
        ("a duel", false, 3)
    );
    Ok(())
}
