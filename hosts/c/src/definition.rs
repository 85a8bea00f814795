//! Definitions, and the handles behind their names.

use crate::files::AnimstageFiles;
use crate::growing;
use crate::model_builder::AnimstageModelBuilder;
use crate::pointers::{array, create, destroy, get, out, text};
use crate::status::{ANIMSTAGE_BAD_HANDLE, AnimstageStatus, Failure, Result, guard};
use crate::types::*;
use animstage::units::UnitDefinition;
use animstage::{Definition, DefinitionBuilder, EventName, Model, State};
use std::ffi::{c_char, c_void};

/// A baked model with its graph, sockets and tiers. It never changes, so any threads may share it.
pub struct AnimstageDefinition {
    pub(crate) plain: Definition,
    pub(crate) unit: Option<UnitDefinition>,
}

impl AnimstageDefinition {
    pub(crate) fn unit(&self) -> Result<&UnitDefinition> {
        let refuse = || Failure::invalid("the definition was not loaded as a unit's");
        self.unit.as_ref().ok_or_else(refuse)
    }

    pub(crate) fn model(&self) -> &Model {
        self.plain.model()
    }
}

impl From<Definition> for AnimstageDefinition {
    fn from(plain: Definition) -> Self {
        Self { plain, unit: None }
    }
}

impl From<UnitDefinition> for AnimstageDefinition {
    fn from(unit: UnitDefinition) -> Self {
        Self {
            plain: unit.definition().clone(),
            unit: Some(unit),
        }
    }
}

/// The text behind a handle, if it was found.
pub(crate) fn named(name: Option<&str>) -> Result<AnimstageText> {
    let refuse = || Failure::new(ANIMSTAGE_BAD_HANDLE, "the handle names nothing here");
    name.map(AnimstageText::from).ok_or_else(refuse)
}

/// Reads a definition file, and the model files that it names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_load(
    path: *const c_char,
    definition: *mut *mut AnimstageDefinition,
) -> AnimstageStatus {
    create(definition, "definition", || {
        Ok(Definition::load(text(path, "path")?)?.into())
    })
}

/// Reads the bytes of a definition file, which errors call `name`. `files` supplies its models,
/// and may be null if it names none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_from_toml(
    name: *const c_char,
    bytes: *const c_void,
    length: usize,
    files: *const AnimstageFiles,
    definition: *mut *mut AnimstageDefinition,
) -> AnimstageStatus {
    create(definition, "definition", || {
        let (name, bytes) = (text(name, "name")?, array(bytes.cast(), length, "bytes")?);
        let files = growing::read_or_default(files, "files")?;
        Ok(
            DefinitionBuilder::from_toml(name, bytes, |path| files.model(path))?
                .build()?
                .into(),
        )
    })
}

/// Bakes a model into a definition with no states, whose instances play what they are told to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_from_model(
    builder: *const AnimstageModelBuilder,
    definition: *mut *mut AnimstageDefinition,
) -> AnimstageStatus {
    create(definition, "definition", || {
        Ok(Definition::new(&get(builder, "builder")?.0.build()?).into())
    })
}

/// As `animstage_definition_load`, for a file with a `[unit]` table.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_load_unit(
    path: *const c_char,
    definition: *mut *mut AnimstageDefinition,
) -> AnimstageStatus {
    create(definition, "definition", || {
        Ok(UnitDefinition::load(text(path, "path")?)?.into())
    })
}

/// As `animstage_definition_from_toml`, for a file with a `[unit]` table.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_from_unit_toml(
    name: *const c_char,
    bytes: *const c_void,
    length: usize,
    files: *const AnimstageFiles,
    definition: *mut *mut AnimstageDefinition,
) -> AnimstageStatus {
    create(definition, "definition", || {
        let files = growing::read_or_default(files, "files")?;
        let bytes = array(bytes.cast(), length, "bytes")?;
        Ok(UnitDefinition::from_toml(text(name, "name")?, bytes, |path| files.model(path))?.into())
    })
}

/// Frees a definition. Stages that it was added to keep what they need of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_destroy(
    definition: *mut AnimstageDefinition,
) -> AnimstageStatus {
    destroy(definition)
}

