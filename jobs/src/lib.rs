//! A job graph that is built once and run every frame, on a work-stealing scheduler.
//!
//! The calling thread works too and can finish a frame alone, so a busy [`Executor`] slows a frame
//! and never blocks it. With [`Inline`] or a [`Pool`] a frame makes no heap call.
//!
//! ```
//! use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
//! use animstage_jobs::{Chunk, Graph, Jobs, NodeId, Pool, Scheduler, Worker};
//!
//! struct Sum(AtomicUsize);
//!
//! impl<'f> Jobs<'f> for Sum {
//!     fn items(&self, _: NodeId) -> usize {
//!         1000
//!     }
//!
//!     fn run(&self, _: NodeId, chunk: &mut Chunk<'_>, _: &Worker<'f>) {
//!         self.0.fetch_add(chunk.sum(), Relaxed);
//!     }
//! }
//!
//! let mut graph = Graph::builder();
//! graph.parallel("sum", &[]);
//! let pool = Pool::new();
//! let mut scheduler = Scheduler::new(graph.build(), pool.workers(), 4096);
//!
//! let sum = Sum(AtomicUsize::new(0));
//! scheduler.run(&pool, usize::MAX, &sum);
//! assert_eq!(sum.0.into_inner(), 499_500);
//! ```
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `rayon` | `Rayon`, an executor over a rayon pool |
//! | `tracy` | Tracy support in `animstage-profiling` |

mod chunk;
mod cores;
mod cpu_clock;
mod executor;
mod frame;
mod gate;
mod graph;
mod jobs;
mod pool;
mod qos;
#[cfg(feature = "rayon")]
mod rayon;
mod report;
mod scheduler;
mod sync;
mod work_queue;
mod worker;
mod worker_slot;

#[cfg(feature = "rayon")]
pub use crate::rayon::Rayon;
pub use chunk::Chunk;
pub use cores::usable_cores;
pub use executor::{Executor, Inline, Ticket, prepare_thread};
pub use graph::{Graph, GraphBuilder, NodeId};
pub use jobs::Jobs;
pub use pool::{Pool, PoolBuilder, PoolWarning};
pub use report::{ChunkRecord, RunReport};
pub use scheduler::Scheduler;
pub use worker::Worker;
