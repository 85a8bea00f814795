//! Actions: what plays over a layer at run time.

use crate::growing::{self, growing};
use crate::pointers::nullable;
use crate::stage::{AnimstageStage, stage_mut, stage_ref};
use crate::status::{AnimstageStatus, Failure, Result, guard};
use crate::types::*;
use animstage::{Action, ActionOptions, Easing, Instance, Layer, Section, Stage};

/// The shape of a fade.
pub type AnimstageEasing = u32;
/// At a steady rate.
pub const ANIMSTAGE_EASING_LINEAR: AnimstageEasing = 0;
/// Slowly at first.
pub const ANIMSTAGE_EASING_IN: AnimstageEasing = 1;
/// Slowly at the end.
pub const ANIMSTAGE_EASING_OUT: AnimstageEasing = 2;
/// Slowly at both ends.
pub const ANIMSTAGE_EASING_IN_OUT: AnimstageEasing = 3;

/// Flags that name fields of `AnimstageActionOptions`, for which zero is a value like any other.
pub type AnimstageActionOptionFlags = u32;
/// `fade_in` is given.
pub const ANIMSTAGE_ACTION_OPTION_FADE_IN: AnimstageActionOptionFlags = 1;
/// `fade_out` is given.
pub const ANIMSTAGE_ACTION_OPTION_FADE_OUT: AnimstageActionOptionFlags = 2;
/// `easing` is given.
pub const ANIMSTAGE_ACTION_OPTION_EASING: AnimstageActionOptionFlags = 4;
/// `speed` is given.
pub const ANIMSTAGE_ACTION_OPTION_SPEED: AnimstageActionOptionFlags = 8;
/// `priority` is given.
pub const ANIMSTAGE_ACTION_OPTION_PRIORITY: AnimstageActionOptionFlags = 16;
/// `root_motion` is given.
pub const ANIMSTAGE_ACTION_OPTION_ROOT_MOTION: AnimstageActionOptionFlags = 32;
/// `looping` is given.
pub const ANIMSTAGE_ACTION_OPTION_LOOPING: AnimstageActionOptionFlags = 64;

/// How an action plays. What is not given comes from the action's definition.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageActionOptions {
    /// `sizeof(AnimstageActionOptions)`.
    pub size: usize,
    /// The layer to play over, with its mask and weight; 0 for the action's own.
    pub layer: AnimstageLayer,
    /// The section to start with; 0 for the first.
    pub section: AnimstageSection,
    /// Which of the next fields are given although they are zero. A field that is not zero is always given.
    pub given: AnimstageActionOptionFlags,
    /// In seconds.
    pub fade_in: f32,
    /// In seconds.
    pub fade_out: f32,
    /// The shape of both fades.
    pub easing: AnimstageEasing,
    /// Multiplies the speed of the clips. At a negative speed, each section starts from its end.
    pub speed: f32,
    /// An action interrupts one of the same or a lower priority on its layer.
    pub priority: i32,
    /// Whether its root motion replaces that of the base layer.
    pub root_motion: bool,
    /// Whether to repeat the section that it starts with.
    pub looping: bool,
}

/// Where the action over a layer stands. It is exact at every tier.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct AnimstageActionPlayback {
    /// `sizeof(AnimstageActionPlayback)`.
    pub size: usize,
    /// 0 if none runs.
    pub action: AnimstageAction,
    /// 0 for a clip or a blend.
    pub section: AnimstageSection,
    /// Seconds into the section.
    pub time: f32,
    /// The time as a fraction of the section, from 0 to 1.
    pub progress: f32,
    /// The action's blend weight over the layer, which its fades move between 0 and 1.
    pub weight: f32,
}
growing!(AnimstageActionOptions, AnimstageActionPlayback);

