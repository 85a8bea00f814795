//! Every type, field, variant, constant and trait implementation that is new in this release.
//! The compiler does the checking.

use animstage::*;
use bytemuck::{Pod, Zeroable};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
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
    ActionPlayback { action: Action, progress: f32, section: Option<Section>, time: f32, weight: f32
        }
    Bounds { max: [f32; 3], min: [f32; 3] }
    ClipInfo<'static> { curves: Vec<&'static str>, error: f32, windows: Vec<(&'static str, f32,
        f32)> }
    CompactTransform { words: [u32; 4] }
    Description { curves: Vec<(String, f32)>, layers: Vec<LayerDescription>, parameters:
        Vec<(String, String)>, time_scale: f32, transitions: Vec<TransitionDescription>, windows:
        Vec<String> }
    Difference { field: String, first: String, instance: Option<usize>, second: String }
    Dropped { instances: Vec<Instance>, what: String }
    Expression { morphs: Vec<(usize, f32)>, name: String }
    FrameReport { still: u32, visited: u32 }
    InstanceReport { rate: f32, still: bool }
    JointState { angular_velocity: [f32; 3], transform: Transform, velocity: [f32; 3] }
    LayerDescription { action: Option<String>, name: String, nodes: Vec<NodeDescription>, section:
        Option<String>, states: Vec<String>, weight: f32 }
    Mesh { dual_quaternion_weights: Vec<f32> }
    NodeDescription { depth: usize, name: String, time: Option<f32>, weight: f32 }
    PaletteRange<'static> { bytes: Option<&'static [u8]>, len: usize, offset: usize }
    PoseLayout { bounds: Option<usize>, format: PaletteFormat, joint_matrices: Option<usize>,
        morph_weights: usize, sockets: usize }
    TransitionDescription { condition: String, from: Option<String>, to: String }
}

variants! {
    Easing { In, InOut, Linear, Out }
    EventKind { ActionFinished(Action), ActionInterrupted(Action), SectionEntered(Action, Section),
        WindowBegan(WindowName, Layer), WindowEnded(WindowName, Layer) }
    InstructionSet { Avx512, Simd128 }
    Interruption { Always, FromOutside, Never }
    PaletteFormat { Compact, Matrix }
}

traits! {
    [Clone + Copy + Debug + Default + Eq + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin +
        UnwindSafe] for PaletteFormat;
    [Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin +
        UnwindSafe] for Easing, Interruption;
    [Clone + Copy + Debug + Default + PartialEq + Pod + RefUnwindSafe + Send + Sync + Unpin +
        UnwindSafe + Zeroable] for Bounds;
    [Clone + Copy + Debug + Default + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe]
        for JointState;
    [Clone + Copy + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe] for
        ActionOptions;
    [Clone + Copy + Debug + Eq + From<Blend> + From<Clip> + Hash + PartialEq + RefUnwindSafe + Send
        + Sync + Unpin + UnwindSafe] for Action;
    [Clone + Copy + Debug + Eq + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin +
        UnwindSafe] for CurveName, Section, WindowName;
    [Clone + Copy + Debug + Eq + PartialEq + Pod + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe
        + Zeroable] for CompactTransform;
    [Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe] for
        PoseLayout;
    [Clone + Copy + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe] for
        ActionPlayback;
    [Clone + Copy + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe] for Collider, Foot,
        PaletteRange<'static>, RootMotionSettings;
    [Clone + Copy + Debug + Send + Sync + Unpin] for Palettes<'static>;
    [Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe] for Importer;
    [Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe]
        for Difference, Dropped, TransitionDescription;
    [Clone + Debug + Display + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe] for
        Description;
    [Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe] for ClipSet;
    [Clone + Debug + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe] for Expression,
        LayerDescription, NodeDescription;
    [Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe] for Aim, Bake, FootIk,
        Operation, Part, Ragdoll, SectionSettings, Spring;
    [Debug + RefUnwindSafe + Send + Sync + Unpin] for PoseEditor<'static>;
    [Debug + Send + Sync + Unpin] for Recalled<'static>, Replay<&'static [u8]>;
}

const _: &str = CompactTransform::WGSL;
const _: &str = CompactTransform::GLSL;
const _: &str = CompactTransform::HLSL;

// A host can write these out in full, so they can gain no field.
const _: fn() -> CompactTransform = || CompactTransform { words: any() };
const _: fn() -> Bounds = || Bounds {
    min: any(),
    max: any(),
};
const _: fn(Duration, Duration) -> Budget = |cpu, wall| Budget::CpuAndWall { cpu, wall };

// Hosts copy these to the GPU as they are.
const _: () = assert!(size_of::<CompactTransform>() == 16 && size_of::<Bounds>() == 24);
