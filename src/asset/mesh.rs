//! Geometry. The stage only measures it, for bounds; it is kept for hosts that draw.

use super::skeleton::Skeleton;
use crate::error::{Result, require};
use crate::limits;
use crate::math::Mat3x4;
use glam::Vec3;
use std::sync::Arc;

/// Triangles of one colour, skinned or carried by one joint. Start from `Mesh::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mesh {
    /// The mesh's name, which may be empty.
    pub name: String,
    /// The joint that carries a rigid mesh, and whose morphs weigh [`Self::targets`].
    pub joint: usize,
    /// The skin that deforms the mesh, if any. Without a skin, the model drops the mesh's joints and
    /// weights.
    pub skin: Option<usize>,
    /// Where the mesh's matrices start in a palette. Building the model sets this field.
    pub palette_start: usize,
    /// The vertex positions. The list is empty if the mesh could not be decoded.
    pub positions: Vec<[f32; 3]>,
    /// One normal per position, or none.
    pub normals: Vec<[f32; 3]>,
    /// Linear RGBA colours that multiply [`Self::base_color`]: one per position, or none.
    pub colors: Vec<[f32; 4]>,
    /// Texture coordinates in [`Self::base_color_image`], from its top left: one per position, or
    /// none.
    pub uvs: Vec<[f32; 2]>,
    /// For a skinned mesh, four indices into the skin's joints per position.
    pub skin_joints: Vec<[u16; 4]>,
    /// The weights of [`Self::skin_joints`]. Bounds assume that none is negative and that they sum
    /// to 1.
    pub skin_weights: Vec<[f32; 4]>,
    /// Each position's blend weight from linear skinning (0) to dual quaternion skinning (1): one
    /// per position, or none. Only an FBX file gives these weights. Bounds and the supplied shaders
    /// do not use them.
    pub dual_quaternion_weights: Vec<f32>,
    /// Three indices into the positions per triangle, counter-clockwise.
    pub indices: Vec<u32>,
    /// The morph targets, in the order of the joint's morphs.
    pub targets: Vec<MorphTarget>,
    /// The colour of the whole mesh, in linear RGBA.
    pub base_color: [f32; 4],
    /// An sRGB image that multiplies [`Self::base_color`], still encoded: PNG, JPEG, WebP or KTX2.
    pub base_color_image: Option<Arc<[u8]>>,
}

/// What one morph at weight 1 adds to a mesh. Start from `MorphTarget::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MorphTarget {
    /// One offset per position of the mesh, or none.
    pub positions: Vec<[f32; 3]>,
    /// One change of the normal per position of the mesh, or none.
    pub normals: Vec<[f32; 3]>,
}

impl Default for Mesh {
    fn default() -> Self {
        Self {
            name: String::new(),
            joint: 0,
            skin: None,
            palette_start: 0,
            positions: Vec::new(),
            normals: Vec::new(),
            colors: Vec::new(),
            uvs: Vec::new(),
            skin_joints: Vec::new(),
            skin_weights: Vec::new(),
            dual_quaternion_weights: Vec::new(),
            indices: Vec::new(),
            targets: Vec::new(),
            base_color: [0.8, 0.8, 0.8, 1.0],
            base_color_image: None,
        }
    }
}

impl Mesh {
    /// Whether `meshes` leave a model's extent unknown, because there are no meshes or a mesh was
    /// not decoded.
    pub(crate) fn are_unmeasured(meshes: &[Self]) -> bool {
        meshes.is_empty() || meshes.iter().any(|mesh| mesh.positions.is_empty())
    }

