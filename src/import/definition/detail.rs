//! The tables that say what is output and how often: `sockets`, `lod` and `outputs`.

use super::{Fields, Node};
use crate::error::Result;
use crate::{DefinitionBuilder, PaletteFormat, Tier, Tiers};

pub(super) fn read(top: &Fields, builder: &mut DefinitionBuilder) -> Result<()> {
    let model = builder.model().clone();
    for node in top.entries("sockets")? {
        let fields = node.fields(&["joint", "translation", "rotation", "scale", "unscaled"])?;
        let joint = fields.need("joint")?.joint(model.joints())?;
        node.at(match fields.flag("unscaled", false)? {
            true => builder.add_unscaled_socket(node.key, joint, fields.transform()?),
            false => builder.add_socket(node.key, joint, fields.transform()?),
        })?;
    }
    if let Some(lod) = top.get("lod") {
        let lod = lod.fields(&[
            "tiers",
            "minor_joints",
            "minor_joints_under",
            "share_poses",
            "keep_private",
        ])?;
        if let Some(tiers) = lod.read("tiers", tiers)? {
            builder.tiers(tiers);
        }
        for joint in lod.items("minor_joints") {
            joint.at(builder.minor_joint(joint.joint(model.joints())?))?;
        }
        if let Some(fraction) = lod.get("minor_joints_under") {
            fraction.at(builder.minor_joints_under(fraction.number()?))?;
        }
        let keep = lod.read("keep_private", Node::whole)?;
        if lod.flag("share_poses", keep.is_some())? {
            builder.share_poses(keep.unwrap_or(0));
        }
    }
    if let Some(outputs) = top.get("outputs") {
        let outputs = outputs.fields(&[
            "joint_matrices",
            "local_transforms",
            "previous_palette",
            "bounds",
            "palette",
        ])?;
        if outputs.flag("joint_matrices", false)? {
            builder.keep_joint_matrices();
        }
        if outputs.flag("local_transforms", false)? {
            builder.keep_local_transforms();
        }
        if outputs.flag("previous_palette", false)? {
            builder.keep_previous_palette();
        }
        if outputs.flag("bounds", false)? {
            builder.keep_bounds();
        }
        if let Some(palette) = outputs.get("palette")
            && palette.keyword(&["matrix", "compact"])? == "compact"
        {
            palette.at(builder
                .palette_format(PaletteFormat::Compact)
                .check_format())?;
        }
    }
    Ok(())
}

fn tiers(node: Node) -> Result<Tiers> {
    if !node.is_text() {
        return node.at(Tiers::new(node.each(tier)?));
    }
    Ok(match node.keyword(&["action", "rts", "off"])? {
        "action" => Tiers::action(),
        "rts" => Tiers::rts(),
        _ => Tiers::off(),
    })
}

fn tier(node: Node) -> Result<Tier> {
    let fields = node.fields(&[
        "every",
        "hertz",
        "held",
        "interpolated",
        "shared",
        "ik",
        "layers",
        "blends",
        "minor_joints",
        "from_significance",
        "within",
        "camera_below",
        "fewer_in_view_than",
    ])?;
    let mut tier = match fields.one_of(&["every", "hertz", "held"])? {
        Some(("every", frames)) => Tier::every(frames.whole()?),
        Some(("hertz", rate)) if rate.items().len() == 1 => Tier::hertz(rate.numbers::<1>()?[0]),
        Some(("hertz", rates)) => rates
            .numbers()
            .map(|[low, high]| Tier::hertz_by_height(low, high))?,
        Some((_, held)) if held.flag()? => Tier::held(),
        _ => return Err(node.error("a tier needs `every`, `hertz` or `held = true`")),
    };
    for (key, default, change) in [
        (
            "interpolated",
            false,
            Tier::interpolated as fn(Tier) -> Tier,
        ),
        ("shared", false, Tier::shared),
        ("ik", true, Tier::without_ik),
        ("layers", true, Tier::without_layers),
        ("blends", true, Tier::without_blends),
        ("minor_joints", true, Tier::without_minor_joints),
    ] {
        if fields.flag(key, default)? != default {
            tier = change(tier);
        }
    }
    for (key, condition) in [
        (
            "from_significance",
            Tier::from_significance as fn(Tier, f32) -> Tier,
        ),
        ("within", Tier::within),
        ("camera_below", Tier::camera_below),
    ] {
        tier = fields
            .read(key, Node::number)?
            .map_or(tier, |value| condition(tier, value));
    }
    let crowd = fields.read("fewer_in_view_than", Node::whole)?;
    let tier = crowd.map_or(tier, |crowd| tier.fewer_in_view_than(crowd));
    node.at(Tiers::new([tier])).map(|_| tier)
}
