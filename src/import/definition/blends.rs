//! The table `blends`.

use super::values::{in_order_of_use, motion, parameter, reference, seconds};
use super::{Fields, Node};
use crate::DefinitionBuilder;
use crate::error::Result;
use crate::graph::{BlendSpace, Motion, Reference};

pub(super) fn read(top: &Fields, builder: &mut DefinitionBuilder) -> Result<()> {
    let uses = |node| {
        let children = Form::of(node)?.children()?;
        Ok(children
            .iter()
            .filter_map(|child| child.get("blend"))
            .collect())
    };
    for node in in_order_of_use("blend", &top.entries("blends")?, uses)? {
        let space = Form::of(node)?.space(builder)?;
        node.at(builder.add_blend(node.key, space))?;
    }
    Ok(())
}

/// A blend's keys, with the key that says what kind of node the blend is.
struct Form<'a> {
    kind: &'static str,
    fields: Fields<'a>,
}

impl<'a> Form<'a> {
    fn of(node: Node<'a>) -> Result<Self> {
        let all = node.fields(&[
            "x",
            "y",
            "clips",
            "markers",
            "choice",
            "fade",
            "base",
            "additive",
            "reference",
            "weight",
            "mirror",
        ])?;
        let kind = all
            .one_of(&["x", "choice", "additive", "mirror"])?
            .map(|(kind, _)| kind);
        let kind = kind.or(all.get("base").map(|_| "additive")).ok_or_else(|| node.error(format_args!("\"x\" is missing from {}; a blend needs that, or \"choice\", \"additive\" or \"mirror\"", node.key)))?;
        let fields = node.fields(match kind {
            "x" => &["x", "y", "clips", "markers"],
            "choice" => &["choice", "fade", "clips", "markers"],
            "additive" => &["base", "additive", "reference", "weight", "markers"],
            _ => &["mirror", "markers"],
        })?;
        Ok(Self { kind, fields })
    }

    fn children(&self) -> Result<Vec<Fields<'a>>> {
        let nodes = match self.kind {
            "additive" => vec![self.fields.need("base")?, self.fields.need("additive")?],
            "mirror" => vec![self.fields.need("mirror")?],
            _ => self.fields.need("clips")?.items(),
        };
        let keys: &[_] = if self.kind == "x" {
            &["clip", "blend", "sync", "at"]
        } else {
            &["clip", "blend", "sync"]
        };
        nodes.into_iter().map(|node| node.fields(keys)).collect()
    }

    fn space(&self, builder: &DefinitionBuilder) -> Result<BlendSpace> {
        let (fields, model, children) = (&self.fields, builder.model(), self.children()?);
        let of = |child: &Fields| {
            motion(builder, child)?.ok_or_else(|| {
                child
                    .node
                    .error("a blend's child needs a \"clip\" or a \"blend\"")
            })
        };
        let motions = children.iter().map(of).collect::<Result<Vec<_>>>()?;
        let placed = children.iter().zip(motions.iter().copied());
        let mut space = match (self.kind, fields.get("y")) {
            ("x", None) => {
                let place =
                    |(child, motion): (&Fields, _)| Ok((child.need("at")?.number()?, motion));
                BlendSpace::nested_line(
                    parameter(builder, fields.need("x")?)?,
                    placed.map(place).collect::<Result<Vec<_>>>()?,
                )
            }
            ("x", Some(y)) => {
                let place =
                    |(child, motion): (&Fields, _)| Ok((child.need("at")?.numbers()?, motion));
                let (x, y) = (
                    parameter(builder, fields.need("x")?)?,
                    parameter(builder, y)?,
                );
                BlendSpace::nested_plane(x, y, placed.map(place).collect::<Result<Vec<_>>>()?)
            }
            ("choice", _) => {
                let fade = fields.read("fade", seconds)?;
                BlendSpace::choice(
                    parameter(builder, fields.need("choice")?)?,
                    motions.clone(),
                    fade.unwrap_or(0.2),
                )
            }
            ("additive", _) => {
                let reference = fields.read("reference", |node| reference(model, node))?;
                let weight = fields.read("weight", |weight| parameter(builder, weight))?;
                BlendSpace::additive(
                    motions[0],
                    motions[1],
                    reference.unwrap_or(Reference::FirstFrame),
                    weight,
                )
            }
            _ => BlendSpace::mirror(motions[0]),
        };
        for (child, motion) in children.iter().zip(motions) {
            space = match (child.flag("sync", true)?, motion) {
                (false, Motion::Clip(clip)) => space.unsynced(clip),
                (false, Motion::Blend(blend)) => space.unsynced_blend(blend),
                _ => space,
            };
        }
        let markers = fields.read("markers", |list| {
            list.each(|name| name.named(|name| model.event(name)))
        })?;
        Ok(space.markers(markers.unwrap_or_default()))
    }
}
