//! The box around a posed skin, from a box around the vertices that each palette entry moves.

use crate::asset::{Mesh, ModelData};
use crate::math::Mat3x4;
use glam::{Affine3A, Vec3, Vec4};
use std::collections::BTreeMap;

/// An axis-aligned box in model space.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Bounds {
    /// The lowest x, y and z.
    pub min: [f32; 3],
    /// The highest.
    pub max: [f32; 3],
}

/// The vertices that one palette entry moves. The box has the joint's axes, which limbs lie along.
#[derive(Debug)]
struct EntryBox {
    entry: usize,
    /// The rows of the matrix that takes the cube from −1 to 1 to the box, in the mesh's space.
    rows: [Vec4; 3],
    /// For each morph that moves those vertices: its number, and the farthest that it moves one.
    morphs: Vec<(usize, f32)>,
}

/// A skinned vertex is a mean of where its entries put it, so it lies within the box around theirs.
#[derive(Debug)]
pub(super) struct SkinBoxes(Vec<EntryBox>);

/// The vertices of one entry so far, in the space of its joint.
#[derive(Clone)]
struct Extent {
    to_joint: Affine3A,
    low: Vec3,
    high: Vec3,
    morphs: BTreeMap<usize, f32>,
}

impl Extent {
    fn new(offset: Mat3x4) -> Self {
        let to_joint = Some(offset.to_affine()).filter(|offset| offset.inverse().is_finite());
        Self {
            to_joint: to_joint.unwrap_or_default(),
            low: Vec3::MAX,
            high: Vec3::MIN,
            morphs: BTreeMap::new(),
        }
    }

    fn include(&mut self, point: Vec3) {
        self.low = self.low.min(point);
        self.high = self.high.max(point);
    }

    /// `morphs` are the numbers of the mesh's targets.
    fn include_vertex(&mut self, mesh: &Mesh, vertex: usize, morphs: &[usize]) {
        self.include(
            self.to_joint
                .transform_point3(mesh.positions[vertex].into()),
        );
        for (target, morph) in mesh.targets.iter().zip(morphs) {
            if let Some(offset) = target.positions.get(vertex).filter(|it| **it != [0.0; 3]) {
                let reach = self.morphs.entry(*morph).or_default();
                *reach = reach.max(Vec3::from(*offset).length());
            }
        }
    }

    fn into_box(self, entry: usize) -> Option<EntryBox> {
        let cube_to_joint = Affine3A::from_translation(self.low.midpoint(self.high))
            * Affine3A::from_scale((self.high - self.low) / 2.0);
        let rows = Mat3x4::from_affine(self.to_joint.inverse() * cube_to_joint).rows;
        (self.low.x <= self.high.x).then(|| EntryBox {
            entry,
            rows: rows.map(Vec4::from),
            morphs: self.morphs.into_iter().collect(),
        })
    }
}

impl SkinBoxes {
    pub(super) fn new(model: &ModelData) -> Self {
        let mut extents: Vec<_> = (model.palette.iter())
            .map(|(_, offset)| Extent::new(*offset))
            .collect();
        let mut morphs_of = vec![Vec::new(); model.skeleton.joints.len()];
        for (number, morph) in model.skeleton.morphs.iter().enumerate() {
            morphs_of[morph.joint].push(number);
        }
        for mesh in &model.meshes {
            let (own, morphs) = (&mut extents[mesh.palette_start..], &morphs_of[mesh.joint]);
            for vertex in 0..mesh.positions.len() {
                let (entries, weights) = match mesh.skin {
                    Some(_) => (mesh.skin_joints[vertex], mesh.skin_weights[vertex]),
                    None => ([0; 4], [1.0, 0.0, 0.0, 0.0]),
                };
                for (entry, _) in entries.into_iter().zip(weights).filter(|it| it.1 > 0.0) {
                    own[usize::from(entry)].include_vertex(mesh, vertex, morphs);
                }
            }
        }
        if Mesh::are_unmeasured(&model.meshes) {
            for (extent, (joint, _)) in extents.iter_mut().zip(&model.palette) {
                extent.include(Vec3::splat(model.radii[*joint]));
                extent.include(Vec3::splat(-model.radii[*joint]));
            }
        }
        let boxes = extents.into_iter().enumerate();
        Self(boxes.filter_map(|(at, it)| it.into_box(at)).collect())
    }

    /// The bounds of the pose that has these `morph_weights`, and a `matrix` for each entry.
    #[inline]
    pub(super) fn bounds(&self, matrix: impl Fn(usize) -> Mat3x4, morph_weights: &[f32]) -> Bounds {
        let (mut low, mut high) = (Vec3::MAX, Vec3::MIN);
        for own in &self.0 {
            let ([x, y, z], rows) = (own.rows, matrix(own.entry).rows.map(Vec4::from));
            let posed = rows.map(|row| x * row.x + y * row.y + z * row.z + Vec4::W * row.w);
            let axes = glam::Mat4::from_cols(posed[0], posed[1], posed[2], Vec4::ZERO).transpose();
            let mut half = (axes.x_axis.abs() + axes.y_axis.abs() + axes.z_axis.abs()).truncate();
            if !own.morphs.is_empty() {
                let reach = |(morph, reach): &(usize, f32)| morph_weights[*morph].abs() * reach;
                let stretch = Vec3::from(rows.map(|row| row.truncate().length()));
                half += stretch * own.morphs.iter().map(reach).sum::<f32>();
            }
            low = low.min(axes.w_axis.truncate() - half);
            high = high.max(axes.w_axis.truncate() + half);
        }
        match self.0.is_empty() {
            true => Bounds::default(),
            false => Bounds {
                min: low.into(),
                max: high.into(),
            },
        }
    }
}
