//! The handle of a unit.

use crate::Instance;

/// An entity that is bound to a [`UnitDefinition`](super::UnitDefinition). Once it is unbound, every call refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Unit(pub(super) Instance);

impl Unit {
    /// Undoes [`Self::instance`]. Any other instance gives a unit that every call refuses.
    pub fn from_instance(instance: Instance) -> Self {
        Self(instance)
    }

    /// The unit on the [stage](super::Units::stage), for its reports and the parameters of its file.
    pub fn instance(self) -> Instance {
        self.0
    }
}
