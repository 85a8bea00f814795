//! glTF 2.0 to a [`ModelBuilder`].
//!
//! A fault in the hierarchy, a skin or an animation is an error. A fault in a mesh or a material
//! is a warning, since the stage animates without them.

mod accessor;
mod clips;
mod container;
mod meshes;
mod meshopt;
mod nodes;
mod schema;
mod store;
mod uri;

use super::warnings::{quoted, warn};
use crate::asset::{Model, ModelBuilder};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use schema::Index;
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use store::Store;

impl Model {
    /// Imports a `.gltf` or `.glb` file and bakes its clips to the default tolerance.
    ///
    /// ```no_run
    /// let knight = animstage::Model::load("knight.glb")?;
    /// let walk = knight.clip("Walking_A")?;
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let model = ModelBuilder::load(path)?.build();
        model.map_err(|error| error.within(path.display()))
    }
}

impl ModelBuilder {
    /// Imports a `.gltf` or `.glb` file, and the files beside it that it names.
    ///
    /// Every node becomes the joint of the same number. Skins and clips keep the file's order.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let folder = path.parent().unwrap_or(Path::new(""));
        read_file(path)
            .map_err(io_error)
            .and_then(|bytes| Self::from_gltf(&bytes, |name| read_file(&folder.join(name))))
            .map_err(|error| error.within(path.display()))
    }

    /// Imports the bytes of a `.gltf` or `.glb` file.
    ///
    /// `resolver` returns the other files that it names. It is given a decoded relative path with
    /// forward slashes, which may start with `../`, and never a URL or an absolute path.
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

fn import(bytes: &[u8], resolver: store::Resolver) -> Result<ModelBuilder> {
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
    let mut store = Store::new(&document, binary, bytes.len(), resolver);
    nodes::add_joints(&document, &mut builder)?;
    nodes::add_skins(&document, &mut store, &mut builder)?;
    let morphs = nodes::add_morphs(&document, &mut store, &mut builder)?;
    builder.skeleton.clone().check()?;
    // Clips come first, so that it is the meshes that go without when memory runs out.
    clips::add_clips(&document, &mut store, &morphs, &mut builder)?;
    meshes::add_meshes(&document, &mut store, &mut builder);
    match store.buffer_error() {
        // There is no animation for whose sake to overlook it.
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
    known.contains(&name) || shading.iter().any(|prefix| name.starts_with(prefix))
}

pub(super) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    // Before opening: a pipe would block, and a device might never end.
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let (length, limit) = (metadata.len(), limits::FILE_BYTES as u64);
    if length > limit {
        let message = format!("{length} bytes are more than the limit of {limit}");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let mut bytes = Vec::with_capacity(length as usize);
    File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn io_error(error: io::Error) -> Error {
    let kind = match error.kind() {
        io::ErrorKind::FileTooLarge => ErrorKind::Limit,
        _ => ErrorKind::Io,
    };
    Error::new(kind, error.to_string())
}

fn malformed(message: impl Into<Cow<'static, str>>) -> Error {
    Error::new(ErrorKind::Malformed, message)
}

/// The entry of a list of `what`s that the file refers to.
fn entry<'a, T>(list: &'a [T], what: &str, Index(index): Index) -> Result<&'a T> {
    (list.get(index)).ok_or_else(|| malformed(format!("{what} {index} does not exist")))
}
