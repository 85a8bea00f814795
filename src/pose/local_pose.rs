//! A pose in its joints' own spaces, and access to single joints of it.

use crate::asset::Channel;
use crate::asset::layout::{Layout, Vectors};
use crate::math::Transform;
use crate::math::lanes::Row;
use glam::Affine3A;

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

    #[inline]
    pub(super) fn read<const N: usize>(&self, channel: Channel, joint: usize) -> [f32; N] {
        let (first, _, lane) = self.layout.address(channel, joint);
        let is_held = channel == Channel::Rotation
            || self.vectors.contains(self.layout.vector(channel, joint));
        let rows = if is_held {
            &*self.rows
        } else {
            &self.layout.rest
        };
        std::array::from_fn(|part| rows[first + part].0[lane])
    }

    /// The pose must hold the joint's channel.
    #[inline]
    pub(super) fn write(&mut self, channel: Channel, joint: usize, value: &[f32]) {
        let (first, _, lane) = self.layout.address(channel, joint);
        for (row, number) in self.rows[first..].iter_mut().zip(value) {
            row.0[lane] = *number;
        }
    }

    #[inline]
    pub(super) fn local(&self, joint: usize) -> Transform {
        let rotation = glam::Vec4::from(self.read::<4>(Channel::Rotation, joint));
        Transform {
            translation: self.read(Channel::Translation, joint),
            rotation: rotation.normalize_or(glam::Vec4::W).to_array(),
            scale: self.read(Channel::Scale, joint),
        }
    }

    /// `joint`, then its parent, and so on to the top.
    pub(super) fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |joint| self.layout.parents[*joint])
    }

    /// The matrix of `joint` in the space of its ancestor `top`, or in model space for `None`.
    pub(super) fn matrix(&self, joint: Option<usize>, top: Option<usize>) -> Affine3A {
        (joint.into_iter().flat_map(|joint| self.lineage(joint)))
            .take_while(|joint| Some(*joint) != top)
            .fold(Affine3A::IDENTITY, |below, joint| {
                self.local(joint).to_affine() * below
            })
    }
}