impl AnimstageActionOptions {
    fn to_options(self) -> Result<ActionOptions> {
        if self.given >= ANIMSTAGE_ACTION_OPTION_LOOPING << 1 {
            return Err(Failure::unknown("given", self.given));
        }
        let easing = match self.easing {
            ANIMSTAGE_EASING_LINEAR => Easing::Linear,
            ANIMSTAGE_EASING_IN => Easing::In,
            ANIMSTAGE_EASING_OUT => Easing::Out,
            ANIMSTAGE_EASING_IN_OUT => Easing::InOut,
            other => return Err(Failure::unknown("easing", other)),
        };
        let mut options = ActionOptions::new();
        if self.layer != 0 {
            options = options.layer(Layer::from_bits(self.layer));
        }
        if self.section != 0 {
            options = options.section(Section::from_bits(self.section));
        }
        if self.gives(ANIMSTAGE_ACTION_OPTION_FADE_IN, self.fade_in) {
            options = options.fade_in(self.fade_in);
        }
        if self.gives(ANIMSTAGE_ACTION_OPTION_FADE_OUT, self.fade_out) {
            options = options.fade_out(self.fade_out);
        }
        if self.gives(ANIMSTAGE_ACTION_OPTION_EASING, self.easing) {
            options = options.easing(easing);
        }
        if self.gives(ANIMSTAGE_ACTION_OPTION_SPEED, self.speed) {
            options = options.speed(self.speed);
        }
        if self.gives(ANIMSTAGE_ACTION_OPTION_PRIORITY, self.priority) {
            options = options.priority(self.priority);
        }
        if self.gives(ANIMSTAGE_ACTION_OPTION_ROOT_MOTION, self.root_motion) {
            options = options.root_motion(self.root_motion);
        }
        if self.gives(ANIMSTAGE_ACTION_OPTION_LOOPING, self.looping) {
            options = options.looping(self.looping);
        }
        Ok(options)
    }

    fn gives<T: Default + PartialEq>(&self, flag: AnimstageActionOptionFlags, value: T) -> bool {
        self.given & flag != 0 || value != T::default()
    }
}

/// The body of a call whose answer the host may decline, with a null `place`.
unsafe fn steer(
    stage: *mut AnimstageStage,
    place: *mut bool,
    call: impl FnOnce(&mut Stage) -> Result<bool>,
) -> AnimstageStatus {
    guard(|| {
        let answer = call(stage_mut(stage)?)?;
        if !place.is_null() {
            place.write(answer);
        }
        Ok(())
    })
}

/// Plays an action, a clip or a blend over a layer that allows actions. It interrupts the layer's
/// running action, unless that has a higher priority; then `*started` is false and nothing changes.
/// `options` and `started` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_play_action(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    action: AnimstageAction,
    options: *const AnimstageActionOptions,
    started: *mut bool,
) -> AnimstageStatus {
    steer(stage, started, |stage| {
        let options = growing::read_or_default(options, "options")?.to_options()?;
        let (instance, action) = (Instance::from_bits(instance), Action::from_bits(action));
        Ok(stage.play_action(instance, action, options)?)
    })
}

/// Interrupts `action` and fades it out, over `*fade` seconds, or with null over its own `fade_out`.
/// `was_running` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_stop_action(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    action: AnimstageAction,
    fade: *const f32,
    was_running: *mut bool,
) -> AnimstageStatus {
    steer(stage, was_running, |stage| {
        let (instance, action) = (Instance::from_bits(instance), Action::from_bits(action));
        Ok(stage.stop_action(instance, action, nullable(fade, "fade")?.copied())?)
    })
}

/// Fades `action` to the start of `section` now. `was_running` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_jump_to_section(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    action: AnimstageAction,
    section: AnimstageSection,
    was_running: *mut bool,
) -> AnimstageStatus {
    steer(stage, was_running, |stage| {
        let (instance, action) = (Instance::from_bits(instance), Action::from_bits(action));
        Ok(stage.jump_to_section(instance, action, Section::from_bits(section))?)
    })
}

/// Says what follows the section that `action` is in: another, the same to loop it, or 0 to end the
/// action. `was_running` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_next_section(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    action: AnimstageAction,
    section: AnimstageSection,
    was_running: *mut bool,
) -> AnimstageStatus {
    steer(stage, was_running, |stage| {
        let (instance, action) = (Instance::from_bits(instance), Action::from_bits(action));
        Ok(stage.set_next_section(instance, action, optional(section, Section::from_bits))?)
    })
}

/// The action that runs over `layer`; 0 is the base layer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_action_playback(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    layer: AnimstageLayer,
    playback: *mut AnimstageActionPlayback,
) -> AnimstageStatus {
    guard(|| {
        let layer = optional(layer, Layer::from_bits);
        let running = stage_ref(stage)?.action_playback(Instance::from_bits(instance), layer)?;
        let found = running.map(|running| AnimstageActionPlayback {
            size: 0,
            action: running.action.to_bits(),
            section: running.section.map_or(0, Section::to_bits),
            time: running.time,
            progress: running.progress,
            weight: running.weight,
        });
        growing::write(playback, "playback", || Ok(found.unwrap_or_default()))
    })
}
