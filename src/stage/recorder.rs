//! Writing a stage's inputs to a file.
//!
//! The recorder does not log the host's calls. It stores their effect, as the difference between
//! the saves before and after them. So every call is recorded, whichever adapter or language it
//! came through, and the format does not grow with the API.

use super::Stage;
use super::delta::Image;
use crate::budget::Budget;
use crate::bytes::{Content, Sink, fields, variants};
use crate::definition::Tier;
use crate::error::{Error, ErrorKind, Result, require};
use crate::instances::Slot;
use crate::mutex::{Mutex, exclusive};
use crate::visibility::View;
use std::io::{self, Write};
use std::time::Duration;
use web_time::Instant;

/// The call that stepped the stage, with the seconds of its step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Call {
    Update(f64),
    Begin(f64),
    Finish,
    Advance(f64),
}

variants!(Call { 0 => Update(step), 1 => Begin(step), 2 => Finish, 3 => Advance(step) });

/// The inputs that decide the poses but are not part of a save.
#[derive(Debug)]
pub(super) struct Settings {
    pub(super) budget: Budget,
    pub(super) is_preview: bool,
    pub(super) is_cut: bool,
    pub(super) views: Vec<View>,
    pub(super) teleported: Vec<Slot>,
    /// The tier table of each kind in the save, or `None` if no table has changed.
    pub(super) tiers: Option<Vec<Vec<Tier>>>,
}

fields!(Settings {
    budget,
    is_preview,
    is_cut,
    views,
    teleported,
    tiers
});

pub(super) struct Recorder {
    /// The mutex is never locked: it only lets the stage be `Sync`.
    file: Mutex<Box<dyn Write + Send>>,
    /// The first write error. Nothing more is written after it.
    error: Option<Error>,
    /// The logic after the last call.
    last: Image,
    /// The logic just before the present call.
    present: Image,
    tiers: Vec<Vec<Tier>>,
    pub(super) teleported: Vec<Slot>,
    /// The calls of the frame that is under way. `scratch` is room for a delta or an envelope.
    frame: Vec<u8>,
    scratch: Vec<u8>,
}

impl Recorder {
    /// Writes `frame` as one envelope and flushes it, so that a crash loses no earlier frame.
    fn write_frame(&mut self) {
        Content::Recording.seal(&mut self.scratch, |into| into.append(&mut self.frame));
        let file = exclusive(&mut self.file);
        if self.error.is_none() {
            let failed = |error: io::Error| {
                Error::new(
                    ErrorKind::Io,
                    format!("cannot write the recording: {error}"),
                )
            };
            self.error = file
                .write_all(&self.scratch)
                .and_then(|()| file.flush())
                .err()
                .map(failed);
        }
    }
}

impl Stage {
    /// Starts writing to `file` everything that a [`Replay`](crate::Replay) needs to run the
    /// stage's frames again. The recording begins with the present logic. For each step it then
    /// holds what the host changed, the cameras, the budget and a digest. `note` is for the host's
    /// own use, such as naming the level.
    ///
    /// Recording allocates, and takes two saves a frame. Reports and the budget do not count that
    /// time.
    pub fn start_recording(&mut self, file: impl Write + Send + 'static, note: &str) -> Result<()> {
        require(self.recorder.is_none(), "the stage is recording already")?;
        self.check_step(0.0)?;
        let mut frame = Vec::new();
        frame.blob(note.as_bytes());
        let mut recorder = Recorder {
            file: Mutex::new(Box::new(file)),
            error: None,
            last: Image::default(),
            present: Image::default(),
            tiers: Vec::new(),
            teleported: Vec::new(),
            frame,
            scratch: Vec::new(),
        };
        recorder.write_frame();
        recorder.error.take().map_or(Ok(()), Err)?;
        self.recorder = Some(Box::new(recorder));
        Ok(())
    }

    /// Ends the recording, and drops its file. If writing failed on any frame, this returns that
    /// error; the frames before the failure can still be replayed.
    pub fn stop_recording(&mut self) -> Result<()> {
        let mut recorder = self
            .recorder
            .take()
            .ok_or_else(|| Error::invalid("the stage is not recording"))?;
        // An empty frame marks the end.
        recorder.frame.clear();
        recorder.write_frame();
        recorder.error.map_or(Ok(()), Err)
    }

    /// Records all that has changed since the last call, just before `call` runs. Returns how long
    /// recording took.
    #[inline]
    pub(super) fn record_input(&mut self, call: Call) -> Duration {
        let Some(mut recorder) = self.recorder.take() else {
            return Duration::ZERO;
        };
        let start = Instant::now();
        let Recorder {
            last,
            present,
            frame,
            scratch,
            ..
        } = &mut *recorder;
        present.take(self);
        present.write_delta(last, scratch);
        frame.put(&call);
        frame.blob(scratch);
        let tables = self
            .instances
            .kinds_by_page()
            .map(|kind| self.lod.tiers(kind).rows());
        let tiers = (!tables.clone().eq(&recorder.tiers))
            .then(|| tables.map(<[_]>::to_vec).collect::<Vec<_>>());
        tiers
            .iter()
            .for_each(|tiers| recorder.tiers.clone_from(tiers));
        recorder.frame.put(&Settings {
            budget: self.budget(),
            is_preview: self.visibility.is_preview(),
            is_cut: self.camera_cut,
            views: self.visibility.views().into(),
            teleported: std::mem::take(&mut recorder.teleported),
            tiers,
        });
        self.recorder = Some(recorder);
        start.elapsed()
    }

    /// Records the logic after a call. `is_whole` says that the call ended a frame, which is then
    /// written.
    #[inline]
    pub(super) fn record_outcome(&mut self, is_whole: bool) {
        if let Some(mut recorder) = self.recorder.take() {
            recorder.last.take(self);
            recorder.frame.put(&self.digest());
            if is_whole {
                recorder.write_frame();
            }
            self.recorder = Some(recorder);
        }
    }
}
