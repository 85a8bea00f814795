//! What each instance stores of its attachments.

use super::pages::{PAGE, Slot};
use crate::limits;

/// An optional slot. It takes only three bytes, since every instance has four links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Link([u8; 3]);

// A link can name every slot, even if each kind has a page that is not full.
const _: () = assert!(limits::INSTANCES + limits::KINDS * PAGE < (1 << 24) - 1);

impl Link {
    pub(super) const NONE: Self = Self([u8::MAX; 3]);

    pub(super) fn to(slot: Slot) -> Self {
        let [low, middle, high, _] = slot.0.to_le_bytes();
        Self([low, middle, high])
    }

    #[inline]
    pub(super) fn slot(self) -> Option<Slot> {
        let [low, middle, high] = self.0;
        (self != Self::NONE).then_some(Slot(u32::from_le_bytes([low, middle, high, 0])))
    }
}

/// Where a child is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mount {
    /// The host places the child.
    Free,
    /// The child rides on the parent's socket of this number.
    Socket(u16),
    /// The child rides on the parent's origin, since a reload took its socket away.
    Origin,
}

#[derive(Clone, Copy, Debug)]
#[repr(C, packed)]
pub(super) struct Links {
    pub(super) parent: Link,
    pub(super) first_child: Link,
    pub(super) next_sibling: Link,
    pub(super) previous_sibling: Link,
    /// The bits of a [`Mount`].
    pub(super) mount: u16,
    /// An upper bound on the longest chain of attachments below the instance. Detaching does not
    /// lower it.
    pub(super) height: u8,
}

impl Links {
    pub(super) const NONE: Self = Self {
        parent: Link::NONE,
        first_child: Link::NONE,
        next_sibling: Link::NONE,
        previous_sibling: Link::NONE,
        mount: Mount::FREE,
        height: 0,
    };

    pub(super) fn mount(&self) -> Mount {
        Mount::from_bits(self.mount)
    }

    pub(super) fn set_mount(&mut self, mount: Mount) {
        self.mount = mount.to_bits();
    }
}

impl Mount {
    const FREE: u16 = u16::MAX;
    const ORIGIN: u16 = u16::MAX - 1;

    pub(crate) fn from_bits(bits: u16) -> Self {
        match bits {
            Self::FREE => Self::Free,
            Self::ORIGIN => Self::Origin,
            socket => Self::Socket(socket),
        }
    }

    pub(crate) fn to_bits(self) -> u16 {
        match self {
            Self::Free => Self::FREE,
            Self::Origin => Self::ORIGIN,
            Self::Socket(socket) => socket,
        }
    }
}
