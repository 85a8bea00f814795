//! Geometry and base colours. Whatever fails here becomes a warning.

use super::skin::Skin;
use super::{joint, morphs, vector};
use crate::asset::warnings::{quoted, warn};
use crate::asset::{Mesh, ModelBuilder, MorphTarget};
use crate::error::Result;
use crate::import::file::{Allowance, Resolver, check_image, io_error, malformed, relative_path};
use glam::Vec3;
use std::collections::HashMap;
use std::sync::Arc;

/// The most bytes that one corner of a face takes: its attributes, its index, and its entry in the
/// table that merges corners.
const CORNER_BYTES: usize = 128;

pub(super) fn add_meshes(
    scene: &ufbx::Scene,
    resolver: Resolver,
    allowance: &mut Allowance,
    builder: &mut ModelBuilder,
) {
    let mut reader = MeshReader {
        resolver,
        allowance,
        builder,
        images: HashMap::new(),
    };
    for (node, mesh) in scene
        .nodes
        .iter()
        .filter_map(|node| Some((node, node.mesh.as_ref()?)))
    {
        let mut notes = Vec::new();
        if let Err(error) = reader.add(node, mesh, &mut notes) {
            notes.push(format!("it was left out: {error}"));
        }
        for note in notes {
            let name = quoted(&reader.builder.joints()[joint(node)].name);
            warn(
                &mut reader.builder.warnings,
                format_args!("the mesh on {name}: {note}"),
            );
        }
    }
}

struct MeshReader<'a, 'r> {
    resolver: Resolver<'r>,
    allowance: &'a mut Allowance,
    builder: &'a mut ModelBuilder,
    /// The images read so far, by the number of the texture's file.
    images: HashMap<u32, Result<Arc<[u8]>>>,
}

impl MeshReader<'_, '_> {
    /// Adds one mesh for each material of `source`.
    fn add(
        &mut self,
        node: &ufbx::Node,
        source: &ufbx::Mesh,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        self.allowance
            .spend(source.num_indices + source.num_vertices, CORNER_BYTES)?;
        if source.num_point_faces + source.num_line_faces > 0 {
            notes.push("its points and lines were left out".into());
        }
        let skin = Skin::of(node, source, |note| notes.push(note.into()))?;
        let named_node = node
            .parent
            .as_deref()
            .filter(|_| node.is_scale_helper || node.is_geometry_transform_helper)
            .unwrap_or(node);
        let blank = Mesh {
            name: named_node.element.name.to_string(),
            joint: joint(node),
            skin: skin.as_ref().map(|skin| {
                self.builder
                    .add_skin(&*named_node.element.name, skin.joints.iter().copied())
            }),
            ..Mesh::default()
        };
        for part in source
            .material_parts
            .iter()
            .filter(|part| part.num_triangles > 0)
        {
            self.allowance
                .spend(1, size_of::<Mesh>() + blank.name.len())?;
            let mut mesh = blank.clone();
            let corners = triangulate(source, part, &mut mesh.indices);
            let points: Vec<usize> = corners
                .iter()
                .map(|corner| source.vertex_indices[*corner] as usize)
                .collect();
            mesh.positions = points
                .iter()
                .map(|point| vector(source.vertices[*point]))
                .collect();
            if let Some(skin) = &skin {
                (mesh.skin_joints, mesh.skin_weights) =
                    points.iter().map(|point| skin.vertices[*point]).unzip();
                mesh.dual_quaternion_weights = points
                    .iter()
                    .filter_map(|point| skin.dual_quaternion_weights.get(*point))
                    .copied()
                    .collect();
            }
            if source.vertex_normal.exists {
                let unit = |corner: &usize| {
                    Vec3::from(vector(source.vertex_normal[*corner]))
                        .normalize_or_zero()
                        .into()
                };
                mesh.normals = corners.iter().map(unit).collect();
            }
            if source.vertex_color.exists {
                mesh.colors = corners
                    .iter()
                    .map(|corner| color(source.vertex_color[*corner]))
                    .collect();
            }
            mesh.targets = self.targets(source, &points)?;
            let material = node
                .materials
                .get(part.index as usize)
                .or(source.materials.get(part.index as usize));
            if let Some(Err(error)) =
                material.map(|material| self.add_material(material, source, &corners, &mut mesh))
            {
                notes.push(format!("its texture was left out: {error}"));
            }
            mesh.check(&self.builder.skeleton)?;
            self.builder.meshes.push(mesh);
        }
        Ok(())
    }

