//! Every key and keyword that release 0.1.1 added to the definition format.

use animstage::*;

/// The name, the parent and the rest translation of each joint.
const BODY: [(&str, Option<usize>, [f32; 3]); 14] = [
    ("root", None, [0.0; 3]),
    ("hips", Some(0), [0.0, 1.0, 0.0]),
    ("thigh", Some(1), [0.0; 3]),
    ("shin", Some(2), [0.0, -0.5, 0.1]),
    ("foot", Some(3), [0.0, -0.5, -0.1]),
    ("toe", Some(4), [0.0, 0.0, 0.1]),
    ("neck", Some(1), [0.0, 0.75, 0.0]),
    ("head", Some(6), [0.0, 0.25, 0.0]),
    ("tail", Some(1), [0.0, 0.0, -0.25]),
    ("tail_end", Some(8), [0.0, 0.0, -0.25]),
    ("hand.L", Some(0), [1.0, 1.0, 0.0]),
    ("hand.R", Some(0), [-1.0, 1.0, 0.0]),
    ("port", Some(0), [0.5, 1.0, 0.0]),
    ("starboard", Some(0), [-0.5, 1.0, 0.0]),
];

/// The body, or a hat that adds the joint `feather` to it.
fn model(file: &str) -> Result<ModelBuilder, Box<dyn std::error::Error>> {
    let mut model = ModelBuilder::new();
    for (name, parent, place) in BODY {
        model.add_joint(name, parent, Transform::from_translation(place));
    }
    if file == "hat" {
        let feather = model.add_joint(
            "feather",
            Some(7),
            Transform::from_translation([0.0, 0.5, 0.0]),
        );
        model.add_skin("hat", [(7, Mat3x4::IDENTITY), (feather, Mat3x4::IDENTITY)]);
    } else {
        model.add_skin(
            "body",
            (0..BODY.len()).map(|joint| (joint, Mat3x4::IDENTITY)),
        );
        model.add_morph("smile", 7, 0.0);
    }
    Ok(model)
}

/// One instance on a stage of its own.
struct Scene {
    definition: Definition,
    stage: Stage,
    instance: Instance,
}

impl Scene {
    fn new(mut builder: DefinitionBuilder) -> Result<Self> {
        builder.keep_joint_matrices();
        let (definition, mut stage) = (builder.build()?, Stage::new());
        let kind = stage.add_kind(&definition, 1)?;
        let instance = stage.spawn(kind, [0.0; 3])?;
        Ok(Self {
            definition,
            stage,
            instance,
        })
    }

    fn fencer() -> Result<Self> {
        Self::new(DefinitionBuilder::from_toml(
            "fencer.toml",
            include_bytes!("fencer.toml"),
            model,
        )?)
    }

    /// The dummy after a second, with the constraint that has this `weight` turned on.
    fn dummy(weight: &str) -> Result<Self> {
        let mut builder =
            DefinitionBuilder::from_toml("dummy.toml", include_bytes!("dummy.toml"), model)?;
        let port = builder.model().joint("port")?;
        builder.set_operation("lift", move |pose: &mut PoseEditor| {
            let place = [pose.input_float(0), pose.input_float(1), 0.0];
            pose.set_local(port, Transform::from_translation(place));
        })?;
        let mut scene = Self::new(builder)?;
        scene.set(weight, 1.0)?;
        scene.run(1.0)?;
        Ok(scene)
    }

    fn set<T: ParameterValue>(&mut self, name: &str, value: T) -> Result<()> {
        self.stage
            .set(self.instance, self.definition.parameter(name)?, value)
    }

    fn run(&mut self, seconds: f64) -> Result<()> {
        (0..20).try_for_each(|_| self.stage.update(seconds / 20.0).map(drop))
    }

    fn curve(&self, name: &str) -> Result<f32> {
        self.stage
            .curve(self.instance, self.definition.model().curve(name)?)
    }

    fn is_in(&self, state: &str) -> Result<bool> {
        let playback = self.stage.playback(self.instance, None)?;
        Ok(playback.state == Some(self.definition.state(state)?))
    }

    fn pose(&self) -> Pose<'_> {
        self.stage.poses().next().expect("the instance is posed").1
    }

    fn matrix(&self, joint: &str) -> Result<Mat3x4> {
        Ok(self.pose().joint_matrices().unwrap()[self.definition.model().joint(joint)?])
    }

    fn place(&self, joint: &str) -> Result<[f32; 3]> {
        Ok(self.matrix(joint)?.translation())
    }
}

