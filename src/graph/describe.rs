//! Saying in words what an instance plays, and why.

use super::fade::Contributions;
use super::parameter::{ParameterType, Slot, Word};
use super::record::PlayheadRef;
use super::transition::{Condition, TransitionData};
use super::tree::Mixer;
use super::{Comparison, Graph, Motion, Record};
use crate::math::Transform;
use crate::time::{self, Ticks};
use std::fmt::{self, Display, Formatter};

/// What one instance plays, and why; see [`Stage::describe`](crate::Stage::describe). It displays
/// as lines of text, with every name in quotes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Description {
    /// The layers, lowest first.
    pub layers: Vec<LayerDescription>,
    /// The names of the open windows.
    pub windows: Vec<String>,
    /// Each curve's name and value.
    pub curves: Vec<(String, f32)>,
    /// Each parameter's name, and its value as text.
    pub parameters: Vec<(String, String)>,
    /// The last transitions that were taken, newest first. At least two are kept, and more in a
    /// graph with few transitions.
    pub transitions: Vec<TransitionDescription>,
    /// See [`Stage::set_time_scale`](crate::Stage::set_time_scale).
    pub time_scale: f32,
}

/// What one layer plays.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LayerDescription {
    /// The layer's name.
    pub name: String,
    /// The layer's weight, from 0 to 1.
    pub weight: f32,
    /// The machines that hold the active state, outermost first, and then the state itself.
    pub states: Vec<String>,
    /// The running action.
    pub action: Option<String>,
    /// That action's current section, if it has sections.
    pub section: Option<String>,
    /// The tree of each motion that has weight, each node before its children.
    pub nodes: Vec<NodeDescription>,
}

/// A clip or a blend that has weight.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodeDescription {
    /// The name of the clip or the blend.
    pub name: String,
    /// How many blends the node is nested in.
    pub depth: usize,
    /// The node's blend weight within the layer.
    pub weight: f32,
    /// The seconds into the clip, or `None` for a blend.
    pub time: Option<f32>,
}

/// A transition that was taken.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TransitionDescription {
    /// The state that the transition left, or `None` for a transition from any state.
    pub from: Option<String>,
    /// The state or the machine that the transition entered.
    pub to: String,
    /// The conditions that held, and the exit time.
    pub condition: String,
}

/// Where a transition starts.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    AnyState,
    State(usize),
    /// The entry of this machine.
    Entry(usize),
}

impl Graph {
    pub(super) fn all_transitions(&self) -> impl Iterator<Item = (Origin, &TransitionData)> {
        let from_any = self
            .layers
            .items
            .iter()
            .flat_map(|layer| &layer.from_any_state);
        let own = self
            .states
            .items
            .iter()
            .enumerate()
            .flat_map(|(at, state)| {
                let entries = state.machine.iter().flat_map(|machine| &machine.entries);
                (state
                    .transitions
                    .iter()
                    .map(move |it| (Origin::State(at), it)))
                .chain(entries.map(move |it| (Origin::Entry(at), it)))
            });
        from_any
            .map(|transition| (Origin::AnyState, transition))
            .chain(own)
    }

    pub(super) fn motion_name(&self, motion: Motion) -> &str {
        match motion {
            Motion::Clip(clip) => self.model.0.clips.name(clip.0),
            Motion::Blend(blend) => self.blends.name(blend.0),
            Motion::Nothing => None,
        }
        .unwrap_or_default()
    }

