//! The digests by which a save recognizes a definition.

use crate::bytes::{Digest, Sink};
use crate::graph::{Graph, Outline};

#[derive(Debug)]
pub(crate) struct Signature {
    /// A digest that is equal for definitions with the same logic. Restoring a save needs only this
    /// to match.
    pub(crate) logic: u64,
    /// A digest that tells apart kinds that differ only in their skeletons or meshes.
    pub(crate) look: u64,
    /// The stored form of the graph's [`Outline`].
    pub(crate) outline: Vec<u8>,
}

impl Signature {
    pub(super) fn new<'a>(graph: &Graph, sockets: impl Iterator<Item = &'a str>) -> Self {
        let mut outline = Vec::new();
        outline.put(&Outline::of(graph, sockets));
        outline.shrink_to_fit();
        let logic = Digest::of(|sink| {
            sink.bytes(&outline);
            graph.write_behaviour(sink);
        });
        let look = Digest::of(|sink| {
            for joint in graph.model.joints() {
                sink.put(&joint.name);
                sink.put(&joint.rest.translation);
            }
            (graph.model.meshes().iter())
                .for_each(|mesh| sink.bytes(bytemuck::cast_slice(&mesh.positions)));
        });
        Self {
            logic,
            look,
            outline,
        }
    }
}
