//! The parts of glTF's JSON that the importer reads.

use super::json::{Index, Lenient, Nullable, Word, objects};
use super::vrm_schema::Extensions;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;

type List<T> = Nullable<Vec<T>>;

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
        extensions: Lenient<Extensions>,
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
