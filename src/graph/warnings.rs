//! Finding the parts of a graph that can never play.

use super::{Graph, NONE};

impl Graph {
    /// For each state, whether transitions can lead from the layer's default state to that state or
    /// to a state within it.
    pub(super) fn reachable(&self) -> Vec<bool> {
        let states = &self.states.items;
        let (mut is_reached, mut is_entered) =
            (vec![false; states.len()], vec![false; states.len()]);
        let mut waiting: Vec<u16> = Vec::new();
        for layer in self
            .layers
            .items
            .iter()
            .filter(|layer| layer.default_state != NONE)
        {
            waiting.extend(
                layer
                    .from_any_state
                    .iter()
                    .map(|it| it.to)
                    .chain([layer.default_state]),
            );
        }
        while let Some(state) = waiting.pop() {
            if std::mem::replace(&mut is_entered[usize::from(state)], true) {
                continue;
            }
            if let Some(machine) = &states[usize::from(state)].machine {
                waiting.extend(
                    machine
                        .entries
                        .iter()
                        .map(|it| it.to)
                        .chain([machine.default_state]),
                );
            }
            for active in self.path(state).into_iter().map(usize::from) {
                if !std::mem::replace(&mut is_reached[active], true) {
                    waiting.extend(states[active].transitions.iter().map(|it| it.to));
                }
            }
        }
        is_reached
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let unreached = self
            .states
            .names()
            .zip(self.reachable())
            .filter(|(_, is_reached)| !is_reached);
        let states = unreached.map(|(name, _)| {
            format!("no transition reaches state {name:?}; only the host can play it")
        });
        let missing = self
            .operations()
            .filter(|operation| operation.code.is_none());
        let operations = missing.map(|it| {
            format!(
                "operation {:?} does nothing until the host gives it code",
                it.name
            )
        });
        states.chain(operations).collect()
    }
}
