//! Files, and the clips of other models, to assets.

mod bind;
pub(crate) mod definition;
mod gltf;
mod retarget;
mod warnings;

pub use retarget::JointMap;
