//! The poses of one kind on the GPU. Each keeps its place while it is drawn, and is uploaded again
//! only when the stage changed it.

use super::Figure;
use super::pipelines::Pipelines;
use crate::gpu::{Gpu, Stream};
use crate::world::{KindInfo, affine};
use animstage::{Instance, Mat3x4, Pose, Socket};
use glam::Vec3;
use std::collections::HashMap;
use wgpu::BufferUsages;

type Row = [f32; 4];

/// A pose is its palette, the joints' matrices if they are kept, its sockets, then morph weights.
pub struct Layout {
    pub first_joint: usize,
    pub first_socket: usize,
    pub sockets: Vec<Socket>,
    rows: usize,
}

impl Layout {
    pub fn new(kind: &KindInfo) -> Self {
        let model = kind.definition.model();
        let joints = if kind.has_joint_matrices {
            model.joints().len()
        } else {
            0
        };
        let sockets: Vec<_> = kind
            .definition
            .sockets()
            .map(|(socket, _)| socket)
            .collect();
        let first_socket = model.palette_len() + joints;
        Self {
            first_joint: model.palette_len(),
            first_socket,
            rows: (3 * (first_socket + sockets.len()) + model.morphs().len().div_ceil(4)).max(1),
            sockets,
        }
    }

    /// Counted in numbers from the start of a pose.
    pub fn first_weight(&self) -> usize {
        12 * (self.first_socket + self.sockets.len())
    }

    fn pack(&self, pose: Pose, rows: &mut Vec<Row>) {
        let start = rows.len();
        rows.extend_from_slice(bytemuck::cast_slice(pose.palette()));
        if self.first_socket > self.first_joint {
            rows.extend_from_slice(bytemuck::cast_slice(
                pose.joint_matrices().unwrap_or_default(),
            ));
        }
        for socket in &self.sockets {
            rows.extend(unscaled(pose.socket(*socket).unwrap_or_default()).rows);
        }
        rows.resize(start + self.rows, [0.0; 4]);
        let weights = pose.morph_weights();
        rows[start..].as_flattened_mut()[self.first_weight()..][..weights.len()]
            .copy_from_slice(weights);
    }
}

/// Joints are often scaled by 100 or 0.01, which a socket's axes should not be.
fn unscaled(matrix: Mat3x4) -> Mat3x4 {
    let axes = affine(matrix).matrix3;
    let scale =
        Vec3::from([axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.length().max(1e-18)));
    matrix * animstage::Transform::new(Vec3::ZERO, glam::Quat::IDENTITY, scale.recip()).to_matrix()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Private(Instance),
    Shared(u32),
}

impl Owner {
    fn of(figure: &Figure) -> Self {
        figure
            .pose
            .shared()
            .map_or(Self::Private(figure.instance), Self::Shared)
    }
}

struct Seat {
    start: u32,
    is_drawn: bool,
}

pub struct Poses {
    pub layout: Layout,
    pub group: wgpu::BindGroup,
    buffer: wgpu::Buffer,
    seats: HashMap<Owner, Seat>,
    /// The first rows of the places that hold nothing.
    free: Vec<u32>,
    /// The stage's frame at the last upload.
    frame: u64,
    packed: Vec<Row>,
    streams: [Stream; 2],
}

impl Poses {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, layout: Layout) -> Self {
        let buffer = gpu.empty_buffer(BufferUsages::STORAGE, size_of::<Row>());
        Self {
            group: gpu.bind(&pipelines.poses_layout, &[buffer.as_entire_binding()]),
            layout,
            buffer,
            seats: HashMap::new(),
            free: Vec::new(),
            frame: 0,
            packed: Vec::new(),
            streams: [(); 2].map(|()| Stream::new(gpu, BufferUsages::STORAGE)),
        }
    }

    /// How many poses fit the largest buffer.
    pub fn most(&self, gpu: &Gpu) -> usize {
        gpu.largest_buffer() / (self.layout.rows * size_of::<Row>())
    }

    /// Points up to [`Self::most`] `figures` at their poses after the stage's `frame`. Returns how
    /// many poses it uploaded.
    pub fn update(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        figures: &mut [Figure],
        frame: u64,
    ) -> usize {
        self.make_room(gpu, pipelines, figures);
        // `Pose::changed` covers one frame, so after a gap any pose may have changed.
        let gap = frame.abs_diff(std::mem::replace(&mut self.frame, frame));
        let mut starts = Vec::new();
        self.packed.clear();
        for figure in figures {
            let is_private = figure.pose.shared().is_none();
            let mut is_stale = is_private && (gap > 1 || gap == 1 && figure.pose.changed());
            let seat = self.seats.entry(Owner::of(figure)).or_insert_with(|| {
                is_stale = true;
                Seat {
                    start: self.free.pop().expect("room was made"),
                    is_drawn: false,
                }
            });
            figure.placed.pose = seat.start;
            if is_stale {
                starts.push(seat.start);
                self.layout.pack(figure.pose, &mut self.packed);
            }
        }
        if !starts.is_empty() {
            self.upload(gpu, pipelines, &starts);
        }
        starts.len()
    }

    fn make_room(&mut self, gpu: &Gpu, pipelines: &Pipelines, figures: &[Figure]) {
        let mut newcomers = 0;
        for figure in figures {
            match self.seats.get_mut(&Owner::of(figure)) {
                Some(seat) => seat.is_drawn = true,
                None => newcomers += 1,
            }
        }
        // A shared pose never changes, so it stays for whoever needs it next.
        self.seats.retain(|owner, seat| {
            let stays = std::mem::take(&mut seat.is_drawn) || matches!(owner, Owner::Shared(_));
            self.free.extend((!stays).then_some(seat.start));
            stays
        });
        if self.free.len() < newcomers {
            let (places, rows) = (
                (self.seats.len() + newcomers)
                    .next_power_of_two()
                    .min(self.most(gpu)),
                self.layout.rows,
            );
            self.buffer = gpu.empty_buffer(BufferUsages::STORAGE, places * rows * size_of::<Row>());
            self.group = gpu.bind(&pipelines.poses_layout, &[self.buffer.as_entire_binding()]);
            self.free = (0..places)
                .rev()
                .map(|place| (place * rows) as u32)
                .collect();
            self.seats.clear();
        }
    }

    /// Thousands of small writes would cost far more than one write and a shader.
    fn upload(&mut self, gpu: &Gpu, pipelines: &Pipelines, starts: &[u32]) {
        let ([places, packed], count) = (&mut self.streams, starts.len() as u32);
        places.write(gpu, &[&[self.layout.rows as u32, count], starts].concat());
        packed.write(gpu, &self.packed);
        let buffers =
            [places.buffer(), packed.buffer(), &self.buffer].map(wgpu::Buffer::as_entire_binding);
        let group = gpu.bind(&pipelines.scatter.get_bind_group_layout(0), &buffers);
        let mut encoder = gpu.encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipelines.scatter);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(count.min(u16::MAX.into()), 1, 1);
        drop(pass);
        gpu.queue().submit([encoder.finish()]);
    }
}
