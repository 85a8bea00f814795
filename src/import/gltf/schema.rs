//! The parts of glTF's JSON that the importer reads, in types that forgive what exporters write.

use serde::de::{DeserializeOwned, Error, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::ops::Deref;

/// An index, count or offset. `3.0` is as good as `3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Index(pub(super) usize);

impl<'de> Deserialize<'de> for Index {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        if number < 0.0 || number.fract() != 0.0 {
            let message = format!("{number} is not an index or a count");
            return Err(D::Error::custom(message));
        }
        Ok(Self(number as usize))
    }
}

/// A value for which `null` means the default.
#[derive(Debug, Default)]
pub(super) struct Nullable<T>(T);

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Nullable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::deserialize(deserializer)?.unwrap_or_default()))
    }
}

impl<T> Deref for Nullable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

type List<T> = Nullable<Vec<T>>;

/// A value that animation can do without: anything of the wrong shape means the default.
#[derive(Debug, Default)]
pub(super) struct Lenient<T>(T);

impl<'de, T: DeserializeOwned + Default> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Self(serde_json::from_str(text).unwrap_or_default()))
    }
}

impl<T> Deref for Lenient<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A keyword. A value that is not a string is kept as its JSON text, which matches no keyword.
#[derive(Debug)]
pub(super) struct Word(pub(super) String);

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Self(
            serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        ))
    }
}

/// Declares JSON objects whose every member may be absent.
macro_rules! objects {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Debug, Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub(super) struct $name {
            $($(#[$attribute])* pub(super) $field: $type,)*
        }
    )*};
}
pub(super) use objects;

objects! {
    Header {
        asset: Lenient<Asset>,
    }
    Asset {
        version: Option<String>,
        min_version: Lenient<String>,
    }
    Document {
        asset: Lenient<Asset>,
        extensions_required: Lenient<Vec<String>>,
        extensions: Lenient<super::vrm::Extensions>,
        scene: Lenient<Option<Index>>,
        scenes: Lenient<Vec<Lenient<Scene>>>,
        nodes: List<Node>,
        skins: List<Skin>,
        animations: List<Animation>,
        accessors: List<Lenient<Option<Accessor>>>,
        buffer_views: List<View>,
        buffers: List<Buffer>,
        meshes: List<Lenient<Mesh>>,
        materials: Lenient<Vec<Lenient<Material>>>,
        textures: Lenient<Vec<Texture>>,
        images: Lenient<Vec<Image>>,
    }
    Scene {
        nodes: List<Index>,
    }
    Node {
        name: Lenient<String>,
        children: List<Index>,
        matrix: Option<Box<[f32; 16]>>,
        translation: Option<[f32; 3]>,
        rotation: Option<[f32; 4]>,
        scale: Option<[f32; 3]>,
        mesh: Lenient<Option<Index>>,
        skin: Lenient<Option<Index>>,
        weights: Lenient<Vec<f32>>,
        extensions: Lenient<NodeExtensions>,
    }
    NodeExtensions {
        #[serde(rename = "KHR_node_visibility")]
        visibility: Option<IgnoredAny>,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Option<IgnoredAny>,
        #[serde(rename = "VRMC_node_constraint")]
        constraint: Option<IgnoredAny>,
    }
    Skin {
        name: Lenient<String>,
        joints: List<Index>,
        inverse_bind_matrices: Option<Index>,
    }
    Animation {
        name: Lenient<String>,
        channels: List<Channel>,
        samplers: List<Sampler>,
    }
    Channel {
        sampler: Option<Index>,
        target: Nullable<Target>,
    }
    Target {
        node: Option<Index>,
        path: Nullable<String>,
        extensions: Lenient<TargetExtensions>,
    }
    TargetExtensions {
        #[serde(rename = "KHR_animation_pointer")]
        pointer: Pointer,
    }
    Pointer {
        pointer: String,
    }
    Sampler {
        input: Option<Index>,
        output: Option<Index>,
        interpolation: Option<Word>,
    }
    Accessor {
        buffer_view: Option<Index>,
        byte_offset: Nullable<Index>,
        component_type: Index,
        normalized: Nullable<bool>,
        count: Option<Index>,
        #[serde(rename = "type")]
        shape: String,
        sparse: Option<Box<Sparse>>,
    }
    Sparse {
        count: Index,
        indices: SparsePart,
        values: SparsePart,
    }
    SparsePart {
        buffer_view: Option<Index>,
        byte_offset: Nullable<Index>,
        component_type: Index,
    }
    View {
        buffer: Index,
        byte_offset: Nullable<Index>,
        byte_length: Option<Index>,
        byte_stride: Nullable<Index>,
        extensions: Nullable<ViewExtensions>,
    }
    ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        meshopt: Option<Box<Meshopt>>,
    }
    Meshopt {
        buffer: Index,
        byte_offset: Nullable<Index>,
        byte_length: Option<Index>,
        byte_stride: Index,
        count: Index,
        mode: String,
        filter: Option<String>,
    }
    Buffer {
        uri: Nullable<String>,
        byte_length: Nullable<Index>,
    }
    Mesh {
        name: Lenient<String>,
        primitives: List<Lenient<Primitive>>,
        weights: Lenient<Vec<f32>>,
        extras: Lenient<MeshExtras>,
    }
    MeshExtras {
        target_names: Vec<String>,
    }
    Primitive {
        attributes: Lenient<Box<Attributes>>,
        indices: Option<Index>,
        material: Lenient<Option<Index>>,
        mode: Option<Index>,
        targets: List<Lenient<MorphAttributes>>,
        extras: Lenient<MeshExtras>,
    }
    Attributes {
        #[serde(rename = "POSITION")]
        position: Option<Index>,
        #[serde(rename = "NORMAL")]
        normal: Option<Index>,
        #[serde(rename = "COLOR_0")]
        color: Option<Index>,
        #[serde(rename = "TEXCOORD_0")]
        uv: Option<Index>,
        #[serde(rename = "TEXCOORD_1")]
        second_uv: Option<Index>,
        /// Among these are `JOINTS_n` and `WEIGHTS_n`, of which there may be any number.
        #[serde(flatten)]
        others: BTreeMap<String, serde_json::Value>,
    }
    MorphAttributes {
        #[serde(rename = "POSITION")]
        position: Option<Index>,
        #[serde(rename = "NORMAL")]
        normal: Option<Index>,
    }
    Material {
        pbr_metallic_roughness: Surface,
    }
    Surface {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<Box<TextureUse>>,
    }
    TextureUse {
        index: Index,
        tex_coord: Index,
        extensions: TextureUseExtensions,
    }
    TextureUseExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: TextureTransform,
    }
    TextureTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<Index>,
    }
    Texture {
        source: Option<Index>,
        extensions: TextureExtensions,
    }
    TextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        webp: TextureSource,
        #[serde(rename = "KHR_texture_basisu")]
        basis: TextureSource,
    }
    TextureSource {
        source: Option<Index>,
    }
    Image {
        uri: Nullable<String>,
        buffer_view: Option<Index>,
    }
}

impl Attributes {
    /// The accessors of each set of joints and weights.
    pub(super) fn influences(&self) -> impl Iterator<Item = [Index; 2]> {
        let accessor = |name: String| Index::deserialize(self.others.get(&name)?).ok();
        (0..).map_while(move |set| {
            Some([
                accessor(format!("JOINTS_{set}"))?,
                accessor(format!("WEIGHTS_{set}"))?,
            ])
        })
    }
}