    pub(crate) fn check(&self, skeleton: &Skeleton) -> Result<()> {
        let count = self.positions.len();
        require(
            self.joint < skeleton.joints.len(),
            "its joint does not exist",
        )?;
        let targets = self.targets.iter().flat_map(|t| [&t.positions, &t.normals]);
        for vectors in [&self.positions, &self.normals].into_iter().chain(targets) {
            require(
                [0, count].contains(&vectors.len()),
                "its attributes differ in length",
            )?;
            let finite = vectors.as_flattened().iter().all(|x| x.is_finite());
            require(finite, "a vertex is not finite")?;
        }
        require(
            [
                self.colors.len(),
                self.uvs.len(),
                self.dual_quaternion_weights.len(),
            ]
            .iter()
            .all(|len| [0, count].contains(len)),
            "its attributes differ in length",
        )?;
        require(
            self.indices.iter().all(|index| (*index as usize) < count),
            "an index is past the last vertex",
        )?;
        let Some(skin) = self.skin else { return Ok(()) };
        require(skin < skeleton.skins.len(), "its skin does not exist")?;
        require(
            self.skin_joints.len() == count && self.skin_weights.len() == count,
            "it has a skin, but not joints and weights for every vertex",
        )?;
        let skin_length = skeleton.skins[skin].joints.len();
        require(
            (self.skin_joints.as_flattened().iter()).all(|at| usize::from(*at) < skin_length),
            "a vertex names a joint past the end of the skin",
        )
    }

    /// Raises each joint's entry in `radii` to the distance, in the joint's own space, of the
    /// farthest vertex that the joint moves.
    pub(crate) fn widen_radii(&self, skeleton: &Skeleton, radii: &mut [f32]) {
        for (vertex, position) in self.positions.iter().enumerate() {
            let offsets = self.targets.iter().filter_map(|t| t.positions.get(vertex));
            let morphed: f32 = offsets.map(|offset| Vec3::from(*offset).length()).sum();
            let Some(skin) = self.skin else {
                let distance = Vec3::from(*position).length() + morphed;
                radii[self.joint] = radii[self.joint].max(distance);
                continue;
            };
            for (at, weight) in self.skin_joints[vertex]
                .iter()
                .zip(self.skin_weights[vertex])
            {
                if weight > 0.0 {
                    let (joint, inverse_bind) = skeleton.skins[skin].joints[usize::from(*at)];
                    let row_length = Vec3::from_slice(&inverse_bind.rows[0]).length();
                    let local = Vec3::from(inverse_bind.transform_point(*position));
                    radii[joint] = radii[joint].max(local.length() + morphed * row_length);
                }
            }
        }
    }
}

/// The meshes of a model, and the palette that draws them.
pub(super) struct Geometry {
    pub(super) meshes: Vec<Mesh>,
    /// The joint and the offset of each matrix: first the skins' matrices, then the rigid meshes'.
    pub(super) palette: Vec<(usize, Mat3x4)>,
}

impl Geometry {
    /// Checks `meshes`, and lays the palette out. Each of `rigid_joints` gets a matrix even with no
    /// mesh.
    pub(super) fn new(
        skeleton: &Skeleton,
        mut meshes: Vec<Mesh>,
        rigid_joints: &[usize],
    ) -> Result<Self> {
        let mut palette: Vec<_> = skeleton
            .skins
            .iter()
            .flat_map(|skin| skin.joints.clone())
            .collect();
        let mut entries = vec![None; skeleton.joints.len()];
        let mut rigid_entry = |joint: usize| {
            *entries[joint].get_or_insert_with(|| {
                palette.push((joint, Mat3x4::IDENTITY));
                palette.len() - 1
            })
        };
        rigid_joints
            .iter()
            .for_each(|joint| _ = rigid_entry(*joint));
        for (index, mesh) in meshes.iter_mut().enumerate() {
            (mesh.check(skeleton))
                .map_err(|error| error.within(format_args!("mesh {index} {:?}", mesh.name)))?;
            if mesh.skin.is_none() {
                // No skin bounds these, so a renderer that used them could read past the palette.
                mesh.skin_joints = Vec::new();
                mesh.skin_weights = Vec::new();
                mesh.dual_quaternion_weights = Vec::new();
            }
            mesh.palette_start = match mesh.skin {
                Some(skin) => skeleton.skins[skin].palette_start,
                None => rigid_entry(mesh.joint),
            };
        }
        limits::check("palette matrices", palette.len(), limits::PALETTE)?;
        Ok(Self { meshes, palette })
    }
}
