//! What the viewer knows of a kind.

use animstage::jobs::Inline;
use animstage::{Definition, Kind, Mat3x4, Pose, Stage};
use anyhow::{Context, Result};
use glam::{Affine3A, Mat4, Vec3};
use std::sync::Arc;

pub fn affine(matrix: Mat3x4) -> Affine3A {
    Affine3A::from_mat4(Mat4::from_cols_array(&matrix.to_columns()))
}

/// The rest pose, in model space.
pub struct Rest {
    pub joints: Vec<Affine3A>,
    /// The corners of a box about the meshes, or if there are none about the joints.
    pub bounds: [Vec3; 2],
}

pub struct KindInfo {
    pub kind: Kind,
    pub name: String,
    pub definition: Definition,
    pub rest: Rest,
}

impl KindInfo {
    pub fn new(stage: &Stage, kind: Kind, name: &str) -> Result<Self> {
        let definition = stage.definition(kind)?.clone();
        let model = definition.model();
        let rest = first_pose(
            &Definition::builder(model).keep_joint_matrices().build()?,
            |pose| {
                let joints: Vec<_> = pose
                    .joint_matrices()
                    .unwrap_or_default()
                    .iter()
                    .copied()
                    .map(affine)
                    .collect();
                let mut points: Vec<Vec3> = Vec::new();
                for mesh in model.meshes() {
                    // At rest, any joint of a vertex puts it in about the same place.
                    points.extend(mesh.positions.iter().enumerate().map(|(at, position)| {
                        let joint = mesh
                            .skin
                            .map_or(0, |_| usize::from(mesh.skin_joints[at][0]));
                        Vec3::from(
                            pose.palette()[mesh.palette_start + joint].transform_point(*position),
                        )
                    }));
                }
                if points.is_empty() {
                    points.extend(joints.iter().map(|joint| Vec3::from(joint.translation)));
                }
                let bounds = [Vec3::min, Vec3::max]
                    .map(|corner| points.iter().copied().reduce(corner).unwrap_or_default());
                Rest { joints, bounds }
            },
        )?;
        Ok(Self {
            kind,
            name: name.into(),
            definition,
            rest,
        })
    }

    /// How far to raise a model that is not made to stand on the ground.
    pub fn lift(&self) -> f32 {
        let depth = -self.rest.bounds[0].y;
        if depth > 0.03 * self.definition.model().size() {
            depth
        } else {
            0.0
        }
    }
}

fn first_pose<T>(definition: &Definition, read: impl FnOnce(Pose) -> T) -> Result<T> {
    let mut stage = Stage::with_executor(Arc::new(Inline));
    let kind = stage.add_kind(definition, 1)?;
    let instance = stage.spawn(kind, [0.0; 3])?;
    stage.update(0.0)?;
    Ok(read(
        stage.pose(instance)?.context("the model has no pose")?,
    ))
}
