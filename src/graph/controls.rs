//! The settings that all kinds of constraint have in common, and their builder methods.

use super::parameter::Parameter;
use crate::asset::CurveName;

/// The settings that every kind of constraint has.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Controls {
    pub(super) weight: Option<Parameter<f32>>,
    pub(super) curve: Option<CurveName>,
    pub(super) in_world: bool,
    pub(super) is_after_physics: bool,
}

/// Gives a type with a field of [`Controls`] the methods that set them.
macro_rules! controls {
    (weights) => {
        /// Weighs the constraint by a parameter, clamped to 0 to 1. At 0 it costs nothing.
        pub fn weight(mut self, parameter: Parameter<f32>) -> Self {
            self.controls.weight = Some(parameter);
            self
        }

        /// Multiplies the constraint's weight by the value of a curve, clamped to 0 to 1.
        pub fn weight_curve(mut self, curve: CurveName) -> Self {
            self.controls.curve = Some(curve);
            self
        }
    };
    (space) => {
        /// Reads the constraint's points in world space, using the position, the
        /// [rotation](crate::Stage::set_rotation) and the scale that the stage has for the
        /// instance.
        pub fn in_world(mut self) -> Self {
            self.controls.in_world = true;
            self
        }
    };
    (in_world) => {
        controls!(weights);
        controls!(space);

        /// Defers this constraint, and all constraints after it, to the second phase of a
        /// [two-phase frame](crate::Stage::begin_update).
        pub fn after_physics(mut self) -> Self {
            self.controls.is_after_physics = true;
            self
        }
    };
}
pub(super) use controls;
