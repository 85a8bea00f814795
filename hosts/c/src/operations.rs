//! A host's own changes to a pose, which run on the workers.

use crate::definition_builder::AnimstageDefinitionBuilder;
use crate::parameter::{
    ANIMSTAGE_TYPE_FLOAT, ANIMSTAGE_TYPE_TRANSFORM, ANIMSTAGE_TYPE_VECTOR, AnimstageType,
};
use crate::pointers::{get, get_mut, null, out, text};
use crate::status::{AnimstageStatus, Failure, Result, guard};
use crate::types::{AnimstageMat3x4, AnimstageTransform, SharedUser};
use animstage::PoseEditor;
use std::ffi::{c_char, c_void};

/// The pose that an operation changes, and the values of its inputs. It lasts for that one call.
pub struct AnimstagePoseEditor;

/// Changes a pose. It runs on any worker, for many instances at once, and only for those that are posed.
/// It must not use the stage.
pub type AnimstageOperationCallback =
    Option<unsafe extern "C" fn(user: *mut c_void, editor: *mut AnimstagePoseEditor)>;

/// What an [`AnimstagePoseEditor`] points to. The counts let a bad number be an error, where Rust would panic.
struct Editor<'a, 'pose> {
    pose: &'a mut PoseEditor<'pose>,
    joints: usize,
    morphs: usize,
}

unsafe fn editor_ref<'a>(editor: *const AnimstagePoseEditor) -> Result<&'a Editor<'a, 'a>> {
    get(editor.cast(), "editor")
}

unsafe fn editor_mut<'a>(editor: *mut AnimstagePoseEditor) -> Result<&'a mut Editor<'a, 'a>> {
    get_mut(editor.cast(), "editor")
}

fn below(count: usize, what: &str, number: u32) -> Result<usize> {
    match (number as usize) < count {
        true => Ok(number as usize),
        false => Err(Failure::invalid(format_args!(
            "there is no {what} {number}, only {count}"
        ))),
    }
}

/// Gives the operation that the file calls `name` its `code`. Both `code` and `user` must stay valid while
/// any definition that is built afterwards exists, or any kind that has such a definition.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_definition_builder_set_operation(
    builder: *mut AnimstageDefinitionBuilder,
    name: *const c_char,
    code: AnimstageOperationCallback,
    user: *mut c_void,
) -> AnimstageStatus {
    guard(|| {
        let (builder, user) = (&mut get_mut(builder, "builder")?.0, SharedUser(user));
        let code = code.ok_or_else(|| null("code"))?;
        let (joints, morphs) = (
            builder.model().joints().len(),
            builder.model().morphs().len(),
        );
        let operation = move |pose: &mut PoseEditor<'_>| {
            let mut editor = Editor {
                pose,
                joints,
                morphs,
            };
            code(user.get(), (&raw mut editor).cast());
        };
        Ok(builder.set_operation(text(name, "name")?, operation)?)
    })
}

/// The transform of `joint` within its parent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_editor_local(
    editor: *const AnimstagePoseEditor,
    joint: u32,
    transform: *mut AnimstageTransform,
) -> AnimstageStatus {
    guard(|| {
        let editor = editor_ref(editor)?;
        let found = editor.pose.local(below(editor.joints, "joint", joint)?);
        Ok(out(transform, "transform")?.write(found.into()))
    })
}

/// Sets the transform of `joint` within its parent. A transform that is not finite is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_editor_set_local(
    editor: *mut AnimstagePoseEditor,
    joint: u32,
    transform: *const AnimstageTransform,
) -> AnimstageStatus {
    guard(|| {
        let (editor, transform) = (editor_mut(editor)?, *get(transform, "transform")?);
        editor
            .pose
            .set_local(below(editor.joints, "joint", joint)?, transform.into());
        Ok(())
    })
}

/// The matrix of `joint` in model space, with the changes so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_editor_matrix(
    editor: *const AnimstagePoseEditor,
    joint: u32,
    matrix: *mut AnimstageMat3x4,
) -> AnimstageStatus {
    guard(|| {
        let editor = editor_ref(editor)?;
        let found = editor.pose.matrix(below(editor.joints, "joint", joint)?);
        Ok(out(matrix, "matrix")?.write(found.into()))
    })
}

/// The weight of `morph`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_editor_morph(
    editor: *const AnimstagePoseEditor,
    morph: u32,
    weight: *mut f32,
) -> AnimstageStatus {
    guard(|| {
        let editor = editor_ref(editor)?;
        let found = editor.pose.morph(below(editor.morphs, "morph", morph)?);
        Ok(out(weight, "weight")?.write(found))
    })
}

/// Sets the weight of `morph`. A weight that is not finite is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_editor_set_morph(
    editor: *mut AnimstagePoseEditor,
    morph: u32,
    weight: f32,
) -> AnimstageStatus {
    guard(|| {
        let editor = editor_mut(editor)?;
        editor
            .pose
            .set_morph(below(editor.morphs, "morph", morph)?, weight);
        Ok(())
    })
}

/// Stores input number `input` in `value`, which points to a float, a vector or a transform, as
/// `value_type` says. A curve, an int and a bool are read as floats. Inputs do not carry their types, so
/// reading one as another type gives a meaningless value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_editor_input(
    editor: *const AnimstagePoseEditor,
    input: u32,
    value_type: AnimstageType,
    value: *mut c_void,
) -> AnimstageStatus {
    guard(|| {
        let pose = &editor_ref(editor)?.pose;
        let input = below(pose.input_count(), "input", input)?;
        match value_type {
            ANIMSTAGE_TYPE_FLOAT => _ = out(value.cast(), "value")?.write(pose.input_float(input)),
            ANIMSTAGE_TYPE_VECTOR => {
                _ = out(value.cast(), "value")?.write(pose.input_vector(input))
            }
            ANIMSTAGE_TYPE_TRANSFORM => {
                _ = out(value.cast(), "value")?.write(pose.input_transform(input))
            }
            _ => {
                return Err(Failure::invalid(
                    "an input is read as a float, a vector or a transform",
                ));
            }
        }
        Ok(())
    })
}
