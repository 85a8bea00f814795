//! The place of a host's own pose operation among the constraints.

use crate::asset::CurveName;
use crate::error::{Error, Result};
use crate::graph::bound_constraint::{Bound, Input};
use crate::graph::controls::{Controls, controls};
use crate::graph::{Graph, Parameter, ParameterType, ParameterValue};
use crate::limits;
use crate::names::{self, Key};
use crate::pose::{HostOperation, Modifier, PoseOperation};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

/// A named constraint whose code the host supplies. The name lets a definition file place the
/// operation and give it inputs. Until the operation has code, it does nothing.
///
/// ```
/// # use animstage::{Operation, PoseEditor};
/// # let model = animstage::Model::load("examples/robot.gltf")?;
/// # let mut builder = animstage::Definition::builder(&model);
/// let (head, size) = (model.joint("head")?, builder.add_parameter("size", 2.0)?);
/// builder.add_operation(Operation::new("big head").input(size))?;
/// builder.set_operation("big head", move |pose: &mut PoseEditor| {
///     let mut local = pose.local(head);
///     local.scale = [pose.input_float(0); 3];
///     pose.set_local(head, local);
/// })?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Operation {
    name: String,
    inputs: Vec<Source>,
    controls: Controls,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Parameter(Key, ParameterType),
    Curve(CurveName),
}

impl Operation {
    /// An operation with no inputs.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            inputs: Vec::new(),
            controls: Controls::default(),
        }
    }

    /// Adds an input. Inputs are numbered from 0.
    pub fn input<T: ParameterValue>(self, parameter: Parameter<T>) -> Self {
        let (key, holds) = parameter.untyped();
        self.untyped_input(key, holds)
    }

    pub(crate) fn untyped_input(mut self, key: Key, holds: ParameterType) -> Self {
        self.inputs.push(Source::Parameter(key, holds));
        self
    }

    /// Adds the value of a curve as an input.
    pub fn input_curve(mut self, curve: CurveName) -> Self {
        self.inputs.push(Source::Curve(curve));
        self
    }

    controls!(in_world);
}

impl Graph {
    pub(in crate::graph) fn operations(&self) -> impl Iterator<Item = &HostOperation> + Clone {
        self.modifiers.iter().filter_map(|modifier| match modifier {
            Modifier::Host(operation) => Some(operation),
            _ => None,
        })
    }

    pub(crate) fn add_operation(&mut self, operation: Operation) -> Result<()> {
        let Operation {
            name,
            inputs,
            controls,
        } = operation;
        if self.operations().any(|other| other.name == name) {
            return Err(Error::invalid(format!("two operations are named {name:?}")));
        }
        limits::check("inputs of an operation", inputs.len(), limits::INPUTS)?;
        let bind = |source: &Source| match *source {
            Source::Parameter(key, holds) => Ok(Input::Parameter {
                holds,
                word: self.parameters.items[self.parameter_index(key, holds)?].word,
            }),
            Source::Curve(curve) => self.model.0.curve_index(curve).map(Input::Curve),
        };
        let inputs: Box<[_]> = inputs.iter().map(bind).collect::<Result<_>>()?;
        let host = HostOperation {
            name,
            inputs: inputs.len(),
            code: None,
        };
        self.push_modifier(Modifier::Host(host), controls, |modifier| Bound::Host {
            modifier,
            inputs,
        })
    }

    pub(crate) fn set_operation(&mut self, name: &str, code: Arc<dyn PoseOperation>) -> Result<()> {
        names::find(
            "operation",
            name,
            self.operations().map(|operation| operation.name.as_str()),
        )?;
        for modifier in &mut self.modifiers {
            if let Modifier::Host(operation) = modifier
                && operation.name == name
            {
                operation.code = Some(AssertUnwindSafe(Arc::clone(&code)));
            }
        }
        Ok(())
    }
}
