//! Definition files: TOML to a [`DefinitionBuilder`]. `docs/definitions.md` describes the format.

mod actions;
mod blends;
mod constraints;
mod detail;
mod graph;
mod model;
mod node;
mod states;
mod text;
mod values;

pub(crate) use node::{Fields, Node};
pub(crate) use values::clip;

use super::file::{io_error, read_file};
use crate::asset::Stored;
use crate::error::{Error, ErrorKind, Result};
use crate::{Definition, DefinitionBuilder, Model, ModelBuilder, limits};
use std::path::Path;

/// The version of the format that this release reads.
const FORMAT: u32 = 1;

/// The keys of a file's top table. [`crate::units`] reads `unit`.
const TABLES: [&str; 18] = [
    "format",
    "model",
    "joints",
    "parts",
    "imports",
    "clips",
    "parameters",
    "mirror",
    "blends",
    "layers",
    "states",
    "transitions",
    "actions",
    "constraints",
    "sockets",
    "lod",
    "outputs",
    "unit",
];

/// What errors call the definition in a baked file that has no name.
pub(crate) const BAKED_NAME: &str = "the baked definition";

type Models<'a> = &'a mut dyn FnMut(&str) -> Result<ModelBuilder>;

/// What a host gives for the name of a model file.
pub(crate) type Supplied = Result<ModelBuilder, Box<dyn std::error::Error>>;

impl Definition {
    /// Reads a definition file and the model files that it names, or a baked file.
    ///
    /// To reload, load again and pass the result to [`Stage::reload`](crate::Stage::reload). A file
    /// with a mistake fails here, so the running definition is not affected.
    ///
    /// ```
    /// let robot = animstage::Definition::load("examples/robot.toml")?;
    /// let speed = robot.parameter::<f32>("speed")?;
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load(path.as_ref(), |top, builder| top.node.at(builder.build()))
    }
}

impl DefinitionBuilder {
    /// As [`Definition::load`], leaving the definition open for code to add to.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load(path.as_ref(), |_, builder| Ok(builder))
    }

    /// Reads the bytes of a definition file, which errors call `name`.
    ///
    /// `models` returns the model for each `file` that the definition names. It is given a relative
    /// path with forward slashes, which may start with `../`, and never a URL or an absolute path.
    ///
    /// ```
    /// # use animstage::*;
    /// let text = "format = 1\nmodel.file = 'door'\nstates.shut = { clip = 'shut' }";
    /// let builder = DefinitionBuilder::from_toml("door.toml", text.as_bytes(), |_file| {
    ///     let mut door = ModelBuilder::new();
    ///     door.add_joint("hinge", None, Transform::IDENTITY);
    ///     door.add_clip(ClipBuilder::new("shut"));
    ///     Ok(door)
    /// })?;
    /// builder.build()?.state("shut")?;
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// ```
    /// # use animstage::{DefinitionBuilder, ModelBuilder};
    /// let text = b"format = 1\nmodel.file = 'robot.gltf'\nstates.idle.clip = 'idle'";
    /// let models = |path: &str| Ok(ModelBuilder::load(format!("examples/{path}"))?);
    /// let definition = DefinitionBuilder::from_toml("packed.toml", text, models)?.build()?;
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn from_toml(
        name: &str,
        bytes: &[u8],
        models: impl FnMut(&str) -> Result<ModelBuilder, Box<dyn std::error::Error>>,
    ) -> Result<Self> {
        read(name, bytes, models, |_, builder| Ok(builder))
    }

    /// Reads the bytes of a baked file. A baked model gives a definition with no states.
    pub fn from_baked(bytes: &[u8]) -> Result<Self> {
        read_baked(BAKED_NAME, Stored::read(bytes)?, |_, builder| Ok(builder))
    }
}

/// As [`read`], from the file system.
pub(crate) fn load<T>(
    path: &Path,
    finish: impl FnOnce(&Fields, DefinitionBuilder) -> Result<T>,
) -> Result<T> {
    let name = path.display().to_string();
    let bytes = read_file(path).map_err(|error| io_error(error).within(&name))?;
    let folder = path.parent().unwrap_or(Path::new(""));
    read(
        &name,
        &bytes,
        |file| Ok(ModelBuilder::load(folder.join(file))?),
        finish,
    )
}

/// Reads a definition file or a baked file into a builder, and hands the builder to `finish` with
/// the file's top table.
pub(crate) fn read<T>(
    name: &str,
    bytes: &[u8],
    mut models: impl FnMut(&str) -> Supplied,
    finish: impl FnOnce(&Fields, DefinitionBuilder) -> Result<T>,
) -> Result<T> {
    if Stored::is_meant(name, bytes) {
        return read_baked(
            name,
            Stored::read(bytes).map_err(|error| error.within(name))?,
            finish,
        );
    }
    let mut models = |file: &str| {
        models(file).map_err(|error| match error.downcast::<Error>() {
            Ok(own) => *own,
            Err(other) => Error::new(ErrorKind::Io, format!("{file}: {other}")),
        })
    };
    read_text(
        name,
        &text::decode(name, bytes)?,
        |top| model::read(top, &mut models),
        finish,
    )
}

/// As [`read`], for a baked file. The model is already built, so the tables that describe it are
/// skipped.
pub(crate) fn read_baked<T>(
    name: &str,
    stored: Stored,
    finish: impl FnOnce(&Fields, DefinitionBuilder) -> Result<T>,
) -> Result<T> {
    let text = stored
        .definition
        .unwrap_or_else(|| format!("format = {FORMAT}"));
    limits::check("bytes of text", text.len(), text::MOST_BYTES)?;
    read_text(name, &text, |_| Ok(stored.model), finish)
}

fn read_text<T>(
    name: &str,
    text: &str,
    model: impl FnOnce(&Fields) -> Result<Model>,
    finish: impl FnOnce(&Fields, DefinitionBuilder) -> Result<T>,
) -> Result<T> {
    node::parse(name, text, |top| {
        // Check the format before the keys, since a later format may have more keys.
        let missing = |_| top.error(format_args!("the file must start with `format = {FORMAT}`"));
        let format = top.peek("format").map_err(missing)?;
        let version: u32 = format.whole()?;
        if version != FORMAT {
            return Err(format.error(format_args!(
                "format {version} is not known; this release reads format {FORMAT}"
            )));
        }
        let top = top.fields(&TABLES)?;
        let mut builder = Definition::builder(&model(&top)?);
        model::read_springs(&top, &mut builder)?;
        graph::read(&top, &mut builder)?;
        detail::read(&top, &mut builder)?;
        finish(&top, builder)
    })
}
