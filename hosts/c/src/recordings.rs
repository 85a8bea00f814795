//! Recording a stage's inputs, and playing them back.

use crate::definition::AnimstageDefinition;
use crate::frame::keep_report;
use crate::pointers::{create, get, get_mut, out, text};
use crate::stage::{AnimstageStage, AnimstageStageSettings, Owner, stage_mut};
use crate::status::{AnimstageStatus, Failure, Result, guard};
use crate::streams::{AnimstageReader, AnimstageWriter, Sink, Source};
use crate::types::AnimstageText;
use animstage::Replay;
use std::ffi::c_char;

fn no_replay() -> Failure {
    Failure::invalid("the stage was not made by animstage_replay_create")
}

unsafe fn replay_mut<'a>(stage: *mut AnimstageStage) -> Result<&'a mut Replay<Source>> {
    match &mut get_mut(stage, "stage")?.owner {
        Owner::Replay(replay) => Ok(replay),
        _ => Err(no_replay()),
    }
}

/// Starts writing all that a replay needs to run the stage's frames again. `writer` is copied, and is
/// used until the recording stops or the stage is destroyed. `note` is for the host's own use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_start_recording(
    stage: *mut AnimstageStage,
    writer: *const AnimstageWriter,
    note: *const c_char,
) -> AnimstageStatus {
    guard(|| Ok(stage_mut(stage)?.start_recording(Sink::new(writer)?, text(note, "note")?)?))
}

/// Ends the recording. If writing failed at any frame, this call returns that error, and the frames before
/// the failure can still be replayed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_stop_recording(stage: *mut AnimstageStage) -> AnimstageStatus {
    guard(|| Ok(stage_mut(stage)?.stop_recording()?))
}

/// Makes a stage that plays a recording. Its events, poses and reports can be read, and its budget set.
/// `reader` is copied, and is used until the stage is destroyed. `settings` may be null, and their
/// `tick_rate` is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_replay_create(
    settings: *const AnimstageStageSettings,
    reader: *const AnimstageReader,
    stage: *mut *mut AnimstageStage,
) -> AnimstageStatus {
    create(stage, "stage", || {
        let source = Source::new(reader)?;
        AnimstageStage::new(settings, |stage, _| {
            Ok(Owner::Replay(Box::new(Replay::new(source, stage)?)))
        })
    })
}

/// Supplies a `definition` for the recorded kinds, since a recording holds no definitions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_replay_offer(
    stage: *mut AnimstageStage,
    definition: *const AnimstageDefinition,
) -> AnimstageStatus {
    guard(|| {
        replay_mut(stage)?.offer(&get(definition, "definition")?.plain);
        Ok(())
    })
}

/// Plays one frame and checks its digest, or sets `*played` to false if no whole frame is left.
/// `ANIMSTAGE_NOT_FOUND` says that a definition is lacking: offer it, and call this again. Any other
/// failure ends the replay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_replay_step(
    stage: *mut AnimstageStage,
    played: *mut bool,
) -> AnimstageStatus {
    guard(|| {
        let (played, replay) = (out(played, "played")?, replay_mut(stage)?);
        played.write(replay.step()?);
        keep_report(stage, *replay.stage().report())
    })
}

/// The note that the recording was started with, and whether it has turned out to lack its end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_replay_info(
    stage: *const AnimstageStage,
    note: *mut AnimstageText,
    is_truncated: *mut bool,
) -> AnimstageStatus {
    guard(|| {
        let Owner::Replay(replay) = &get(stage, "stage")?.owner else {
            return Err(no_replay());
        };
        out(note, "note")?.write(replay.note().into());
        Ok(out(is_truncated, "is_truncated")?.write(replay.is_truncated()))
    })
}
