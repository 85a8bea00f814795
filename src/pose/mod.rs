//! Pose requests, and the kernels that run them. Nothing here knows of instances, tiers or budgets.
//!
//! A request's operations run one request at a time, with eight joints across the lanes, so
//! requests in different clips cost nothing extra. The hierarchy then takes 8 or 16 requests of
//! one skeleton across the lanes, where no lane waits for a parent in another.

mod aim;
mod blend;
mod bounds;
mod call;
mod compact_offset;
mod constraint;
mod feet;
mod hierarchy;
mod host;
mod interpreter;
mod limb;
mod limb_survey;
mod local_pose;
mod lone;
mod matrices;
mod mirror;
mod modifier;
mod ops;
mod palette_format;
mod program;
mod query;
mod ragdoll;
mod request;
mod rig;
mod rig_plan;
mod sample;
mod similarities;
mod spring;
mod sum;
mod upcoming;

pub(crate) use aim::AimChain;
pub use bounds::Bounds;
pub(crate) use call::Panic;
pub(crate) use compact_offset::distortion;
pub(crate) use feet::{Feet, GroundContact, Leg};
pub(crate) use hierarchy::SMALLEST_BATCH;
pub(crate) use host::HostOperation;
pub use host::{PoseEditor, PoseOperation};
pub(crate) use mirror::Sides;
pub(crate) use modifier::Modifier;
pub(crate) use ops::{Op, OpList, Operand, PoseTime, Register, Term};
pub use palette_format::PaletteFormat;
pub(crate) use program::Program;
pub(crate) use query::{joint_matrix, joint_transforms};
pub(crate) use ragdoll::{Bodies, Body};
pub(crate) use request::{PoseRequest, evaluate};
pub(crate) use rig::Rig;
pub(crate) use rig_plan::{Outputs, RigSettings};
pub(crate) use spring::SpringChain;
pub(crate) use upcoming::Upcoming;
