//! FBX to a [`ModelBuilder`], through ufbx.
//!
//! ufbx folds pivots, geometric transforms and inherit modes into plain transforms, and adds a
//! helper node wherever one transform cannot hold them. Every node, the file's root first, becomes
//! a joint.

mod clips;
mod extrapolation;
mod meshes;
mod morphs;
mod skin;

use super::file::{Allowance, Resolver, malformed, refuse_lfs_pointer};
use crate::asset::ModelBuilder;
use crate::asset::warnings::{quoted, warn};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::math::{Mat3x4, Transform};
use ufbx::ErrorType;

pub(super) fn import(bytes: &[u8], source_units: bool, resolver: Resolver) -> Result<ModelBuilder> {
    if bytes.is_empty() {
        return Err(malformed("the file is empty"));
    }
    refuse_lfs_pointer(bytes, "FBX")?;
    let memory = (bytes.len().saturating_mul(limits::DECODED_BYTES_PER_BYTE))
        .saturating_add(limits::FBX_MEMORY.start)
        .min(limits::FBX_MEMORY.end);
    let mut options = ufbx::LoadOpts {
        temp_allocator: allocator(memory),
        result_allocator: allocator(memory),
        file_format: ufbx::FileFormat::Fbx,
        generate_missing_normals: true,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        node_depth_limit: limits::JOINTS as u32,
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        ..Default::default()
    };
    if !source_units {
        options.target_axes = ufbx::CoordinateAxes::right_handed_y_up();
        options.target_unit_meters = 1.0;
    }
    // An editor may have put a byte-order mark before an ASCII file.
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let scene = ufbx::load_memory(bytes, options).map_err(|error| refusal(&error, memory))?;
    limits::check("nodes", scene.nodes.len(), limits::JOINTS)?;
    if scene.nodes.len() < 2 {
        return Err(malformed("the file has no nodes, or is not an FBX file"));
    }

    let (mut builder, mut allowance) = (ModelBuilder::new(), Allowance::new(bytes.len()));
    for node in &scene.nodes {
        let ufbx::Transform {
            translation,
            rotation,
            scale,
        } = node.local_transform;
        let rest = Transform::new(vector(translation), quaternion(rotation), vector(scale));
        builder.add_joint(joint_name(node), node.parent.as_deref().map(joint), rest);
    }
    let channels = morphs::add_morphs(&scene, &mut builder)?;
    builder.skeleton.clone().check()?;
    warn_of_omissions(&scene, &mut builder.warnings);
    // Clips come first, so that meshes and not clips are left out when memory runs out.
    clips::add_clips(&scene, &channels, memory, &mut allowance, &mut builder)?;
    meshes::add_meshes(&scene, resolver, &mut allowance, &mut builder);
    Ok(builder)
}

fn allocator(memory_limit: usize) -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts {
        memory_limit,
        ..Default::default()
    }
}

fn refusal(error: &ufbx::Error, memory: usize) -> Error {
    match error.type_ {
        ErrorType::OutOfMemory | ErrorType::MemoryLimit | ErrorType::AllocationLimit => {
            let message = format!(
                "the data decodes to more than {} MiB, the limit for a file of its size",
                memory >> 20
            );
            Error::new(ErrorKind::Limit, message)
        }
        ErrorType::EmptyFile | ErrorType::TruncatedFile => malformed("the file is truncated"),
        _ => malformed(format!(
            "it is not an FBX file, or is truncated or damaged: {}",
            error.description
        )),
    }
}

fn warn_of_omissions(scene: &ufbx::Scene, warnings: &mut Vec<String>) {
    for warning in &scene.metadata.warnings {
        warn(
            warnings,
            format_args!("the file was repaired: {}", quoted(&warning.description)),
        );
    }
    let omitted = [
        (
            scene.cameras.len(),
            "cameras were left out, but for their nodes",
        ),
        (
            scene.lights.len(),
            "lights were left out, but for their nodes",
        ),
        (
            scene.constraints.len(),
            "constraints were left out; bake them into the clips when you export",
        ),
        (
            scene.nurbs_surfaces.len() + scene.nurbs_curves.len() + scene.line_curves.len(),
            "NURBS surfaces and curves were left out",
        ),
        (scene.cache_deformers.len(), "geometry caches were left out"),
        (scene.audio_clips.len(), "audio clips were left out"),
        (
            scene.lod_groups.len(),
            "groups of levels of detail have all their meshes shown",
        ),
        (
            scene
                .nodes
                .iter()
                .filter(|node| !node.visible && node.mesh.is_some())
                .count(),
            "hidden meshes are shown",
        ),
    ];
    for (count, what) in omitted.into_iter().filter(|(count, _)| *count > 0) {
        warn(warnings, format_args!("{what} ({count})"));
    }
}

/// The name of a node's joint. A helper node has no name of its own, but needs a name so that clips
/// from other files can find it.
fn joint_name(node: &ufbx::Node) -> String {
    let parent = node
        .parent
        .as_ref()
        .map_or("", |parent| &parent.element.name);
    match node {
        _ if node.is_root => "RootNode".into(),
        _ if node.is_scale_helper => format!("{parent} (scale)"),
        _ if node.is_geometry_transform_helper => format!("{parent} (geometry)"),
        _ => node.element.name.to_string(),
    }
}

fn joint(node: &ufbx::Node) -> usize {
    node.element.typed_id as usize
}

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> [f32; 3] {
    [x, y, z].map(|number| number as f32)
}

fn quaternion(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> [f32; 4] {
    [x, y, z, w].map(|number| number as f32)
}

fn matrix(m: &ufbx::Matrix) -> Mat3x4 {
    let rows = [
        [m.m00, m.m01, m.m02, m.m03],
        [m.m10, m.m11, m.m12, m.m13],
        [m.m20, m.m21, m.m22, m.m23],
    ];
    Mat3x4 {
        rows: rows.map(|row| row.map(|number| number as f32)),
    }
}
