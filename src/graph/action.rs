//! The actions of a definition: sequences of sections that play over a layer.

use super::machine::check_speed;
use super::playable::{Playable, SHORTEST_CYCLE};
use super::{Blend, Easing, Graph, Layer, Motion, NONE};
use crate::asset::Clip;
use crate::error::{Error, Result, require};
use crate::limits;
use crate::names::{Table, handle};
use crate::time::{self, Ticks};

/// Sets the keys of actions apart from those of blends, since either can be an [`Action`].
const ACTION_SCOPE: u64 = 1;

handle! {
    /// Something to [play over a layer](crate::Stage::play_action): one of a definition's actions,
    /// or any clip or blend.
    Action
}

handle! {
    /// The name of a section of an action. Equal names give equal handles in every action.
    Section
}

impl From<Clip> for Action {
    fn from(clip: Clip) -> Self {
        Self(clip.0)
    }
}

impl From<Blend> for Action {
    fn from(blend: Blend) -> Self {
        Self(blend.0)
    }
}

/// How an action plays. An option that a call does not set comes from the action's definition. If
/// neither sets it, the default that is given here applies.
#[derive(Clone, Copy, Debug, Default)]
pub struct ActionOptions {
    pub(super) layer: Option<Layer>,
    pub(super) fade_in: Option<f32>,
    pub(super) fade_out: Option<f32>,
    pub(super) easing: Option<Easing>,
    pub(super) speed: Option<f32>,
    pub(super) priority: Option<i32>,
    pub(super) root_motion: Option<bool>,
    pub(super) section: Option<Section>,
    pub(super) looping: Option<bool>,
}

impl ActionOptions {
    /// Creates options with nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Plays over `layer`, with its mask and weight, in place of the base layer.
    pub fn layer(mut self, layer: Layer) -> Self {
        self.layer = Some(layer);
        self
    }

    /// Fades in over `seconds`; 0.1 by default. A jump to a section that has no fade of its own
    /// takes as long.
    pub fn fade_in(mut self, seconds: f32) -> Self {
        self.fade_in = Some(seconds);
        self
    }

    /// Fades out over `seconds`; 0.1 by default. The fade ends as the last section does, but does
    /// not begin before that section's middle.
    pub fn fade_out(mut self, seconds: f32) -> Self {
        self.fade_out = Some(seconds);
        self
    }

    /// Shapes the fades, which are linear by default.
    pub fn easing(mut self, easing: Easing) -> Self {
        self.easing = Some(easing);
        self
    }

    /// Plays at this speed; 1 by default. At a negative speed, each section starts from its end.
    pub fn speed(mut self, speed: f32) -> Self {
        self.speed = Some(speed);
        self
    }

    /// Sets the priority, which is 0 by default. An action interrupts the running action on its
    /// layer unless that action has a higher priority.
    pub fn priority(mut self, priority: i32) -> Self {
        self.priority = Some(priority);
        self
    }

    /// Sets whether the action's root motion replaces the base layer's. By default it does so only
    /// if the action plays over the base layer.
    pub fn root_motion(mut self, replaces: bool) -> Self {
        self.root_motion = Some(replaces);
        self
    }

    /// Starts with `section`, in place of the first.
    pub fn section(mut self, section: Section) -> Self {
        self.section = Some(section);
        self
    }

    /// Sets whether the starting section repeats until the action is stopped or given another
    /// section.
    pub fn looping(mut self, looping: bool) -> Self {
        self.looping = Some(looping);
        self
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self {
            layer: self.layer.or(other.layer),
            fade_in: self.fade_in.or(other.fade_in),
            fade_out: self.fade_out.or(other.fade_out),
            easing: self.easing.or(other.easing),
            speed: self.speed.or(other.speed),
            priority: self.priority.or(other.priority),
            root_motion: self.root_motion.or(other.root_motion),
            section: self.section.or(other.section),
            looping: self.looping.or(other.looping),
        }
    }

    /// Checks the speed and the fades, and returns the durations of the fade in and the fade out.
    pub(super) fn fades(&self) -> Result<[Ticks; 2]> {
        check_speed(self.speed.unwrap_or(1.0))?;
        let ticks = |seconds: Option<f32>| time::checked_ticks(seconds.unwrap_or(0.1));
        Ok([ticks(self.fade_in)?, ticks(self.fade_out)?])
    }
}

