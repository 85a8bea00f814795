//! Spring chains as a host describes them.

use super::require_sizes;
use crate::asset::CurveName;
use crate::asset::avatar::Capsule;
use crate::error::{Result, require};
use crate::graph::bound_constraint::Bound;
use crate::graph::controls::{Controls, controls};
use crate::graph::{Graph, Parameter};
use crate::limits;
use crate::math::portable;
use crate::pose::{Modifier, SpringChain};
use glam::Vec3;
use std::f32::consts::{PI, TAU};

/// A shape on a joint that a [`Spring`] stays out of. Its points lie along the joint's axes, and
/// its lengths are in model units whatever the joint's scale.
#[derive(Clone, Copy, Debug)]
pub struct Collider(Capsule);

impl Collider {
    /// A sphere of `radius` around `centre`.
    pub fn sphere(joint: usize, centre: impl Into<[f32; 3]>, radius: f32) -> Self {
        let centre = centre.into();
        Self::capsule(joint, centre, centre, radius)
    }

    /// A capsule of `radius` around the line from `start` to `end`.
    pub fn capsule(
        joint: usize,
        start: impl Into<[f32; 3]>,
        end: impl Into<[f32; 3]>,
        radius: f32,
    ) -> Self {
        Self(Capsule {
            joint,
            ends: [start.into().into(), end.into().into()],
            radius,
        })
    }
}

/// A constraint that lets a chain of joints swing behind its animation and the instance's movement
/// in the world, as hair, a tail or a strip of cloth does. Its bones only turn.
///
/// A spring is cosmetic. It moves only when the instance is posed, by all the time since the last
/// pose, and it starts at rest after a teleport or a time out of view.
///
/// ```
/// # use animstage::{Collider, Spring};
/// # let model = animstage::Model::load("examples/hero.glb")?;
/// # let mut builder = animstage::Definition::builder(&model);
/// let hair = [model.joint("hair.1")?, model.joint("hair.2")?, model.joint("hair.3")?];
/// let head = Collider::sphere(model.joint("head")?, [0.0, 0.1, 0.0], 0.11);
/// builder.add_spring(Spring::new(hair).gravity([0.0, -9.8, 0.0]).collider(head))?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Spring {
    joints: Vec<usize>,
    tip: Option<Vec3>,
    frequency: f32,
    damping: f32,
    drag: f32,
    gravity: Vec3,
    limit: f32,
    radius: f32,
    colliders: Vec<Collider>,
    controls: Controls,
}

impl Spring {
    /// A chain in which each of `joints` is the child of the previous joint.
    pub fn new(joints: impl IntoIterator<Item = usize>) -> Self {
        Self {
            joints: joints.into_iter().collect(),
            tip: None,
            frequency: 2.0,
            damping: 0.3,
            drag: 0.0,
            gravity: Vec3::ZERO,
            limit: PI,
            radius: 0.0,
            colliders: Vec::new(),
            controls: Controls::default(),
        }
    }

    /// Sets where the last bone ends, in the last joint's space. By default the bone ends at that
    /// joint's first child. If the joint has no child, the bone repeats the joint's offset from its
    /// parent.
    pub fn tip(mut self, offset: impl Into<[f32; 3]>) -> Self {
        self.tip = Some(offset.into().into());
        self
    }

    /// Sets how many times a second a bone swings when it is let go, from 0.01 to 100; 2 by
    /// default.
    pub fn frequency(mut self, hertz: f32) -> Self {
        self.frequency = hertz;
        self
    }

    /// Sets the damping ratio, where 1 is critical damping and a bone does not overshoot; 0.3 by
    /// default.
    pub fn damping(mut self, ratio: f32) -> Self {
        self.damping = ratio;
        self
    }

    /// Sets the air drag on the chain, per second; 0 by default.
    pub fn drag(mut self, per_second: f32) -> Self {
        self.drag = per_second;
        self
    }

    /// Sets a constant acceleration in world space; none by default.
    pub fn gravity(mut self, acceleration: impl Into<[f32; 3]>) -> Self {
        self.gravity = acceleration.into().into();
        self
    }

    /// Keeps each bone within `radians` of its animated direction, unless a collider pushes it
    /// further.
    pub fn limit(mut self, radians: f32) -> Self {
        self.limit = radians;
        self
    }

    /// Keeps the bones' ends this far from the colliders, in model units.
    pub fn radius(mut self, radius: f32) -> Self {
        self.radius = radius;
        self
    }

    /// Adds a shape for the bones' ends to stay out of.
    pub fn collider(mut self, collider: Collider) -> Self {
        self.colliders.push(collider);
        self
    }

    controls!(weights);
}

impl Graph {
    /// Adds the springs that came with the model. The importer has warned of any spring that cannot
    /// swing.
    pub(crate) fn add_model_springs(&mut self) {
        for bones in &self.model.clone().0.avatar.springs {
            let colliders = bones.colliders.iter().copied().map(Collider);
            let spring = Spring::new(bones.joints.clone())
                .tip(bones.tip)
                .frequency(bones.frequency)
                .damping(bones.damping)
                .drag(bones.drag)
                .gravity(bones.gravity)
                .radius(bones.radius);
            _ = self.add_spring(colliders.fold(spring, Spring::collider));
        }
    }

    pub(crate) fn add_spring(&mut self, spring: Spring) -> Result<()> {
        let (joints, all) = (spring.joints, self.model.joints());
        require(!joints.is_empty(), "a spring needs at least one joint")?;
        limits::check("joints in a chain", joints.len(), limits::CHAIN_JOINTS)?;
        limits::check("colliders", spring.colliders.len(), limits::COLLIDERS)?;
        let mut colliders: Vec<_> = spring.colliders.iter().map(|collider| collider.0).collect();
        (joints.iter().chain(colliders.iter().map(|it| &it.joint)))
            .try_for_each(|joint| self.check_joint(*joint))?;
        require(
            joints
                .windows(2)
                .all(|pair| all[pair[1]].parent == Some(pair[0])),
            "each joint of a spring must be the child of the one before",
        )?;
        require(
            (0.01..=100.0).contains(&spring.frequency),
            "a spring's frequency is not between 0.01 and 100",
        )?;
        let sizes = [
            spring.damping,
            spring.drag,
            spring.limit,
            spring.radius,
            spring.gravity.length(),
        ];
        require_sizes(sizes, "a setting of a spring is negative or not finite")?;
        for collider in &mut colliders {
            let [start, end] = collider.ends.map(Vec3::length);
            require_sizes(
                [start, end, collider.radius],
                "a collider's size is negative or not finite",
            )?;
            collider.radius += spring.radius;
        }
        let last = joints[joints.len() - 1];
        let child = all.iter().find(|joint| joint.parent == Some(last));
        let onward = || {
            portable::inverse_affine(all[last].rest.to_affine())
                .transform_vector3(all[last].rest.translation.into())
        };
        let tip = (spring
            .tip
            .or(child.map(|child| child.rest.translation.into())))
        .unwrap_or_else(onward);
        require(
            tip.length().is_normal(),
            "the last bone of a spring has no length; give it a tip",
        )?;
        let pace = TAU * spring.frequency;
        let chain = SpringChain {
            joints,
            tip,
            stiffness: pace * pace,
            damping: 2.0 * spring.damping * pace,
            drag: spring.drag,
            gravity: spring.gravity,
            limit: spring.limit,
            colliders,
        };
        self.push_modifier(Modifier::Spring(chain), spring.controls, |modifier| {
            Bound::Spring { modifier }
        })
    }
}
