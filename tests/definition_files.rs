//! Definition files: what they mean, how they may be saved, and what a mistake says.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate animstage_node_test;

use animstage::*;

const ROBOT: &str = include_str!("../examples/robot.toml");
const HEAD: &str = "format = 1\nmodel.file = \"robot.gltf\"\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<Definition> {
    let models = |file: &str| Ok(ModelBuilder::load(format!("examples/{file}"))?);
    DefinitionBuilder::from_toml("test.toml", bytes.as_ref(), models)?.build()
}

/// The palettes and event times of a run in which `steer` is called before each frame.
fn trace(
    definition: &Definition,
    steer: impl Fn(&mut Stage, Instance, u32),
) -> (Vec<Mat3x4>, Vec<f64>) {
    let mut stage = Stage::new();
    stage.set_preview(true);
    let kind = stage.add_kind(definition, 1).unwrap();
    let instance = stage.spawn(kind, [0.0; 3]).unwrap();
    let (mut palettes, mut events) = (Vec::new(), Vec::new());
    for frame in 0..90 {
        steer(&mut stage, instance, frame);
        stage.update(1.0 / 30.0).unwrap();
        palettes.extend(stage.pose(instance).unwrap().unwrap().palette());
        events.extend(stage.events().iter().map(|event| event.time));
    }
    (palettes, events)
}

fn robot_trace(robot: &Definition) -> (Vec<Mat3x4>, Vec<f64>) {
    let float = |name| robot.parameter::<f32>(name).unwrap();
    trace(robot, |stage, instance, frame| {
        match frame {
            10 => stage.set(instance, float("speed"), 2.5),
            20 => stage.fire(instance, robot.parameter("greet").unwrap()),
            30 => stage.set(instance, float("look"), 1.0),
            40 => stage.set(instance, float("reach"), 0.8),
            70 => stage.set(instance, float("speed"), 0.0),
            _ => Ok(()),
        }
        .unwrap()
    })
}

#[test]
fn the_example_equals_the_same_graph_in_code() -> Result<()> {
    let mut model = ModelBuilder::load("examples/robot.gltf")?;
    model
        .clip_mut("walk")?
        .event("step_left", 0.0)
        .event("step_right", 0.5);
    model
        .clip_mut("run")?
        .event("step_left", 0.0)
        .event("step_right", 0.3);
    let model = model.build()?;
    let mut code = Definition::builder(&model);
    let speed = code.add_parameter("speed", 1.3)?;
    let greet = code.add_parameter("greet", Trigger(false))?;
    let look_at = code.add_parameter("look_at", [0.0, 1.5, 5.0])?;
    let reach_to = code.add_parameter("reach_to", [0.3, 1.2, 0.4])?;
    let (look, reach) = (
        code.add_parameter("look", 0.0)?,
        code.add_parameter("reach", 0.0)?,
    );
    let line = BlendSpace::line(
        speed,
        [(1.3, model.clip("walk")?), (4.0, model.clip("run")?)],
    );
    let gait = code.add_blend(
        "gait",
        line.markers([model.event("step_left")?, model.event("step_right")?]),
    )?;
    let arm = code.add_layer(
        "arm",
        LayerSettings::default().mask(model.joint("arm_right")?, 1.0),
    )?;
    let idle = code.add_state("idle", StateSettings::looping(model.clip("idle")?))?;
    let go = code.add_state("move", StateSettings::looping(gait))?;
    let free = code.add_state(
        "arm_free",
        StateSettings::looping(Motion::Nothing).layer(arm),
    )?;
    let wave = code.add_state("wave", StateSettings::once(model.clip("wave")?).layer(arm))?;
    code.add_transition(
        Transition::new(idle, go)
            .when_float(speed, Comparison::Greater, 0.1)
            .fade(0.2),
    )?;
    code.add_transition(
        Transition::new(go, idle)
            .when_float(speed, Comparison::AtMost, 0.1)
            .inertialize(0.25),
    )?;
    code.add_transition(Transition::from_any(wave).on(greet).fade(0.2))?;
    code.add_transition(Transition::new(wave, free).exit_at(1.0).fade(0.3))?;
    code.add_constraint(
        Constraint::aim(1, [0.0, 0.0, 1.0], look_at, 70_f32.to_radians()).weight(look),
    )?;
    code.add_constraint(Constraint::two_bone_ik([2, 3, 4], reach_to, None).weight(reach))?;
    code.add_socket("tool", 7, Transform::from_translation([0.0, -0.05, 0.0]))?;

    let from_file = robot_trace(&Definition::load("examples/robot.toml")?);
    assert!(from_file.1.len() > 10);
    assert!(from_file == robot_trace(&code.build()?));
    Ok(())
}

