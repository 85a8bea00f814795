//! What a save says of a graph: its names, and where they are in its records.
//!
//! That is enough to compare two saves, and to restore one under a definition that has changed
//! since.

use super::record::BareRecord;
use super::record_layout::{RecordLayout, Sizes};
use super::record_parts::{RagdollState, RunningAction, Warp};
use super::{Graph, MOST_LAYERS, ParameterType};
use crate::bytes::{Digest, Reader, Sink, fields, intact, variants};
use crate::error::Result;
use crate::limits;
use crate::math::{Transform, set_bits};
use crate::time::{self, Ticks};
use bytemuck::cast_slice;

#[derive(Debug)]
pub(crate) struct Outline {
    pub(super) sizes: Sizes,
    pub(super) parameters: Vec<(String, ParameterType)>,
    pub(super) layers: Vec<String>,
    /// The layer of each action track.
    pub(super) action_layers: Vec<u8>,
    pub(super) states: Vec<String>,
    pub(super) state_speeds: Vec<f32>,
    /// An outline of each playable.
    pub(super) motions: Vec<MotionOutline>,
    /// Each action's name, with the names of its sections.
    pub(super) actions: Vec<(String, Vec<String>)>,
    pub(super) windows: Vec<String>,
    pub(super) morphs: Vec<String>,
    pub(super) bodies: Vec<String>,
    pub(crate) sockets: Vec<String>,
}

#[derive(Debug)]
pub(super) struct MotionOutline {
    /// The sort of motion and its name, as in `clip "walk"`.
    pub(super) name: String,
    pub(super) cycle: Ticks,
    /// A hash that is equal for two motions whose playheads hold the same inputs in the same words.
    pub(super) shape: u32,
}

fields!(Outline {
    sizes,
    parameters,
    layers,
    action_layers,
    states,
    state_speeds,
    motions,
    actions,
    windows,
    morphs,
    bodies,
    sockets
});
fields!(MotionOutline { name, cycle, shape });
variants!(ParameterType { 0 => Float, 1 => Int, 2 => Bool, 3 => Trigger, 4 => Vector, 5 => Transform });

pub(super) fn words_of(holds: ParameterType) -> usize {
    match holds {
        ParameterType::Vector => 3,
        ParameterType::Transform => 10,
        _ => 1,
    }
}

fn owned<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    names.map(String::from).collect()
}

impl Outline {
    pub(crate) fn has_layout_of(&self, other: &Self) -> bool {
        self.sizes == other.sizes
    }

