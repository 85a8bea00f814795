//! The box around a posed skin, from a box around the vertices that each palette entry moves.

use crate::asset::{Mesh, ModelData};
use crate::math::Mat3x4;
use glam::{Affine3A, Mat4, Vec3, Vec4};
use std::collections::BTreeMap;

/// An axis-aligned box in model space.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Bounds {
    /// The lowest x, y and z.
    pub min: [f32; 3],
    /// The highest x, y and z.
    pub max: [f32; 3],
}

/// A box with the axes of a joint, which limbs lie along.
#[derive(Clone, Copy, Debug)]
struct JointBox {
    low: Vec3,
    high: Vec3,
}

impl JointBox {
    const EMPTY: Self = Self {
        low: Vec3::MAX,
        high: Vec3::MIN,
    };

    const ORIGIN: Self = Self {
        low: Vec3::ZERO,
        high: Vec3::ZERO,
    };

    fn include(&mut self, point: Vec3) {
        self.low = self.low.min(point);
        self.high = self.high.max(point);
    }
}

/// The vertices that one palette entry moves.
#[derive(Debug)]
struct EntryBox {
    entry: usize,
    /// The rows of the matrix from the joint's space to the mesh's.
    from_joint: [Vec4; 3],
    vertices: JointBox,
    /// For each morph that moves those vertices: its number, and the box around its offsets.
    morphs: Vec<(usize, JointBox)>,
}

/// A box for each palette entry. A skinned vertex is a weighted mean of where its entries put it,
/// so it lies within the box around their boxes.
#[derive(Debug)]
pub(super) struct SkinBoxes(Vec<EntryBox>);

/// The vertices of one entry so far, in the space of its joint.
#[derive(Clone)]
struct Extent {
    to_joint: Affine3A,
    vertices: JointBox,
    morphs: BTreeMap<usize, JointBox>,
}

impl Extent {
    fn new(offset: Mat3x4) -> Self {
        let to_joint = Some(offset.to_affine()).filter(|offset| offset.inverse().is_finite());
        Self {
            to_joint: to_joint.unwrap_or_default(),
            vertices: JointBox::EMPTY,
            morphs: BTreeMap::new(),
        }
    }

    /// Grows the boxes to hold one vertex. `morphs` has the morph number of each of the mesh's
    /// targets.
    fn include_vertex(&mut self, mesh: &Mesh, vertex: usize, morphs: &[usize]) {
        let position = mesh.positions[vertex].into();
        (self.vertices).include(self.to_joint.transform_point3(position));
        for (target, morph) in mesh.targets.iter().zip(morphs) {
            if let Some(offset) = target.positions.get(vertex).filter(|it| **it != [0.0; 3]) {
                let offsets = self.morphs.entry(*morph).or_insert(JointBox::ORIGIN);
                offsets.include(self.to_joint.transform_vector3((*offset).into()));
            }
        }
    }

    fn into_box(self, entry: usize) -> Option<EntryBox> {
        let from_joint = Mat3x4::from_affine(self.to_joint.inverse());
        (self.vertices.low.x <= self.vertices.high.x).then(|| EntryBox {
            entry,
            from_joint: from_joint.rows.map(Vec4::from),
            vertices: self.vertices,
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
        for mesh in model.meshes.iter() {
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
                extent
                    .vertices
                    .include(Vec3::splat(model.extent.radii[*joint]));
                extent
                    .vertices
                    .include(Vec3::splat(-model.extent.radii[*joint]));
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
            let mut morphed = own.vertices;
            for &(morph, offsets) in &own.morphs {
                let ends = [offsets.low, offsets.high].map(|end| end * morph_weights[morph]);
                morphed.low += ends[0].min(ends[1]);
                morphed.high += ends[0].max(ends[1]);
            }
            let ([x, y, z], rows) = (own.from_joint, matrix(own.entry).rows.map(Vec4::from));
            let posed = rows.map(|row| x * row.x + y * row.y + z * row.z + Vec4::W * row.w);
            let axes = Mat4::from_cols(posed[0], posed[1], posed[2], Vec4::ZERO).transpose();
            let center = axes * morphed.low.midpoint(morphed.high).extend(1.0);
            let half = axes.abs() * ((morphed.high - morphed.low) / 2.0).extend(0.0);
            low = low.min((center - half).truncate());
            high = high.max((center + half).truncate());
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
