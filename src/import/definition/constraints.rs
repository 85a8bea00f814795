//! The table `constraints`.

use super::values::parameter;
use super::{Fields, Node};
use crate::DefinitionBuilder;
use crate::asset::CurveName;
use crate::error::Result;
use crate::graph::{
    Aim, Collider, Constraint, Foot, FootIk, Operation, Parameter, ParameterValue, Ragdoll, Spring,
};

/// Each type, with the keys that it has beside `type`, `weight` and `weight_curve`.
const TYPES: [(&str, &[&str]); 12] = [
    (
        "two_bone_ik",
        &["joints", "target", "pole", "world", "after_physics"],
    ),
    (
        "aim",
        &[
            "joint",
            "joints",
            "fractions",
            "forward",
            "up",
            "target",
            "limit_degrees",
            "world",
            "after_physics",
        ],
    ),
    ("override_local", &["joint", "transform", "after_physics"]),
    (
        "override_model",
        &["joint", "transform", "world", "after_physics"],
    ),
    ("rotate", &["joint", "axis", "amount", "after_physics"]),
    (
        "translate",
        &["joint", "axis", "amount", "unscaled", "after_physics"],
    ),
    ("scale", &["joint", "axis", "amount", "after_physics"]),
    ("morph", &["morph", "curve", "after_physics"]),
    (
        "foot_ik",
        &[
            "pelvis",
            "feet",
            "highest_step",
            "lock_height",
            "longest_drift",
            "steepest_tilt_degrees",
            "world",
        ],
    ),
    ("ragdoll", &["joints", "mask", "pinned"]),
    (
        "spring",
        &[
            "joints",
            "tip",
            "frequency",
            "damping",
            "drag",
            "gravity",
            "limit_degrees",
            "radius",
            "colliders",
        ],
    ),
    ("operation", &["name", "inputs", "world", "after_physics"]),
];

/// Gives any kind of constraint the weights that `$reader` finds, and the `$flag`s that are set.
macro_rules! controlled {
    ($reader:expr, $constraint:expr $(, $flag:literal => $set:ident)*) => {{
        let mut constraint = $constraint;
        if let Some(weight) = $reader.fields.get("weight") {
            constraint = constraint.weight(parameter($reader.builder, weight)?);
        }
        if let Some(curve) = $reader.fields.get("weight_curve") {
            constraint = constraint.weight_curve($reader.curve(curve)?);
        }
        $(if $reader.fields.flag($flag, false)? {
            constraint = constraint.$set();
        })*
        constraint
    }};
}

pub(super) fn read(top: &Fields, builder: &mut DefinitionBuilder) -> Result<()> {
    for node in top.items("constraints") {
        let sort = node.peek("type")?.keyword(&TYPES.map(|(sort, _)| sort))?;
        let own = TYPES
            .iter()
            .filter(|(known, _)| *known == sort)
            .flat_map(|(_, keys)| *keys);
        let keys: Vec<_> = ["type", "weight", "weight_curve"]
            .iter()
            .chain(own)
            .copied()
            .collect();
        let fields = node.fields(&keys)?;
        let reader = Reader {
            builder,
            fields: &fields,
        };
        node.at(match sort {
            "aim"
                if ["joints", "fractions", "up"]
                    .iter()
                    .any(|key| fields.get(key).is_some()) =>
            {
                builder.add_aim(reader.aim()?)
            }
            "foot_ik" => builder.add_foot_ik(reader.foot_ik()?),
            "ragdoll" => builder.add_ragdoll(reader.ragdoll()?),
            "spring" => builder.add_spring(reader.spring()?),
            "operation" => builder.add_operation(reader.operation()?),
            _ => builder.add_constraint(reader.constraint(sort)?),
        })?;
    }
    Ok(())
}

fn radians(degrees: Node) -> Result<f32> {
    Ok(degrees.within(0.0, 180.0)?.to_radians())
}

fn size(node: Node) -> Result<f32> {
    node.within(0.0, 1e9)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    builder: &'a DefinitionBuilder,
    fields: &'a Fields<'a>,
}

