//! Pose kernels, and the flat list of operations that they run.
//!
//! Sampling and blending take one instance at a time, with eight joints across the lanes, so
//! instances in different clips cost nothing extra. The hierarchy then takes eight instances across
//! the lanes, where no lane waits for a parent in another.

mod blend;
mod constraint;
mod hierarchy;
mod ops;
mod program;
mod sample;

pub(crate) use blend::interpolate;
pub(crate) use constraint::Posed;
pub(crate) use hierarchy::{Batch, Palette, as_palette, write_matrices};
pub(crate) use ops::{Mask, Op, OpList, Register, run_ops};
pub(crate) use program::Program;
