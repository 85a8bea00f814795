//! The five skeletons that the town's characters have, and what all kinds of a skeleton share.

use super::animals;
use super::items::Item;
use crate::character::{self, RUN_SPEED, WALK_SPEED};
use crate::template::Template;
use animstage::Transform;
use glam::{Quat, Vec3, vec3};
use std::f32::consts::FRAC_PI_2;

/// A child's legs over an adult's.
const CHILD_LEGS: f32 = 0.55;

/// The frames between two keys of a person's idle. It divides the clip's 120 frames.
const IDLE_KEY_SPACING: usize = 8;

/// A socket's name, its joint's name and its offset from that joint.
type SocketPlace = (&'static str, &'static str, Transform);

#[derive(Debug)]
pub(super) struct Species {
    pub(super) name: &'static str,
    /// It has the clips `idle`, `walk`, `run` and `gesture`.
    pub(super) template: Template,
    /// The joint above which `gesture` plays.
    pub(super) upper_body: &'static str,
    pub(super) sockets: Vec<SocketPlace>,
    /// The items that fit the sockets.
    pub(super) carries: &'static [Item],
    /// Speeds over the ground, in m/s.
    pub(super) walk_speed: f32,
    pub(super) run_speed: f32,
    /// Metres above the ground.
    pub(super) altitude: f32,
    /// For a species that may wear a hat, the height of the top of its head above the head joint.
    pub(super) crown: Option<f32>,
}

impl Species {
    /// Adults, children, dogs, horses and birds.
    pub(super) fn all() -> [Self; 5] {
        let mut adult = character::template();
        for clip in adult.clips.iter_mut().filter(|clip| clip.name == "attack") {
            clip.name = "gesture";
        }
        let used = ["idle", "walk", "run", "gesture"];
        adult.clips.retain(|clip| used.contains(&clip.name));
        // Every kind bakes its clips, and the long, slow idle would take most of that time.
        for clip in adult.clips.iter_mut().filter(|clip| clip.name == "idle") {
            clip.samples = clip
                .samples
                .iter()
                .step_by(IDLE_KEY_SPACING)
                .cloned()
                .collect();
            clip.rate /= IDLE_KEY_SPACING as f32;
        }
        let child = child(adult.clone());
        let saddle = Transform::from_translation(Vec3::Y * 0.25);
        [
            Self::person("adult", adult, 1.0),
            Self::person("child", child, CHILD_LEGS),
            Self::animal("dog", animals::quadruped(0.42, 0.5, 0.18, 3), 0.7),
            Self {
                sockets: vec![("back", "spine", saddle)],
                carries: &[Item::Flag],
                ..Self::animal("horse", animals::quadruped(1.05, 1.1, 0.7, 5), 1.8)
            },
            Self {
                altitude: 3.0,
                ..Self::animal("bird", animals::bird(), 1.5)
            },
        ]
    }

    /// The place in [`Self::all`] of the species of the town's kind number `kind`. Most are people.
    pub(super) fn of_kind(kind: usize) -> usize {
        [0, 1, 2, 4, 3, 0, 0, 1, 0, 0][kind % 10]
    }

    fn person(name: &'static str, template: Template, stride: f32) -> Self {
        // The arms rest in a T, so a quarter turn stands an item upright in a hanging hand.
        let grip = |sign: f32| {
            let upright = Quat::from_rotation_z(sign * FRAC_PI_2);
            Transform::new(vec3(0.07 * sign, -0.02, 0.0), upright, Vec3::ONE)
        };
        let back = Transform::from_translation(Vec3::NEG_Z * 0.16);
        Self {
            name,
            template,
            upper_body: "spine",
            sockets: vec![
                ("hand.L", "hand.L", grip(1.0)),
                ("hand.R", "hand.R", grip(-1.0)),
                ("back", "chest", back),
            ],
            carries: &Item::ALL,
            walk_speed: WALK_SPEED * stride,
            run_speed: RUN_SPEED * stride,
            altitude: 0.0,
            crown: Some(0.22),
        }
    }

    fn animal(name: &'static str, template: Template, walk_speed: f32) -> Self {
        Self {
            name,
            template,
            upper_body: "neck",
            sockets: Vec::new(),
            carries: &[],
            walk_speed,
            run_speed: 2.8 * walk_speed,
            altitude: 0.0,
            crown: None,
        }
    }
}

/// Gives an adult short legs and a narrow trunk, and leaves the head its size.
fn child(mut body: Template) -> Template {
    const HIPS: f32 = 0.96;
    const NECK: f32 = 1.52;
    let shrink = |point: Vec3| {
        let legs = CHILD_LEGS * point.y.min(HIPS);
        let trunk = 0.7 * (point.y.clamp(HIPS, NECK) - HIPS);
        let head = (point.y - NECK).max(0.0);
        let width = if head > 0.0 { 1.0 } else { 0.7 };
        (point * width).with_y(legs + trunk + head)
    };
    for joint in &mut body.joints {
        joint.place = shrink(joint.place);
    }
    for position in &mut body.mesh.positions {
        *position = shrink(Vec3::from(*position)).into();
    }
    for sample in body.clips.iter_mut().flat_map(|clip| &mut clip.samples) {
        sample.shift *= CHILD_LEGS;
    }
    body
}
