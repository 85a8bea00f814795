//! The stage, held to its promises through the public API.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate animstage_node_test;

mod attachments;
mod batches;
mod blends;
mod bounds;
mod budget;
mod clocks;
mod compact;
mod constraints;
mod error_schedule;
mod graph_model;
mod graphs;
mod host_faults;
mod inputs;
mod kernels;
mod limbs;
mod machines;
mod palettes;
mod platform;
mod pose_cases;
mod pricing_cases;
mod recovery;
mod reference;
mod riders;
mod root_motion;
mod sleep;
mod stage_model;
mod streaming;
mod support;
mod threads;
mod tier_options;
mod tiers;
mod time_cases;
mod visibility_cases;
