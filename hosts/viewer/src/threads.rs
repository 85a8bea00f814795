//! The pool strategies.

use animstage::Stage;
use animstage::jobs::{Executor, Inline, Pool, Rayon, prepare_thread};
use anyhow::Result;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What stands for an engine's other work on a shared pool, on each frame.
const ENGINE_JOBS: usize = 16;
const ENGINE_JOB: Duration = Duration::from_micros(50);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    Inline,
    Dedicated,
    Pinned,
    Shared,
    Rayon,
    Naive,
}

pub struct Threads {
    pub strategy: Strategy,
    pub workers: usize,
    pub warnings: Vec<String>,
    executor: Arc<dyn Executor>,
    shared: Option<Arc<Pool>>,
}

impl Threads {
    /// `workers` includes the calling thread.
    pub fn new(strategy: Strategy, workers: usize) -> Result<Self> {
        let (mut warnings, mut shared) = (Vec::new(), None);
        let executor: Arc<dyn Executor> = match strategy {
            Strategy::Inline => Arc::new(Inline),
            // To rayon, no threads means as many as it likes.
            Strategy::Rayon if workers == 1 => Arc::new(Inline),
            Strategy::Rayon => {
                let pool = rayon_core::ThreadPoolBuilder::new()
                    .num_threads(workers - 1)
                    .start_handler(|_| prepare_thread());
                Arc::new(Rayon::new(Arc::new(pool.build()?)))
            }
            _ => {
                let pool = Arc::new(
                    Pool::builder()
                        .workers(workers)
                        .pinned(strategy == Strategy::Pinned)
                        .build(),
                );
                warnings.extend(pool.warnings().iter().map(ToString::to_string));
                shared = (strategy == Strategy::Shared).then(|| Arc::clone(&pool));
                pool
            }
        };
        Ok(Self {
            strategy,
            workers,
            warnings,
            executor,
            shared,
        })
    }

    /// The threads that can work on a frame.
    pub fn count(&self) -> usize {
        self.executor.threads() + 1
    }

    pub fn serve(&self, stage: &mut Stage) {
        stage.set_executor(Arc::clone(&self.executor));
        stage.set_naive_scheduling(self.strategy == Strategy::Naive);
    }

    /// Runs `frame`, among the engine's jobs if the pool is shared.
    pub fn run<T>(&self, frame: impl FnOnce() -> T) -> T {
        let Some(pool) = &self.shared else {
            return frame();
        };
        for _ in 0..ENGINE_JOBS {
            pool.spawn_job(|| {
                let start = Instant::now();
                while start.elapsed() < ENGINE_JOB {
                    std::hint::spin_loop();
                }
            });
        }
        let outcome = frame();
        pool.wait_for_jobs();
        outcome
    }
}
