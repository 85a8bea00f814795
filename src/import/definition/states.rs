//! The tables `states` and `transitions`.

use super::values::{easing, in_order_of_use, motion, parameter, seconds};
use super::{Fields, Node};
use crate::DefinitionBuilder;
use crate::error::{Error, Result};
use crate::graph::{Comparison, Interruption, Motion, ParameterType, StateSettings, Transition};
use std::collections::HashSet;

const STATE_KEYS: [&str; 8] = [
    "clip",
    "blend",
    "loop",
    "layer",
    "speed",
    "speed_parameter",
    "default",
    "within",
];

pub(super) fn read(top: &Fields, builder: &mut DefinitionBuilder) -> Result<()> {
    let entries = top.entries("states")?;
    let machine = |node: Node<'_>| {
        node.fields(&STATE_KEYS)?
            .read("within", |name| name.text().map(String::from))
    };
    let machines: HashSet<_> = entries
        .iter()
        .map(|node| machine(*node))
        .collect::<Result<_>>()?;
    let mut with_default = HashSet::new();
    for node in in_order_of_use("state", &entries, |node| {
        Ok(Vec::from_iter(node.fields(&STATE_KEYS)?.get("within")))
    })? {
        let fields = node.fields(&STATE_KEYS)?;
        let settings = state(builder, &fields, machines.contains(&Some(node.key.into())))?;
        let state = node.at(builder.add_state(node.key, settings))?;
        if fields.flag("default", false)? {
            let owner = match fields.read("within", Node::text)? {
                Some(machine) => ("machine", machine),
                None => ("layer", fields.read("layer", Node::text)?.unwrap_or("base")),
            };
            if !with_default.insert(owner) {
                return Err(node.error(format_args!(
                    "{} {:?} has two default states",
                    owner.0, owner.1
                )));
            }
            node.at(builder.default_state(state))?;
        }
    }
    top.items("transitions")
        .into_iter()
        .try_for_each(|node| add_transitions(builder, node))
}

fn state(builder: &DefinitionBuilder, fields: &Fields, is_machine: bool) -> Result<StateSettings> {
    let motion = motion(builder, fields)?;
    let mut settings = match (is_machine, fields.flag("loop", true)?) {
        (true, _) if motion.is_some() || fields.get("loop").is_some() => {
            let name = fields.node.key;
            return Err(fields.node.error(format_args!(
                "{name:?} has states within it, so it cannot play anything itself"
            )));
        }
        (true, _) => StateSettings::machine(),
        (false, true) => StateSettings::looping(motion.unwrap_or(Motion::Nothing)),
        (false, false) => StateSettings::once(motion.unwrap_or(Motion::Nothing)),
    };
    if let Some(machine) = fields.get("within") {
        settings = settings.within(machine.named(|name| builder.state(name))?);
    }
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
    let fields = node.fields(&[
        "from",
        "entry",
        "to",
        "when",
        "during",
        "not_during",
        "exit_at",
        "fade",
        "inertialize",
        "easing",
        "start_at",
        "sync",
        "interruption",
    ])?;
    let to = fields.need("to")?.named(|name| builder.state(name))?;
    let starts = match fields.one_of(&["from", "entry"])? {
        Some(("entry", entry)) if entry.flag()? => vec![Transition::entry(to)],
        _ => fields.need("from")?.each(|from| match from.text()? {
            "*" => Ok(Transition::from_any(to)),
            name => Ok(Transition::new(from.at(builder.state(name))?, to)),
        })?,
    };
    for transition in starts {
        let transition = with_settings(builder, transition, &fields)?;
        node.at(builder.add_transition(transition))?;
    }
    Ok(())
}

fn with_settings(
    builder: &DefinitionBuilder,
    mut transition: Transition,
    fields: &Fields,
) -> Result<Transition> {
    for condition in fields.items("when") {
        transition = condition.named(|text| with_condition(builder, transition, text))?;
    }
    for (key, open) in [("during", true), ("not_during", false)] {
        for window in fields.items(key) {
            transition =
                transition.when_window(window.named(|name| builder.model().window(name))?, open);
        }
    }
    if let Some(exit) = fields.get("exit_at") {
        transition = transition.exit_at(exit.within(0.0, 1.0)?);
    }
    if let Some(start) = fields.get("start_at") {
        transition = transition.start_at(start.within(0.0, 1.0)?);
    }
    if fields.flag("sync", false)? {
        transition = transition.synced();
    }
    if let Some(value) = fields.get("interruption") {
        transition =
            transition.interruption(match value.keyword(&["always", "from_outside", "never"])? {
                "from_outside" => Interruption::FromOutside,
                "never" => Interruption::Never,
                _ => Interruption::Always,
            });
    }
    transition = transition.easing(fields.read("easing", easing)?.unwrap_or_default());

    Ok(match fields.one_of(&["fade", "inertialize"])? {
        Some(("fade", node)) => transition.fade(seconds(node)?),
        Some((_, node)) => transition.inertialize(seconds(node)?),
        None => transition,
    })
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
