//! The stage's poses on the GPU: one buffer, with each pose at the offset that the stage gave it.

use super::pipelines::Pipelines;
use crate::gpu::Gpu;
use animstage::{PoseTarget, Stage};
use anyhow::Result;
use wgpu::util::StagingBelt;
use wgpu::{BufferSize, BufferSlice, BufferUsages, BufferViewMut};

const USAGE: BufferUsages = (BufferUsages::STORAGE)
    .union(BufferUsages::COPY_SRC)
    .union(BufferUsages::COPY_DST);

/// The size of an empty buffer, which a binding may not be.
const SMALLEST: usize = 256;

/// Part of a mapped upload buffer. wgpu's write-only slices cannot be sent to another thread, so each
/// part takes a view of its own when it is first written.
pub struct Mapped<'a> {
    slice: BufferSlice<'a>,
    view: Option<BufferViewMut>,
}

impl<'a> Mapped<'a> {
    fn new(slice: BufferSlice<'a>) -> Self {
        Self { slice, view: None }
    }
}

impl PoseTarget for Mapped<'_> {
    fn byte_len(&self) -> usize {
        self.slice.size() as usize
    }

    fn split_at(self, middle: usize) -> (Self, Self) {
        let (slice, middle) = (self.slice, middle as u64);
        (
            Self::new(slice.slice(..middle)),
            Self::new(slice.slice(middle..)),
        )
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        let map = || (self.slice.get_mapped_range_mut()).expect("the parts are mapped and apart");
        let view = self.view.get_or_insert_with(map);
        view.slice(offset..offset + bytes.len())
            .copy_from_slice(bytes);
    }
}

/// What the last frame sent to the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uploaded {
    pub bytes: usize,
    pub ranges: usize,
}

pub struct Poses {
    pub group: wgpu::BindGroup,
    pub uploaded: Uploaded,
    buffer: wgpu::Buffer,
    /// Upload buffers of `belt_bytes`, which are used again once the GPU has read them.
    belt: StagingBelt,
    belt_bytes: u64,
}

impl Poses {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines) -> Self {
        let buffer = gpu.empty_buffer(USAGE, SMALLEST);
        Self {
            group: gpu.bind(&pipelines.poses_layout, &[buffer.as_entire_binding()]),
            uploaded: Uploaded::default(),
            belt: StagingBelt::new(gpu.device().clone(), buffer.size()),
            belt_bytes: buffer.size(),
            buffer,
        }
    }

    /// Poses that end past this are not on the GPU, whose buffers have a largest size.
    pub fn byte_len(&self) -> usize {
        self.buffer.size() as usize
    }

    /// Follows the growth of the stage's address space, and keeps the poses that are there.
    pub fn grow(&mut self, gpu: &Gpu, pipelines: &Pipelines, stage: &Stage) {
        let wanted = stage.palettes().byte_len().min(gpu.largest_buffer() & !63);
        if wanted > self.byte_len() {
            let old = std::mem::replace(&mut self.buffer, gpu.empty_buffer(USAGE, wanted));
            self.group = gpu.bind(&pipelines.poses_layout, &[self.buffer.as_entire_binding()]);
            let mut encoder = gpu.encoder();
            encoder.copy_buffer_to_buffer(&old, 0, &self.buffer, 0, old.size());
            gpu.queue().submit([encoder.finish()]);
        }
    }

    /// Lends an upload buffer to `run_frame`, which runs one frame of a stage and may have it write
    /// its poses there. Then sends the frame's changes to the GPU.
    pub fn update<'s>(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        run_frame: impl FnOnce(Mapped) -> Result<&'s Stage>,
    ) -> Result<()> {
        let size = BufferSize::new(self.buffer.size()).expect("the buffer is never empty");
        if std::mem::replace(&mut self.belt_bytes, size.get()) != size.get() {
            self.belt = StagingBelt::new(gpu.device().clone(), size.get());
        }
        let slice = self
            .belt
            .allocate(size, BufferSize::new(64).expect("it is not zero"));
        let (staging, start) = (slice.buffer().clone(), slice.offset());
        let slice = staging.slice(start..start + size.get());
        let stage = run_frame(Mapped::new(slice))?;

        self.grow(gpu, pipelines, stage);
        let (mut encoder, mut mapped) = (gpu.encoder(), Mapped::new(slice));
        self.uploaded = Uploaded::default();
        for range in stage.palettes().changes() {
            let len = range.len.min(self.byte_len().saturating_sub(range.offset));
            let offset = range.offset as u64;
            match range.bytes.map(|bytes| &bytes[..len]) {
                _ if len == 0 => continue,
                // The frame itself grew the address space.
                Some(bytes) if range.offset + len > mapped.byte_len() => {
                    gpu.queue().write_buffer(&self.buffer, offset, bytes);
                }
                bytes => {
                    bytes.inspect(|bytes| mapped.write(range.offset, bytes));
                    encoder.copy_buffer_to_buffer(
                        &staging,
                        start + offset,
                        &self.buffer,
                        offset,
                        len as u64,
                    );
                }
            }
            self.uploaded.bytes += len;
            self.uploaded.ranges += 1;
        }
        drop(mapped);
        self.belt.finish_and_recall_on_submit(&encoder);
        gpu.queue().submit([encoder.finish()]);
        Ok(())
    }
}
