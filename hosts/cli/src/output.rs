//! Results go to standard output, and progress to standard error.

use animstage_profiling::Percentiles;
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use std::io::Write;
use std::time::Duration;

pub fn print_json(value: &impl Serialize) -> Result<()> {
    Ok(writeln!(
        std::io::stdout(),
        "{}",
        serde_json::to_string(value)?
    )?)
}

/// A bar that draws only on a terminal, and only when it is moved: it has no thread to disturb a
/// measurement.
pub fn progress(frames: u64) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{wide_bar} frame {pos}/{len}, {eta} left")?;
    Ok(ProgressBar::new(frames).with_style(style))
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// A mistake in the flags that clap cannot see. It exits with 2.
pub fn usage(message: &str) -> anyhow::Error {
    clap::Error::raw(
        clap::error::ErrorKind::ArgumentConflict,
        format!("{message}\n"),
    )
    .into()
}

/// A table with a row for each named set of milliseconds.
pub fn print_times<'a>(
    out: &mut impl Write,
    rows: impl IntoIterator<Item = (&'a str, &'a Percentiles)>,
) -> Result<()> {
    writeln!(
        out,
        "ms per frame     mean      p50      p95      p99      max"
    )?;
    for (name, times) in rows {
        writeln!(
            out,
            "{name:<12} {:8.3} {:8.3} {:8.3} {:8.3} {:8.3}",
            times.mean, times.p50, times.p95, times.p99, times.max
        )?;
    }
    Ok(())
}
