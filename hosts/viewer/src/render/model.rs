//! Meshes on the GPU.

use super::layout::Layout;
use super::pipelines::{Pipelines, Vertex};
use super::shapes::{self, Shape};
use crate::gpu::Gpu;
use crate::world::KindInfo;
use animstage::{Mesh, Model};
use image::{Rgba, RgbaImage};
use std::collections::HashMap;
use std::ops::Range;
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

/// What a morph target adds to one vertex's position and normal.
type Offset = [[f32; 4]; 2];

/// The shader's `Part`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Uniform {
    color: [f32; 4],
    vertices: u32,
    targets: u32,
    first_weight: u32,
    padding: u32,
}

/// One mesh, ready to draw.
pub struct Part {
    pub vertices: wgpu::Buffer,
    pub group: wgpu::BindGroup,
    indices: wgpu::Buffer,
}

impl Part {
    pub fn draw(&self, pass: &mut wgpu::RenderPass, instances: Range<u32>) {
        pass.set_bind_group(2, &self.group, &[]);
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..(self.indices.size() / 4) as u32, 0, instances);
    }
}

/// All that is drawn for one kind.
pub struct GpuModel {
    /// By mesh; `None` for one that cannot be drawn.
    pub meshes: Vec<Option<Part>>,
    pub skeleton: Option<Part>,
    pub sockets: Option<Part>,
    /// How much of a pose the shader reads.
    pub pose_bytes: usize,
}

impl GpuModel {
    /// Whether the skeleton must stand in for a mesh.
    pub fn lacks_meshes(&self) -> bool {
        self.meshes.is_empty() || self.meshes.iter().any(Option::is_none)
    }
}

pub struct Loader<'a> {
    gpu: &'a Gpu,
    pipelines: &'a Pipelines,
    white: wgpu::TextureView,
    /// By the address of the encoded image, which meshes share.
    images: HashMap<*const u8, wgpu::TextureView>,
    pub notices: Vec<String>,
}

impl<'a> Loader<'a> {
    pub fn new(gpu: &'a Gpu, pipelines: &'a Pipelines) -> Self {
        Self {
            gpu,
            pipelines,
            white: texture(gpu, &RgbaImage::from_pixel(1, 1, Rgba([255; 4]))),
            images: HashMap::new(),
            notices: Vec::new(),
        }
    }

    pub fn model(&mut self, kind: &KindInfo) -> GpuModel {
        let (model, layout) = (kind.definition.model(), Layout::new(&kind.definition));
        let meshes: Vec<_> = model
            .meshes()
            .iter()
            .map(|mesh| self.mesh(model, mesh, &layout))
            .collect();
        let (lost, all) = (
            meshes.iter().filter(|part| part.is_none()).count(),
            meshes.len(),
        );
        if all == 0 {
            self.notices
                .push("The model has no meshes, so its skeleton is drawn.".into());
        } else if lost > 0 {
            self.notices.push(format!(
                "{lost} of {all} meshes cannot be decoded or drawn, so the skeleton is drawn."
            ));
        }
        GpuModel {
            meshes,
            skeleton: self.shape(&shapes::skeleton(kind, &layout)),
            sockets: self.shape(&shapes::sockets(kind, &layout, 0.07 * model.size())),
            pose_bytes: layout.drawn_bytes(model.morphs().len()),
        }
    }

    pub fn shape(&self, shape: &Shape) -> Option<Part> {
        let uniform = Uniform {
            color: [1.0; 4],
            ..bytemuck::Zeroable::zeroed()
        };
        let indices: Vec<_> = (0..shape.0.len() as u32).collect();
        (!indices.is_empty()).then(|| self.part(&shape.0, &indices, uniform, &[], &self.white))
    }

