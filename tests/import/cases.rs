//! Files and rigs that once gave a wrong result, or gave no warning.

use crate::file::File;
use crate::support::*;
use animstage::*;
use glam::Quat;
use serde_json::json;
use std::f32::consts::FRAC_PI_2;

fn exports() -> [Export; 6] {
    let (plain, turn) = (Export::PLAIN, Quat::from_rotation_x(FRAC_PI_2));
    [
        plain,
        Export {
            units: 100.0,
            ..plain
        },
        Export {
            units: 100.0,
            armature_scale: 0.01,
            ..plain
        },
        Export { turn, ..plain },
        Export {
            turn,
            turns_bones: true,
            ..plain
        },
        Export {
            units: 100.0,
            armature_scale: 0.01,
            turn: Quat::from_rotation_y(FRAC_PI_2),
            ..plain
        },
    ]
}

#[test]
fn clips_by_name_give_the_same_motion_in_any_units_and_axes() {
    for (from, source) in exports().into_iter().enumerate() {
        for (to, target) in exports().into_iter().enumerate() {
            let mut model = without_clips(target.humanoid());
            model.add_clips_by_name(&source.humanoid()).unwrap();
            let model = model.build().unwrap();
            assert_eq!(model.warnings(), [""; 0], "{from} to {to}");
            let (mut found, mut wanted) = (
                Solo::new(&model),
                Solo::new(&target.humanoid().build().unwrap()),
            );
            for (joint, ..) in BONES {
                let gap = found
                    .place(0, 0.7, joint)
                    .distance(wanted.place(0, 0.7, joint));
                assert!(
                    gap < 1e-3 * model.size(),
                    "{from} to {to}: {joint} is off by {gap}"
                );
            }
        }
    }
}

#[test]
fn clips_by_name_from_hips_that_rest_at_the_origin_keep_their_height() {
    let (mut source, mut stand) = (ModelBuilder::new(), ClipBuilder::new("stand"));
    for (name, parent, offset) in BONES {
        source.add_joint(
            name,
            parent,
            Transform::from_translation(parent.map_or([0.0; 3], |_| offset)),
        );
    }
    stand.translation(0, Keys::linear([(0.0, [0.0, 1.0, 0.0])]));
    let mut model = without_clips(exports()[2].humanoid());
    model.add_clips_by_name(source.add_clip(stand)).unwrap();
    assert!((Solo::new(&model.build().unwrap()).place(0, 0.0, "Hips").y - 1.0).abs() < 1e-4);
}

#[test]
fn clips_by_name_from_a_rig_that_really_differs_give_a_warning() {
    let mut model = without_clips(Export::PLAIN.humanoid());
    model
        .add_clips_by_name(
            &Export {
                units: 1.5,
                ..Export::PLAIN
            }
            .humanoid(),
        )
        .unwrap();
    assert!(has_warning(
        &model.build().unwrap(),
        "differs from this one in 10 bones"
    ));
}

/// The plain humanoid, bound where it stands, and then with its armature moved and turned.
fn displaced(armature: Transform) -> ModelBuilder {
    let (plain, mut model) = (
        Export::PLAIN.humanoid().build().unwrap(),
        ModelBuilder::new(),
    );
    for (at, joint) in plain.joints().iter().enumerate() {
        model.add_joint(
            &joint.name,
            joint.parent,
            if at == 0 { armature } else { joint.rest },
        );
    }
    model.add_skin("skin", plain.skins()[0].joints.clone());
    model
}

#[test]
fn clips_by_name_follow_an_armature_that_was_turned_on_purpose() {
    let (turn, mut source) = (
        Quat::from_rotation_y(FRAC_PI_2),
        without_clips(Export::PLAIN.humanoid()),
    );
    let mut stride = ClipBuilder::new("stride");
    stride.translation(
        1,
        Keys::linear([(0.0, [0.0, 1.0, 0.0]), (1.0, [0.0, 1.0, 1.0])]),
    );
    let mut model = displaced(Transform::new([0.0; 3], turn, [1.0; 3]));
    model.add_clips_by_name(source.add_clip(stride)).unwrap();
    let hips = Solo::new(&model.build().unwrap()).place(0, 1.0, "Hips");
    assert!(hips.abs_diff_eq([1.0, 1.0, 0.0].into(), 1e-3), "{hips}");
}

#[test]
fn a_rig_whose_nodes_stand_above_its_bind_pose_is_retargeted_onto_the_ground() {
    for lift in [0.0, 0.3, 1.0] {
        let (source, mut target) = (
            Export::PLAIN.humanoid(),
            displaced(Transform::from_translation([0.0, lift, 0.0])),
        );
        target
            .add_retargeted(&source, None, &JointMap::guess(&source, &target))
            .unwrap();
        let toe = Solo::new(&target.build().unwrap()).place(0, 0.0, "RightToeBase");
        assert!(toe.y.abs() < 0.01, "lifted by {lift}, the toe is at {toe}");
    }
}

