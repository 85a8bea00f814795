//! The limits on a definition file and on its `[unit]` table.

use crate::support::*;
use crate::{chain, names, play, reaches, spans};
use animstage::units::{UnitDefinition, UnitSnapshot, Units};
use animstage::*;

const HEAD: &str = "format = 1\nmodel.file = 'model'\n";

/// The model has joints side by side. Any other file is a joint with a clip of the file's name.
fn models(file: &str) -> Result<ModelBuilder, Box<dyn std::error::Error>> {
    if file == "model" {
        return Ok(skeleton(&[(None, ORIGIN); 4100]));
    }
    let mut source = chain(1);
    source.add_clip(timer(file, 1.0, &[]));
    Ok(source)
}

fn load(text: &str) -> Result<()> {
    play(&DefinitionBuilder::from_toml("test.toml", text.as_bytes(), models)?.build()?)
}

fn load_vehicle(lines: String) -> Result<()> {
    let text = format!("{HEAD}[unit]\nkind = 'vehicle'\n{lines}");
    let definition = UnitDefinition::from_toml("test.toml", text.as_bytes(), models)?;
    let mut units = Units::new(empty_stage(), 10.0)?;
    let kind = units.add_kind(&definition, 1)?;
    let unit = units.bind(kind, 0, 0, &UnitSnapshot::at(ORIGIN, 0.0))?;
    units.sync(1, [(unit, UnitSnapshot::at([0.0, 0.0, 1.0], 0.0))])?;
    assert_eq!(units.update(0.5)?.evaluated, 1);
    Ok(())
}

/// Repeats `line`, with each copy's number in place of `#`.
fn numbered(count: usize, line: &str) -> String {
    let copy = |at: usize| line.replace('#', &at.to_string()) + "\n";
    (0..count).map(copy).collect()
}

#[test]
fn bytes() {
    reaches(4 << 20, |count| {
        load(&(HEAD.to_owned() + &"\n".repeat(count - HEAD.len())))
    });
}

#[test]
fn imports() {
    reaches(1024, |count| {
        let imports = numbered(count, "[[imports]]\nfile = 'clip #'");
        load(&format!("format = 1\nmodel.file = 'small'\n{imports}"))
    });
}

#[test]
fn parts() {
    reaches(64, |count| {
        let parts = numbered(count, "[[parts]]\nfile = 'part #'");
        load(&format!("{HEAD}{parts}"))
    });
}

#[test]
fn entries_in_a_table() {
    spans(
        4096,
        4097,
        "entries are more than the limit of 4096",
        |count| {
            let entries = names(count).map(|name| format!("{name} = 'float'\n"));
            load(&format!(
                "{HEAD}[parameters]\n{}",
                String::from_iter(entries)
            ))
        },
    );
}

#[test]
fn weapons_turrets_modules_and_stages_of_death() {
    for (limit, line) in [
        (64, "weapons.w#.interval = 1"),
        (128, "turrets.t# = { joint = #, rate_degrees = 90 }"),
        (32, "modules.m# = {}"),
        (15, "[[unit.death.stages]]\nat = #"),
    ] {
        reaches(limit, |count| load_vehicle(numbered(count, line)));
    }
}

#[test]
fn moving_parts() {
    reaches(4096, |count| {
        load_vehicle(numbered(count, "[[unit.wheels]]\njoint = #\nradius = 1"))
    });
}
