//! A definition that is still open, for what its file leaves to the program.

use crate::definition::{AnimstageDefinition, read};
use crate::files::AnimstageFiles;
use crate::growing::{self, growing};
use crate::model_builder::AnimstageModelBuilder;
use crate::palettes::{
    ANIMSTAGE_PALETTE_COMPACT, ANIMSTAGE_PALETTE_MATRIX, AnimstagePaletteFormat,
};
use crate::pointers::{create, destroy, get, get_mut, text};
use crate::status::{AnimstageStatus, Failure, guard};
use animstage::{Definition, DefinitionBuilder, PaletteFormat};
use std::ffi::{c_char, c_void};

/// A definition that can still be given outputs, and the code of its pose operations.
pub struct AnimstageDefinitionBuilder(pub(crate) DefinitionBuilder);

/// What poses hold beside their palettes. Each output that is true is added to the definition file's own.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageOutputs {
    /// `sizeof(AnimstageOutputs)`.
    pub size: usize,
    /// Every joint's matrix.
    pub joint_matrices: bool,
    /// Every joint's transform within its parent.
    pub local_transforms: bool,
    /// The palette of the frame before, for motion vectors.
    pub previous_palette: bool,
    /// A box around the posed meshes.
    pub bounds: bool,
}
growing!(AnimstageOutputs);

/// As `animstage_definition_load`, but makes a builder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_builder_load(
    path: *const c_char,
    builder: *mut *mut AnimstageDefinitionBuilder,
) -> AnimstageStatus {
    create(builder, "builder", || {
        let loaded = DefinitionBuilder::load(text(path, "path")?)?;
        Ok(AnimstageDefinitionBuilder(loaded))
    })
}

/// As `animstage_definition_from_toml`, but makes a builder. The bytes may be a baked file too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_builder_read(
    name: *const c_char,
    bytes: *const c_void,
    length: usize,
    files: *const AnimstageFiles,
    builder: *mut *mut AnimstageDefinitionBuilder,
) -> AnimstageStatus {
    create(builder, "builder", || {
        read(name, bytes, length, files).map(AnimstageDefinitionBuilder)
    })
}

/// As `animstage_definition_from_model`, but makes a builder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_builder_from_model(
    model: *const AnimstageModelBuilder,
    builder: *mut *mut AnimstageDefinitionBuilder,
) -> AnimstageStatus {
    create(builder, "builder", || {
        let model = get(model, "model")?.0.build()?;
        Ok(AnimstageDefinitionBuilder(Definition::builder(&model)))
    })
}

/// Frees a builder. Definitions that were made of it stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_builder_destroy(
    builder: *mut AnimstageDefinitionBuilder,
) -> AnimstageStatus {
    destroy(builder)
}

/// Has poses keep `outputs`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_builder_keep(
    builder: *mut AnimstageDefinitionBuilder,
    outputs: *const AnimstageOutputs,
) -> AnimstageStatus {
    guard(|| {
        let outputs = growing::read(outputs, "outputs")?;
        let builder = &mut get_mut(builder, "builder")?.0;
        if outputs.joint_matrices {
            builder.keep_joint_matrices();
        }
        if outputs.local_transforms {
            builder.keep_local_transforms();
        }
        if outputs.previous_palette {
            builder.keep_previous_palette();
        }
        if outputs.bounds {
            builder.keep_bounds();
        }
        Ok(())
    })
}

/// Chooses what a palette's entries are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_builder_set_palette_format(
    builder: *mut AnimstageDefinitionBuilder,
    format: AnimstagePaletteFormat,
) -> AnimstageStatus {
    guard(|| {
        let format = match format {
            ANIMSTAGE_PALETTE_MATRIX => PaletteFormat::Matrix,
            ANIMSTAGE_PALETTE_COMPACT => PaletteFormat::Compact,
            other => return Err(Failure::unknown("format", other)),
        };
        Ok(get_mut(builder, "builder")?.0.palette_format(format))
    })
}

/// Makes a definition of what the builder has now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_builder_build(
    builder: *const AnimstageDefinitionBuilder,
    definition: *mut *mut AnimstageDefinition,
) -> AnimstageStatus {
    create(definition, "definition", || {
        Ok(get(builder, "builder")?.0.build()?.into())
    })
}
