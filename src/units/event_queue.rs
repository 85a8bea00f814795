//! The queue of what is due to happen to units, in the order of time.

use super::definition::Stock;
use super::handle::Unit;
use super::input::UnitEvent;
use crate::bytes::variants;
use crate::instances::Sizing;
use std::cmp::Ordering;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug)]
pub(super) enum Task {
    /// One of the simulation's events. Here a shot's weapon is numbered among all weapons of the
    /// file, not within a module.
    Event(UnitEvent),
    WindUp {
        weapon: u8,
        shot: u32,
    },
    StandDown {
        shot: u32,
    },
    DeathStage(u8),
    Cue(Stock),
}

variants!(Task { 0 => Event(event), 1 => WindUp { weapon, shot }, 2 => StandDown { shot }, 3 => DeathStage(stage), 4 => Cue(stock) });
variants!(UnitEvent { 0 => Fired(weapon), 1 => Died, 2 => Damaged(fraction), 3 => Started(state), 4 => Stopped, 5 => Grew(stage) });
variants!(Stock { 0 => Damaged, 1 => Started, 2 => Stopped, 3 => Died, 4 => Done, 5 => Built, 6 => Planted, 7 => Mature });

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) tick: f64,
    pub(super) sequence: u64,
    pub(super) unit: Unit,
    pub(super) task: Task,
}

impl Ord for Entry {
    /// The order is reversed, so that the max-heap gives the earliest entry first.
    fn cmp(&self, other: &Self) -> Ordering {
        other
            .tick
            .total_cmp(&self.tick)
            .then(other.sequence.cmp(&self.sequence))
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.sequence == other.sequence
    }
}

impl Eq for Entry {}

#[derive(Debug, Default)]
pub(super) struct EventQueue {
    pub(super) entries: BinaryHeap<Entry>,
    pub(super) added: u64,
}

impl EventQueue {
    pub(super) fn add(&mut self, tick: f64, unit: Unit, task: Task) {
        self.added += 1;
        self.entries.push(Entry {
            tick,
            sequence: self.added,
            unit,
            task,
        });
    }

    /// Makes room for `entries` in all.
    pub(super) fn reserve(&mut self, entries: usize, sizing: &mut Sizing) {
        if let Some(capacity) = sizing.resize(self.capacity(), entries, size_of::<Entry>()) {
            self.entries
                .reserve_exact(capacity.saturating_sub(self.entries.len()));
            self.entries.shrink_to(capacity);
        }
    }

    pub(super) fn capacity(&self) -> usize {
        self.entries.capacity()
    }

    pub(super) fn take_until(&mut self, tick: f64) -> Option<Entry> {
        self.entries.peek().filter(|entry| entry.tick <= tick)?;
        self.entries.pop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Instance;

    #[test]
    fn tasks_come_due_by_tick_and_then_in_the_order_given() {
        let (mut queue, unit) = (EventQueue::default(), Unit(Instance::from_bits(1 << 32)));
        for (stage, tick) in (0..).zip([3.0, 1.0, 2.0, 1.0, 2.5]) {
            queue.add(tick, unit, Task::DeathStage(stage));
        }
        let mut take_until = |tick| -> Vec<_> {
            let due = std::iter::from_fn(|| queue.take_until(tick));
            due.map(|entry| entry.sequence).collect()
        };
        assert_eq!(take_until(0.5), [0; 0]);
        assert_eq!(take_until(2.0), [2, 4, 3]);
        assert_eq!(take_until(9.0), [5, 1]);
    }
}
