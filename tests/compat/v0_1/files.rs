//! Stored unit definitions open, and mean what they meant.

use super::{assert_at, file};
use animstage::units::{CueKind, UnitDefinition, UnitEvent, UnitSnapshot, Units};
use animstage::{Result, Stage};

/// The cues of a unit that moves at 1 m/s, does `deed` after a second, and dies after two.
fn life(name: &str, deed: UnitEvent) -> Result<String> {
    let mut units = Units::new(Stage::new(), 10.0)?;
    let kind = units.add_kind(&UnitDefinition::load(file(name))?, 1)?;
    let at = |tick: u32| {
        let mut snapshot = UnitSnapshot::at([0.0, 0.0, tick.min(20) as f32 / 10.0], 0.0);
        snapshot.velocity = [0.0, 0.0, 1.0];
        snapshot
    };
    let (unit, mut names) = (units.bind(kind, 7, 0, &at(0))?, Vec::new());
    for tick in 1..100 {
        units.sync(tick, [(unit, at(tick))])?;
        match tick {
            10 => units.post(tick, [(unit, deed)])?,
            20 => units.post(tick, [(unit, UnitEvent::Died)])?,
            _ => {}
        }
        units.update(tick.into())?;
        assert_at(
            units.appearance(unit)?.transform().translation,
            at(tick).position,
        );
        for cue in units.cues().iter().filter(|cue| cue.kind != CueKind::Clip) {
            assert_eq!(cue.entity, 7);
            names.extend(units.cue_name(cue.name).map(str::to_owned));
        }
    }
    assert_eq!(units.appearance(unit)?.shader_values().opacity, 0.0);
    Ok(names.join(" "))
}

#[test]
fn each_kind_of_unit_gives_its_cues() -> Result<()> {
    for (name, deed, cues) in [
        (
            "gun_truck.toml",
            UnitEvent::Fired(0),
            "flash boom died bang done",
        ),
        (
            "trooper.toml",
            UnitEvent::Fired(0),
            "muzzle rifle died done",
        ),
        (
            "tower.toml",
            UnitEvent::Fired(0),
            "muzzle flak died collapse collapse debris done",
        ),
        (
            "glider.toml",
            UnitEvent::Damaged(0.5),
            "damaged died explosion done",
        ),
        ("shrub.toml", UnitEvent::Grew(2), "planted mature died done"),
    ] {
        assert_eq!(life(name, deed)?, cues, "{name}");
    }
    Ok(())
}
