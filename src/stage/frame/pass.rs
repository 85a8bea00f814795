//! The runs of the job graph that a frame can consist of.

/// Which run of the graph this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pass {
    Whole,
    /// The first phase of two, which leaves out the constraints that wait for the host's physics.
    First,
    /// The second phase, which poses the instances that have such constraints again from the start.
    Second,
}