    fn mesh(&mut self, model: &Model, mesh: &Mesh, layout: &Layout) -> Option<Part> {
        let count = mesh.positions.len();
        let morphs = || {
            model
                .morphs()
                .iter()
                .enumerate()
                .filter(|(_, morph)| morph.joint == mesh.joint)
        };
        let targets = &mesh.targets[..mesh.targets.len().min(morphs().count())];
        let bytes = [
            count * size_of::<Vertex>(),
            count * targets.len() * size_of::<Offset>(),
            mesh.indices.len() * 4,
        ];
        if mesh.indices.is_empty() || bytes.iter().any(|bytes| *bytes > self.gpu.largest_buffer()) {
            return None;
        }
        let vector = |vectors: &[[f32; 3]], at: usize| vectors.get(at).copied().unwrap_or_default();
        let vertex = |at: usize| {
            let (joints, weights) = match mesh.skin {
                Some(_) => (mesh.skin_joints[at], mesh.skin_weights[at]),
                None => ([0; 4], [1.0, 0.0, 0.0, 0.0]),
            };
            Vertex {
                position: mesh.positions[at],
                normal: vector(&mesh.normals, at),
                color: mesh
                    .colors
                    .get(at)
                    .map_or([1.0; 3], |&[r, g, b, _]| [r, g, b]),
                uv: mesh.uvs.get(at).copied().unwrap_or_default(),
                matrices: joints
                    .map(|joint| layout.palette(mesh.palette_start + usize::from(joint))),
                weights,
            }
        };
        let vertices: Vec<_> = (0..count).map(vertex).collect();
        let offsets: Vec<Offset> = (targets.iter())
            .flat_map(|target| {
                (0..count)
                    .map(move |at| [vector(&target.positions, at), vector(&target.normals, at)])
            })
            .map(|pair| pair.map(|[x, y, z]| [x, y, z, 0.0]))
            .collect();
        let uniform = Uniform {
            color: mesh.base_color,
            vertices: count as u32,
            targets: targets.len() as u32,
            first_weight: layout.weight(morphs().next().map_or(0, |(first, _)| first)),
            padding: 0,
        };
        let image = self.image(mesh);
        Some(self.part(&vertices, &mesh.indices, uniform, &offsets, &image))
    }

    fn image(&mut self, mesh: &Mesh) -> wgpu::TextureView {
        let Some(bytes) = &mesh.base_color_image else {
            return self.white.clone();
        };
        let decode = || match image::load_from_memory(bytes) {
            Ok(mut image) => {
                let most = self.gpu.device().limits().max_texture_dimension_2d;
                if image.width().max(image.height()) > most {
                    image = image.thumbnail(most, most);
                }
                texture(self.gpu, &image.into_rgba8())
            }
            Err(error) => {
                self.notices.push(format!(
                    "The image of mesh {:?} is left out: {error}",
                    mesh.name
                ));
                self.white.clone()
            }
        };
        self.images
            .entry(bytes.as_ptr())
            .or_insert_with(decode)
            .clone()
    }

    fn part(
        &self,
        vertices: &[Vertex],
        indices: &[u32],
        uniform: Uniform,
        offsets: &[Offset],
        image: &wgpu::TextureView,
    ) -> Part {
        let gpu = self.gpu;
        // A binding may not be empty.
        let offsets = if offsets.is_empty() {
            &[[[0.0; 4]; 2]]
        } else {
            offsets
        };
        let (uniform, offsets) = (
            gpu.buffer(BufferUsages::UNIFORM, &[uniform]),
            gpu.buffer(BufferUsages::STORAGE, offsets),
        );
        let resources = [
            uniform.as_entire_binding(),
            offsets.as_entire_binding(),
            wgpu::BindingResource::TextureView(image),
            wgpu::BindingResource::Sampler(&self.pipelines.sampler),
        ];
        Part {
            vertices: gpu.buffer(BufferUsages::VERTEX, vertices),
            indices: gpu.buffer(BufferUsages::INDEX, indices),
            group: gpu.bind(&self.pipelines.part_layout, &resources),
        }
    }
}

fn texture(gpu: &Gpu, image: &RgbaImage) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: image.width(),
            height: image.height(),
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8UnormSrgb,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let texture =
        gpu.device()
            .create_texture_with_data(gpu.queue(), &descriptor, Default::default(), image);
    texture.create_view(&Default::default())
}
