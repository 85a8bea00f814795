//! Playing a recording back.

use super::recorder::{Call, Settings};
use super::{Stage, delta};
use crate::budget::Budget;
use crate::bytes::{Content, HEADER_BYTES, Reader, damaged, intact};
use crate::definition::{Definition, Tiers};
use crate::error::{Error, ErrorKind, Result};
use crate::save::sample;
use std::io::Read;

/// Plays what [`Stage::start_recording`] wrote on a stage of its own, and checks the digest after
/// every step.
///
/// A recording holds no definitions, so [offer](Self::offer) the definitions that the recorded
/// stage had.
///
/// ```
/// # use animstage::{Definition, Replay, Stage};
/// # let robot = Definition::load("examples/robot.toml")?;
/// # let path = std::env::temp_dir().join(format!("animstage-{}.rec", std::process::id()));
/// let mut stage = Stage::new();
/// stage.start_recording(std::fs::File::create(&path)?, "")?;
/// let kind = stage.add_kind(&robot, 1)?;
/// stage.spawn(kind, [0.0; 3])?;
/// stage.update(0.1)?;
/// stage.stop_recording()?;
///
/// let mut replay = Replay::new(std::fs::File::open(&path)?, Stage::new())?;
/// replay.offer(&robot);
/// while replay.step()? {
///     println!("{:?}", replay.stage().report().cpu);
/// }
/// assert_eq!(replay.stage().digest(), stage.digest());
/// # std::fs::remove_file(&path)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Replay<R> {
    file: R,
    stage: Stage,
    note: String,
    offered: Vec<Definition>,
    budget: Option<Budget>,
    /// The tier table of each kind in the last save.
    tiers: Vec<Tiers>,
    /// The envelope of a frame that has been read, and how much of its body has been played.
    frame: Vec<u8>,
    played: Option<usize>,
    /// The body of the save after the last call.
    last: Vec<u8>,
    /// The body of the save just before the present call.
    present: Vec<u8>,
    frames: u64,
    has_ended: bool,
    is_truncated: bool,
}

impl<R: Read> Replay<R> {
    /// Reads the start of a recording. `stage` must be empty, and supplies the executor and the
    /// instruction set.
    pub fn new(file: R, stage: Stage) -> Result<Self> {
        let mut replay = Self {
            file,
            stage,
            note: String::new(),
            offered: Vec::new(),
            budget: None,
            tiers: Vec::new(),
            frame: Vec::new(),
            played: None,
            last: Vec::new(),
            present: Vec::new(),
            frames: 0,
            has_ended: false,
            is_truncated: false,
        };
        replay.read_envelope()?;
        replay.note = Reader::new(Content::Recording.open(&replay.frame)?).get()?;
        Ok(replay)
    }

    /// The note that the host gave to [`Stage::start_recording`].
    pub fn note(&self) -> &str {
        &self.note
    }

    /// Adds `definition` to the definitions that the recorded kinds are matched with.
    pub fn offer(&mut self, definition: &Definition) {
        self.offered.push(definition.clone());
    }

    /// Runs the frames under `budget`, or with `None` under the recorded budget.
    pub fn set_budget(&mut self, budget: Option<Budget>) {
        self.budget = budget;
    }

    /// The stage after the last frame, for its report, events and poses.
    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    /// Whether the replay reached the end of the file without finding the recording's end marker,
    /// as happens after a crash.
    pub fn is_truncated(&self) -> bool {
        self.is_truncated
    }

    /// Plays one frame, or one step of the logic alone. Returns `false` when no whole frame is
    /// left.
    ///
    /// An error of kind [`NotFound`](ErrorKind::NotFound) means that a definition is missing: offer
    /// it, and call this again. Any other error ends the replay. Its kind is
    /// [`Invalid`](ErrorKind::Invalid) if the logic differs from what was recorded, and
    /// [`Malformed`](ErrorKind::Malformed) if the file is damaged.
    pub fn step(&mut self) -> Result<bool> {
        if self.has_ended {
            return Ok(false);
        }
        let outcome = self
            .play_frame()
            .map_err(|error| error.within(format_args!("frame {}", self.frames + 1)));
        self.has_ended = outcome.as_ref().map_or_else(
            |error| error.kind() != ErrorKind::NotFound,
            |played| !played,
        );
        self.frames += u64::from(outcome == Ok(true));
        outcome
    }

