//! The game's own state and its random calls. A rollback puts back a clone of it.

use crate::faults::FaultyHost;
use crate::walker::{self, Announcement, Walker, announcement};
use animstage::*;
use fastrand::Rng;
use std::collections::VecDeque;
use std::sync::Arc;

pub const MOST_KINDS: usize = 4;
const MOST_INSTANCES: usize = 100;

#[derive(Clone)]
pub struct Game {
    /// The kinds that are loaded, from the oldest.
    pub kinds: VecDeque<Kind>,
    /// The definition that handles are looked up in.
    names: Definition,
    host: Arc<FaultyHost>,
    rng: Rng,
    walkers: Vec<Walker>,
    /// The events that have happened, and that the stage has not delivered yet.
    expected: Vec<Announcement>,
}

fn definition(is_variant: bool, host: &Arc<FaultyHost>) -> Result<Definition> {
    let host = host.clone();
    walker::definition(is_variant, move |_: &mut PoseEditor| host.called())
}

impl Game {
    /// Makes a game, and loads its first kinds. Their pose operation calls `host`.
    pub fn new(stage: &mut Stage, host: Arc<FaultyHost>, seed: u64) -> Result<Self> {
        let mut game = Self {
            kinds: VecDeque::new(),
            names: definition(false, &host)?,
            host,
            rng: Rng::with_seed(seed),
            walkers: Vec::new(),
            expected: Vec::new(),
        };
        (0..MOST_KINDS).try_for_each(|_| game.load_kind(stage))?;
        Ok(game)
    }

    /// Builds one of the two definitions afresh, so that a leak of it would show.
    pub fn definition(&self, is_variant: bool) -> Result<Definition> {
        definition(is_variant, &self.host)
    }

    /// Makes the calls of one frame, and predicts the events of the step that must follow.
    pub fn play(&mut self, stage: &mut Stage) -> Result<()> {
        if self.walkers.len() == MOST_INSTANCES {
            for _ in 0..self.rng.usize(1..5) {
                let at = self.rng.usize(..self.walkers.len());
                self.despawn(stage, at)?;
            }
        }
        if self.rng.u16(..500) == 0 {
            stage.shrink_to_fit();
        }
        if self.kinds.len() < MOST_KINDS && self.rng.u8(..20) == 0 {
            self.load_kind(stage)?;
        }
        self.spawn(stage)?;
        self.act(stage)?;
        self.attach(stage)?;
        for walker in &mut self.walkers {
            walker.step(&mut self.expected);
        }
        Ok(())
    }

    /// Checks that the stage delivered each expected event once, and no other. Returns their number.
    #[track_caller]
    pub fn check_events(&mut self, stage: &Stage, frame: usize) -> usize {
        let name = |event| announcement(&self.names, event);
        let mut found: Vec<_> = stage.events().iter().filter_map(name).collect();
        found.sort_unstable();
        self.expected.sort_unstable();
        assert_eq!(found, self.expected, "on frame {frame}");
        self.expected.clear();
        found.len()
    }

    /// Despawns the instances of the oldest kind, and removes that kind.
    pub fn unload_oldest(&mut self, stage: &mut Stage) -> Result<()> {
        let kind = self.kinds.pop_front().expect("a kind is loaded");
        while let Some(at) = self.walkers.iter().position(|walker| walker.kind == kind) {
            self.despawn(stage, at)?;
        }
        stage.remove_kind(kind)
    }

    fn load_kind(&mut self, stage: &mut Stage) -> Result<()> {
        let definition = definition(self.rng.bool(), &self.host)?;
        let capacity = self.rng.usize(1..MOST_INSTANCES);
        self.kinds.push_back(stage.add_kind(&definition, capacity)?);
        Ok(())
    }

    fn spawn(&mut self, stage: &mut Stage) -> Result<()> {
        let rng = &mut self.rng;
        let kind = self.kinds[rng.usize(..self.kinds.len())];
        let position = [rng.f32() * 40.0 - 20.0, 0.0, rng.f32() * 80.0 - 40.0];
        self.walkers.push(Walker {
            instance: stage.spawn(kind, position)?,
            kind,
            walked: 0,
            waved: None,
            punched: None,
        });
        Ok(())
    }

    fn despawn(&mut self, stage: &mut Stage, at: usize) -> Result<()> {
        let mut walker = self.walkers.swap_remove(at);
        walker.interrupt(&mut self.expected);
        stage.despawn(walker.instance)
    }

    fn act(&mut self, stage: &mut Stage) -> Result<()> {
        let at = self.rng.usize(..self.walkers.len());
        let (walker, punch) = (&mut self.walkers[at], self.names.action("punch")?);
        match self.rng.u8(..4) {
            0 if walker.waved.is_none() => {
                stage.fire(walker.instance, self.names.parameter("greet")?)?;
                walker.waved = Some(0);
            }
            1 => {
                stage.stop_action(walker.instance, punch, None)?;
                walker.interrupt(&mut self.expected);
            }
            _ => {
                assert!(stage.play_action(walker.instance, punch, ActionOptions::new())?);
                walker.interrupt(&mut self.expected);
                walker.punched = Some(0);
            }
        }
        Ok(())
    }

    fn attach(&mut self, stage: &mut Stage) -> Result<()> {
        let mut choose = || self.walkers[self.rng.usize(..self.walkers.len())].instance;
        let (child, parent) = (choose(), choose());
        let outcome = match self.rng.u8(..8) {
            0 => stage.attach(child, Some(parent)),
            1 => stage.attach_to_socket(child, parent, self.names.socket("hand")?),
            2 => stage.set_hidden([(child, self.rng.bool())]),
            _ => stage.attach(child, None),
        };
        match outcome {
            // The two were chosen at random, so they may close a cycle.
            Err(error) if error.kind() == ErrorKind::Invalid => Ok(()),
            outcome => outcome,
        }
    }
}
