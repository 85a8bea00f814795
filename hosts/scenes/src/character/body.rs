//! The mesh: flat-shaded tubes around the bones.

use super::rig::{ARM_HEIGHT, FINGERS, LEG_X, Rig, Side};
use crate::template::Color;
use animstage::Mesh;
use glam::{Vec3, vec3};
use std::f32::consts::{PI, TAU};

const ARMOR: Color = [0.72, 0.74, 0.76, 1.0];
const SUIT: Color = [0.07, 0.2, 0.36, 1.0];
const DARK: Color = [0.03, 0.035, 0.05, 1.0];
const ACCENT: Color = [0.9, 0.28, 0.04, 1.0];
const VISOR: Color = [0.05, 0.65, 0.8, 1.0];

/// A cross-section: its place along the tube, its offset and its two half-widths across it, the
/// joints that share it (one, or two with a space between), and the colour from here to the next.
type Ring<'a> = (f32, f32, [f32; 2], &'a str, Color);

#[rustfmt::skip]
const TRUNK: [Ring; 9] = [
    (0.85, 0.0, [0.07, 0.07], "hips", SUIT),
    (0.95, -0.005, [0.172, 0.108], "hips", DARK),
    (1.02, 0.0, [0.155, 0.102], "hips", SUIT),
    (1.1, 0.005, [0.135, 0.09], "spine", SUIT),
    (1.21, 0.01, [0.15, 0.1], "spine chest", ARMOR),
    (1.35, 0.015, [0.185, 0.125], "chest", ARMOR),
    (1.46, 0.0, [0.18, 0.095], "chest", ARMOR),
    (1.51, 0.0, [0.055, 0.055], "chest neck", DARK),
    (1.59, 0.005, [0.047, 0.047], "neck head", DARK),
];

#[rustfmt::skip]
const HELMET: [Ring; 5] = [
    (1.555, 0.025, [0.06, 0.07], "head", ARMOR),
    (1.62, 0.012, [0.095, 0.108], "head", ARMOR),
    (1.72, 0.008, [0.1, 0.114], "head", ARMOR),
    (1.775, 0.004, [0.076, 0.088], "head", ACCENT),
    (1.8, 0.0, [0.035, 0.045], "head", ACCENT),
];

#[rustfmt::skip]
const FACE: [Ring; 2] = [
    (1.645, 0.066, [0.08, 0.064], "head", VISOR),
    (1.71, 0.066, [0.086, 0.07], "head", VISOR),
];

#[rustfmt::skip]
const PACK: [Ring; 3] = [
    (1.22, -0.1, [0.09, 0.025], "chest", DARK),
    (1.27, -0.105, [0.11, 0.035], "chest", ACCENT),
    (1.44, -0.1, [0.11, 0.04], "chest", ACCENT),
];

#[rustfmt::skip]
const ARM: [Ring; 8] = [
    (0.14, 0.0, [0.05, 0.06], "shoulder", ACCENT),
    (0.21, 0.0, [0.072, 0.072], "shoulder upper_arm", ACCENT),
    (0.3, 0.0, [0.06, 0.064], "upper_arm", SUIT),
    (0.43, 0.0, [0.042, 0.046], "upper_arm", DARK),
    (0.48, 0.0, [0.04, 0.044], "upper_arm forearm", DARK),
    (0.53, 0.0, [0.047, 0.052], "forearm", ARMOR),
    (0.7, 0.0, [0.032, 0.037], "forearm", DARK),
    (0.735, 0.0, [0.02, 0.028], "forearm hand", DARK),
];

#[rustfmt::skip]
const PALM: [Ring; 2] = [
    (0.73, 0.0, [0.02, 0.034], "hand", DARK),
    (0.825, 0.0, [0.014, 0.045], "hand", DARK),
];

#[rustfmt::skip]
const GUN: [Ring; 4] = [
    (0.54, 0.0, [0.026, 0.03], "forearm", DARK),
    (0.74, 0.0, [0.03, 0.032], "forearm", DARK),
    (0.77, 0.0, [0.016, 0.016], "forearm", ACCENT),
    (0.88, 0.0, [0.016, 0.016], "forearm", VISOR),
];

#[rustfmt::skip]
const LEG: [Ring; 8] = [
    (0.07, 0.0, [0.042, 0.046], "shin foot", DARK),
    (0.16, 0.0, [0.046, 0.05], "shin", ARMOR),
    (0.37, -0.004, [0.062, 0.07], "shin", ARMOR),
    (0.45, 0.006, [0.056, 0.062], "shin", ACCENT),
    (0.5, 0.012, [0.058, 0.068], "thigh shin", DARK),
    (0.56, 0.004, [0.06, 0.066], "thigh", SUIT),
    (0.8, 0.004, [0.082, 0.094], "thigh", SUIT),
    (0.95, 0.0, [0.07, 0.088], "thigh hips", SUIT),
];

#[rustfmt::skip]
const BOOT: [Ring; 4] = [
    (-0.07, 0.04, [0.04, 0.04], "foot", DARK),
    (0.02, 0.052, [0.048, 0.052], "foot", DARK),
    (0.13, 0.028, [0.052, 0.028], "foot toe", ACCENT),
    (0.205, 0.018, [0.038, 0.018], "toe", ACCENT),
];