#[test]
fn files_work_as_people_save_them() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let marked = format!("\u{feff}{ROBOT}");
    let path = |path: &str| ROBOT.replace("\"robot.gltf\"", path).into_bytes();
    let forms = [
        marked.clone().into_bytes(),
        ROBOT.replace('\n', "\r\n").into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(ROBOT, u16::to_le_bytes),
        ROBOT
            .replace(".0,", ",")
            .replace(".0 ", " ")
            .replace(".0\n", "\n")
            .replace("format = 1", "format = 1.0")
            .into_bytes(),
        path(r#""..\tests\..\examples\robot.gltf""#),
        path(r#""..\\examples\\\u0072obot.gltf""#),
        path(r"'..\examples\robot.gltf'"),
        (ROBOT
            .replace("\"float\"", "\"Float\"")
            .replace("two_bone_ik", "Two-Bone-IK"))
        .replace("[model]\nfile", "[Model]\nFILE")
        .into_bytes(),
    ];
    let expected = robot_trace(&read(ROBOT).unwrap());
    for (index, form) in forms.iter().enumerate() {
        assert!(
            robot_trace(&read(form).unwrap()) == expected,
            "form {index}"
        );
    }
}

#[test]
fn a_mistake_gives_file_line_cause_and_nearest_name() {
    for (right, wrong, cause) in [
        ("format = 1", "format = 2", "reads format 1"),
        ("\"robot.gltf\"", "\"absent.gltf\"", "absent.gltf"),
        ("\"robot.gltf\"", "\"/robot.gltf\"", "absolute"),
        ("walk.events", "wakl.events", "nearest is \"walk\""),
        ("step_right = 0.3", "step_right = 3", "outside the clip"),
        ("\"trigger\"", "\"triger\"", "nearest is \"trigger\""),
        ("x = \"speed\"", "x = \"greet\"", "of type trigger"),
        (
            "arm_right = 1.0",
            "arm_rihgt = 1.0",
            "nearest is \"arm_right\"",
        ),
        ("[sockets]", "[socket]", "nearest is \"sockets\""),
        ("to = \"move\"", "to = \"moves\"", "nearest is \"move\""),
        ("speed > 0.1", "sped > 0.1", "nearest is \"speed\""),
        ("speed > 0.1", "speed > 0,1", "one comparison"),
        ("inertialize", "inertialise", "nearest is \"inertialize\""),
        ("exit_at = 1.0", "exit_at = 80", "between 0 and 1"),
        ("fade = 0.3", "fade = nan", "finite number"),
        ("fade = 0.3", "fade = \"0.3", "string"),
        ("\"action\"", "[{ every = 0 }]", "rate"),
    ] {
        let line = ROBOT.lines().position(|line| line.contains(right)).unwrap() + 1;
        let message = read(ROBOT.replace(right, wrong)).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("test.toml:{line}: ")) && message.contains(cause),
            "{wrong}: {message}"
        );
    }
    assert!(
        read(b"format = 1\n# caf\xe9")
            .unwrap_err()
            .to_string()
            .starts_with("test.toml:2: ")
    );
    assert!(read(format!("a = {}", "[".repeat(100_000))).is_err());
}

#[test]
fn the_rest_of_the_format() -> Result<()> {
    let definition = read(format!(
        r#"{HEAD}
        model.tolerance = 1e-4
        model.clips = ["idle", 1]
        joints.lamp = {{ parent = "head", translation = [0, 1, 0] }}
        imports = [{{ file = "robot.gltf", clips = "run", rename.run = "dash" }}]
        clips.amble = {{ from = "walk", duration = 2, events.beat = [0.5, 1.5] }}
        clips.slide = {{ root_motion = "body", tracks = [{{ joint = "body", translation = [[0, 0, 0.8, 0], [1, 0, 0.8, 2]] }}] }}
        parameters = {{ x = "float", y = "float", mode = "int", calm = {{ type = "bool", default = true }}, lift = {{ type = "float", default = 2 }} }}
        blends.plane = {{ x = "x", y = "y", clips = [{{ clip = "idle", at = [0, 0], sync = false }}, {{ clip = "walk", at = [1, 0] }}, {{ clip = "dash", at = [0, 1] }}] }}
        layers.extra = {{ additive = {{ clip = "idle", time = 0.5 }}, weight = "x" }}
        states.roam = {{ blend = "plane", speed_parameter = "lift" }}
        states.slide = {{ clip = "slide", speed = 2, default = true }}
        transitions = [{{ from = ["slide"], to = "roam", when = ["mode == 2", "not calm"] }}]
        constraints = [{{ type = "translate", joint = "lamp", axis = "-y", amount = "lift" }}]
        sockets.lamp.joint = "lamp"
        outputs = {{ joint_matrices = true, local_transforms = true, previous_palette = true }}
        [lod]
        minor_joints = ["forearm_left"]
        keep_private = 4
        tiers = [{{ every = 1, within = 5 }}, {{ hertz = [30, 15], ik = false, camera_below = 60 }}, {{ held = true, shared = true }}]
        "#
    ))?;
    let model = definition.model();
    let names: Vec<_> = model
        .clips()
        .map(|clip| model.clip_info(clip).unwrap().name)
        .collect();
    assert_eq!(names, ["idle", "walk", "dash", "amble", "slide"]);
    assert_eq!(
        model.clip_info(model.clip("amble")?)?.events,
        [("beat", 0.5), ("beat", 1.5)]
    );
    let middle = Tier::hertz_by_height(30.0, 15.0)
        .without_ik()
        .camera_below(60.0);
    assert_eq!(
        definition.tiers().rows(),
        [Tier::every(1).within(5.0), middle, Tier::held().shared()]
    );

    let mut stage = Stage::new();
    let kind = stage.add_kind(&definition, 1)?;
    let instance = stage.spawn(kind, [0.0; 3])?;
    stage.set(instance, definition.parameter("mode")?, 2)?;
    stage.update(0.25)?;
    assert!((stage.root_motion(instance)?.translation[2] - 1.0).abs() < 1e-4);
    let pose = stage.pose(instance)?.unwrap();
    assert!((pose.socket(definition.socket("lamp")?)?.translation()[1] - 0.4).abs() < 1e-3);
    assert!(
        pose.joint_matrices()
            .and(pose.previous_palette())
            .and(pose.local_transforms())
            .is_some()
    );
    stage.set(instance, definition.parameter("calm")?, false)?;
    stage.update(0.25)?;
    assert_eq!(
        stage.playback(instance, None)?.state,
        Some(definition.state("roam")?)
    );
    Ok(())
}

