//! The animation stage of a game engine.