impl Reader<'_> {
    fn joint(self, node: Node) -> Result<usize> {
        node.joint(self.builder.model().joints())
    }

    fn joints(self, list: Node) -> Result<Vec<usize>> {
        list.each(|joint| self.joint(joint))
    }

    fn limb(self, list: Node) -> Result<[usize; 3]> {
        (self.joints(list)?.try_into())
            .map_err(|_| list.error("two-bone IK takes three joints: root, middle and tip"))
    }

    fn curve(self, node: Node) -> Result<CurveName> {
        node.named(|name| self.builder.model().curve(name))
    }

    fn parameter<T: ParameterValue>(self, key: &str) -> Result<Parameter<T>> {
        parameter(self.builder, self.fields.need(key)?)
    }

    fn limit(self) -> Result<f32> {
        Ok(self
            .fields
            .read("limit_degrees", radians)?
            .unwrap_or(180_f32.to_radians()))
    }

    fn constraint(self, sort: &str) -> Result<Constraint> {
        let fields = self.fields;
        let joint = || self.joint(fields.need("joint")?);
        let axis = |key: &str| fields.need(key)?.direction();
        let constraint = match sort {
            "two_bone_ik" => Constraint::two_bone_ik(
                self.limb(fields.need("joints")?)?,
                self.parameter("target")?,
                fields.read("pole", |_| self.parameter("pole"))?,
            ),
            "aim" => Constraint::aim(
                joint()?,
                axis("forward")?,
                self.parameter("target")?,
                self.limit()?,
            ),
            "override_local" => Constraint::override_local(joint()?, self.parameter("transform")?),
            "override_model" => Constraint::override_model(joint()?, self.parameter("transform")?),
            "rotate" => Constraint::rotate(joint()?, axis("axis")?, self.parameter("amount")?),
            "translate" => {
                Constraint::translate(joint()?, axis("axis")?, self.parameter("amount")?)
            }
            "scale" => Constraint::scale(joint()?, axis("axis")?, self.parameter("amount")?),
            _ => {
                let names = self
                    .builder
                    .model()
                    .morphs()
                    .iter()
                    .map(|morph| morph.name.as_str());
                Constraint::morph(
                    fields.need("morph")?.index("morph", names)?,
                    self.curve(fields.need("curve")?)?,
                )
            }
        };
        Ok(
            controlled!(self, constraint, "world" => in_world, "after_physics" => after_physics, "unscaled" => unscaled),
        )
    }

    fn aim(self) -> Result<Aim> {
        let fields = self.fields;
        let list = fields
            .one_of(&["joint", "joints"])?
            .map_or_else(|| fields.need("joints"), |(_, list)| Ok(list))?;
        let joints = self.joints(list)?;
        let weights = fields.read("fractions", |weights| match weights.each(size)? {
            all if all.len() == joints.len() => Ok(all),
            all => Err(weights.error(format_args!(
                "there are {} fractions for {} joints",
                all.len(),
                joints.len()
            ))),
        })?;
        let chain = joints
            .into_iter()
            .zip(weights.into_iter().flatten().chain(std::iter::repeat(1.0)));
        let mut aim = Aim::new(
            chain,
            fields.need("forward")?.direction()?,
            self.parameter("target")?,
        )
        .limit(self.limit()?);
        if let Some(up) = fields.get("up") {
            aim = aim.up(up.direction()?);
        }
        Ok(controlled!(self, aim, "world" => in_world, "after_physics" => after_physics))
    }

    fn foot(self, node: Node) -> Result<Foot> {
        let fields = node.fields(&["joints", "point", "normal", "toe", "planted"])?;
        let ground = |key: &str| parameter(self.builder, fields.need(key)?);
        let mut foot = Foot::new(
            self.limb(fields.need("joints")?)?,
            ground("point")?,
            ground("normal")?,
        );
        if let Some(toe) = fields.get("toe") {
            foot = foot.toe(self.joint(toe)?);
        }
        if let Some(curve) = fields.get("planted") {
            foot = foot.planted(self.curve(curve)?);
        }
        Ok(foot)
    }

    fn foot_ik(self) -> Result<FootIk> {
        let feet = self.fields.need("feet")?.each(|foot| self.foot(foot))?;
        let mut ik = FootIk::new(self.joint(self.fields.need("pelvis")?)?, feet);
        for (key, node) in self.fields.iter() {
            ik = match key {
                "highest_step" => ik.highest_step(size(node)?),
                "lock_height" => ik.lock_height(size(node)?),
                "longest_drift" => ik.longest_drift(size(node)?),
                "steepest_tilt_degrees" => ik.steepest_tilt(radians(node)?),
                _ => ik,
            };
        }
        Ok(controlled!(self, ik, "world" => in_world))
    }

    fn ragdoll(self) -> Result<Ragdoll> {
        let mut ragdoll = Ragdoll::new(self.joints(self.fields.need("joints")?)?);
        for branch in self.fields.entries("mask")? {
            ragdoll = ragdoll.mask(
                branch.at(self.builder.model().joint(branch.key))?,
                branch.within(0.0, 1.0)?,
            );
        }
        Ok(controlled!(self, ragdoll, "pinned" => pinned))
    }

    fn collider(self, node: Node) -> Result<Collider> {
        let fields = node.fields(&["joint", "radius", "at", "to"])?;
        let start = fields.read("at", Node::numbers)?.unwrap_or([0.0; 3]);
        let end = fields.read("to", Node::numbers)?.unwrap_or(start);
        Ok(Collider::capsule(
            self.joint(fields.need("joint")?)?,
            start,
            end,
            size(fields.need("radius")?)?,
        ))
    }

    fn spring(self) -> Result<Spring> {
        let mut spring =
            Spring::new(self.joints(self.fields.need("joints")?)?).limit(self.limit()?);
        for (key, node) in self.fields.iter() {
            spring = match key {
                "tip" => spring.tip(node.numbers::<3>()?),
                "frequency" => spring.frequency(node.within(0.01, 100.0)?),
                "damping" => spring.damping(size(node)?),
                "drag" => spring.drag(size(node)?),
                "gravity" => spring.gravity(node.numbers::<3>()?),
                "radius" => spring.radius(size(node)?),
                "colliders" => node
                    .each(|item| self.collider(item))?
                    .into_iter()
                    .fold(spring, Spring::collider),
                _ => spring,
            };
        }
        Ok(controlled!(self, spring))
    }

    fn operation(self) -> Result<Operation> {
        let (mut operation, parameters) = (
            Operation::new(self.fields.need("name")?.text()?),
            &self.builder.graph.parameters,
        );
        for input in self.fields.items("inputs") {
            operation = if input.is_table() {
                operation.input_curve(self.curve(input.fields(&["curve"])?.need("curve")?)?)
            } else {
                let key = input.named(|name| parameters.find("parameter", name))?;
                operation.untyped_input(key, parameters.items[key.index()].holds)
            };
        }
        Ok(controlled!(self, operation, "world" => in_world, "after_physics" => after_physics))
    }
}
