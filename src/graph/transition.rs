//! Transitions between states: how a host describes them, and how a graph stores them.

use super::easing::Shape;
use super::parameter::{Parameter, Trigger, Word};
use super::{Easing, Graph, State};
use crate::asset::WindowName;
use crate::error::{Result, require};
use crate::limits;
use crate::time::{self, Ticks};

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

/// Which transitions may cut a transition's fade short. [`Stage::play`](crate::Stage::play) always
/// may.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interruption {
    /// Any transition that applies in the new state.
    #[default]
    Always,
    /// Only transitions from any state, and transitions from the machines that hold the new state.
    FromOutside,
    /// No transition. Transitions are tried again when the fade ends.
    Never,
}

/// Where a transition starts.
#[derive(Clone, Copy, Debug)]
enum Source {
    State(State),
    AnyState,
    Entry,
}

/// A move to another state, taken as soon as all of its conditions hold.
///
/// Transitions from any state are tried first. Next come the transitions of the machines that hold
/// the current state, outermost first, and last the state's own. Each group is tried in the order
/// that it was added.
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
    from: Source,
    to: State,
    floats: Vec<(Parameter<f32>, Comparison, f32)>,
    ints: Vec<(Parameter<i32>, Comparison, i32)>,
    bools: Vec<(Parameter<bool>, bool)>,
    triggers: Vec<Parameter<Trigger>>,
    windows: Vec<(WindowName, bool)>,
    exit: Option<f32>,
    fade: f32,
    inertial: bool,
    easing: Easing,
    start: f32,
    synced: bool,
    interruption: Interruption,
}

impl Transition {
    /// A transition from one state to another of the same layer, with no fade.
    pub fn new(from: State, to: State) -> Self {
        Self {
            from: Source::State(from),
            ..Self::from_any(to)
        }
    }

    /// A transition from any state on the layer of `to`. While the layer is already in `to`, the
    /// transition restarts that state only if it has a trigger. Without a trigger, it blocks later
    /// transitions from any state for as long as its conditions hold.
    pub fn from_any(to: State) -> Self {
        let (floats, ints, bools, triggers) = Default::default();
        Self {
            from: Source::AnyState,
            to,
            floats,
            ints,
            bools,
            triggers,
            exit: None,
            fade: 0.0,
            inertial: false,
            windows: Vec::new(),
            easing: Easing::Linear,
            start: 0.0,
            synced: false,
            interruption: Interruption::Always,
        }
    }

