//! The committed header is the one that the source gives.

use std::path::Path;

#[test]
fn the_header_has_not_drifted() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap())
        .with_src(folder.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);
    let path = folder.join("include/animstage.h");
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(
        std::fs::read(path).unwrap() == generated,
        "animstage.h is out of date: run `UPDATE_HEADER=1 cargo test -p animstage-c`"
    );
}

/// Each declaration of a header, without comments and with single spaces.
fn declarations(header: &str) -> Vec<String> {
    let (mut found, mut words, mut is_in_struct) = (Vec::new(), Vec::new(), false);
    for line in header.lines() {
        let line = line.split("//").next().unwrap().trim();
        if line.starts_with("#define") {
            found.push(line.to_owned());
        } else if !line.starts_with('#') && !line.starts_with("extern") && line != "}" {
            words.extend(line.split_whitespace());
            is_in_struct = line.ends_with('{') || is_in_struct && !line.starts_with('}');
            if line.ends_with(';') && !is_in_struct {
                found.push(std::mem::take(&mut words).join(" "));
            }
        }
    }
    found
}

/// The declarations of `released` that `current` has changed or lost. A struct with a `size` may gain
/// fields at its end.
fn broken(released: &str, current: &str) -> Vec<String> {
    let current = declarations(current);
    let is_kept = |old: &String| match old.split_once('}') {
        Some((fields, _)) if fields.contains("{ size_t size;") => {
            current.iter().any(|new| new.starts_with(fields))
        }
        _ => current.contains(old),
    };
    let mut released = declarations(released);
    released.retain(|old| !is_kept(old));
    released
}

#[test]
fn the_header_keeps_every_released_declaration() {
    for released in [
        include_str!("compat/0.1/include/animstage.h"),
        include_str!("compat/0.1.1/include/animstage.h"),
    ] {
        let current = include_str!("../include/animstage.h");
        assert_eq!(broken(released, current), [""; 0]);
    }
}

#[test]
fn a_changed_declaration_is_noticed() {
    let released = include_str!("compat/0.1.1/include/animstage.h");
    for (old, new, count) in [
        ("EASING_OUT 2", "EASING_OUT 5", 1),
        ("bool without_meshes", "int without_meshes", 2),
        ("float fade_in;", "float more;\nfloat fade_in;", 1),
        ("float yaw;", "float yaw;\nfloat more;", 1),
        ("bool looping;", "bool looping;\nfloat more;", 0),
    ] {
        let changed = released.replace(old, new);
        assert_ne!(changed, released);
        assert_eq!(broken(released, &changed).len(), count, "{new}");
    }
}
