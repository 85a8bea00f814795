//! Programs and files written against each release. Add a folder for a new release; never edit an
//! old one, since its users cannot be edited either.

#[cfg(target_family = "wasm")]
#[macro_use]
extern crate animstage_node_test;

mod baked_1;
mod stored_1;
mod v0_1;
mod v0_1_1;
mod v0_1_surface;
