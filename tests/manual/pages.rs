//! Finding the manual's pages and their blocks of code.

use std::fs;
use std::path::{Path, PathBuf};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub struct Page {
    /// Its path from the root of the repository, with forward slashes.
    pub name: String,
    pub text: String,
}

impl Page {
    pub fn read(name: &str) -> Self {
        let text = fs::read_to_string(root().join(name)).unwrap();
        Self {
            name: name.to_owned(),
            text: text.replace("\r\n", "\n"),
        }
    }

    /// Reads the README and every page under `docs/`.
    pub fn all() -> Vec<Self> {
        let (mut pages, mut folders) = (vec![Self::read("README.md")], vec!["docs".to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(root().join(&folder)).unwrap().flatten() {
                let name = format!("{folder}/{}", entry.file_name().display());
                if entry.path().is_dir() {
                    folders.push(name);
                } else if name.ends_with(".md") {
                    pages.push(Self::read(&name));
                }
            }
        }
        pages
    }

    /// Each fenced block, as the words after its fence and its code.
    pub fn blocks(&self) -> impl Iterator<Item = (&str, &str)> {
        let fenced = self.text.split("```").skip(1).step_by(2);
        fenced.map(|block| block.split_once('\n').unwrap())
    }

    pub fn code(&self, language: &str) -> Vec<&str> {
        let blocks = self.blocks().filter(|(tag, _)| tag.starts_with(language));
        blocks.map(|(_, code)| code).collect()
    }

    /// The text outside the fenced blocks.
    pub fn prose(&self) -> String {
        self.text.split("```").step_by(2).collect()
    }
}

/// The path of a public character. Without the shared data a test is skipped, except in CI.
pub fn shared_character(file: &str) -> Option<PathBuf> {
    Some(crate::shared_data::shared("gltf/characters")?.join(file))
}
