//! The crate's own thread pool, which is either dedicated to frames or shared with the engine's
//! other jobs.

use std::fmt;
use std::sync::{Arc, OnceLock};

use core_affinity::CoreId;

use crate::cores::{CAN_PIN, pinning_order, usable_cores};
use crate::cpu_clock::MAX_WORKERS;
use crate::qos::QosClass;
use crate::sync::thread::{self, JoinHandle};
use crate::sync::{Condvar, Mutex, lock, wait};
use crate::work_queue::{Work, WorkQueue};
use crate::{Executor, Ticket, prepare_thread};

/// Something that went wrong while a [`Pool`] started. The pool works all the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PoolWarning {
    /// A thread runs unpinned, because the system refused or cannot pin, or no core was left for
    /// it.
    PinFailed {
        /// The thread's number, from 1.
        thread: usize,
        /// The core that was refused, or `None` if there was none to try.
        core: Option<usize>,
    },
    /// A thread could not be started, so the pool has only the threads that started before it.
    SpawnFailed {
        /// The thread's number, from 1.
        thread: usize,
        /// What the system said.
        cause: String,
    },
}

impl fmt::Display for PoolWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PinFailed {
                thread,
                core: Some(core),
            } => {
                write!(
                    f,
                    "pool thread {thread} runs unpinned: the system refused core {core}"
                )
            }
            Self::PinFailed { thread, core: None } => {
                let cause = match CAN_PIN {
                    true => "no core is left for it",
                    false => "this system cannot pin threads",
                };
                write!(f, "pool thread {thread} runs unpinned: {cause}")
            }
            Self::SpawnFailed { thread, cause } => {
                write!(f, "pool thread {thread} did not start: {cause}")
            }
        }
    }
}

/// Settings for a [`Pool`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PoolBuilder {
    workers: Option<usize>,
    pinned: bool,
}

impl PoolBuilder {
    /// Sets how many threads work on a frame. The number includes the caller, so the pool starts
    /// one thread fewer. It is clamped to the range 1 to 4096, and the default is [`usable_cores`].
    pub fn workers(mut self, workers: usize) -> Self {
        self.workers = Some(workers);
        self
    }

    /// Pins each thread to its own core of the builder's affinity mask. The first core is left to
    /// the caller, which is never pinned. Pinning is off by default. Apple's systems cannot pin,
    /// and the pool then has [warnings](Pool::warnings).
    pub fn pinned(mut self, pinned: bool) -> Self {
        self.pinned = pinned;
        self
    }

    /// Starts the threads, and returns once they are ready for a frame. On Apple's systems they
    /// take the calling thread's quality-of-service class.
    pub fn build(self) -> Pool {
        let workers = self
            .workers
            .unwrap_or_else(usable_cores)
            .clamp(1, MAX_WORKERS);
        let cores = self.pinned.then(pinning_order);
        let mut pool = Pool {
            queue: Arc::new(WorkQueue::new(workers - 1)),
            threads: Vec::new(),
            background_thread: OnceLock::new(),
            warnings: Vec::new(),
        };
        for thread in 1..workers {
            let core = cores.as_ref().and_then(|cores| cores.get(thread).copied());
            match start_thread(&pool.queue, format!("animstage-{thread}"), core) {
                Ok((handle, pinned)) => {
                    pool.threads.push(handle);
                    if self.pinned && !pinned {
                        pool.warnings.push(PoolWarning::PinFailed {
                            thread,
                            core: core.map(|core| core.id),
                        });
                    }
                }
                Err(error) => {
                    pool.warnings.push(PoolWarning::SpawnFailed {
                        thread,
                        cause: error.to_string(),
                    });
                    break;
                }
            }
        }
        pool
    }
}

