//! The baked file. `docs/formats.md` describes its bytes.
//!
//! A checksum only shows that a file is unchanged since it was written, so reading also checks
//! every invariant that the rest of the library relies on.

mod clips;
mod keys;
mod meshes;

use super::avatar::Avatar;
use super::bake::SampleCount;
use super::mesh::Geometry;
use super::skeleton::{Joint, Morph};
use super::{Model, ModelBuilder, ModelData};
use crate::bytes::{Content, Reader, Sink, damaged, fields, intact};
use crate::error::{ErrorKind, Result};
use crate::limits;
use crate::math::{Mat3x4, Transform};
use crate::names::Table;
use glam::DQuat;
use keys::{KeyReader, KeyWriter};
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_slice_iter_to_slice;
use std::sync::Arc;

/// Deflate's usual balance of size and time.
const COMPRESSION_LEVEL: u8 = 6;

/// The highest compression ratio that deflate can reach.
const HIGHEST_RATIO: usize = 1032;

fields!(Transform {
    translation,
    rotation,
    scale
});
fields!(Mat3x4 { rows });
fields!(Joint { name, parent, rest });
fields!(Morph { name, joint, rest });

/// What a baked file holds.
pub(crate) struct Stored {
    pub(crate) model: Model,
    /// The text of the definition file that the model was made by, if any.
    pub(crate) definition: Option<String>,
}

impl Stored {
    /// Whether a file is meant to be a baked file, judging by its first bytes or by its `name`.
    pub(crate) fn is_meant(name: &str, bytes: &[u8]) -> bool {
        Content::of(bytes).is_some() || name.to_ascii_lowercase().ends_with(".animstage")
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let (model, mut structure, mut keys) = (&*self.model.0, Vec::new(), KeyWriter::default());
        write_model(model, &mut structure);
        structure.count(model.clips.items.len());
        for (name, clip) in model.clips.names().zip(&model.clips.items) {
            structure.blob(name.as_bytes());
            clips::write(model, clip, &mut structure, &mut keys);
        }
        structure.put(&self.definition);
        let [low, high] = keys.into_planes();
        let sections = [structure, low, high, meshes::write(&model.meshes)];
        check_unpacked(sections.iter().map(Vec::len).sum())?;
        let mut file = Vec::new();
        Content::Baked.seal(&mut file, |body| {
            for section in &sections {
                body.count(section.len());
                body.blob(&compress_to_vec(section, COMPRESSION_LEVEL));
            }
        });
        limits::check("bytes", file.len(), limits::FILE_BYTES)?;
        Ok(file)
    }

    pub(crate) fn read(bytes: &[u8]) -> Result<Self> {
        limits::check("bytes", bytes.len(), limits::FILE_BYTES)?;
        let body = Content::Baked.open(bytes)?;
        read_body(body).map_err(|error| match error.kind() {
            ErrorKind::Invalid => damaged(&error.to_string()),
            _ => error,
        })
    }
}

impl Model {
    /// Reads the bytes of a baked file, which a [`Bake`](crate::Bake) wrote. For a baked
    /// definition, this returns the definition's model.
    pub fn from_baked(bytes: &[u8]) -> Result<Self> {
        Stored::read(bytes).map(|stored| stored.model)
    }
}

fn check_unpacked(bytes: usize) -> Result<()> {
    limits::check("unpacked bytes", bytes, limits::DECODED_BYTES)
}

fn read_body(body: &[u8]) -> Result<Stored> {
    let (mut body, mut packed) = (Reader::new(body), [(0, &[][..]); 4]);
    for section in &mut packed {
        *section = (body.get::<usize>()?, body.blob()?);
    }
    body.finish()?;
    check_unpacked(
        packed
            .iter()
            .fold(0, |sum, (len, _)| len.saturating_add(sum)),
    )?;
    let [structure, low, high, meshes] = packed.map(inflate);
    let (structure, low, high) = (structure?, low?, high?);
    let (mut reader, mut keys) = (Reader::new(&structure), KeyReader::new([&low, &high])?);
    reader.largest = f32::MAX.into();

    let mut model = read_model(&mut reader, &meshes?)?;
    let count = reader.count()?;
    limits::check("clips", count, limits::CLIPS)?;
    let (mut clips, mut samples) = (Vec::new(), SampleCount::new(&model.skeleton));
    for _ in 0..count {
        let name = str::from_utf8(reader.blob()?).map_err(|_| damaged("a name is not UTF-8"))?;
        clips.push((
            name,
            clips::read(&model, &mut reader, &mut keys, &mut samples)?,
        ));
    }
    model.add_clips(clips);
    let definition = reader.get()?;
    reader.finish().and(keys.finish())?;
    Ok(Stored {
        model: Model(Arc::new(model)),
        definition,
    })
}