pub(super) fn mesh(rig: &Rig) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.name = "body".into();
    let mut body = Body {
        rig,
        mesh,
        side: Side::Left,
    };
    let upright = [Vec3::Y, Vec3::X, Vec3::Z];
    let sideways = [Vec3::X, Vec3::Y, Vec3::Z];
    body.tube(Vec3::ZERO, upright, 8, &TRUNK);
    body.tube(Vec3::ZERO, upright, 8, &HELMET);
    body.tube(Vec3::ZERO, upright, 8, &FACE);
    body.tube(Vec3::ZERO, upright, 4, &PACK);
    for side in Side::BOTH {
        body.side = side;
        body.tube(Vec3::Y * ARM_HEIGHT, sideways, 6, &ARM);
        body.tube(Vec3::Y * ARM_HEIGHT, sideways, 4, &PALM);
        body.tube(Vec3::X * LEG_X, upright, 6, &LEG);
        body.tube(Vec3::X * LEG_X, [Vec3::Z, Vec3::X, Vec3::Y], 4, &BOOT);
        if side == Side::Right {
            body.tube(Vec3::Y * (ARM_HEIGHT + 0.065), sideways, 4, &GUN);
        }
        for (finger, [x, z], step) in FINGERS {
            let [a, b, c] = [1, 2, 3].map(|knuckle| format!("{finger}.0{knuckle}"));
            let joints = [
                format!("hand {a}"),
                format!("{a} {b}"),
                format!("{b} {c}"),
                c,
            ];
            let rings: [Ring; 4] = std::array::from_fn(|at| {
                let width = 0.0105 - 0.001 * at as f32;
                (
                    step.length() * at as f32,
                    0.0,
                    [width; 2],
                    joints[at].as_str(),
                    DARK,
                )
            });
            let along = step.normalize();
            let across = along.cross(Vec3::Y).normalize();
            body.tube(
                vec3(x, ARM_HEIGHT, z),
                [along, across, along.cross(across)],
                3,
                &rings,
            );
        }
    }
    body.mesh
}

#[derive(Clone, Copy)]
struct Corner {
    position: Vec3,
    joints: [u16; 2],
}

struct Body<'a> {
    rig: &'a Rig,
    mesh: Mesh,
    /// Tubes are described on the left, and made on this side.
    side: Side,
}

impl Body<'_> {
    /// Adds a closed tube along the first of `axes`. Its rings are offset along the last.
    fn tube(&mut self, origin: Vec3, axes: [Vec3; 3], sides: usize, rings: &[Ring]) {
        let (origin, [along, wide, deep]) =
            (self.side.mirror(origin), axes.map(|a| self.side.mirror(a)));
        let winding = wide.cross(deep).dot(along).signum();
        let outline = |&(at, offset, [width, depth], joints, _): &Ring| {
            let (first, second) = joints.split_once(' ').unwrap_or((joints, joints));
            let joints = [first, second].map(|name| self.joint(name));
            let corner = |corner: usize| {
                let (sin, cos) = (winding * TAU * (corner as f32 + 0.5) / sides as f32).sin_cos();
                // The half-widths are to the middles of the faces.
                let out =
                    (wide * width * cos + deep * depth * sin) / (PI / sides as f32).cos().max(0.7);
                let position = origin + along * at + deep * offset + out;
                Corner { position, joints }
            };
            (0..sides).map(corner).collect::<Vec<_>>()
        };
        let outlines: Vec<_> = rings.iter().map(outline).collect();
        for (pair, ring) in outlines.windows(2).zip(rings) {
            for (at, next) in (0..sides).map(|at| (at, (at + 1) % sides)) {
                self.face(
                    &[pair[0][at], pair[0][next], pair[1][next], pair[1][at]],
                    ring.4,
                );
            }
        }
        let bottom: Vec<_> = outlines[0].iter().rev().copied().collect();
        self.face(&bottom, rings[0].4);
        self.face(&outlines[rings.len() - 1], rings[rings.len() - 1].4);
    }

    fn joint(&self, part: &str) -> u16 {
        let central = self.rig.joints.iter().position(|joint| joint.name == part);
        central.unwrap_or_else(|| self.rig.joint(&self.side.name(part))) as u16
    }

    /// Adds a convex polygon with vertices of its own.
    fn face(&mut self, corners: &[Corner], color: Color) {
        let (first, mesh) = (self.mesh.positions.len() as u32, &mut self.mesh);
        let edge = |at: usize| corners[at].position - corners[0].position;
        let area: Vec3 = (2..corners.len())
            .map(|at| edge(at - 1).cross(edge(at)))
            .sum();
        for &Corner {
            position,
            joints: [a, b],
        } in corners
        {
            mesh.positions.push(position.into());
            mesh.normals.push(area.normalize().into());
            mesh.colors.push(color);
            mesh.skin_joints.push([a, if a == b { 0 } else { b }, 0, 0]);
            let share = if a == b { 0.0 } else { 0.5 };
            mesh.skin_weights.push([1.0 - share, share, 0.0, 0.0]);
        }
        for at in 2..corners.len() as u32 {
            mesh.indices.extend([first, first + at - 1, first + at]);
        }
    }
}
