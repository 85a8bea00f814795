//! The animation stage of a game engine: it decides which characters matter, poses those within a
//! CPU budget, and hands back skinning palettes and events.
//!
//! Load a [`Model`], describe how it behaves in a [`Definition`], and spawn instances of it on a
//! [`Stage`]. Each frame, set the [`View`]s, call [`Stage::update`], and read [`Stage::poses`] and
//! [`Stage::events`]. Time always advances; only pose work is skipped.

// What only the importers use is left to the linker.
#![cfg_attr(animstage_no_import, allow(dead_code, unused_variables))]

#[cfg(all(test, target_family = "wasm"))]
#[macro_use]
extern crate animstage_node_test;

/// Makes the Rust snippets of the README and the manual doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/assets.md")]
    struct Assets;
    #[doc = include_str!("../docs/budget.md")]
    struct Budget;
    #[doc = include_str!("../docs/definitions.md")]
    struct Definitions;
    #[doc = include_str!("../docs/embedding.md")]
    struct Embedding;
    #[doc = include_str!("../docs/guides/asset-pipeline.md")]
    struct AssetPipeline;
    #[doc = include_str!("../docs/guides/rollback.md")]
    struct Rollback;
    #[doc = include_str!("../docs/guides/streaming.md")]
    struct Streaming;
    #[doc = include_str!("../docs/guides/tuning.md")]
    struct Tuning;
    #[doc = include_str!("../docs/hero.md")]
    struct Hero;
    #[doc = include_str!("../docs/import.md")]
    struct Import;
    #[doc = include_str!("../docs/netcode.md")]
    struct Netcode;
    #[doc = include_str!("../docs/profiling.md")]
    struct Profiling;
    #[doc = include_str!("../docs/time-and-events.md")]
    struct TimeAndEvents;
    #[doc = include_str!("../docs/units.md")]
    struct Units;
    #[doc = include_str!("../docs/uploading.md")]
    struct Uploading;
}

mod asset;
mod bake;
mod budget;
mod bytes;
mod definition;
mod error;
mod graph;
mod import;
mod instances;
mod limits;
mod lod;
mod logic;
mod math;
mod mutex;
mod names;
mod output;
mod pose;
mod save;
mod stage;
mod time;
pub mod units;
mod visibility;

/// The job graph, pools and executors that a [`Stage`] runs on.
pub use animstage_jobs as jobs;
pub use asset::{
    Clip, ClipBuilder, ClipInfo, ClipSet, CurveName, EventName, Expression, Joint, Keys, Mesh,
    Model, ModelBuilder, Morph, MorphTarget, RootMotion, RootMotionSettings, Skin, WindowName,
};
pub use bake::Bake;
pub use budget::{Budget, Clock};
pub use definition::{Definition, DefinitionBuilder, PoseLayout, Socket, Tier, Tiers};
pub use error::{Error, ErrorKind, Result};
pub use graph::{
    Action, ActionOptions, ActionPlayback, Aim, Blend, BlendSpace, Collider, Comparison,
    Constraint, Description, Easing, Foot, FootIk, Interruption, Layer, LayerDescription,
    LayerSettings, Motion, NodeDescription, Operation, Parameter, ParameterType, ParameterValue,
    Play, Playback, Ragdoll, Reference, Section, SectionSettings, Spring, State, StateSettings,
    Transition, TransitionDescription, Trigger,
};
pub use import::{Importer, JointMap};
pub use instances::{Capacity, Instance, Kind};
pub use logic::{Event, EventKind, Sender};
pub use math::{CompactTransform, InstructionSet, Mat3x4, Transform};
pub use output::{PaletteRange, Palettes, Part, Pose, PoseTarget, Snapshot, SnapshotReader};
pub use pose::{Bounds, PaletteFormat, PoseEditor, PoseOperation};
pub use save::{Difference, Dropped, first_difference};
pub use stage::{
    Demotion, FrameReport, InstanceReport, JobSpan, JointState, Overrun, Recalled, Replay, Stage,
};
pub use visibility::View;
