//! The graphics device, with or without a window.

use anyhow::{Context, Result, anyhow};
use eframe::egui_wgpu::{RenderState, WgpuConfiguration, WgpuSetup, WgpuSetupCreateNew};
use std::sync::{Arc, OnceLock};
use wgpu::util::DeviceExt;

pub const NO_GPU: &str = "no usable GPU: the viewer needs a Vulkan, Metal or DirectX 12 driver";

#[derive(Clone)]
pub struct Gpu {
    pub state: RenderState,
    fault: Arc<OnceLock<String>>,
}

fn setup() -> WgpuSetupCreateNew {
    WgpuSetupCreateNew {
        // A large crowd's palettes need the largest buffers that the adapter has.
        device_descriptor: Arc::new(|adapter| wgpu::DeviceDescriptor {
            required_limits: adapter.limits(),
            ..Default::default()
        }),
        ..WgpuSetupCreateNew::without_display_handle()
    }
}

pub fn configuration() -> WgpuConfiguration {
    WgpuConfiguration {
        wgpu_setup: WgpuSetup::CreateNew(setup()),
        ..Default::default()
    }
}

impl Gpu {
    pub fn new(state: RenderState) -> Self {
        let fault = Arc::new(OnceLock::new());
        let first = Arc::clone(&fault);
        // Without a handler, wgpu panics.
        state.device.on_uncaptured_error(Arc::new(move |error| {
            first.get_or_init(|| format!("the GPU failed: {error}"));
        }));
        Self { state, fault }
    }

    pub fn headless() -> Result<Self> {
        let (configuration, instance) = (
            configuration(),
            wgpu::Instance::new(setup().instance_descriptor),
        );
        let state = RenderState::create(&configuration, &instance, None, Default::default());
        Ok(Self::new(pollster::block_on(state).context(NO_GPU)?))
    }

    /// The first error that the device reported, if any.
    pub fn check(&self) -> Result<()> {
        self.fault
            .get()
            .map_or(Ok(()), |fault| Err(anyhow!("{fault}")))
    }

    pub fn device(&self) -> &wgpu::Device {
        &self.state.device
    }

    pub fn queue(&self) -> &wgpu::Queue {
        &self.state.queue
    }

    pub fn is_software(&self) -> bool {
        self.state.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// The most bytes that a shader can read from one buffer.
    pub fn largest_buffer(&self) -> usize {
        let limits = self.device().limits();
        limits
            .max_buffer_size
            .min(limits.max_storage_buffer_binding_size)
            .min(1 << 30) as usize
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device().create_command_encoder(&Default::default())
    }

    pub fn empty_buffer(&self, usage: wgpu::BufferUsages, bytes: usize) -> wgpu::Buffer {
        self.device().create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: bytes as u64,
            usage,
            mapped_at_creation: false,
        })
    }

    pub fn buffer(
        &self,
        usage: wgpu::BufferUsages,
        contents: &[impl bytemuck::Pod],
    ) -> wgpu::Buffer {
        self.device()
            .create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents: bytemuck::cast_slice(contents),
                usage,
            })
    }

    /// Binds `resources` to 0, 1 and so on.
    pub fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: &[wgpu::BindingResource],
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources.iter().cloned())
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device().create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    /// A texture to draw into. One without multisampling can also be shown and read back.
    pub fn target(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        samples: u32,
    ) -> wgpu::TextureView {
        let mut usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
        if samples == 1 {
            usage |= wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_SRC;
        }
        let texture = self.device().create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: samples,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    }

    /// Waits for the pixels of `target`, each of which is a `T`.
    pub fn read<T: bytemuck::Pod>(&self, target: &wgpu::TextureView) -> Result<Vec<T>> {
        let texture = target.texture();
        let row = texture.width() as usize * size_of::<T>();
        let padded = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer = self.empty_buffer(usage, padded * texture.height() as usize);
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(padded as u32),
            ..Default::default()
        };
        let mut encoder = self.encoder();
        let copy = wgpu::TexelCopyBufferInfo {
            buffer: &buffer,
            layout,
        };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), copy, texture.size());
        self.queue().submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.device().poll(wgpu::PollType::wait_indefinitely())?;
        self.check()?;
        let bytes = buffer.get_mapped_range(..)?;
        let pixels = bytes
            .chunks(padded)
            .flat_map(|bytes| bytes[..row].chunks(size_of::<T>()));
        Ok(pixels.map(bytemuck::pod_read_unaligned).collect())
    }
}

/// A buffer that is written on every frame, and replaced when it is too small.
pub struct Stream(wgpu::Buffer);

impl Stream {
    pub fn new(gpu: &Gpu, usage: wgpu::BufferUsages) -> Self {
        Self(gpu.empty_buffer(usage | wgpu::BufferUsages::COPY_DST, 256))
    }

    pub fn write(&mut self, gpu: &Gpu, contents: &[impl bytemuck::Pod]) {
        let bytes: &[u8] = bytemuck::cast_slice(contents);
        if bytes.len() as u64 > self.0.size() {
            let size = bytes
                .len()
                .next_power_of_two()
                .min(gpu.largest_buffer() & !15);
            self.0 = gpu.empty_buffer(self.0.usage(), size);
        }
        gpu.queue().write_buffer(&self.0, 0, bytes);
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.0
    }
}

/// A pass over `color`, cleared to `clear`, and over a cleared `depth` if there is one.
pub fn begin_pass(
    encoder: &mut wgpu::CommandEncoder,
    color: &wgpu::TextureView,
    resolve_target: Option<&wgpu::TextureView>,
    depth: Option<&wgpu::TextureView>,
    clear: wgpu::Color,
) -> wgpu::RenderPass<'static> {
    let store = if resolve_target.is_some() {
        wgpu::StoreOp::Discard
    } else {
        wgpu::StoreOp::Store
    };
    let descriptor = wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: color,
            depth_slice: None,
            resolve_target,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(clear),
                store,
            },
        })],
        depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(wgpu::Operations {
                load: wgpu::LoadOp::Clear(0.0),
                store: wgpu::StoreOp::Discard,
            }),
            stencil_ops: None,
        }),
        ..Default::default()
    };
    encoder.begin_render_pass(&descriptor).forget_lifetime()
}
