//! The meshes of a baked file.

use crate::asset::{Mesh, MorphTarget};
use crate::bytes::{Reader, Sink, damaged};
use crate::error::Result;
use crate::limits;
use bytemuck::Pod;
use std::collections::HashMap;
use std::sync::Arc;

pub(super) fn write(meshes: &[Mesh]) -> Vec<u8> {
    let (mut sink, mut images, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
    for image in meshes
        .iter()
        .filter_map(|mesh| mesh.base_color_image.as_deref())
    {
        numbers.entry(image).or_insert_with(|| {
            images.push(image);
            images.len() - 1
        });
    }
    sink.count(images.len());
    images.iter().for_each(|image| sink.blob(image));
    sink.count(meshes.len());
    for mesh in meshes {
        sink.put(&mesh.name);
        sink.put(&(mesh.joint, mesh.skin));
        sink.put(&mesh.base_color_image.as_deref().map(|image| numbers[image]));
        sink.put(&mesh.base_color.map(f32::to_bits));
        write_array(&mut sink, &mesh.positions);
        write_array(&mut sink, &mesh.normals);
        write_array(&mut sink, &mesh.colors);
        write_array(&mut sink, &mesh.uvs);
        write_array(&mut sink, &mesh.skin_joints);
        write_array(&mut sink, &mesh.skin_weights);
        write_array(&mut sink, &mesh.dual_quaternion_weights);
        write_array(&mut sink, &mesh.indices);
        sink.count(mesh.targets.len());
        for target in &mesh.targets {
            write_array(&mut sink, &target.positions);
            write_array(&mut sink, &target.normals);
        }
    }
    sink
}

/// Reads the meshes. The caller checks them against their skeleton.
pub(super) fn read(bytes: &[u8]) -> Result<Vec<Mesh>> {
    let reader = &mut Reader::new(bytes);
    let images = (0..count(reader, "images")?).map(|_| reader.blob().map(Arc::from));
    let images: Vec<Arc<[u8]>> = images.collect::<Result<_>>()?;
    let image = |number: usize| {
        images
            .get(number)
            .cloned()
            .ok_or_else(|| damaged("an image does not exist"))
    };
    let (mut meshes, mut targets) = (Vec::new(), 0);
    for _ in 0..count(reader, "meshes")? {
        let mut mesh = Mesh {
            name: reader.get()?,
            joint: reader.get()?,
            skin: reader.get()?,
            base_color_image: reader.get::<Option<usize>>()?.map(image).transpose()?,
            base_color: reader.get::<[u32; 4]>()?.map(f32::from_bits),
            positions: read_array(reader)?,
            normals: read_array(reader)?,
            colors: read_array(reader)?,
            uvs: read_array(reader)?,
            skin_joints: read_array(reader)?,
            skin_weights: read_array(reader)?,
            dual_quaternion_weights: read_array(reader)?,
            indices: read_array(reader)?,
            ..Mesh::default()
        };
        for _ in 0..reader.count()? {
            // Bounds visit every vertex for every target, even one with no data.
            targets += size_of::<MorphTarget>() + mesh.positions.len();
            limits::check("vertices of morph targets", targets, limits::DECODED_BYTES)?;
            mesh.targets.push(MorphTarget {
                positions: read_array(reader)?,
                normals: read_array(reader)?,
            });
        }
        meshes.push(mesh);
    }
    reader.finish().map(|()| meshes)
}

fn count(reader: &mut Reader, what: &str) -> Result<usize> {
    let count = reader.count()?;
    limits::check(what, count, limits::DECODED_BYTES / size_of::<Mesh>()).map(|()| count)
}

fn write_array<T: Pod>(sink: &mut Vec<u8>, items: &[T]) {
    sink.count(items.len());
    sink.bytes(bytemuck::cast_slice(items));
}

fn read_array<T: Pod>(reader: &mut Reader) -> Result<Vec<T>> {
    let count = reader.count()?;
    let bytes = reader.take(count.saturating_mul(size_of::<T>()))?;
    Ok(bytes
        .chunks_exact(size_of::<T>())
        .map(bytemuck::pod_read_unaligned)
        .collect())
}
