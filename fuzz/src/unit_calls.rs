//! Calls on units, in any order of ticks.

use crate::dice::Dice;
use crate::{calls, exercise};
use animstage::Result;
use animstage::units::{Unit, UnitDefinition, UnitEvent, UnitSnapshot, Units};
use std::sync::LazyLock;

const PARTS: &str = "format = 1
model.file = 'robot.gltf'
sockets.hand.joint = 'hand_right'
unit.turrets.top = { joint = 'head', rate_degrees = 90, limit_degrees = [-100, 100] }
unit.weapons.gun = { interval = 0.5, socket = 'hand', recoil = { joint = 'arm_right', distance = 0.1 } }
";

const KINDS: [&str; 4] = [
    "unit.kind = 'vehicle'\nunit.wheels = { joint = 'arm_left', radius = 0.4 }\nunit.chassis.joint = 'body'",
    "unit.kind = 'building'",
    "unit.kind = 'aircraft'",
    "unit.kind = 'organic'",
];

static DEFINITIONS: LazyLock<Vec<UnitDefinition>> = LazyLock::new(|| {
    let texts = KINDS.map(|kind| format!("{PARTS}{kind}"));
    let texts = texts.iter().map(String::as_str);
    texts
        .chain([include_str!("../../examples/sentry.toml")])
        .map(|text| UnitDefinition::from_toml("unit", text.as_bytes(), |_| Ok(exercise::robot())))
        .collect::<Result<_>>()
        .expect("the units load")
});

pub(crate) fn run(dice: &mut Dice) {
    let Ok(mut units) = Units::new(exercise::stage(), dice.number() * 10.0) else {
        return;
    };
    let (mut bound, mut tick) = (Vec::new(), dice.pick(&[0, 1000, u32::MAX - 40]));
    let mut saved = Vec::new();
    while !dice.0.is_empty() {
        tick = tick.saturating_add_signed(dice.pick(&[0, 0, 0, 1, 1, -1, 5, 400]));
        _ = call(&mut units, &mut bound, &mut saved, tick, dice);
    }
}

fn call(
    units: &mut Units,
    bound: &mut Vec<Unit>,
    saved: &mut Vec<u8>,
    tick: u32,
    dice: &mut Dice,
) -> Result<()> {
    let definition = &DEFINITIONS[dice.below(DEFINITIONS.len())];
    let Some(unit) = dice.maybe(bound) else {
        let kind = units.add_kind(definition, dice.below(2))?;
        bound.push(units.bind(kind, 0, tick, &snapshot(dice))?);
        return Ok(());
    };
    match dice.below(16) {
        0 => units.unbind(unit)?,
        1 => units.reload(units.stage().kind(unit.instance())?, definition)?,
        2 => units.set_hidden([(unit, dice.flag())])?,
        3 => units.force_tier(unit, dice.maybe(&[0, 1, 2]))?,
        4 => bound.push(units.bind(
            units.stage().kind(unit.instance())?,
            1,
            tick,
            &snapshot(dice),
        )?),
        5 | 6 => units.sync(tick, [(unit, snapshot(dice))])?,
        7..10 => {
            use UnitEvent::*;
            let (weapon, damage, stage) = (dice.below(2), dice.number(), dice.byte());
            let events = [
                Fired(weapon),
                Died,
                Damaged(damage),
                Started(None),
                Stopped,
                Grew(stage),
            ];
            units.post(tick, [(unit, dice.pick(&events))])?;
        }
        10 => units.advance(f64::from(tick) - 1.0 + f64::from(dice.number()))?,
        11 => {
            let (digest, mut now) = (units.digest(), Vec::new());
            units.save(&mut now);
            units.restore(&now).expect("units take their own save");
            assert_eq!(units.digest(), digest);
            *saved = now;
        }
        12 => match dice.below(3) {
            0 => units.restore(saved)?,
            1 => _ = units.restore_by_name(saved)?,
            _ => {
                let kind = units.stage().kind(unit.instance())?;
                units.unbind(unit)?;
                units.remove_kind(kind)?;
            }
        },
        _ => {
            units.update(f64::from(tick) - 1.0 + f64::from(dice.number()))?;
            exercise::look_at(units);
            units
                .stage()
                .poses()
                .for_each(|(_, pose)| calls::check(&pose));
            units.socket(unit, definition.definition().socket("hand")?)?;
        }
    }
    Ok(())
}

fn snapshot(dice: &mut Dice) -> UnitSnapshot {
    let mut snapshot = UnitSnapshot::at(dice.numbers(), dice.number());
    (snapshot.velocity, snapshot.aim) = (dice.numbers(), dice.numbers());
    (snapshot.build_progress, snapshot.growth_stage) = (dice.number(), dice.byte());
    snapshot
}
