//! The stage, held to its promises through the public API.

mod attachments;
mod batches;
mod blends;
mod budget;
mod clocks;
mod constraints;
mod graph_model;
mod graphs;
mod host_faults;
mod inputs;
mod kernels;
mod machines;
mod pose_cases;
mod pricing_cases;
mod recovery;
mod reference;
mod riders;
mod rungs;
mod sleep;
mod stage_model;
mod streaming;
mod support;
mod threads;
mod tiers;
mod time_cases;
mod visibility_cases;
