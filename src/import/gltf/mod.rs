//! glTF 2.0 to a [`ModelBuilder`].
//!
//! A fault in the hierarchy, a skin or an animation is an error. A fault in a mesh or a material
//! is a warning, since the stage animates without them.

mod accessor;
mod clips;
mod container;
mod json;
mod meshes;
mod meshopt;
mod nodes;
mod schema;
mod store;
mod uri;
mod vrm;
mod vrm_schema;

use super::file::Resolver;
use crate::asset::ModelBuilder;
use crate::asset::warnings::{quoted, warn};
use crate::error::Result;
use crate::limits;
use std::io;
use store::Store;

impl ModelBuilder {
    /// Imports the bytes of a `.gltf` or `.glb` file.
    ///
    /// `resolver` returns the other files that the glTF file names. It is given a decoded relative
    /// path with forward slashes, which may start with `../`, and never a URL or an absolute path.
    ///
    /// ```
    /// let file = br#"{"asset": {"version": "2.0"}, "nodes": [{"name": "hips"}]}"#;
    /// let builder = animstage::ModelBuilder::from_gltf(file, |path| {
    ///     std::fs::read(std::path::Path::new("assets").join(path))
    /// })?;
    /// assert_eq!(builder.joint("hips")?, 0);
    /// # Ok::<(), animstage::Error>(())
    /// ```
    ///
    /// ```
    /// let bytes = std::fs::read("examples/robot.gltf")?;
    /// let resolver = |path: &str| Ok(std::fs::read(format!("examples/{path}"))?);
    /// let model = animstage::ModelBuilder::from_gltf(&bytes, resolver)?.build()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_gltf(
        bytes: &[u8],
        mut resolver: impl FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Self> {
        import(bytes, &mut resolver)
    }
}

pub(super) fn import(bytes: &[u8], resolver: Resolver) -> Result<ModelBuilder> {
    limits::check("bytes", bytes.len(), limits::FILE_BYTES)?;
    let mut builder = ModelBuilder::new();
    let (document, binary) = container::parse(bytes, &mut builder.warnings)?;
    for name in document.extensions_required.iter() {
        if !is_harmless(name) {
            let name = quoted(name);
            let message = format_args!("the required extension {name} is not supported");
            warn(&mut builder.warnings, message);
        }
    }
    let needed = &*document.asset.min_version;
    if !["", "2.0"].contains(&needed.as_str()) {
        let message = format_args!(
            "the file's minVersion is {}, and it was read as glTF 2.0",
            quoted(needed)
        );
        warn(&mut builder.warnings, message);
    }
    let mut store = Store::new(&document, binary, bytes.len(), resolver);
    nodes::add_joints(&document, &mut builder)?;
    nodes::add_skins(&document, &mut store, &mut builder)?;
    let morphs = nodes::add_morphs(&document, &mut store, &mut builder)?;
    builder.skeleton.clone().check()?;
    vrm::add_avatar(&document, &morphs, &mut builder)?;
    // Clips come first, so that meshes and not clips are left out when memory runs out.
    clips::add_clips(&document, &mut store, &morphs, &mut builder)?;
    meshes::add_meshes(&document, &mut store, &mut builder);
    match store.buffer_error() {
        // An unreadable buffer is overlooked only if the file still gives some animation.
        Some(error) if builder.clips.is_empty() => Err(error),
        _ => Ok(builder),
    }
}

/// Whether an extension is implemented, or only concerns how surfaces are shaded.
fn is_harmless(extension: &str) -> bool {
    let name = extension.split_once('_').map_or("", |(_, name)| name);
    let known = [
        "meshopt_compression",
        "mesh_quantization",
        "animation_pointer",
    ];
    let shading = ["materials_", "texture_", "lights_"];
    vrm::EXTENSIONS.contains(&extension)
        || known.contains(&name)
        || shading.iter().any(|prefix| name.starts_with(prefix))
}
