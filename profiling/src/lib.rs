//! Measuring a frame loop without disturbing it: spans, Tracy plots and frame marks that never
//! allocate, percentiles, and an allocator that counts.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `tracy` | `start_tracy`, and makes [`plot!`] and [`frame_mark`] reach a running client |
//! | `serde` | `Serialize` for [`Percentiles`] |
//!
//! An engine that already runs Tracy leaves `tracy` off. Spans reach its subscriber, and
//! [`route_plots`] hands it the plots.
//!
//! ```
//! use animstage_profiling::{Percentiles, frame_mark, named_span, plot};
//!
//! let physics = named_span("physics");
//! let mut milliseconds = [1.0, 9.0, 2.0];
//! for time in milliseconds {
//!     let _zone = physics.enter();
//!     plot!("physics ms", time);
//!     frame_mark();
//! }
//! assert_eq!(Percentiles::of(&mut milliseconds).p50, 2.0);
//! ```

#[allow(unsafe_code)]
mod allocator;
mod percentiles;
mod plots;
mod spans;
mod thread;
mod tracy;

pub use allocator::{CountingAllocator, allocations, live_bytes};
pub use percentiles::Percentiles;
pub use plots::{__plot_name, __plotter, route_plots};
pub use spans::named_span;
pub use thread::prepare_thread;
#[cfg(feature = "tracy")]
pub use tracy::{StartTracyError, start_tracy};
pub use tracy::{frame_mark, tracy_connected};

#[cfg(feature = "tracy")]
#[doc(hidden)]
pub use tracy_client as __tracy_client;
