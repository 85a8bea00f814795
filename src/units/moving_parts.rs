//! The pose operations of a unit's recoil, wheels, turrets and chassis.

use super::definition::{Chassis, Pivot, Recoil};
use super::motion::Clock;
use super::unit_table::{Body, Chance, UnitTable};
use crate::math::prefetch;
use crate::pose::{Op, OpList};
use crate::stage::Driver;
use std::f64::consts::TAU;

impl Driver for UnitTable {
    fn prefetch(&self, index: usize) {
        if let Some((archetype, row)) = self.bound_row(index) {
            prefetch(&raw const archetype.bodies[row]);
            prefetch(archetype.swings(row).as_ptr());
            archetype.prefetch_guns(row);
        }
    }

    fn emit(&self, index: usize, detailed: bool, ops: &mut OpList) {
        let Some((archetype, row)) = self.bound_row(index) else {
            return;
        };
        let (parts, body, clock) = (&archetype.data().parts, &archetype.bodies[row], self.clock);
        let fraction = body.path.fraction(clock.now);
        let guns = &archetype.guns[row * parts.weapons.len()..];
        for (weapon, gun) in parts.weapons.iter().zip(guns) {
            if let (Some(Recoil { back, seconds }), Some(fired)) = (weapon.recoil, gun.fired) {
                let fraction = clock.since(fired.into()) / seconds;
                if fraction < 1.0 {
                    slide(ops, back, recoil(fraction));
                }
            }
        }
        for wheel in &parts.wheels {
            let turns =
                body.path.distance(fraction, wheel.offset) / (f64::from(wheel.radius) * TAU);
            turn(
                ops,
                wheel.pivot,
                ((turns - turns as i64 as f64) * TAU) as f32,
            );
        }
        // The hinges go in reverse order, so that a yaw carries a pitch of the same joint.
        for (hinge, swing) in parts.hinges.iter().zip(archetype.swings(row)).rev() {
            let mut angle = swing.angle(clock.now);
            if !detailed {
                angle = (angle / hinge.step + 0.5_f32.copysign(angle)) as i32 as f32 * hinge.step;
                angle = hinge
                    .limits
                    .map_or(angle, |[low, high]| angle.clamp(low, high));
            }
            turn(ops, hinge.pivot, angle);
        }
        if let Some(chassis) = parts.chassis.as_ref().filter(|_| detailed && !body.is_dead) {
            turn(ops, chassis.nose_up, body.path.lean(clock).x);
            slide(ops, chassis.lift, bob(chassis, body, clock, fraction));
        }
    }
}

/// A quick kick back, and a slow return.
fn recoil(fraction: f32) -> f32 {
    const KICK: f32 = 0.1;
    if fraction < KICK {
        fraction.max(0.0) / KICK
    } else {
        let left = (1.0 - fraction) / (1.0 - KICK);
        left * left
    }
}

fn bob(chassis: &Chassis, body: &Body, clock: Clock, fraction: f32) -> f32 {
    let steps = (body.path.distance(fraction, 0.0) / f64::from(chassis.step_length)).fract() as f32;
    chassis.hover_height
        * libm::sinf(clock.cycle(chassis.hover_seconds, body.chance(Chance::Phase)))
        + chassis.leg_bob * libm::sinf(steps * std::f32::consts::PI).abs()
}

#[inline]
fn turn(ops: &mut OpList, pivot: Pivot, angle: f32) {
    if angle != 0.0 {
        let (joint, axis) = (pivot.joint as u16, pivot.axis);
        ops.push(Op::Rotate { joint, axis, angle });
    }
}

#[inline]
fn slide(ops: &mut OpList, pivot: Pivot, amount: f32) {
    if amount != 0.0 {
        let (joint, by) = (pivot.joint as u16, pivot.axis * amount);
        ops.push(Op::Translate { joint, by });
    }
}
