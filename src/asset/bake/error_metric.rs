//! Measuring error where the eye sees it: in model space.

use crate::asset::clip_keys::LARGEST_EXTENT;
use crate::asset::curve::Frame;
use crate::asset::extent::Extent;
use crate::asset::layout::Layout;
use crate::asset::skeleton::{Skeleton, SourcePose};
use crate::asset::{Channel, ClipBuilder};
use crate::error::{Result, require};
use crate::math::slerp_series;
use glam::DAffine3;

/// An error is relative to a matrix's size at that moment, but to no less than this fraction of the
/// matrix's largest size in the clip. Otherwise a joint that shrinks to nothing would ask for
/// endless precision.
const SMALLEST_SIZE: f64 = 0.5;

/// A clip that moves far must not get coarse, so a position error is relative to at most this many
/// model sizes. [`LEAST_OF_DISTANCE`] bounds that size from below, as a fraction of the distance
/// moved, so that 16 bits can still span the distance.
const MOST_MODEL_SIZES: f64 = 2.0;
const LEAST_OF_DISTANCE: f64 = 1.0 / 16.0;

/// The exact pose at one time.
pub(super) struct ReferencePose {
    pub(super) pose: SourcePose,
    pub(super) matrices: Vec<DAffine3>,
    /// The sizes for each probe.
    sizes: Vec<Sizes>,
}

/// What the errors of one matrix are relative to.
#[derive(Clone, Copy, Default)]
struct Sizes {
    /// The largest element of the matrix's basis.
    basis: f64,
    translation: f64,
}

/// A matrix whose error counts.
#[derive(Clone)]
struct Probe {
    joint: usize,
    inverse_bind: Option<DAffine3>,
    carries_skin: bool,
    /// The matrix's largest sizes at any key.
    largest: Sizes,
}

impl Probe {
    fn apply(&self, matrix: DAffine3) -> DAffine3 {
        self.inverse_bind.map_or(matrix, |bind| matrix * bind)
    }
}

#[derive(Clone)]
pub(super) struct ErrorMetric<'a> {
    skeleton: &'a Skeleton,
    layout: &'a Layout,
    /// The clip that poses are compared with.
    pub(super) clip: &'a ClipBuilder,
    rest: SourcePose,
    /// Every joint as it is, then every joint of a skin with its inverse bind matrix.
    probes: Vec<Probe>,
    /// The longest translation of any probe that carries skin, at any key.
    longest_translation: f64,
    /// The model's size, or infinity for a model with no extent.
    model_size: f64,
}

impl<'a> ErrorMetric<'a> {
    pub(super) fn new(
        skeleton: &'a Skeleton,
        layout: &'a Layout,
        extent: &Extent,
        model_size: f64,
        clip: &'a ClipBuilder,
    ) -> Self {
        let is_measured = extent.joints.iter().any(|joint| extent.radii[*joint] > 0.0);
        let skinned = skeleton.skins.iter().flat_map(|skin| &skin.joints);
        let probe = |(joint, inverse_bind): (usize, _)| Probe {
            joint,
            inverse_bind,
            carries_skin: extent.joints.binary_search(&joint).is_ok(),
            largest: Sizes::default(),
        };
        let probes = (0..skeleton.joints.len())
            .map(|joint| (joint, None))
            .chain(skinned.map(|(joint, matrix)| (*joint, Some(matrix.to_precise()))));
        Self {
            skeleton,
            layout,
            clip,
            rest: skeleton.rest_pose(),
            probes: probes.map(probe).collect(),
            longest_translation: 0.0,
            model_size: if is_measured {
                model_size
            } else {
                f64::INFINITY
            },
        }
    }

    pub(super) fn rest(&self) -> &SourcePose {
        &self.rest
    }

    pub(super) fn pose(&self, (time, side): Frame) -> SourcePose {
        let mut pose = self.rest.clone();
        self.clip.sample_into(time, side, &mut pose);
        pose
    }

    pub(super) fn reference(&self, frame: Frame) -> ReferencePose {
        self.reference_of(self.pose(frame))
    }

