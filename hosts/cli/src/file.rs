//! Loading what the user names.

use animstage::units::UnitDefinition;
use animstage::{Clip, Definition, DefinitionBuilder, ErrorKind, Model, ModelBuilder};
use anyhow::{Context, Result};
use std::path::Path;

/// Loads a glTF or definition file.
pub fn load(path: &Path) -> Result<DefinitionBuilder> {
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
    {
        for warning in UnitDefinition::load_if_unit(path)?
            .iter()
            .flat_map(UnitDefinition::warnings)
        {
            eprintln!("warning: {warning}");
        }
        return Ok(DefinitionBuilder::load(path)?);
    }
    let model = ModelBuilder::load(path)?
        .build()
        .with_context(|| path.display().to_string())?;
    Ok(Definition::builder(&model))
}

/// As [`load`], and prints the import's warnings.
pub fn load_and_warn(path: &Path) -> Result<DefinitionBuilder> {
    let builder = load(path)?;
    for warning in builder.model().warnings() {
        eprintln!("warning: {}: {warning}", path.display());
    }
    Ok(builder)
}

/// The clip that `wanted` names: by index if it is one, or else by name.
pub fn find_clip(model: &Model, wanted: &str) -> Result<Clip> {
    let index = wanted.parse::<usize>().ok();
    if let Some(clip) = index.and_then(|index| model.clips().nth(index)) {
        return Ok(clip);
    }
    model.clip(wanted).map_err(|error| match index {
        Some(index) if error.kind() == ErrorKind::NotFound => {
            anyhow::anyhow!(
                "there is no clip {index}: the model has {}",
                model.clips().len()
            )
        }
        _ => error.into(),
    })
}
