//! The transform types of the public API.

use super::portable;
use crate::error::{Result, require};
use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, DAffine3, Quat, Vec3};

/// A translation, rotation and scale. It scales first and translates last.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Transform {
    /// The translation: x, y, z.
    pub translation: [f32; 3],
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    /// The scale along x, y and z. It may be uneven or negative.
    pub scale: [f32; 3],
}

impl Transform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self {
        translation: [0.0; 3],
        rotation: [0.0, 0.0, 0.0, 1.0],
        scale: [1.0; 3],
    };

    /// A transform from its three parts.
    pub fn new(
        translation: impl Into<[f32; 3]>,
        rotation: impl Into<[f32; 4]>,
        scale: impl Into<[f32; 3]>,
    ) -> Self {
        Self {
            translation: translation.into(),
            rotation: rotation.into(),
            scale: scale.into(),
        }
    }

    /// A transform that only moves.
    pub fn from_translation(translation: impl Into<[f32; 3]>) -> Self {
        Self {
            translation: translation.into(),
            ..Self::IDENTITY
        }
    }

    /// The same transform as a matrix.
    pub fn to_matrix(&self) -> Mat3x4 {
        Mat3x4::from_affine(self.to_affine())
    }

    pub(crate) fn to_affine(self) -> Affine3A {
        let rotation = Quat::from_array(self.rotation);
        Affine3A::from_scale_rotation_translation(
            self.scale.into(),
            rotation,
            self.translation.into(),
        )
    }

    /// The transform with its rotation normalized, or an error if it is not finite or its rotation
    /// has no length.
    #[inline]
    pub(crate) fn checked(mut self) -> Result<Self> {
        self.check()?;
        self.rotation = Quat::from_array(self.rotation)
            .as_dquat()
            .normalize()
            .as_quat()
            .to_array();
        Ok(self)
    }

    /// Makes the checks of [`Self::checked`], without normalizing.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        let numbers: &[f32; 10] = bytemuck::cast_ref(self);
        require(
            numbers
                .iter()
                .fold(true, |all, number| all & number.is_finite()),
            "a transform is not finite",
        )?;
        require(
            Quat::from_array(self.rotation).length_squared() > 1e-24,
            "a rotation has zero length",
        )
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// An affine matrix as three rows of four, with the translation in the last column.
///
/// It is 48 bytes and ready to upload: a shader skins with `dot(row, vec4(position, 1))`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Mat3x4 {
    /// The rows that give x, y and z.
    pub rows: [[f32; 4]; 3],
}

impl Mat3x4 {
    /// The matrix that changes nothing.
    pub const IDENTITY: Self = Self {
        rows: [
            [1.0, 0.0, 0.0, 0.0],
            [0.0, 1.0, 0.0, 0.0],
            [0.0, 0.0, 1.0, 0.0],
        ],
    };

    /// Makes a matrix from a column-major 4×4 matrix, whose last row is ignored.
    pub fn from_columns(columns: [f32; 16]) -> Self {
        let rows = std::array::from_fn(|row| std::array::from_fn(|at| columns[at * 4 + row]));
        Self { rows }
    }

    /// The same matrix as a column-major 4×4 matrix.
    pub fn to_columns(&self) -> [f32; 16] {
        let rows = [self.rows[0], self.rows[1], self.rows[2], [0., 0., 0., 1.]];
        std::array::from_fn(|at| rows[at % 4][at / 4])
    }

    /// Where the matrix puts the origin.
    pub fn translation(&self) -> [f32; 3] {
        self.rows.map(|row| row[3])
    }

    /// Where the matrix puts `point`.
    pub fn transform_point(&self, point: impl Into<[f32; 3]>) -> [f32; 3] {
        let point = Vec3::from(point.into()).extend(1.0);
        self.rows.map(|row| portable::dot(point, row.into()))
    }

    pub(crate) fn from_affine(affine: Affine3A) -> Self {
        let columns = affine.to_cols_array_2d();
        let rows = std::array::from_fn(|row| columns.map(|column| column[row]));
        Self { rows }
    }

    pub(crate) fn to_affine(self) -> Affine3A {
        Affine3A::from_cols_array_2d(&std::array::from_fn(|at| self.rows.map(|row| row[at])))
    }

    pub(crate) fn from_precise(affine: DAffine3) -> Self {
        let columns = affine.to_cols_array().map(|number| number as f32);
        Self::from_affine(Affine3A::from_cols_array(&columns))
    }

    pub(crate) fn to_precise(self) -> DAffine3 {
        DAffine3::from_cols_array(&self.to_affine().to_cols_array().map(f64::from))
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.rows.as_flattened().iter().all(|x| x.is_finite())
    }
}

impl Default for Mat3x4 {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl std::ops::Mul for Mat3x4 {
    type Output = Self;

    /// The matrix that applies `other`, then `self`.
    fn mul(self, other: Self) -> Self {
        Self::from_affine(self.to_affine() * other.to_affine())
    }
}
