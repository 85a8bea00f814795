//! Retargeted clips, sampled exactly and measured by joints that the tests name themselves.

use super::*;
use crate::{Joint, Keys, Transform};
use glam::{DAffine3, DVec3, Quat, Vec3, vec3};

fn matrices(model: &ModelBuilder, clip: Option<&ClipBuilder>, time: Ticks) -> Vec<DAffine3> {
    let mut skeleton = model.skeleton.clone();
    let (order, mut pose) = (skeleton.check().unwrap(), skeleton.rest_pose());
    clip.inspect(|clip| clip.sample_into(time, Side::After, &mut pose));
    skeleton.matrices(&order, &pose)
}

fn shared(character: &str) -> Option<ModelBuilder> {
    let data = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    // In WebAssembly the standard library sees no files, so the data must be there.
    if cfg!(not(target_family = "wasm")) && !data.exists() {
        assert!(
            std::env::var_os("CI").is_none(),
            "../shared/data is missing"
        );
        eprintln!("skipped: ../shared/data is missing");
        return None;
    }
    Some(ModelBuilder::load(data.join("gltf/characters").join(character)).unwrap())
}

/// A rig with the names of its hip, knee, shin's end, foot, shoulder, elbow and wrist, in which
/// `#` stands for the side.
struct Subject {
    model: ModelBuilder,
    names: [&'static str; 7],
}

impl Subject {
    fn joints(&self, side: &str) -> [usize; 7] {
        self.names.map(|name| {
            let name = name.replace('#', side);
            let mut joints = self.model.joints().iter();
            joints
                .position(|joint| joint.name.eq_ignore_ascii_case(&name))
                .unwrap()
        })
    }

    /// The height of each vertex, with the joint that moves it most.
    fn vertices(&self, matrices: &[DAffine3]) -> Vec<(usize, f64)> {
        let mut vertices = Vec::new();
        for mesh in &self.model.meshes {
            for (at, position) in mesh.positions.iter().enumerate() {
                let height = |joint: usize, local| {
                    matrices[joint]
                        .transform_point3(Vec3::from(local).as_dvec3())
                        .y
                };
                vertices.push(mesh.skin.map_or(
                    (mesh.joint, height(mesh.joint, *position)),
                    |skin| {
                        let bound = mesh.skin_joints[at]
                            .map(|j| self.model.skeleton.skins[skin].joints[usize::from(j)]);
                        let moved = bound.iter().zip(mesh.skin_weights[at]).map(
                            |((joint, bind), weight)| {
                                height(*joint, bind.transform_point(*position)) * f64::from(weight)
                            },
                        );
                        (bound[0].0, moved.sum())
                    },
                ));
            }
        }
        vertices
    }

    /// The height of the lowest vertex of a foot.
    fn sole(&self, matrices: &[DAffine3], foot: usize) -> f64 {
        let vertices = self.vertices(matrices).into_iter();
        let own =
            vertices.filter(|(joint, _)| self.model.skeleton.lineage(*joint).any(|j| j == foot));
        own.map(|(_, height)| height).fold(f64::INFINITY, f64::min)
    }

