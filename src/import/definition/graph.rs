//! The tables that make the graph: `parameters`, `blends`, `layers`, `states`, `transitions` and
//! `constraints`.

use super::{Fields, Node};
use crate::ParameterType;
use crate::asset::Clip;
use crate::error::{Error, Result};
use crate::graph::{
    BlendSpace, Comparison, Constraint, LayerSettings, Motion, Parameter, ParameterValue,
    Reference, StateSettings, Transition, Trigger,
};
use crate::{DefinitionBuilder, Model, Transform};

pub(super) fn read(top: &Fields, builder: &mut DefinitionBuilder) -> Result<()> {
    for node in top.entries("parameters")? {
        add_parameter(builder, node)?;
    }
    for node in top.entries("blends")? {
        let space = blend_space(builder, node)?;
        node.at(builder.add_blend(node.key, space))?;
    }
    for node in top.entries("layers")? {
        let settings = layer(builder, node)?;
        node.at(builder.add_layer(node.key, settings))?;
    }
    let mut layers_with_default = Vec::new();
    for node in top.entries("states")? {
        let fields = node.fields(&[
            "clip",
            "blend",
            "loop",
            "layer",
            "speed",
            "speed_parameter",
            "default",
        ])?;
        let settings = state(builder, &fields)?;
        let state = node.at(builder.add_state(node.key, settings))?;
        if fields.flag("default", false)? {
            let layer = fields.read("layer", Node::text)?.unwrap_or("base");
            if layers_with_default.contains(&layer) {
                return Err(node.error(format_args!("layer {layer:?} has two default states")));
            }
            layers_with_default.push(layer);
            node.at(builder.default_state(state))?;
        }
    }
    for node in top.items("transitions") {
        add_transitions(builder, node)?;
    }
    for node in top.items("constraints") {
        let constraint = constraint(builder, node)?;
        node.at(builder.add_constraint(constraint))?;
    }
    Ok(())
}

/// The clip that `node` names or numbers.
pub(crate) fn clip(model: &Model, node: Node) -> Result<Clip> {
    let clips = &model.0.clips;
    Ok(Clip(clips.key(node.index("clip", clips.names())?)))
}

