//! Acting on the simulation's events, and on all that follows from them. Nothing here reads a view,
//! a tier or the budget, so none of them can change the cues.

use super::definition::{Sort, Stock, UnitData, Weapon};
use super::event_queue::Task;
use super::unit_table::{AttackLoop, Body, Chance, Damage, Work};
use super::{Cue, CueKind, Unit, UnitEvent, Units};
use crate::error::{Error, Result, require};
use crate::{EventKind, EventName, Motion, Play, Socket};

/// An attack loop stops this many ticks before its next shot is due. By then the simulation would
/// have announced that shot.
const NOTICE: f64 = 0.75;

/// How far, in seconds, a shot may be from the loop's marker before the loop is moved.
const IN_RHYTHM: f32 = 0.002;

impl UnitData {
    /// The seconds from a unit's death until its remains begin to fade.
    pub(super) fn lying(&self, body: &Body) -> f32 {
        self.death.dying + super::motion::mix(self.death.remains, body.chance(Chance::Remains))
    }

    fn stock(&self, stock: Stock) -> EventName {
        EventName(self.cues.key(stock as usize))
    }
}

impl Units {
    /// Checks an event, and puts it in the queue unless it was heard before.
    pub(super) fn hear(&mut self, tick: u32, unit: Unit, mut event: UnitEvent) -> Result<()> {
        let (archetype, row) = self.table.find(unit)?;
        let archetype = &mut self.table.archetypes[archetype];
        let (data, event_state) = (&*archetype.definition.0, &mut archetype.event_states[row]);
        let mut wind_up = None;
        let unheard = match &mut event {
            UnitEvent::Fired(weapon) => {
                let among_all = match data.modules.items.get(usize::from(event_state.module)) {
                    Some(weapons) => weapons.get(*weapon).copied(),
                    None => Some(*weapon).filter(|weapon| *weapon < data.parts.weapons.len()),
                };
                *weapon = among_all
                    .ok_or_else(|| Error::invalid("the unit has no weapon of this number"))?;
                wind_up = data.parts.weapons[*weapon]
                    .attack
                    .as_ref()
                    .map(|attack| (*weapon as u8, attack.lead));
                &mut archetype.guns[row * data.parts.weapons.len() + *weapon].unheard
            }
            UnitEvent::Died => &mut event_state.unheard[0],
            UnitEvent::Damaged(fraction) => {
                require(
                    *fraction >= 0.0,
                    "a fraction of damage is negative or not a number",
                )?;
                *fraction = fraction.min(1.0);
                &mut event_state.unheard[1]
            }
            UnitEvent::Started(state) => {
                let states = &data.definition.0.graph.states;
                let is_base = |index: usize| states.items[index].layer == 0;
                if state.is_some_and(|state| !states.resolve(state.0).is_some_and(is_base)) {
                    return Err(Error::bad_handle(
                        "the unit has no such state on its base layer",
                    ));
                }
                &mut event_state.unheard[2]
            }
            UnitEvent::Stopped => &mut event_state.unheard[3],
            UnitEvent::Grew(_) => &mut event_state.unheard[4],
        };
        if tick < *unheard {
            return Ok(());
        }
        *unheard = tick.saturating_add(1);
        self.queue.add(tick.into(), unit, Task::Event(event));
        if let Some((weapon, lead)) = wind_up {
            let (start, task) = (
                f64::from(tick) - self.table.clock.ticks(lead),
                Task::WindUp { weapon, shot: tick },
            );
            if start <= self.table.clock.now && tick >= event_state.bound {
                return self.carry_out(start, unit, task);
            }
            self.queue.add(start, unit, task);
        }
        Ok(())
    }

    /// Carries out all that is due up to `tick`. The stage's clock is still at the frame before.
    pub(super) fn catch_up(&mut self, tick: f64) {
        while let Some(entry) = self.queue.take_until(tick) {
            // This fails only for a unit that is gone, or for a state that a reload took away.
            _ = self.carry_out(entry.tick, entry.unit, entry.task);
        }
    }

