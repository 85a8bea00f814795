//! What goes to Tracy directly. Without the feature `tracy` all of it compiles to nothing.

#[cfg(feature = "tracy")]
use tracy_client::Client;

/// Tells a running Tracy client that a frame has ended. Never allocates.
#[inline]
pub fn frame_mark() {
    #[cfg(feature = "tracy")]
    if let Some(client) = Client::running() {
        client.frame_mark();
    }
}

/// Whether a profiler is connected to this process and recording.
#[inline]
pub fn tracy_connected() -> bool {
    #[cfg(feature = "tracy")]
    if Client::is_running() {
        return Client::is_connected();
    }
    false
}

/// Starts the Tracy client and installs the global `tracing` subscriber that feeds it.
///
/// This is for hosts; the libraries never call it. Call it before making pools and schedulers. The
/// client listens on loopback only, and records nothing until a profiler connects.
///
/// ```no_run
/// animstage_profiling::start_tracy()?;
/// # Ok::<(), animstage_profiling::StartTracyError>(())
/// ```
///
/// # Errors
/// If a global subscriber is already installed. No client is started then.
#[cfg(feature = "tracy")]
pub fn start_tracy() -> Result<(), StartTracyError> {
    use tracing_subscriber::layer::SubscriberExt;

    // Making the layer starts the client, which cannot be undone.
    if tracing::dispatcher::get_default(|current| {
        !current.is::<tracing::subscriber::NoSubscriber>()
    }) {
        return Err(StartTracyError);
    }
    let subscriber = tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default());
    tracing::subscriber::set_global_default(subscriber).map_err(|_| StartTracyError)?;
    crate::prepare_thread();
    Ok(())
}

/// [`start_tracy`] found another `tracing` subscriber installed.
#[cfg(feature = "tracy")]
#[derive(Debug)]
#[non_exhaustive]
pub struct StartTracyError;

#[cfg(feature = "tracy")]
impl std::fmt::Display for StartTracyError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a tracing subscriber is already installed; add a Tracy layer to that one")
    }
}

#[cfg(feature = "tracy")]
impl std::error::Error for StartTracyError {}