/// One section of an action. By default the action goes on to the next section in the list.
///
/// ```
/// # use animstage::{ActionOptions, SectionSettings};
/// # let model = animstage::Model::load("examples/robot.gltf")?;
/// # let mut builder = animstage::Definition::builder(&model);
/// let wave = model.clip("wave")?;
/// let sections = [
///     SectionSettings::new("raise", wave).range(0.0, 0.25),
///     SectionSettings::new("sway", wave).range(0.25, 0.75).next("sway"),
///     SectionSettings::new("lower", wave).range(0.75, 1.0),
/// ];
/// builder.add_action("greet", sections, ActionOptions::new().fade_in(0.2))?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SectionSettings {
    name: String,
    motion: Motion,
    range: Option<[f32; 2]>,
    next: Next,
    fade: f32,
}

#[derive(Clone, Debug)]
enum Next {
    Following,
    Named(String),
    End,
}

impl SectionSettings {
    /// A section that plays a clip or a blend once.
    pub fn new(name: impl Into<String>, motion: impl Into<Motion>) -> Self {
        Self {
            name: name.into(),
            motion: motion.into(),
            range: None,
            next: Next::Following,
            fade: 0.0,
        }
    }

    /// Plays only this part of a clip, in seconds.
    pub fn range(mut self, start: f32, end: f32) -> Self {
        self.range = Some([start, end]);
        self
    }

    /// Goes on to the section called `name`. A section that names itself loops.
    pub fn next(mut self, name: impl Into<String>) -> Self {
        self.next = Next::Named(name.into());
        self
    }

    /// Ends the action, unless the host [sets a next section](crate::Stage::set_next_section).
    pub fn last(mut self) -> Self {
        self.next = Next::End;
        self
    }

    /// Cross-fades over `seconds` from the last frame of the section before, in place of cutting.
    pub fn fade(mut self, seconds: f32) -> Self {
        self.fade = seconds;
        self
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SectionData {
    pub(super) playable: u16,
    /// The section that follows, or [`NONE`] if the action ends here.
    pub(super) next: u16,
    pub(super) fade: Ticks,
}

#[derive(Clone, Debug)]
pub(crate) struct ActionData {
    pub(super) sections: Table<SectionData>,
    pub(super) options: ActionOptions,
}

/// An [`Action`] within its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct ActionId {
    /// Exactly one of `action` and `playable` is [`NONE`].
    pub(super) action: u16,
    pub(super) playable: u16,
}

impl Graph {
    pub(crate) fn allow_actions(&mut self, layer: Layer) -> Result<()> {
        let layer = self.layer_index(layer)?;
        if self.action_track(layer).is_none() {
            self.action_layers.push(layer as u8);
        }
        Ok(())
    }

    pub(crate) fn add_action(
        &mut self,
        name: &str,
        sections: &[SectionSettings],
        options: ActionOptions,
    ) -> Result<Action> {
        require(!sections.is_empty(), "an action needs at least one section")?;
        limits::check("sections", sections.len(), limits::SECTIONS)?;
        options.fades()?;
        let layer = options.layer.unwrap_or(Layer(self.layers.key(0)));
        self.layer_index(layer)?;
        let (mut table, mut parts) = (Table::default(), Vec::new());
        for (at, section) in sections.iter().enumerate() {
            let in_section =
                |error: Error| error.within(format_args!("section {:?}", section.name));
            let data = self
                .section(section, sections, at, &mut parts)
                .map_err(in_section)?;
            table.insert("section", 0, &section.name, data)?;
        }
        let data = ActionData {
            sections: table,
            options,
        };
        options
            .section
            .map(|section| data.section_index(section))
            .transpose()?;
        let action = Action(self.actions.insert("action", ACTION_SCOPE, name, data)?);
        self.playables.extend(parts);
        self.allow_actions(layer)?;
        Ok(action)
    }

    /// Refuses a section that no action could have.
    pub(crate) fn check_section(&self, section: &SectionSettings) -> Result<()> {
        self.section(section, &[], 0, &mut Vec::new()).map(drop)
    }

