//! Geometry and base colours. Whatever fails here becomes a warning.

use super::accessor::Integers;
use super::json::Index;
use super::json::entry;
use super::schema::{Attributes, Document, Primitive, TextureUse};
use super::store::Store;
use crate::asset::warnings::warn;
use crate::asset::{Mesh, ModelBuilder, MorphTarget};
use crate::error::Result;
use crate::import::file::malformed;
use crate::import::influences::Influences;
use glam::{Vec2, Vec3};
use std::sync::Arc;

pub(super) fn add_meshes(document: &Document, store: &mut Store, builder: &mut ModelBuilder) {
    let in_other_scene = super::nodes::of_other_scenes(document, builder);
    for (joint, node) in document.nodes.iter().enumerate() {
        let Some(index) = node.mesh.filter(|_| !in_other_scene[joint]) else {
            continue;
        };
        let warnings = &mut builder.warnings;
        let Ok(source) = entry(&document.meshes, "mesh", index) else {
            warn(
                warnings,
                format_args!("node {joint}: mesh {} does not exist", index.0),
            );
            continue;
        };
        let skin = node
            .skin
            .map(|skin| skin.0)
            .filter(|skin| *skin < document.skins.len());
        if skin.is_none() && node.skin.is_some() {
            warn(
                warnings,
                format_args!("node {joint}: its skin does not exist"),
            );
        }
        if source.primitives.is_empty() {
            warn(
                warnings,
                format_args!("mesh {} has no readable primitives", index.0),
            );
        }
        for (at, primitive) in source.primitives.iter().enumerate() {
            if let Err(error) = store.spend(2, size_of::<Mesh>() + source.name.len()) {
                warn(
                    warnings,
                    format_args!("meshes from node {joint} on were left out: {error}"),
                );
                return;
            }
            let mut complain = |what: &str, error| {
                warn(
                    warnings,
                    format_args!("mesh {}, primitive {at}: {what}: {error}", index.0),
                );
            };
            let mut empty = Mesh {
                name: source.name.to_string(),
                joint,
                skin,
                ..Mesh::default()
            };
            let material = primitive
                .material
                .and_then(|at| document.materials.get(at.0));
            let surface = material.map(|material| &material.pbr_metallic_roughness);
            if let Some(surface) = surface {
                empty.base_color = surface.base_color_factor.unwrap_or([1.0; 4]);
            } else if primitive.attributes.color.is_some() {
                empty.base_color = [1.0; 4];
            }
            let decoded = geometry(store, primitive, empty.clone())
                .and_then(|mesh| mesh.check(&builder.skeleton).map(|()| mesh));
            let mut mesh = match decoded {
                Ok(mesh) => mesh,
                Err(error) => {
                    complain("it was left empty", error);
                    builder.meshes.push(empty);
                    continue;
                }
            };
            if let Err(error) = add_shading(store, &primitive.attributes, &mut mesh) {
                complain("normals or colours were left out", error);
            }
            if let Some(texture) = surface.and_then(|surface| surface.base_color_texture.as_ref())
                && let Err(error) = add_texture(store, &primitive.attributes, texture, &mut mesh)
            {
                complain("its texture was left out", error);
            }
            builder.meshes.push(mesh);
        }
    }
}

fn geometry(store: &mut Store, primitive: &Primitive, mut mesh: Mesh) -> Result<Mesh> {
    let attributes = &primitive.attributes;
    let positions = (attributes.position).ok_or_else(|| malformed("it has no positions"))?;
    if !store.is_stored(positions)? {
        let message =
            "its vertices are absent, or compressed in a way such as Draco that is not decoded";
        return Err(malformed(message));
    }
    mesh.positions = store.floats(positions, Integers::AsDeclared)?;
    let count = mesh.positions.len();
    mesh.indices = triangles(store, primitive, count)?;
    if attributes.influences().next().is_none() {
        mesh.skin = None;
    }
    if mesh.skin.is_some() {
        add_influences(store, attributes, &mut mesh)?;
    }
    // Bounds visit every vertex for every target, even one with no data.
    store.spend(primitive.targets.len(), size_of::<MorphTarget>() + count)?;
    for target in primitive.targets.iter() {
        mesh.targets.push(MorphTarget {
            positions: attribute(store, target.position, Integers::AsDeclared, count)?,
            normals: attribute(store, target.normal, Integers::Fractions, count)?,
        });
    }
    Ok(mesh)
}

