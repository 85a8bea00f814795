//! Muzzle flashes, tracers and blasts, from the battle's cues.

use super::affine;
use crate::render::{Placed, Prop};
use animstage::units::{CueKind, Unit, Units};
use animstage::{Socket, Transform};
use glam::{Quat, Vec3};

/// In seconds.
const FLASH: f32 = 0.12;
const TRACER: f32 = 0.3;
const BLAST: f32 = 0.8;
const TRACER_SPEED: f32 = 60.0;

#[derive(Clone, Copy)]
enum Sort {
    Shot { unit: Unit, socket: Socket },
    Blast,
}

struct Effect {
    sort: Sort,
    born: f64,
    position: Vec3,
    rotation: Quat,
    /// That of the unit's model.
    size: f32,
}

#[derive(Default)]
pub struct Effects(Vec<Effect>);

/// Where a socket is drawn, which at a low tier is not where it exactly is.
fn muzzle(units: &Units, unit: Unit, socket: Socket) -> Option<(Vec3, Quat)> {
    let appearance = units.appearance(unit).ok()?;
    let matrix =
        affine(appearance.transform().to_matrix() * appearance.pose()?.socket(socket).ok()?);
    let forward = Vec3::from(matrix.z_axis).normalize_or(Vec3::Z);
    Some((
        matrix.translation.into(),
        Quat::from_rotation_arc(Vec3::Z, forward),
    ))
}

impl Effects {
    pub fn hear(&mut self, units: &Units) {
        let now = units.stage().time();
        self.0.retain(|effect| now - effect.born < BLAST.into());
        self.0.extend(units.cues().iter().filter_map(|cue| {
            let (unit, appearance) = (cue.unit, units.appearance(cue.unit).ok()?);
            let (sort, (position, rotation)) =
                match (cue.kind, cue.socket, units.cue_name(cue.name)?) {
                    (CueKind::Muzzle, Some(socket), _) => {
                        (Sort::Shot { unit, socket }, muzzle(units, unit, socket)?)
                    }
                    (CueKind::Life, _, "explosion" | "collapse") => (
                        Sort::Blast,
                        (appearance.transform().translation.into(), Quat::IDENTITY),
                    ),
                    _ => return None,
                };
            let size = appearance.definition().definition().model().size();
            Some(Effect {
                sort,
                born: now,
                position,
                rotation,
                size,
            })
        }));
    }

    pub fn draw(&self, units: &Units, props: &mut Vec<(Prop, Placed)>) {
        let mut fire = |position: Vec3, rotation: Quat, scale: Vec3, heat: f32, opacity: f32| {
            let matrix = Transform::new(position, rotation, scale).to_matrix();
            let tint = [1.0, 0.2 + 0.65 * heat, 0.3 * heat * heat, 1.0];
            props.push((
                Prop::Gem,
                Placed {
                    tint,
                    glow: 1.0,
                    opacity,
                    ..Placed::new(matrix)
                },
            ));
        };
        for &Effect {
            sort,
            born,
            position,
            rotation,
            size,
        } in &self.0
        {
            let age = (units.stage().time() - born) as f32;
            let Sort::Shot { unit, socket } = sort else {
                let share = age / BLAST;
                for turn in [0.0, 1.3, 2.6, 3.9, 5.2] {
                    let rotation = Quat::from_rotation_y(turn) * Quat::from_rotation_x(-0.9);
                    let middle = position + rotation * Vec3::Z * size * (0.15 + 0.4 * share);
                    fire(
                        middle,
                        rotation,
                        Vec3::splat(size * 0.35 * share.sqrt()),
                        1.0 - share,
                        2.0 - 2.0 * share,
                    );
                }
                continue;
            };
            if let Some((position, rotation)) = muzzle(units, unit, socket).filter(|_| age < FLASH)
            {
                let scale = Vec3::new(0.07, 0.07, 0.18) * size * (1.0 - 0.5 * age / FLASH);
                fire(
                    position + rotation * Vec3::Z * scale.z,
                    rotation,
                    scale,
                    1.0,
                    1.0,
                );
            }
            if age < TRACER {
                let scale = Vec3::new(0.018, 0.018, 0.3) * size;
                fire(
                    position + rotation * Vec3::Z * (scale.z + TRACER_SPEED * age),
                    rotation,
                    scale,
                    0.6,
                    1.0,
                );
            }
        }
    }
}
