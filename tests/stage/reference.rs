//! Random rigs and clips, and their poses in plain `f64` from the glTF formulas.

use animstage::*;
use fastrand::Rng;
use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};

pub const ERROR_LIMIT: f64 = 5e-4;

pub fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * rng.f32()
}

/// Each component lies between −0.5 and 0.5.
pub fn random_vector(rng: &mut Rng) -> glam::Vec3 {
    [(); 3].map(|()| rng.f32() - 0.5).into()
}

fn wide<const N: usize>(numbers: [f32; N]) -> DVec4 {
    DVec4::from_array(std::array::from_fn(|at| {
        numbers.get(at).map_or(0.0, |x| f64::from(*x))
    }))
}

/// Translation, rotation and scale by joint, then one entry for each morph.
#[derive(Clone)]
pub struct LocalPose {
    pub joints: Vec<[DVec4; 3]>,
    pub morphs: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Step,
    Linear,
    Cubic,
}

struct Track {
    target: usize,
    /// Translation, rotation, scale or morph.
    part: usize,
    shape: Shape,
    /// In-tangent, value and out-tangent.
    keys: Vec<(f32, [[f32; 4]; 3])>,
}

impl Track {
    fn keys<T>(&self, narrow: impl Fn([f32; 4]) -> T) -> Keys<T> {
        let values = self.keys.iter().map(|(time, key)| (*time, narrow(key[1])));
        match self.shape {
            Shape::Step => Keys::step(values),
            Shape::Linear => Keys::linear(values),
            Shape::Cubic => Keys::cubic(
                self.keys
                    .iter()
                    .map(|(time, key)| (*time, key.map(&narrow))),
            ),
        }
    }

    fn at(&self, time: f64) -> DVec4 {
        let next = self.keys.partition_point(|(at, _)| f64::from(*at) <= time);
        let (start, from) = self.keys[next.saturating_sub(1)];
        let Some(&(end, to)) = self.keys.get(next).filter(|_| next > 0) else {
            return wide(from[1]);
        };
        let span = f64::from(end) - f64::from(start);
        let (t, a, b) = ((time - f64::from(start)) / span, wide(from[1]), wide(to[1]));
        match self.shape {
            Shape::Step => a,
            Shape::Linear if self.part == 1 => quat(a).slerp(quat(b), t).into(),
            Shape::Linear => a.lerp(b, t),
            Shape::Cubic => {
                let (t2, t3) = (t * t, t * t * t);
                a * (2.0 * t3 - 3.0 * t2 + 1.0)
                    + wide(from[2]) * (span * (t3 - 2.0 * t2 + t))
                    + b * (3.0 * t2 - 2.0 * t3)
                    + wide(to[0]) * (span * (t3 - t2))
            }
        }
    }
}

pub fn quat(value: DVec4) -> DQuat {
    DQuat::from_vec4(value.normalize())
}

pub struct SourceClip {
    pub seconds: f32,
    tracks: Vec<Track>,
}

pub struct Rig {
    pub parents: Vec<Option<usize>>,
    rest: Vec<Transform>,
    skins: Vec<Vec<(usize, Mat3x4)>>,
    /// The joint and the rest weight of each morph.
    pub morphs: Vec<(usize, f32)>,
}

fn random_rotation(rng: &mut Rng, most: f32) -> glam::Quat {
    glam::Quat::from_scaled_axis([0; 3].map(|_| between(rng, -most, most)).into())
}

fn random_transform(rng: &mut Rng) -> Transform {
    let mut scale = [1.0; 3];
    if rng.u8(..3) == 0 {
        scale = scale.map(|_| between(rng, 0.7, 1.4));
    }
    if rng.u8(..6) == 0 {
        scale[rng.usize(..3)] *= -1.0;
    }
    Transform::new(
        [0; 3].map(|_| between(rng, -0.4, 0.4)),
        random_rotation(rng, 1.8),
        scale,
    )
}

impl Rig {
    /// A forest whose parents may come after their children.
    pub fn random(rng: &mut Rng, joints: usize) -> Self {
        let mut order: Vec<_> = (0..joints).collect();
        rng.shuffle(&mut order);
        let mut parents = vec![None; joints];
        for at in 1..joints {
            if rng.u8(..12) > 0 {
                parents[order[at]] = Some(order[rng.usize(at.saturating_sub(6)..at)]);
            }
        }
        let rest = (0..joints).map(|_| random_transform(rng)).collect();
        let mut skins = Vec::new();
        for _ in 0..rng.usize(1..=3) {
            rng.shuffle(&mut order);
            let members = &order[..rng.usize(joints.div_ceil(2)..=joints)];
            skins.push(
                members
                    .iter()
                    .map(|joint| (*joint, random_transform(rng).to_matrix()))
                    .collect(),
            );
        }
        let morphs = (0..rng.usize(..14))
            .map(|_| (rng.usize(..joints), rng.f32()))
            .collect();
        Self {
            parents,
            rest,
            skins,
            morphs,
        }
    }

