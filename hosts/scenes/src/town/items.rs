//! What characters carry. An item's origin is its grip, and y is up while it is carried.

use crate::template::{Color, Template};
use animstage::{Definition, DefinitionBuilder, Result, StateSettings};
use glam::{Quat, Vec3, vec3};
use std::f32::consts::TAU;

const WOOD: Color = [0.2, 0.1, 0.04, 1.0];
const STEEL: Color = [0.75, 0.8, 0.85, 1.0];
const FLAME: Color = [1.0, 0.8, 0.1, 1.0];
const CLOTH: Color = [0.75, 0.03, 0.04, 1.0];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Item {
    Lantern,
    Sword,
    Flag,
}

impl Item {
    pub(super) const ALL: [Self; 3] = [Self::Lantern, Self::Sword, Self::Flag];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Lantern => "lantern",
            Self::Sword => "sword",
            Self::Flag => "flag",
        }
    }

    /// The names of the sockets that the item can ride on.
    pub(super) fn sockets(self) -> &'static [&'static str] {
        match self {
            Self::Lantern | Self::Sword => &["hand.L", "hand.R"],
            Self::Flag => &["back"],
        }
    }

    /// A definition whose only state loops the item's only clip.
    pub(super) fn definition(self) -> Result<DefinitionBuilder> {
        let mut item = Template::default();
        let grip = item.add_joint("grip", None, Vec3::ZERO);
        match self {
            Self::Lantern => {
                item.add_box(grip, Vec3::NEG_Y * 0.06, vec3(0.02, 0.14, 0.02), WOOD);
                let lamp = item.add_joint("lamp", Some(grip), Vec3::NEG_Y * 0.13);
                item.add_box(lamp, Vec3::ZERO, vec3(0.2, 0.04, 0.2), WOOD);
                item.add_box(lamp, Vec3::NEG_Y * 0.12, vec3(0.16, 0.2, 0.16), FLAME);
            }
            Self::Sword => {
                item.add_box(grip, Vec3::ZERO, vec3(0.03, 0.03, 0.2), WOOD);
                item.add_box(grip, Vec3::Z * 0.1, vec3(0.04, 0.22, 0.03), FLAME);
                item.add_box(grip, Vec3::Z * 0.5, vec3(0.02, 0.07, 0.8), STEEL);
                let knot = item.add_joint("knot", Some(grip), Vec3::NEG_Z * 0.1);
                let tassel = item.add_joint("tassel", Some(knot), vec3(0.0, -0.03, -0.1));
                item.add_box(tassel, Vec3::NEG_Y * 0.05, vec3(0.03, 0.14, 0.03), CLOTH);
            }
            Self::Flag => {
                item.add_box(grip, Vec3::Y * 0.65, vec3(0.03, 1.5, 0.03), WOOD);
                let mut joint = grip;
                for at in 0..5 {
                    let place = vec3(0.0, 1.15, -0.14 * at as f32);
                    joint = item.add_joint(&format!("cloth.{at}"), Some(joint), place);
                    let size = vec3(0.015, 0.46 - 0.05 * at as f32, 0.15);
                    item.add_box(joint, Vec3::NEG_Z * 0.07, size, CLOTH);
                }
            }
        }
        let axis = if self == Self::Flag { Vec3::Y } else { Vec3::X };
        item.add_clip("sway", 36, &[], |phase, sample| {
            for (at, rotation) in sample.rotations.iter_mut().enumerate().skip(1) {
                let angle = 0.3 * (TAU * (phase - 0.2 * at as f32)).sin();
                *rotation = Quat::from_axis_angle(axis, angle);
            }
        });
        let model = item.into_builder().build()?;
        let mut builder = Definition::builder(&model);
        builder.add_state("sway", StateSettings::looping(model.clip("sway")?))?;
        Ok(builder)
    }
}
