//! The animation stage of a game engine.

mod asset;
mod error;
mod import;
mod limits;
mod math;
mod names;
mod time;

pub use asset::{
    Clip, ClipBuilder, ClipInfo, EventName, Joint, Keys, Mesh, Model, ModelBuilder, Morph,
    MorphTarget, RootMotion, Skin,
};
pub use error::{Error, ErrorKind, Result};
pub use import::JointMap;
pub use math::{InstructionSet, Mat3x4, Transform};