    fn height(&self) -> f64 {
        let vertices = self.vertices(&matrices(&self.model, None, 0));
        vertices
            .into_iter()
            .map(|(_, height)| height)
            .fold(0.0, f64::max)
    }
}

fn assert_walks_like_the_library(file: &str, names: [&'static str; 7]) {
    let library = shared("quaternius-ual/AnimationLibrary_Godot_Standard.gltf");
    let Some((mut library, mut model)) = library.zip(shared(file)) else {
        return;
    };
    let map = JointMap::guess(&library, &model);
    let added = model
        .add_retargeted(&library, Some(&["Walk_Loop"]), &map)
        .unwrap();
    model.build().unwrap();
    let (walk, remade) = (
        library.clip_mut("Walk_Loop").unwrap().clone(),
        model.clips[added.start].clone(),
    );
    let source = Subject {
        model: library,
        names: [
            "DEF-thigh.#",
            "DEF-shin.#",
            "DEF-foot.#",
            "DEF-foot.#",
            "DEF-upper_arm.#",
            "DEF-forearm.#",
            "DEF-hand.#",
        ],
    };
    let target = Subject { model, names };
    let (source_height, height) = (source.height(), target.height());
    let rest = matrices(&target.model, None, 0);
    let bone =
        |pose: &[DAffine3], from: usize, to: usize| pose[to].translation - pose[from].translation;
    for side in ["L", "R"] {
        let (theirs, ours) = (source.joints(side), target.joints(side));
        let standing = target.sole(&rest, ours[3]) / height;
        let (mut planted, mut lifted) = (0, 0);
        for time in (0..=53).map(|step| walk.length() * step / 53) {
            let from = matrices(&source.model, Some(&walk), time);
            let to = matrices(&target.model, Some(&remade), time);
            for at in [0, 1, 4, 5] {
                let own = bone(&to, ours[at], ours[at + 1]);
                let ratio = own.length() / bone(&rest, ours[at], ours[at + 1]).length();
                assert!((ratio - 1.0).abs() < 1e-4, "{} is stretched", names[at]);
                let angle = own
                    .angle_between(bone(&from, theirs[at], theirs[at + 1]))
                    .to_degrees();
                assert!(angle < 5.0, "{} is off by {angle}°", names[at]);
            }
            let gap = bone(&to, ours[2], ours[3]).length() / height;
            assert!(gap < 0.01, "the foot is {gap} of the height from its shin");
            let wanted = source.sole(&from, theirs[3]) / source_height;
            let actual = target.sole(&to, ours[3]) / height;
            if wanted < 0.005 {
                planted += 1;
                assert!(
                    actual.abs() < 0.02,
                    "a planted foot is at {actual} of the height"
                );
            } else if wanted > 0.02 {
                lifted += 1;
                let lift = actual - standing;
                assert!(
                    actual > 0.0 && lift > 0.005,
                    "a lifted foot is at {actual} of the height"
                );
            }
        }
        assert!(
            planted > 15 && lifted > 3,
            "{planted} planted, {lifted} lifted"
        );
    }
}

#[test]
fn the_knight_walks_like_the_library() {
    let names = [
        "upperleg.#",
        "lowerleg.#",
        "foot.#",
        "foot.#",
        "upperarm.#",
        "lowerarm.#",
        "wrist.#",
    ];
    assert_walks_like_the_library("kaykit-knight/Knight.glb", names);
}

#[test]
fn the_robot_walks_like_the_library() {
    let names = [
        "UpperLeg.#",
        "LowerLeg.#",
        "LowerLeg.#_end",
        "Foot.#",
        "UpperArm.#",
        "LowerArm.#",
        "Palm2.#",
    ];
    assert_walks_like_the_library("robot-expressive/RobotExpressive.glb", names);
}

#[test]
fn every_shared_character_takes_the_clips_of_every_other() {
    let files = [
        "kaykit-knight/Knight.glb",
        "robot-expressive/RobotExpressive.glb",
        "kenney-soldier/character-soldier.glb",
    ];
    let models: Vec<_> = files.into_iter().filter_map(shared).collect();
    for (source, target) in models
        .iter()
        .flat_map(|a| models.iter().map(move |b| (a, b)))
    {
        let (map, mut target) = (JointMap::guess(source, target), target.clone());
        target.clips.clear();
        assert_eq!(
            target.add_retargeted(source, None, &map).unwrap().len(),
            source.clips.len()
        );
        target.build().unwrap();
    }
}

/// Hips, spine, chest, neck and head; then for a side, whose letter `#` and whose word `@` stand
/// for, thigh, shin, foot, toe, shoulder, upper arm, forearm, hand and the first of the index.
#[rustfmt::skip]
const SCHEMES: [&str; 7] = [
    "hips,spine,chest,neck,head,thigh.#,shin.#,foot.#,toe.#,shoulder.#,upper_arm.#,forearm.#,hand.#,index.01.#",
    "m:Hips,m:Spine,m:Spine2,m:Neck,m:Head,m:@UpLeg,m:@Leg,m:@Foot,m:@ToeBase,m:@Shoulder,m:@Arm,m:@ForeArm,m:@Hand,m:@HandIndex1",
    "spine,spine.001,spine.003,spine.004,spine.006,thigh.#,shin.#,foot.#,toe.#,shoulder.#,upper_arm.#,forearm.#,hand.#,f_index.01.#",
    "pelvis,spine_01,spine_03,neck_01,head,thigh_#,calf_#,foot_#,ball_#,clavicle_#,upperarm_#,lowerarm_#,hand_#,index_01_#",
    "Hips,Spine,UpperChest,Neck,Head,@UpperLeg,@LowerLeg,@Foot,@Toes,@Shoulder,@UpperArm,@LowerArm,@Hand,@IndexProximal",
    "J_Bip_C_Hips,J_Bip_C_Spine,J_Bip_C_Chest,J_Bip_C_Neck,J_Bip_C_Head,J_Bip_#_UpperLeg,J_Bip_#_LowerLeg,J_Bip_#_Foot,J_Bip_#_ToeBase,J_Bip_#_Shoulder,J_Bip_#_UpperArm,J_Bip_#_LowerArm,J_Bip_#_Hand,J_Bip_#_Index1",
    "Bip01 Pelvis,Bip01 Spine,Bip01 Spine1,Bip01 Neck,Bip01 Head,Bip01 # Thigh,Bip01 # Calf,Bip01 # Foot,Bip01 # Toe0,Bip01 # Clavicle,Bip01 # UpperArm,Bip01 # Forearm,Bip01 # Hand,Bip01 # Finger1",
];

/// A humanoid `size` times a person's, under `top`, with random bone axes, whose arms fall by
/// `droop` for each step outward.
fn humanoid(scheme: &str, top: Transform, size: f32, droop: f32) -> ModelBuilder {
    let mut model = ModelBuilder::new();
    model.add_joint("top", None, top);
    let mut random = fastrand::Rng::with_seed(size.to_bits().into());
    let mut add = |name: String, parent: usize, place: Vec3| {
        let within = matrices(&model, None, 0)[parent].inverse();
        let translation = within.transform_point3((place * size).as_dvec3()).as_vec3();
        let rotation = Quat::from_array([(); 4].map(|()| random.f32() - 0.5)).normalize();
        model.add_joint(
            name,
            Some(parent),
            Transform::new(translation, rotation, [1.0; 3]),
        )
    };
    let names: Vec<&str> = scheme.split(',').collect();
    for (at, y) in [1.0, 1.1, 1.3, 1.5, 1.6].into_iter().enumerate() {
        add(names[at].into(), at, Vec3::Y * y);
    }
    for (letter, word, sign) in [("L", "Left", 1.0), ("R", "Right", -1.0)] {
        let leg = [(0.9, 0.0), (0.5, 0.02), (0.1, 0.0), (0.02, 0.12)].map(|(y, z)| vec3(0.1, y, z));
        let arm = [0.05, 0.2, 0.45, 0.7, 0.8]
            .map(|x: f32| vec3(x, 1.45 - droop * (x - 0.2).max(0.0), 0.0));
        for (mut parent, names, places) in [(1, &names[5..9], &leg[..]), (3, &names[9..], &arm[..])]
        {
            for (name, place) in names.iter().zip(places) {
                parent = add(
                    name.replace('#', letter).replace('@', word),
                    parent,
                    place.with_x(place.x * sign),
                );
            }
        }
    }
    model
}

#[test]
fn common_naming_schemes_are_understood() {
    let plain = humanoid(SCHEMES[0], Transform::IDENTITY, 1.0, 0.0);
    for scheme in SCHEMES {
        let map = JointMap::guess(&plain, &humanoid(scheme, Transform::IDENTITY, 1.0, 0.0));
        for (joint, Joint { name, .. }) in plain.joints().iter().enumerate().skip(1) {
            let found = map.parts().find(|(part, ..)| part == name);
            assert_eq!(
                found,
                Some((name.as_str(), Some(joint), Some(joint))),
                "{scheme}"
            );
        }
    }
}

#[test]
fn rest_pose_axes_and_ancestors_make_no_difference() {
    let mut source = humanoid(SCHEMES[0], Transform::IDENTITY, 1.0, 0.0);
    let mut clip = ClipBuilder::new("flail");
    for (joint, Joint { rest, .. }) in source.joints().iter().enumerate().skip(1) {
        let rest = Quat::from_array(rest.rotation);
        clip.rotation(
            joint,
            Keys::linear([(0.0, rest), (1.0, rest * Quat::from_rotation_x(0.5))]),
        );
    }
    clip.translation(0, Keys::linear([(0.0, Vec3::ZERO), (1.0, Vec3::Z)]));
    clip.root_motion(0, true).event("wave", 0.25);
    source.add_clip(clip.clone());

    for scale in [[0.01; 3], [-2.0, 2.0, 2.0], [1.0, 1.3, 0.8]] {
        let top = Transform::new(Vec3::ZERO, Quat::from_rotation_x(1.5), scale);
        let mut target = humanoid(SCHEMES[1], top, 2.0, 1.0);
        target
            .add_retargeted(&source, None, &JointMap::guess(&source, &target))
            .unwrap();
        for time in [0, clip.length() / 2, clip.length()] {
            let from = matrices(&source, Some(&clip), time);
            let to = matrices(&target, target.clips.first(), time);
            for joint in [6, 7, 11, 12, 15, 16, 20, 21] {
                let [a, b]: [DVec3; 2] =
                    [&from, &to].map(|m| m[joint + 1].translation - m[joint].translation);
                // Legs may give a little, to keep the feet above the ground.
                let limit = if [6, 7, 15, 16].contains(&joint) {
                    5.0
                } else {
                    0.05
                };
                assert!(
                    a.angle_between(b).to_degrees() < limit,
                    "joint {joint} under {scale:?}"
                );
            }
        }
        let model = target.build().unwrap();
        let info = model.clip_info(model.clip("flail").unwrap()).unwrap();
        assert_eq!(info.events, [("wave", 0.25)]);
        let moved = Vec3::from(info.root_motion.unwrap().translation);
        assert!(moved.abs_diff_eq(Vec3::Z * 2.0, 1e-4), "{moved}");
    }
}

#[test]
fn missing_joints_are_named_and_can_be_set() {
    let mut source = humanoid(SCHEMES[0], Transform::IDENTITY, 1.0, 0.0);
    source.add_clip(ClipBuilder::new("still"));
    let scheme = SCHEMES[0]
        .replace("thigh", "cuisse")
        .replace("toe", "orteil");
    let mut target = humanoid(&scheme, Transform::IDENTITY, 1.0, 0.0);
    let mut map = JointMap::guess(&source, &target);
    let error = target.add_retargeted(&source, None, &map).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the target has no joint for thigh.L, thigh.R"
    );
    assert!(
        map.set_target("thig.L", None)
            .unwrap_err()
            .to_string()
            .contains("\"thigh.L\"")
    );
    map.set_target("thigh.L", Some(6))
        .unwrap()
        .set_target("thigh.R", Some(99))
        .unwrap();
    assert!(target.add_retargeted(&source, None, &map).is_err());
    assert!(target.clips.is_empty() && target.warnings.is_empty());

    map.set_target("thigh.R", target.joint("cuisse.R").ok())
        .unwrap();
    assert_eq!(
        target
            .add_retargeted(&source, Some(&["still"]), &map)
            .unwrap(),
        0..1
    );
    assert_eq!(
        target.warnings,
        ["retargeting: the target has no joint for toe.L, toe.R"]
    );
}
