//! Toolsheds, skills and scope tokens: the shorthand of a manifest, resolved to the project's files.

use std::collections::BTreeMap;
use std::fs::File;

use serde::Deserialize;

use super::Project;
use super::file_hash::regular_files;
use crate::error::{Error, Result};
use crate::text::decode::read_document;

const TOOLSHEDS: &str = ".claude/data/toolsheds.json";
const SKILL_FOLDERS: [&str; 8] = [
    ".claude",
    ".agents",
    ".codex",
    ".gemini",
    ".opencode",
    ".pi",
    ".cursor",
    ".",
];

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Toolshed {
    pub agent: Option<String>,
    pub token_budget: Option<u64>,
    pub skills: Vec<String>,
    pub context_scope: Vec<String>,
}

/// The name of the source file that a test's name points to, without its extension.
fn tested_stem(path: &str) -> Option<&str> {
    let (stem, _) = path.rsplit('/').next()?.rsplit_once('.')?;
    let marked = [".test", ".spec", "_test"]
        .iter()
        .find_map(|mark| stem.strip_suffix(mark))
        .or(stem.strip_prefix("test_"));
    marked.or(path
        .split('/')
        .any(|part| part == "tests" || part == "__tests__")
        .then_some(stem))
}

pub fn is_test_file(path: &str) -> bool {
    tested_stem(path).is_some() || path.starts_with("tests/")
}

impl Project {
    /// The toolshed of this name, else the agent's.
    pub fn toolshed(&self, name: Option<&str>, agent: &str) -> Result<Option<(String, Toolshed)>> {
        #[derive(Deserialize)]
        struct Written {
            toolsheds: BTreeMap<String, Toolshed>,
        }
        let Ok(file) = File::open(self.root.join(TOOLSHEDS)) else {
            return Ok(None);
        };
        let Written { toolsheds } = serde_json::from_str(&read_document(TOOLSHEDS, file)?)
            .map_err(|error| {
                Error::refused(format!("{TOOLSHEDS}: {error}"), "correct that file")
            })?;
        let names = toolsheds.keys().cloned().collect::<Vec<_>>().join(", ");
        let found = toolsheds.into_iter().find(|(key, toolshed)| {
            name.map_or(toolshed.agent.as_deref() == Some(agent), |name| name == key)
        });
        match (found, name) {
            (None, Some(name)) => Err(Error::not_found(
                format!("{TOOLSHEDS} has no toolshed `{name}`"),
                format!("name one of: {names}"),
            )),
            (found, _) => Ok(found),
        }
    }

    pub fn skill_file(&self, name: &str) -> Option<String> {
        let places = SKILL_FOLDERS.iter().flat_map(|host| {
            [
                format!("{host}/skills/{name}/SKILL.md"),
                format!("{host}/skills/{name}.md"),
            ]
        });
        places
            .filter_map(|path| self.relative(&self.root, &path))
            .find(|path| self.readable(path).is_some())
    }

    /// The files below a folder that are not ignored, in order.
    pub fn files_in(&self, folder: &str) -> Vec<String> {
        let files = self
            .readable(folder)
            .into_iter()
            .flat_map(|start| regular_files(self.walk(&start).build().flatten()));
        let mut files: Vec<_> = files
            .filter_map(|path| self.relative(&self.root, path.to_str()?))
            .collect();
        files.sort();
        files
    }

    /// The source file that a test is named after: one that it imports, else the nearest of that name.
    pub fn source_under_test(&self, test: &str) -> Option<String> {
        let stem = tested_stem(test)?;
        let language = |path: &str| {
            path.rsplit('.')
                .next()
                .map(|extension| extension.trim_end_matches('x').to_owned())
        };
        let is_it = |path: &String| {
            !is_test_file(path)
                && language(path) == language(test)
                && std::path::Path::new(path)
                    .file_stem()
                    .is_some_and(|name| name == stem)
        };
        let nearness = |path: &String| {
            path.bytes()
                .zip(test.bytes())
                .take_while(|(one, other)| one == other)
                .count()
        };
        let imported = self
            .imports_of(test)
            .unwrap_or_default()
            .into_iter()
            .find(is_it);
        imported.or_else(|| {
            self.files_in(".")
                .into_iter()
                .filter(is_it)
                .max_by_key(nearness)
        })
    }
}
