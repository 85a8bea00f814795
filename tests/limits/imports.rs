//! The limits on imported and baked files.

use crate::{reaches, spans};
use animstage::*;

const FILE_BYTES: usize = 512 << 20;

/// Imports a glTF file of one node, with these further `members`.
fn import(members: &str) -> Result<()> {
    let text = format!(r#"{{"nodes":[{{}}],{members}}}"#);
    let no_files = |_: &str| Err(std::io::ErrorKind::NotFound.into());
    ModelBuilder::from_gltf(text.as_bytes(), no_files)?.build()?;
    Ok(())
}

/// Joins `count` items with commas.
fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(",")
}

#[test]
fn bytes_of_a_file() {
    reaches(FILE_BYTES, |count| {
        let mut file = vec![b' '; count];
        let text = br#"{"nodes":[{}]}"#;
        file[..text.len()].copy_from_slice(text);
        Importer::new().read("large.gltf", &file, |_| unreachable!())?;
        Ok(())
    });
}

#[test]
fn bytes_of_a_file_with_its_buffers() {
    let text = br#"{"nodes": [{}], "buffers": [{"uri": "data"}], "bufferViews": [{"buffer": 0}],
        "skins": [{"joints": [0], "inverseBindMatrices": 0}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "MAT4", "count": 1}]}"#;
    reaches(FILE_BYTES, |count| {
        ModelBuilder::from_gltf(text, |_| Ok(vec![0; count - text.len()])).map(drop)
    });
}

#[test]
fn decoded_data() {
    // An accessor with no buffer view decodes to zeros, 64 bytes for each matrix.
    spans(63, 65, "more than 64 MiB", |mebibytes: usize| {
        let count = mebibytes << 14;
        import(&format!(
            r#""skins": [{{"joints": [0], "inverseBindMatrices": 0}}],
            "accessors": [{{"componentType": 5126, "type": "MAT4", "count": {count}}}]"#
        ))
    });
}

#[test]
fn levels_containers_and_values_of_json() {
    // Around the extras, `import` writes two objects, one array and one comma.
    let with_extras = |extras: String| import(&format!(r#""extras":{extras}"#));
    reaches(128, |count| {
        with_extras("[".repeat(count - 1) + &"]".repeat(count - 1))
    });
    reaches(2_097_152, |count| {
        with_extras(format!("[{}[]]", "[],".repeat(count - 5)))
    });
    reaches(16_777_216, |count| {
        with_extras(format!("[{}0]", "0,".repeat(count - 1)))
    });
}

#[test]
fn expressions_and_their_morphs() {
    let with_groups = |groups: String| {
        import(&format!(
            r#""extensions": {{"VRM": {{"blendShapeMaster": {{"blendShapeGroups": [{groups}]}}}}}}"#
        ))
    };
    reaches(4096, |count| {
        with_groups(list(count, |at| format!(r#"{{"name": "n{at}"}}"#)))
    });
    reaches(1024, |count| {
        let binds = list(count, |_| r#"{"mesh": 0, "index": 0, "weight": 1}"#.into());
        with_groups(format!(r#"{{"name": "smile", "binds": [{binds}]}}"#))
    });
}

#[test]
fn spring_chains() {
    reaches(2048, |count| {
        let nodes = list(count, |at| {
            let tip = 2 * at + 1;
            format!(r#"{{"children": [{tip}]}}, {{"translation": [0, -0.1, 0]}}"#)
        });
        let springs = list(count, |at| {
            let (root, tip) = (2 * at, 2 * at + 1);
            format!(r#"{{"joints": [{{"node": {root}}}, {{"node": {tip}}}]}}"#)
        });
        let text = format!(
            r#"{{"nodes": [{nodes}], "extensions": {{"VRMC_vrm": {{}}, "VRMC_springBone": {{"springs": [{springs}]}}}}}}"#
        );
        let model = ModelBuilder::from_gltf(text.as_bytes(), |_| unreachable!())?.build()?;
        crate::play(&Definition::new(&model))
    });
}

/// The file only claims its length, so the claim must be refused before anything is unpacked.
#[test]
fn unpacked_bytes_of_a_baked_file() {
    let error_for = |unpacked: usize| {
        let lengths = [unpacked as u32, 0, 0, 0, 0, 0, 0, 0];
        let mut file = b"ASbk\x01\0\x20\0\0\0\0\0".to_vec();
        file.extend(lengths.map(u32::to_le_bytes).concat());
        file.extend(xxhash_rust::xxh3::xxh3_64(&file).to_le_bytes());
        Model::from_baked(&file).unwrap_err()
    };
    assert_eq!(error_for(FILE_BYTES).kind(), ErrorKind::Malformed);
    let error = error_for(FILE_BYTES + 1).to_string();
    assert!(error.contains("limit of 536870912"), "{error}");
}

#[cfg(feature = "fbx")]
#[test]
fn memory_of_ufbx() {
    // This binary file has one array of doubles, which is packed a thousandfold.
    let import = |mebibytes: usize| {
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(&vec![0; mebibytes << 20], 6);
        let array_head = [mebibytes << 17, 1, packed.len()].map(|it| (it as u32).to_le_bytes());
        let array = [b"d", array_head.as_flattened(), &packed].concat();
        let mut file = b"Kaydara FBX Binary  \0\x1a\0\xe8\x1c\0\0".to_vec();
        let nodes = [
            ("Objects", &[][..]),
            ("Geometry", &[]),
            ("Vertices", &array),
        ];
        let headers: usize = nodes.iter().map(|(name, _)| 13 + name.len()).sum();
        let end = file.len() + headers + array.len();
        for (name, values) in nodes {
            let head = [end, usize::from(!values.is_empty()), values.len()];
            file.extend(head.map(|it| (it as u32).to_le_bytes()).concat());
            file.extend([&[name.len() as u8], name.as_bytes(), values].concat());
        }
        file.extend([0; 13]);
        let imported = Importer::new().read("bomb.fbx", &file, |_| unreachable!());
        imported.map(drop).unwrap_err()
    };
    // The smaller array is unpacked, and then the file is found to have no model.
    assert_eq!(import(100).kind(), ErrorKind::Malformed);
    let error = import(300);
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
}
