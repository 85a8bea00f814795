//! The tables that make the graph: `parameters`, `mirror` and `layers` here, and the others by their modules.

use super::{Fields, Node, actions, blends, constraints, states};
use crate::asset::Clip;
use crate::error::Result;
use crate::graph::{Easing, LayerSettings, Motion, Parameter, ParameterValue, Reference, Trigger};
use crate::{DefinitionBuilder, Model, Transform, limits, names};

pub(super) fn read(top: &Fields, builder: &mut DefinitionBuilder) -> Result<()> {
    for node in top.entries("parameters")? {
        add_parameter(builder, node)?;
    }
    top.read("mirror", |node| mirror(builder, node))?;
    blends::read(top, builder)?;
    for node in top.entries("layers")? {
        add_layer(builder, node)?;
    }
    states::read(top, builder)?;
    actions::read(top, builder)?;
    constraints::read(top, builder)
}

/// Orders the `entries` of a table as in the file, but puts each entry after the entries that it
/// names. `uses` gives the names in an entry.
pub(super) fn in_order_of_use<'a>(
    what: &str,
    entries: &[Node<'a>],
    uses: impl Fn(Node<'a>) -> Result<Vec<Node<'a>>>,
) -> Result<Vec<Node<'a>>> {
    let (mut ordered, mut is_listed) = (Vec::new(), vec![false; entries.len()]);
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
            let used =
                name.named(|name| names::find(what, name, entries.iter().map(|entry| entry.key)))?;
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

fn add_parameter(builder: &mut DefinitionBuilder, node: Node) -> Result<()> {
    let (sort, default) = if node.is_table() {
        let fields = node.fields(&["type", "default"])?;
        (fields.need("type")?, fields.get("default"))
    } else {
        (node, None)
    };
    if !sort.is_text() {
        let cause =
            "a parameter is a type, such as \"float\", or { type = \"float\", default = 1 }";
        return Err(sort.error(cause));
    }
    let mut sort = sort;
    sort.key = "type";
    let name = node.key;
    let flag = || default.map_or(Ok(false), Node::flag);
    node.at(
        match sort.keyword(&["float", "int", "bool", "trigger", "vector", "transform"])? {
            "float" => builder
                .add_parameter(name, default.map_or(Ok(0.0), Node::number)?)
                .map(drop),
            "int" => builder
                .add_parameter(name, default.map_or(Ok(0_i32), Node::whole)?)
                .map(drop),
            "bool" => builder.add_parameter(name, flag()?).map(drop),
            "trigger" => builder.add_parameter(name, Trigger(flag()?)).map(drop),
            "vector" => builder
                .add_parameter(name, default.map_or(Ok([0.0; 3]), Node::numbers)?)
                .map(drop),
            _ => {
                let read = |node: Node| {
                    node.fields(&["translation", "rotation", "scale"])?
                        .transform()
                };
                builder
                    .add_parameter(name, default.map_or(Ok(Transform::IDENTITY), read)?)
                    .map(drop)
            }
        },
    )
}

fn mirror(builder: &mut DefinitionBuilder, node: Node) -> Result<()> {
    let (fields, model) = (node.fields(&["axis", "pairs"])?, builder.model().clone());
    fields.read("axis", |axis| {
        axis.at(builder.mirror_axis(axis.direction()?))
    })?;
    for pair in fields.entries("pairs")? {
        pair.at(builder.mirror_pair(pair.at(model.joint(pair.key))?, pair.joint(model.joints())?))?;
    }
    Ok(())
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

fn add_layer(builder: &mut DefinitionBuilder, node: Node) -> Result<()> {
    let (fields, model) = (
        node.fields(&["additive", "mask", "weight", "actions"])?,
        builder.model(),
    );
    let mut settings = LayerSettings::default();
    if let Some(additive) = fields.get("additive").filter(|node| !node.is_false()) {
        settings = settings.additive(reference(model, additive)?);
    }
    for branch in fields.entries("mask")? {
        settings = settings.mask(
            branch.at(model.joint(branch.key))?,
            branch.within(0.0, 1.0)?,
        );
    }
    if let Some(weight) = fields.get("weight") {
        settings = settings.weight(parameter(builder, weight)?);
    }
    // The base layer exists already, so the file can only allow actions on it.
    let layer = node.at(
        match node.key == "base" && fields.get("actions").is_some() && node.entries()?.len() == 1 {
            true => builder.layer(node.key),
            false => builder.add_layer(node.key, settings),
        },
    )?;
    if fields.flag("actions", false)? {
        node.at(builder.allow_actions(layer))?;
    }
    Ok(())
}
