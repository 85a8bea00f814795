//! The C API of animstage. `include/animstage.h` is generated from this crate, and
//! `docs/embedding-cpp.md` is the manual.
//!
//! # Safety
//! All functions have one contract, which the head of `cbindgen.toml` gives to C: a pointer is null
//! or valid for what the function says of it, and nothing else uses an object that a call changes.
//! They touch raw memory through `pointers` and `growing`, which rely on just that.

#![allow(unsafe_code)]
#![allow(
    unsafe_op_in_unsafe_fn,
    clippy::missing_safety_doc,
    reason = "every function passes the one contract above on to the helpers that it calls"
)]

mod appearance;
mod control;
mod definition;
mod events;
mod executor;
mod files;
mod growing;
mod instance;
mod model_builder;
mod model_info;
mod parameter;
mod pointers;
mod pose;
mod report;
mod sight;
mod snapshot;
mod stage;
mod status;
mod types;
mod units;