    /// Reads the next envelope into `frame`. Returns `false` if the file ends within it.
    fn read_envelope(&mut self) -> Result<bool> {
        self.frame.clear();
        let mut read = |frame: &mut Vec<u8>, total: u64| {
            let outcome = (&mut self.file)
                .take(total - frame.len() as u64)
                .read_to_end(frame);
            outcome.map_err(|error| {
                Error::new(ErrorKind::Io, format!("cannot read the recording: {error}"))
            })?;
            Ok(frame.len() as u64 == total)
        };
        read(&mut self.frame, HEADER_BYTES as u64)?;
        Content::Recording
            .length(&self.frame)?
            .map_or(Ok(false), |length| read(&mut self.frame, length))
    }

    fn play_frame(&mut self) -> Result<bool> {
        if self.played.is_none() && !self.read_envelope()? {
            self.is_truncated = true;
            return Ok(false);
        }
        let frame = std::mem::take(&mut self.frame);
        let outcome = Content::Recording.open(&frame).and_then(|body| {
            while let played = *self.played.get_or_insert(0)
                && played < body.len()
            {
                let mut reader = Reader::new(&body[played..]);
                self.play_call(&mut reader)?;
                self.played = Some(played + reader.position());
            }
            self.played = None;
            intact(
                self.stage.first_phase.is_none(),
                "a frame has no second phase",
            )?;
            Ok(!body.is_empty())
        });
        self.frame = frame;
        outcome
    }

    fn play_call(&mut self, reader: &mut Reader) -> Result<()> {
        let (call, change, settings, digest): (Call, _, Settings, u64) =
            (reader.get()?, reader.blob()?, reader.get()?, reader.get()?);
        let Self {
            stage,
            last,
            present,
            ..
        } = self;
        delta::apply(last, change, present)?;
        stage.mirror(present, &self.offered)?;
        if let Some(tables) = settings.tiers {
            self.tiers = tables.into_iter().map(Tiers::new).collect::<Result<_>>()?;
        }
        let kinds: Vec<_> = stage
            .instances
            .kinds_by_page()
            .map(|kind| stage.instances.kind_handle(kind))
            .collect();
        kinds
            .into_iter()
            .zip(&self.tiers)
            .try_for_each(|(kind, tiers)| stage.set_tiers(kind, tiers))?;
        stage.set_budget(self.budget.unwrap_or(settings.budget));
        stage.set_preview(settings.is_preview);
        stage.set_views(&settings.views)?;
        if settings.is_cut {
            stage.camera_cut();
        }
        for slot in settings.teleported {
            if stage.instances.owner(slot.page()).is_some() {
                stage.restart_pose(slot);
            }
        }
        match call {
            Call::Update(step) => stage.update(step).map(drop),
            Call::Begin(step) => stage.begin_update(step),
            Call::Finish => stage.finish_update().map(drop),
            Call::Advance(step) => stage.advance(step),
        }
        .map_err(|error| damaged(&error.to_string()))?;
        if stage.digest() != digest {
            let found = stage.digest();
            return Err(Error::invalid(format!(
                "the logic came out with the digest {found:016x}, and was recorded with {digest:016x}"
            )));
        }
        last.clear();
        stage.write_body(last);
        Ok(())
    }
}

impl Stage {
    /// Restores the `body` of a save, and adds and removes kinds until the stage has exactly the
    /// kinds of the save.
    fn mirror(&mut self, body: &[u8], offered: &[Definition]) -> Result<()> {
        self.saved.read(body)?;
        self.saved.match_kinds(&self.instances);
        for at in 0..self.saved.kinds.len() {
            let saved = &self.saved.kinds[at];
            let offer = (offered
                .iter()
                .filter(|it| it.0.signature.logic == saved.logic))
            .max_by_key(|it| it.0.signature.look == saved.look);
            let look = |definition: &Definition| definition.0.signature.look;
            match (saved.kind, offer) {
                (Some(kind), Some(offer))
                    if look(offer) != saved.look
                        || look(self.instances.definition(kind)) == saved.look => {}
                (_, Some(offer)) => _ = self.add_kind(offer, 0)?,
                (Some(_), None) => {}
                (None, None) => {
                    let message = format!(
                        "no definition is that of the recorded kind with {}",
                        sample(&saved.outline(body)?)
                    );
                    return Err(Error::new(ErrorKind::NotFound, message));
                }
            }
        }
        self.check_restore(body)?;
        self.apply_restore(body, self.saved.timeline.now == self.logic.timeline.now);
        let unused: Vec<_> = self
            .instances
            .kinds()
            .filter(|kind| !self.saved.is_matched[*kind])
            .collect();
        unused
            .into_iter()
            .try_for_each(|kind| self.remove_kind(self.instances.kind_handle(kind)))
    }
}

impl<R> std::fmt::Debug for Replay<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Replay")
            .field("frames", &self.frames)
            .finish_non_exhaustive()
    }
}
