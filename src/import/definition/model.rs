//! The tables that make the model: `model`, `joints`, `parts`, `imports` and `clips`.

use super::values::seconds;
use super::{Fields, Models, Node};
use crate::asset::annotations::window_span;
use crate::asset::{ClipBuilder, Joint, Keys, Model, ModelBuilder, RootMotionSettings};
use crate::error::Result;
use crate::import::JointMap;
use crate::{DefinitionBuilder, limits, names, time};

const ROOT_MOTION_KEYS: [&str; 5] = [
    "root_motion",
    "root_yaw",
    "root_height",
    "root_align_heading",
    "root_offset_degrees",
];

const MODEL_KEYS: [&str; 5] = ["file", "tolerance", "up", "clips", "springs"];

/// Reads `model.springs`, the only key of `model` that concerns the definition.
pub(super) fn read_springs(top: &Fields, builder: &mut DefinitionBuilder) -> Result<()> {
    if top.read("model", |model| {
        model.fields(&MODEL_KEYS)?.flag("springs", true)
    })? == Some(false)
    {
        builder.without_model_springs();
    }
    Ok(())
}

pub(super) fn read(top: &Fields, models: Models) -> Result<Model> {
    let fields = top.need("model")?.fields(&MODEL_KEYS)?;
    let mut builder = match fields.get("file") {
        None if top.get("joints").is_some() => ModelBuilder::new(),
        _ => open(fields.need("file")?, models)?,
    };
    if let Some(tolerance) = fields.get("tolerance") {
        builder.tolerance(tolerance.within(1e-5, 0.1)?);
    }
    if let Some(up) = fields.get("up") {
        match up.direction()? {
            [0.0, 0.0, 0.0] => return Err(up.error("the up axis has no length")),
            axis => builder.up_axis(axis),
        };
    }
    keep_clips(&mut builder, fields.get("clips"))?;
    for joint in top.entries("joints")? {
        let fields = joint.fields(&["parent", "translation", "rotation", "scale"])?;
        let parent = fields.read("parent", |parent| parent.joint(builder.joints()))?;
        builder.add_joint(joint.key, parent, fields.transform()?);
    }
    for (before, part) in top.items("parts").into_iter().enumerate() {
        part.at(limits::check("parts", before + 1, limits::PARTS))?;
        let file = part.fields(&["file"])?.need("file")?;
        file.at(builder.add_part(&open(file, models)?))?;
    }
    for (before, import) in top.items("imports").into_iter().enumerate() {
        import.at(limits::check("imports", before + 1, limits::IMPORTS))?;
        import_clips(&mut builder, import, models)?;
    }
    for clip in top.entries("clips")? {
        edit_clip(&mut builder, clip)?;
    }
    fields.node.at(builder.build())
}

fn open(file: Node, models: Models) -> Result<ModelBuilder> {
    let path = file.text()?.replace('\\', "/");
    if path.starts_with('/') || path.contains(':') {
        let cause =
            format_args!("{path:?} is absolute or a URL; give a path from this file's folder");
        return Err(file.error(cause));
    }
    file.at(models(&path))
}

fn clip_index(builder: &ModelBuilder, clip: Node) -> Result<usize> {
    clip.index("clip", builder.clips.iter().map(ClipBuilder::name))
}

/// Drops the clips that `wanted`, if it is given, does not list.
fn keep_clips(builder: &mut ModelBuilder, wanted: Option<Node>) -> Result<()> {
    if let Some(wanted) = wanted {
        let mut kept = vec![false; builder.clips.len()];
        for clip in wanted.items() {
            kept[clip_index(builder, clip)?] = true;
        }
        let mut kept = kept.into_iter();
        builder.clips.retain(|_| kept.next() == Some(true));
    }
    Ok(())
}

fn import_clips(builder: &mut ModelBuilder, import: Node, models: Models) -> Result<()> {
    let fields = import.fields(&[
        "file",
        "clips",
        "rename",
        "retarget",
        "source_joints",
        "target_joints",
    ])?;
    let mut source = open(fields.need("file")?, models)?;
    keep_clips(&mut source, fields.get("clips"))?;
    for entry in fields.entries("rename")? {
        entry.at(source.clip_mut(entry.key))?.rename(entry.text()?);
    }
    let overrides = fields.get("source_joints").or(fields.get("target_joints"));
    if !fields.flag("retarget", false)? {
        return match overrides {
            Some(map) => Err(map.error("a joint map needs `retarget = true`")),
            None => import.at(builder.add_clips_by_name(&source)).map(drop),
        };
    }
    let mut map = JointMap::guess(&source, builder);
    let joint = |entry: Node, rig: &ModelBuilder| {
        (!entry.is_false())
            .then(|| entry.joint(rig.joints()))
            .transpose()
    };
    for entry in fields.entries("source_joints")? {
        entry.at(map.set_source(entry.key, joint(entry, &source)?))?;
    }
    for entry in fields.entries("target_joints")? {
        entry.at(map.set_target(entry.key, joint(entry, builder)?))?;
    }
    import
        .at(builder.add_retargeted(&source, None, &map))
        .map(drop)
}