fn parameter<T: ParameterValue>(builder: &DefinitionBuilder, node: Node) -> Result<Parameter<T>> {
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

fn blend_space(builder: &DefinitionBuilder, node: Node) -> Result<BlendSpace> {
    let (fields, model) = (
        node.fields(&["x", "y", "clips", "markers"])?,
        builder.model(),
    );
    let x = parameter(builder, fields.need("x")?)?;
    let y = fields.read("y", |y| parameter(builder, y))?;
    let (mut points, mut unsynced) = (Vec::new(), Vec::new());
    for member in fields.need("clips")?.items() {
        let member = member.fields(&["clip", "at", "sync"])?;
        let (clip, at) = (clip(model, member.need("clip")?)?, member.need("at")?);
        points.push((
            if y.is_some() {
                at.numbers()?
            } else {
                [at.number()?, 0.0]
            },
            clip,
        ));
        if !member.flag("sync", true)? {
            unsynced.push(clip);
        }
    }
    let space = match y {
        Some(y) => BlendSpace::plane(x, y, points),
        None => BlendSpace::line(x, points.into_iter().map(|([x, _], clip)| (x, clip))),
    };
    let markers = fields.read("markers", |list| {
        list.each(|name| name.named(|name| model.event(name)))
    })?;
    Ok((unsynced.into_iter().fold(space, BlendSpace::unsynced))
        .markers(markers.unwrap_or_default()))
}

fn layer(builder: &DefinitionBuilder, node: Node) -> Result<LayerSettings> {
    let (fields, model) = (
        node.fields(&["additive", "mask", "weight"])?,
        builder.model(),
    );
    let mut settings = LayerSettings::default();
    if let Some(additive) = fields.get("additive").filter(|node| !node.is_false()) {
        settings = settings.additive(if additive.is_table() {
            let reference = additive.fields(&["clip", "time"])?;
            let seconds = reference.read("time", Node::number)?.unwrap_or(0.0);
            Reference::Clip(clip(model, reference.need("clip")?)?, seconds)
        } else if additive.flag().is_err() && additive.keyword(&["first_frame", "rest"])? == "rest"
        {
            Reference::Rest
        } else {
            Reference::FirstFrame
        });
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
    Ok(settings)
}

fn state(builder: &DefinitionBuilder, fields: &Fields) -> Result<StateSettings> {
    let motion = match fields.one_of(&["clip", "blend"])? {
        Some(("clip", node)) => Motion::Clip(clip(builder.model(), node)?),
        Some((_, node)) => Motion::Blend(node.named(|name| builder.blend(name))?),
        None => Motion::Nothing,
    };
    let mut settings = match fields.flag("loop", true)? {
        true => StateSettings::looping(motion),
        false => StateSettings::once(motion),
    };
    if let Some(layer) = fields.get("layer") {
        settings = settings.layer(layer.named(|name| builder.layer(name))?);
    }
    if let Some(speed) = fields.get("speed") {
        settings = settings.speed(speed.within(-100.0, 100.0)?);
    }
    if let Some(speed) = fields.get("speed_parameter") {
        settings = settings.speed_parameter(parameter(builder, speed)?);
    }
    Ok(settings)
}

fn add_transitions(builder: &mut DefinitionBuilder, node: Node) -> Result<()> {
    let fields = node.fields(&["from", "to", "when", "exit_at", "fade", "inertialize"])?;
    let to = fields.need("to")?.named(|name| builder.state(name))?;
    let starts = fields.need("from")?.each(|from| match from.text()? {
        "*" => Ok(Transition::from_any(to)),
        name => Ok(Transition::new(from.at(builder.state(name))?, to)),
    })?;
    for mut transition in starts {
        for condition in fields.items("when") {
            transition = condition.named(|text| with_condition(builder, transition, text))?;
        }
        if let Some(exit) = fields.get("exit_at") {
            transition = transition.exit_at(exit.within(0.0, 1.0)?);
        }
        transition = match fields.one_of(&["fade", "inertialize"])? {
            Some(("fade", seconds)) => transition.fade(seconds.within(0.0, 86_400.0)?),
            Some((_, seconds)) => transition.inertialize(seconds.within(0.0, 86_400.0)?),
            None => transition,
        };
        node.at(builder.add_transition(transition))?;
    }
    Ok(())
}

/// Adds a condition such as `speed > 0.5`, `grounded`, `not grounded` or `jump`.
fn with_condition(
    builder: &DefinitionBuilder,
    transition: Transition,
    text: &str,
) -> Result<Transition> {
    const SIGNS: [(&str, Comparison); 7] = [
        ("<=", Comparison::AtMost),
        (">=", Comparison::AtLeast),
        ("==", Comparison::Equal),
        ("!=", Comparison::NotEqual),
        ("<", Comparison::Less),
        (">", Comparison::Greater),
        ("=", Comparison::Equal),
    ];
    let text = text.trim();
    let split = |(sign, comparison): &(&str, _)| Some((text.split_once(sign)?, *comparison));
    let is_negated = text
        .get(..4)
        .is_some_and(|word| word.eq_ignore_ascii_case("not "));
    let (name, comparison, value) = match SIGNS.iter().find_map(split) {
        Some(((name, value), comparison)) => {
            (name.trim(), comparison, value.trim().to_ascii_lowercase())
        }
        None if is_negated => (text[4..].trim(), Comparison::Equal, "false".into()),
        None => (text, Comparison::Equal, "true".into()),
    };
    let table = &builder.graph.parameters;
    let sort = table.items[table.find("parameter", name)?.index()].holds;
    let number = value.parse::<f64>().ok();
    let whole = number.filter(|x| f64::from(*x as i32) == *x);
    let flag = match comparison {
        Comparison::Equal => value.parse::<bool>().ok(),
        Comparison::NotEqual => value.parse::<bool>().ok().map(|flag| !flag),
        _ => None,
    };
    Ok(match (sort, number, whole, flag) {
        (ParameterType::Float, Some(x), ..) => {
            transition.when_float(builder.parameter(name)?, comparison, x as f32)
        }
        (ParameterType::Int, _, Some(x), _) => {
            transition.when_int(builder.parameter(name)?, comparison, x as i32)
        }
        (ParameterType::Bool, .., Some(flag)) => {
            transition.when_bool(builder.parameter(name)?, flag)
        }
        (ParameterType::Trigger, .., Some(true)) => transition.on(builder.parameter(name)?),
        _ => {
            let form = match sort {
                ParameterType::Float | ParameterType::Int => {
                    format!("write one comparison, such as \"{name} > 1\"")
                }
                ParameterType::Bool => format!("write \"{name}\" or \"not {name}\""),
                ParameterType::Trigger => format!("write \"{name}\""),
                _ => "it cannot be in a condition".into(),
            };
            return Err(Error::invalid(format!(
                "{text:?} does not fit the {sort} {name:?}; {form}"
            )));
        }
    })
}

fn constraint(builder: &DefinitionBuilder, node: Node) -> Result<Constraint> {
    let sorts = [
        "two_bone_ik",
        "aim",
        "override_local",
        "override_model",
        "rotate",
        "translate",
        "scale",
    ];
    let sort = node.peek("type")?.keyword(&sorts)?;
    let fields = node.fields(match sort {
        "two_bone_ik" => &["type", "weight", "joints", "target", "pole"],
        "aim" => &[
            "type",
            "weight",
            "joint",
            "forward",
            "target",
            "limit_degrees",
        ],
        "override_local" | "override_model" => &["type", "weight", "joint", "transform"],
        _ => &["type", "weight", "joint", "axis", "amount"],
    })?;
    let joints = builder.model().joints();
    let joint = || fields.need("joint")?.joint(joints);
    let target = || parameter(builder, fields.need("target")?);
    let transform = || parameter(builder, fields.need("transform")?);
    let axis = || fields.need("axis")?.direction();
    let amount = || parameter(builder, fields.need("amount")?);
    let constraint = match sort {
        "two_bone_ik" => {
            let list = fields.need("joints")?;
            let chain = list.each(|joint| joint.joint(joints))?.try_into();
            let chain = chain
                .map_err(|_| list.error("two-bone IK takes three joints: root, middle and tip"))?;
            Constraint::two_bone_ik(
                chain,
                target()?,
                fields.read("pole", |pole| parameter(builder, pole))?,
            )
        }
        "aim" => {
            let limit = fields.read("limit_degrees", |limit| limit.within(0.0, 180.0))?;
            let forward = fields.need("forward")?.direction()?;
            Constraint::aim(
                joint()?,
                forward,
                target()?,
                limit.unwrap_or(180.0).to_radians(),
            )
        }
        "override_local" => Constraint::override_local(joint()?, transform()?),
        "override_model" => Constraint::override_model(joint()?, transform()?),
        "rotate" => Constraint::rotate(joint()?, axis()?, amount()?),
        "translate" => Constraint::translate(joint()?, axis()?, amount()?),
        _ => Constraint::scale(joint()?, axis()?, amount()?),
    };
    let weight = fields.read("weight", |weight| parameter(builder, weight))?;
    Ok(weight.map_or(constraint, |weight| constraint.weight(weight)))
}
