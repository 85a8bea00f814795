//! Posing a model, and a humanoid to pose.

pub use crate::shared_data::shared;
use animstage::jobs::Inline;
use animstage::*;
use glam::{Affine3A, Mat4, Quat, Vec3, vec3};
use std::sync::Arc;

pub const RIG: &str = "gltf/characters/quaternius-ual/AnimationLibrary_Godot_Standard.gltf";

/// One instance on a stage of its own.
pub struct Solo {
    pub stage: Stage,
    pub instance: Instance,
    pub definition: Definition,
}

impl Solo {
    pub fn new(model: &Model) -> Self {
        Self::of(
            &Definition::builder(model)
                .keep_joint_matrices()
                .build()
                .unwrap(),
        )
    }

    pub fn of(definition: &Definition) -> Self {
        let mut stage = Stage::with_executor(Arc::new(Inline));
        stage.set_budget(Budget::Unlimited);
        let kind = stage.add_kind(definition, 1).unwrap();
        let instance = stage.spawn(kind, [0.0; 3]).unwrap();
        Self {
            stage,
            instance,
            definition: definition.clone(),
        }
    }

    /// The pose of a clip, by its number, at a time.
    pub fn at(&mut self, clip: usize, seconds: f32) -> Pose<'_> {
        let clip = self.definition.model().clips().nth(clip).unwrap();
        self.stage
            .play(self.instance, Play::once(clip).age(seconds))
            .unwrap();
        self.step(0.0)
    }

    pub fn step(&mut self, seconds: f64) -> Pose<'_> {
        self.stage.update(seconds).unwrap();
        self.stage.pose(self.instance).unwrap().unwrap()
    }

    /// Where a joint is in a clip at a time.
    pub fn place(&mut self, clip: usize, seconds: f32, joint: &str) -> Vec3 {
        let joint = self.definition.model().joint(joint).unwrap();
        self.at(clip, seconds).joint_matrices().unwrap()[joint]
            .translation()
            .into()
    }
}

/// The vertices of `mesh` under a palette, without morphs.
pub fn skinned(mesh: &Mesh, palette: &[Mat3x4]) -> Vec<Vec3> {
    let place = |(vertex, position): (usize, &[f32; 3])| {
        let moved = |entry: u16| {
            Vec3::from(palette[mesh.palette_start + usize::from(entry)].transform_point(*position))
        };
        match mesh.skin {
            None => moved(0),
            Some(_) => (0..4)
                .map(|at| moved(mesh.skin_joints[vertex][at]) * mesh.skin_weights[vertex][at])
                .sum(),
        }
    };
    mesh.positions.iter().enumerate().map(place).collect()
}

pub fn has_warning(model: &Model, about: &str) -> bool {
    model
        .warnings()
        .iter()
        .any(|warning| warning.contains(about))
}

#[track_caller]
pub fn assert_error<T>(result: Result<T>, cause: &str) {
    let error = result.map(drop).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

/// Each joint's name, parent and place within that, standing on the ground and facing +z.
pub const BONES: [(&str, Option<usize>, [f32; 3]); 11] = [
    ("Hips", None, [0.0, 1.0, 0.0]),
    ("Spine", Some(0), [0.0, 0.2, 0.0]),
    ("Head", Some(1), [0.0, 0.4, 0.0]),
    ("LeftUpLeg", Some(0), [0.1, -0.05, 0.0]),
    ("LeftLeg", Some(3), [0.0, -0.45, 0.0]),
    ("LeftFoot", Some(4), [0.0, -0.42, 0.0]),
    ("LeftToeBase", Some(5), [0.0, -0.08, 0.12]),
    ("RightUpLeg", Some(0), [-0.1, -0.05, 0.0]),
    ("RightLeg", Some(7), [0.0, -0.45, 0.0]),
    ("RightFoot", Some(8), [0.0, -0.42, 0.0]),
    ("RightToeBase", Some(9), [0.0, -0.08, 0.12]),
];

/// How a tool has written the humanoid. Each way gives the same character, at the armature's scale.
#[derive(Clone, Copy)]
pub struct Export {
    /// How many of its lengths make a metre.
    pub units: f32,
    pub armature_scale: f32,
    /// The armature's turn. The hips undo it, or with `turns_bones` every bone has those axes.
    pub turn: Quat,
    pub turns_bones: bool,
}

impl Export {
    pub const PLAIN: Self = Self {
        units: 1.0,
        armature_scale: 1.0,
        turn: Quat::IDENTITY,
        turns_bones: false,
    };

    /// The humanoid under an armature, with a clip in which it crouches, steps and nods.
    pub fn humanoid(self) -> ModelBuilder {
        let mut model = ModelBuilder::new();
        let armature = Transform::new([0.0; 3], self.turn, [self.armature_scale; 3]);
        model.add_joint("Armature", None, armature);
        let bone_axes = if self.turns_bones {
            self.turn
        } else {
            Quat::IDENTITY
        };
        let parent_axes = |bone: usize| if bone == 0 { self.turn } else { bone_axes };
        let place = |bone: usize, place: Vec3| parent_axes(bone).inverse() * place * self.units;
        let turn = |bone: usize, angle: f32| {
            parent_axes(bone).inverse() * Quat::from_rotation_x(angle) * bone_axes
        };
        let mut matrices = vec![Affine3A::from_scale_rotation_translation(
            armature.scale.into(),
            self.turn,
            Vec3::ZERO,
        )];
        for (bone, (name, parent, offset)) in BONES.into_iter().enumerate() {
            let (parent, offset) = (
                parent.map_or(0, |parent| parent + 1),
                place(bone, offset.into()),
            );
            model.add_joint(
                name,
                Some(parent),
                Transform::new(offset, turn(bone, 0.0), [1.0; 3]),
            );
            matrices.push(
                matrices[parent] * Affine3A::from_rotation_translation(turn(bone, 0.0), offset),
            );
        }
        let bind = |joint: usize| {
            (
                joint,
                Mat3x4::from_columns(Mat4::from(matrices[joint].inverse()).to_cols_array()),
            )
        };
        model.add_skin("skin", (1..=BONES.len()).map(bind));

        let mut clip = ClipBuilder::new("move");
        clip.translation(0, Keys::linear([(0.0, armature.translation)]))
            .rotation(0, Keys::linear([(0.0, armature.rotation)]))
            .scale(0, Keys::linear([(0.0, armature.scale)]))
            .translation(
                1,
                Keys::linear([
                    (0.0, place(0, Vec3::Y)),
                    (1.0, place(0, vec3(0.0, 0.9, 0.3))),
                ]),
            );
        for (bone, angle) in [(0, 0.1), (2, 0.5), (3, -0.8), (4, 0.6)] {
            clip.rotation(
                bone + 1,
                Keys::linear([(0.0, turn(bone, 0.0)), (1.0, turn(bone, angle))]),
            );
        }
        model.add_clip(clip);
        model
    }
}

pub fn without_clips(mut model: ModelBuilder) -> ModelBuilder {
    model.clips_mut().clear();
    model
}