/// The one clip called `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_clip(
    definition: *const AnimstageDefinition,
    name: *const c_char,
    clip: *mut AnimstageClip,
) -> AnimstageStatus {
    guard(|| {
        let (definition, name) = (get(definition, "definition")?, text(name, "name")?);
        Ok(out(clip, "clip")?.write(definition.model().clip(name)?.to_bits()))
    })
}

/// The number of the one joint called `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_joint(
    definition: *const AnimstageDefinition,
    name: *const c_char,
    joint: *mut u32,
) -> AnimstageStatus {
    guard(|| {
        let (definition, name) = (get(definition, "definition")?, text(name, "name")?);
        Ok(out(joint, "joint")?.write(definition.model().joint(name)? as u32))
    })
}

/// The handle that events called `name` carry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_event(
    definition: *const AnimstageDefinition,
    name: *const c_char,
    event: *mut AnimstageEventName,
) -> AnimstageStatus {
    guard(|| {
        let (definition, name) = (get(definition, "definition")?, text(name, "name")?);
        Ok(out(event, "event")?.write(definition.model().event(name)?.to_bits()))
    })
}

/// The blend space called `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_blend(
    definition: *const AnimstageDefinition,
    name: *const c_char,
    blend: *mut AnimstageBlend,
) -> AnimstageStatus {
    guard(|| {
        let (definition, name) = (get(definition, "definition")?, text(name, "name")?);
        Ok(out(blend, "blend")?.write(definition.plain.blend(name)?.to_bits()))
    })
}

/// The layer called `name`. The first is called `base`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_layer(
    definition: *const AnimstageDefinition,
    name: *const c_char,
    layer: *mut AnimstageLayer,
) -> AnimstageStatus {
    guard(|| {
        let (definition, name) = (get(definition, "definition")?, text(name, "name")?);
        Ok(out(layer, "layer")?.write(definition.plain.layer(name)?.to_bits()))
    })
}

/// The state called `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_state(
    definition: *const AnimstageDefinition,
    name: *const c_char,
    state: *mut AnimstageState,
) -> AnimstageStatus {
    guard(|| {
        let (definition, name) = (get(definition, "definition")?, text(name, "name")?);
        Ok(out(state, "state")?.write(definition.plain.state(name)?.to_bits()))
    })
}

/// The socket called `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_socket(
    definition: *const AnimstageDefinition,
    name: *const c_char,
    socket: *mut AnimstageSocket,
) -> AnimstageStatus {
    guard(|| {
        let (definition, name) = (get(definition, "definition")?, text(name, "name")?);
        Ok(out(socket, "socket")?.write(definition.plain.socket(name)?.to_bits()))
    })
}

/// The handle that a unit's cues called `name` carry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_cue(
    definition: *const AnimstageDefinition,
    name: *const c_char,
    cue: *mut AnimstageEventName,
) -> AnimstageStatus {
    guard(|| {
        let (definition, name) = (get(definition, "definition")?, text(name, "name")?);
        Ok(out(cue, "cue")?.write(definition.unit()?.cue(name)?.to_bits()))
    })
}

/// The number of a unit's module called `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_module(
    definition: *const AnimstageDefinition,
    name: *const c_char,
    number: *mut u32,
) -> AnimstageStatus {
    guard(|| {
        let (definition, name) = (get(definition, "definition")?, text(name, "name")?);
        Ok(out(number, "number")?.write(definition.unit()?.module(name)? as u32))
    })
}

/// The text behind a clip event's name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_event_name(
    definition: *const AnimstageDefinition,
    event: AnimstageEventName,
    name: *mut AnimstageText,
) -> AnimstageStatus {
    guard(|| {
        let model = get(definition, "definition")?.model();
        Ok(out(name, "name")?.write(named(model.event_name(EventName::from_bits(event)))?))
    })
}

/// The name of a state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_state_name(
    definition: *const AnimstageDefinition,
    state: AnimstageState,
    name: *mut AnimstageText,
) -> AnimstageStatus {
    guard(|| {
        let definition = &get(definition, "definition")?.plain;
        Ok(out(name, "name")?.write(named(definition.state_name(State::from_bits(state)))?))
    })
}