fn edit_clip(builder: &mut ModelBuilder, node: Node) -> Result<()> {
    let own = ["from", "duration", "events", "windows", "curves", "tracks"];
    let fields = node.fields(&[&own[..], &ROOT_MOTION_KEYS].concat())?;
    let exists = builder.clips.iter().any(|clip| clip.name == node.key);
    if let Some(from) = fields.get("from") {
        if exists {
            return Err(node.error(format_args!(
                "the model already has a clip named {:?}",
                node.key
            )));
        }
        let index = clip_index(builder, from)?;
        from.at(builder.check_room_for(&builder.clips[index..=index]))?;
        let mut copy = builder.clips[index].clone();
        copy.rename(node.key);
        builder.add_clip(copy);
    } else if !exists && fields.get("tracks").is_some() {
        builder.add_clip(ClipBuilder::new(node.key));
    }
    let index = node.at(names::find(
        "clip",
        node.key,
        builder.clips.iter().map(ClipBuilder::name),
    ))?;
    let (clip, skeleton) = (&mut builder.clips[index], &builder.skeleton);
    for track in fields.items("tracks") {
        let fields = track.fields(&[
            "joint",
            "morph",
            "step",
            "translation",
            "rotation",
            "scale",
            "weight",
        ])?;
        let step = fields.flag("step", false)?;
        let joint = || fields.need("joint")?.joint(&skeleton.joints);
        match fields.one_of(&["translation", "rotation", "scale", "weight"])? {
            Some(("translation", list)) => {
                clip.translation(joint()?, keys(list, step, |[t, x, y, z]| (t, [x, y, z]))?)
            }
            Some(("scale", list)) => {
                clip.scale(joint()?, keys(list, step, |[t, x, y, z]| (t, [x, y, z]))?)
            }
            Some(("rotation", list)) => clip.rotation(
                joint()?,
                keys(list, step, |[t, x, y, z, w]| (t, [x, y, z, w]))?,
            ),
            Some((_, list)) => {
                let names = skeleton.morphs.iter().map(|morph| morph.name.as_str());
                clip.morph(
                    fields.need("morph")?.index("morph", names)?,
                    keys(list, step, |[t, w]| (t, w))?,
                )
            }
            None => {
                return Err(track.error("a track needs a translation, rotation, scale or weight"));
            }
        };
    }
    if let Some(duration) = fields.get("duration") {
        clip.duration(seconds(duration)?);
    }
    let length = time::seconds(clip.length()) as f32;
    for event in fields.entries("events")? {
        for time in event.items() {
            let (name, seconds) = (event.key, time.number()?);
            if !(0.0..=length + 1e-3).contains(&seconds) {
                let cause = format_args!(
                    "event {name:?} at {seconds} s is outside the clip, which lasts {length:.4} s"
                );
                return Err(time.error(cause));
            }
            clip.event(name, seconds);
        }
    }
    annotate(clip, &fields)?;
    if let Some(settings) = root_motion(&fields, &skeleton.joints)? {
        clip.root_motion_with(settings);
    }
    node.at(clip.check(skeleton))
}

/// Adds the `windows` and the `curves`.
fn annotate(clip: &mut ClipBuilder, fields: &Fields) -> Result<()> {
    for window in fields.entries("windows")? {
        let is_nested = window.items().iter().any(|item| item.is_list());
        for span in if is_nested {
            window.items()
        } else {
            vec![window]
        } {
            let [start, end] = span.numbers()?;
            span.at(window_span(window.key, [start, end], clip.length()))?;
            clip.window(window.key, start, end);
        }
    }
    for curve in fields.entries("curves")? {
        let keys = if curve.is_table() {
            let fields = curve.fields(&["keys", "step"])?;
            keys(
                fields.need("keys")?,
                fields.flag("step", false)?,
                |[time, value]| (time, value),
            )?
        } else if curve.is_list() {
            keys(curve, false, |[time, value]| (time, value))?
        } else {
            Keys::linear([(0.0, curve.number()?)])
        };
        clip.curve(curve.key, keys);
        let added = clip
            .curves
            .last()
            .map_or(Ok(()), |(_, keys)| keys.check(false));
        curve.at(added)?;
    }
    Ok(())
}

fn root_motion(fields: &Fields, joints: &[Joint]) -> Result<Option<RootMotionSettings>> {
    if ROOT_MOTION_KEYS.iter().all(|key| fields.get(key).is_none()) {
        return Ok(None);
    }
    let mut settings = RootMotionSettings::new(fields.need("root_motion")?.joint(joints)?);
    if fields.flag("root_yaw", false)? {
        settings = settings.yaw();
    }
    if fields.flag("root_height", false)? {
        settings = settings.height();
    }
    let offset = fields.get("root_offset_degrees");
    if fields.flag("root_align_heading", false)? {
        let degrees = offset.map_or(Ok(0.0), |offset| offset.within(-360.0, 360.0))?;
        settings = settings.align_heading(degrees.to_radians());
    } else if let Some(offset) = offset {
        return Err(offset.error("an offset needs `root_align_heading = true`"));
    }
    Ok(Some(settings))
}

fn keys<const N: usize, T>(
    list: Node,
    step: bool,
    split: fn([f32; N]) -> (f32, T),
) -> Result<Keys<T>> {
    let keys = list.each(|key| key.numbers().map(split))?;
    Ok(if step {
        Keys::step(keys)
    } else {
        Keys::linear(keys)
    })
}