    fn carry_out(&mut self, tick: f64, unit: Unit, task: Task) -> Result<()> {
        let (archetype, row) = self.table.find(unit)?;
        let (clock, entity) = (self.table.clock, self.table.entities[unit.0.index()]);
        let (stage, archetype) = (&mut self.stage, &mut self.table.archetypes[archetype]);
        let (data, event_state) = (&*archetype.definition.0, &mut archetype.event_states[row]);
        // An event from before the unit was bound changes its state, but gives no cue.
        let is_news = tick >= event_state.bound.into();
        let (age, fade) = (
            || clock.since(tick).clamp(0.0, 86_400.0),
            if is_news { data.fade } else { 0.0 },
        );
        let cues = &mut self.cues;
        let mut cue = |kind, name, socket: Option<Socket>| {
            if is_news || kind == CueKind::Done {
                cues.push(Cue {
                    unit,
                    entity,
                    kind,
                    name,
                    socket,
                    tick,
                });
            }
        };
        let mut life = |stock| cue(CueKind::Life, data.stock(stock), None);
        let stand_down = || {
            data.attack_layer
                .map(|layer| Play::looping(Motion::Nothing).layer(layer))
        };
        match task {
            Task::Cue(Stock::Done) => cue(CueKind::Done, data.stock(Stock::Done), None),
            Task::DeathStage(stage) => {
                if let Some(name) = data
                    .death
                    .stages
                    .get(usize::from(stage))
                    .and_then(|stage| stage.cue)
                {
                    cue(CueKind::Life, name, None);
                }
            }
            // A unit may fire on the tick that it dies, whichever the simulation says first.
            Task::Event(UnitEvent::Fired(index))
                if event_state.died.is_none_or(|died| tick <= died.into()) =>
            {
                if let Some(&Weapon {
                    muzzle,
                    sound,
                    socket,
                    ..
                }) = data.parts.weapons.get(index)
                {
                    cue(CueKind::Muzzle, muzzle, socket);
                    cue(CueKind::Sound, sound, socket);
                    archetype.gun_mut(row, index).fired = Some(tick as u32);
                }
            }
            _ if event_state.died.is_some() => {}
            Task::Event(UnitEvent::Fired(_)) => {}
            Task::Cue(Stock::Planted) if event_state.growth.was_planted => {}
            Task::Cue(stock) => life(stock),
            Task::WindUp { weapon, shot } => {
                let Some(Weapon {
                    interval,
                    attack: Some(attack),
                    ..
                }) = data.parts.weapons.get(usize::from(weapon))
                else {
                    return Ok(());
                };
                let in_rhythm = event_state.attack.is_some_and(|playing| {
                    let laps = (f64::from(shot) - f64::from(playing.shot)) / clock.ticks(*interval);
                    playing.weapon == weapon
                        && (laps - laps.round()).abs() as f32 * interval < IN_RHYTHM
                });
                event_state.last_wind_up = shot;
                let next = f64::from(shot) + (clock.ticks(*interval) - 0.01).ceil();
                self.queue
                    .add(next - NOTICE, unit, Task::StandDown { shot });
                if !in_rhythm {
                    event_state.attack = Some(AttackLoop { weapon, shot });
                    let until_shot = -clock.since(shot.into());
                    let play = Play::state(attack.state)
                        .age((attack.lead - until_shot).rem_euclid(*interval));
                    stage.play(unit.0, play.fade(until_shot.clamp(0.0, data.fade)))?;
                }
            }
            Task::StandDown { shot } => {
                if let Some(play) = stand_down().filter(|_| event_state.last_wind_up == shot) {
                    event_state.attack = None;
                    // The loop slows to a stop, short of a shot that will not come.
                    stage.play(unit.0, play.inertialize(fade))?;
                }
            }
            Task::Event(UnitEvent::Damaged(fraction)) => {
                event_state.damaged = Some(Damage {
                    tick: tick as u32,
                    fraction,
                });
                life(Stock::Damaged);
            }
            Task::Event(UnitEvent::Started(state)) => {
                if !event_state.working.is_on {
                    event_state.working = Work {
                        is_on: true,
                        since: Some(tick as u32),
                    };
                }
                life(Stock::Started);
                if let Some(state) = state {
                    let body = &mut archetype.bodies[row];
                    event_state.special = Some(state);
                    body.is_busy = true;
                    body.footing.leave();
                    stage.play(unit.0, Play::state(state).age(age()).fade(fade))?;
                }
            }
            Task::Event(UnitEvent::Stopped) => {
                if event_state.working.is_on {
                    event_state.working = Work {
                        is_on: false,
                        since: Some(tick as u32),
                    };
                }
                life(Stock::Stopped);
                self.resume(unit, fade)?;
            }
            Task::Event(UnitEvent::Grew(stage)) => {
                let Sort::Organic(plant) = &data.sort else {
                    return Ok(());
                };
                let (growth, stage) = (&mut event_state.growth, stage.min(plant.last_stage));
                if stage != growth.stage {
                    growth.from =
                        growth.fraction(plant, super::motion::Clock { now: tick, ..clock });
                    growth.stage = stage;
                    growth.since = tick as u32;
                }
                growth.was_planted |= !is_news;
                if stage == plant.last_stage && !std::mem::replace(&mut growth.was_mature, true) {
                    life(Stock::Mature);
                }
            }
            Task::Event(UnitEvent::Died) => {
                let body = &mut archetype.bodies[row];
                event_state.died = Some(tick as u32);
                body.is_dead = true;
                life(Stock::Died);
                for (index, stage) in (0..).zip(&data.death.stages) {
                    self.queue
                        .add(tick + clock.ticks(stage.at), unit, Task::DeathStage(index));
                }
                let done = tick + clock.ticks(data.lying(body) + data.death.fade);
                self.queue.add(done, unit, Task::Cue(Stock::Done));
                if let Some(play) = event_state.attack.take().and(stand_down()) {
                    stage.play(unit.0, play.inertialize(fade))?;
                }
                match body.pick(Chance::Death, &data.death.clips) {
                    Some(clip) => stage.play(unit.0, Play::once(*clip).age(age()).fade(fade))?,
                    None if data.attack_layer.is_none() => stage.set_speed(unit.0, 0.0)?,
                    None => stage.play(unit.0, Play::looping(Motion::Nothing).fade(fade))?,
                }
            }
        }
        Ok(())
    }

