//! The hierarchy, the skins and the morph weights.

use super::accessor::Integers;
use super::json::Index;
use super::json::entry;
use super::schema::{Document, Node, Skin};
use super::store::Store;
use crate::asset::ModelBuilder;
use crate::asset::warnings::warn;
use crate::error::Result;
use crate::import::file::malformed;
use crate::limits;
use crate::math::{Mat3x4, Transform, decompose};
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
        let ignored = [
            (
                node.extensions.visibility,
                "KHR_node_visibility is not applied: every mesh is shown",
            ),
            (
                node.extensions.instancing,
                "EXT_mesh_gpu_instancing is not applied: each mesh stands once, at its node",
            ),
            (
                node.extensions.constraint,
                "VRMC_node_constraint is not applied: its joints follow their parents",
            ),
        ];
        for (_, message) in ignored
            .into_iter()
            .filter(|(extension, _)| extension.is_some())
        {
            warn(&mut builder.warnings, message);
        }
        builder.add_joint(node.name.as_str(), parent, rest);
    }
    Ok(())
}

/// For each node, whether it is in some scene of the file but not in the file's default scene.
pub(super) fn of_other_scenes(document: &Document, builder: &mut ModelBuilder) -> Vec<bool> {
    let (scenes, nodes) = (&document.scenes, &document.nodes);
    let chosen = document
        .scene
        .map(|scene| scene.0)
        .filter(|scene| *scene < scenes.len())
        .unwrap_or(0);
    let members = |is_chosen: bool| {
        let own = scenes
            .iter()
            .enumerate()
            .filter(|(scene, _)| (*scene == chosen) == is_chosen);
        let mut waiting: Vec<Index> = own
            .flat_map(|(_, scene)| scene.nodes.iter().copied())
            .collect();
        let mut members = vec![false; nodes.len()];
        while let Some(Index(node)) = waiting.pop() {
            if let Some(is_member @ false) = members.get_mut(node) {
                *is_member = true;
                waiting.extend(nodes[node].children.iter());
            }
        }
        members
    };
    let left_out: Vec<bool> = members(false)
        .into_iter()
        .zip(members(true))
        .map(|(other, own)| other && !own)
        .collect();
    if nodes
        .iter()
        .zip(&left_out)
        .any(|(node, is_left_out)| *is_left_out && node.mesh.is_some())
    {
        let message = format_args!(
            "the file has {} scenes, and only the meshes of scene {chosen} were taken",
            scenes.len()
        );
        warn(&mut builder.warnings, message);
    }
    left_out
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

/// Adds the morphs, and returns the numbers of each node's morphs.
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
            // Older VRM files have the names on the primitives.
            let extras = [&mesh.extras]
                .into_iter()
                .chain(mesh.primitives.iter().map(|it| &it.extras));
            let names = extras
                .map(|extras| &extras.target_names)
                .find(|names| !names.is_empty());
            for at in 0..count {
                let name = names
                    .and_then(|names| names.get(at))
                    .map_or("", String::as_str);
                let rest = node.weights.get(at).or(mesh.weights.get(at));
                store.spend(name.len(), 1)?;
                builder.add_morph(name, joint, rest.copied().unwrap_or(0.0));
            }
        }
        ranges.push(first..builder.skeleton.morphs.len());
    }
    Ok(ranges)
}
