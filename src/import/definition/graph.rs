//! The tables that make the graph: `parameters`, `mirror` and `layers` here, and the others by
//! their modules.

use super::values::{parameter, reference};
use super::{Fields, Node, actions, blends, constraints, states};
use crate::error::Result;
use crate::graph::{LayerSettings, Trigger};
use crate::{DefinitionBuilder, Transform};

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
