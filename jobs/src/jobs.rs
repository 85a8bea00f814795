//! The trait through which a scheduler calls the host's work.

use crate::{Chunk, NodeId, Worker};

/// The work behind a graph's nodes, for one frame.
///
/// All that a node's jobs did is visible to the nodes that depend on it, and to the caller after
/// the run. Jobs must not wait for each other: they may all run on one thread.
pub trait Jobs<'f>: Sync {
    /// The item count of a parallel node. The scheduler asks once, when the node's dependencies are
    /// done. A node with no items is finished at once.
    fn items(&self, node: NodeId) -> usize;

    /// The predicted cost of items `0..item`, in any unit, for `item` up to and including the item
    /// count. The scheduler searches these costs to make chunks of equal cost, so they affect only
    /// the balance between workers.
    fn cost_before(&self, node: NodeId, item: usize) -> u64 {
        let _ = node;
        item as u64
    }

    /// Runs one chunk of a node.
    ///
    /// A single node is run once, and may ignore its only item, 0. The job of a parallel node must
    /// take at least one item, and is called again with any items that it leaves.
    fn run(&self, node: NodeId, chunk: &mut Chunk<'_>, worker: &Worker<'f>);
}