/// Starts a thread, waits until it has made its allocations, and says whether it is pinned.
fn start_thread(
    queue: &Arc<WorkQueue>,
    name: String,
    core: Option<CoreId>,
) -> std::io::Result<(JoinHandle<()>, bool)> {
    let started = Arc::new((Mutex::new(None), Condvar::new()));
    let (queue, report) = (Arc::clone(queue), Arc::clone(&started));
    // The caller waits for its helpers, so they must not run at a lower priority.
    let class = QosClass::of_this_thread();
    let handle = thread::Builder::new().name(name).spawn(move || {
        class.adopt();
        let pinned = core.is_some_and(core_affinity::set_for_current);
        prepare_thread();
        *lock(&report.0) = Some(pinned);
        report.1.notify_one();
        queue.serve();
    })?;
    let mut outcome = lock(&started.0);
    loop {
        match *outcome {
            Some(pinned) => return Ok((handle, pinned)),
            None => outcome = wait(&started.1, outcome),
        }
    }
}

/// A pool of threads that park when idle. They are named `animstage-1` and so on.
///
/// A free thread takes frame tickets first, then short jobs, then background jobs. A job that has
/// started is never interrupted. Dropping the pool finishes all queued jobs and joins the threads.
///
/// ```
/// let pool = animstage_jobs::Pool::builder().workers(4).build();
/// pool.spawn_background(|| println!("terrain is loading"));
/// pool.spawn_job(|| println!("the UI's data is being built"));
/// pool.wait_for_jobs();
/// ```
pub struct Pool {
    queue: Arc<WorkQueue>,
    threads: Vec<JoinHandle<()>>,
    background_thread: OnceLock<Option<JoinHandle<()>>>,
    warnings: Vec<PoolWarning>,
}

impl Pool {
    /// A pool with one worker for each of the [`usable_cores`], the caller included.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// A builder, for a pool with other settings than the defaults.
    pub fn builder() -> PoolBuilder {
        PoolBuilder::default()
    }

    /// The pool's threads, plus one for the caller.
    pub fn workers(&self) -> usize {
        self.threads.len() + 1
    }

    /// What went wrong when the pool started.
    pub fn warnings(&self) -> &[PoolWarning] {
        &self.warnings
    }

    /// Queues a short job, to be collected with [`wait_for_jobs`](Self::wait_for_jobs).
    pub fn spawn_job(&self, job: impl FnOnce() + Send + 'static) {
        self.queue.push(Work::Short(Box::new(job)));
    }

    /// Runs short jobs on this thread until none is queued or running. It never takes a background
    /// job. A short job must not call this, as it would wait for itself.
    ///
    /// # Panics
    /// Resumes the first panic of a short job since the last call, after all have finished.
    pub fn wait_for_jobs(&self) {
        self.queue.finish_short_jobs();
    }

    /// Queues a long job, which may span frames. A panic in it ends only that job.
    ///
    /// A pool of one worker has no thread, so it starts a thread for background jobs, which does
    /// not help with frames. If that thread fails to start, the job runs on the calling thread.
    pub fn spawn_background(&self, job: impl FnOnce() + Send + 'static) {
        let start = || {
            start_thread(&self.queue, "animstage-bg".into(), None)
                .ok()
                .map(|(handle, _)| handle)
        };
        if self.threads.is_empty() && self.background_thread.get_or_init(start).is_none() {
            return job();
        }
        self.queue.push(Work::Background(Box::new(job)));
    }
}

impl Default for Pool {
    fn default() -> Self {
        Self::new()
    }
}

impl Executor for Pool {
    fn threads(&self) -> usize {
        self.threads.len()
    }

    fn spawn(&self, ticket: Ticket) {
        self.queue.push(Work::Ticket(ticket));
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.queue.close();
        for handle in self
            .threads
            .drain(..)
            .chain(self.background_thread.take().flatten())
        {
            // A job may hold the last reference to its own pool.
            if handle.thread().id() != thread::current().id() {
                let _ = handle.join();
            }
        }
        // With no threads, short jobs may still be queued.
        self.queue.serve();
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("workers", &self.workers())
            .field("warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}
