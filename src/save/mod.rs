//! The format of saves, and all that can be done with a save without a stage. `docs/formats.md`
//! lays the format out.

mod difference;
mod index;
mod matching;
mod translate;

pub(crate) use difference::compare_stages;
pub use difference::{Difference, first_difference};
pub(crate) use index::{Index, SavedKind};
pub(crate) use matching::sample;
pub use translate::Dropped;
pub(crate) use translate::translate;

use crate::asset::RootMotion;
use crate::bytes::{Sink, intact};
use crate::definition::DefinitionData;
use crate::error::Result;
use crate::instances::{Instance, Slot};
use crate::time::Ticks;
use bytemuck::{Pod, Zeroable};

const NO_PARENT: u32 = u32::MAX;

/// Writes what comes before a kind's `pages`.
pub(crate) fn write_kind(into: &mut Vec<u8>, definition: &DefinitionData, pages: usize) {
    let signature = &definition.signature;
    into.put(&[signature.logic, signature.look]);
    into.blob(&signature.outline);
    into.put(&[definition.graph.record_len(), pages]);
}

/// The logic of an instance that is not in its record.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Facts {
    /// When the instance's record must next be advanced.
    pub(crate) deadline: Ticks,
    pub(crate) position: [f32; 3],
    pub(crate) scale: f32,
    parent: u32,
    /// The bits of a [`Mount`](crate::instances::Mount).
    pub(crate) mount: u16,
    padding: u16,
}

/// The rest of what is saved of an instance. Digests leave it out, so two peers may differ in it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Details {
    pub(crate) root_motion: [f32; 4],
    pub(crate) generation: u32,
    pub(crate) bias: f32,
    pub(crate) significance: f32,
    pub(crate) forced_tier: u8,
    pub(crate) hidden: u8,
    pub(crate) exempt: u8,
    /// Zero if `root_motion` is unused, because the record implies the last step's root motion.
    pub(crate) has_root_motion: u8,
}

/// The bytes before each record.
const ENTRY_BYTES: usize = size_of::<Facts>() + size_of::<Details>();

/// One instance of a save.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) slot: Slot,
    pub(crate) facts: Facts,
    pub(crate) details: Details,
    pub(crate) record: &'a [u8],
}

impl Facts {
    #[inline]
    pub(crate) fn new(
        deadline: Ticks,
        position: [f32; 3],
        scale: f32,
        parent: Option<Slot>,
        mount: u16,
    ) -> Self {
        Self {
            deadline,
            position,
            scale,
            parent: parent.map_or(NO_PARENT, |slot| slot.0),
            mount,
            padding: 0,
        }
    }

    #[inline]
    pub(crate) fn parent(&self) -> Option<Slot> {
        (self.parent != NO_PARENT).then_some(Slot(self.parent))
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        let is_placed =
            self.position.iter().all(|it| it.abs() <= 1e15) && (1e-9..=1e9).contains(&self.scale);
        intact(is_placed, "a position or a scale is out of range")
    }
}

impl Entry<'_> {
    pub(crate) fn instance(&self) -> Instance {
        Instance {
            slot: self.slot,
            generation: self.details.generation,
        }
    }

    pub(crate) fn root_motion(&self) -> Option<RootMotion> {
        let [x, y, z, yaw] = self.details.root_motion;
        (self.details.has_root_motion != 0).then_some(RootMotion {
            translation: [x, y, z],
            yaw,
        })
    }

    /// Copies the record into `memory`, where it is aligned, and returns the copy.
    #[inline]
    pub(crate) fn align<'m>(&self, memory: &'m mut Vec<u64>) -> &'m [u64] {
        memory.resize(self.record.len() / size_of::<u64>(), 0);
        bytemuck::cast_slice_mut(memory).copy_from_slice(self.record);
        memory
    }

    #[inline]
    fn check(&self) -> Result<()> {
        let Details {
            generation,
            bias,
            significance,
            root_motion,
            ..
        } = self.details;
        let is_whole = generation != 0
            && (0.0..=1e9).contains(&bias)
            && significance.abs() <= 1e9
            && root_motion.iter().all(|it| !it.is_nan());
        intact(
            is_whole,
            "an instance's handle or significance is out of range",
        )?;
        self.facts.check()
    }
}
