//! What the tiers need to know of a frame.

/// The inputs of a frame that are the same for every instance.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moment {
    pub(crate) step_seconds: f32,
    pub(crate) camera_height: f32,
    /// How many instances were in view on the frame before.
    pub(crate) in_view: u32,
    /// Whether to forget the tiers of the frame before.
    pub(crate) camera_cut: bool,
}

impl Moment {
    /// The seconds that this frame counts as. The host may change a pose during a pause, so a frame
    /// with no step counts as 1/60 s.
    #[inline(always)]
    pub(crate) fn frame_seconds(&self) -> f32 {
        if self.step_seconds > 0.0 {
            self.step_seconds
        } else {
            1.0 / 60.0
        }
    }
}