/// One element per vertex, or none if there is no accessor.
fn attribute<const N: usize>(
    store: &mut Store,
    accessor: Option<Index>,
    integers: Integers,
    count: usize,
) -> Result<Vec<[f32; N]>> {
    let Some(accessor) = accessor else {
        return Ok(Vec::new());
    };
    let elements = store.floats(accessor, integers)?;
    if elements.len() != count {
        let (accessor, length) = (accessor.0, elements.len());
        let message = format!("accessor {accessor} has {length} elements for {count} vertices");
        return Err(malformed(message));
    }
    Ok(elements)
}

fn triangles(store: &mut Store, primitive: &Primitive, vertices: usize) -> Result<Vec<u32>> {
    let mut order = match primitive.indices {
        Some(accessor) => store
            .elements::<u32, 1>(accessor, Integers::Whole, |index| index as u32)?
            .into_flattened(),
        None => (0..vertices as u32).collect(),
    };
    let corners: fn(usize) -> [usize; 3] = match primitive.mode.map_or(4, |mode| mode.0) {
        4 => {
            order.truncate(order.len() / 3 * 3);
            return Ok(order);
        }
        5 => |at| [at, at + 1 + at % 2, at + 2 - at % 2],
        6 => |at| [at + 1, at + 2, 0],
        // Points and lines have no triangles, but still count for the bounds.
        _ => return Ok(Vec::new()),
    };
    store.spend(order.len(), size_of::<[u32; 3]>())?;
    let places = (0..order.len().saturating_sub(2)).flat_map(corners);
    Ok(places.map(|at| order[at]).collect())
}

/// Keeps the four heaviest joints of each vertex, with weights that sum to 1.
fn add_influences(store: &mut Store, attributes: &Attributes, mesh: &mut Mesh) -> Result<()> {
    let count = mesh.positions.len();
    store.spend(count, size_of::<Influences>())?;
    let mut heaviest = vec![Influences::default(); count];
    for [joints, weights] in attributes.influences() {
        let joints = attribute::<4>(store, Some(joints), Integers::Whole, count)?;
        let weights = attribute::<4>(store, Some(weights), Integers::Fractions, count)?;
        for (vertex, (joints, weights)) in heaviest.iter_mut().zip(joints.into_iter().zip(weights))
        {
            joints
                .into_iter()
                .zip(weights)
                .for_each(|(joint, weight)| vertex.add(joint as u16, weight));
        }
    }
    (mesh.skin_joints, mesh.skin_weights) = heaviest
        .iter()
        .map(|vertex| {
            vertex
                .normalized()
                .unwrap_or(([0; 4], [1.0, 0.0, 0.0, 0.0]))
        })
        .unzip();
    Ok(())
}

fn add_shading(store: &mut Store, attributes: &Attributes, mesh: &mut Mesh) -> Result<()> {
    let count = mesh.positions.len();
    let normals = attribute(store, attributes.normal, Integers::Fractions, count).map(|normals| {
        let unit = |normal: [f32; 3]| Vec3::from(normal).normalize_or_zero().into();
        mesh.normals = normals.into_iter().map(unit).collect();
    });
    mesh.colors = match attributes.color {
        Some(color) if store.width(color)? == 3 => {
            let colors = attribute(store, Some(color), Integers::Fractions, count)?;
            colors.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).collect()
        }
        color => attribute(store, color, Integers::Fractions, count)?,
    };
    normals
}

fn add_texture(
    store: &mut Store,
    attributes: &Attributes,
    texture: &TextureUse,
    mesh: &mut Mesh,
) -> Result<()> {
    let transform = &texture.extensions.transform;
    let set = transform.tex_coord.unwrap_or(texture.tex_coord).0;
    let accessor = [attributes.uv, attributes.second_uv]
        .get(set)
        .copied()
        .flatten();
    let accessor = accessor.ok_or_else(|| malformed(format!("it has no usable TEXCOORD_{set}")))?;
    let uvs = attribute::<2>(
        store,
        Some(accessor),
        Integers::AsDeclared,
        mesh.positions.len(),
    )?;
    let scale = Vec2::from(transform.scale.unwrap_or([1.0; 2]));
    // The angle is counter-clockwise in a space whose v points down.
    let (sin, cos) = libm::sincosf(-transform.rotation);
    let place = |uv: [f32; 2]| {
        (Vec2::new(cos, sin).rotate(Vec2::from(uv) * scale) + Vec2::from(transform.offset)).into()
    };
    mesh.uvs = uvs.into_iter().map(place).collect();
    mesh.base_color_image = Some(image(store, texture.index)?);
    Ok(())
}

fn image(store: &mut Store, texture: Index) -> Result<Arc<[u8]>> {
    let texture = entry(&store.document.textures, "texture", texture)?;
    let others = &texture.extensions;
    let source = texture
        .source
        .or(others.webp.source)
        .or(others.basis.source);
    store.image(source.ok_or_else(|| malformed("it has no image"))?)
}
