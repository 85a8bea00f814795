//! A mesh's skin.

use super::{joint, matrix};
use crate::error::{Result, require};
use crate::import::influences::Influences;
use crate::math::Mat3x4;

/// Dropping less of a vertex's weight than this is not worth a warning.
const SLIGHT_WEIGHT: f32 = 1e-3;

pub(super) struct Skin {
    /// The joints with their inverse bind matrices.
    pub(super) joints: Vec<(usize, Mat3x4)>,
    /// For each control point of the mesh, its indices into the skin's joints and their weights.
    pub(super) vertices: Vec<([u16; 4], [f32; 4])>,
    /// One weight for each control point, or none.
    pub(super) dual_quaternion_weights: Vec<f32>,
}

impl Skin {
    /// The skin of the `mesh` on `node`, if it has one. `note` is told what had to be left out.
    pub(super) fn of(
        node: &ufbx::Node,
        mesh: &ufbx::Mesh,
        mut note: impl FnMut(&str),
    ) -> Result<Option<Self>> {
        let Some(deformer) = mesh
            .skin_deformers
            .first()
            .filter(|skin| !skin.clusters.is_empty())
        else {
            return Ok(None);
        };
        require(
            deformer.clusters.len() < u16::MAX.into(),
            "its skin has too many joints",
        )?;
        if mesh.skin_deformers.len() > 1 {
            note("only the first of its skins was taken");
        }
        if mesh.element.instances.len() > 1 {
            note(
                "it is skinned and has several instances, which all stand where the bones put them",
            );
        }
        let mut dual_quaternion_weights = Vec::new();
        if deformer
            .vertices
            .iter()
            .any(|vertex| vertex.dq_weight > 0.0)
        {
            note("it asks for dual quaternion skinning, which the supplied shaders draw as linear");
            let weight = |vertex: usize| {
                deformer
                    .vertices
                    .get(vertex)
                    .map_or(0.0, |it| it.dq_weight.clamp(0.0, 1.0) as f32)
            };
            dual_quaternion_weights.extend((0..mesh.num_vertices).map(weight));
        }
        // A vertex that no bone holds stays with the mesh's own node.
        let own = (joint(node), matrix(&node.geometry_to_node));
        let bone = |cluster: &ufbx::SkinCluster| {
            (cluster.bone_node.as_ref())
                .map_or(own, |bone| (joint(bone), matrix(&cluster.geometry_to_bone)))
        };
        let mut joints: Vec<_> = deformer.clusters.into_iter().map(bone).collect();
        require(
            joints.iter().all(|(_, bind)| bind.is_finite()),
            "a bind matrix is not finite",
        )?;

        let (mut vertices, mut has_loose, mut has_dropped) = (Vec::new(), false, false);
        for vertex in 0..mesh.num_vertices {
            let range = deformer.vertices.get(vertex).map(|it| {
                it.weight_begin as usize..it.weight_begin as usize + it.num_weights as usize
            });
            let (weights, mut heaviest) = (
                range
                    .and_then(|range| deformer.weights.get(range))
                    .unwrap_or_default(),
                Influences::default(),
            );
            weights
                .iter()
                .for_each(|it| heaviest.add(it.cluster_index as u16, it.weight as f32));
            // ufbx lists the heaviest first.
            has_dropped |= weights
                .iter()
                .skip(4)
                .map(|it| it.weight as f32)
                .sum::<f32>()
                > SLIGHT_WEIGHT;
            let influences = heaviest.normalized();
            has_loose |= influences.is_none();
            vertices
                .push(influences.unwrap_or(([joints.len() as u16, 0, 0, 0], [1.0, 0.0, 0.0, 0.0])));
        }
        if has_dropped {
            note("vertices with more than four joints keep the four heaviest");
        }
        joints.extend(has_loose.then_some(own));
        Ok(Some(Self {
            joints,
            vertices,
            dual_quaternion_weights,
        }))
    }
}
