//! The parts of VRM's extensions that the importer reads. `Old` is version 0.x.

use super::json::{Index, Lenient, Nullable, objects};
use serde::de::IgnoredAny;
use std::collections::BTreeMap;

type List<T> = Lenient<Vec<Lenient<T>>>;
type Map<T> = Lenient<BTreeMap<String, Lenient<T>>>;

/// A number that a file may leave out, or give as -1.
pub(super) type Reference = Lenient<Option<Index>>;

/// The members of the file's `extensions`.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default)]
pub(super) struct Extensions {
    #[serde(rename = "VRM")]
    pub(super) old: Option<Lenient<OldVrm>>,
    #[serde(rename = "VRMC_vrm")]
    pub(super) vrm: Option<Lenient<Vrm>>,
    #[serde(rename = "VRMC_vrm_animation")]
    pub(super) animation: Option<Lenient<Vrm>>,
    #[serde(rename = "VRMC_springBone")]
    pub(super) springs: Lenient<SpringBone>,
}

objects! {
    Vrm {
        humanoid: Lenient<Humanoid>,
        expressions: Lenient<Expressions>,
        look_at: Option<IgnoredAny>,
    }
    Humanoid {
        human_bones: Map<Bone>,
    }
    Bone {
        /// The bone's name in version 0.x. Version 1.0 has the name as a key instead.
        bone: String,
        node: Reference,
    }
    Expressions {
        preset: Map<Expression>,
        custom: Map<Expression>,
    }
    Expression {
        is_binary: Lenient<bool>,
        override_blink: Lenient<String>,
        override_look_at: Lenient<String>,
        override_mouth: Lenient<String>,
        morph_target_binds: List<Bind>,
        material_color_binds: Lenient<Vec<IgnoredAny>>,
        texture_transform_binds: Lenient<Vec<IgnoredAny>>,
    }
    Bind {
        node: Reference,
        mesh: Reference,
        index: Reference,
        weight: f32,
    }
    SpringBone {
        colliders: List<Collider>,
        collider_groups: List<ColliderGroup>,
        springs: List<Spring>,
    }
    Collider {
        node: Reference,
        shape: Nullable<Shapes>,
        extensions: Map<IgnoredAny>,
    }
    Shapes {
        sphere: Option<Shape>,
        capsule: Option<Shape>,
    }
    Shape {
        offset: Nullable<[f32; 3]>,
        tail: Option<[f32; 3]>,
        radius: Nullable<f32>,
    }
    ColliderGroup {
        colliders: Vec<Reference>,
    }
    Spring {
        joints: List<SpringJoint>,
        collider_groups: Lenient<Vec<Reference>>,
        center: Reference,
    }
    SpringJoint {
        node: Reference,
        hit_radius: Nullable<f32>,
        stiffness: Option<f32>,
        gravity_power: Nullable<f32>,
        gravity_dir: Option<[f32; 3]>,
        drag_force: Option<f32>,
    }
    OldVrm {
        humanoid: Lenient<OldHumanoid>,
        blend_shape_master: Lenient<OldExpressions>,
        secondary_animation: Lenient<OldSprings>,
        first_person: Option<IgnoredAny>,
    }
    OldHumanoid {
        human_bones: List<Bone>,
    }
    OldExpressions {
        blend_shape_groups: List<OldExpression>,
    }
    OldExpression {
        name: Lenient<String>,
        is_binary: Lenient<bool>,
        preset_name: Lenient<String>,
        binds: List<Bind>,
        material_values: Lenient<Vec<IgnoredAny>>,
    }
    OldSprings {
        bone_groups: List<OldSpring>,
        collider_groups: List<OldColliderGroup>,
    }
    OldSpring {
        /// The specification has this misspelling.
        #[serde(alias = "stiffness")]
        stiffiness: Option<f32>,
        gravity_power: Nullable<f32>,
        gravity_dir: Option<OldVector>,
        drag_force: Option<f32>,
        hit_radius: Nullable<f32>,
        center: Reference,
        bones: Lenient<Vec<Reference>>,
        collider_groups: Lenient<Vec<Reference>>,
    }
    OldColliderGroup {
        node: Reference,
        colliders: List<OldCollider>,
    }
    OldCollider {
        offset: Nullable<OldVector>,
        radius: Nullable<f32>,
    }
    OldVector {
        x: f32,
        y: f32,
        z: f32,
    }
}

impl OldVector {
    /// Converts to the nodes' axes. Version 0.x writes vectors with Unity's z, which points the
    /// other way.
    pub(super) fn to_vec3(&self) -> glam::Vec3 {
        glam::Vec3::new(self.x, self.y, -self.z)
    }
}
