//! The moving parts of a unit: wheels, tracks, a chassis, turrets and weapons.

use super::states::Attack;
use super::{DURATION, LENGTH, Reader, needed, number};
use crate::asset::Channel;
use crate::error::Result;
use crate::import::definition::{Fields, Node};
use crate::math::portable;
use crate::{EventName, Socket, limits};
use glam::Vec3;

/// A joint, and a direction in its parent to turn about or slide along.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pivot {
    pub(crate) joint: usize,
    pub(crate) axis: Vec3,
}

#[derive(Debug)]
pub(crate) struct Wheel {
    pub(crate) pivot: Pivot,
    pub(crate) radius: f32,
    /// How far the wheel is to the left of the unit's middle.
    pub(crate) offset: f32,
}

#[derive(Debug)]
pub(crate) struct Track {
    pub(crate) length: f32,
    pub(crate) offset: f32,
}

#[derive(Debug)]
pub(crate) struct Chassis {
    pub(crate) nose_up: Pivot,
    pub(crate) lift: Pivot,
    /// The radians of pitch for each unit of acceleration.
    pub(crate) pitch_per_acceleration: f32,
    pub(crate) most_pitch: f32,
    pub(crate) hover_height: f32,
    /// The period of the hovering.
    pub(crate) hover_seconds: f32,
    /// How high each step lifts the chassis.
    pub(crate) leg_bob: f32,
    pub(crate) step_length: f32,
}

