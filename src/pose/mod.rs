//! Pose requests, and the kernels that run them. Nothing here knows of instances, tiers or budgets.
//!
//! A request's operations run one request at a time, with eight joints across the lanes, so
//! requests in different clips cost nothing extra. The hierarchy then takes 8 or 16 requests of
//! one skeleton across the lanes, where no lane waits for a parent in another.

mod blend;
mod bounds;
mod constraint;
mod hierarchy;
mod limb;
mod local_pose;
mod lone;
mod matrices;
mod ops;
mod program;
mod request;
mod rig;
mod sample;
mod similarities;
mod upcoming;

pub use bounds::Bounds;
pub(crate) use hierarchy::SMALLEST_BATCH;
pub(crate) use ops::{Op, OpList, Register};
pub(crate) use program::Program;
pub(crate) use request::{PoseRequest, evaluate, joint_matrix};
pub use rig::PaletteFormat;
pub(crate) use rig::{Outputs, Rig, RigSettings};
pub(crate) use similarities::distortion;
pub(crate) use upcoming::Upcoming;