    /// The conditions and the exit time of `transition`, much as a definition file has them.
    pub(super) fn condition_text(&self, transition: &TransitionData) -> String {
        let name = |word: usize| {
            self.parameters.name_at(
                self.parameters
                    .items
                    .partition_point(|slot| slot.word < word),
            )
        };
        let sign = |comparison: Comparison| ["<", "<=", "==", "!=", ">=", ">"][comparison as usize];
        let text = |condition: &Condition| match *condition {
            Condition::Float(word, comparison, value) => {
                format!("{} {} {value}", name(word.0), sign(comparison))
            }
            Condition::Int(word, comparison, value) => {
                format!("{} {} {value}", name(word.0), sign(comparison))
            }
            Condition::Bool(word, value) => {
                format!("{}{}", if value { "" } else { "not " }, name(word.0))
            }
            Condition::Trigger(word) => name(word.0).into(),
            Condition::Window(window, open) => {
                format!(
                    "{}during {}",
                    if open { "" } else { "not " },
                    self.model.0.window_names.name_at(window.into())
                )
            }
        };
        let exit = transition
            .exit
            .map(|exit| format!("exit at {}", exit as f32));
        transition
            .conditions
            .iter()
            .map(text)
            .chain(exit)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Record<'_> {
    pub(crate) fn describe(&self, now: Ticks) -> Description {
        let (graph, model, mut curves) = (self.graph, &self.graph.model, Default::default());
        self.blend_curves(now, &mut curves);
        let value = |slot: &Slot| {
            let words = &self.words[slot.word..];
            match slot.holds {
                ParameterType::Float => Word::<f32>::FIRST.read(words).to_string(),
                ParameterType::Int => Word::<i32>::FIRST.read(words).to_string(),
                ParameterType::Vector => format!("{:?}", Word::<[f32; 3]>::FIRST.read(words)),
                ParameterType::Transform => format!("{:?}", Word::<Transform>::FIRST.read(words)),
                _ => Word::<bool>::FIRST.read(words).to_string(),
            }
        };
        Description {
            layers: (0..graph.layers.items.len())
                .map(|layer| self.describe_layer(layer, now))
                .collect(),
            windows: self
                .windows()
                .filter_map(|name| model.window_name(name))
                .map(String::from)
                .collect(),
            curves: model
                .0
                .curve_names
                .names()
                .map(String::from)
                .zip(curves)
                .collect(),
            parameters: (graph.parameters.names().map(String::from))
                .zip(graph.parameters.items.iter().map(value))
                .collect(),
            transitions: self.last_transitions(),
            time_scale: self.header.time_scale,
        }
    }

    fn last_transitions(&self) -> Vec<TransitionDescription> {
        let (graph, bits) = (self.graph, self.graph.history_bits());
        let number = |at: u32| {
            self.words[graph.layout.history_word as usize] >> (at * bits) & ((1 << bits) - 1)
        };
        let describe = |number: u32| {
            let (origin, transition) = graph
                .all_transitions()
                .find(|(_, it)| u32::from(it.number) == number)?;
            Some(TransitionDescription {
                from: match origin {
                    Origin::State(state) => Some(graph.states.name_at(state).into()),
                    _ => None,
                },
                to: graph.states.name_at(transition.to.into()).into(),
                condition: graph.condition_text(transition),
            })
        };
        (0..u32::BITS.checked_div(bits).unwrap_or(0))
            .map(number)
            .map_while(describe)
            .collect()
    }

    fn describe_layer(&self, layer: usize, now: Ticks) -> LayerDescription {
        let (graph, mut nodes) = (self.graph, Vec::new());
        self.for_each_playing(
            layer,
            self.own_time(now),
            false,
            |playhead, Contributions { own, ghost }| {
                self.describe_tree(playhead, own.time, own.weight + ghost.weight, &mut nodes);
            },
        );
        let playing = self.action_playback(layer, now);
        let action = playing.map(|it| graph.action_name(it.action).unwrap_or_default().into());
        let section = playing.and_then(|playing| {
            let mut sections = graph.sections(playing.action);
            let (_, name) = sections.find(|(section, _)| Some(*section) == playing.section)?;
            Some(name.into())
        });
        LayerDescription {
            name: graph.layers.name_at(layer).into(),
            weight: graph.layers.items[layer].weight(self.words),
            states: (graph.path(self.current(layer).state).iter())
                .map(|state| graph.states.name_at((*state).into()).into())
                .collect(),
            action,
            section,
            nodes,
        }
    }

    fn describe_tree(
        &self,
        playhead: PlayheadRef,
        time: Ticks,
        weight: f32,
        nodes: &mut Vec<NodeDescription>,
    ) {
        let Some(playable) = self.playable(&playhead).filter(|_| weight > 0.0) else {
            return;
        };
        playable.tree.root.walk(
            self.inputs(playhead),
            Some(time),
            (0, weight),
            &mut |node, depth, weight| {
                let time = match node.mixer {
                    Mixer::Clip(member) => {
                        let member = playable.member(member);
                        let clock = self.member_clock(playhead, member);
                        Some(time::seconds(member.time(clock.wrapped(time), clock.length)) as f32)
                    }
                    _ => None,
                };
                nodes.push(NodeDescription {
                    name: self.graph.motion_name(node.motion).into(),
                    depth,
                    weight,
                    time,
                });
            },
        );
    }
}

impl Display for TransitionDescription {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.from {
            Some(from) => write!(f, "{from:?}")?,
            None => write!(f, "any state")?,
        }
        write!(f, " -> {:?}: {}", self.to, self.condition.escape_debug())
    }
}

impl Display for Description {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for layer in &self.layers {
            write!(f, "layer {:?} at {:.2}", layer.name, layer.weight)?;
            layer
                .states
                .iter()
                .try_for_each(|state| write!(f, " > {state:?}"))?;
            if let Some(action) = &layer.action {
                write!(f, ", action {action:?}")?;
                (layer.section.iter()).try_for_each(|section| write!(f, " > {section:?}"))?;
            }
            for node in &layer.nodes {
                write!(
                    f,
                    "\n{:indent$}{:.2} {:?}",
                    "",
                    node.weight,
                    node.name,
                    indent = 2 + 2 * node.depth
                )?;
                node.time
                    .iter()
                    .try_for_each(|time| write!(f, " at {time:.2} s"))?;
            }
            writeln!(f)?;
        }
        self.windows
            .iter()
            .try_for_each(|name| writeln!(f, "window {name:?} is open"))?;
        self.curves
            .iter()
            .try_for_each(|(name, value)| writeln!(f, "curve {name:?} = {value:.2}"))?;
        self.parameters
            .iter()
            .try_for_each(|(name, value)| writeln!(f, "parameter {name:?} = {value}"))?;
        self.transitions
            .iter()
            .try_for_each(|transition| writeln!(f, "took {transition}"))?;
        if self.time_scale != 1.0 {
            writeln!(f, "time scale {}", self.time_scale)?;
        }
        Ok(())
    }
}
