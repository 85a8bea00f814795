//! Every public field, variant, constant and trait implementation. The compiler does the checking.

use animstage::units::*;
use animstage::*;
use bytemuck::Pod;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

macro_rules! fields {
    ($($owner:ty { $($field:tt: $type:ty),* })*) => {$(
        const _: fn($owner) = |value| { $(let _: $type = value.$field;)* };
    )*};
}

macro_rules! variants {
    ($($owner:ident { $($variant:ident $(($($type:ty),*))?),* })*) => {$($(
        const _: fn() -> $owner = || $owner::$variant $(($(any::<$type>()),*))?;
    )*)*};
}

macro_rules! traits {
    ($([$($bounds:tt)*] for $($type:ty),*;)*) => {$(
        const _: () = {
            const fn implements<T: $($bounds)*>() {}
            $(implements::<$type>();)*
        };
    )*};
}

/// Stands for a value in code that is compiled and never run.
fn any<T>() -> T {
    unreachable!()
}

fields! {
    ClipInfo<'_> { name: &str, duration: f32, frames: usize, bytes: usize, events: Vec<(&str, f32)>,
        root_motion: Option<RootMotion> }
    Event { instance: Instance, kind: EventKind, time: f64, weight: f32 }
    FrameReport { frame: u64, registered: u32, visible: u32, evaluated: u32, interpolated: u32,
        shared: u32, demoted: u32, put_off: u32, frozen: u32, tiers: [u32; 8],
        joints_evaluated: u64, refused: u32, grew: bool, predicted: Duration, cpu: Duration,
        wall: Duration, overrun: Option<Overrun>, helpers: u32, steals: u32,
        wake_latency: Option<Duration>, arena_bytes: usize }
    InstanceReport { visible: bool, tier: usize, significance: f32, cost: Duration,
        last_cost: Duration, demotion: Option<Demotion> }
    JobSpan { worker: usize, job: &'static str, start: Duration, end: Duration }
    Joint { name: String, parent: Option<usize>, rest: Transform }
    Mat3x4 { rows: [[f32; 4]; 3] }
    Mesh { name: String, joint: usize, skin: Option<usize>, palette_start: usize,
        positions: Vec<[f32; 3]>, normals: Vec<[f32; 3]>, colors: Vec<[f32; 4]>, uvs: Vec<[f32; 2]>,
        skin_joints: Vec<[u16; 4]>, skin_weights: Vec<[f32; 4]>, indices: Vec<u32>,
        targets: Vec<MorphTarget>, base_color: [f32; 4], base_color_image: Option<Arc<[u8]>> }
    Morph { name: String, joint: usize, rest: f32 }
    MorphTarget { positions: Vec<[f32; 3]>, normals: Vec<[f32; 3]> }
    Playback { state: Option<State>, motion: Motion, time: f32, progress: f32, finished: bool,
        fading: bool }
    RootMotion { translation: [f32; 3], yaw: f32 }
    Skin { name: String, joints: Vec<(usize, Mat3x4)>, palette_start: usize }
    Transform { translation: [f32; 3], rotation: [f32; 4], scale: [f32; 3] }
    Trigger { 0: bool }
    Cue { unit: Unit, entity: u64, kind: CueKind, name: EventName, socket: Option<Socket>,
        tick: f64 }
    ShaderValues { opacity: f32, damage: f32, build_progress: f32, build_blend: f32, growth: f32,
        pulse: f32 }
    UnitSnapshot { position: [f32; 3], heading: f32, velocity: [f32; 3], aim: [f32; 3],
        build_progress: f32, growth_stage: u8 }
}

variants! {
    Budget { Unlimited, Cpu(Duration), Wall(Duration) }
    Comparison { Less, AtMost, Equal, NotEqual, AtLeast, Greater }
    Demotion { HalfRate, QuarterRate, Frozen, PutOff }
    ErrorKind { Io, Malformed, Invalid, NotFound, Ambiguous, BadHandle, Limit }
    EventKind { Entered(State), Exited(State), Finished(Layer) }
    InstructionSet { Avx2, Sse2, Neon, Scalar }
    Motion { Nothing, Clip(Clip), Blend(Blend) }
    Overrun { Required, Other }
    ParameterType { Float, Int, Bool, Trigger, Vector, Transform }
    Reference { FirstFrame, Rest, Clip(Clip, f32) }
    CueKind { Muzzle, Sound, Clip, Life, Done }
    UnitEvent { Fired(usize), Died, Damaged(f32), Started(Option<State>), Stopped, Grew(u8) }
}

traits! {
    [Send + Sync + Unpin + Debug] for SnapshotReader, Units;
    [Send + Sync + Unpin + Debug + Default] for Stage;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug] for Constraint,
        Parameter<f32>, Play, Pose<'static>, Snapshot<'static>, StateSettings, Appearance<'static>;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + Default + PartialEq]
        for FrameReport, RootMotion;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + Default + PartialEq +
        Eq] for Budget, Capacity, Trigger;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + Default + PartialEq +
        Pod] for Mat3x4, Transform;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + Display + PartialEq +
        Eq + Hash] for ParameterType;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq] for Event,
        InstanceReport, Playback, Reference, Tier, View, Cue, ShaderValues, UnitEvent, UnitSnapshot;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq] for
        Comparison, EventKind, JobSpan, Motion, Overrun, CueKind;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq +
        Hash] for Blend, Clip, ErrorKind, EventName, InstructionSet, Kind, Layer, Socket, State;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq +
        PartialOrd + Ord] for Demotion;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + PartialEq + Eq +
        PartialOrd + Ord + Hash] for Instance, Unit;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug] for BlendSpace, ClipBuilder,
        ClipInfo<'static>, Definition, DefinitionBuilder, Joint, JointMap, Keys<f32>, Model, Morph,
        Sender, Skin, Transition, UnitDefinition;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + Default] for LayerSettings,
        Mesh, ModelBuilder, MorphTarget;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + Default + PartialEq] for
        Tiers;
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + Display + PartialEq + Eq +
        std::error::Error] for Error;
}

const _: Mat3x4 = Mat3x4::IDENTITY;
const _: Transform = Transform::IDENTITY;

traits! {
    [ParameterValue] for f32, i32, bool, Trigger, [f32; 3], Transform;
    [From<Clip> + From<Blend>] for Motion;
    [From<usize>] for Capacity;
    [std::ops::Mul<Output = Mat3x4>] for Mat3x4;
}

// A host can write these out in full, so they can gain no field.
const _: fn(RootMotion, Transform, Mat3x4) -> EventKind = |motion, transform, matrix| {
    let _ = RootMotion {
        translation: motion.translation,
        yaw: motion.yaw,
    };
    let _ = Transform {
        translation: transform.translation,
        rotation: transform.rotation,
        scale: transform.scale,
    };
    let _ = Mat3x4 { rows: matrix.rows };
    EventKind::Clip {
        clip: any::<Clip>(),
        name: any::<EventName>(),
    }
};

// Hosts copy these to the GPU as they are.
const _: () = assert!(size_of::<Mat3x4>() == 48 && size_of::<Transform>() == 40);

// A host's clock needs just these two methods.
const _: fn() -> Arc<dyn Clock> = || {
    struct Stopped;
    impl Clock for Stopped {
        fn now(&self) -> Duration {
            Duration::ZERO
        }

        fn posed(&self, _: Instance) {}
    }
    Arc::new(Stopped)
};
