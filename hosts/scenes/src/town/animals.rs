//! The town's animals. Like the built-in character, they face +z with y up.

use crate::template::{Color, Sample, Template};
use glam::{Quat, Vec3, vec3};
use std::f32::consts::{PI, TAU};

const COAT: Color = [0.42, 0.24, 0.1, 1.0];
const PALE: Color = [0.8, 0.76, 0.68, 1.0];
const DARK: Color = [0.04, 0.035, 0.03, 1.0];
const BEAK: Color = [0.9, 0.5, 0.04, 1.0];

/// The sides, each with the sign of its x.
const SIDES: [(&str, f32); 2] = [("L", 1.0), ("R", -1.0)];

fn wave(phase: f32) -> f32 {
    (TAU * phase).sin()
}

/// A four-legged animal. `leg`, `back` and `neck` are lengths in metres.
pub(super) fn quadruped(leg: f32, back: f32, neck: f32, tail_joints: usize) -> Template {
    let mut body = Template::default();
    let girth = 0.38 * back;
    let root = body.add_joint("root", None, Vec3::ZERO);
    let hips = body.add_joint("hips", Some(root), vec3(0.0, leg, -back / 2.0));
    let spine = body.add_joint("spine", Some(hips), vec3(0.0, leg, 0.0));
    let chest = body.add_joint("chest", Some(spine), vec3(0.0, leg, back / 2.0));
    for (joint, width) in [(hips, 0.95), (spine, 0.85), (chest, 1.0)] {
        let size = vec3(girth * width, girth * width * 1.1, back * 0.52);
        body.add_box(joint, Vec3::Y * girth * 0.2, size, COAT);
    }
    let collar = vec3(0.0, leg + girth * 0.4, back * 0.66);
    let neck_joint = body.add_joint("neck", Some(chest), collar);
    let size = vec3(girth * 0.5, neck, girth * 0.6);
    body.add_box(neck_joint, Vec3::Y * neck / 2.0, size, COAT);
    let head = body.add_joint("head", Some(neck_joint), collar + Vec3::Y * neck);
    body.add_box(
        head,
        Vec3::Z * girth * 0.1,
        vec3(0.6, 0.6, 0.8) * girth,
        COAT,
    );
    let snout = vec3(0.0, -0.1, 0.7) * girth;
    body.add_box(head, snout, vec3(0.4, 0.35, 0.6) * girth, PALE);

    let mut tail = Vec::new();
    let link = 0.5 * back / tail_joints as f32;
    for at in 0..tail_joints {
        let place = vec3(0.0, leg + girth * 0.5, -0.75 * back - link * at as f32);
        let parent = tail.last().copied().unwrap_or(hips);
        let joint = body.add_joint(&format!("tail.{at}"), Some(parent), place);
        let size = vec3(girth * 0.2, girth * 0.2, link);
        body.add_box(joint, Vec3::NEG_Z * link / 2.0, size, DARK);
        tail.push(joint);
    }

    // Each leg is its three joints and its delay in the stride. Diagonal legs move together.
    let mut legs = Vec::new();
    for (side, sign) in SIDES {
        let ear = vec3(0.2 * sign, 0.42, -0.15) * girth;
        body.add_box(head, ear, vec3(0.14, 0.3, 0.1) * girth, DARK);
        for (end, top, ahead) in [("front", chest, 1.0), ("hind", hips, -1.0)] {
            let mut parent = top;
            let parts = [
                ("thigh", 1.0, 0.45, 0.34, COAT),
                ("shin", 0.55, 0.45, 0.22, COAT),
                ("foot", 0.1, 0.1, 0.28, PALE),
            ];
            let joints = parts.map(|(part, height, length, width, color)| {
                let place = vec3(0.34 * girth * sign, leg * height, ahead * back / 2.0);
                parent = body.add_joint(&format!("{end}_{part}.{side}"), Some(parent), place);
                let size = vec3(width * girth, length * leg, width * girth);
                body.add_box(parent, Vec3::NEG_Y * size.y / 2.0, size, color);
                parent
            });
            legs.push((joints, if sign == ahead { 0.0 } else { 0.5 }));
        }
    }

    let stand = |phase: f32, sample: &mut Sample| {
        sample.rotations[neck_joint] = Quat::from_rotation_x(0.6 + 0.05 * wave(phase));
        sample.rotations[head] = Quat::from_rotation_x(-0.4);
        for (at, joint) in tail.iter().enumerate() {
            let wag = Quat::from_rotation_y(0.25 * wave(2.0 * phase - 0.15 * at as f32));
            sample.rotations[*joint] = wag * Quat::from_rotation_x(-0.25);
        }
    };
    body.add_clip("idle", 60, &[], stand);
    let footsteps = [("footstep_left", 0.0), ("footstep_right", 0.5)];
    for (name, frames, reach) in [("walk", 24, 0.35), ("run", 14, 0.6)] {
        body.add_clip(name, frames, &footsteps, |phase, sample| {
            stand(phase, sample);
            sample.shift.y = -0.25 * leg * (reach * wave(phase + 0.25)).powi(2);
            sample.rotations[spine] = Quat::from_rotation_y(0.05 * wave(phase));
            for ([thigh, shin, foot], delay) in &legs {
                let swing = -reach * wave(phase + delay + 0.25);
                let lift = 2.0 * reach * (-wave(phase + delay)).max(0.0);
                sample.rotations[*thigh] = Quat::from_rotation_x(swing - lift / 2.0);
                sample.rotations[*shin] = Quat::from_rotation_x(lift);
                sample.rotations[*foot] = Quat::from_rotation_x(-swing);
            }
        });
    }
    body.add_clip("gesture", 30, &[("sniff", 0.5)], |phase, sample| {
        stand(phase, sample);
        sample.rotations[neck_joint] *= Quat::from_rotation_x(1.2 * (PI * phase).sin());
    });
    body
}