#[track_caller]
fn assert_near<const N: usize>(found: [f32; N], expected: [f32; N]) {
    let is_near = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() < 0.02);
    assert!(is_near, "{found:?} is not {expected:?}");
}

#[test]
fn clips_have_windows_and_curves() -> Result<()> {
    let mut scene = Scene::fencer()?;
    let model = scene.definition.model().clone();
    scene
        .stage
        .play(scene.instance, Play::looping(model.clip("cut")?))?;
    scene.run(0.3)?;
    assert_near([scene.curve("ramp")?, scene.curve("stairs")?], [0.3, 2.0]);
    assert!(
        scene
            .stage
            .is_window_open(scene.instance, model.window("hit")?)?
    );
    scene.run(0.55)?;
    assert_near([scene.curve("ramp")?, scene.curve("stairs")?], [0.85, 4.0]);
    assert!(
        !scene
            .stage
            .is_window_open(scene.instance, model.window("hit")?)?
    );
    assert!(
        scene
            .stage
            .is_window_open(scene.instance, model.window("guard")?)?
    );
    Ok(())
}

#[test]
fn root_motion_rises_and_is_turned() -> Result<()> {
    let scene = Scene::fencer()?;
    let model = scene.definition.model();
    let motion = model.clip_info(model.clip("vault")?)?.root_motion.unwrap();
    assert_near(motion.translation, [2.0, 1.0, 0.0]);
    Ok(())
}

#[test]
fn blends_nest_choose_add_and_mirror() -> Result<()> {
    let playing = |blend: &str| -> Result<Scene> {
        let mut scene = Scene::fencer()?;
        scene.stage.play(
            scene.instance,
            Play::looping(scene.definition.blend(blend)?),
        )?;
        scene.run(0.1)?;
        Ok(scene)
    };
    let mut chosen = playing("chosen")?;
    assert_near([chosen.curve("level")?], [1.0]);
    chosen.set("stance", 1)?;
    chosen.run(0.25)?;
    assert_near([chosen.curve("level")?], [2.0]);
    assert_near([playing("line")?.curve("level")?], [2.0]);
    assert_near([playing("plane")?.curve("level")?], [1.0]);
    assert_near(playing("half_point")?.place("hand.L")?, [1.0, 1.0, 1.0]);
    assert_near(
        playing("from_first_frame")?.place("hand.L")?,
        [1.0, 1.0, 0.0],
    );
    assert_near(playing("from_clip")?.place("hand.L")?, [1.0, 1.0, 2.0]);
    let mirrored = playing("other_hand")?;
    assert_near(mirrored.place("hand.R")?, [-1.0, 1.0, 2.0]);
    assert_near(mirrored.place("starboard")?, [-0.5, 1.0, 3.0]);
    Ok(())
}

#[test]
fn fades_have_their_shapes_and_interruptions() -> Result<()> {
    let cases = [
        (1, 0.25, true),
        (2, 0.0625, false),
        (3, 0.4375, false),
        (4, 0.156, false),
    ];
    for (go, weight, is_interrupted) in cases {
        let mut scene = Scene::fencer()?;
        scene.run(0.1)?;
        assert!(scene.is_in("crouch")?);
        scene.set("go", go)?;
        scene.run(0.25)?;
        assert_near([scene.curve("level")?], [1.0 + 2.0 * weight]);
        scene.set("go", 0)?;
        scene.set("stance", 1)?;
        scene.run(0.1)?;
        assert_eq!(scene.is_in("stand")?, is_interrupted, "{go}");
    }
    Ok(())
}

#[test]
fn transitions_start_late_keep_step_and_wait_for_windows() -> Result<()> {
    let mut scene = Scene::fencer()?;
    scene.set("go", 5)?;
    scene.run(0.2)?;
    assert_near([scene.curve("ramp")?], [0.7]);
    scene.run(0.15)?;
    assert!(scene.is_in("parry")?);

    let mut scene = Scene::fencer()?;
    scene.run(0.3)?;
    scene.set("go", 6)?;
    scene.run(0.1)?;
    assert_near(
        [scene.stage.playback(scene.instance, None)?.progress],
        [0.9],
    );
    Ok(())
}