    pub(crate) fn of<'a>(graph: &Graph, sockets: impl Iterator<Item = &'a str>) -> Self {
        let model = &graph.model;
        let mut names: Vec<_> = model
            .0
            .clips
            .names()
            .map(|name| format!("clip \"{name}\""))
            .collect();
        names.resize(graph.playables.len(), String::new());
        for (name, blend) in graph.blends.names().zip(&graph.blends.items) {
            names[usize::from(blend.playable)] = format!("blend \"{name}\"");
        }
        for (action, data) in graph.actions.names().zip(&graph.actions.items) {
            for (name, section) in data.sections.names().zip(&data.sections.items) {
                let own = &mut names[usize::from(section.playable)];
                if own.is_empty() {
                    *own = format!("section \"{name}\" of \"{action}\"");
                }
            }
        }
        let motion = |(name, playable): (String, &super::Playable)| MotionOutline {
            name,
            cycle: playable.cycle,
            shape: Digest::of(|sink| {
                sink.put(&[playable.members.len(), playable.tree.held_words]);
                (playable.tree.choices.iter())
                    .for_each(|choice| sink.put(&[choice.held, choice.children]));
            }) as u32,
        };
        let actions = owned(graph.actions.names())
            .into_iter()
            .zip(&graph.actions.items);
        Self {
            sizes: Sizes::of(graph),
            parameters: owned(graph.parameters.names())
                .into_iter()
                .zip(graph.parameters.items.iter().map(|slot| slot.holds))
                .collect(),
            layers: owned(graph.layers.names()),
            action_layers: graph.action_layers.clone(),
            states: owned(graph.states.names()),
            state_speeds: graph.states.items.iter().map(|state| state.speed).collect(),
            motions: names
                .into_iter()
                .zip(&graph.playables)
                .map(motion)
                .collect(),
            actions: actions
                .map(|(name, data)| (name, owned(data.sections.names())))
                .collect(),
            windows: owned(model.0.window_names.names()),
            morphs: owned(model.morphs().iter().map(|morph| &*morph.name)),
            bodies: owned(
                graph
                    .ragdoll_joints()
                    .iter()
                    .map(|joint| &*model.joints()[*joint].name),
            ),
            sockets: owned(sockets),
        }
    }

    /// Reads an outline, and checks that it describes records that are `cells` long.
    pub(crate) fn read(bytes: &[u8], cells: usize) -> Result<Self> {
        let outline: Self = Reader::new(bytes).get()?;
        let Self {
            sizes,
            layers,
            action_layers,
            ..
        } = &outline;
        let words = outline
            .parameters
            .iter()
            .map(|(_, holds)| words_of(*holds))
            .sum();
        let counts = [
            words,
            layers.len(),
            action_layers.len(),
            outline.bodies.len(),
            outline.morphs.len(),
        ];
        let agrees = counts
            == [
                sizes.parameter_words,
                sizes.layers,
                sizes.action_tracks,
                sizes.bodies,
                sizes.morphs,
            ]
            && (1..=MOST_LAYERS).contains(&layers.len())
            && action_layers.len() <= layers.len()
            && action_layers
                .iter()
                .all(|layer| usize::from(*layer) < layers.len())
            && outline.state_speeds.len() == outline.states.len()
            && outline.windows.len() <= limits::WINDOW_NAMES
            && outline
                .motions
                .iter()
                .all(|motion| (0..=time::LATEST).contains(&motion.cycle))
            && sizes.held_words < 1 << 20
            && words.max(sizes.bodies).max(sizes.morphs) < 1 << 20;
        intact(
            agrees && outline.layout().len() == cells,
            "a kind's names do not fit its records",
        )?;
        Ok(outline)
    }

    pub(super) fn layout(&self) -> RecordLayout {
        RecordLayout::new(self.sizes)
    }

    /// Every name, with its sort.
    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        let parameters = self
            .parameters
            .iter()
            .map(|(name, holds)| format!("{holds} parameter \"{name}\""));
        let lists = [
            ("state", &self.states),
            ("layer", &self.layers),
            ("window", &self.windows),
            ("socket", &self.sockets),
        ];
        let others = lists
            .into_iter()
            .flat_map(|(sort, names)| names.iter().map(move |name| format!("{sort} \"{name}\"")));
        parameters
            .chain(others)
            .filter(|name| name != "layer \"base\"")
            .chain(self.motions.iter().map(|motion| motion.name.clone()))
    }

    pub(super) fn layer_of(&self, track: usize) -> usize {
        track
            .checked_sub(self.layers.len())
            .map_or(track, |at| self.action_layers[at].into())
    }

    pub(super) fn track_name(&self, track: usize) -> String {
        let over = if track < self.layers.len() {
            ""
        } else {
            "the actions over "
        };
        format!("{over}layer {:?}", self.layers[self.layer_of(track)])
    }

    /// The name and the value of every field of a record. Causes come before their effects.
    pub(crate) fn fields(&self, memory: &[u64]) -> Vec<(String, String)> {
        let layout = self.layout();
        let (record, mut fields, mut word) = (BareRecord::new(&layout, memory), Vec::new(), 0);
        let mut add = |name: &str, value: &dyn std::fmt::Debug| {
            fields.push((name.to_owned(), format!("{value:?}")))
        };
        for (name, holds) in &self.parameters {
            let (name, words) = (
                format!("parameter {name:?}"),
                &record.words[word..][..words_of(*holds)],
            );
            match holds {
                ParameterType::Float => add(&name, &f32::from_bits(words[0])),
                ParameterType::Int => add(&name, &(words[0] as i32)),
                ParameterType::Bool | ParameterType::Trigger => add(&name, &(words[0] != 0)),
                _ => add(&name, &cast_slice::<_, f32>(words)),
            }
            word += words.len();
        }
        add("speed", &record.header.speed);
        add("time scale", &record.header.time_scale);
        add("rotation", &record.part::<f32>(layout.rotation));
        for (name, bits) in self.morphs.iter().zip(record.part::<u32>(layout.morphs)) {
            add(
                &format!("morph {name:?}"),
                &Some(f32::from_bits(*bits)).filter(|it| it.is_finite()),
            );
        }
        add("ragdoll", &record.part::<RagdollState>(layout.ragdoll));
        for (name, body) in self
            .bodies
            .iter()
            .zip(record.part::<Transform>(layout.bodies))
        {
            add(&format!("ragdoll's body {name:?}"), body);
        }
        add("warp", &record.part::<Warp>(layout.warp));
        let name_in = |names: &[String], at: usize| names.get(at).cloned().unwrap_or_default();
        for (track, fader) in record.faders.iter().enumerate() {
            let mut add = |field: &str, value: &dyn std::fmt::Debug| {
                add(&format!("{field} of {}", self.track_name(track)), value)
            };
            if let Some(at) = track.checked_sub(self.layers.len()) {
                let running = record.part::<RunningAction>(layout.actions)[at];
                let action = self
                    .actions
                    .get(usize::from(running.id.action))
                    .filter(|_| running.is_running != 0);
                add(
                    "action",
                    &action
                        .map(|(name, sections)| (name, name_in(sections, running.section.into()))),
                );
                add("action's settings", &running);
            }
            let in_use = layout.playhead_range(track).take(fader.count.into());
            for (at, age) in in_use.rev().zip(["", "previous ", "older ", "oldest "]) {
                let playhead = record.playheads[at];
                add(
                    &format!("{age}state"),
                    &name_in(&self.states, playhead.state.into()),
                );
                add(
                    &format!("{age}motion"),
                    &self
                        .motions
                        .get(usize::from(playhead.playable))
                        .map(|it| &it.name),
                );
                add(&format!("{age}rate"), &playhead.rate);
                add(
                    &format!("{age}position and its time"),
                    &[playhead.position, record.header.anchor].map(time::seconds),
                );
                add(
                    &format!("{age}blend inputs"),
                    &cast_slice::<_, f32>(&record.words[layout.held(at)]),
                );
                add(&format!("{age}playhead"), &playhead);
            }
            add("fade", fader);
            let open = record
                .part::<u64>(layout.windows)
                .get(track)
                .copied()
                .unwrap_or(0);
            add(
                "open windows",
                &set_bits(open)
                    .map(|at| name_in(&self.windows, at))
                    .collect::<Vec<_>>(),
            );
            add(
                "unsynced clock",
                &record.part::<Ticks>(layout.free_clocks).get(track),
            );
        }
        add("history", &memory);
        fields
    }
}
