//! Rewriting a save for definitions that have changed since it was made.

use super::{Facts, Index, sample};
use crate::bytes::Sink;
use crate::error::Result;
use crate::graph::{Outline, Translation};
use crate::instances::{Instance, Instances, Mount};
use crate::time::Ticks;
use bytemuck::{bytes_of, cast_slice};
use std::collections::BTreeMap;
use std::fmt;

/// Something in a save that the present definitions lack; see
/// [`Stage::restore_by_name`](crate::Stage::restore_by_name).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dropped {
    /// What was dropped, by its sort and its name, such as `state "limp"`.
    pub what: String,
    /// The instances that had it. If a whole kind was dropped, these instances no longer exist.
    pub instances: Vec<Instance>,
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, in {} instances", self.what, self.instances.len())
    }
}

/// Rewrites the `body` of a save for the present definitions of `instances`. Returns the new body,
/// and the things that had to be dropped.
pub(crate) fn translate(body: &[u8], instances: &Instances) -> Result<(Vec<u8>, Vec<Dropped>)> {
    let mut index = Index::of(body)?;
    index.match_kinds(instances);
    index.match_by_names(body, instances)?;
    let outlines = |saved: &super::SavedKind| {
        let definition = saved.kind.map(|kind| &*instances.definition(kind).0);
        Ok((
            saved.outline(body)?,
            definition.map(|it| (it, Outline::of(&it.graph, it.sockets.names()))),
        ))
    };
    let outlines = index
        .kinds
        .iter()
        .map(outlines)
        .collect::<Result<Vec<_>>>()?;
    let translations: Vec<_> = (outlines.iter())
        .map(|(old, new)| {
            new.as_ref()
                .map(|(definition, new)| Translation::new(old, new, &definition.graph))
        })
        .collect();

    let (mut into, mut memory, mut dropped) =
        (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    let mut lose = |instance, what| {
        let owners = dropped.entry(what).or_default();
        owners.extend((owners.last() != Some(&instance)).then_some(instance));
    };
    index.timeline.save(&mut into);
    into.put(&index.next_generation);
    into.count(translations.iter().flatten().count());
    for ((saved, (old, new)), translation) in index.kinds.iter().zip(&outlines).zip(&translations) {
        let Some(((definition, _), translation)) = new.as_ref().zip(translation.as_ref()) else {
            let what = format!("the kind with {}", sample(old));
            (index
                .pages_of(saved)
                .flat_map(|(page, _)| index.entries_in(body, page)))
            .for_each(|entry| lose(entry.instance(), what.clone()));
            continue;
        };
        super::write_kind(&mut into, definition, saved.pages.len());
        for (number, page) in index.pages_of(saved) {
            into.put(&([number, page.len], page.live));
            for mut entry in index.entries_in(body, number) {
                let instance = entry.instance();
                let lose = &mut |what| lose(instance, what);
                let parent = entry
                    .facts
                    .parent()
                    .filter(|slot| index.entry(body, *slot).is_some());
                let owner = parent
                    .and_then(|slot| index.page(slot.page()))
                    .map(|page| page.owner);
                match (
                    owner.and_then(|owner| Some((owner, translations[owner].as_ref()?))),
                    Mount::from_bits(entry.facts.mount),
                ) {
                    (None, _) => {
                        entry.facts = Facts::new(
                            entry.facts.deadline,
                            entry.facts.position,
                            entry.facts.scale,
                            None,
                            Mount::Free.to_bits(),
                        )
                    }
                    (Some((owner, parent)), Mount::Socket(socket)) => {
                        let place = parent.sockets.get(usize::from(socket)).copied();
                        if place == Some(None) {
                            lose(format!(
                                "socket {:?}",
                                outlines[owner].0.sockets[usize::from(socket)]
                            ));
                        }
                        entry.facts.mount = place
                            .flatten()
                            .map_or(Mount::Origin, Mount::Socket)
                            .to_bits();
                    }
                    _ => {}
                }
                let mut record = entry.align(&mut memory).to_vec();
                if saved.logic != definition.signature.logic {
                    record = translation.record(&record, index.timeline.now, lose)?;
                    // The new record implies nothing of the last step, and must be looked at in the
                    // next.
                    entry.details.has_root_motion = 1;
                    entry.facts.deadline = Ticks::MIN;
                }
                [
                    bytes_of(&entry.facts),
                    bytes_of(&entry.details),
                    cast_slice(&record),
                ]
                .into_iter()
                .for_each(|bytes| into.bytes(bytes));
            }
        }
        into.bytes(&body[saved.free.clone()]);
    }
    into.bytes(&body[index.events.clone()]);
    Ok((
        into,
        dropped
            .into_iter()
            .map(|(what, instances)| Dropped { what, instances })
            .collect(),
    ))
}
