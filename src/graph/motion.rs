//! The handles of things to play.

use crate::asset::Clip;
use crate::names::handle;

handle! {
    /// A blend of a definition.
    Blend
}

/// Something to play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Motion {
    /// The rest pose on the base layer. On an upper layer, the layers under it show through.
    Nothing,
    /// One clip.
    Clip(Clip),
    /// A blend.
    Blend(Blend),
}

impl From<Clip> for Motion {
    fn from(clip: Clip) -> Self {
        Self::Clip(clip)
    }
}

impl From<Blend> for Motion {
    fn from(blend: Blend) -> Self {
        Self::Blend(blend)
    }
}
