//! Every definition in the manual loads, and so does every fragment of one, given the names that it refers to.

use crate::pages::{Page, root, shared_character};
use animstage::units::UnitDefinition;
use animstage::*;
use toml::{Table, Value};

type Loaded = Result<ModelBuilder, Box<dyn std::error::Error>>;

/// Gives the example hero a turret, a clip and a mesh that fragments name.
fn context_model(file: &str) -> Loaded {
    let mut source = ModelBuilder::load(root().join("examples").join(file))?;
    source.add_joint("turret", None, Transform::IDENTITY);
    let mut climb = source.clip_mut("leap")?.clone();
    climb.rename("climb");
    source.add_clip(climb);
    let mut barrel = Mesh::default();
    barrel.name = "long_barrel".into();
    source.add_mesh(barrel);
    Ok(source)
}

/// Lets public characters stand for the files that whole definitions name.
fn public_model(file: &str) -> Loaded {
    let public = match file {
        "library.gltf" => "quaternius-ual/AnimationLibrary_Godot_Standard.gltf",
        _ => "kaykit-knight/Knight.glb",
    };
    let mut source = ModelBuilder::load(shared_character(public).unwrap())?;
    let is_attack = |clip: &ClipBuilder| clip.name().contains("Attack");
    match file {
        "guard.glb" => source.clips_mut().retain(|clip| !is_attack(clip)),
        "guard_attacks.glb" => source.clips_mut().retain(is_attack),
        _ => {}
    }
    Ok(source)
}

/// Adds the entries of the context's tables that `fragment` lacks.
fn in_context(mut fragment: Table) -> String {
    let context: Table = include_str!("context.toml").parse().unwrap();
    for (key, value) in context {
        match (fragment.get_mut(&key), value) {
            (Some(Value::Table(own)), Value::Table(entries)) => {
                for (name, entry) in entries {
                    own.entry(name).or_insert(entry);
                }
            }
            (_, value) => _ = fragment.insert(key, value),
        }
    }
    fragment.to_string()
}

fn load(name: &str, text: &str, models: fn(&str) -> Loaded) -> Result<()> {
    if text.contains("[unit]") {
        return UnitDefinition::from_toml(name, text.as_bytes(), models).map(drop);
    }
    let builder = DefinitionBuilder::from_toml(name, text.as_bytes(), models)?;
    builder.build().map(drop)
}

#[test]
fn every_definition_snippet_loads() {
    let (has_characters, mut loaded) = (shared_character("").is_some(), 0);
    for page in Page::all() {
        for snippet in page.code("toml") {
            let table: Table = snippet.parse().expect(snippet);
            let is_for_cargo = table.contains_key("target");
            let outcome = match table.contains_key("format") {
                true if has_characters => load(&page.name, snippet, public_model),
                false if !is_for_cargo => load(&page.name, &in_context(table), context_model),
                _ => continue,
            };
            assert_eq!(outcome, Ok(()), "{snippet}");
            loaded += 1;
        }
    }
    assert!(loaded > 10, "only {loaded} snippets were found");
}
