//! States and the transitions between them.

use super::parameter::{Parameter, Trigger, Word};
use super::{Blend, Graph, Layer, NONE, TOP_SPEED};
use crate::asset::Clip;
use crate::error::{Error, Result, require};
use crate::limits;
use crate::names::handle;
use crate::time::{self, Ticks};

handle! {
    /// A state of a definition. Names are unique across its layers.
    State
}

/// Something to play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Motion {
    /// The rest pose on the base layer. On any other, the layers under it show through.
    Nothing,
    /// One clip.
    Clip(Clip),
    /// A blend space.
    Blend(Blend),
}

impl From<Clip> for Motion {
    fn from(clip: Clip) -> Self {
        Self::Clip(clip)
    }
}

impl From<Blend> for Motion {
    fn from(blend: Blend) -> Self {
        Self::Blend(blend)
    }
}

/// What a state plays, and how.
#[derive(Clone, Copy, Debug)]
pub struct StateSettings {
    motion: Motion,
    looping: bool,
    layer: Option<Layer>,
    speed: f32,
    speed_parameter: Option<Parameter<f32>>,
}

impl StateSettings {
    /// Plays `motion` over and over.
    pub fn looping(motion: impl Into<Motion>) -> Self {
        Self {
            motion: motion.into(),
            looping: true,
            layer: None,
            speed: 1.0,
            speed_parameter: None,
        }
    }

    /// Plays `motion` once and holds its last pose.
    pub fn once(motion: impl Into<Motion>) -> Self {
        Self {
            looping: false,
            ..Self::looping(motion)
        }
    }

    /// Puts the state on `layer`, in place of the base layer.
    pub fn layer(mut self, layer: Layer) -> Self {
        self.layer = Some(layer);
        self
    }

    /// Plays at this speed. At a negative one, the state starts from its end.
    pub fn speed(mut self, speed: f32) -> Self {
        self.speed = speed;
        self
    }

    /// Multiplies the speed by a parameter.
    pub fn speed_parameter(mut self, parameter: Parameter<f32>) -> Self {
        self.speed_parameter = Some(parameter);
        self
    }
}

/// How a condition compares a parameter with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Comparison {
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `>=`
    AtLeast,
    /// `>`
    Greater,
}

impl Comparison {
    fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Self::Less => left < right,
            Self::AtMost => left <= right,
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::AtLeast => left >= right,
            Self::Greater => left > right,
        }
    }
}

/// A move to another state, taken as soon as all of its conditions hold.
///
/// Transitions from any state are tried first, then the current state's own, each in the order
/// they were added.
///
/// ```
/// # use animstage::{StateSettings, Transition, Trigger};
/// # let model = animstage::Model::load("examples/robot.gltf")?;
/// # let mut builder = animstage::Definition::builder(&model);
/// let greet = builder.add_parameter("greet", Trigger(false))?;
/// let idle = builder.add_state("idle", StateSettings::looping(model.clip("idle")?))?;
/// let wave = builder.add_state("wave", StateSettings::once(model.clip("wave")?))?;
/// builder.add_transition(Transition::new(idle, wave).on(greet).inertialize(0.2))?;
/// builder.add_transition(Transition::new(wave, idle).exit_at(0.9).fade(0.3))?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Transition {
    from: Option<State>,
    to: State,
    floats: Vec<(Parameter<f32>, Comparison, f32)>,
    ints: Vec<(Parameter<i32>, Comparison, i32)>,
    bools: Vec<(Parameter<bool>, bool)>,
    triggers: Vec<Parameter<Trigger>>,
    exit: Option<f32>,
    fade: f32,
    inertial: bool,
}

impl Transition {
    /// From one state to another of the same layer, with no fade.
    pub fn new(from: State, to: State) -> Self {
        Self {
            from: Some(from),
            ..Self::from_any(to)
        }
    }

