//! What the fuzz targets share.

pub mod calls;
mod dice;
pub mod exercise;
mod hero_calls;
pub mod mutate;
pub mod stored;
mod unit_calls;
