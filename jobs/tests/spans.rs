//! Every chunk runs inside a span with its node's name.
#![cfg(not(loom))]

mod common;

use animstage_jobs::{Graph, Pool, Scheduler};
use common::EachItem;

#[test]
fn chunks_run_in_spans_named_after_their_nodes() {
    tracing::subscriber::set_global_default(tracing_subscriber::registry()).unwrap();
    let mut graph = Graph::builder();
    let first = graph.single("first", &[]);
    let wide = graph.parallel("wide", &[first]);
    graph.on_caller("last", &[wide]);
    let graph = graph.build();

    let pool = Pool::builder().workers(3).build();
    let mut scheduler = Scheduler::new(graph.clone(), 3, 0);
    let jobs = EachItem(100, |node, _, _| {
        let current = tracing::Span::current().metadata().map(|span| span.name());
        assert_eq!(current, Some(graph.name(node)));
    });
    for max_helpers in [0, 2] {
        assert!(scheduler.run(&pool, max_helpers, &jobs).chunks >= 3);
        assert!(tracing::Span::current().is_none());
    }
}
