//! A skeleton, a mesh and sampled clips as plain data, from which many models are built.

use animstage::{ClipBuilder, Keys, Mesh, ModelBuilder, Transform};
use glam::{Quat, Vec3};

/// The rate at which clips are first sampled.
pub(crate) const FRAMES_PER_SECOND: f32 = 30.0;

/// The joint that clips translate. They only rotate the other joints.
const HIPS: &str = "hips";

/// A linear RGBA colour.
pub(crate) type Color = [f32; 4];

/// A joint whose axes at rest are the model's.
#[derive(Clone, Debug)]
pub(crate) struct Joint {
    pub(crate) name: String,
    pub(crate) parent: Option<usize>,
    /// The position at rest, in model space.
    pub(crate) place: Vec3,
}

/// One sample of a clip.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    /// How far the hips are from their place at rest.
    pub(crate) shift: Vec3,
    /// Each joint's rotation within its parent.
    pub(crate) rotations: Vec<Quat>,
}

/// A clip as whole poses, with both ends.
#[derive(Clone, Debug)]
pub(crate) struct SampledClip {
    pub(crate) name: &'static str,
    /// Samples a second.
    pub(crate) rate: f32,
    pub(crate) samples: Vec<Sample>,
    /// Each event's name and time in seconds.
    pub(crate) events: Vec<(&'static str, f32)>,
}

/// A model before it is built. The mesh is skinned to all the joints, in their order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Template {
    pub(crate) joints: Vec<Joint>,
    pub(crate) mesh: Mesh,
    pub(crate) clips: Vec<SampledClip>,
}

impl Template {
    pub(crate) fn add_joint(&mut self, name: &str, parent: Option<usize>, place: Vec3) -> usize {
        self.joints.push(Joint {
            name: name.into(),
            parent,
            place,
        });
        self.joints.len() - 1
    }

    /// Adds a box that moves with `joint`. Its `offset` from the joint is that of its middle.
    pub(crate) fn add_box(&mut self, joint: usize, offset: Vec3, size: Vec3, color: Color) {
        let middle = self.joints[joint].place + offset;
        add_box(&mut self.mesh, joint, middle, size, color);
    }

    /// Adds a clip. `pose` gets a phase from 0 to 1 and a sample at rest, and events have phases too.
    pub(crate) fn add_clip(
        &mut self,
        name: &'static str,
        frames: usize,
        events: &[(&'static str, f32)],
        pose: impl Fn(f32, &mut Sample),
    ) {
        let sample = |frame: usize| {
            let mut sample = Sample {
                shift: Vec3::ZERO,
                rotations: vec![Quat::IDENTITY; self.joints.len()],
            };
            pose(frame as f32 / frames as f32, &mut sample);
            sample
        };
        let seconds = frames as f32 / FRAMES_PER_SECOND;
        self.clips.push(SampledClip {
            name,
            rate: FRAMES_PER_SECOND,
            samples: (0..=frames).map(sample).collect(),
            events: (events.iter().map(|(name, phase)| (*name, phase * seconds))).collect(),
        });
    }

    pub(crate) fn find_joint(&self, name: &str) -> Option<usize> {
        self.joints.iter().position(|joint| joint.name == name)
    }

    /// Where `joint` rests within its parent.
    pub(crate) fn offset(&self, joint: usize) -> Vec3 {
        let joint = &self.joints[joint];
        joint.place - joint.parent.map_or(Vec3::ZERO, |at| self.joints[at].place)
    }

    pub(crate) fn into_builder(mut self) -> ModelBuilder {
        let mut builder = ModelBuilder::new();
        for (index, joint) in self.joints.iter().enumerate() {
            let rest = Transform::from_translation(self.offset(index));
            builder.add_joint(&joint.name, joint.parent, rest);
        }
        for clip in &self.clips {
            builder.add_clip(self.clip_builder(clip));
        }
        let inverse_bind = |joint: &Joint| Transform::from_translation(-joint.place).to_matrix();
        let skin = builder.add_skin("body", self.joints.iter().map(inverse_bind).enumerate());
        self.mesh.skin = Some(skin);
        self.mesh.base_color = [1.0; 4];
        builder.add_mesh(self.mesh);
        builder
    }

    fn clip_builder(&self, clip: &SampledClip) -> ClipBuilder {
        let mut builder = ClipBuilder::new(clip.name);
        let samples = (clip.samples.iter().enumerate())
            .map(|(frame, sample)| (frame as f32 / clip.rate, sample));
        if let Some(hips) = self.find_joint(HIPS) {
            let rest = self.offset(hips);
            let keys = (samples.clone()).map(|(time, sample)| (time, rest + sample.shift));
            builder.translation(hips, Keys::linear(keys));
        }
        for joint in 0..self.joints.len() {
            let keys = (samples.clone()).map(|(time, sample)| (time, sample.rotations[joint]));
            builder.rotation(joint, Keys::linear(keys));
        }
        for (name, seconds) in &clip.events {
            builder.event(*name, *seconds);
        }
        builder
    }
}

/// Adds a flat-shaded box to `mesh`, bound to entry `joint` of its skin.
pub(crate) fn add_box(mesh: &mut Mesh, joint: usize, middle: Vec3, size: Vec3, color: Color) {
    for axis in 0..3 {
        for sign in [1.0, -1.0] {
            let normal = Vec3::AXES[axis] * sign;
            let across = Vec3::AXES[(axis + 1) % 3];
            let up = normal.cross(across);
            let first = mesh.positions.len() as u32;
            for corner in [-across - up, across - up, across + up, up - across] {
                (mesh.positions).push((middle + (normal + corner) * size / 2.0).into());
                mesh.normals.push(normal.into());
                mesh.colors.push(color);
                mesh.skin_joints.push([joint as u16, 0, 0, 0]);
                mesh.skin_weights.push([1.0, 0.0, 0.0, 0.0]);
            }
            mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|at| first + at));
        }
    }
}