#[test]
fn retargeting_takes_overrides_of_the_joint_map() {
    let import = format!(
        "{HEAD}[[imports]]\nfile = 'robot.gltf'\nclips = 'walk'\nrename.walk = 'again'\nretarget = true\n"
    );
    let map = "{ hips = 'body', 'thigh.L' = 'leg_left', 'thigh.R' = 'leg_right' }";
    let mapped = format!("{import}source_joints = {map}\ntarget_joints = {map}");
    assert!(read(&mapped).unwrap().model().clip("again").is_ok());
    let message = read(mapped.replace("'body'", "false"))
        .unwrap_err()
        .to_string();
    assert!(
        message.starts_with("test.toml:3: ") && message.contains("hips"),
        "{message}"
    );
}

#[test]
fn a_reload_keeps_instances_running_and_a_failed_one_keeps_the_old() -> Result<()> {
    let (mut stage, robot) = (Stage::new(), read(ROBOT)?);
    let kind = stage.add_kind(&robot, 1)?;
    let instance = stage.spawn(kind, [0.0; 3])?;
    stage.update(0.25)?;
    let before = stage.playback(instance, None)?;
    let mut reload = |text: String| read(text).and_then(|new| stage.reload(kind, &new));
    reload(ROBOT.replace("tool =", "torch ="))?;
    assert!(reload(ROBOT.replace("\"gait\"", "\"gate\"")).is_err());
    assert!(stage.definition(kind)?.socket("torch").is_ok());
    stage.update(0.25)?;
    let after = stage.playback(instance, None)?;
    assert_eq!(
        (after.state, after.time),
        (Some(robot.state("move")?), before.time + 0.25)
    );
    Ok(())
}

#[test]
fn a_section_may_be_spelled_in_two_ways() {
    let file = |first: &str, second: &str| {
        format!(
            "{HEAD}[states.a]\nclip = 'walk'\n[{first}.b]\nclip = 'run'\n\
             [[transitions]]\nfrom = 'a'\nto = 'b'\nexit_at = 0.5\n\
             [[{second}]]\nfrom = 'a'\nto = 'a'\nexit_at = 0.5\n"
        )
    };
    let run = |text: String| trace(&read(text).unwrap(), |_, _, _| ());
    assert!(run(file("States", "Transitions")) == run(file("states", "transitions")));
    let twice = read(format!(
        "{HEAD}states.a.clip = 'walk'\nStates.a.clip = 'run'"
    ));
    assert!(twice.unwrap_err().to_string().contains("given twice"));
}

#[test]
fn a_small_file_cannot_multiply_its_parts() {
    let refusal = |result: Result<Definition>| result.unwrap_err().to_string();
    let transitions = |from: usize, when: usize| {
        read(format!(
            "{HEAD}parameters.x.type = 'bool'\nstates.a.clip = 'walk'\n\
             [[transitions]]\nto = 'a'\nfrom = [{}]\nwhen = [{}]",
            "'a',".repeat(from),
            "'x',".repeat(when)
        ))
    };
    assert!(transitions(100, 64).is_ok());
    assert!(refusal(transitions(20_000, 20_000)).contains("20000 conditions are more than"));
    assert!(refusal(transitions(20_000, 1)).contains("16385 transitions are more than"));

    // `tests/limits` checks the number of imports. These imports are within it, but their keys are not.
    let imports = |count: usize, keys: u32| {
        let mut model = ModelBuilder::new();
        let joint = model.add_joint("joint", None, Transform::IDENTITY);
        let mut clip = ClipBuilder::new("clip");
        clip.translation(
            joint,
            Keys::linear((0..keys).map(|key| (key as f32 / 64.0, [0.0; 3]))),
        );
        model.add_clip(clip);
        let text = format!("{HEAD}imports = [{}]", "{ file = 'more' },".repeat(count));
        DefinitionBuilder::from_toml("test.toml", text.as_bytes(), |_| Ok(model.clone()))?.build()
    };
    assert!(refusal(imports(1000, 1 << 20)).contains("keys are more than"));
}
