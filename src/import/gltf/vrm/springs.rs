//! Converting VRM's spring bones to spring chains.
//!
//! VRM gives its settings for a simulation of 60 steps a second. In each step a bone's end keeps
//! `1 − drag` of its last move, and moves on by `stiffness / 60` towards its rest and by
//! `gravity / 60`. That is a spring whose acceleration is `60 × stiffness` for each bone's length
//! of displacement.

use crate::asset::ModelBuilder;
use crate::asset::avatar::{Capsule, SpringBones};
use crate::asset::skeleton::largest_scale;
use crate::asset::warnings::warn;
use crate::error::Result;
use crate::import::gltf::vrm_schema::{Extensions, OldSprings, OldVector, Reference, SpringBone};
use crate::limits;
use glam::{DAffine3, Vec3};
use std::f32::consts::TAU;

const STEPS_PER_SECOND: f32 = 60.0;

/// Version 0.x gives a bone with no child this length, in metres.
const LEAF_LENGTH: f64 = 0.07;

#[derive(Clone, Copy, PartialEq)]
struct Settings {
    stiffness: f32,
    drag: f32,
    gravity: Vec3,
    radius: f32,
    /// Whether the drag is relative to a node of the model instead of the world.
    has_center: bool,
}

/// A joint that swings, and the place in model space where its bone ends at rest.
#[derive(Clone, Copy)]
struct Bone {
    joint: usize,
    end: glam::DVec3,
    /// The joint at the bone's end, if there is such a joint.
    next: Option<usize>,
    settings: Settings,
}

struct SpringReader<'a> {
    builder: &'a mut ModelBuilder,
    rest: Vec<DAffine3>,
    /// Whether a spring has taken each joint.
    is_taken: Vec<bool>,
}

pub(super) fn add_springs(extensions: &Extensions, builder: &mut ModelBuilder) -> Result<()> {
    let old = extensions.old.as_ref().filter(|_| extensions.vrm.is_none());
    if old.is_none() && extensions.springs.springs.is_empty() {
        return Ok(());
    }
    let rest = builder.skeleton.rest_matrices()?;
    let mut reader = SpringReader {
        is_taken: vec![false; rest.len()],
        rest,
        builder,
    };
    match old {
        Some(vrm) => reader.read_old(&vrm.secondary_animation),
        None => reader.read(&extensions.springs),
    }
}

