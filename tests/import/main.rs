//! Importing and baking. The tests here are of glTF, on files that they write.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate animstage_node_test;

mod baked;
mod bvh;
mod cases;
mod file;
mod parts;
mod shared_data;
mod support;
mod vrm;

use animstage::{ClipBuilder, ErrorKind, Keys, Model, ModelBuilder, Result, Transform};
use base64::Engine;
use file::{File, duration};
use serde_json::{Value, json};
use std::io;

fn from_glb(bytes: &[u8]) -> Result<ModelBuilder> {
    ModelBuilder::from_gltf(bytes, |_| Err(io::ErrorKind::NotFound.into()))
}

#[test]
fn every_container_and_encoding_gives_the_same_model() {
    let file = File::new();
    let text = file.json.to_string();
    let base64 = base64::engine::general_purpose::STANDARD_NO_PAD.encode(&file.binary);
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    let sloppy = text.replace(
        "\"count\":2",
        "\"count\":2.0,\"max\":[NaN,-Infinity],\"sparse\":null",
    );
    for builder in [
        file.import(),
        from_glb(&file.glb()),
        file.clone()
            .with("/buffers/0/uri", format!("data:;base64,{base64}"))
            .import(),
        file.import_text(format!("\u{feff}{text}\0\0").as_bytes()),
        file.import_text(&utf16),
        file.import_text(sloppy.as_bytes()),
    ] {
        let model = builder.unwrap().build().unwrap();
        assert_eq!(model.warnings(), [""; 0]);
        assert_eq!(model.joints()[1].parent, Some(0));
        assert_eq!(model.morphs()[0].name, "grow");
        assert_eq!(duration(&model), 2.0);
        let mesh = &model.meshes()[0];
        assert_eq!(mesh.indices, [0, 1, 2]);
        assert_eq!(mesh.skin_joints[0], [1, 0, 0, 0]);
        assert_eq!(mesh.skin_weights[0], [0.75, 0.25, 0.0, 0.0]);
        assert_eq!(mesh.targets[0].positions, mesh.positions);
    }
}

#[test]
fn mirrored_and_flat_matrices_become_transforms() {
    for basis in [
        [0., 2., 0., 0., 3., 0., 0., 0., 0., 0., 4., 0.],
        [0., 0., 0., 0., 0., 0., 2., 0., 1., 0., 0., 0.],
        [0.; 12],
    ] {
        let matrix = [&basis[..], &[5., 6., 7., 1.]].concat();
        let model = File::new().with("/nodes/0/matrix", matrix.clone()).model();
        let rebuilt = model.joints()[0].rest.to_matrix().to_columns();
        assert!(
            rebuilt
                .iter()
                .zip(&matrix)
                .all(|(a, b): (_, &f32)| (a - b).abs() < 1e-5),
            "{rebuilt:?}"
        );
        assert_eq!(model.warnings(), [""; 0]);
    }
}

#[test]
fn faults_in_the_rig_or_the_clips_are_refused_with_their_cause() {
    for (pointer, value, cause) in [
        ("/asset/version", json!("1.0"), "only version 2"),
        ("/nodes", json!([]), "no nodes"),
        ("/nodes/1/children", json!([0]), "cycle"),
        ("/nodes/2/children", json!([1]), "two parents"),
        ("/nodes/2/children", json!([9]), "node 9 does not exist"),
        ("/skins/0/joints/1", json!(9), "skin 0: node 9"),
        ("/skins/0/inverseBindMatrices", json!(1), "not 16"),
        ("/animations/0/channels/0/sampler", json!(9), "sampler 9"),
        ("/animations/0/channels/0/target/node", json!(9), "node 9"),
        ("/accessors/1/count", json!(1), "need 2 values"),
        (
            "/accessors/1/count",
            json!(4_000_000_000_u64),
            "past the end",
        ),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "past the end"),
        (
            "/buffers/0/byteLength",
            json!(9999),
            "\"data.bin\" is truncated",
        ),
        ("/buffers/0/uri", json!("lost.bin"), "lost.bin"),
    ] {
        File::new().with(pointer, value).assert_refused(cause);
    }
    File::new()
        .with_times([1.0, 0.0])
        .assert_refused("decrease");
    File::new()
        .with_times([0.0, f32::NAN])
        .assert_refused("not finite");
    File::new().with_times([0.0, 1e9]).assert_refused("limit");
}

#[test]
fn every_truncation_is_refused() {
    let file = File::new();
    for whole in [file.glb(), file.json.to_string().into_bytes()] {
        for length in 0..whole.len() {
            let error = file.import_text(&whole[..length]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Malformed, "{length}: {error}");
        }
    }
}

