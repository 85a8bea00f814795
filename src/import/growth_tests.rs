//! Ten times the named things in a file must not take a hundred times the comparisons of names.

use crate::names::SCANNED;
use crate::{DefinitionBuilder, ModelBuilder};

/// Checks that `load` scans names in proportion to its count, from `usual` to ten times that.
#[track_caller]
fn assert_linear(usual: usize, load: impl Fn(usize)) {
    let [few, many] = [usual, 10 * usual].map(|count| {
        SCANNED.set(0);
        load(count);
        SCANNED.get()
    });
    assert!(many <= 11 * few, "{few} names scanned, then {many}");
}

/// Repeats `text`, with each copy's number in place of `#`.
fn numbered(count: usize, text: &str) -> Vec<String> {
    let copy = |at: usize| text.replace('#', &at.to_string());
    (0..count).map(copy).collect()
}

/// Imports a file of one joint, with `count` animations whose names are numbered copies of `name`.
fn animations(count: usize, name: &str) -> ModelBuilder {
    let animation = format!(
        r#"{{"name": "{name}", "samplers": [{{"input": 0, "output": 1}}],
            "channels": [{{"sampler": 0, "target": {{"node": 0, "path": "translation"}}}}]}}"#
    );
    let file = format!(
        r#"{{"nodes": [{{}}], "buffers": [{{"uri": "keys"}}], "bufferViews": [{{"buffer": 0}}],
            "animations": [{}], "accessors": [
            {{"bufferView": 0, "componentType": 5126, "type": "SCALAR", "count": 2}},
            {{"bufferView": 0, "byteOffset": 8, "componentType": 5126, "type": "VEC3", "count": 2}}]}}"#,
        numbered(count, &animation).join(",")
    );
    let keys = [0.0_f32, 1.0, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0];
    ModelBuilder::from_gltf(file.as_bytes(), |_| Ok(bytemuck::cast_slice(&keys).into())).unwrap()
}

#[test]
fn animations_import_in_linear_time() {
    for name in ["", "twin", "clip #"] {
        assert_linear(1600, |count| {
            let model = animations(count, name).build().unwrap();
            assert_eq!(model.clips().len(), count);
        });
    }
}

#[test]
fn a_definition_loads_in_linear_time() {
    for entry in [
        "parameters.p# = 'float'",
        "sockets.s#.joint = 0",
        "states.s#.clip = 'clip 0'",
        "states.m# = {}\nstates.s# = { clip = 'clip 0', within = 'm#' }",
        "actions.a#.clip = 'clip 0'",
    ] {
        assert_linear(200, |count| {
            let entries = numbered(count, entry).join("\n");
            let text = format!("format = 1\nmodel.file = 'model'\n{entries}");
            let model = |_: &str| Ok(animations(1, "clip #"));
            let builder = DefinitionBuilder::from_toml("test.toml", text.as_bytes(), model);
            builder.unwrap().build().unwrap();
        });
    }
}
