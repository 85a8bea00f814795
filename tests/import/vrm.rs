//! VRM 0.x and 1.0, on one character that the tests write in both.

use crate::file::File;
use crate::support::*;
use animstage::*;
use glam::Vec3;
use serde_json::{Value, json};

/// VRM's names for [`BONES`], which are the nodes from 3 on. The nodes' own names are just numbers.
const HUMANOID: [&str; 11] = [
    "hips",
    "spine",
    "head",
    "leftUpperLeg",
    "leftLowerLeg",
    "leftFoot",
    "leftToes",
    "rightUpperLeg",
    "rightLowerLeg",
    "rightFoot",
    "rightToes",
];
const HEAD: usize = 5;
/// Three nodes that stand out behind the head.
const HAIR: usize = 14;

fn character(extensions: Value) -> File {
    let mut file = File::new()
        .with("/meshes/0/extras", json!({}))
        .with("/extensions", extensions);
    let nodes = file.json["nodes"].as_array_mut().unwrap();
    let hair = [HEAD, HAIR, HAIR + 1].map(|parent| (Some(parent), [0.0, 0.0, -0.1]));
    for (parent, offset) in BONES
        .map(|(_, parent, offset)| (parent.map(|it| it + 3), offset))
        .into_iter()
        .chain(hair)
    {
        let node = nodes.len();
        nodes.push(json!({"name": format!("n{node}"), "translation": offset, "children": []}));
        parent.inspect(|parent| {
            nodes[*parent]["children"]
                .as_array_mut()
                .unwrap()
                .push(node.into())
        });
    }
    file
}

/// The character in VRM 0.x and in 1.0. Each has a sphere collider where the hair would hang.
fn versions() -> [File; 2] {
    let bones = HUMANOID.into_iter().zip(3..);
    let old = json!({"VRM": {
        "humanoid": {"humanBones": Value::from_iter(bones.clone().map(|(bone, node)| json!({"bone": bone, "node": node})))},
        "blendShapeMaster": {"blendShapeGroups": [{"name": "Angry", "presetName": "angry", "binds": [{"mesh": 0, "index": 0, "weight": 50}]}]},
        "secondaryAnimation": {
            "boneGroups": [{"stiffiness": 0.1, "gravityPower": 2, "gravityDir": {"x": 0, "y": -1, "z": 0}, "dragForce": 0.4, "center": -1, "bones": [HAIR], "colliderGroups": [0]}],
            "colliderGroups": [{"node": HEAD, "colliders": [{"offset": {"x": 0, "y": -0.15, "z": 0.1}, "radius": 0.1}]}],
        },
    }});
    let joint =
        |node: usize| json!({"node": node, "stiffness": 0.1, "gravityPower": 2, "dragForce": 0.4});
    let new = json!({
        "VRMC_vrm": {
            "humanoid": {"humanBones": Value::from_iter(bones.map(|(bone, node)| (bone, json!({"node": node}))))},
            "expressions": {"preset": {"angry": {"morphTargetBinds": [{"node": 2, "index": 0, "weight": 0.5}]}}},
        },
        "VRMC_springBone": {
            "colliders": [{"node": HEAD, "shape": {"sphere": {"offset": [0, -0.15, -0.1], "radius": 0.1}}}],
            "colliderGroups": [{"colliders": [0]}],
            "springs": [{"joints": [joint(HAIR), joint(HAIR + 1), joint(HAIR + 2)], "colliderGroups": [0]}],
        },
    });
    [old, new].map(character)
}

#[test]
fn the_humanoid_map_drives_retargeting() {
    for file in versions() {
        let (source, mut target) = (
            Export::PLAIN.humanoid(),
            without_clips(file.import().unwrap()),
        );
        target
            .add_retargeted(&source, None, &JointMap::guess(&source, &target))
            .unwrap();
        let (mut found, mut wanted) = (
            Solo::new(&target.build().unwrap()),
            Solo::new(&source.build().unwrap()),
        );
        for (node, (joint, ..)) in (3..).zip(BONES) {
            assert!(
                found
                    .place(0, 0.8, &format!("n{node}"))
                    .distance(wanted.place(0, 0.8, joint))
                    < 0.02,
                "{joint}"
            );
        }
    }
}

#[test]
fn expressions_name_their_morphs() {
    for model in versions().map(|file| file.model()) {
        assert_eq!(model.warnings(), [""; 0]);
        assert_eq!(model.morphs()[0].name, "angry");
        assert_eq!(
            (
                &*model.expressions()[0].name,
                &*model.expressions()[0].morphs
            ),
            ("angry", &[(0, 0.5)][..])
        );
    }
}

#[test]
fn spring_bones_fall_onto_their_collider_also_from_a_baked_file() {
    let settled = |builder: &mut DefinitionBuilder| {
        let mut solo = Solo::of(&builder.keep_joint_matrices().build().unwrap());
        (0..120).for_each(|_| _ = solo.step(1.0 / 60.0));
        Vec3::from(solo.step(0.0).joint_matrices().unwrap()[HAIR + 1].translation())
    };
    for model in versions().map(|file| file.model()) {
        let end = settled(&mut Definition::builder(&model));
        assert!(
            end.y < 1.57 && (end.distance([0.0, 1.45, -0.1].into()) - 0.1).abs() < 2e-3,
            "{end}"
        );
        assert_eq!(
            settled(
                &mut DefinitionBuilder::from_baked(&Bake::new(&model).to_bytes().unwrap()).unwrap()
            ),
            end
        );
        assert!(
            (settled(Definition::builder(&model).without_model_springs()).y - 1.6).abs() < 1e-5
        );
    }
    let text = b"format = 1\nmodel = { file = 'a.vrm', springs = false }";
    let mut builder =
        DefinitionBuilder::from_toml("a.toml", text, |_| Ok(versions()[1].import()?)).unwrap();
    assert!((settled(&mut builder).y - 1.6).abs() < 1e-5);
}

#[test]
fn what_is_wrong_in_the_extensions_is_a_warning() {
    let [old, new] = versions();
    let nulls = (new.clone().with(
        "/extensions/VRMC_vrm/expressions/preset/angry/materialColorBinds",
        Value::Null,
    ))
    .with(
        "/extensions/VRMC_springBone/springs/0/joints/0/hitRadius",
        Value::Null,
    )
    .model();
    assert_eq!(
        (nulls.warnings().len(), nulls.expressions()[0].morphs.len()),
        (0, 1)
    );
    new.clone()
        .with(
            "/extensions/VRMC_vrm/expressions/preset/angry/isBinary",
            true,
        )
        .warned("binary");
    new.clone()
        .with("/extensions/VRMC_springBone/springs/0/colliderGroups/0", 7)
        .warned("group of colliders");
    old.clone()
        .with("/extensions/VRM/humanoid/humanBones/2/node", 99)
        .warned("\"head\" has no node");
    old.with(
        "/extensions/VRM/blendShapeMaster/blendShapeGroups/0/binds/0/index",
        4,
    )
    .warned("a morph that does not exist");
    new.clone()
        .with("/extensions/VRMC_springBone/springs/0/joints/0/node", -1)
        .warned("a node that does not exist");
    new.clone()
        .with(
            "/extensions/VRMC_springBone/springs/0/joints/0/hitRadius",
            -1,
        )
        .warned("out of range");
    new.with("/extensions/VRMC_vrm/lookAt", json!({}))
        .warned("lookAt");
}
