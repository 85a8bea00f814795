//! `animstage diff`.

use crate::output;
use animstage::units::Units;
use anyhow::{Context, Result, bail};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A save of a stage or of units
    first: PathBuf,
    /// The save to compare it with, of the same sort
    second: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let read = |path: &PathBuf| std::fs::read(path).with_context(|| path.display().to_string());
    let (first, second) = (read(&arguments.first)?, read(&arguments.second)?);
    let compare = if first.starts_with(b"ASun") {
        Units::first_difference
    } else {
        animstage::first_difference
    };
    for (path, saved) in [(&arguments.first, &first), (&arguments.second, &second)] {
        compare(saved, saved).with_context(|| path.display().to_string())?;
    }
    let difference = compare(&first, &second)?;
    match &difference {
        _ if arguments.json => {
            let details = difference.as_ref().map(|it| serde_json::json!({ "instance": it.instance, "field": it.field, "first": it.first, "second": it.second }));
            output::print_json(&serde_json::json!({ "difference": details }))?;
        }
        Some(difference) => writeln!(std::io::stdout(), "{difference}")?,
        None => writeln!(std::io::stdout(), "the logic is the same in both")?,
    }
    if difference.is_some() {
        bail!("the saves differ");
    }
    Ok(())
}
