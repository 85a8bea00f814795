//! States, and the state machines within them.

use super::parameter::{Parameter, Word};
use super::transition::TransitionData;
use super::{Graph, Layer, Motion, NONE, State, TOP_SPEED};
use crate::error::{Error, Result, require};
use crate::limits;
use arrayvec::ArrayVec;

/// What a state plays, and how.
#[derive(Clone, Copy, Debug)]
pub struct StateSettings {
    motion: Motion,
    looping: bool,
    layer: Option<Layer>,
    parent: Option<State>,
    is_machine: bool,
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
            parent: None,
            is_machine: false,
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

    /// A state that holds other states, and plays nothing itself. Entering a machine enters the
    /// first state that was added [within](Self::within) it, unless an
    /// [entry](crate::Transition::entry) chooses another. The machine's transitions apply in all of
    /// its states.
    pub fn machine() -> Self {
        Self {
            is_machine: true,
            ..Self::looping(Motion::Nothing)
        }
    }

    /// Puts the state within a [machine](Self::machine), and so on that machine's layer.
    pub fn within(mut self, machine: State) -> Self {
        self.parent = Some(machine);
        self
    }

    /// Puts the state on `layer`, in place of the base layer.
    pub fn layer(mut self, layer: Layer) -> Self {
        self.layer = Some(layer);
        self
    }

    /// Plays at this speed. At a negative speed, the state starts from its end.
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

#[derive(Clone, Debug)]
pub(crate) struct StateData {
    pub(crate) layer: usize,
    pub(super) playable: u16,
    pub(super) looping: bool,
    pub(super) speed: f32,
    pub(super) speed_word: Option<Word<f32>>,
    pub(super) transitions: Vec<TransitionData>,
    /// The machine that the state is within, or [`NONE`].
    pub(super) parent: u16,
    pub(super) machine: Option<Machine>,
}

/// What a state has if it holds other states.
#[derive(Clone, Debug)]
pub(super) struct Machine {
    pub(super) default_state: u16,
    pub(super) entries: Vec<TransitionData>,
}

/// A state and the machines that it is within, outermost first.
pub(super) type Path = ArrayVec<u16, { limits::NESTING + 1 }>;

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
            Motion::Blend(blend) => Ok(self.blends.items[self.blend_index(blend)?].playable),
        }
    }

    pub(super) fn motion(&self, playable: u16) -> Motion {
        (self.playables.get(usize::from(playable))).map_or(Motion::Nothing, |it| it.motion())
    }

    pub(super) fn state_index(&self, state: State) -> Result<usize> {
        self.states
            .resolve(state.0)
            .ok_or_else(|| Error::bad_handle("the definition has no such state"))
    }

    pub(crate) fn add_state(&mut self, name: &str, settings: StateSettings) -> Result<State> {
        check_speed(settings.speed)?;
        let given_layer = settings
            .layer
            .map(|layer| self.layer_index(layer))
            .transpose()?;
        let parent = settings
            .parent
            .map(|parent| self.state_index(parent))
            .transpose()?;
        let layer = parent.map_or(given_layer.unwrap_or(0), |parent| {
            self.states.items[parent].layer
        });
        require(
            given_layer.is_none_or(|given| given == layer),
            "a state is on another layer than its machine",
        )?;
        if let Some(parent) = parent {
            require(
                self.states.items[parent].machine.is_some(),
                "a state can only be within a machine",
            )?;
            let levels = self.path(parent as u16).len() + usize::from(settings.is_machine);
            limits::check("levels of state machines", levels, limits::NESTING)?;
        }
        require(
            !settings.is_machine || settings.speed == 1.0 && settings.speed_parameter.is_none(),
            "a machine has no speed; give it to the states within",
        )?;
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
            parent: parent.map_or(NONE, |parent| parent as u16),
            machine: settings.is_machine.then(|| Machine {
                default_state: NONE,
                entries: Vec::new(),
            }),
        };
        let key = self.states.insert("state", 0, name, state)?;
        let default = self.default_beside(key.index());
        *default = if *default == NONE {
            key.index() as u16
        } else {
            *default
        };
        Ok(State(key))
    }

    /// The default state of the machine or the layer that `state` is directly within.
    fn default_beside(&mut self, state: usize) -> &mut u16 {
        let StateData { layer, parent, .. } = self.states.items[state];
        match self
            .states
            .items
            .get_mut(usize::from(parent))
            .and_then(|parent| parent.machine.as_mut())
        {
            Some(machine) => &mut machine.default_state,
            None => &mut self.layers.items[layer].default_state,
        }
    }

    pub(crate) fn set_default_state(&mut self, state: State) -> Result<()> {
        let index = self.state_index(state)?;
        *self.default_beside(index) = index as u16;
        Ok(())
    }

    /// Refuses a machine that holds no state.
    pub(crate) fn check_machines(&self) -> Result<()> {
        let is_empty = |state: &StateData| {
            state
                .machine
                .as_ref()
                .is_some_and(|it| it.default_state == NONE)
        };
        match self.states.items.iter().position(is_empty) {
            Some(at) => Err(Error::invalid(format!(
                "machine {:?} has no state within it",
                self.states.name_at(at)
            ))),
            None => Ok(()),
        }
    }

    /// The machines that hold `state`, outermost first, and then the state. The path of [`NONE`] is
    /// empty.
    #[inline]
    pub(super) fn path(&self, mut state: u16) -> Path {
        let mut path = Path::new();
        while let Some(data) = self.states.items.get(usize::from(state)) {
            path.insert(0, state);
            state = data.parent;
        }
        path
    }

    /// The state that plays when `state` is entered: itself, unless it is a machine.
    pub(super) fn innermost(&self, mut state: u16, words: &[u32], open_windows: u64) -> u16 {
        while let Some(machine) = &self.states.items[usize::from(state)].machine {
            let entry = machine
                .entries
                .iter()
                .find(|entry| entry.conditions_hold(words, open_windows));
            state = entry.map_or(machine.default_state, |entry| entry.to);
        }
        state
    }

    /// The machine that `state` is directly within.
    pub(crate) fn machine_of(&self, state: State) -> Option<State> {
        let parent = self.states.items[self.states.resolve(state.0)?].parent;
        (parent != NONE).then(|| State(self.states.key(parent.into())))
    }
}
