//! The table `actions`.

use super::values::{easing, motion, seconds};
use super::{Fields, Node};
use crate::DefinitionBuilder;
use crate::error::Result;
use crate::graph::{ActionOptions, SectionSettings};
use std::collections::HashSet;

pub(super) fn read(top: &Fields, builder: &mut DefinitionBuilder) -> Result<()> {
    for node in top.entries("actions")? {
        let fields = node.fields(&[
            "clip",
            "blend",
            "sections",
            "layer",
            "fade_in",
            "fade_out",
            "easing",
            "speed",
            "priority",
            "root_motion",
            "loop",
        ])?;
        let sections = match fields.one_of(&["clip", "blend", "sections"])? {
            Some(("sections", list)) => sections(builder, list)?,
            _ => match motion(builder, &fields)? {
                Some(motion) => vec![SectionSettings::new(node.key, motion)],
                None => {
                    return Err(
                        node.error("an action needs a \"clip\", a \"blend\" or \"sections\"")
                    );
                }
            },
        };
        let options = options(builder, &fields)?;
        node.at(builder.add_action(node.key, sections, options))?;
    }
    Ok(())
}

fn options(builder: &DefinitionBuilder, fields: &Fields) -> Result<ActionOptions> {
    let mut options = ActionOptions::new();
    for (key, node) in fields.iter() {
        options = match key {
            "layer" => options.layer(node.named(|name| builder.layer(name))?),
            "fade_in" => options.fade_in(seconds(node)?),
            "fade_out" => options.fade_out(seconds(node)?),
            "easing" => options.easing(easing(node)?),
            "speed" => options.speed(node.within(-100.0, 100.0)?),
            "priority" => options.priority(node.whole()?),
            "root_motion" => options.root_motion(node.flag()?),
            "loop" => options.looping(node.flag()?),
            _ => options,
        };
    }
    Ok(options)
}

fn sections(builder: &DefinitionBuilder, list: Node) -> Result<Vec<SectionSettings>> {
    let mut names = HashSet::new();
    for item in list.items() {
        let name = item.peek("name")?;
        if !names.insert(name.text()?) {
            return Err(name.error(format_args!("two sections are named {:?}", name.text()?)));
        }
    }
    list.each(|item| section(builder, item, list))
}

/// Reads `node`, which is one of the sections in `list`.
fn section(builder: &DefinitionBuilder, node: Node, list: Node) -> Result<SectionSettings> {
    let fields = node.fields(&["name", "clip", "blend", "range", "next", "loop", "fade"])?;
    let name = fields.need("name")?.text()?;
    let motion = motion(builder, &fields)?
        .ok_or_else(|| node.error("a section needs a \"clip\" or a \"blend\""))?;
    let mut section =
        SectionSettings::new(name, motion).fade(fields.read("fade", seconds)?.unwrap_or(0.0));
    if let Some(range) = fields.get("range") {
        let [start, end] = range.numbers()?;
        section = section.range(start, end);
        range.at(builder.graph.check_section(&section))?;
    }
    Ok(match fields.one_of(&["next", "loop"])? {
        Some(("next", next)) if next.is_false() => section.last(),
        Some(("next", next)) => {
            // Look the name up here, so that a mistake is reported with its own line.
            let names = list.each(|other| other.peek("name")?.text())?;
            next.named(|next| crate::names::find("section", next, names.iter().copied()))?;
            section.next(next.text()?)
        }
        Some((_, looping)) if looping.flag()? => section.next(name),
        _ => section,
    })
}
