//! Saving and restoring a single instance.

use super::Stage;
use crate::bytes::{Content, Reader, Sink};
use crate::error::{Error, ErrorKind, Result};
use crate::instances::Instance;
use crate::save::Facts;
use crate::time::{Ticks, check_saved_clock};
use bytemuck::{cast_slice, cast_slice_mut};

impl Stage {
    /// Replaces the contents of `into` with the logic, the position and the scale of one instance,
    /// for [`Self::restore_instance`].
    pub fn save_instance(&self, instance: Instance, into: &mut Vec<u8>) -> Result<()> {
        let slot = self.instances.find(instance)?;
        let segment = self.logic.segment(slot);
        let (page, facts) = (segment.page(slot.page()), self.facts(&segment, slot));
        Content::Instance.seal(into, |into| {
            into.put(&(
                page.definition.0.signature.logic,
                [self.logic.timeline.now, facts.deadline],
            ));
            into.put(&(facts.position, facts.scale));
            // Most words are zero, so each run of eight has a byte that says which are not.
            for words in cast_slice::<_, u32>(page.memory(slot.lane())).chunks(8) {
                into.put(
                    &words
                        .iter()
                        .rev()
                        .fold(0_u8, |bits, word| bits << 1 | u8::from(*word != 0)),
                );
                words
                    .iter()
                    .filter(|word| **word != 0)
                    .for_each(|word| into.put(word));
            }
        });
        Ok(())
    }

    /// Gives `instance` the state that [`Self::save_instance`] wrote. The save may be of any
    /// instance with the same definition, on any stage. The instance continues from that state with
    /// the next step, even if the two stages' clocks differ. It keeps its attachment. No events are
    /// fired, so query which windows are open and which actions run.
    pub fn restore_instance(&mut self, instance: Instance, saved: &[u8]) -> Result<()> {
        let (slot, now) = (self.instances.find(instance)?, self.logic.timeline.now);
        let (time, mut facts) = self.read_instance(self.instances.kind_of(slot), saved)?;
        let (graph, mut memory) = (
            &self
                .instances
                .definition(self.instances.kind_of(slot))
                .0
                .graph,
            std::mem::take(&mut self.saved.record),
        );
        graph.record_mut(&mut memory).shift(now - time);
        if ![Ticks::MIN, Ticks::MAX].contains(&facts.deadline) {
            facts.deadline = facts.deadline.saturating_add(now - time);
        }
        let outcome = graph.check_record(&memory, now);
        if outcome.is_ok() {
            let activity = self.logic.restore(
                slot,
                cast_slice(&memory),
                facts.deadline,
                Some(self.logic.root_motion(slot)),
            );
            self.note_activity(slot, activity);
            self.visibility.set_position(slot, facts.position.into());
            self.visibility.edit(&self.instances, slot, |placement| {
                placement.scale = facts.scale
            });
        }
        self.saved.record = memory;
        outcome
    }

    /// Checks the save of one instance of `kind`, and leaves its record in `self.saved`. Returns
    /// the time of the save and the instance's facts.
    pub(super) fn read_instance(&mut self, kind: usize, saved: &[u8]) -> Result<(Ticks, Facts)> {
        let (mut reader, definition) = (
            Reader::new(Content::Instance.open(saved)?),
            &self.instances.definition(kind).0,
        );
        let ((logic, [time, deadline]), (position, scale)): ((u64, [Ticks; 2]), _) =
            reader.get()?;
        if logic != definition.signature.logic {
            return Err(Error::new(
                ErrorKind::NotFound,
                "the save is of an instance of another definition",
            ));
        }
        let (facts, memory) = (
            Facts::new(deadline, position, scale, None, 0),
            &mut self.saved.record,
        );
        memory.clear();
        memory.resize(definition.graph.record_len(), 0);
        for words in cast_slice_mut::<_, u32>(memory).chunks_mut(8) {
            let bits: u8 = reader.get()?;
            for (_, word) in words
                .iter_mut()
                .enumerate()
                .filter(|(at, _)| bits >> at & 1 == 1)
            {
                *word = reader.get()?;
            }
        }
        reader.finish()?;
        check_saved_clock(time)?;
        facts.check()?;
        definition.graph.check_record(memory, time)?;
        Ok((time, facts))
    }
}
