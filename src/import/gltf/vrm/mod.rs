//! VRM 0.x and 1.0: the humanoid map and the expressions. A fault in either becomes a warning.

mod springs;

use super::schema::Document;
use crate::asset::warnings::{quoted, warn};
use crate::asset::{Expression, ModelBuilder};
use crate::error::Result;
use crate::limits;

use super::vrm_schema::{Bind, Bone};
use std::collections::HashMap;
use std::ops::Range;

pub(super) const EXTENSIONS: [&str; 4] =
    ["VRM", "VRMC_vrm", "VRMC_vrm_animation", "VRMC_springBone"];

const OPTIONS_LEFT_OUT: &str = "that an expression is binary, or overrides others, was left out";

/// VRM's name for each bone that has a side, and the name of its part in a joint map.
const LIMBS: [(&str, &str); 8] = [
    ("UpperLeg", "thigh"),
    ("LowerLeg", "shin"),
    ("Foot", "foot"),
    ("Toes", "toe"),
    ("Shoulder", "shoulder"),
    ("UpperArm", "upper_arm"),
    ("LowerArm", "forearm"),
    ("Hand", "hand"),
];
const FINGERS: [(&str, &str); 5] = [
    ("Thumb", "thumb"),
    ("Index", "index"),
    ("Middle", "middle"),
    ("Ring", "ring"),
    ("Little", "pinky"),
];

/// Adds the humanoid map, the expressions and the springs. `morphs` holds the numbers of each
/// node's morphs.
pub(super) fn add_avatar(
    document: &Document,
    morphs: &[Range<usize>],
    builder: &mut ModelBuilder,
) -> Result<()> {
    let extensions = &*document.extensions;
    if let Some(vrm) = extensions.vrm.as_ref().or(extensions.animation.as_ref()) {
        let bones = vrm
            .humanoid
            .human_bones
            .iter()
            .map(|(name, bone)| (name.as_str(), &**bone));
        add_humanoid(bones, ["Metacarpal", "Proximal", "Distal"], builder);
        let expressions = vrm
            .expressions
            .preset
            .iter()
            .chain(vrm.expressions.custom.iter());
        for (name, expression) in expressions.filter(|_| extensions.vrm.is_some()) {
            let binds = expression
                .morph_target_binds
                .iter()
                .map(|bind| (bind.node.map(|node| node.0), &**bind, 1.0));
            let has_more = !expression.material_color_binds.is_empty()
                || !expression.texture_transform_binds.is_empty();
            let overrides = [
                &expression.override_blink,
                &expression.override_look_at,
                &expression.override_mouth,
            ];
            if *expression.is_binary
                || overrides
                    .iter()
                    .any(|value| !["", "none"].contains(&value.as_str()))
            {
                warn(&mut builder.warnings, OPTIONS_LEFT_OUT);
            }
            add_expression(name, binds, has_more, morphs, builder)?;
        }
        if extensions.vrm.is_none()
            && !(vrm.expressions.preset.is_empty() && vrm.expressions.custom.is_empty())
        {
            warn(
                &mut builder.warnings,
                "the expressions of a VRM animation were left out",
            );
        }
        if vrm.look_at.is_some() {
            warn(
                &mut builder.warnings,
                "VRM's lookAt is not applied; an aim constraint can turn the eyes",
            );
        }
    } else if let Some(vrm) = &extensions.old {
        let bones = vrm
            .humanoid
            .human_bones
            .iter()
            .map(|bone| (bone.bone.as_str(), &**bone));
        add_humanoid(bones, ["Proximal", "Intermediate", "Distal"], builder);
        let mut nodes_of = HashMap::<_, Vec<_>>::new();
        for (node, mesh) in document
            .nodes
            .iter()
            .enumerate()
            .filter_map(|(at, node)| Some((at, (*node.mesh)?)))
        {
            nodes_of.entry(mesh.0).or_default().push(Some(node));
        }
        for group in vrm.blend_shape_master.blend_shape_groups.iter() {
            let name = if ["", "unknown"].contains(&group.preset_name.as_str()) {
                &group.name
            } else {
                &group.preset_name
            };
            if *group.is_binary {
                warn(&mut builder.warnings, OPTIONS_LEFT_OUT);
            }
            // A bind names a mesh, and gives its weight in per cent.
            let binds = group.binds.iter().flat_map(|bind| {
                let nodes = bind
                    .mesh
                    .and_then(|mesh| nodes_of.get(&mesh.0))
                    .map_or(&[None][..], |nodes| nodes);
                nodes.iter().map(|node| (*node, &**bind, 0.01))
            });
            add_expression(
                name,
                binds,
                !group.material_values.is_empty(),
                morphs,
                builder,
            )?;
        }
        if vrm.first_person.is_some() {
            warn(
                &mut builder.warnings,
                "VRM's firstPerson and its gaze are not applied; an aim constraint can turn the eyes",
            );
        }
    }
    name_morphs(builder);
    springs::add_springs(extensions, builder)
}

