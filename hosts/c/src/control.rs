//! Steering what an instance plays, and reading it back.

use crate::growing::{self, growing};
use crate::instance::point;
use crate::pointers::{fill_by, fill_text, nullable, out};
use crate::stage::{AnimstageStage, stage_mut, stage_ref};
use crate::status::{AnimstageStatus, Failure, Result, guard};
use crate::types::*;
use animstage::{Blend, Clip, CurveName, Instance, Layer, Motion, Play, State, WindowName};
use std::ffi::c_char;

/// A request to start one clip, blend or state. With none of them, the layer plays nothing.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstagePlay {
    /// `sizeof(AnimstagePlay)`.
    pub size: usize,
    /// The layer's state machine rests until a state is played.
    pub clip: AnimstageClip,
    /// Likewise.
    pub blend: AnimstageBlend,
    /// It plays on its own layer, whatever the transitions say.
    pub state: AnimstageState,
    /// For a clip or a blend; 0 for the base layer.
    pub layer: AnimstageLayer,
    /// Multiplies the speed; 0 for 1. Backwards play starts from the end.
    pub speed: f32,
    /// Starts as if it had been playing for these seconds. Earlier events do not fire.
    pub age: f32,
    /// The seconds of the change.
    pub fade: f32,
    /// Whether the change is inertialized, in place of a cross-fade.
    pub inertialize: bool,
    /// Whether a clip or a blend stops at its end, in place of looping.
    pub once: bool,
}
growing!(AnimstagePlay);

/// Where one layer of an instance stands. It is exact at every tier.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstagePlayback {
    /// `sizeof(AnimstagePlayback)`.
    pub size: usize,
    /// 0 if the layer has no states, or the host plays a clip or a blend directly.
    pub state: AnimstageState,
    /// What the layer plays or is fading to, if that is a clip.
    pub clip: AnimstageClip,
    /// Likewise, if it is a blend.
    pub blend: AnimstageBlend,
    /// Seconds into the clip, or for a blend into its longest synced clip.
    pub time: f32,
    /// The time as a fraction of that clip, from 0 to 1.
    pub progress: f32,
    /// Whether a one-shot has come to its end.
    pub finished: bool,
    /// Whether a fade is under way.
    pub fading: bool,
}
growing!(AnimstagePlayback);

/// How far an instance travelled in one step, in its model space at the start of that step. Like
/// a transform, it is a plain value that never grows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageRootMotion {
    /// Move by this first.
    pub translation: [f32; 3],
    /// Then turn by these radians about the model's up axis, which is y by default; right-handed.
    pub yaw: f32,
}

impl AnimstagePlay {
    fn to_play(self) -> Result<Play> {
        let start: fn(Motion) -> Play = if self.once { Play::once } else { Play::looping };
        let mut play = match (self.clip, self.blend, self.state) {
            (0, 0, 0) => start(Motion::Nothing),
            (clip, 0, 0) => start(Clip::from_bits(clip).into()),
            (0, blend, 0) => start(Blend::from_bits(blend).into()),
            (0, 0, state) => Play::state(State::from_bits(state)),
            _ => {
                return Err(Failure::invalid(
                    "`play` has more than one of a clip, a blend and a state",
                ));
            }
        };
        if self.layer != 0 {
            play = play.layer(Layer::from_bits(self.layer));
        }
        if self.speed != 0.0 {
            play = play.speed(self.speed);
        }
        Ok(match self.inertialize {
            true => play.age(self.age).inertialize(self.fade),
            false => play.age(self.age).fade(self.fade),
        })
    }
}

/// Starts a clip, blend or state. Its first events come with the next frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_play(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    play: *const AnimstagePlay,
) -> AnimstageStatus {
    guard(|| {
        let play = growing::read(play, "play")?.to_play()?;
        Ok(stage_mut(stage)?.play(Instance::from_bits(instance), play)?)
    })
}

/// Multiplies the speed of all that the instance plays: 0 pauses, and below 0 reverses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_speed(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    speed: f32,
) -> AnimstageStatus {
    guard(|| Ok(stage_mut(stage)?.set_speed(Instance::from_bits(instance), speed)?))
}

/// Moves what `layer` plays (0 for the base layer) to `seconds`, firing nothing on the way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_jump(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    layer: AnimstageLayer,
    seconds: f32,
) -> AnimstageStatus {
    guard(|| {
        let layer = optional(layer, Layer::from_bits);
        Ok(stage_mut(stage)?.jump(Instance::from_bits(instance), layer, seconds)?)
    })
}

/// As `animstage_jump`, but the events on the way come with the next frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_scrub(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    layer: AnimstageLayer,
    seconds: f32,
) -> AnimstageStatus {
    guard(|| {
        let layer = optional(layer, Layer::from_bits);
        Ok(stage_mut(stage)?.scrub(Instance::from_bits(instance), layer, seconds)?)
    })
}

