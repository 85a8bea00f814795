//! An engine that lends its own threads, and runs a job graph of its own on them.

use animstage::jobs::{Chunk, Executor, Graph, Jobs, NodeId, Scheduler, Ticket, Worker};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct ThreadPerTicket;

impl Executor for ThreadPerTicket {
    fn threads(&self) -> usize {
        2
    }

    fn spawn(&self, ticket: Ticket) {
        std::thread::spawn(move || ticket.run());
    }
}

struct Sum {
    add: NodeId,
    total: AtomicUsize,
}

impl<'f> Jobs<'f> for Sum {
    fn items(&self, _: NodeId) -> usize {
        100
    }

    fn run(&self, node: NodeId, chunk: &mut Chunk<'_>, _: &Worker<'f>) {
        if node == self.add {
            self.total.fetch_add(chunk.sum(), Relaxed);
        } else {
            self.total.store(self.total.load(Relaxed) * 2, Relaxed);
        }
    }
}

#[test]
fn a_graph_runs_on_the_engines_threads() {
    let mut graph = Graph::builder();
    let add = graph.parallel("add", &[]);
    graph.single("double", &[add]);
    let sum = Sum {
        add,
        total: AtomicUsize::new(0),
    };
    Scheduler::new(graph.build(), 3, 0).run(&ThreadPerTicket, 2, &sum);
    assert_eq!(sum.total.into_inner(), 9900);
}
