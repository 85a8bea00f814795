//! Which way a limb of two bones bends, for when its pose is too straight to show that.

use glam::Vec3;

/// If the sine of a limb's angle is below this, which is 20°, its own bend gives way to its usual
/// bend.
const NEARLY_STRAIGHT: f32 = 0.34;

/// How hard the usual bend pulls. At 3, a limb may be bent 15° the wrong way before it is followed.
const PULL: f32 = 3.0;

/// The joints that two-bone IK moves.
#[derive(Clone, Debug)]
pub(super) struct Limb {
    /// The root, the middle and the tip.
    pub(super) joints: [usize; 3],
    /// The direction in which the lower bone usually leaves the line of the upper, in the space of
    /// the middle joint's parent. It is zero for a limb that the clips never bend, or bend both
    /// ways.
    pub(super) usual_bend: Vec3,
}

/// A vector perpendicular to `upper`, towards which the limb is to bend. This is the limb's own
/// bend, but near straight it passes smoothly to the `usual` bend, so a knee that a clip
/// overextends does not flip. `upper` and `lower` are the bones' unit directions.
pub(super) fn bend_direction(upper: Vec3, lower: Vec3, usual: Vec3) -> Vec3 {
    let own = lower.reject_from_normalized(upper);
    let usual = usual.reject_from_normalized(upper).normalize_or_zero();
    own + usual * (PULL * (NEARLY_STRAIGHT - own.length()).max(0.0))
}
