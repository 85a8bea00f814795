//! The manual's snippets compile or load, its tutorial plays, and its links lead somewhere.

mod pages;
mod snippets;

use pages::{Page, root, shared_character};
use std::fs;
use std::path::Path;

#[path = "../import/shared_data.rs"]
mod shared_data;
#[allow(dead_code)]
#[path = "../../examples/tutorial.rs"]
mod tutorial;

const TUTORIAL: &str = "docs/tutorial.md";

#[test]
fn every_rust_snippet_is_a_doctest() {
    let roots = ["src/lib.rs", "hosts/bevy/src/lib.rs"];
    let sources = roots.map(|file| Page::read(file).text).concat();
    for page in Page::all().iter().filter(|page| page.name != TUTORIAL) {
        let name = &page.name;
        let is_included = sources.contains(&format!("../{name}\")"));
        assert!(is_included || page.code("rust").is_empty(), "{name}");
        for (tag, _) in page.blocks() {
            let is_compiled = matches!(tag, "rust" | "rust,no_run");
            let is_other = matches!(tag, "toml" | "sh" | "text" | "cpp" | "cmake");
            assert!(is_compiled || is_other, "{name} has a block marked {tag:?}");
        }
    }
}

#[test]
fn the_tutorials_snippets_are_its_example() {
    let snippets = Page::read(TUTORIAL).code("rust").join("\n");
    assert_eq!(snippets, Page::read("examples/tutorial.rs").text);
}

#[test]
fn the_tutorials_game_plays() -> Result<(), Box<dyn std::error::Error>> {
    let Some(knight) = shared_character("kaykit-knight/Knight.glb") else {
        return Ok(());
    };
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("Knight.glb"), fs::read(knight)?)?;
    let definition = Page::read(TUTORIAL).code("toml").concat();
    fs::write(folder.join("knight.toml"), definition)?;
    // The other tests of this program use absolute paths, so they do not mind.
    std::env::set_current_dir(folder)?;
    let (hits, footsteps) = tutorial::play()?;
    assert_eq!(hits, 3);
    // Each of 2,000 walkers takes two steps in 1.07 s, for 6 s.
    assert!((22_300..22_700).contains(&footsteps), "{footsteps}");
    Ok(())
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase();
    let is_kept = |c: &char| c.is_alphanumeric() || "-_ ".contains(*c);
    String::from_iter(words.chars().filter(is_kept)).replace(' ', "-")
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in Page::all() {
        let (prose, path) = (page.prose(), root().join(&page.name));
        let links = prose.split("](").skip(1);
        for (link, _) in links.filter_map(|rest| rest.split_once(')')) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => path.clone(),
                url if url.contains("://") => continue,
                file => path.with_file_name(file),
            };
            assert!(target.exists(), "{} links to {link}", page.name);
            if !heading.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let mut anchors = text.lines().filter(|it| it.starts_with('#')).map(anchor);
                assert!(anchors.any(|it| it == heading), "{}: {link}", page.name);
            }
        }
    }
}