/// A bird in flight. It hovers when idle, and its `walk` and `run` are slow and fast flight.
pub(super) fn bird() -> Template {
    let mut body = Template::default();
    let root = body.add_joint("root", None, Vec3::ZERO);
    let hips = body.add_joint("hips", Some(root), vec3(0.0, 0.1, 0.0));
    body.add_box(hips, Vec3::ZERO, vec3(0.14, 0.13, 0.34), PALE);
    let neck = body.add_joint("neck", Some(hips), vec3(0.0, 0.13, 0.15));
    let head = body.add_joint("head", Some(neck), vec3(0.0, 0.17, 0.21));
    body.add_box(head, Vec3::ZERO, vec3(0.09, 0.09, 0.12), COAT);
    body.add_box(head, Vec3::Z * 0.1, vec3(0.03, 0.03, 0.09), BEAK);
    let tail = body.add_joint("tail", Some(hips), vec3(0.0, 0.11, -0.16));
    body.add_box(tail, Vec3::NEG_Z * 0.09, vec3(0.12, 0.02, 0.18), DARK);
    let wings = SIDES.map(|(side, sign)| {
        let mut parent = hips;
        let joints = [(0, PALE), (1, COAT), (2, DARK)].map(|(at, color)| {
            let place = vec3(sign * (0.06 + 0.17 * at as f32), 0.14, 0.03);
            parent = body.add_joint(&format!("wing.{at}.{side}"), Some(parent), place);
            let size = vec3(0.17, 0.02, 0.22 - 0.05 * at as f32);
            body.add_box(parent, Vec3::X * sign * 0.085, size, color);
            parent
        });
        (joints, sign)
    });

    let wingbeats = [("wings_down", 0.0), ("wings_up", 0.5)];
    for (name, frames, pitch) in [("idle", 10, -0.7), ("walk", 20, -0.1), ("run", 12, 0.0)] {
        body.add_clip(name, frames, &wingbeats, |phase, sample| {
            sample.shift.y = -0.03 * wave(phase + 0.25);
            sample.rotations[hips] = Quat::from_rotation_x(pitch);
            sample.rotations[head] = Quat::from_rotation_x(-pitch);
            sample.rotations[tail] = Quat::from_rotation_x(0.15 * wave(phase));
            for (joints, sign) in wings {
                for (at, joint) in joints.into_iter().enumerate() {
                    let flap = 0.4 * wave(phase + 0.25 - 0.1 * at as f32);
                    sample.rotations[joint] = Quat::from_rotation_z(sign * flap);
                }
            }
        });
    }
    body.add_clip("gesture", 30, &[("call", 0.5)], |phase, sample| {
        sample.rotations[neck] = Quat::from_rotation_y(0.8 * wave(phase));
    });
    body
}
