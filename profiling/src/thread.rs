//! Getting a new thread ready for profiling.

use crate::spans::named_span;

/// How many nested spans [`prepare_thread`] makes room for.
const PREPARED_DEPTH: usize = 8;

/// Gives a running Tracy client this thread's name, and has the subscriber allocate its
/// per-thread state now and not in the first frame. Call it when a thread starts.
pub fn prepare_thread() {
    name_in_tracy();
    enter_nested(PREPARED_DEPTH);
}

fn enter_nested(depth: usize) {
    if depth > 0 {
        named_span("prepare thread").in_scope(|| enter_nested(depth - 1));
    }
}

fn name_in_tracy() {
    #[cfg(feature = "tracy")]
    if let (Some(client), Some(name)) = (
        tracy_client::Client::running(),
        std::thread::current().name(),
    ) {
        client.set_thread_name(name);
    }
}
