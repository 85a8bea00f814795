//! The plugin in headless apps.

mod frames;
mod game;
mod lifetimes;
mod poses;
