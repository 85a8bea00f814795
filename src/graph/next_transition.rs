//! Finding the transition that a layer takes next.

use super::Graph;
use super::clock::NEVER;
use super::record::Record;
use super::transition::{Interruption, TransitionData};
use crate::time::{Ticks, wrap};

impl Record<'_> {
    /// The transition to take at `now`, or else the time of the next exit whose conditions hold.
    /// `last_move` is how far the layer moved in the tick that just ended.
    pub(super) fn next_transition<'g>(
        &self,
        graph: &'g Graph,
        layer: usize,
        now: Ticks,
        last_move: Ticks,
    ) -> Result<&'g TransitionData, Ticks> {
        let (current, interruption) = (self.current(layer), self.faders[layer].interruption);
        let path = graph.path(current.state);
        // A motion that the host plays directly is outside the machine until it names a state.
        let (state, machines) = path.split_last().ok_or(NEVER)?;
        if interruption == Interruption::Never as u8 {
            return Err(NEVER);
        }
        let open_windows = self.open_windows();
        let holds =
            |transition: &&TransitionData| transition.conditions_hold(self.words, open_windows);
        let leaves = |transition: &&TransitionData| {
            !path.contains(&transition.to) || transition.triggers().next().is_some()
        };
        let of = |state: &u16| &graph.states.items[usize::from(*state)].transitions;
        let outer = (std::iter::once(&graph.layers.items[layer].from_any_state)
            .chain(machines.iter().map(of)))
        .flat_map(|transitions| transitions.iter().filter(holds).take_while(leaves));
        let own = of(state)
            .iter()
            .filter(|_| interruption == Interruption::Always as u8);
        let mut next_exit = NEVER;
        for transition in outer.chain(own.filter(holds)) {
            let Some(exit) = transition.exit else {
                return Ok(transition);
            };
            let clock = self.clock(&current);
            let mark = clock.position_at(exit);
            let due = if clock.looping {
                let past = (clock.at(now) - mark) * last_move.signum();
                wrap(past, clock.length) < last_move.abs()
            } else {
                clock.has_reached(mark, now)
            };
            if due {
                return Ok(transition);
            }
            next_exit = next_exit.min(clock.next_crossing(mark, now));
        }
        Err(next_exit)
    }
}
