//! Measuring error where the eye sees it: in model space.

use super::frames::Frame;
use crate::asset::layout::Layout;
use crate::asset::skeleton::{Skeleton, SourcePose, stretch};
use crate::asset::{Channel, ClipBuilder};
use crate::error::{Result, require};
use crate::math::lanes::Row;
use crate::math::slerp_series;
use glam::{DAffine3, DVec4};

/// Past this, products of matrices overflow `f32`.
const LARGEST_EXTENT: f64 = 1e18;

/// The exact pose at one time.
pub(super) struct ReferencePose {
    pub(super) pose: SourcePose,
    pub(super) matrices: Vec<DAffine3>,
}

pub(super) struct ErrorMetric<'a> {
    skeleton: &'a Skeleton,
    layout: &'a Layout,
    clip: &'a ClipBuilder,
    rest: SourcePose,
    /// Every joint as it is, then every joint of a skin with its inverse bind matrix.
    probes: Vec<(usize, Option<DAffine3>)>,
    /// For each probe, the largest element that its basis has at any key.
    basis_sizes: Vec<f64>,
    longest_translation: f64,
}

impl<'a> ErrorMetric<'a> {
    pub(super) fn new(skeleton: &'a Skeleton, layout: &'a Layout, clip: &'a ClipBuilder) -> Self {
        let skinned = skeleton.skins.iter().flat_map(|skin| &skin.joints);
        let probes: Vec<_> = (0..skeleton.joints.len())
            .map(|joint| (joint, None))
            .chain(skinned.map(|(joint, matrix)| (*joint, Some(matrix.to_precise()))))
            .collect();
        Self {
            skeleton,
            layout,
            clip,
            rest: skeleton.rest_pose(),
            basis_sizes: vec![0.0; probes.len()],
            probes,
            longest_translation: 0.0,
        }
    }

    pub(super) fn pose(&self, (time, side): Frame) -> SourcePose {
        let mut pose = self.rest.clone();
        self.clip.sample_into(time, side, &mut pose);
        pose
    }

    pub(super) fn reference(&self, frame: Frame) -> ReferencePose {
        let pose = self.pose(frame);
        let matrices = self.skeleton.matrices(&self.layout.order, &pose);
        ReferencePose { pose, matrices }
    }

    /// Takes `frame` into the sizes that errors are relative to, and returns how far from the
    /// origin its skin reaches.
    pub(super) fn survey(&mut self, frame: Frame, radii: &[f32]) -> Result<f64> {
        let matrices = self.reference(frame).matrices;
        for ((joint, bind), size) in self.probes.iter().zip(&mut self.basis_sizes) {
            let matrix = bind.map_or(matrices[*joint], |bind| matrices[*joint] * bind);
            let length = matrix.translation.length();
            require(
                matrix.is_finite() && largest_element(&matrix).max(length) < LARGEST_EXTENT,
                "its translations and scales multiply to more than 1e18",
            )?;
            *size = size.max(largest_element(&matrix));
            self.longest_translation = self.longest_translation.max(length);
        }
        let reach = |(matrix, radius): (&DAffine3, &f32)| {
            matrix.translation.length() + stretch(matrix) * f64::from(*radius)
        };
        Ok(matrices.iter().zip(radii).map(reach).fold(0.0, f64::max))
    }

    /// The error of interpolating, as the kernels do, the share `t` of the way between two frames.
    pub(super) fn blending_error(
        &self,
        ends: [&SourcePose; 2],
        t: f64,
        reference: &ReferencePose,
    ) -> f64 {
        let series = [1.0 - t, t].map(|t| slerp_series(t as f32).map(f64::from));
        let mut pose = ends[0].clone();
        for track in self
            .clip
            .tracks
            .iter()
            .filter(|track| track.curve.times.len() > 1)
        {
            let [from, to] = ends.map(|end| end.get(track.channel, track.target));
            let value = if track.channel == Channel::Rotation {
                let cosine = from.dot(to);
                let [early, late] = series.map(|terms| {
                    let bend = cosine.abs() - 1.0;
                    terms.iter().rev().fold(0.0, |sum, term| sum * bend + term)
                });
                (from * early + to * late.copysign(cosine)).normalize()
            } else {
                from.lerp(to, t)
            };
            pose.set(track.channel, track.target, value);
        }
        self.error(&pose, reference)
    }

    /// The error of `rows` as the stored form of `frame`.
    pub(super) fn packing_error(&self, frame: Frame, rows: &[Row]) -> f64 {
        let reference = self.reference(frame);
        let mut pose = reference.pose.clone();
        for track in &self.clip.tracks {
            let (first, count, lane) = self.layout.address(track.channel, track.target);
            let mut value = DVec4::ZERO;
            for part in 0..count {
                value[part] = rows[first + part].0[lane].into();
            }
            if track.channel == Channel::Rotation {
                value = value.normalize();
            }
            pose.set(track.channel, track.target, value);
        }
        self.error(&pose, &reference)
    }

    fn error(&self, pose: &SourcePose, reference: &ReferencePose) -> f64 {
        let matrices = self.skeleton.matrices(&self.layout.order, pose);
        let or_one = |size: f64| if size > 0.0 { size } else { 1.0 };
        let (mut moved, mut worst) = (0.0_f64, 0.0_f64);
        for ((joint, bind), size) in self.probes.iter().zip(&self.basis_sizes) {
            let (got, wanted) = (matrices[*joint], reference.matrices[*joint]);
            let gap = DAffine3 {
                matrix3: got.matrix3 - wanted.matrix3,
                translation: got.translation - wanted.translation,
            };
            let gap = bind.map_or(gap, |bind| gap * bind);
            moved = moved.max(gap.translation.abs().max_element());
            worst = worst.max(largest_element(&gap) / or_one(*size));
        }
        let morphs = pose.morphs.iter().zip(&reference.pose.morphs);
        let weights = morphs.map(|(got, wanted)| (got - wanted).abs());
        weights.fold(
            worst.max(moved / or_one(self.longest_translation)),
            f64::max,
        )
    }
}

fn largest_element(matrix: &DAffine3) -> f64 {
    let (x, y, z) = (
        matrix.x_axis.abs(),
        matrix.y_axis.abs(),
        matrix.z_axis.abs(),
    );
    x.max(y).max(z).max_element()
}