    /// Ends the state that the simulation asked for, if one is playing.
    fn resume(&mut self, unit: Unit, fade: f32) -> Result<()> {
        let (archetype, row) = self.table.find(unit)?;
        let archetype = &mut self.table.archetypes[archetype];
        let (data, body) = (&*archetype.definition.0, &mut archetype.bodies[row]);
        if archetype.event_states[row].special.take().is_none() || body.is_dead {
            return Ok(());
        }
        body.is_busy = false;
        match (&data.sort, data.rest) {
            (Sort::Infantry(walker), _) => walker.steer(&mut self.stage, unit.0, body, 0.0, fade),
            (_, Some(rest)) => self.stage.play(unit.0, Play::state(rest).fade(fade)),
            (_, None) => Ok(()),
        }
    }

    /// Turns the clip events of the stage's last step into cues.
    pub(super) fn pass_on_events(&mut self) {
        let (clock, stage_time) = (self.table.clock, self.stage.time());
        for at in 0..self.stage.events().len() {
            let event = self.stage.events()[at];
            let unit = Unit(event.instance);
            if matches!(event.kind, EventKind::Entered(_) | EventKind::Exited(_)) {
                continue;
            }
            let Ok((archetype, _)) = self.table.find(unit) else {
                continue;
            };
            let data = self.table.archetypes[archetype].data();
            let is_marker = |name| {
                data.parts
                    .weapons
                    .iter()
                    .flat_map(|weapon| &weapon.attack)
                    .any(|attack| attack.marker == name)
            };
            match event.kind {
                EventKind::Clip { name, .. } if !is_marker(name) => self.cues.push(Cue {
                    unit,
                    entity: self.table.entities[unit.0.index()],
                    kind: CueKind::Clip,
                    name,
                    socket: None,
                    tick: clock.now - clock.ticks((stage_time - event.time) as f32),
                }),
                EventKind::Finished(layer)
                    if layer.0.same_name(data.definition.0.graph.layers.key(0)) =>
                {
                    _ = self.resume(unit, data.fade);
                }
                _ => {}
            }
        }
    }
}
