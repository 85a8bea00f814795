//! How much room a model takes.

use super::skeleton::largest_scale;
use glam::DAffine3;

/// The joints of a model that carry its skin, and how far its skin reaches from them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Extent {
    /// The joints of the palette, or all joints if the palette is empty. This leaves out nodes such
    /// as a distant camera.
    pub(crate) joints: Vec<usize>,
    /// How far the skin reaches from each joint of the model, in the joint's own space.
    pub(crate) radii: Vec<f32>,
}

impl Extent {
    pub(super) fn new(palette: impl Iterator<Item = usize>, radii: Vec<f32>) -> Self {
        let mut joints: Vec<_> = palette.collect();
        joints.sort_unstable();
        joints.dedup();
        if joints.is_empty() {
            joints.extend(0..radii.len());
        }
        Self { joints, radii }
    }

    /// How far from the origin the skin reaches when the joints have these `matrices`.
    pub(super) fn radius(&self, matrices: &[DAffine3]) -> f64 {
        let radius = |&joint: &usize| {
            matrices[joint].translation.length()
                + largest_scale(&matrices[joint]) * f64::from(self.radii[joint])
        };
        self.joints.iter().map(radius).fold(0.0, f64::max)
    }

    /// The longest side of the box around the skin, or 1 for a model with no extent.
    pub(super) fn size(&self, matrices: &[DAffine3]) -> f32 {
        let (mut low, mut high) = (glam::DVec3::MAX, glam::DVec3::MIN);
        for &joint in self.joints.iter().filter(|joint| self.radii[**joint] > 0.0) {
            let radius = largest_scale(&matrices[joint]) * f64::from(self.radii[joint]);
            low = low.min(matrices[joint].translation - radius);
            high = high.max(matrices[joint].translation + radius);
        }
        let size = (high - low).max_element() as f32;
        if size.is_normal() && size > 0.0 {
            size
        } else {
            1.0
        }
    }
}
