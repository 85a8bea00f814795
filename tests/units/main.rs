//! Units, through the public API.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate animstage_node_test;

mod common;
mod life;
mod parts;
#[path = "../import/shared_data.rs"]
mod shared_data;
#[allow(dead_code, reason = "the stage's tests use the rest")]
#[path = "../stage/support.rs"]
mod support;
