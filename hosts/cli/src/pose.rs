//! `animstage pose`.

use crate::scene::Palette;
use crate::{file, output};
use animstage::jobs::Inline;
use animstage::{Definition, Mat3x4, Play, Stage};
use anyhow::{Context, Result};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Arguments {
    /// A glTF or definition file
    file: PathBuf,
    /// The clip's index or name; without it, the rest pose
    #[arg(long, value_name = "INDEX|NAME")]
    clip: Option<String>,
    /// The clip's own time, clamped to its length
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, allow_negative_numbers = true, value_parser = number)]
    time: f32,
    /// The format that the skins' matrices are decoded from
    #[arg(long, value_enum, default_value = "matrix")]
    palette: Palette,
}

fn number(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|time: &f32| !time.is_nan())
        .ok_or("not a number")
}

#[derive(Serialize)]
struct Printed {
    nodes: Vec<[f32; 16]>,
    skins: Vec<Vec<[f32; 16]>>,
    weights: BTreeMap<usize, Vec<f32>>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let model = file::load_and_warn(&arguments.file)?.model().clone();
    let mut stage = Stage::with_executor(Arc::new(Inline));
    let mut builder = Definition::builder(&model);
    builder
        .keep_joint_matrices()
        .palette_format(arguments.palette.into());
    let definition = builder
        .build()
        .with_context(|| arguments.file.display().to_string())?;
    let kind = stage.add_kind(&definition, 1)?;
    let instance = stage.spawn(kind, [0.0; 3])?;
    if let Some(wanted) = &arguments.clip {
        let clip = file::find_clip(&model, wanted)
            .with_context(|| arguments.file.display().to_string())?;
        stage.play(
            instance,
            Play::once(clip).age(arguments.time.clamp(0.0, 86_400.0)),
        )?;
    }
    stage.update(0.0)?;
    let pose = stage
        .pose(instance)?
        .context("the instance was not posed")?;

    let columns = |matrices: &[Mat3x4]| matrices.iter().map(Mat3x4::to_columns).collect();
    let palette: Vec<_> = pose.matrices().collect();
    let skins = model
        .skins()
        .iter()
        .map(|skin| columns(&palette[skin.palette_start..][..skin.joints.len()]));
    let mut weights = BTreeMap::<_, Vec<_>>::new();
    for (morph, weight) in model.morphs().iter().zip(pose.morph_weights()) {
        weights.entry(morph.joint).or_default().push(*weight);
    }
    output::print_json(&Printed {
        nodes: columns(pose.joint_matrices().unwrap_or_default()),
        skins: skins.collect(),
        weights,
    })
}
