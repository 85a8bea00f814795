//! Files, and the clips of other models, to assets.

mod bind;
#[cfg(not(animstage_no_import))]
mod bvh;
mod conversion;
mod cut;
pub(crate) mod definition;
#[cfg(all(feature = "fbx", not(animstage_no_import)))]
mod fbx;
mod file;
#[cfg(not(animstage_no_import))]
mod gltf;
#[cfg(all(test, not(animstage_no_import)))]
mod growth_tests;
mod importer;
mod influences;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod node_files;
mod retarget;

pub(crate) use file::read_start;
pub use importer::Importer;
pub use retarget::JointMap;