/// Where `layer` stands; 0 is the base layer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_playback(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    layer: AnimstageLayer,
    playback: *mut AnimstagePlayback,
) -> AnimstageStatus {
    guard(|| {
        let layer = optional(layer, Layer::from_bits);
        let found = stage_ref(stage)?.playback(Instance::from_bits(instance), layer)?;
        let (clip, blend) = match found.motion {
            Motion::Clip(clip) => (clip.to_bits(), 0),
            Motion::Blend(blend) => (0, blend.to_bits()),
            _ => (0, 0),
        };
        growing::write(playback, "playback", || {
            Ok(AnimstagePlayback {
                size: 0,
                state: found.state.map_or(0, State::to_bits),
                clip,
                blend,
                time: found.time,
                progress: found.progress,
                finished: found.finished,
                fading: found.fading,
            })
        })
    })
}

/// How far the base layer's clips carried the instance in the last step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_root_motion(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    motion: *mut AnimstageRootMotion,
) -> AnimstageStatus {
    guard(|| {
        let found = stage_ref(stage)?.root_motion(Instance::from_bits(instance))?;
        Ok(out(motion, "motion")?.write(AnimstageRootMotion {
            translation: found.translation,
            yaw: found.yaw,
        }))
    })
}

/// Slows or stops all of an instance's time, as for hit-stop: its clips, fades, actions and springs.
/// `scale` goes from 0 to 100, and is 1 at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_time_scale(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    scale: f32,
) -> AnimstageStatus {
    guard(|| Ok(stage_mut(stage)?.set_time_scale(Instance::from_bits(instance), scale)?))
}

/// Bends the root motion of the next `window` that is open, so that it ends with the instance at
/// `position` (3 floats) in the world, and with the heading of `rotation` (4 floats) unless that is
/// null. The host must apply all root motion from here on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_warp(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    window: AnimstageWindow,
    position: *const f32,
    rotation: *const f32,
) -> AnimstageStatus {
    guard(|| {
        let rotation = nullable(rotation.cast::<[f32; 4]>(), "rotation")?.copied();
        let (instance, window) = (Instance::from_bits(instance), WindowName::from_bits(window));
        Ok(stage_mut(stage)?.warp(instance, window, point(position)?, rotation)?)
    })
}

/// Forgets the target of `animstage_warp`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_cancel_warp(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
) -> AnimstageStatus {
    guard(|| Ok(stage_mut(stage)?.cancel_warp(Instance::from_bits(instance))?))
}

/// A clip that is being mixed. It is a plain value that never grows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AnimstageWeightedClip {
    /// Its handle.
    pub clip: AnimstageClip,
    /// Its blend weight within the layer.
    pub weight: f32,
}

/// Lists the clips that `layer` (0 for the base layer) and its actions mix now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_mixed_clips(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    layer: AnimstageLayer,
    buffer: *mut AnimstageWeightedClip,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let (stage, layer) = (stage_ref(stage)?, optional(layer, Layer::from_bits));
        let visit = |put: &mut dyn FnMut(_)| {
            let put = |clip: Clip, weight| {
                put(AnimstageWeightedClip {
                    clip: clip.to_bits(),
                    weight,
                })
            };
            Ok(stage.for_each_clip(Instance::from_bits(instance), layer, put)?)
        };
        fill_by(visit, buffer, capacity, count)
    })
}

/// Lists the windows that were open on any layer at the end of the last step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_open_windows(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    buffer: *mut AnimstageWindow,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let (stage, instance) = (stage_ref(stage)?, Instance::from_bits(instance));
        let visit = |put: &mut dyn FnMut(_)| {
            Ok(stage.for_each_open_window(instance, |window| put(window.to_bits()))?)
        };
        fill_by(visit, buffer, capacity, count)
    })
}

/// Whether `window` was open on any layer at the end of the last step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_is_window_open(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    window: AnimstageWindow,
    open: *mut bool,
) -> AnimstageStatus {
    guard(|| {
        let (instance, window) = (Instance::from_bits(instance), WindowName::from_bits(window));
        Ok(out(open, "open")?.write(stage_ref(stage)?.is_window_open(instance, window)?))
    })
}

/// The value of `curve` now, blended by the weights of the clips. It is exact at every tier.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_curve(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    curve: AnimstageCurve,
    value: *mut f32,
) -> AnimstageStatus {
    guard(|| {
        let (instance, curve) = (Instance::from_bits(instance), CurveName::from_bits(curve));
        Ok(out(value, "value")?.write(stage_ref(stage)?.curve(instance, curve)?))
    })
}

/// Writes what an instance plays, and why, as lines of text. It allocates, and is meant for tools.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_describe(
    stage: *const AnimstageStage,
    instance: AnimstageInstance,
    buffer: *mut c_char,
    capacity: usize,
    count: *mut usize,
) -> AnimstageStatus {
    guard(|| {
        let description = stage_ref(stage)?.describe(Instance::from_bits(instance))?;
        fill_text(&description.to_string(), buffer, capacity, count)
    })
}

/// Holds a morph at `*weight`, whatever clips and constraints say; null gives it back to them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn animstage_set_morph(
    stage: *mut AnimstageStage,
    instance: AnimstageInstance,
    morph: u32,
    weight: *const f32,
) -> AnimstageStatus {
    guard(|| {
        let weight = nullable(weight, "weight")?.copied();
        Ok(stage_mut(stage)?.set_morph(Instance::from_bits(instance), morph as usize, weight)?)
    })
}
