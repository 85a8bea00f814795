//! Results go to standard output, and progress to standard error.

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
