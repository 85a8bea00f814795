//! Finding the first difference between two saves.

use super::{Entry, Index};
use crate::bytes::{Content, Digest};
use crate::error::Result;
use crate::instances::{Mount, Slot};
use crate::time;
use std::fmt::{self, Debug};

/// The first thing in which two saves differ; see [`first_difference`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The [index](crate::Instance::index) of the instance, or `None` for the stage as a whole.
    pub instance: Option<usize>,
    /// What differs, such as `parameter "speed"` or `state of layer "base"`.
    pub field: String,
    /// The field's value in the first save, as text.
    pub first: String,
    /// Its value in the second save.
    pub second: String,
}

impl Difference {
    /// The difference between two `values` of `field`, or `None` if their debug text is the same.
    pub(crate) fn between(
        slot: Option<Slot>,
        field: &str,
        values: [impl Debug; 2],
    ) -> Option<Self> {
        let [first, second] = values.map(|value| format!("{value:?}"));
        (first != second).then(|| Self {
            instance: slot.map(Slot::index),
            field: field.into(),
            first,
            second,
        })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instance
            .iter()
            .try_for_each(|index| write!(f, "instance {index}: "))?;
        write!(
            f,
            "{} is {} in the first save, and {} in the second",
            self.field, self.first, self.second
        )
    }
}

/// Compares two [saves](crate::Stage::save) in everything that a [digest](crate::Stage::digest)
/// covers, and returns the first difference, taking instances in the order of their indices. This
/// needs no definitions, since a save holds their names.
///
/// ```
/// # let robot = animstage::Definition::load("examples/robot.toml")?;
/// # let mut stage = animstage::Stage::new();
/// # let kind = stage.add_kind(&robot, 1)?;
/// # let instance = stage.spawn(kind, [0.0; 3])?;
/// let (mut before, mut after) = (Vec::new(), Vec::new());
/// stage.save(&mut before);
/// stage.set(instance, robot.parameter("speed")?, 2.5)?;
/// stage.save(&mut after);
/// let difference = animstage::first_difference(&before, &after)?.unwrap();
/// assert_eq!(difference.field, r#"parameter "speed""#);
/// # Ok::<(), animstage::Error>(())
/// ```
pub fn first_difference(first: &[u8], second: &[u8]) -> Result<Option<Difference>> {
    compare_stages([Content::Stage.open(first)?, Content::Stage.open(second)?])
}

pub(crate) fn compare_stages(bodies: [&[u8]; 2]) -> Result<Option<Difference>> {
    let indices = [Index::of(bodies[0])?, Index::of(bodies[1])?];
    let both = indices.each_ref();
    let clock = Difference::between(
        None,
        "the clock",
        both.map(|it| time::seconds(it.timeline.now)),
    )
    .or_else(|| {
        Difference::between(
            None,
            "the hash of the last step and of the part of a tick",
            both.map(|it| Digest::of(|sink| it.timeline.save(sink))),
        )
    });
    if clock.is_some() {
        return Ok(clock);
    }
    let mut slots: Vec<_> = indices.iter().flat_map(Index::slots).collect();
    slots.sort_unstable();
    slots.dedup();
    for slot in slots {
        let difference = match [0, 1].map(|side| indices[side].entry(bodies[side], slot)) {
            [Some(first), Some(second)] => compare_instances(both, bodies[0], [first, second])?,
            entries => {
                Difference::between(Some(slot), "its existence", entries.map(|it| it.is_some()))
            }
        };
        if difference.is_some() {
            return Ok(difference);
        }
    }
    let waiting = |side: usize| {
        indices[side]
            .events(bodies[side])
            .map(|it| (it.instance.index(), it.kind))
            .collect::<Vec<_>>()
    };
    Ok(Difference::between(
        None,
        "the list of events that wait for the next step",
        [0, 1].map(waiting),
    ))
}

fn compare_instances(
    indices: [&Index; 2],
    first_body: &[u8],
    entries: [Entry; 2],
) -> Result<Option<Difference>> {
    let (slot, facts) = (entries[0].slot, entries.map(|entry| entry.facts));
    let kinds = indices.map(|index| index.kind_of(slot));
    if kinds[0].logic != kinds[1].logic || entries[0].record.len() != entries[1].record.len() {
        return Ok(Difference::between(
            Some(slot),
            "the hash of its definition",
            [0, 1].map(|side| (kinds[side].logic, entries[side].record.len())),
        ));
    }
    let slot = Some(slot);
    let mut difference = None;
    if entries[0].record != entries[1].record {
        let outline = kinds[0].outline(first_body)?;
        let [first, second] = entries.map(|entry| outline.fields(entry.align(&mut Vec::new())));
        let unequal = first
            .into_iter()
            .zip(second)
            .find(|(first, second)| first != second);
        difference = unequal.map(|((field, first), (_, second))| Difference {
            instance: slot.map(Slot::index),
            field,
            first,
            second,
        });
    } else if bytemuck::bytes_of(&facts[0]) == bytemuck::bytes_of(&facts[1]) {
        return Ok(None);
    }
    Ok(
        Difference::between(slot, "its position", facts.map(|it| it.position))
            .or_else(|| Difference::between(slot, "its scale", facts.map(|it| it.scale)))
            .or_else(|| {
                Difference::between(
                    slot,
                    "its parent",
                    facts.map(|it| {
                        it.parent()
                            .map(|parent| (parent.index(), Mount::from_bits(it.mount)))
                    }),
                )
            })
            .or(difference)
            .or_else(|| Difference::between(slot, "its timer", facts.map(|it| it.deadline))),
    )
}
