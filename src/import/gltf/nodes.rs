//! The hierarchy, the skins and the morph weights.

use super::accessor::Integers;
use super::schema::{Document, Node, Skin};
use super::store::Store;
use super::{entry, malformed};
use crate::asset::ModelBuilder;
use crate::error::Result;
use crate::import::warnings::warn;
use crate::limits;
use crate::math::{Mat3x4, Transform};
use glam::{DMat3, DQuat, DVec3};
use std::ops::Range;

pub(super) fn add_joints(document: &Document, builder: &mut ModelBuilder) -> Result<()> {
    let nodes = &document.nodes;
    if nodes.is_empty() {
        return Err(malformed("the file has no nodes"));
    }
    limits::check("nodes", nodes.len(), limits::JOINTS)?;
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for &child in node.children.iter() {
            entry(nodes, "node", child)
                .map_err(|error| error.within(format_args!("the children of node {index}")))?;
            if let Some(other) = parents[child.0].replace(index).filter(|p| *p != index) {
                return Err(malformed(format!(
                    "node {} has two parents, {other} and {index}, or is in a cycle",
                    child.0
                )));
            }
        }
    }
    for (index, (node, parent)) in nodes.iter().zip(parents).enumerate() {
        let (rest, repair) = rest_transform(node);
        if let Some(repair) = repair {
            warn(
                &mut builder.warnings,
                format_args!("node {index}: {repair}"),
            );
        }
        builder.add_joint(node.name.as_str(), parent, rest);
    }
    Ok(())
}

/// The transform of a node, and what had to be repaired.
fn rest_transform(node: &Node) -> (Transform, Option<&'static str>) {
    let matrix = node.matrix.as_deref().copied().map(Mat3x4::from_columns);
    if let Some(matrix) = matrix.filter(|matrix| *matrix != Mat3x4::IDENTITY) {
        let (transform, exact) = decompose(matrix);
        return (
            transform,
            (!exact).then_some("the shear in its matrix was dropped"),
        );
    }
    let rotation = node.rotation.filter(|rotation| *rotation != [0.0; 4]);
    let transform = Transform {
        translation: node.translation.unwrap_or_default(),
        rotation: rotation.unwrap_or(Transform::IDENTITY.rotation),
        scale: node.scale.unwrap_or([1.0; 3]),
    };
    let repair = "its rotation of zero length was taken as no rotation";
    (transform, (rotation != node.rotation).then_some(repair))
}

/// The parts of `matrix`, which may be mirrored or flat, and whether they give it back.
fn decompose(matrix: Mat3x4) -> (Transform, bool) {
    let basis = matrix.to_precise().matrix3;
    let axes = [basis.x_axis, basis.y_axis, basis.z_axis];
    let mut scale = DVec3::from(axes.map(DVec3::length));
    if basis.determinant() < 0.0 {
        scale.x = -scale.x;
    }
    // From the longest axis on, so that any which have collapsed are made up from the others.
    let first = scale.abs().max_position();
    let (second, third) = ((first + 1) % 3, (first + 2) % 3);
    let direction = |axis: usize| (axes[axis] / scale[axis]).normalize_or_zero();
    let mut unit = [DVec3::ZERO; 3];
    unit[first] = direction(first).normalize_or(DVec3::AXES[first]);
    let across = direction(second).reject_from_normalized(unit[first]);
    unit[second] = [across, direction(third).cross(unit[first])]
        .into_iter()
        .find(|axis| axis.length() > 1e-6)
        .map_or_else(|| unit[first].any_orthonormal_vector(), DVec3::normalize);
    unit[third] = unit[first].cross(unit[second]);
    let rotation = DMat3::from_cols(unit[0], unit[1], unit[2]);
    let rebuilt = rotation * DMat3::from_diagonal(scale);
    let exact = rebuilt.abs_diff_eq(basis, scale.abs().max_element() * 1e-4);
    let rotation = DQuat::from_mat3(&rotation).as_quat();
    (
        Transform::new(matrix.translation(), rotation, scale.as_vec3()),
        exact,
    )
}

pub(super) fn add_skins(
    document: &Document,
    store: &mut Store,
    builder: &mut ModelBuilder,
) -> Result<()> {
    let total = document.skins.iter().map(|skin| skin.joints.len()).sum();
    limits::check("joints in skins", total, limits::PALETTE)?;
    limits::check("skins", document.skins.len(), limits::PALETTE)?;
    for (index, skin) in document.skins.iter().enumerate() {
        let joints =
            skin_joints(skin, store).map_err(|error| error.within(format_args!("skin {index}")))?;
        builder.add_skin(skin.name.as_str(), joints);
    }
    Ok(())
}

fn skin_joints(skin: &Skin, store: &mut Store) -> Result<Vec<(usize, Mat3x4)>> {
    let count = skin.joints.len();
    let matrices = match skin.inverse_bind_matrices {
        Some(accessor) => store.floats(accessor, Integers::AsDeclared)?,
        None => vec![Mat3x4::IDENTITY.to_columns(); count],
    };
    if matrices.len() < count {
        let message = format!(
            "it has {count} joints but {} inverse bind matrices",
            matrices.len()
        );
        return Err(malformed(message));
    }
    let joints = skin.joints.iter().zip(matrices).map(|(joint, matrix)| {
        entry(&store.document.nodes, "node", *joint)?;
        Ok((joint.0, Mat3x4::from_columns(matrix)))
    });
    joints.collect()
}

/// Adds the morphs, and returns the numbers of each node's.
pub(super) fn add_morphs(
    document: &Document,
    store: &mut Store,
    builder: &mut ModelBuilder,
) -> Result<Vec<Range<usize>>> {
    let counts: Vec<usize> = (document.meshes.iter())
        .map(|mesh| {
            mesh.primitives
                .iter()
                .map(|p| p.targets.len())
                .max()
                .unwrap_or(0)
        })
        .collect();
    let mut ranges = Vec::new();
    for (joint, node) in document.nodes.iter().enumerate() {
        let first = builder.skeleton.morphs.len();
        if let Some(index) = node.mesh.filter(|index| index.0 < counts.len()) {
            let (mesh, count) = (&document.meshes[index.0], counts[index.0]);
            limits::check("morphs", first + count, limits::MORPHS)?;
            for at in 0..count {
                let name = mesh.extras.target_names.get(at).map_or("", String::as_str);
                let rest = node.weights.get(at).or(mesh.weights.get(at));
                store.spend(name.len(), 1)?;
                builder.add_morph(name, joint, rest.copied().unwrap_or(0.0));
            }
        }
        ranges.push(first..builder.skeleton.morphs.len());
    }
    Ok(ranges)
}