    /// Resolves `section`, which is at index `at` of `all`. If the section plays a range of a clip,
    /// a playable for that range is added to `parts`.
    fn section(
        &self,
        section: &SectionSettings,
        all: &[SectionSettings],
        at: usize,
        parts: &mut Vec<Playable>,
    ) -> Result<SectionData> {
        let mut playable = self.playable_index(section.motion)?;
        require(playable != NONE, "it must play a clip or a blend")?;
        if let Some([start, end]) = section.range {
            let clip = self.model.0.clips.items.get(usize::from(playable));
            let duration = clip
                .ok_or_else(|| Error::invalid("only a clip can have a range"))?
                .duration;
            let (start, end) = (time::checked_ticks(start)?, time::checked_ticks(end)?);
            // Authors round a length such as 4/24 s to three or four places, so allow some slack.
            require(
                end <= duration + SHORTEST_CYCLE,
                "its range ends after its clip does",
            )?;
            require(
                start < end.min(duration),
                "its range does not start before it ends",
            )?;
            parts.push(Playable::clip(
                &self.model.0,
                playable.into(),
                Some([start, end.min(duration)]),
            ));
            limits::check(
                "clips, blends and sections",
                self.playables.len() + parts.len(),
                NONE.into(),
            )?;
            playable = (self.playables.len() + parts.len() - 1) as u16;
        }
        let next = match &section.next {
            Next::Following if at + 1 < all.len() => at as u16 + 1,
            Next::Named(name) => {
                crate::names::find("section", name, all.iter().map(|it| it.name.as_str()))? as u16
            }
            _ => NONE,
        };
        Ok(SectionData {
            playable,
            next,
            fade: time::checked_ticks(section.fade)?,
        })
    }

    pub(super) fn action_id(&self, action: Action) -> Result<ActionId> {
        if let Some(action) = self.actions.resolve(action.0) {
            return Ok(ActionId {
                action: action as u16,
                playable: NONE,
            });
        }
        let clip = self.model.0.clips.resolve(action.0).map(|clip| clip as u16);
        let playable =
            clip.or_else(|| Some(self.blends.items[self.blends.resolve(action.0)?].playable));
        let playable =
            playable.ok_or_else(|| Error::bad_handle("the definition has no such action"))?;
        Ok(ActionId {
            action: NONE,
            playable,
        })
    }

    pub(crate) fn action_handle(&self, id: ActionId) -> Action {
        match self.motion(id.playable) {
            Motion::Clip(clip) => clip.into(),
            Motion::Blend(blend) => blend.into(),
            Motion::Nothing => Action(self.actions.key(id.action.into())),
        }
    }

    pub(crate) fn section_handle(&self, action: u16, section: u16) -> Section {
        Section(
            self.actions.items[usize::from(action)]
                .sections
                .key(section.into()),
        )
    }

    /// Returns section `at` of an action. A clip or a blend counts as a single section.
    pub(super) fn section_of(&self, id: ActionId, at: u16) -> SectionData {
        match self.actions.items.get(usize::from(id.action)) {
            Some(action) => action.sections.items[usize::from(at)],
            None => SectionData {
                playable: id.playable,
                next: NONE,
                fade: 0,
            },
        }
    }

    pub(super) fn section_index(&self, id: ActionId, section: Section) -> Result<u16> {
        let action = self.actions.items.get(usize::from(id.action));
        action
            .ok_or_else(|| Error::bad_handle("a clip or a blend has no sections"))?
            .section_index(section)
    }

    /// Finds the section of `old` that plays `playable`, and returns the playable of this graph's
    /// section with the same action name and section name.
    pub(super) fn section_like(&self, old: &Self, playable: u16) -> Option<u16> {
        old.actions
            .items
            .iter()
            .enumerate()
            .find_map(|(index, was)| {
                let section = was
                    .sections
                    .items
                    .iter()
                    .position(|section| section.playable == playable)?;
                let sections =
                    &self.actions.items[self.actions.counterpart(&old.actions, index)?].sections;
                Some(sections.items[sections.counterpart(&was.sections, section)?].playable)
            })
    }

    /// The name of the action, or of the clip or the blend that it is.
    pub(crate) fn action_name(&self, action: Action) -> Option<&str> {
        (self.actions.name(action.0))
            .or_else(|| self.model.0.clips.name(action.0))
            .or_else(|| self.blends.name(action.0))
    }

    /// The sections of `action` with their names.
    pub(crate) fn sections(&self, action: Action) -> impl Iterator<Item = (Section, &str)> + Clone {
        let tables = self
            .actions
            .resolve(action.0)
            .map(|at| &self.actions.items[at].sections)
            .into_iter();
        tables.flat_map(|table| table.keys().map(Section).zip(table.names()))
    }
}

impl ActionData {
    fn section_index(&self, section: Section) -> Result<u16> {
        let index = self.sections.resolve(section.0).map(|index| index as u16);
        index.ok_or_else(|| Error::bad_handle("the action has no such section"))
    }
}
