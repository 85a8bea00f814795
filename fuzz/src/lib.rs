//! What the fuzz targets share.

mod builder_calls;
pub mod calls;
mod dice;
pub mod exercise;
mod hero_calls;
pub mod mutate;
pub mod stored;
mod unit_calls;