impl SpringReader<'_> {
    fn warn(&mut self, message: &str) {
        warn(
            &mut self.builder.warnings,
            format_args!("spring bones: {message}"),
        );
    }

    fn joint(&mut self, node: &Reference) -> Option<usize> {
        let joint = node
            .map(|node| node.0)
            .filter(|joint| *joint < self.rest.len());
        if joint.is_none() {
            self.warn("a node that does not exist was left out");
        }
        joint
    }

    fn collider(&mut self, node: &Reference, ends: [Vec3; 2], radius: f32) -> Option<Capsule> {
        let joint = self.joint(node)?;
        let scale = largest_scale(&self.rest[joint]) as f32;
        Some(Capsule {
            joint,
            ends: ends.map(|end| end * scale),
            radius: radius * scale,
        })
    }

    /// The colliders of the `wanted` groups among `groups`.
    fn colliders(&mut self, groups: &[Vec<Capsule>], wanted: &[Reference]) -> Vec<Capsule> {
        if wanted
            .iter()
            .any(|group| group.is_none_or(|group| group.0 >= groups.len()))
        {
            self.warn("a group of colliders that does not exist was left out");
        }
        let all = wanted
            .iter()
            .filter_map(|group| groups.get((**group)?.0))
            .flatten();
        let mut colliders: Vec<_> = all.take(limits::COLLIDERS + 1).copied().collect();
        if colliders.len() > limits::COLLIDERS {
            colliders.pop();
            self.warn(&format!(
                "a spring keeps only its first {} colliders",
                limits::COLLIDERS
            ));
        }
        colliders
    }

    fn read(&mut self, file: &SpringBone) -> Result<()> {
        let mut colliders = Vec::new();
        for collider in file.colliders.iter() {
            if !collider.extensions.is_empty() {
                self.warn("an extended collider was taken as its plain shape");
            }
            let Some(shape) = collider
                .shape
                .sphere
                .as_ref()
                .or(collider.shape.capsule.as_ref())
            else {
                self.warn("a collider that is neither a sphere nor a capsule was left out");
                colliders.push(None);
                continue;
            };
            let ends = [*shape.offset, shape.tail.unwrap_or(*shape.offset)].map(Vec3::from);
            colliders.push(self.collider(&collider.node, ends, *shape.radius));
        }
        let members = |members: &[Reference]| {
            members
                .iter()
                .filter_map(|at| *colliders.get((**at)?.0)?)
                .collect()
        };
        let groups: Vec<_> = file
            .collider_groups
            .iter()
            .map(|group| members(&group.colliders))
            .collect();
        for spring in file.springs.iter() {
            let joints: Vec<_> = spring
                .joints
                .iter()
                .filter_map(|own| Some((self.joint(&own.node)?, own)))
                .collect();
            if joints.len() < 2 {
                self.warn("a spring of fewer than two joints has no bone, and was left out");
            }
            // The last joint only marks the end of the bone before it.
            let bones = joints.windows(2).map(|pair| {
                let [(joint, own), (next, _)] = [pair[0], pair[1]];
                let settings = Settings {
                    stiffness: own.stiffness.unwrap_or(1.0),
                    drag: own.drag_force.unwrap_or(0.5),
                    gravity: own.gravity_dir.map_or(Vec3::NEG_Y, Vec3::from) * *own.gravity_power,
                    radius: *own.hit_radius,
                    has_center: spring.center.is_some(),
                };
                Bone {
                    joint,
                    end: self.rest[next].translation,
                    next: Some(next),
                    settings,
                }
            });
            let (bones, colliders) = (
                bones.collect(),
                self.colliders(&groups, &spring.collider_groups),
            );
            self.add(bones, &colliders)?;
        }
        Ok(())
    }

    fn read_old(&mut self, file: &OldSprings) -> Result<()> {
        let mut groups = Vec::new();
        for group in file.collider_groups.iter() {
            let spheres = group.colliders.iter();
            groups.push(
                spheres
                    .filter_map(|it| {
                        self.collider(&group.node, [it.offset.to_vec3(); 2], *it.radius)
                    })
                    .collect(),
            );
        }
        let parents: Vec<_> = self
            .builder
            .joints()
            .iter()
            .map(|joint| joint.parent)
            .collect();
        let mut children = vec![Vec::new(); parents.len()];
        for (joint, parent) in parents.iter().enumerate() {
            parent.inspect(|parent| children[*parent].push(joint));
        }
        for group in file.bone_groups.iter() {
            let settings = Settings {
                stiffness: group.stiffiness.unwrap_or(1.0),
                drag: group.drag_force.unwrap_or(0.4),
                gravity: group
                    .gravity_dir
                    .as_ref()
                    .map_or(Vec3::NEG_Y, OldVector::to_vec3)
                    * *group.gravity_power,
                radius: *group.hit_radius,
                has_center: group.center.is_some(),
            };
            // Every joint below a listed joint swings, and points at its first child.
            let (mut waiting, mut bones): (Vec<_>, _) = (
                group
                    .bones
                    .iter()
                    .rev()
                    .filter_map(|it| self.joint(it))
                    .collect(),
                Vec::new(),
            );
            while let Some(joint) = waiting.pop() {
                let below = std::mem::take(&mut children[joint]);
                let (next, place) = (below.first().copied(), self.rest[joint].translation);
                let onward = parents[joint]
                    .map_or(place, |parent| place - self.rest[parent].translation)
                    .normalize_or_zero();
                let end = next.map_or(place + onward * LEAF_LENGTH, |next| {
                    self.rest[next].translation
                });
                bones.push(Bone {
                    joint,
                    end,
                    next,
                    settings,
                });
                waiting.extend(below.into_iter().rev());
            }
            let colliders = self.colliders(&groups, &group.collider_groups);
            self.add(bones, &colliders)?;
        }
        Ok(())
    }

    /// Adds a chain for each run of `bones` that follow one another and have the same settings.
    fn add(&mut self, mut bones: Vec<Bone>, colliders: &[Capsule]) -> Result<()> {
        bones.retain(|bone| !std::mem::replace(&mut self.is_taken[bone.joint], true));
        let joints = self.builder.joints();
        let continues = |a: &Bone, b: &Bone| {
            a.next == Some(b.joint)
                && joints[b.joint].parent == Some(a.joint)
                && a.settings == b.settings
        };
        let chains: Vec<_> = bones
            .chunk_by(continues)
            .flat_map(|run| run.chunks(limits::CHAIN_JOINTS))
            .collect();
        for chain in chains {
            limits::check(
                "spring chains",
                self.builder.avatar.springs.len() + 1,
                limits::MODEL_SPRINGS,
            )?;
            match self.chain(chain, colliders) {
                Some(spring) => self.builder.avatar.springs.push(spring),
                None => self
                    .warn("a chain with no length, or with a setting out of range, was left out"),
            }
        }
        Ok(())
    }

    fn chain(&self, bones: &[Bone], colliders: &[Capsule]) -> Option<SpringBones> {
        let (last, lengths) = (
            bones.last()?,
            bones
                .iter()
                .map(|bone| bone.end.distance(self.rest[bone.joint].translation)),
        );
        let (settings, length) = (
            last.settings,
            (lengths.sum::<f64>() / bones.len() as f64) as f32,
        );
        let pace = (STEPS_PER_SECOND * settings.stiffness.max(0.0) / length)
            .sqrt()
            .clamp(0.01 * TAU, 100.0 * TAU);
        let drag = STEPS_PER_SECOND * (1.0 / (1.0 - settings.drag.clamp(0.0, 0.99)) - 1.0);
        let spring = SpringBones {
            joints: bones.iter().map(|bone| bone.joint).collect(),
            tip: self.rest[last.joint]
                .inverse()
                .transform_point3(last.end)
                .as_vec3(),
            frequency: (pace / TAU).clamp(0.01, 100.0),
            damping: if settings.has_center {
                drag / (2.0 * pace)
            } else {
                0.0
            },
            drag: if settings.has_center { 0.0 } else { drag },
            gravity: settings.gravity * STEPS_PER_SECOND,
            radius: settings.radius,
            colliders: colliders.to_vec(),
        };
        let of_colliders = colliders
            .iter()
            .flat_map(|it| [it.radius, it.ends[0].length(), it.ends[1].length()]);
        let mut sizes = [pace, drag, spring.radius, spring.gravity.length()]
            .into_iter()
            .chain(of_colliders);
        (spring.tip.length().is_normal() && sizes.all(|size| (0.0..=1e9).contains(&size)))
            .then_some(spring)
    }
}
