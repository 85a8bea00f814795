//! Plots, which go to a running Tracy client or to a profiler of the host's.

use std::ffi::CStr;
use std::sync::OnceLock;

type Plotter = Box<dyn Fn(&'static CStr, f64) + Send + Sync>;

static PLOTTER: OnceLock<Plotter> = OnceLock::new();

/// Sends every [`plot!`](crate::plot!) to `plotter`, for an engine that runs a profiler of its own.
///
/// This needs no Cargo feature. A plot's name lasts for ever and keeps its address, as Tracy
/// requires. Returns `false`, and changes nothing, if plots are routed already.
///
/// ```
/// animstage_profiling::route_plots(|name, value| println!("{name:?} is {value}"));
/// animstage_profiling::plot!("steals", 3.0);
/// ```
pub fn route_plots(plotter: impl Fn(&'static CStr, f64) + Send + Sync + 'static) -> bool {
    PLOTTER.set(Box::new(plotter)).is_ok()
}

#[doc(hidden)]
#[inline]
pub fn __plotter() -> Option<&'static Plotter> {
    PLOTTER.get()
}

#[doc(hidden)]
pub const fn __plot_name(terminated: &'static str) -> &'static CStr {
    match CStr::from_bytes_until_nul(terminated.as_bytes()) {
        Ok(name) => name,
        Err(_) => unreachable!(),
    }
}

/// Adds a point to the plot with this literal name: `plot!("steals", 3.0)`.
///
/// The point goes to the plotter of [`route_plots`], or else, with the feature `tracy`, to a
/// running Tracy client. The value, an `f64`, is evaluated only if it has somewhere to go. The
/// macro never allocates.
#[macro_export]
macro_rules! plot {
    ($name:literal, $value:expr $(,)?) => {
        if let Some(plotter) = $crate::__plotter() {
            static PLOT_NAME: &::core::ffi::CStr = $crate::__plot_name(concat!($name, "\0"));
            plotter(PLOT_NAME, $value);
        } else {
            $crate::__plot_in_tracy!($name, $value);
        }
    };
}

#[cfg(feature = "tracy")]
#[doc(hidden)]
#[macro_export]
macro_rules! __plot_in_tracy {
    ($name:literal, $value:expr) => {
        if let Some(client) = $crate::__tracy_client::Client::running() {
            client.plot($crate::__tracy_client::plot_name!($name), $value);
        }
    };
}

#[cfg(not(feature = "tracy"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __plot_in_tracy {
    ($name:literal, $value:expr) => {};
}
