//! The parts of release 0.1 that the programs in `v0_1` do not touch. Never edit these.

mod files;
mod frame;
mod functions;
mod types;