    /// The offsets of every shape of `source`, for vertices that come from these control `points`.
    fn targets(&mut self, source: &ufbx::Mesh, points: &[usize]) -> Result<Vec<MorphTarget>> {
        let mut targets = Vec::new();
        for shape in morphs::channels(source)
            .flat_map(|channel| &channel.keyframes)
            .map(|key| &key.shape)
        {
            self.allowance.spend(
                1,
                size_of::<MorphTarget>() + source.num_vertices + points.len(),
            )?;
            let mut offsets_of = vec![None; source.num_vertices];
            for (at, point) in shape.offset_vertices.iter().enumerate() {
                offsets_of
                    .get_mut(*point as usize)
                    .into_iter()
                    .for_each(|own| *own = Some(at));
            }
            let mut spread = |offsets: &[ufbx::Vec3]| {
                let offset = |point: &usize| {
                    let at = offsets_of[*point]?;
                    Some(
                        Vec3::from(vector(*offsets.get(at)?))
                            * shape
                                .offset_weights
                                .get(at)
                                .map_or(1.0, |weight| *weight as f32),
                    )
                };
                if points
                    .iter()
                    .filter_map(offset)
                    .all(|offset| offset == Vec3::ZERO)
                {
                    return Ok(Vec::new());
                }
                self.allowance.spend(points.len(), size_of::<[f32; 3]>())?;
                Result::Ok(
                    points
                        .iter()
                        .map(|point| offset(point).unwrap_or_default().to_array())
                        .collect(),
                )
            };
            targets.push(MorphTarget {
                positions: spread(&shape.position_offsets)?,
                normals: spread(&shape.normal_offsets)?,
            });
        }
        Ok(targets)
    }

    fn add_material(
        &mut self,
        material: &ufbx::Material,
        source: &ufbx::Mesh,
        corners: &[usize],
        mesh: &mut Mesh,
    ) -> Result<()> {
        let map = &material.pbr.base_color;
        if map.has_value {
            let [red, green, blue, _] = color(map.value_vec4);
            mesh.base_color = [red, green, blue, 1.0];
        }
        let Some(texture) = map
            .texture
            .as_ref()
            .and_then(|texture| texture.file_textures.first())
        else {
            return Ok(());
        };
        if !source.vertex_uv.exists {
            return Err(malformed("the mesh has no UVs"));
        }
        let place = |corner: &usize| {
            let ufbx::Vec2 { x, y } = source.vertex_uv[*corner];
            let uv = ufbx::transform_position(&texture.uv_to_texture, ufbx::Vec3 { x, y, z: 0.0 });
            // FBX counts from the bottom of an image.
            [uv.x as f32, 1.0 - uv.y as f32]
        };
        mesh.uvs = corners.iter().map(place).collect();
        let image = match self.images.get(&texture.file_index) {
            Some(known) => known.clone(),
            None => self.image(texture),
        };
        mesh.base_color_image = Some(
            self.images
                .entry(texture.file_index)
                .or_insert(image)
                .clone()?,
        );
        // In FBX a texture takes the place of the colour.
        mesh.base_color = [1.0; 4];
        Ok(())
    }

    /// Reads the image that is embedded in the file, or else the image at the texture's relative
    /// path. An absolute path means nothing on another machine, so such an image is sought beside
    /// the file.
    fn image(&mut self, texture: &ufbx::Texture) -> Result<Arc<[u8]>> {
        let written = if texture.relative_filename.is_empty() {
            &texture.absolute_filename
        } else {
            &texture.relative_filename
        };
        let bytes = match &*texture.content {
            [] => (relative_path(written).or_else(|_| {
                relative_path(written.rsplit(['/', '\\']).next().unwrap_or_default())
            }))
            .and_then(|path| {
                (self.resolver)(&path).map_err(|error| io_error(error).within(quoted(&path)))
            })?,
            embedded => embedded.to_vec(),
        };
        check_image(&bytes)?;
        self.allowance.spend(bytes.len(), 1).map(|()| bytes.into())
    }
}

fn color(ufbx::Vec4 { x, y, z, w }: ufbx::Vec4) -> [f32; 4] {
    [x, y, z, w].map(|number| number as f32)
}

/// Fills `indices` with the triangles of `part`, and returns the corner of a face that each vertex
/// comes from. Corners that agree in all their attributes are one vertex.
fn triangulate(source: &ufbx::Mesh, part: &ufbx::MeshPart, indices: &mut Vec<u32>) -> Vec<usize> {
    let (mut corners, mut vertices, mut triangles) = (Vec::new(), HashMap::new(), Vec::new());
    for face in &part.face_indices {
        ufbx::triangulate_face_vec(&mut triangles, source, source.faces[*face as usize]);
        for corner in triangles.iter().map(|corner| *corner as usize) {
            let normal = source
                .vertex_normal
                .exists
                .then(|| vector(source.vertex_normal[corner]).map(f32::to_bits));
            let uv = source
                .vertex_uv
                .exists
                .then(|| source.vertex_uv[corner])
                .map(|uv| [uv.x, uv.y].map(f64::to_bits));
            let color = source
                .vertex_color
                .exists
                .then(|| color(source.vertex_color[corner]).map(f32::to_bits));
            indices.push(
                *vertices
                    .entry((source.vertex_indices[corner], normal, uv, color))
                    .or_insert_with(|| {
                        corners.push(corner);
                        corners.len() as u32 - 1
                    }),
            );
        }
    }
    corners
}
