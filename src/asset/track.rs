//! A track: the keys of one channel of a joint or a morph.

use super::curve::Curve;

/// What a track moves. The first three are indices into a joint's parts in a
/// [`SourcePose`](super::skeleton::SourcePose).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Channel {
    Translation = 0,
    Rotation = 1,
    Scale = 2,
    Morph = 3,
}

impl Channel {
    pub(crate) const OF_JOINTS: [Self; 3] = [Self::Translation, Self::Rotation, Self::Scale];

    /// How many numbers a value of the channel has.
    #[inline]
    pub(crate) fn components(self) -> usize {
        [3, 4, 3, 1][self as usize]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub(crate) channel: Channel,
    /// A joint, or for [`Channel::Morph`] a morph.
    pub(crate) target: usize,
    pub(crate) curve: Curve,
}