#[test]
fn a_far_node_that_draws_nothing_leaves_the_radius_alone() {
    let near = File::new().model();
    let far_mesh = File::new().with("/nodes/2/translation", json!([300, 0, 0]));
    let mut camera = File::new();
    camera.json["nodes"]
        .as_array_mut()
        .unwrap()
        .push(json!({"camera": 0, "translation": [0, 0, 300]}));
    for far in [far_mesh.model(), camera.model()] {
        assert_eq!([far.radius(), far.size()], [near.radius(), near.size()]);
    }
    let mut ball = ModelBuilder::new();
    let mut mesh = Mesh::default();
    mesh.positions = vec![[0.0, 1.0, 0.0]];
    mesh.joint = ball.add_joint("ball", None, Transform::IDENTITY);
    ball.add_joint(
        "camera",
        None,
        Transform::from_translation([0.0, 0.0, 300.0]),
    );
    assert_eq!(ball.add_mesh(mesh).build().unwrap().radius(), 1.0);
}

#[test]
fn the_scene_chooses_the_meshes() {
    let mut file = File::new().with("/scenes", json!([{"nodes": [0, 2]}, {"nodes": [0, 3]}]));
    file.json["nodes"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "other", "mesh": 0}));
    for (scene, joint) in [(json!(null), 2), (json!(0), 2), (json!(1), 3)] {
        let model = file.clone().with("/scene", scene).warned("2 scenes");
        assert_eq!(
            Vec::from_iter(model.meshes().iter().map(|mesh| mesh.joint)),
            [joint]
        );
        assert_eq!(model.joint("other"), Ok(3));
    }
}

#[test]
fn an_interpolation_that_is_no_word_is_linear() {
    for value in [json!(0), json!(["STEP"])] {
        let model = File::new()
            .with("/animations/0/samplers/1/interpolation", value)
            .warned("taken as LINEAR");
        assert!((Solo::new(&model).at(0, 0.5).morph_weights()[0] - 0.5).abs() < 1e-3);
    }
}

#[test]
fn a_vertex_keeps_the_four_heaviest_joints_of_all_sets() {
    let mut file = File::new();
    for (set, joint, weights) in [
        (1, 0.0, [0.5, 0.25, 0.0, 0.0]),
        (2, 1.0, [0.0, 0.0, 11.0, 5.0]),
    ] {
        let accessors = [
            file.add("VEC4", 3, &[joint; 12]),
            file.add("VEC4", 3, &weights.repeat(3)),
        ];
        for (name, accessor) in ["JOINTS", "WEIGHTS"].into_iter().zip(accessors) {
            file = file.with(
                &format!("/meshes/0/primitives/0/attributes/{name}_{set}"),
                accessor,
            );
        }
    }
    let model = file.model();
    assert_eq!(model.meshes()[0].skin_joints[0], [1, 1, 1, 0]);
    assert_eq!(model.meshes()[0].skin_weights[0], [0.55, 0.25, 0.15, 0.05]);
}

#[test]
fn integer_weights_under_a_pointer_are_fractions_only_if_normalized() {
    for (normalized, wanted) in [(false, 1.0), (true, 1.0 / 255.0)] {
        let mut file = File::new();
        let output = file.add("SCALAR", 2, &[f32::from_le_bytes([0, 1, 0, 0])]);
        let pointer = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": "/nodes/2/weights"}}});
        let file = (file.with(&format!("/accessors/{output}/componentType"), 5121))
            .with(&format!("/accessors/{output}/normalized"), normalized)
            .with("/animations/0/samplers/1/output", output)
            .with("/animations/0/channels/1/target", pointer);
        assert!((Solo::new(&file.model()).at(0, 2.0).morph_weights()[0] - wanted).abs() < 1e-5);
    }
}

#[test]
fn morphs_take_their_names_from_a_primitive() {
    let file = File::new().with("/meshes/0/extras", json!({})).with(
        "/meshes/0/primitives/0/extras",
        json!({"targetNames": ["smile"]}),
    );
    assert_eq!(file.model().morphs()[0].name, "smile");
}

#[test]
fn what_is_not_applied_gives_a_warning() {
    File::new()
        .with("/asset/minVersion", "2.9")
        .warned("minVersion");
    assert_eq!(
        File::new()
            .with("/asset/minVersion", "2.0")
            .model()
            .warnings(),
        [""; 0]
    );
    for name in ["KHR_node_visibility", "EXT_mesh_gpu_instancing"] {
        File::new()
            .with("/nodes/2/extensions", json!({name: {"visible": false}}))
            .warned(name);
    }
}

#[test]
fn a_name_without_its_namespace_suggests_the_whole_name() {
    let mut model = ModelBuilder::new();
    for name in [
        "LeftFootIK",
        "mixamorig:LeftLeg",
        "mixamorig:LeftFoot",
        "mixamorig:RightFoot",
    ] {
        model.add_joint(name, None, Transform::IDENTITY);
    }
    assert_error(
        model.joint("LeftFoot"),
        "the nearest is \"mixamorig:LeftFoot\"",
    );
}

/// `bench assets` times this, and `src/import/growth_tests.rs` counts its work.
#[test]
fn sixteen_thousand_animations_of_one_name_each_get_a_handle() {
    let mut file = File::new();
    file.json["animations"] = vec![file.json["animations"][0].clone(); 16_000].into();
    let model = file.model();
    assert_eq!(
        model
            .clips()
            .collect::<std::collections::HashSet<_>>()
            .len(),
        16_000
    );
}
