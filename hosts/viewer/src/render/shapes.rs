//! Generated geometry: skeletons, sockets and props. All of it is skinned as a mesh is.

use super::layout::Layout;
use super::pipelines::Vertex;
use crate::world::{KindInfo, affine};
use glam::{Affine3A, Vec3};
use std::f32::consts::TAU;

const BONE: [f32; 3] = [1.0, 0.62, 0.1];
const WHITE: [f32; 3] = [1.0; 3];

/// Three vertices for each triangle.
#[derive(Default)]
pub struct Shape(pub Vec<Vertex>);

/// A point in the space of one of a pose's matrices.
type Corner = (u32, Vec3);

impl Shape {
    fn triangle(&mut self, corners: [Corner; 3], color: [f32; 3]) {
        if corners.iter().all(|(_, point)| point.is_finite()) {
            self.0.extend(corners.map(|(matrix, point)| Vertex {
                position: point.into(),
                normal: [0.0; 3],
                color,
                uv: [0.0; 2],
                matrices: [matrix; 4],
                weights: [1.0, 0.0, 0.0, 0.0],
            }));
        }
    }

    /// Two pyramids on a common `waist`.
    fn spindle(&mut self, ends: [Corner; 2], waist: &[Corner], color: [f32; 3]) {
        for (at, corner) in waist.iter().enumerate() {
            for end in ends {
                self.triangle([end, *corner, waist[(at + 1) % waist.len()]], color);
            }
        }
    }
}

fn circle<const N: usize>(middle: Vec3, axis: Vec3, radius: f32) -> [Vec3; N] {
    let (u, v) = axis.normalize_or(Vec3::Y).any_orthonormal_pair();
    std::array::from_fn(|at| {
        let (sin, cos) = (TAU * at as f32 / N as f32).sin_cos();
        middle + (u * cos + v * sin) * radius
    })
}

/// A matrix of a pose that moves with a joint, and what undoes it at rest.
#[derive(Clone, Copy)]
struct Anchor(u32, Affine3A);

impl Anchor {
    fn hold(self, point: Vec3) -> Corner {
        (self.0, self.1.transform_point3(point))
    }
}

/// Bones hang from the palette where they can, so that showing them costs the stage nothing.
fn anchors(kind: &KindInfo, layout: &Layout) -> Vec<Option<Anchor>> {
    let (model, rest) = (kind.definition.model(), &kind.rest.joints);
    let mut anchors = vec![None; rest.len()];
    let mut set = |joint: usize, matrix: u32, offset: Affine3A| {
        let at_rest = rest[joint] * offset;
        if at_rest.matrix3.determinant().is_normal() {
            anchors[joint] = Some(Anchor(matrix, at_rest.inverse()));
        }
    };
    for mesh in model.meshes().iter().filter(|_| model.skins().is_empty()) {
        set(
            mesh.joint,
            layout.palette(mesh.palette_start),
            Affine3A::IDENTITY,
        );
    }
    for joint in 0..rest.len() {
        layout
            .joint(joint)
            .inspect(|matrix| set(joint, *matrix, Affine3A::IDENTITY));
    }
    for skin in model.skins() {
        for (at, (joint, inverse_bind)) in skin.joints.iter().enumerate() {
            set(
                *joint,
                layout.palette(skin.palette_start + at),
                affine(*inverse_bind),
            );
        }
    }
    anchors
}

pub fn skeleton(kind: &KindInfo, layout: &Layout) -> Shape {
    let (model, anchors) = (kind.definition.model(), anchors(kind, layout));
    let place = |joint: usize| Vec3::from(kind.rest.joints[joint].translation);
    let (mut shape, dot) = (Shape::default(), 0.007 * model.size());
    for (joint, anchor) in anchors.iter().enumerate() {
        let Some(anchor) = anchor else { continue };
        let tip = place(joint);
        let waist = circle::<4>(tip, Vec3::Y, dot).map(|point| anchor.hold(point));
        shape.spindle(
            [dot, -dot].map(|y| anchor.hold(tip + Vec3::Y * y)),
            &waist,
            WHITE,
        );

        let parent = |joint: &usize| model.joints()[*joint].parent;
        let mut ancestors = std::iter::successors(parent(&joint), parent);
        if let Some((base, above)) =
            ancestors.find_map(|joint| Some((place(joint), anchors[joint]?)))
        {
            let width = (0.08 * base.distance(tip)).min(2.0 * dot);
            let waist =
                circle::<4>(base.lerp(tip, 0.15), tip - base, width).map(|point| above.hold(point));
            shape.spindle([above.hold(base), anchor.hold(tip)], &waist, BONE);
        }
    }
    shape
}

/// Each socket's x, y and z, in red, green and blue.
pub fn sockets(kind: &KindInfo, layout: &Layout, length: f32) -> Shape {
    let mut shape = Shape::default();
    for matrix in (0..kind.definition.sockets().count()).map(|at| layout.socket(at)) {
        for axis in Vec3::AXES {
            let waist =
                circle::<4>(axis * length * 0.2, axis, length * 0.1).map(|point| (matrix, point));
            shape.spindle(
                [(matrix, Vec3::ZERO), (matrix, axis * length)],
                &waist,
                (axis + 0.08).into(),
            );
        }
    }
    shape
}

/// What is drawn beside the instances. Each is 1 from its middle to its sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prop {
    /// Pointed along z.
    Gem,
    /// From the origin to 1 along z.
    Rod,
    /// Flat on the ground.
    Ring,
}

impl Prop {
    pub const ALL: [Self; 3] = [Self::Gem, Self::Rod, Self::Ring];

    pub fn shape(self) -> Shape {
        let mut shape = Shape::default();
        let mut band = |near: &[Vec3], far: &[Vec3]| {
            for (at, next) in (0..near.len()).map(|at| (at, (at + 1) % near.len())) {
                shape.triangle(
                    [near[at], near[next], far[at]].map(|point| (0, point)),
                    WHITE,
                );
                shape.triangle(
                    [far[at], near[next], far[next]].map(|point| (0, point)),
                    WHITE,
                );
            }
        };
        let round = |middle| circle::<6>(middle, Vec3::Z, 1.0);
        match self {
            Self::Rod => band(&round(Vec3::ZERO), &round(Vec3::Z)),
            Self::Ring => band(
                &circle::<48>(Vec3::ZERO, Vec3::Y, 1.0),
                &circle::<48>(Vec3::ZERO, Vec3::Y, 0.88),
            ),
            Self::Gem => shape.spindle(
                [(0, Vec3::Z), (0, Vec3::NEG_Z)],
                &round(Vec3::ZERO).map(|point| (0, point)),
                WHITE,
            ),
        }
        shape
    }
}