#[test]
fn what_has_a_clear_meaning_is_repaired_with_a_warning() {
    File::new()
        .with("/nodes/0/rotation", [0; 4])
        .warned("zero length");
    File::new().with_times([-1.0, 2.0]).warned("before time 0");
    File::new()
        .with("/extensionsRequired", ["ACME_fur"])
        .warned("ACME_fur");
    let no_node = json!([{"sampler": 0, "target": {"path": "rotation"}}]);
    File::new()
        .with("/animations/0/channels", no_node)
        .warned("skipped");
}

#[test]
fn a_damaged_mesh_does_not_stop_the_animation() {
    for (pointer, value) in [
        ("/accessors/2/bufferView", Value::Null),
        ("/accessors/2/count", json!("three")),
        ("/accessors/4/count", json!(2)),
        ("/meshes/0/primitives/0/indices", json!(99)),
        ("/meshes/0/primitives/0/attributes", json!(1)),
    ] {
        let model = File::new().with(pointer, value).warned("left empty");
        assert!(model.meshes()[0].positions.is_empty());
    }
}

#[test]
fn a_texture_comes_with_its_coordinates_or_is_left_out() {
    let mut file = File::new();
    let uvs = file.add("VEC2", 3, &[0., 0., 1., 0., 0., 1.]);
    let transform = json!({"KHR_texture_transform": {"offset": [1, 0], "scale": [2, 2]}});
    let surface = json!({"baseColorTexture": {"index": 0, "extensions": transform}});
    let file = (file.with("/meshes/0/primitives/0/attributes/TEXCOORD_0", uvs))
        .with("/meshes/0/primitives/0/material", 0)
        .with("/materials", json!([{"pbrMetallicRoughness": surface}]))
        .with("/textures", json!([{"source": 0}]))
        .with("/images", json!([{"uri": "skin.png"}]));
    let model = file.model();
    assert_eq!(model.meshes()[0].uvs, [[1., 0.], [3., 0.], [1., 2.]]);
    assert_eq!(
        model.meshes()[0].base_color_image.as_deref(),
        Some(&b"\x89PNG"[..])
    );
    let model = file.with("/images/0/uri", "lost.png").warned("lost.png");
    assert_eq!(model.meshes()[0].positions.len(), 3);
}

#[test]
fn the_resolver_sees_relative_paths_only() {
    let asked = |uri: &str| {
        let (file, mut asked) = (File::new().with("/buffers/0/uri", uri), Vec::new());
        let result = ModelBuilder::from_gltf(file.json.to_string().as_bytes(), |path| {
            asked.push(path.to_owned());
            Ok(file.binary.clone())
        });
        assert_eq!(result.is_ok(), !asked.is_empty(), "{uri}");
        asked
    };
    assert_eq!(asked("my%20rig/a b.bin"), ["my rig/a b.bin"]);
    assert_eq!(asked(".\\rig\\..\\..\\骨%C3%A9.bin"), ["../骨é.bin"]);
    assert_eq!(asked("100%.bin"), ["100%.bin"]);
    for uri in [
        "https://example.invalid/a.bin",
        "file:///a.bin",
        "//example.invalid/a.bin",
        "/a.bin",
        "%2Fa.bin",
        "C:\\a.bin",
        "./C%3A/a.bin",
        "\\\\share\\a.bin",
    ] {
        assert_eq!(asked(uri), [""; 0]);
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "writes files")]
fn files_load_from_a_folder_and_errors_name_them() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("import é");
    std::fs::create_dir_all(&folder).unwrap();
    let file = File::new().with("/buffers/0/uri", "un%20escaped.bin");
    std::fs::write(folder.join("rig.gltf"), file.json.to_string()).unwrap();
    std::fs::write(folder.join("un%20escaped.bin"), &file.binary).unwrap();
    assert_eq!(
        duration(&Model::load(folder.join("rig.gltf")).unwrap()),
        2.0
    );
    for path in [folder.join("lost.glb"), folder] {
        let error = Model::load(&path).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(
            error.to_string().starts_with(path.to_str().unwrap()),
            "{error}"
        );
    }
}