    /// Chooses `to` instead of the default state when the [machine](crate::StateSettings::machine)
    /// that holds `to` is entered. An entry has only conditions, and none of them may be a trigger.
    pub fn entry(to: State) -> Self {
        Self {
            from: Source::Entry,
            ..Self::from_any(to)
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

    /// Adds the condition that `window` is open on some layer or, if `open` is false, on no layer.
    pub fn when_window(mut self, window: WindowName, open: bool) -> Self {
        self.windows.push((window, open));
        self
    }

    /// Needs `trigger` to be set, and clears it.
    pub fn on(mut self, trigger: Parameter<Trigger>) -> Self {
        self.triggers.push(trigger);
        self
    }

    /// Waits for this fraction of the state, from 0 to 1. A one-shot may leave at any time from
    /// then on. A loop may leave only at that moment of each lap.
    pub fn exit_at(mut self, progress: f32) -> Self {
        self.exit = Some(progress);
        self
    }

    /// Cross-fades over `seconds`, with both states playing.
    pub fn fade(mut self, seconds: f32) -> Self {
        self.fade = seconds;
        self.inertial = false;
        self
    }

    /// Switches at once, and lets the difference from the old pose, with its velocity, die away
    /// over `seconds`. The old state fires no more events.
    pub fn inertialize(mut self, seconds: f32) -> Self {
        self.fade = seconds;
        self.inertial = true;
        self
    }

    /// Shapes a cross-fade, which is linear by default.
    pub fn easing(mut self, easing: Easing) -> Self {
        self.easing = easing;
        self
    }

    /// Starts the new state at this fraction of its length, from 0 to 1. Earlier events do not
    /// fire.
    pub fn start_at(mut self, progress: f32) -> Self {
        self.start = progress;
        self
    }

    /// Starts the new state in step with the old state. Two loops are matched by the events that
    /// both have, such as footsteps, and other motions by their progress. In a cross-fade the old
    /// state then takes the new state's pace, and fires no more events.
    pub fn synced(mut self) -> Self {
        self.synced = true;
        self
    }

    /// Says which transitions may cut the fade short.
    pub fn interruption(mut self, interruption: Interruption) -> Self {
        self.interruption = interruption;
        self
    }
}

#[derive(Clone, Debug)]
pub(super) enum Condition {
    Float(Word<f32>, Comparison, f32),
    Int(Word<i32>, Comparison, i32),
    Bool(Word<bool>, bool),
    Trigger(Word<Trigger>),
    /// An index into the model's window names, and whether it must be open.
    Window(u16, bool),
}

#[derive(Clone, Debug)]
pub(super) struct TransitionData {
    pub(super) to: u16,
    /// The transition's number in the graph, from 1.
    pub(super) number: u16,
    pub(super) conditions: Vec<Condition>,
    pub(super) exit: Option<f64>,
    pub(super) fade: Ticks,
    pub(super) shape: Shape,
    pub(super) start: f64,
    pub(super) synced: bool,
    pub(super) interruption: Interruption,
}

impl TransitionData {
    pub(super) fn conditions_hold(&self, words: &[u32], open_windows: u64) -> bool {
        self.conditions.iter().all(|condition| match *condition {
            Condition::Float(word, comparison, value) => comparison.holds(word.read(words), value),
            Condition::Int(word, comparison, value) => comparison.holds(word.read(words), value),
            Condition::Bool(word, value) => word.read(words) == value,
            Condition::Trigger(word) => word.read(words).0,
            Condition::Window(name, open) => (open_windows >> name & 1 == 1) == open,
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

impl Graph {
    pub(crate) fn add_transition(&mut self, transition: &Transition) -> Result<()> {
        let to = self.state_index(transition.to)?;
        let from = match transition.from {
            Source::State(state) => Some(self.state_index(state)?),
            _ => None,
        };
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
        require(
            (0.0..=1.0).contains(&transition.start),
            "a start is not between 0 and 1",
        )?;
        require(
            !transition.synced || transition.start == 0.0,
            "a synced transition cannot also have a start",
        )?;
        require(
            !transition.inertial || transition.easing == Easing::Linear,
            "inertialization has a shape of its own, and takes no easing",
        )?;
        let parent = usize::from(self.states.items[to].parent);
        if matches!(transition.from, Source::Entry) {
            require(
                parent < self.states.items.len(),
                "an entry needs a state that is within a machine",
            )?;
            let is_plain = transition.exit.is_none()
                && transition.fade == 0.0
                && transition.start == 0.0
                && !transition.synced;
            require(
                is_plain && transition.triggers.is_empty(),
                "an entry has only conditions, and no trigger among them",
            )?;
        }
        let mut conditions = Vec::new();
        for &(window, open) in &transition.windows {
            conditions.push(Condition::Window(
                self.model.0.window_index(window)? as u16,
                open,
            ));
        }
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
        // Going through ticks turns the `f32` nearest to 0.8 back into the 0.8 that was typed.
        let as_typed = |fraction: f32| time::seconds(time::ticks(fraction));
        let data = TransitionData {
            to: to as u16,
            number: self.transitions as u16 + 1,
            conditions,
            exit: transition.exit.map(as_typed),
            fade: time::checked_ticks(transition.fade)?,
            shape: Shape::new(transition.easing, transition.inertial),
            start: as_typed(transition.start),
            synced: transition.synced,
            interruption: transition.interruption,
        };
        self.transitions += 1;
        let machine = self
            .states
            .items
            .get_mut(parent)
            .and_then(|parent| parent.machine.as_mut());
        match (transition.from, machine, from) {
            (Source::Entry, Some(machine), _) => machine.entries.push(data),
            (.., Some(from)) => self.states.items[from].transitions.push(data),
            _ => self.layers.items[layer].from_any_state.push(data),
        }
        Ok(())
    }

    /// The bits that a transition's number takes in a record's history, which is one word.
    pub(super) fn history_bits(&self) -> u32 {
        usize::BITS - self.transitions.leading_zeros()
    }
}
