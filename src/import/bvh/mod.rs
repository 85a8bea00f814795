//! BVH to a [`ModelBuilder`]: its joints and end sites, one skin of them all, and one clip.

mod parse;
mod space;
mod text;

use crate::asset::curve::{Curve, Interpolation};
use crate::asset::warnings::warn;
use crate::asset::{Channel, ClipBuilder, ModelBuilder};
use crate::error::Result;
use crate::math::{Mat3x4, Transform, portable};
use crate::time;
use glam::{DQuat, DVec3, DVec4};
use parse::{File, Node};

pub(super) fn import(clip_name: &str, bytes: &[u8], source_units: bool) -> Result<ModelBuilder> {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    let (file, mut builder) = (File::parse(&text)?, ModelBuilder::new());
    if is_lossy {
        warn(
            &mut builder.warnings,
            "the text is not UTF-8: some characters were replaced",
        );
    }
    for node in &file.nodes {
        builder.add_joint(
            &node.name,
            node.parent,
            Transform::from_translation(node.offset.as_vec3()),
        );
    }
    let adds_offsets = positions_add_to_offsets(&file);
    if adds_offsets {
        let message = "its joints' positions stay near zero, so they were added to the offsets and did not replace them";
        warn(&mut builder.warnings, message);
    }
    match file.frames {
        0 => warn(&mut builder.warnings, "it has no frames, and so no clip"),
        _ => _ = builder.add_clip(clip(&file, clip_name, adds_offsets)?),
    }
    if !source_units {
        space::convert(&mut builder)?;
    }
    let rest = builder.skeleton.rest_matrices()?;
    builder.add_skin(
        "",
        rest.iter()
            .map(|matrix| Mat3x4::from_precise(matrix.inverse()))
            .enumerate(),
    );
    Ok(builder)
}

/// Whether the file's positions are relative to the joints' offsets. Most tools write a joint's
/// whole position, but a few write only its difference from the offset. Read the usual way, such a
/// file would have all its joints on top of their parents.
fn positions_add_to_offsets(file: &File) -> bool {
    let (mut from_parent, mut from_offset) = (0.0, 0.0);
    for node in file.nodes.iter().filter(|node| node.parent.is_some()) {
        for (at, (_, axis)) in node
            .channels
            .iter()
            .enumerate()
            .filter(|(_, it)| it.0 == Channel::Translation)
        {
            for position in (0..file.frames).map(|frame| f64::from(file.values(node, frame)[at])) {
                from_parent += position.abs();
                from_offset += (position - node.offset[*axis]).abs();
            }
        }
    }
    from_parent < 0.1 * from_offset
}

fn clip(file: &File, name: &str, adds_offsets: bool) -> Result<ClipBuilder> {
    let time_of = |frame: usize| time::signed_ticks(frame as f64 * file.frame_seconds);
    let mut clip = ClipBuilder::new(name);
    clip.duration = Some(time_of(file.frames - 1)?);
    let times = (0..file.frames).map(time_of).collect::<Result<Vec<_>>>()?;
    for (joint, node) in file.nodes.iter().enumerate() {
        for channel in Channel::OF_JOINTS
            .into_iter()
            .filter(|it| node.channels.iter().any(|(own, _)| own == it))
        {
            let values = (0..file.frames).map(|frame| {
                value(node, channel, file.values(node, frame), adds_offsets)
                    .as_vec4()
                    .to_array()
            });
            let curve = Curve {
                interpolation: Interpolation::Linear,
                times: times.clone(),
                values: values.collect(),
            };
            clip.track(channel, joint, curve);
        }
    }
    Ok(clip)
}

/// The value of `channel` that a node's `numbers` give in one frame.
fn value(node: &Node, channel: Channel, numbers: &[f32], adds_offsets: bool) -> DVec4 {
    let own = (node.channels.iter().zip(numbers)).filter(|((own, _), _)| *own == channel);
    let own = own.map(|((_, axis), number)| (*axis, f64::from(*number)));
    if channel == Channel::Rotation {
        // Each turn is about an axis that the earlier turns have already turned.
        let turn = |(axis, degrees): (usize, f64)| {
            portable::precise_turn(DVec3::AXES[axis], degrees.to_radians())
        };
        return own.map(turn).product::<DQuat>().into();
    }
    let mut vector = if channel == Channel::Scale {
        DVec3::ONE
    } else {
        node.offset
    };
    let base = if channel == Channel::Translation && adds_offsets {
        node.offset
    } else {
        DVec3::ZERO
    };
    own.for_each(|(axis, number)| vector[axis] = base[axis] + number);
    vector.extend(0.0)
}
