//! The plugin in headless apps.

mod actions;
mod compat;
mod files;
mod frames;
mod game;
mod jointless;
mod lifetimes;
mod phases;
mod poses;
mod root_motion;
mod saves;
mod sockets;
mod twins;