fn inflate((len, packed): (usize, &[u8])) -> Result<Vec<u8>> {
    let broken = || damaged("a section does not unpack");
    if len > packed.len().saturating_mul(HIGHEST_RATIO) {
        return Err(broken());
    }
    let mut section = vec![0; len];
    match decompress_slice_iter_to_slice(&mut section, [packed].into_iter(), false, true) {
        Ok(written) if written == len => Ok(section),
        _ => Err(broken()),
    }
}

/// Writes all of a model but its clips and its meshes.
fn write_model(model: &ModelData, sink: &mut Vec<u8>) {
    sink.list(&model.skeleton.joints);
    sink.count(model.skeleton.skins.len());
    for skin in &model.skeleton.skins {
        sink.put(&skin.name);
        sink.list(&skin.joints);
    }
    sink.list(&model.skeleton.morphs);
    sink.list(&Vec::from_iter(model.rigid_joints()));
    sink.list(&model.extent.radii);
    sink.put(&model.ground.to_array());
    sink.put(&*model.avatar);
    sink.list(&model.warnings);
    for names in [&model.event_names, &model.window_names, &model.curve_names] {
        sink.list(&Vec::from_iter(names.names().map(String::from)));
    }
}

fn read_model(reader: &mut Reader, meshes: &[u8]) -> Result<ModelData> {
    let mut builder = ModelBuilder::new();
    builder.skeleton.joints = reader.at_most("joints", limits::JOINTS)?;
    for (name, joints) in
        reader.at_most::<(String, Vec<(usize, Mat3x4)>)>("skins", limits::PALETTE)?
    {
        builder.add_skin(name, joints);
    }
    let mut skeleton = builder.skeleton;
    skeleton.morphs = reader.at_most("morphs", limits::MORPHS)?;
    // Check a clone, since the check normalizes the rotations again, which can change their last
    // bits.
    let parents_first = skeleton.clone().check()?;
    let is_unit =
        |joint: &Joint| (glam::Vec4::from(joint.rest.rotation).length() - 1.0).abs() < 1e-4;
    intact(
        skeleton.joints.iter().all(is_unit),
        "a rotation does not have unit length",
    )?;
    let (rigid_joints, radii): (Vec<usize>, Vec<f32>) = reader.get()?;
    let joints = skeleton.joints.len();
    intact(
        rigid_joints.iter().all(|joint| *joint < joints),
        "a mesh's joint does not exist",
    )?;
    intact(
        radii.len() == joints && radii.iter().all(|radius| *radius >= 0.0),
        "a joint has no radius",
    )?;
    let geometry = Geometry::new(&skeleton, meshes::read(meshes)?, &rigid_joints)?;

    let mut model = ModelData::new(skeleton, &parents_first, geometry, radii)?;
    model.ground = DQuat::from_array(reader.get()?);
    intact(
        model.ground.is_normalized(),
        "its up axis is not a direction",
    )?;
    model.avatar = Arc::new(reader.get::<Avatar>()?);
    intact(
        model.avatar.fits(&model.skeleton),
        "its avatar names what does not exist",
    )?;
    model.warnings = reader.at_most("warnings", limits::WARNINGS + 1)?;
    model.event_names = read_names(reader, "event name", limits::EVENT_NAMES)?;
    model.window_names = read_names(reader, "window name", limits::WINDOW_NAMES)?;
    model.curve_names = read_names(reader, "curve name", limits::CURVE_NAMES)?;
    Ok(model)
}

fn read_names(reader: &mut Reader, what: &str, limit: usize) -> Result<Table<()>> {
    let mut table = Table::default();
    for name in reader.at_most::<String>(&format!("{what}s"), limit)? {
        let next = table.items.len();
        intact(
            usize::from(table.intern(what, &name, limit)?) == next,
            "a name is listed twice",
        )?;
    }
    Ok(table)
}
