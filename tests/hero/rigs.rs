//! Small definitions from text, and ways to read what they do.

use crate::support::*;
use animstage::*;
use glam::{Quat, Vec3};

/// Reads the definition `text`, which needs no `format` or `model`, for `model`.
pub fn read(model: &ModelBuilder, text: &str) -> Result<DefinitionBuilder> {
    let text = format!("format = 1\nmodel.file = 'rig'\n{text}");
    DefinitionBuilder::from_toml("rig.toml", text.as_bytes(), |_| Ok(model.clone()))
}

/// A scene with one instance of the definition that [`read`] gives.
#[track_caller]
pub fn one(model: &ModelBuilder, text: &str) -> (Scene, Instance) {
    let mut scene = Scene::built(&read(model, text).unwrap(), 1);
    let instance = scene.spawn();
    (scene, instance)
}

/// A model of one joint, with `clips`.
pub fn point(clips: impl IntoIterator<Item = ClipBuilder>) -> ModelBuilder {
    let mut model = skeleton(&[(None, ORIGIN)]);
    model.clips_mut().extend(clips);
    model
}

/// A clip of a second that holds joint 0 at `x`.
pub fn still(name: &str, x: f32) -> ClipBuilder {
    ramp(name, 1.0, x, x)
}

/// Armatures as files have them: plain, in centimetres, uneven and mirrored.
pub fn armatures() -> [Transform; 4] {
    [[1.0; 3], [0.01; 3], [1.3, 0.8, 1.1], [-1.0, 1.0, 1.0]]
        .map(|scale| Transform::new(ORIGIN, turn(Vec3::Y, 30.0), scale))
}

/// A figure below an `armature`, with all joints skinned. It is about 1.6 tall whatever the scale.
pub fn figure(armature: Transform) -> ModelBuilder {
    let (mut model, unit) = (ModelBuilder::new(), 1.0 / armature.scale[1]);
    model.add_joint("armature", None, armature);
    let mut add = |name: &str, parent: usize, offset: [f32; 3]| {
        model.add_joint(
            name,
            Some(parent),
            Transform::from_translation(Vec3::from(offset) * unit),
        )
    };
    let hips = add("hips", 0, [0.0, 0.9, 0.0]);
    let chest = add("chest", hips, [0.0, 0.3, 0.0]);
    let head = add("head", chest, [0.0, 0.3, 0.0]);
    let hair = add("hair.1", head, [0.0, 0.1, -0.15]);
    add("hair.2", hair, [0.0, -0.2, 0.0]);
    for (side, x) in [("L", 0.1), ("R", -0.1)] {
        let thigh = add(&format!("thigh.{side}"), hips, [x, 0.0, 0.0]);
        let shin = add(&format!("shin.{side}"), thigh, [0.0, -0.4, 0.12]);
        add(&format!("foot.{side}"), shin, [0.0, -0.4, -0.12]);
    }
    model.add_skin("skin", (0..12).map(|joint| (joint, Mat3x4::IDENTITY)));
    model
}

impl Scene {
    pub fn matrix(&self, instance: Instance, joint: &str) -> Mat3x4 {
        self.pose(instance).palette()[self.model.joint(joint).unwrap()]
    }

    pub fn place(&self, instance: Instance, joint: &str) -> Vec3 {
        self.matrix(instance, joint).translation().into()
    }

    /// Where one of a joint's own axes points, in model space.
    pub fn axis(&self, instance: Instance, joint: &str, axis: Vec3) -> Vec3 {
        let rows = self.matrix(instance, joint).rows;
        Vec3::from(rows.map(|[x, y, z, _]| axis.dot(Vec3::new(x, y, z)))).normalize()
    }

    /// Each joint's distance from its parent, within that parent.
    pub fn bone_lengths(&self, instance: Instance) -> Vec<f32> {
        let locals = self.pose(instance).local_transforms().unwrap();
        locals
            .iter()
            .map(|local| Vec3::from(local.translation).length())
            .collect()
    }

    pub fn act(&mut self, instance: Instance, name: &str, options: ActionOptions) -> bool {
        let action = self
            .definition
            .action(name)
            .unwrap_or_else(|_| self.clip(name).into());
        self.stage.play_action(instance, action, options).unwrap()
    }

    /// An event in a word or two. States begin with `>` and end with `<`, and windows with `(` and `)`.
    pub fn word(&self, event: &Event) -> String {
        let (definition, model) = (&self.definition, &self.model);
        let (mark, name) = match event.kind {
            EventKind::Clip { name, .. } => ("", model.event_name(name)),
            EventKind::Entered(state) => (">", definition.state_name(state)),
            EventKind::Exited(state) => ("<", definition.state_name(state)),
            EventKind::WindowBegan(name, _) => ("(", model.window_name(name)),
            EventKind::WindowEnded(name, _) => (")", model.window_name(name)),
            EventKind::SectionEntered(action, section) => (
                "#",
                definition
                    .sections(action)
                    .find(|(own, _)| *own == section)
                    .map(|(_, name)| name),
            ),
            EventKind::ActionFinished(action) => ("finished:", definition.action_name(action)),
            EventKind::ActionInterrupted(action) => {
                ("interrupted:", definition.action_name(action))
            }
            _ => ("", Some("end")),
        };
        format!("{mark}{}", name.unwrap_or("?"))
    }

    pub fn words(&self, events: &[Event]) -> String {
        Vec::from_iter(events.iter().map(|event| self.word(event))).join(" ")
    }

    /// Runs `count` steps, and gives their events as words.
    pub fn event_words(&mut self, count: usize, seconds: f64) -> String {
        let events = self.run(count, seconds);
        self.words(&events)
    }
}

/// Where a host has an instance, as root motion moves it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Walker {
    pub position: Vec3,
    pub heading: f32,
}

impl Walker {
    pub fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.heading)
    }

    pub fn in_world(&self, point: impl Into<Vec3>) -> Vec3 {
        self.position + self.rotation() * point.into()
    }

    pub fn place(&self, stage: &mut Stage, instance: Instance) {
        stage.set_position(instance, self.position).unwrap();
        stage.set_rotation(instance, self.rotation()).unwrap();
    }

    /// Applies the last step's root motion.
    pub fn follow(&mut self, stage: &mut Stage, instance: Instance) {
        let motion = stage.root_motion(instance).unwrap();
        self.position = self.in_world(motion.translation);
        self.heading += motion.yaw;
        self.place(stage, instance);
    }
}
