//! The stage, held to its promises through the public API.

mod blends;
mod budget;
mod clocks;
mod constraints;
mod graph_model;
mod graphs;
mod inputs;
mod kernels;
mod machines;
mod pose_cases;
mod recovery;
mod reference;
mod rungs;
mod support;
mod threads;
mod tiers;
mod time_cases;
mod visibility_cases;
