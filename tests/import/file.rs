//! A small glTF file for the tests to vary.

use crate::support::{assert_error, has_warning};
use animstage::{Model, ModelBuilder, Result};
use serde_json::{Value, json};
use std::io;

/// A skinned, morphing triangle on two joints, with a clip of 2 s.
#[derive(Clone)]
pub struct File {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl File {
    pub fn new() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "nodes": [
                {"name": "hips", "children": [1]},
                {"name": "spine", "translation": [0, 1, 0]},
                {"name": "body", "mesh": 0, "skin": 0},
            ],
            "skins": [{"joints": [0, 1]}],
            "animations": [{
                "name": "bend",
                "samplers": [{"input": 0, "output": 1}, {"input": 0, "output": 0}],
                "channels": [
                    {"sampler": 0, "target": {"node": 1, "path": "rotation"}},
                    {"sampler": 1, "target": {"node": 2, "path": "weights"}},
                ],
            }],
            "meshes": [{
                "extras": {"targetNames": ["grow"]},
                "primitives": [{
                    "attributes": {"POSITION": 2, "JOINTS_0": 3, "WEIGHTS_0": 4},
                    "targets": [{"POSITION": 2}],
                }],
            }],
            "accessors": [], "bufferViews": [], "buffers": [{"uri": "data.bin"}],
        });
        let mut file = Self {
            json,
            binary: Vec::new(),
        };
        file.add("SCALAR", 2, &[0., 2.]);
        file.add("VEC4", 2, &[0., 0., 0., 1., 0., 0.6, 0., 0.8]);
        file.add("VEC3", 3, &[0., 0., 0., 1., 0., 0., 0., 1., 0.]);
        file.add("VEC4", 3, &[[0., 1., 99., 0.]; 3].concat());
        file.add("VEC4", 3, &[[1., 3., 0., 0.]; 3].concat());
        file
    }

    fn add_view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        self.binary.extend(bytes);
        self.json["buffers"][0]["byteLength"] = self.binary.len().into();
        let views = self.json["bufferViews"].as_array_mut().unwrap();
        views.push(view);
        views.len() - 1
    }

    pub fn add(&mut self, shape: &str, count: usize, numbers: &[f32]) -> usize {
        let view = self.add_view(bytemuck::cast_slice(numbers));
        let accessors = self.json["accessors"].as_array_mut().unwrap();
        accessors.push(
            json!({"bufferView": view, "componentType": 5126, "type": shape, "count": count}),
        );
        accessors.len() - 1
    }

    pub fn with(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match self.json.pointer_mut(parent).unwrap() {
            Value::Array(list) => list[key.parse::<usize>().unwrap()] = value.into(),
            object => object[key] = value.into(),
        }
        self
    }

    pub fn with_times(mut self, times: [f32; 2]) -> Self {
        self.binary[..8].copy_from_slice(bytemuck::cast_slice(&times));
        self
    }

    /// Stores the rotation keys as `packed`, a meshopt stream.
    pub fn with_meshopt(mut self, packed: &[u8], mut extension: Value) -> Self {
        extension["byteOffset"] = self.binary.len().into();
        extension["byteLength"] = packed.len().into();
        self.add_view(packed);
        let extensions = json!({"KHR_meshopt_compression": extension});
        self.with(
            "/bufferViews/1",
            json!({"buffer": 7, "extensions": extensions}),
        )
    }

    pub fn glb(&self) -> Vec<u8> {
        let json = self
            .clone()
            .with("/buffers/0/uri", Value::Null)
            .json
            .to_string();
        let word = |number: usize| (number as u32).to_le_bytes();
        let length = word(28 + json.len() + self.binary.len());
        let header = [*b"glTF", word(2), length, word(json.len()), *b"JSON"].concat();
        let chunk = [word(self.binary.len()), *b"BIN\0"].concat();
        [&header, json.as_bytes(), &chunk, &self.binary].concat()
    }

    pub fn import_text(&self, text: &[u8]) -> Result<ModelBuilder> {
        ModelBuilder::from_gltf(text, |path| match path {
            "data.bin" => Ok(self.binary.clone()),
            "skin.png" => Ok(b"\x89PNG".into()),
            _ => Err(io::ErrorKind::NotFound.into()),
        })
    }

    pub fn import(&self) -> Result<ModelBuilder> {
        self.import_text(self.json.to_string().as_bytes())
    }

    pub fn model(&self) -> Model {
        self.import().unwrap().build().unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert_error(self.import().and_then(|builder| builder.build()), cause);
    }

    #[track_caller]
    pub fn warned(&self, about: &str) -> Model {
        let model = self.model();
        assert!(has_warning(&model, about), "{:?}", model.warnings());
        assert_eq!(duration(&model), 2.0);
        model
    }
}

pub fn duration(model: &Model) -> f32 {
    model
        .clip_info(model.clip("bend").unwrap())
        .unwrap()
        .duration
}
