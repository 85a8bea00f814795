//! Which parts of a joint's movement become root motion.

use super::skeleton::Skeleton;
use crate::error::{Result, require};

/// What [`ClipBuilder::root_motion_with`](crate::ClipBuilder::root_motion_with) takes out of a
/// clip's pose and reports as [`RootMotion`](crate::RootMotion). By default that is the joint's
/// movement over the ground.
///
/// ```
/// # use animstage::{ClipBuilder, RootMotionSettings};
/// # let (mut climb, hips) = (ClipBuilder::new("climb"), 0);
/// climb.root_motion_with(RootMotionSettings::new(hips).height().yaw());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RootMotionSettings {
    pub(crate) joint: usize,
    pub(super) yaw: bool,
    pub(super) height: bool,
    /// The heading that the clip is turned to start at, in radians from the rest pose's.
    pub(super) start_heading: Option<f32>,
}

impl RootMotionSettings {
    /// Takes the movement of `joint` in the plane across the model's
    /// [up axis](crate::ModelBuilder::up_axis).
    pub fn new(joint: usize) -> Self {
        Self {
            joint,
            yaw: false,
            height: false,
            start_heading: None,
        }
    }

    /// Also takes the joint's turning about the up axis.
    pub fn yaw(mut self) -> Self {
        self.yaw = true;
        self
    }

    /// Also takes the joint's movement along the up axis, as a climb needs.
    pub fn height(mut self) -> Self {
        self.height = true;
        self
    }

    /// Turns the whole clip, both its pose and its root motion, so that the joint starts out facing
    /// as it does at rest. Clips that were authored facing different ways then blend.
    ///
    /// `offset` is added, in radians about the up axis. It is for a clip whose first frame has the
    /// joint turned away from the character's heading, as hips are in mid-stride.
    pub fn align_heading(mut self, offset: f32) -> Self {
        self.start_heading = Some(offset);
        self
    }

    pub(super) fn check(&self, skeleton: &Skeleton) -> Result<()> {
        require(
            self.joint < skeleton.joints.len(),
            "the root motion joint does not exist",
        )?;
        require(
            self.start_heading.is_none_or(f32::is_finite),
            "the heading's offset is not finite",
        )
    }
}