#[test]
fn actions_follow_their_sections_and_options() -> Result<()> {
    let mut scene = Scene::fencer()?;
    let (definition, instance) = (scene.definition.clone(), scene.instance);
    let (combo, arm) = (definition.action("combo")?, definition.layer("arm")?);
    let shuffle = definition.action("shuffle")?;
    scene
        .stage
        .play_action(instance, combo, ActionOptions::new())?;
    scene
        .stage
        .play_action(instance, shuffle, ActionOptions::new())?;
    for seconds in [0.3, 3.0] {
        scene.run(seconds)?;
        // The combo's priority refuses this.
        scene
            .stage
            .play_action(instance, shuffle, ActionOptions::new().layer(arm))?;
        let playback = scene.stage.action_playback(instance, Some(arm))?.unwrap();
        assert_eq!(playback.section, Some(definition.section(combo, "hold")?));
    }
    scene
        .stage
        .jump_to_section(instance, combo, definition.section(combo, "finish")?)?;
    scene.run(0.3)?;
    assert!(scene.stage.action_playback(instance, Some(arm))?.is_none());
    assert!(scene.stage.action_playback(instance, None)?.is_some());
    Ok(())
}

#[test]
fn parts_sockets_and_outputs_shape_the_pose() -> Result<()> {
    let mut scene = Scene::dummy("slide")?;
    assert_near(scene.place("feather")?, [0.0, 2.5, 0.0]);
    assert_near(scene.place("slider")?, [0.0, 0.0, 1.0]);
    assert_eq!(scene.pose().morph_weights(), [0.5]);
    assert!(scene.pose().bounds().is_some());
    assert_eq!(
        scene.pose().compact_palette().len(),
        scene.definition.model().palette_len()
    );
    let grip = scene
        .stage
        .exact_socket(scene.instance, scene.definition.socket("grip")?)?;
    assert_near(grip.translation(), [0.0, 0.0, 1.0]);
    Ok(())
}

#[test]
fn targets_are_in_the_world() -> Result<()> {
    let mut scene = Scene::dummy("hold")?;
    scene.set("reach", 1.0)?;
    scene.stage.set_position(scene.instance, [0.25, 0.0, 0.0])?;
    scene.run(0.1)?;
    assert_near(scene.place("hand.L")?, [0.75, 2.0, 3.0]);
    assert_near(scene.place("foot")?, [0.25, 0.5, 0.0]);
    Ok(())
}

#[test]
fn aims_feet_ragdolls_springs_and_operations_move_their_joints() -> Result<()> {
    let forward = Scene::dummy("look")?.matrix("head")?.rows.map(|row| row[2]);
    assert_near(forward, [1.0, 0.0, 0.0]);
    assert_near(Scene::dummy("stand")?.place("foot")?, [0.0, -0.125, 0.0]);
    assert!(Scene::dummy("swing")?.place("tail_end")?[1] < 0.95);
    assert_near(Scene::dummy("edit")?.place("port")?, [2.0, 0.5, 0.0]);

    // The bodies lie far away and upside down, and the pinned hips only turn.
    let mut scene = Scene::dummy("limp")?;
    let mut body = Transform::from_translation([9.0; 3]);
    body.rotation = [0.0, 0.0, 1.0, 0.0];
    scene.stage.set_ragdoll(scene.instance, &[body; 2])?;
    scene.run(0.1)?;
    assert_near(scene.place("hips")?, [0.0, 1.0, 0.0]);
    assert_near(scene.place("neck")?, [0.0, 0.25, 0.0]);
    Ok(())
}

#[test]
fn z_can_be_up_and_constraints_can_wait_for_physics() -> Result<()> {
    let text = include_bytes!("lift.toml");
    let mut scene = Scene::new(DefinitionBuilder::from_toml("lift.toml", text, model)?)?;
    let model = scene.definition.model();
    let motion = model.clip_info(model.clip("rise")?)?.root_motion.unwrap();
    assert_near(motion.translation, [0.0, 1.0, 0.0]);

    scene.stage.begin_update(0.0)?;
    scene.set("amount", 3.0)?;
    scene.stage.finish_update()?;
    assert_near(scene.place("tail")?, [1.0, 3.0, 3.0]);
    assert_near(scene.place("port")?, [3.5, 1.0, 0.0]);
    assert_near([scene.matrix("hand.L")?.rows[1][1]], [3.0_f32.cos()]);
    assert_near([scene.matrix("hand.R")?.rows[0][0]], [3.0]);
    assert_near(
        scene.matrix("head")?.rows.map(|row| row[2]),
        [1.0, 0.0, 0.0],
    );
    assert_eq!(scene.pose().morph_weights(), [1.0]);
    Ok(())
}