/// One axis of a turret.
#[derive(Debug)]
pub(crate) struct Hinge {
    pub(crate) pivot: Pivot,
    /// The turning rate, in radians per second.
    pub(crate) rate: f32,
    pub(crate) limits: Option<[f32; 2]>,
    /// The step that the angle is rounded to in a tier without blends.
    pub(crate) step: f32,
    pub(crate) is_pitch: bool,
    /// The earlier hinges that carry this hinge round when they turn.
    pub(crate) carriers: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Weapon {
    pub(crate) interval: f32,
    pub(crate) socket: Option<Socket>,
    pub(crate) muzzle: EventName,
    pub(crate) sound: EventName,
    pub(crate) attack: Option<Attack>,
    pub(crate) recoil: Option<Recoil>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Recoil {
    /// The joint that slides back. The axis is as long as the whole way back.
    pub(crate) back: Pivot,
    /// The time until the joint has returned.
    pub(crate) seconds: f32,
}

#[derive(Debug, Default)]
pub(crate) struct Parts {
    pub(crate) wheels: Vec<Wheel>,
    pub(crate) tracks: Vec<Track>,
    pub(crate) chassis: Option<Chassis>,
    /// Each turret's yaw, then its pitch if it has a barrel.
    pub(crate) hinges: Vec<Hinge>,
    pub(crate) weapons: Vec<Weapon>,
}

impl Reader {
    /// Reads the unit's moving parts. Also returns the weapons' names.
    pub(super) fn parts<'a>(&mut self, unit: &Fields<'a>) -> Result<(Parts, Vec<&'a str>)> {
        let (mut parts, left) = (Parts::default(), Vec3::Y.cross(self.forward));
        let offset = |fields: &Fields| number(fields, "offset", 0.0, [-1e6, 1e6]);
        for node in unit.items("wheels") {
            let fields = node.fields(&["joint", "radius", "offset"])?;
            for joint in fields.need("joint")?.items() {
                let pivot = self.pivot(joint, Channel::Rotation, left)?;
                parts.wheels.push(Wheel {
                    pivot,
                    radius: needed(&fields, "radius", LENGTH)?,
                    offset: offset(&fields)?,
                });
            }
        }
        for node in unit.items("tracks") {
            let fields = node.fields(&["length", "offset"])?;
            parts.tracks.push(Track {
                length: needed(&fields, "length", LENGTH)?,
                offset: offset(&fields)?,
            });
        }
        if let Some(node) = unit.get("chassis") {
            let fields = node.fields(&[
                "joint",
                "pitch_degrees",
                "most_pitch_degrees",
                "hover",
                "hover_seconds",
                "leg_bob",
                "step_length",
            ])?;
            let joint = fields.need("joint")?;
            let angle =
                |key, default| number(&fields, key, default, [0.0, 90.0]).map(f32::to_radians);
            parts.chassis = Some(Chassis {
                nose_up: self.pivot(joint, Channel::Rotation, -left)?,
                lift: self.pivot(joint, Channel::Translation, Vec3::Y)?,
                pitch_per_acceleration: angle("pitch_degrees", 1.0)?,
                most_pitch: angle("most_pitch_degrees", 5.0)?,
                hover_height: number(&fields, "hover", 0.0, [0.0, 1e6])?,
                hover_seconds: number(&fields, "hover_seconds", 2.0, DURATION)?,
                leg_bob: number(&fields, "leg_bob", 0.0, [0.0, 1e6])?,
                step_length: number(&fields, "step_length", 1.0, LENGTH)?,
            });
        }
        for node in unit.entries("turrets")? {
            self.add_turret(node, &mut parts.hinges)?;
        }
        let weapons = unit.entries("weapons")?;
        unit.node.at(limits::check("weapons", weapons.len(), 64))?;
        for node in &weapons {
            parts.weapons.push(self.weapon(unit, *node)?);
        }
        Ok((parts, weapons.iter().map(|node| node.key).collect()))
    }

    fn add_turret(&mut self, node: Node, hinges: &mut Vec<Hinge>) -> Result<()> {
        let fields = node.fields(&[
            "joint",
            "rate_degrees",
            "limit_degrees",
            "step_degrees",
            "barrel",
            "pitch_degrees",
        ])?;
        node.at(limits::check("turret axes", hinges.len() + 1, 128))?;
        let range = |node: Node| match node.numbers()? {
            [low, high] if -360.0 <= low && low <= high && high <= 360.0 && high - low <= 360.0 => {
                Ok([low, high].map(f32::to_radians))
            }
            _ => Err(node.error("limits are a low and a high angle within one turn")),
        };
        let rate = needed(&fields, "rate_degrees", [0.01, 1e5])?.to_radians();
        let step = number(&fields, "step_degrees", 3.0, [0.001, 90.0])?.to_radians();
        let pivot = self.pivot(fields.need("joint")?, Channel::Rotation, Vec3::Y)?;
        let skeleton = &self.builder.model().0.skeleton;
        let is_above = |joint| {
            skeleton
                .lineage(pivot.joint)
                .skip(1)
                .any(|above| above == joint)
        };
        if let Some(inner) = hinges.iter().find(|hinge| {
            skeleton
                .lineage(hinge.pivot.joint)
                .any(|joint| joint == pivot.joint)
        }) {
            let inner = &skeleton.joints[inner.pivot.joint].name;
            return Err(node.error(format_args!(
                "this turret carries {inner:?}, so it must come before that one"
            )));
        }
        let carriers = (0..hinges.len())
            .filter(|at| !hinges[*at].is_pitch && is_above(hinges[*at].pivot.joint))
            .collect();
        hinges.push(Hinge {
            pivot,
            rate,
            limits: fields.read("limit_degrees", range)?,
            step,
            is_pitch: false,
            carriers,
        });
        if fields
            .get("barrel")
            .or(fields.get("pitch_degrees"))
            .is_some()
        {
            let pivot = self.pivot(
                fields.need("barrel")?,
                Channel::Rotation,
                self.forward.cross(Vec3::Y),
            )?;
            let limits = fields
                .read("pitch_degrees", range)?
                .or(Some([-10.0, 60.0].map(f32::to_radians)));
            hinges.push(Hinge {
                pivot,
                rate,
                limits,
                step,
                is_pitch: true,
                carriers: Vec::new(),
            });
        }
        Ok(())
    }

    fn weapon(&mut self, unit: &Fields, node: Node) -> Result<Weapon> {
        let fields = node.fields(&[
            "interval", "socket", "muzzle", "sound", "clip", "marker", "recoil",
        ])?;
        let interval = needed(&fields, "interval", DURATION)?;
        let recoil = fields.read("recoil", |node| {
            let recoil = node.fields(&["joint", "distance", "seconds"])?;
            let back = -self.forward * needed(&recoil, "distance", LENGTH)?;
            let pivot = self.pivot(recoil.need("joint")?, Channel::Translation, back)?;
            Ok(Recoil {
                back: pivot,
                seconds: number(&recoil, "seconds", interval.min(0.5), DURATION)?,
            })
        })?;
        Ok(Weapon {
            interval,
            socket: fields.read("socket", |socket| {
                socket.named(|name| self.builder.socket(name))
            })?,
            muzzle: self.named_cue(fields.get("muzzle"), "muzzle")?,
            sound: self.named_cue(fields.get("sound"), node.key)?,
            attack: fields.read("clip", |clip| self.attack(unit, &fields, clip))?,
            recoil,
        })
    }

    /// Carries `direction` from model space into the parent of a joint that the unit will drive.
    fn pivot(&mut self, node: Node, channel: Channel, direction: Vec3) -> Result<Pivot> {
        let skeleton = &self.builder.model().0.skeleton;
        let joint = node.joint(&skeleton.joints)?;
        let above = skeleton
            .lineage(joint)
            .skip(1)
            .map(|joint| skeleton.joints[joint].rest.to_affine());
        let parent = above.fold(glam::Affine3A::IDENTITY, |below, above| above * below);
        let mut axis = portable::inverse_affine(parent).transform_vector3(direction);
        if channel == Channel::Rotation {
            axis = axis.normalize() * portable::handedness(parent.matrix3);
        }
        node.at(self.builder.drive_joint(joint))?;
        Ok(Pivot { joint, axis })
    }
}