    /// Keys lie off any grid. Rotations stay within `swing` radians of rest about each axis.
    pub fn random_clip(&self, rng: &mut Rng, seconds: f32, swing: f32, jumps: bool) -> SourceClip {
        let joints = (0..self.rest.len()).flat_map(|joint| [(joint, 0), (joint, 1), (joint, 2)]);
        let mut tracks = Vec::new();
        for (target, part) in joints.chain((0..self.morphs.len()).map(|morph| (morph, 3))) {
            if rng.f32() > [0.3, 0.7, 0.15, 0.6][part] {
                continue;
            }
            let shape = [Shape::Step, Shape::Linear, Shape::Linear, Shape::Cubic]
                [rng.usize(usize::from(!jumps)..4)];
            let count = rng.usize(1..6);
            let key = |at: usize| {
                let value = match part {
                    0 | 3 => [0; 4].map(|_| between(rng, -0.5, 0.5)),
                    1 => {
                        let sign = if shape != Shape::Cubic && rng.bool() {
                            -1.0
                        } else {
                            1.0
                        };
                        (glam::Quat::from_array(self.rest[target].rotation)
                            * random_rotation(rng, swing)
                            * sign)
                            .to_array()
                    }
                    _ => [0, 1, 2, 0]
                        .map(|axis| self.rest[target].scale[axis] * between(rng, 0.8, 1.25)),
                };
                let [before, after] = [0; 2].map(|_| [0; 4].map(|_| between(rng, -0.5, 0.5)));
                (
                    (at as f32 + between(rng, 0.1, 0.9)) / count as f32 * seconds,
                    [before, value, after],
                )
            };
            tracks.push(Track {
                target,
                part,
                shape,
                keys: (0..count).map(key).collect(),
            });
        }
        SourceClip { seconds, tracks }
    }

    pub fn builder<'a>(&self, clips: impl IntoIterator<Item = &'a SourceClip>) -> ModelBuilder {
        let mut builder = ModelBuilder::new();
        for (joint, (parent, rest)) in self.parents.iter().zip(&self.rest).enumerate() {
            builder.add_joint(format!("joint {joint}"), *parent, *rest);
        }
        for skin in &self.skins {
            builder.add_skin("skin", skin.iter().copied());
        }
        for (joint, rest) in &self.morphs {
            builder.add_morph("morph", *joint, *rest);
        }
        for (index, source) in clips.into_iter().enumerate() {
            let mut clip = ClipBuilder::new(format!("clip {index}"));
            clip.duration(source.seconds);
            let vector = |[x, y, z, _]: [f32; 4]| [x, y, z];
            for track in &source.tracks {
                match track.part {
                    0 => clip.translation(track.target, track.keys(vector)),
                    1 => clip.rotation(track.target, track.keys(|value| value)),
                    2 => clip.scale(track.target, track.keys(vector)),
                    _ => clip.morph(track.target, track.keys(|value| value[0])),
                };
            }
            builder.add_clip(clip);
        }
        builder
    }

    pub fn rest_pose(&self) -> LocalPose {
        let parts = |rest: &Transform| {
            [
                wide(rest.translation),
                wide(rest.rotation),
                wide(rest.scale),
            ]
        };
        LocalPose {
            joints: self.rest.iter().map(parts).collect(),
            morphs: self
                .morphs
                .iter()
                .map(|(_, rest)| f64::from(*rest))
                .collect(),
        }
    }

    pub fn sample(&self, clip: &SourceClip, time: f64) -> LocalPose {
        let mut pose = self.rest_pose();
        for track in &clip.tracks {
            match (track.part, track.at(time)) {
                (3, value) => pose.morphs[track.target] = value.x,
                (1, value) => pose.joints[track.target][1] = value.normalize(),
                (part, value) => pose.joints[track.target][part] = value,
            }
        }
        pose
    }

    fn matrix(&self, pose: &LocalPose, joint: usize) -> DAffine3 {
        let [translation, rotation, scale] = pose.joints[joint];
        let local = DAffine3::from_scale_rotation_translation(
            scale.truncate(),
            quat(rotation),
            translation.truncate(),
        );
        self.parents[joint].map_or(local, |parent| self.matrix(pose, parent) * local)
    }

    /// The skins' matrices, then those of all joints.
    fn matrices(&self, pose: &LocalPose) -> Vec<DAffine3> {
        let skinned = self
            .skins
            .iter()
            .flatten()
            .map(|(joint, bind)| self.matrix(pose, *joint) * precise(bind));
        skinned
            .chain((0..self.rest.len()).map(|joint| self.matrix(pose, joint)))
            .collect()
    }
}

fn precise(matrix: &Mat3x4) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&matrix.to_columns().map(f64::from)))
}

/// The pose error of a rig's samples, as the command line's manual defines it.
#[derive(Default)]
pub struct PoseError {
    translation: f64,
    longest: f64,
    /// By matrix: the largest error, and the largest element expected.
    bases: Vec<[f64; 2]>,
    weight: f64,
}

impl PoseError {
    pub fn add(&mut self, rig: &Rig, wanted: &LocalPose, found: &Pose) {
        let matrices = rig.matrices(wanted);
        self.bases.resize(matrices.len(), [0.0; 2]);
        let drawn = found
            .palette()
            .iter()
            .chain(found.joint_matrices().unwrap_or_default());
        for ((wanted, found), basis) in matrices.iter().zip(drawn.map(precise)).zip(&mut self.bases)
        {
            assert!(found.is_finite());
            let off: DVec3 = wanted.translation - found.translation;
            self.translation = self.translation.max(off.abs().max_element());
            self.longest = self.longest.max(wanted.translation.length());
            for (wanted, found) in wanted
                .matrix3
                .to_cols_array()
                .into_iter()
                .zip(found.matrix3.to_cols_array())
            {
                *basis = [
                    basis[0].max((wanted - found).abs()),
                    basis[1].max(wanted.abs()),
                ];
            }
        }
        assert_eq!(wanted.morphs.len(), found.morph_weights().len());
        for (wanted, found) in wanted.morphs.iter().zip(found.morph_weights()) {
            assert!(found.is_finite());
            self.weight = self.weight.max((wanted - f64::from(*found)).abs());
        }
    }

    pub fn largest(&self) -> f64 {
        assert!(self.longest > 0.0, "no pose was compared");
        let bases = self
            .bases
            .iter()
            .map(|[error, size]| if *size > 0.0 { error / size } else { 0.0 });
        bases.fold(self.weight.max(self.translation / self.longest), f64::max)
    }
}
