//! A pose in its joints' own spaces, and access to single joints of it.

use crate::asset::Channel;
use crate::asset::layout::{Layout, Vectors};
use crate::math::lanes::{LANES, Row};
use crate::math::portable;
use crate::math::{Transform, orthonormal, rotation_of};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A, Vec4};

/// A local pose in scratch memory. Its rotations may have any length.
pub(super) struct LocalPose<'a> {
    pub(super) layout: &'a Layout,
    /// How many groups of rotations the rows hold, which may be fewer than the skeleton has.
    pub(super) groups: usize,
    /// The translations and scales that the rows hold. The others are at rest.
    pub(super) vectors: Vectors,
    pub(super) rows: &'a mut [Row],
}

impl<'a> LocalPose<'a> {
    /// A pose of the same shape in other `rows`.
    #[inline(always)]
    pub(super) fn with_rows<'b>(&self, rows: &'b mut [Row]) -> LocalPose<'b>
    where
        'a: 'b,
    {
        LocalPose { rows, ..*self }
    }

    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> LocalPose<'_> {
        LocalPose {
            rows: self.rows,
            ..*self
        }
    }

    /// Whether the rows hold this channel of a joint or a morph.
    #[inline]
    pub(super) fn holds(&self, channel: Channel, joint: usize) -> bool {
        matches!(channel, Channel::Rotation | Channel::Morph)
            || self.vectors.contains(self.layout.vector(channel, joint))
    }

    #[inline(always)]
    pub(super) fn read<const N: usize>(&self, channel: Channel, joint: usize) -> [f32; N] {
        let (first, _, lane) = self.layout.address(channel, joint);
        let rows = if self.holds(channel, joint) {
            &*self.rows
        } else {
            &self.layout.rest
        };
        let (rows, mut numbers) = (&rows[first..first + N], [0.0; N]);
        for (number, row) in numbers.iter_mut().zip(rows) {
            *number = row.0[lane % LANES];
        }
        numbers
    }

    /// Writes one channel of a joint. The pose must hold that channel.
    #[inline(always)]
    pub(super) fn write(&mut self, channel: Channel, joint: usize, value: &[f32]) {
        let (first, _, lane) = self.layout.address(channel, joint);
        for (row, number) in self.rows[first..].iter_mut().zip(value) {
            row.0[lane] = *number;
        }
    }

    /// As [`Self::write`], but ignores a value that is not finite. A degenerate input to a
    /// constraint ends up here as such a value, and so leaves the joint as it was.
    #[inline(always)]
    pub(super) fn set(&mut self, channel: Channel, joint: usize, value: &[f32]) {
        if value
            .iter()
            .fold(true, |all, number| all & number.is_finite())
        {
            self.write(channel, joint, value);
        }
    }

    #[inline]
    pub(super) fn local(&self, joint: usize) -> Transform {
        let rotation = Vec4::from(self.read::<4>(Channel::Rotation, joint));
        Transform {
            translation: self.read(Channel::Translation, joint),
            rotation: portable::normalized_or_identity(rotation).to_array(),
            scale: self.read(Channel::Scale, joint),
        }
    }

    /// The matrix of `joint` within its parent.
    #[inline(always)]
    pub(super) fn affine(&self, joint: usize) -> Affine3A {
        let [x, y, z, w] = self.read(Channel::Rotation, joint);
        // Dividing by the squared length here saves the square root of normalizing.
        let two = 2.0 / (x * x + y * y + z * z + w * w).max(1e-30);
        let (x2, y2, z2) = (x * two, y * two, z * two);
        let [wide, tall, deep] = self.read(Channel::Scale, joint);
        Affine3A::from_cols(
            Vec3A::new(1.0 - y * y2 - z * z2, x * y2 + w * z2, x * z2 - w * y2) * wide,
            Vec3A::new(x * y2 - w * z2, 1.0 - x * x2 - z * z2, y * z2 + w * x2) * tall,
            Vec3A::new(x * z2 + w * y2, y * z2 - w * x2, 1.0 - x * x2 - y * y2) * deep,
            self.read::<3>(Channel::Translation, joint).into(),
        )
    }

    #[inline]
    pub(super) fn parent(&self, joint: usize) -> Option<usize> {
        self.layout.parents[joint]
    }

    #[inline(always)]
    pub(super) fn rotation(&self, joint: usize) -> Quat {
        portable::normalized_or_identity(self.read::<4>(Channel::Rotation, joint).into())
    }

    /// Turns `joint` by `weight` of the way to a `rotation` within its parent.
    #[inline(always)]
    pub(super) fn turn_towards(&mut self, joint: usize, rotation: Quat, weight: f32) {
        let rotation = if weight < 1.0 {
            portable::nlerp(self.rotation(joint), rotation, weight)
        } else {
            rotation
        };
        self.set(Channel::Rotation, joint, &rotation.to_array());
    }

    /// The rotation within its `parent` that gives `joint` these orthonormal `axes` in model space.
    #[inline]
    pub(super) fn rotation_for(&self, joint: usize, parent: &Affine3A, axes: Mat3A) -> Quat {
        let signs = Vec3::from(self.read::<3>(Channel::Scale, joint)).signum();
        rotation_of(orthonormal(parent.matrix3).transpose() * axes * Mat3A::from_diagonal(signs))
    }

    /// The mirroring that lies between a joint's rotation in model space and its axes there: the
    /// signs of its own scale and of its ancestors' below `top`.
    pub(super) fn mirroring(&self, joint: usize, top: Option<usize>) -> Vec3 {
        let signs = |joint| Vec3::from(self.read::<3>(Channel::Scale, joint)).signum();
        self.lineage(joint)
            .take_while(|joint| Some(*joint) != top)
            .map(signs)
            .product()
    }

    /// Where `joint` is in model space, with any shear left out.
    pub(super) fn in_model(&self, joint: usize) -> Transform {
        let matrix = self.matrix(Some(joint), None);
        let axes = orthonormal(matrix.matrix3) * Mat3A::from_diagonal(self.mirroring(joint, None));
        let scale = [0, 1, 2].map(|axis| matrix.matrix3.col(axis).dot(axes.col(axis)));
        match rotation_of(axes) {
            rotation if rotation.is_finite() => Transform::new(matrix.translation, rotation, scale),
            _ => Transform::new(matrix.translation, Quat::IDENTITY, Vec3::ZERO),
        }
    }

    /// `joint`, then its parent, and so on to the top.
    pub(super) fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |joint| self.layout.parents[*joint])
    }

    /// The matrix of `joint`, given the `matrix` of `top`, which is that joint or an ancestor.
    #[inline(always)]
    pub(super) fn descend(
        &self,
        matrix: Affine3A,
        top: Option<usize>,
        joint: Option<usize>,
    ) -> Affine3A {
        if joint == top {
            matrix
        } else {
            matrix * self.matrix(joint, top)
        }
    }

    /// The matrix of `joint` in the space of its ancestor `top`, or in model space for `None`.
    pub(super) fn matrix(&self, joint: Option<usize>, top: Option<usize>) -> Affine3A {
        let Some(mut joint) = joint.filter(|_| joint != top) else {
            return Affine3A::IDENTITY;
        };
        let mut matrix = self.affine(joint);
        while let Some(parent) = self.parent(joint).filter(|parent| Some(*parent) != top) {
            matrix = self.affine(parent) * matrix;
            joint = parent;
        }
        matrix
    }
}
