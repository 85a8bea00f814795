//! The values that several tables have in common, and the order in which entries are added.

use super::{Fields, Node};
use crate::asset::Clip;
use crate::error::Result;
use crate::graph::{Easing, Motion, Parameter, ParameterValue, Reference};
use crate::{DefinitionBuilder, Model, limits, names};
use std::collections::HashMap;

/// Orders the `entries` of a table as in the file, but puts each entry after the entries that it
/// names. `uses` gives the names in an entry.
pub(super) fn in_order_of_use<'a>(
    what: &str,
    entries: &[Node<'a>],
    uses: impl Fn(Node<'a>) -> Result<Vec<Node<'a>>>,
) -> Result<Vec<Node<'a>>> {
    let (mut ordered, mut is_listed) = (Vec::new(), vec![false; entries.len()]);
    let indices: HashMap<_, _> = entries.iter().map(|entry| entry.key).zip(0..).collect();
    for first in 0..entries.len() {
        // The stack of a depth-first search: each entry, with the names that it still waits for.
        let mut path = Vec::new();
        if !is_listed[first] {
            path.push((first, uses(entries[first])?.into_iter()));
        }
        while let Some((entry, waiting)) = path.last_mut() {
            let Some(name) = waiting.next() else {
                is_listed[*entry] = true;
                ordered.push(entries[*entry]);
                path.pop();
                continue;
            };
            let used = name.named(|name| match indices.get(name) {
                Some(index) => Ok(*index),
                // The scan suggests the nearest name.
                None => names::find(what, name, entries.iter().map(|entry| entry.key)),
            })?;
            if let Some(start) = path.iter().position(|(entry, _)| *entry == used) {
                let cycle = path[start..].iter().map(|(entry, _)| *entry).chain([used]);
                let cycle: Vec<_> = cycle
                    .map(|entry| format!("{:?}", entries[entry].key))
                    .collect();
                return Err(name.error(format_args!(
                    "these {what}s are within each other: {}",
                    cycle.join(", ")
                )));
            }
            if !is_listed[used] {
                name.at(limits::check(
                    &format!("levels of nested {what}s"),
                    path.len(),
                    limits::NESTING,
                ))?;
                path.push((used, uses(entries[used])?.into_iter()));
            }
        }
    }
    Ok(ordered)
}

/// The motion that the key `clip` or `blend` names, if either is given.
pub(super) fn motion(builder: &DefinitionBuilder, fields: &Fields) -> Result<Option<Motion>> {
    Ok(match fields.one_of(&["clip", "blend"])? {
        Some(("clip", node)) => Some(clip(builder.model(), node)?.into()),
        Some((_, node)) => Some(node.named(|name| builder.blend(name))?.into()),
        None => None,
    })
}

pub(super) fn easing(node: Node) -> Result<Easing> {
    Ok(match node.keyword(&["linear", "in", "out", "in_out"])? {
        "in" => Easing::In,
        "out" => Easing::Out,
        "in_out" => Easing::InOut,
        _ => Easing::Linear,
    })
}

/// The clip that `node` names or numbers.
pub(crate) fn clip(model: &Model, node: Node) -> Result<Clip> {
    let clips = &model.0.clips;
    Ok(Clip(clips.key(node.index("clip", clips.names())?)))
}

pub(super) fn parameter<T: ParameterValue>(
    builder: &DefinitionBuilder,
    node: Node,
) -> Result<Parameter<T>> {
    node.named(|name| builder.parameter(name))
}

/// Reads a reference pose: `"first_frame"`, `"rest"`, or a clip and a time.
pub(super) fn reference(model: &Model, node: Node) -> Result<Reference> {
    Ok(if node.is_table() {
        let fields = node.fields(&["clip", "time"])?;
        let seconds = fields.read("time", Node::number)?.unwrap_or(0.0);
        Reference::Clip(clip(model, fields.need("clip")?)?, seconds)
    } else if node.flag().is_err() && node.keyword(&["first_frame", "rest"])? == "rest" {
        Reference::Rest
    } else {
        Reference::FirstFrame
    })
}

/// Reads a duration in seconds.
pub(super) fn seconds(node: Node) -> Result<f32> {
    node.within(0.0, limits::SECONDS as f32)
}