    /// From any state of the layer of `to`. It restarts `to` itself only on a trigger; otherwise,
    /// while its conditions hold there, it keeps later transitions from any state from firing.
    pub fn from_any(to: State) -> Self {
        let (floats, ints, bools, triggers) = Default::default();
        Self {
            from: None,
            to,
            floats,
            ints,
            bools,
            triggers,
            exit: None,
            fade: 0.0,
            inertial: false,
        }
    }

    /// Adds a condition on a float.
    pub fn when_float(
        mut self,
        parameter: Parameter<f32>,
        comparison: Comparison,
        value: f32,
    ) -> Self {
        self.floats.push((parameter, comparison, value));
        self
    }

    /// Adds a condition on an int.
    pub fn when_int(
        mut self,
        parameter: Parameter<i32>,
        comparison: Comparison,
        value: i32,
    ) -> Self {
        self.ints.push((parameter, comparison, value));
        self
    }

    /// Adds a condition on a bool.
    pub fn when_bool(mut self, parameter: Parameter<bool>, value: bool) -> Self {
        self.bools.push((parameter, value));
        self
    }

    /// Needs `trigger` to be set, and clears it.
    pub fn on(mut self, trigger: Parameter<Trigger>) -> Self {
        self.triggers.push(trigger);
        self
    }

    /// Waits for this share of the state, from 0 to 1. A one-shot may leave from then on; a loop
    /// only at that moment of each lap.
    pub fn exit_at(mut self, progress: f32) -> Self {
        self.exit = Some(progress);
        self
    }

    /// Cross-fades linearly over `seconds`, with both states playing.
    pub fn fade(mut self, seconds: f32) -> Self {
        (self.fade, self.inertial) = (seconds, false);
        self
    }

    /// Switches at once, and lets the difference from the old pose, with its velocity, die away
    /// over `seconds`. The old state fires no more events.
    pub fn inertialize(mut self, seconds: f32) -> Self {
        (self.fade, self.inertial) = (seconds, true);
        self
    }
}

#[derive(Clone, Debug)]
pub(super) enum Condition {
    Float(Word<f32>, Comparison, f32),
    Int(Word<i32>, Comparison, i32),
    Bool(Word<bool>, bool),
    Trigger(Word<Trigger>),
}

#[derive(Clone, Debug)]
pub(super) struct TransitionData {
    pub(super) to: u16,
    conditions: Vec<Condition>,
    pub(super) exit: Option<f64>,
    pub(super) fade: Ticks,
    pub(super) inertial: bool,
}

impl TransitionData {
    pub(super) fn conditions_hold(&self, words: &[u32]) -> bool {
        self.conditions.iter().all(|condition| match *condition {
            Condition::Float(word, comparison, value) => comparison.holds(word.read(words), value),
            Condition::Int(word, comparison, value) => comparison.holds(word.read(words), value),
            Condition::Bool(word, value) => word.read(words) == value,
            Condition::Trigger(word) => word.read(words).0,
        })
    }

