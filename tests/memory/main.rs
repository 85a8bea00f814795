//! What the stage allocates, gives back, and does when memory runs short.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate animstage_node_test;

#[allow(unsafe_code)]
mod allocator;
mod clips;
mod dimensions;
mod frames;
mod growth;
#[path = "../import/shared_data.rs"]
mod shared_data;
mod shortage;
#[allow(dead_code)]
#[path = "../stage/support.rs"]
mod support;
