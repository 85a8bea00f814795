//! Telling a file's format, and handing it to its importer.

use super::file::{Resolver, io_error, read_file};
use crate::asset::{ClipSet, Model, ModelBuilder, Stored};
use crate::error::{Error, Result};
use crate::limits;
use std::io;
use std::path::Path;

#[derive(Clone, Copy, Debug)]
enum Format {
    Baked,
    /// VRM is glTF with extensions.
    Gltf,
    Fbx,
    Bvh,
}

impl Format {
    /// Tells the format from the first bytes, or from the `name` if the bytes do not decide.
    fn of(name: &str, bytes: &[u8]) -> Self {
        let start = bytes
            .strip_prefix(b"\xef\xbb\xbf")
            .unwrap_or(bytes)
            .trim_ascii_start();
        let begins = |mark: &str| {
            start
                .get(..mark.len())
                .is_some_and(|own| own.eq_ignore_ascii_case(mark.as_bytes()))
        };
        let ends = |extension: &str| name.to_ascii_lowercase().ends_with(extension);
        if Stored::is_meant(name, bytes) {
            Self::Baked
        } else if begins("glTF") || begins("{") {
            Self::Gltf
        } else if begins("Kaydara FBX") || begins("; FBX") || ends(".fbx") && !begins("HIERARCHY") {
            Self::Fbx
        } else if begins("HIERARCHY") || ends(".bvh") {
            Self::Bvh
        } else {
            Self::Gltf
        }
    }
}

/// Reads glTF, VRM, FBX, BVH and baked files, from disk or from an engine's own file system.
///
/// ```
/// let bytes = std::fs::read("examples/robot.gltf")?;
/// let beside = |path: &str| std::fs::read(format!("examples/{path}"));
/// let model = animstage::Importer::new().read("robot.gltf", &bytes, beside)?.build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Importer {
    source_units: bool,
}

impl Importer {
    /// An importer that brings FBX and BVH files to metres, with y up.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps an FBX or a BVH file's own units and axes.
    pub fn source_units(mut self) -> Self {
        self.source_units = true;
        self
    }

    /// Imports a file, and the files beside it that it names.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<ModelBuilder> {
        with_file(path.as_ref(), |name, bytes, resolver| {
            self.import(name, bytes, resolver)
        })
    }

    /// Imports the `bytes` of the file called `name`. The name tells the format where the bytes do
    /// not, and names a BVH file's clip. `resolver` returns the other files that the file names, as
    /// for [`ModelBuilder::from_gltf`].
    pub fn read(
        &self,
        name: &str,
        bytes: &[u8],
        mut resolver: impl FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> Result<ModelBuilder> {
        self.import(name, bytes, &mut resolver)
    }

    fn import(&self, name: &str, bytes: &[u8], resolver: Resolver) -> Result<ModelBuilder> {
        limits::check("bytes", bytes.len(), limits::FILE_BYTES)?;
        match Format::of(name, bytes) {
            Format::Baked => ModelBuilder::of_model(&Model::from_baked(bytes)?),
            #[cfg(not(animstage_no_import))]
            Format::Gltf => super::gltf::import(bytes, resolver),
            #[cfg(not(animstage_no_import))]
            Format::Bvh => {
                let file = name.rsplit(['/', '\\']).next().unwrap_or(name);
                super::bvh::import(
                    file.rsplit_once('.').map_or(file, |(stem, _)| stem),
                    bytes,
                    self.source_units,
                )
            }
            #[cfg(all(feature = "fbx", not(animstage_no_import)))]
            Format::Fbx => super::fbx::import(bytes, self.source_units, resolver),
            #[cfg(not(any(feature = "fbx", animstage_no_import)))]
            Format::Fbx => Err(Error::invalid(
                "it is an FBX file, and the library was built without its `fbx` feature",
            )),
            #[cfg(animstage_no_import)]
            _ => Err(Error::invalid(
                "it is not a baked file, and this build of the library has no importers",
            )),
        }
    }
}

/// Hands `read` the name and the bytes of a file, and a resolver for the files beside it.
fn with_file<T>(path: &Path, read: impl FnOnce(&str, &[u8], Resolver) -> Result<T>) -> Result<T> {
    let (name, folder) = (
        path.display().to_string(),
        path.parent().unwrap_or(Path::new("")),
    );
    (read_file(path).map_err(io_error))
        .and_then(|bytes| read(&name, &bytes, &mut |other| read_file(&folder.join(other))))
        .map_err(|error: Error| error.within(&name))
}

impl Model {
    /// Reads a baked file, or imports a glTF, VRM, FBX or BVH file and bakes its clips to the
    /// default tolerance.
    ///
    /// ```no_run
    /// let knight = animstage::Model::load("knight.glb")?;
    /// let walk = knight.clip("Walking_A")?;
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        with_file(path.as_ref(), |name, bytes, resolver| {
            match Format::of(name, bytes) {
                Format::Baked => Self::from_baked(bytes),
                _ => Importer::new().import(name, bytes, resolver)?.build(),
            }
        })
    }
}

impl ModelBuilder {
    /// Imports a glTF, VRM, FBX, BVH or baked file, and the files beside it that it names.
    ///
    /// Every node of a glTF file becomes the joint of the same number. Skins and clips keep the
    /// file's order.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Importer::new().load(path)
    }
}

impl ClipSet {
    /// The clips of any file that [`Model::load`] reads.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Model::load(path).map(|model| Self::new(&model))
    }
}

#[cfg(all(test, not(animstage_no_import)))]
mod tests {
    use super::*;

    #[test]
    fn a_git_lfs_pointer_is_named_in_every_format() {
        let pointer = b"version https://git-lfs.github.com/spec/v1\n";
        let fbx = cfg!(feature = "fbx").then_some(("a.fbx", "FBX"));
        for (name, format) in [("a.glb", "glTF"), ("a.bvh", "BVH")].into_iter().chain(fbx) {
            let error = Importer::new()
                .read(name, pointer, |_| unreachable!())
                .unwrap_err();
            let wanted = format!("it is a Git LFS pointer, not the {format} file itself");
            assert_eq!(error.to_string(), wanted);
        }
    }
}
