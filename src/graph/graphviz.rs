//! Drawing a graph in Graphviz's DOT language.

use super::describe::Origin;
use super::tree::Node;
use super::{Graph, Motion, NONE};

/// Joins `lines` into a DOT label, escaping all markup.
fn label(lines: &[&str]) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        '&' => "&amp;".into(),
        _ if letter.is_control() => " ".into(),
        _ => letter.into(),
    };
    let lines = lines.iter().filter(|line| !line.is_empty());
    let lines: Vec<String> = lines
        .map(|line| line.chars().map(escape).collect())
        .collect();
    format!("label=\"{}\"", lines.join("\\n"))
}

impl Graph {
    pub(crate) fn to_graphviz(&self) -> String {
        let mut lines = vec![
            "digraph definition {".to_owned(),
            "compound=true; node [shape=box, style=rounded];".into(),
        ];
        let is_reached = self.reachable();
        for (layer, data) in self.layers.items.iter().enumerate() {
            lines.push(format!(
                "subgraph cluster_layer{layer} {{ {};",
                label(&[self.layers.name_at(layer)])
            ));
            if data.default_state != NONE {
                lines.push(format!(
                    "start{layer} [shape=point]; start{layer} -> state{};",
                    data.default_state
                ));
            }
            if !data.from_any_state.is_empty() {
                lines.push(format!(
                    "any{layer} [shape=plaintext, label=\"any state\"];"
                ));
            }
            self.draw_states(layer, NONE, &is_reached, &mut lines);
            lines.push("}".into());
        }
        for (origin, transition) in self.all_transitions() {
            let from = match origin {
                Origin::AnyState => {
                    format!("any{}", self.states.items[usize::from(transition.to)].layer)
                }
                Origin::State(state) | Origin::Entry(state) => format!("state{state}"),
            };
            let text = label(&[&self.condition_text(transition)]);
            let border = match origin {
                Origin::State(state)
                    if self.states.items[state].machine.is_some()
                        && !self.path(transition.to).contains(&(state as u16)) =>
                {
                    format!(", ltail=cluster_state{state}")
                }
                _ => String::new(),
            };
            lines.push(format!(
                "{from} -> state{} [{text}{border}];",
                transition.to
            ));
        }
        self.draw_blends(&mut lines);
        self.draw_actions(&mut lines);
        lines.join("\n") + "\n}\n"
    }

    /// Draws the states of `layer` that are directly within `parent`. A machine's own node is its
    /// entry.
    fn draw_states(&self, layer: usize, parent: u16, is_reached: &[bool], lines: &mut Vec<String>) {
        let states = self.states.items.iter().enumerate();
        for (at, state) in
            states.filter(|(_, state)| state.layer == layer && state.parent == parent)
        {
            let (name, color) = (
                self.states.name_at(at),
                if is_reached[at] { "black" } else { "red" },
            );
            let Some(machine) = &state.machine else {
                let motion = Some(self.motion_name(self.motion(state.playable)))
                    .filter(|motion| *motion != name);
                let motion = motion
                    .filter(|it| !it.is_empty())
                    .map(|motion| format!("({motion})"));
                lines.push(format!(
                    "state{at} [{}, color={color}];",
                    label(&[name, &motion.unwrap_or_default()])
                ));
                continue;
            };
            lines.push(format!(
                "subgraph cluster_state{at} {{ {}; color={color}; style=rounded;",
                label(&[name])
            ));
            lines.push(format!(
                "state{at} [shape=point]; state{at} -> state{};",
                machine.default_state
            ));
            self.draw_states(layer, at as u16, is_reached, lines);
            lines.push("}".into());
        }
    }

    fn draw_blends(&self, lines: &mut Vec<String>) {
        for (at, blend) in self.blends.items.iter().enumerate() {
            lines.push(format!(
                "blend{at} [shape=ellipse, {}];",
                label(&[self.blends.name_at(at)])
            ));
            let children = &self.playables[usize::from(blend.playable)]
                .tree
                .root
                .children;
            for (number, Node { motion, .. }) in children.iter().enumerate() {
                lines.push(match motion {
                    Motion::Blend(child) => format!(
                        "blend{at} -> blend{};",
                        self.blends.resolve(child.0).unwrap_or(at)
                    ),
                    _ => format!(
                        "clip{at}_{number} [shape=plaintext, {}]; blend{at} -> clip{at}_{number};",
                        label(&[self.motion_name(*motion)])
                    ),
                });
            }
        }
    }

    fn draw_actions(&self, lines: &mut Vec<String>) {
        for (at, action) in self.actions.items.iter().enumerate() {
            lines.push(format!(
                "subgraph cluster_action{at} {{ {}; style=dashed;",
                label(&["action", self.actions.name_at(at)])
            ));
            for (number, section) in action.sections.items.iter().enumerate() {
                lines.push(format!(
                    "section{at}_{number} [{}];",
                    label(&[action.sections.name_at(number)])
                ));
                if section.next != NONE {
                    lines.push(format!(
                        "section{at}_{number} -> section{at}_{};",
                        section.next
                    ));
                }
            }
            lines.push("}".into());
        }
    }
}
