//! Units, through the public API.

mod common;
mod life;
mod parts;
