//! Recording a stage, and playing that back.

use crate::duelist;
use crate::game::*;
use animstage::*;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

/// A file in memory, and the most bytes that it can hold.
#[derive(Clone)]
struct Disk(Arc<Mutex<Vec<u8>>>, usize);

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut file = self.0.lock().unwrap();
        let fits = bytes.len().min(self.1 - file.len());
        file.write(&bytes[..fits])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

type Frame = (u64, Vec<Event>, u32);

fn frame_of(stage: &Stage) -> Frame {
    (
        stage.digest(),
        stage.events().to_vec(),
        stage.report().visible,
    )
}

/// Records every sort of step, a rollback, a sender, cameras, and kinds that come and go.
fn record(room: usize) -> Result<(Vec<u8>, Vec<Frame>, Result<()>)> {
    let (mut game, disk, mut frames) = (Game::after(9, 20), Disk(Arc::default(), room), Vec::new());
    let (sender, mut robots, mut past) = (game.stage.sender(4)?, None, None);
    game.stage.start_recording(disk.clone(), "level 1")?;
    for frame in 0..200 {
        let (step, stage) = (game.prepare(), &mut game.stage);
        let (first, which) = game.host.cast[0];
        sender.set(
            first,
            DEFINITIONS[which].parameter("speed")?,
            frame as f32 / 50.0,
        )?;
        stage.set_views(&[View::perspective(
            [0.0; 3],
            [frame as f32 / 50.0 - 2.0, 0.0, 1.0],
            [0.0, 1.0, 0.0],
            0.3,
            1.0,
        )])?;
        match frame {
            30 => robots = Some(stage.add_kind(&Definition::load("examples/robot.toml")?, 3)?),
            60 => stage.remove_kind(robots.unwrap())?,
            70 => stage.set_tiers(game.kinds[0], &Tiers::new([Tier::every(3)])?)?,
            80 => past = Some((saved(stage), game.host.clone())),
            88 => {
                game.host = past
                    .take()
                    .map(|(bytes, host)| stage.restore(&bytes).map(|()| host))
                    .unwrap()?
            }
            120 => stage.shrink_to_fit(),
            _ => {}
        }
        match frame % 3 {
            0 => stage.advance(step)?,
            1 => _ = stage.update(step)?,
            _ => {
                stage.begin_update(step)?;
                stage.set_position(game.host.cast[0].0, [frame as f32 / 100.0; 3])?;
                stage.finish_update()?;
            }
        }
        frames.push(frame_of(stage));
    }
    let outcome = game.stage.stop_recording();
    Ok((disk.0.lock().unwrap().clone(), frames, outcome))
}

fn play(file: &[u8]) -> Result<(Vec<Frame>, bool)> {
    let (mut replay, mut frames) = (Replay::new(file, Stage::new())?, Vec::new());
    assert_eq!(replay.note(), "level 1");
    DEFINITIONS
        .iter()
        .for_each(|definition| replay.offer(definition));
    loop {
        match replay.step() {
            Ok(true) => frames.push(frame_of(replay.stage())),
            Ok(false) => return Ok((frames, replay.is_truncated())),
            Err(error) if error.kind() == ErrorKind::NotFound && frames.len() == 30 => {
                replay.offer(&Definition::load("examples/robot.toml")?)
            }
            Err(error) => return Err(error),
        }
    }
}

#[test]
fn a_replay_gives_the_recorded_frames_up_to_the_last_whole_one() -> Result<()> {
    let (file, frames, outcome) = record(usize::MAX)?;
    let (played, is_truncated) = play(&file)?;
    assert_eq!(
        (outcome, played.len(), is_truncated),
        (Ok(()), frames.len(), false)
    );
    (played.iter().zip(&frames).enumerate())
        .for_each(|(at, (played, recorded))| assert_eq!(played, recorded, "frame {at}"));
    for (len, least) in [
        (40, 0),
        (file.len() / 2, 50),
        (file.len() - 21, 199),
        (file.len() - 1, 200),
    ] {
        let (played, is_truncated) = play(&file[..len])?;
        assert!(is_truncated && played.len() >= least && frames.starts_with(&played));
    }
    Ok(())
}

#[test]
fn a_full_disk_is_reported_and_loses_no_earlier_frame() -> Result<()> {
    let (file, frames, outcome) = record(30_000)?;
    let (played, is_truncated) = play(&file)?;
    assert!(
        outcome.unwrap_err().kind() == ErrorKind::Io
            && is_truncated
            && !played.is_empty()
            && frames.starts_with(&played)
    );
    Ok(())
}

#[test]
fn damage_and_a_lacking_definition_are_named() -> Result<()> {
    let (mut file, ..) = record(usize::MAX)?;
    let error = Replay::new(&file[..], empty_stage())?
        .step()
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with(
            "frame 1: no definition is that of the recorded kind with float parameter"
        ),
        "{error}"
    );
    file[2000] ^= 1;
    assert!(play(&file).unwrap_err().to_string().contains("checksum"));
    assert!(
        play(&saved(&empty_stage()))
            .unwrap_err()
            .to_string()
            .contains("a save of a stage")
    );
    Ok(())
}

#[test]
fn logic_that_comes_out_otherwise_stops_the_replay() -> Result<()> {
    let (mut game, disk) = (Game::new(0, 1), Disk(Arc::default(), usize::MAX));
    let instance = game.stage.spawn(game.kinds[1], [0.0; 3])?;
    game.stage
        .set(instance, DEFINITIONS[1].parameter("speed")?, 3.0)?;
    game.stage.warp(
        instance,
        DEFINITIONS[1].model().window("hit")?,
        [0.0, 0.0, 9.0],
        None,
    )?;
    game.stage.start_recording(disk.clone(), "")?;
    game.stage.advance(0.1)?;
    let file = disk.0.lock().unwrap().clone();
    let mut replay = Replay::new(&file[..], empty_stage())?;
    replay.offer(&DEFINITIONS[0]);
    // A clip's keys are no part of a definition's signature, but its root motion carries a warp's target.
    replay.offer(&duelist::definition(
        &duelist::TEXT.replace("[0.8, 0, 1, 3]", "[0.8, 0, 1, 4]"),
    ));
    assert!(
        replay
            .step()
            .unwrap_err()
            .to_string()
            .contains("was recorded with")
            && !replay.step()?
    );
    Ok(())
}
