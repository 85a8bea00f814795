//! The nodes of a frame and their dependencies.

/// A node of a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    /// The node's place in the order of creation, from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Single,
    Parallel,
    OnCaller,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub name: &'static str,
    pub kind: Kind,
    pub dependencies: usize,
    pub dependents: Vec<NodeId>,
}

/// Named nodes and the order between them. A node depends only on earlier nodes, so there is no
/// cycle, and the order of creation is a valid order to run the nodes in.
#[derive(Clone, Debug)]
pub struct Graph {
    nodes: Vec<Node>,
}

impl Graph {
    /// Starts an empty graph.
    pub fn builder() -> GraphBuilder {
        GraphBuilder::default()
    }

    /// The name that `node` was given, which is also the name of its span.
    pub fn name(&self, node: NodeId) -> &'static str {
        self.node(node).name
    }

    /// Every node, in the order of creation.
    pub fn nodes(
        &self,
    ) -> impl ExactSizeIterator<Item = NodeId> + DoubleEndedIterator + Clone + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    #[inline]
    pub(crate) fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node.index()]
    }
}

/// Builds a [`Graph`]. Adding a node panics if a dependency is not an earlier node.
#[derive(Clone, Debug, Default)]
pub struct GraphBuilder {
    nodes: Vec<Node>,
}

impl GraphBuilder {
    /// Adds a node that runs once, on any worker.
    pub fn single(&mut self, name: &'static str, dependencies: &[NodeId]) -> NodeId {
        self.add(name, Kind::Single, dependencies)
    }

    /// Adds a node whose items are split among the workers.
    pub fn parallel(&mut self, name: &'static str, dependencies: &[NodeId]) -> NodeId {
        self.add(name, Kind::Parallel, dependencies)
    }

    /// Adds a node that runs once, on the calling thread.
    pub fn on_caller(&mut self, name: &'static str, dependencies: &[NodeId]) -> NodeId {
        self.add(name, Kind::OnCaller, dependencies)
    }

    /// Finishes the graph.
    pub fn build(self) -> Graph {
        Graph { nodes: self.nodes }
    }

    fn add(&mut self, name: &'static str, kind: Kind, dependencies: &[NodeId]) -> NodeId {
        let id = NodeId(u32::try_from(self.nodes.len()).expect("too many nodes"));
        assert!(
            dependencies.iter().all(|&dependency| dependency < id),
            "node `{name}` depends on a node of another graph"
        );
        for dependency in dependencies {
            self.nodes[dependency.index()].dependents.push(id);
        }
        self.nodes.push(Node {
            name,
            kind,
            dependencies: dependencies.len(),
            dependents: Vec::new(),
        });
        id
    }
}
