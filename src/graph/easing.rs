//! The curves that a fade can follow.

/// How a cross-fade's weight goes from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Easing {
    /// At a steady rate.
    #[default]
    Linear,
    /// Slowly at first.
    In,
    /// Slowly at the end.
    Out,
    /// Slowly at both ends, so that the pose's velocity does not jump.
    InOut,
}

/// An [`Easing`] or inertialization, as a record stores it. It is never zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape(pub(super) u8);

impl Shape {
    const IN: Self = Self::eased(Easing::In);
    const OUT: Self = Self::eased(Easing::Out);
    pub(super) const IN_OUT: Self = Self::eased(Easing::InOut);
    pub(super) const INERTIAL: Self = Self(u8::MAX);

    pub(super) const fn eased(easing: Easing) -> Self {
        Self(easing as u8 + 1)
    }

    pub(super) fn new(easing: Easing, inertial: bool) -> Self {
        if inertial {
            Self::INERTIAL
        } else {
            Self::eased(easing)
        }
    }

    #[inline(always)]
    pub(super) fn ease(self, u: f32) -> f32 {
        match self {
            Self::IN => u * u,
            Self::OUT => u * (2.0 - u),
            Self::IN_OUT => u * u * (3.0 - 2.0 * u),
            _ => u,
        }
    }
}
