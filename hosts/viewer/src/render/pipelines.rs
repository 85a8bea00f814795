//! The shaders, and what they read.

use crate::gpu::Gpu;
use animstage::{CompactTransform, Mat3x4};
use bytemuck::{Pod, Zeroable};
use wgpu::{BindingType, BufferBindingType, CompareFunction, TextureFormat};

pub const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;
pub const PICK: TextureFormat = TextureFormat::R32Uint;
pub const SAMPLES: u32 = 4;

/// The source of all shaders.
pub fn scene() -> String {
    let sun = format!(
        "const SUN = vec3f{:?};",
        <(f32, f32, f32)>::from(super::SUN)
    );
    [CompactTransform::WGSL, &sun, include_str!("scene.wgsl")].join("\n")
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 3],
    pub normal: [f32; 3],
    pub color: [f32; 3],
    pub uv: [f32; 2],
    /// Matrices of a pose, as its [`Layout`](super::layout::Layout) names them.
    pub matrices: [u32; 4],
    pub weights: [f32; 4],
}

/// Where one thing is in the world, and how it looks.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Placed {
    pub rows: [[f32; 4]; 3],
    /// A linear colour, and how far it replaces the thing's own.
    pub tint: [f32; 4],
    pub opacity: f32,
    /// At 1 it needs no light.
    pub glow: f32,
    /// The height to which it has been built.
    pub ceiling: f32,
    /// The first row of its pose. The renderer fills it in.
    pub pose: u32,
    /// What a click on it gives; 0 for nothing.
    pub id: u32,
}

impl Placed {
    pub fn new(transform: Mat3x4) -> Self {
        Self {
            rows: transform.rows,
            opacity: 1.0,
            ceiling: f32::MAX,
            ..Self::zeroed()
        }
    }
}

pub const BUFFERS: [Option<wgpu::VertexBufferLayout>; 2] = [
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Float32x3, 2 => Float32x3, 3 => Float32x2, 4 => Uint32x4, 5 => Float32x4,
        ],
    }),
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Placed>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            6 => Float32x4, 7 => Float32x4, 8 => Float32x4, 9 => Float32x4,
            10 => Float32, 11 => Float32, 12 => Float32, 13 => Uint32, 14 => Uint32,
        ],
    }),
];

pub struct Pipelines {
    pub lens_layout: wgpu::BindGroupLayout,
    pub poses_layout: wgpu::BindGroupLayout,
    pub part_layout: wgpu::BindGroupLayout,
    pub ground: wgpu::RenderPipeline,
    pub shadow: wgpu::RenderPipeline,
    pub mesh: wgpu::RenderPipeline,
    pub pick: wgpu::RenderPipeline,
    pub sampler: wgpu::Sampler,
}

pub fn shader(gpu: &Gpu, source: &str) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(source.into());
    gpu.device()
        .create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source,
        })
}

fn group_layout(gpu: &Gpu, types: &[BindingType]) -> wgpu::BindGroupLayout {
    let entry = |(binding, ty): (u32, &BindingType)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
        ty: *ty,
        count: None,
    };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    gpu.device()
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        })
}

pub fn layout(gpu: &Gpu, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
    let groups: Vec<_> = groups.iter().copied().map(Some).collect();
    gpu.device()
        .create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups,
            immediate_size: 0,
        })
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        let buffer = |ty| BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let uniform = buffer(BufferBindingType::Uniform);
        let storage = buffer(BufferBindingType::Storage { read_only: true });
        let image = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let (lens_layout, poses_layout) =
            (group_layout(gpu, &[uniform]), group_layout(gpu, &[storage]));
        let part_layout = group_layout(gpu, &[uniform, storage, image, sampler]);
        let lens_alone = layout(gpu, &[&lens_layout]);
        let all = layout(gpu, &[&lens_layout, &poses_layout, &part_layout]);

        let module = shader(gpu, &scene());
        let pipeline = |[vertex, fragment]: [&str; 2], format, compare, writes_depth| {
            let (is_ground, is_color) = (vertex == "ground_vertex", format == COLOR);
            // Opacity becomes coverage, which needs no sorting, and the picture stays opaque.
            let write_mask = wgpu::ColorWrites::COLOR;
            gpu.device()
                .create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                    label: Some(fragment),
                    layout: Some(if is_ground { &lens_alone } else { &all }),
                    vertex: wgpu::VertexState {
                        module: &module,
                        entry_point: Some(vertex),
                        compilation_options: Default::default(),
                        buffers: if is_ground { &[] } else { &BUFFERS },
                    },
                    primitive: Default::default(),
                    depth_stencil: Some(wgpu::DepthStencilState {
                        format: DEPTH,
                        depth_write_enabled: Some(writes_depth),
                        depth_compare: Some(compare),
                        stencil: Default::default(),
                        bias: Default::default(),
                    }),
                    multisample: wgpu::MultisampleState {
                        count: if is_color { SAMPLES } else { 1 },
                        alpha_to_coverage_enabled: is_color,
                        ..Default::default()
                    },
                    fragment: Some(wgpu::FragmentState {
                        module: &module,
                        entry_point: Some(fragment),
                        compilation_options: Default::default(),
                        targets: &[Some(wgpu::ColorTargetState {
                            format,
                            blend: None,
                            write_mask,
                        })],
                    }),
                    multiview_mask: None,
                    cache: None,
                })
        };
        let (always, nearer) = (CompareFunction::Always, CompareFunction::Greater);
        Self {
            ground: pipeline(["ground_vertex", "ground_fragment"], COLOR, always, true),
            shadow: pipeline(["shadow_vertex", "shadow_fragment"], COLOR, always, false),
            mesh: pipeline(["mesh_vertex", "mesh_fragment"], COLOR, nearer, true),
            pick: pipeline(["mesh_vertex", "pick_fragment"], PICK, nearer, true),
            sampler: gpu.device().create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: wgpu::AddressMode::Repeat,
                address_mode_v: wgpu::AddressMode::Repeat,
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                ..Default::default()
            }),
            lens_layout,
            poses_layout,
            part_layout,
        }
    }
}
