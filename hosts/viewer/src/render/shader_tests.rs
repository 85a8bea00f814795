//! The library's decoders of compact palettes, run on the GPU against the one in Rust.

use super::pipelines::shader;
use crate::tests::gpu;
use animstage::CompactTransform;
use std::process::Command;
use wgpu::BufferUsages;

const ENTRIES: usize = 64;

const WGSL: &str = "
@group(0) @binding(0) var<storage, read_write> entries: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> rows: array<vec4f>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    let matrix = animstage_decode(entries[id.x]);
    for (var row = 0u; row < 3u; row++) { rows[3u * id.x + row] = matrix[row]; }
}";

const GLSL: &str = "
layout(local_size_x = 64) in;
layout(binding = 0) buffer Entries { uvec4 entries[]; };
layout(binding = 1) buffer Rows { vec4 rows[]; };
void main() {
    uint at = gl_GlobalInvocationID.x;
    mat3x4 matrix = animstage_decode(entries[at]);
    for (uint row = 0u; row < 3u; row++) { rows[3u * at + row] = matrix[row]; }
}";

const HLSL: &str = "
[[vk::binding(0)]] RWStructuredBuffer<uint4> entries;
[[vk::binding(1)]] RWStructuredBuffer<float4> rows;
[numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
    float3x4 decoded = animstage_decode(entries[id.x]);
    for (uint row = 0; row < 3; row++) { rows[3 * id.x + row] = decoded[row]; }
}";

/// Compiles a compute shader with Khronos's compiler, which `.ci/viewer` installs.
fn compile(source: &str, flags: &[&str]) -> wgpu::ShaderModule {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["decode.comp", "decode.spv"].map(|name| folder.path().join(name));
    std::fs::write(&input, source).unwrap();
    let mut command = Command::new("glslangValidator");
    let command = command
        .arg("-V")
        .args(flags)
        .arg(input)
        .arg("-o")
        .arg(&output);
    let result = command.output().expect("glslangValidator is missing");
    assert!(
        result.status.success(),
        "{}",
        String::from_utf8_lossy(&result.stdout)
    );
    let code = std::fs::read(output).unwrap();
    gpu()
        .device()
        .create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::util::make_spirv(&code),
        })
}

fn decode(module: &wgpu::ShaderModule, entries: &[CompactTransform]) -> Vec<f32> {
    let pipeline = gpu()
        .device()
        .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
    let bytes = ENTRIES * size_of::<animstage::Mat3x4>();
    let input = gpu().buffer(BufferUsages::STORAGE, entries);
    let output = gpu().empty_buffer(BufferUsages::STORAGE | BufferUsages::COPY_SRC, bytes);
    let readable = gpu().empty_buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST, bytes);
    let buffers = [&input, &output].map(wgpu::Buffer::as_entire_binding);
    let mut encoder = gpu().encoder();
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(
        0,
        &gpu().bind(&pipeline.get_bind_group_layout(0), &buffers),
        &[],
    );
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&output, 0, &readable, 0, None);
    gpu().queue().submit([encoder.finish()]);
    readable.map_async(wgpu::MapMode::Read, .., drop);
    gpu()
        .device()
        .poll(wgpu::PollType::wait_indefinitely())
        .unwrap();
    gpu().check().unwrap();
    bytemuck::cast_slice(&readable.get_mapped_range(..).unwrap()).to_vec()
}

#[test]
fn all_three_languages_decode_as_rust_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    let entries = [(); ENTRIES].map(|()| {
        let mut halves = [(); 8].map(|()| rng.i16(-i16::MAX..).cast_unsigned());
        halves[7] = u16::from_le_bytes([rng.u8(124..130), rng.u8(125..129)]);
        bytemuck::cast::<_, CompactTransform>(halves)
    });
    let expected = entries.map(|entry| entry.to_matrix());
    for (language, module) in [
        (
            "WGSL",
            shader(gpu(), &[CompactTransform::WGSL, WGSL].concat()),
        ),
        (
            "GLSL",
            compile(
                &["#version 430\n", CompactTransform::GLSL, GLSL].concat(),
                &[],
            ),
        ),
        (
            "HLSL",
            compile(
                &[CompactTransform::HLSL, HLSL].concat(),
                &["-D", "-e", "main"],
            ),
        ),
    ] {
        let found = decode(&module, &entries);
        for (found, expected) in found.iter().zip(bytemuck::cast_slice::<_, f32>(&expected)) {
            assert!(
                (found - expected).abs() < 1e-5,
                "{language}: {found} for {expected}"
            );
        }
    }
}