    pub(super) fn reference_of(&self, pose: SourcePose) -> ReferencePose {
        let matrices = self.skeleton.matrices(&self.layout.order, &pose);
        let mut longest_squared = 0.0_f64;
        let mut sizes = Vec::with_capacity(self.probes.len());
        for probe in &self.probes {
            let matrix = probe.apply(matrices[probe.joint]);
            if probe.carries_skin {
                longest_squared = longest_squared.max(matrix.translation.length_squared());
            }
            sizes.push(Sizes {
                basis: or_one(largest_element(&matrix).max(probe.largest.basis * SMALLEST_SIZE)),
                translation: probe.largest.translation.max(self.longest_translation)
                    * SMALLEST_SIZE,
            });
        }
        let longest = longest_squared.sqrt();
        (sizes.iter_mut())
            .for_each(|size| size.translation = self.size_for(size.translation.max(longest)));
        ReferencePose {
            pose,
            matrices,
            sizes,
        }
    }

    /// Includes `frame` in the sizes that errors are relative to. Returns how far from the origin
    /// the skin reaches in that frame.
    pub(super) fn survey(&mut self, frame: Frame, extent: &Extent) -> Result<f64> {
        let matrices = self
            .skeleton
            .matrices(&self.layout.order, &self.pose(frame));
        for probe in &mut self.probes {
            let matrix = probe.apply(matrices[probe.joint]);
            let length = matrix.translation.length();
            require(
                matrix.is_finite() && largest_element(&matrix).max(length) < LARGEST_EXTENT,
                "its translations and scales multiply to more than 1e18",
            )?;
            probe.largest.basis = probe.largest.basis.max(largest_element(&matrix));
            probe.largest.translation = probe.largest.translation.max(length);
            if probe.carries_skin {
                self.longest_translation = self.longest_translation.max(length);
            }
        }
        Ok(extent.radius(&matrices))
    }

    /// The size that position errors are relative to, for translations of length `long`.
    fn size_for(&self, long: f64) -> f64 {
        or_one(
            (self.model_size * MOST_MODEL_SIZES)
                .max(long * LEAST_OF_DISTANCE)
                .min(long),
        )
    }

    /// The size that position errors of `joint` are relative to, in the units of its parent.
    pub(super) fn local_size(&self, joint: usize) -> f64 {
        let magnification =
            self.layout.parents[joint].map_or(1.0, |parent| self.probes[parent].largest.basis);
        self.size_for(
            self.longest_translation
                .max(self.probes[joint].largest.translation),
        ) / or_one(magnification)
    }

    /// The error of interpolating, as the kernels do, at the fraction `t` of the way between two
    /// frames.
    pub(super) fn blending_error(
        &self,
        ends: [&SourcePose; 2],
        t: f64,
        reference: &ReferencePose,
    ) -> f64 {
        let series = [1.0 - t, t].map(|t| slerp_series(t as f32).map(f64::from));
        let mut pose = ends[0].clone();
        for track in (self.clip.tracks.iter()).filter(|track| track.curve.times.len() > 1) {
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
        let mut worst = 0.0_f64;
        self.each_error(&pose, reference, |_, _, error| worst = worst.max(error));
        worst
    }

    /// Calls `visit` with each error of `pose`. The error of a joint's basis is reported as its
    /// rotation channel, and the error of its position as its translation channel. Each morph has
    /// an error too.
    pub(super) fn each_error(
        &self,
        pose: &SourcePose,
        reference: &ReferencePose,
        mut visit: impl FnMut(Channel, usize, f64),
    ) {
        let matrices = self.skeleton.matrices(&self.layout.order, pose);
        for (probe, size) in self.probes.iter().zip(&reference.sizes) {
            let (got, wanted) = (matrices[probe.joint], reference.matrices[probe.joint]);
            let gap = probe.apply(DAffine3 {
                matrix3: got.matrix3 - wanted.matrix3,
                translation: got.translation - wanted.translation,
            });
            visit(
                Channel::Rotation,
                probe.joint,
                largest_element(&gap) / size.basis,
            );
            visit(
                Channel::Translation,
                probe.joint,
                gap.translation.abs().max_element() / size.translation,
            );
        }
        for (morph, (got, wanted)) in pose.morphs.iter().zip(&reference.pose.morphs).enumerate() {
            visit(Channel::Morph, morph, (got - wanted).abs());
        }
    }
}

fn or_one(size: f64) -> f64 {
    if size > 0.0 { size } else { 1.0 }
}

fn largest_element(matrix: &DAffine3) -> f64 {
    let (x, y, z) = (
        matrix.x_axis.abs(),
        matrix.y_axis.abs(),
        matrix.z_axis.abs(),
    );
    x.max(y).max(z).max_element()
}
