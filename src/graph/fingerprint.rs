//! A hash of all that a graph's logic depends on, which tells whether a save is for it.
//!
//! The hash covers only what an author gave, and nothing that baking derives, so it stays the same
//! from one release to the next. Poses, tiers and outputs are left out, so a server and its clients
//! may differ in those. Constraints count only through the state that they add to a record.

use super::Graph;
use super::blend_space::Space;
use super::describe::Origin;
use super::transition::Condition;
use super::tree::{Mixer, Node};
use crate::bytes::Sink;

impl Graph {
    /// Writes the parts of the logic that an [`Outline`](super::Outline) does not hold.
    pub(crate) fn write_behaviour(&self, sink: &mut impl Sink) {
        sink.list(&self.defaults);
        self.model
            .0
            .event_names
            .names()
            .for_each(|name| sink.blob(name.as_bytes()));
        self.model
            .0
            .clips
            .items
            .iter()
            .for_each(|clip| sink.put(&clip.root.is_some()));
        for layer in &self.layers.items {
            sink.put(&layer.default_state);
            layer.weight.inspect(|word| sink.put(&word.0));
        }
        for playable in &self.playables {
            write_node(&playable.tree.root, sink);
            playable
                .tree
                .axes
                .iter()
                .for_each(|axis| sink.put(&axis.word));
            for (at, member) in playable.members.iter().enumerate() {
                sink.put(&(
                    member.clip,
                    (
                        [member.synced, member.mirrored],
                        [member.start, member.duration],
                    ),
                ));
                member
                    .events
                    .iter()
                    .for_each(|event| sink.put(&(event.name, event.time)));
                (playable.tree.windows(at).iter())
                    .for_each(|window| sink.put(&(window.name, [window.start, window.length])));
            }
        }
        for state in &self.states.items {
            sink.put(&(state.layer, [state.playable, state.parent]));
            sink.put(&(
                state.looping,
                (state.speed, state.speed_word.map(|word| word.0)),
            ));
            sink.put(&state.machine.as_ref().map(|machine| machine.default_state));
        }
        for (origin, transition) in self.all_transitions() {
            sink.put(&match origin {
                Origin::AnyState => [0, 0],
                Origin::State(state) => [1, state],
                Origin::Entry(machine) => [2_usize, machine],
            });
            sink.put(&(
                transition.to,
                (transition.exit, (transition.fade, transition.start)),
            ));
            sink.put(&[
                transition.shape.0,
                transition.synced.into(),
                transition.interruption as u8,
            ]);
            for condition in &transition.conditions {
                sink.put(&match *condition {
                    Condition::Float(word, comparison, value) => {
                        (word.0, (comparison as u8, value.to_bits()))
                    }
                    Condition::Int(word, comparison, value) => {
                        (word.0, (comparison as u8, value as u32))
                    }
                    Condition::Bool(word, value) => (word.0, (6, value.into())),
                    Condition::Trigger(word) => (word.0, (7, 0)),
                    Condition::Window(window, open) => (window.into(), (8, open.into())),
                });
            }
        }
        for action in &self.actions.items {
            let options = action.options;
            sink.put(&(
                [options.fade_in, options.fade_out, options.speed],
                options.priority,
            ));
            sink.put(&(
                [options.root_motion, options.looping],
                options.easing.map(|it| it as u8),
            ));
            sink.put(&[
                options.layer.map(|it| it.0.index()),
                options.section.map(|it| it.0.index()),
            ]);
            (action.sections.items.iter())
                .for_each(|section| sink.put(&([section.playable, section.next], section.fade)));
        }
    }
}

fn write_node(node: &Node, sink: &mut impl Sink) {
    sink.count(node.children.len());
    match &node.mixer {
        Mixer::Space(Space::Line { stops, .. }) => sink.list(stops),
        Mixer::Space(Space::Plane(plane)) => plane
            .points
            .iter()
            .for_each(|point| sink.put(&point.to_array())),
        Mixer::Choice(choice) => sink.put(&(choice.word.0, choice.fade)),
        _ => {}
    }
    node.children
        .iter()
        .for_each(|child| write_node(child, sink));
}
