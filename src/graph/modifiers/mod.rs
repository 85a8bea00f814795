//! The constraints that change several joints by settings of their own.

mod aim;
mod foot_ik;
mod operation;
mod ragdoll;
mod spring;

pub use aim::Aim;
pub use foot_ik::{Foot, FootIk};
pub use operation::Operation;
pub use ragdoll::Ragdoll;
pub use spring::{Collider, Spring};

use super::Graph;
use super::bound_constraint::Bound;
use super::controls::Controls;
use crate::error::{Result, require};
use crate::pose::Modifier;

impl Graph {
    /// Adds `modifier`, with the constraint that `bind` makes for its number.
    fn push_modifier(
        &mut self,
        modifier: Modifier,
        controls: Controls,
        bind: impl FnOnce(u16) -> Bound,
    ) -> Result<()> {
        self.push_constraint(bind(self.modifiers.len() as u16), controls)?;
        self.modifiers.push(modifier);
        Ok(())
    }
}

/// Refuses with `message` unless all `values` lie between 0 and a billion.
fn require_sizes(values: impl IntoIterator<Item = f32>, message: &'static str) -> Result<()> {
    require(
        values.into_iter().all(|value| (0.0..=1e9).contains(&value)),
        message,
    )
}
