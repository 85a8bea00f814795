//! The built-in character and the demo scenes, made through animstage's public API alone.

pub mod character;
