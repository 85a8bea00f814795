//! The states that a unit's clips become. Their names start with `unit.`.

use super::{DURATION, LENGTH, Reader, needed, number};
use crate::error::Result;
use crate::import::definition::{Fields, Node, clip};
use crate::{BlendSpace, Clip, EventName, LayerSettings, Motion, Parameter, State, StateSettings};

/// How infantry stands and moves.
#[derive(Debug)]
pub(crate) struct Walker {
    pub(crate) idles: Vec<Idle>,
    /// The gaits, slowest first.
    pub(crate) gaits: Vec<Gait>,
    /// The parameter for the ratio of the ground speed to the gait's own speed.
    pub(crate) pace: Parameter<f32>,
    pub(crate) turn: Parameter<f32>,
    /// The turning rate, in radians per second, at which a turn blend is at its full weight.
    pub(crate) full_turn: f32,
}

#[derive(Debug)]
pub(crate) struct Idle {
    pub(crate) state: State,
    pub(crate) seconds: f32,
}

#[derive(Debug)]
pub(crate) struct Gait {
    pub(crate) state: State,
    pub(crate) speed: f32,
    pub(crate) seconds: f32,
    pub(crate) turns: bool,
}

/// A clip that takes one weapon interval.
#[derive(Debug)]
pub(crate) struct Attack {
    pub(crate) state: State,
    pub(crate) marker: EventName,
    /// Seconds from the start of the retimed clip to its marker.
    pub(crate) lead: f32,
}

impl Reader {
    pub(super) fn clip(&self, node: Node) -> Result<(Clip, f32)> {
        let clip = clip(self.builder.model(), node)?;
        Ok((clip, self.builder.model().clip_info(clip)?.duration))
    }

    pub(super) fn walker(&mut self, unit: &Fields) -> Result<Walker> {
        let pace = unit.node.at(self.builder.add_parameter("unit.pace", 1.0))?;
        let turn = unit.node.at(self.builder.add_parameter("unit.turn", 0.0))?;
        let (mut idles, mut gaits) = (Vec::new(), Vec::new());
        for (index, node) in unit.need("idle")?.items().into_iter().enumerate() {
            let (clip, seconds) = self.clip(node)?;
            let state = self
                .builder
                .add_state(&format!("unit.idle.{index}"), StateSettings::looping(clip));
            idles.push(Idle {
                state: node.at(state)?,
                seconds,
            });
        }
        for (index, node) in unit.need("move")?.items().into_iter().enumerate() {
            let fields = node.fields(&["clip", "speed", "turn_left", "turn_right"])?;
            let (name, (straight, seconds)) = (
                format!("unit.move.{index}"),
                self.clip(fields.need("clip")?)?,
            );
            let turns = fields
                .get("turn_left")
                .or(fields.get("turn_right"))
                .is_some();
            let mut motion = Motion::Clip(straight);
            if turns {
                let (left, right) = (
                    self.clip(fields.need("turn_left")?)?,
                    self.clip(fields.need("turn_right")?)?,
                );
                let space =
                    BlendSpace::line(turn, [(-1.0, right.0), (0.0, straight), (1.0, left.0)]);
                motion = node.at(self.builder.add_blend(&name, space))?.into();
            }
            let settings = StateSettings::looping(motion).speed_parameter(pace);
            let state = node.at(self.builder.add_state(&name, settings))?;
            gaits.push(Gait {
                state,
                speed: needed(&fields, "speed", LENGTH)?,
                seconds,
                turns,
            });
        }
        if idles.is_empty() || !(1..=8).contains(&gaits.len()) {
            return Err(unit
                .node
                .error("infantry needs an idle clip, and one to eight for moving"));
        }
        gaits.sort_by(|a, b| a.speed.total_cmp(&b.speed));
        let full_turn = number(unit, "full_turn_degrees", 90.0, [1.0, 3600.0])?.to_radians();
        Ok(Walker {
            idles,
            gaits,
            pace,
            turn,
            full_turn,
        })
    }

    pub(super) fn attack(&mut self, unit: &Fields, weapon: &Fields, node: Node) -> Result<Attack> {
        let (model, (clip, seconds)) = (self.builder.model().clone(), self.clip(node)?);
        let interval = needed(weapon, "interval", DURATION)?;
        let name = weapon.read("marker", Node::text)?.unwrap_or("shot");
        let events = model.clip_info(clip)?.events;
        let found = crate::names::find(
            "event of the clip",
            name,
            events.iter().map(|event| event.0),
        );
        let marker = events[weapon.get("marker").unwrap_or(node).at(found)?].1;
        if seconds < DURATION[0] {
            return Err(node.error("an attack clip needs a length"));
        }
        if (seconds - interval).abs() > self.tick_seconds + 1e-4 {
            self.warnings.push(format!(
                "{}: the clip lasts {seconds:.2} s and the interval of {:?} is {interval:.2} s, more than \
                 a tick apart; it plays at {:.2} times its speed",
                node.place(), weapon.node.key, seconds / interval,
            ));
        }
        let layer = match self.attack_layer {
            Some(layer) => layer,
            None => {
                let mut settings = LayerSettings::default();
                for joint in unit.items("attack_mask") {
                    settings = settings.mask(joint.joint(model.joints())?, 1.0);
                }
                let layer = node.at(self.builder.add_layer("unit.attack", settings))?;
                node.at(self.builder.add_state(
                    "unit.at_ease",
                    StateSettings::looping(Motion::Nothing).layer(layer),
                ))?;
                *self.attack_layer.insert(layer)
            }
        };
        let settings = StateSettings::looping(clip)
            .layer(layer)
            .speed(seconds / interval);
        let state = node.at(self
            .builder
            .add_state(&format!("unit.attack.{}", weapon.node.key), settings))?;
        Ok(Attack {
            state,
            marker: self.cue(name),
            lead: marker / seconds * interval,
        })
    }
}
