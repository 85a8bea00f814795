//! The handle of a state, which machines and transitions both refer to.

use crate::names::handle;

handle! {
    /// A state of a definition. Names are unique across its layers.
    State
}
