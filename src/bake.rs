//! Writing baked files.

use crate::asset::{Mesh, Model, ModelData, Stored};
use crate::error::Result;
use crate::import::definition;
use crate::units::UnitDefinition;
use std::path::Path;
use std::sync::Arc;

/// A model or a whole definition, ready to be written as a baked file. Such a file loads with no
/// importer and no baking.
///
/// [`Model::load`] and [`Definition::load`](crate::Definition::load) read the file, and
/// [`Model::from_baked`] and
/// [`DefinitionBuilder::from_baked`](crate::DefinitionBuilder::from_baked) read its bytes.
///
/// ```
/// use animstage::{Bake, DefinitionBuilder};
///
/// let bytes = Bake::load("examples/robot.toml")?.without_meshes().to_bytes()?;
/// let robot = DefinitionBuilder::from_baked(&bytes)?.build()?;
/// robot.parameter::<f32>("speed")?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bake {
    model: Model,
    definition: Option<String>,
    /// Whether the definition is a unit's, which names meshes in order to show and hide them.
    is_unit: bool,
}

impl Bake {
    /// Takes a model alone.
    pub fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            definition: None,
            is_unit: false,
        }
    }

    /// Reads a model file, a baked file, or a `.toml` definition file with all the files that it
    /// names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_toml = path
            .extension()
            .is_some_and(|own| own.eq_ignore_ascii_case("toml"));
        if !is_toml && !Self::is_baked(path) {
            return Model::load(path).map(|model| Self::new(&model));
        }
        definition::load(path, |top, builder| {
            let bake = Self {
                model: builder.model().clone(),
                definition: top.get("model").map(|_| top.node.file_text().to_owned()),
                is_unit: top.get("unit").is_some(),
            };
            // Build the definition, so that a mistake shows now and not when the game loads the
            // file.
            match bake.is_unit {
                true => UnitDefinition::finish(top, builder).map(|_| bake),
                false => top.node.at(builder.build()).map(|_| bake),
            }
        })
    }

    /// Whether the file at `path` is meant to be a baked file, judging by its first bytes or else
    /// by its extension.
    pub fn is_baked(path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        // Ignore a read error here, since the call that loads the file reports it.
        let start = crate::import::read_start(path, 4).unwrap_or_default();
        Stored::is_meant(&path.to_string_lossy(), &start)
    }

    /// Leaves the meshes out, for an engine that has its own. Palettes and the model's size stay as
    /// they are. A unit keeps its meshes' names, with no vertices.
    pub fn without_meshes(mut self) -> Self {
        let emptied = |mesh: &Mesh| Mesh {
            name: mesh.name.clone(),
            joint: mesh.joint,
            skin: mesh.skin,
            palette_start: mesh.palette_start,
            ..Mesh::default()
        };
        let meshes = self
            .model
            .meshes()
            .iter()
            .filter(|_| self.is_unit)
            .map(emptied)
            .collect();
        self.model = Model(Arc::new(ModelData {
            meshes,
            ..(*self.model.0).clone()
        }));
        self
    }

    /// The model that the file will hold, with each clip's size and error, and the importer's
    /// warnings.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The bytes of the file. They are the same for the same input, on every platform.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Stored {
            model: self.model.clone(),
            definition: self.definition.clone(),
        }
        .to_bytes()
    }
}