    /// The words of the triggers that the transition uses up.
    pub(super) fn triggers(&self) -> impl Iterator<Item = usize> {
        self.conditions
            .iter()
            .filter_map(|condition| match condition {
                Condition::Trigger(word) => Some(word.0),
                _ => None,
            })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct StateData {
    pub(crate) layer: usize,
    pub(super) playable: u16,
    pub(super) looping: bool,
    pub(super) speed: f32,
    pub(super) speed_word: Option<Word<f32>>,
    pub(super) transitions: Vec<TransitionData>,
}

pub(super) fn check_speed(speed: f32) -> Result<()> {
    require(
        speed.abs() <= TOP_SPEED,
        "a speed is not between -100 and 100",
    )
}

impl Graph {
    pub(super) fn playable_index(&self, motion: Motion) -> Result<u16> {
        match motion {
            Motion::Nothing => Ok(NONE),
            Motion::Clip(clip) => Ok(self.model.0.clip_index(clip)? as u16),
            Motion::Blend(blend) => (self.blends.resolve(blend.0))
                .map(|index| self.blends.items[index])
                .ok_or_else(|| Error::bad_handle("the definition has no such blend")),
        }
    }

    pub(super) fn motion(&self, playable: u16) -> Motion {
        let (index, clips) = (usize::from(playable), &self.model.0.clips);
        match index.checked_sub(clips.items.len()) {
            _ if playable == NONE => Motion::Nothing,
            None => Motion::Clip(Clip(clips.key(index))),
            Some(blend) => Motion::Blend(Blend(self.blends.key(blend))),
        }
    }

    pub(super) fn state_index(&self, state: State) -> Result<usize> {
        self.states
            .resolve(state.0)
            .ok_or_else(|| Error::bad_handle("the definition has no such state"))
    }

    pub(crate) fn add_state(&mut self, name: &str, settings: StateSettings) -> Result<State> {
        check_speed(settings.speed)?;
        let layer = settings
            .layer
            .map_or(Ok(0), |layer| self.layer_index(layer))?;
        let state = StateData {
            layer,
            playable: self.playable_index(settings.motion)?,
            looping: settings.looping,
            speed: settings.speed,
            speed_word: settings
                .speed_parameter
                .map(|speed| self.steering_word(speed))
                .transpose()?,
            transitions: Vec::new(),
        };
        let state = State(self.states.insert("state", 0, name, state)?);
        if self.layers.items[layer].default_state == NONE {
            self.set_default_state(state)?;
        }
        Ok(state)
    }

    pub(crate) fn set_default_state(&mut self, state: State) -> Result<()> {
        let index = self.state_index(state)?;
        self.layers.items[self.states.items[index].layer].default_state = index as u16;
        Ok(())
    }

    pub(crate) fn add_transition(&mut self, transition: &Transition) -> Result<()> {
        let to = self.state_index(transition.to)?;
        let from = transition
            .from
            .map(|state| self.state_index(state))
            .transpose()?;
        let layer = self.states.items[to].layer;
        require(
            from.is_none_or(|from| self.states.items[from].layer == layer),
            "a transition joins states of two layers",
        )?;
        require(
            transition
                .exit
                .is_none_or(|exit| (0.0..=1.0).contains(&exit)),
            "an exit time is not between 0 and 1",
        )?;
        let mut conditions = Vec::new();
        for &(parameter, comparison, value) in &transition.floats {
            require(value.is_finite(), "a condition's value is not finite")?;
            conditions.push(Condition::Float(
                self.steering_word(parameter)?,
                comparison,
                value,
            ));
        }
        for &(parameter, comparison, value) in &transition.ints {
            conditions.push(Condition::Int(
                self.steering_word(parameter)?,
                comparison,
                value,
            ));
        }
        for &(parameter, value) in &transition.bools {
            conditions.push(Condition::Bool(self.steering_word(parameter)?, value));
        }
        for &trigger in &transition.triggers {
            conditions.push(Condition::Trigger(self.steering_word(trigger)?));
        }
        require(
            !conditions.is_empty() || transition.exit.is_some(),
            "a transition needs a condition or an exit time",
        )?;
        limits::check("conditions", conditions.len(), limits::CONDITIONS)?;
        limits::check("transitions", self.transitions + 1, limits::TRANSITIONS)?;
        let data = TransitionData {
            to: to as u16,
            conditions,
            // Through ticks, which take 0.8 for the number that was typed and not its rounding.
            exit: transition.exit.map(|exit| time::seconds(time::ticks(exit))),
            fade: time::checked_ticks(transition.fade)?,
            inertial: transition.inertial,
        };
        self.transitions += 1;
        match from {
            Some(from) => self.states.items[from].transitions.push(data),
            None => self.layers.items[layer].from_any_state.push(data),
        }
        Ok(())
    }
}