#[test]
fn small_files_cannot_ask_for_much() {
    let zeros = json!({"componentType": 5126, "type": "SCALAR", "count": 1_u64 << 40});
    File::new()
        .with("/accessors/0", zeros)
        .assert_refused("the limit");
    let huge = json!({"mode": "ATTRIBUTES", "count": 1_u64 << 40, "byteStride": 16});
    File::new()
        .with_meshopt(&[0; 64], huge)
        .assert_refused("the limit");
    let deep = (0..200).fold(json!(0), |inner, _| json!([inner]));
    File::new().with("/extras", deep).assert_refused("nesting");
    File::new()
        .with("/nodes", vec![json!({}); 20_000])
        .assert_refused("the limit");

    let mut shared = File::new();
    let times = shared.add("SCALAR", 50_000, &vec![0.0; 50_000]);
    let channel = json!({"sampler": 1, "target": {"node": 2, "path": "weights"}});
    (shared.with(
        "/animations/0/samplers/1",
        json!({"input": times, "output": times}),
    ))
    .with("/animations/0/channels", vec![channel; 2000])
    .assert_refused("the limit");

    let mut repeated = File::new();
    let positions = repeated.add("VEC3", 30_000, &vec![0.0; 90_000]);
    let model = (repeated.with("/nodes", vec![json!({"mesh": 0}); 2000]))
        .with(
            "/meshes/0/primitives/0",
            json!({"attributes": {"POSITION": positions}}),
        )
        .warned("the limit");
    assert!(model.meshes().last().unwrap().positions.is_empty());

    let model = File::new()
        .with("/nodes", vec![json!({"rotation": [0, 0, 0, 0]}); 500])
        .model();
    assert_eq!(model.warnings().len(), 101);
}

#[test]
fn meshopt_filters_take_any_bytes() {
    let mut random = fastrand::Rng::with_seed(2);
    let filters = [
        ("NONE", 16),
        ("OCTAHEDRAL", 4),
        ("OCTAHEDRAL", 8),
        ("QUATERNION", 8),
        ("EXPONENTIAL", 8),
        ("COLOR", 4),
        ("COLOR", 8),
    ];
    for (filter, stride) in filters {
        let byte = |_| match random.u8(..8) {
            at @ 0..4 => [0, 0x7f, 0x80, 0xff][usize::from(at)],
            _ => random.u8(..),
        };
        let plain: Vec<u8> = (0..4096 * stride).map(byte).collect();
        let mut packed = vec![0; plain.len() * 2];
        let length = optimesh::vertexcodec::encode_vertex_buffer(&mut packed, &plain, 4096, stride);
        let extension =
            json!({"mode": "ATTRIBUTES", "count": 4096, "byteStride": stride, "filter": filter});
        let file = File::new().with("/accessors/1/componentType", 5120);
        file.clone()
            .with_meshopt(&packed[..length], extension.clone())
            .import()
            .unwrap();
        file.with_meshopt(&packed[..length - 9], extension)
            .assert_refused("damaged");
    }
}

#[test]
fn no_value_anywhere_in_a_file_causes_a_panic() {
    fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
        match value {
            Value::Array(list) => {
                (0..list.len()).for_each(|i| pointers(&list[i], format!("{at}/{i}"), all))
            }
            Value::Object(map) => map
                .iter()
                .for_each(|(k, v)| pointers(v, format!("{at}/{k}"), all)),
            _ => {}
        }
        all.extend((!at.is_empty()).then_some(at));
    }
    let part = json!({"bufferView": 0, "byteOffset": 0, "componentType": 5121});
    let file = File::new().with(
        "/accessors/2/sparse",
        json!({"count": 1, "indices": part, "values": {"bufferView": 2}}),
    );
    let mut places = Vec::new();
    pointers(&file.json, String::new(), &mut places);
    let values = json!([
        null,
        0,
        1,
        3,
        -1,
        0.5,
        1e30,
        1e300,
        u64::MAX,
        "",
        "x",
        [],
        {},
        [[]]
    ]);
    let mut outcomes = [0; 2];
    for place in &places {
        for value in values.as_array().unwrap() {
            let model = file
                .clone()
                .with(place, value.clone())
                .import()
                .and_then(|b| b.build());
            outcomes[usize::from(model.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|count| *count > 200), "{outcomes:?}");
}

#[test]
fn clips_bind_to_another_skeleton_by_name() {
    let mut target = ModelBuilder::new();
    target.add_joint("rig:spine", None, Transform::IDENTITY);
    let mut source = File::new().import().unwrap();
    let mut stride = ClipBuilder::new("stride");
    (stride.translation(1, Keys::linear([(0.0, [0.0; 3]), (1.0, [0.0, 0.0, 3.0])])))
        .root_motion(1, false)
        .event("step", 0.5);
    source.add_clip(stride);

    assert_eq!(target.add_clips_by_name(&source).unwrap(), 0..2);
    let model = target.build().unwrap();
    let stride = model.clip_info(model.clip("stride").unwrap()).unwrap();
    assert_eq!(stride.events, [("step", 0.5)]);
    assert_eq!(stride.root_motion.unwrap().translation, [0.0, 0.0, 3.0]);
    assert_eq!(model.warnings().len(), 1);
    assert!(model.warnings()[0].contains("morph \"grow\""));

    let mut stranger = ModelBuilder::new();
    stranger.add_joint("wheel", None, Transform::IDENTITY);
    let error = stranger
        .add_clips_by_name(&File::new().import().unwrap())
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert!(stranger.clips_mut().is_empty());
}
