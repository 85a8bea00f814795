//! What a player's character needs, through the public API.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate animstage_node_test;

mod actions;
mod cases;
mod feet;
mod files;
mod machines;
mod phases;
mod ragdolls;
mod random;
mod real_rig;
mod rigs;
#[path = "../import/shared_data.rs"]
mod shared_data;
mod springs;
#[allow(dead_code, reason = "the stage's tests use the rest")]
#[path = "../stage/support.rs"]
mod support;
mod trees;
mod windows;