/// Adds the humanoid map. `thumb` has the names of the thumb's segments, which differ between the
/// two versions.
fn add_humanoid<'a>(
    bones: impl Iterator<Item = (&'a str, &'a Bone)>,
    thumb: [&str; 3],
    builder: &mut ModelBuilder,
) {
    let mut joints = HashMap::new();
    for (name, bone) in bones {
        match bone.node.filter(|node| node.0 < builder.joints().len()) {
            Some(node) => _ = joints.insert(name, node.0),
            None => warn(
                &mut builder.warnings,
                format_args!("the humanoid's bone {} has no node", quoted(name)),
            ),
        }
    }
    let mut add = |bone: &str, part: String| {
        builder
            .avatar
            .humanoid
            .extend(joints.get(bone).map(|joint| (part, *joint)))
    };
    let chest = if joints.contains_key("upperChest") {
        "mid_spine"
    } else {
        "chest"
    };
    for (bone, part) in [
        ("hips", "hips"),
        ("spine", "spine"),
        ("chest", chest),
        ("upperChest", "chest"),
        ("neck", "neck"),
        ("head", "head"),
    ] {
        add(bone, part.into());
    }
    for (side, letter) in [("left", 'L'), ("right", 'R')] {
        for (bone, part) in LIMBS {
            add(&format!("{side}{bone}"), format!("{part}.{letter}"));
        }
        for (finger, part) in FINGERS {
            let segments = if part == "thumb" {
                thumb
            } else {
                ["Proximal", "Intermediate", "Distal"]
            };
            for (number, segment) in (1..).zip(segments) {
                add(
                    &format!("{side}{finger}{segment}"),
                    format!("{part}.0{number}.{letter}"),
                );
            }
        }
    }
}

/// Adds an expression. Each of `binds` comes with its node, and with the factor for its weight.
fn add_expression<'a>(
    name: &str,
    binds: impl Iterator<Item = (Option<usize>, &'a Bind, f32)>,
    changes_materials: bool,
    morphs: &[Range<usize>],
    builder: &mut ModelBuilder,
) -> Result<()> {
    limits::check(
        "expressions",
        builder.avatar.expressions.len() + 1,
        limits::EXPRESSIONS,
    )?;
    let mut expression = Expression {
        name: name.into(),
        morphs: Vec::new(),
    };
    let mut complain = |cause: &str| {
        warn(
            &mut builder.warnings,
            format_args!("expression {}: {cause}", quoted(name)),
        )
    };
    for (count, (node, bind, factor)) in (1..).zip(binds) {
        limits::check(
            "morphs in an expression",
            count,
            limits::MORPHS_IN_EXPRESSION,
        )?;
        let morph = node.and_then(|node| morphs.get(node)?.clone().nth((*bind.index)?.0));
        match morph.filter(|_| bind.weight.is_finite()) {
            Some(morph) => expression.morphs.push((morph, bind.weight * factor)),
            None => complain("a morph that does not exist was left out"),
        }
    }
    if changes_materials {
        complain("its changes to materials were left out");
    }
    builder.avatar.expressions.push(expression);
    Ok(())
}

/// Names each unnamed morph after the expression that uses it with the fewest other morphs.
fn name_morphs(builder: &mut ModelBuilder) {
    let mut expressions: Vec<_> = builder.avatar.expressions.iter().collect();
    expressions.sort_by_key(|expression| expression.morphs.len());
    for expression in expressions {
        for (morph, _) in &expression.morphs {
            let name = &mut builder.skeleton.morphs[*morph].name;
            if name.is_empty() {
                name.extend(expression.name.chars().take(256));
            }
        }
    }
}
