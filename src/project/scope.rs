//! Toolsheds, skills and scope tokens: the shorthand of a manifest, resolved to the project's
//! files.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::Project;
use crate::error::{Error, Result};
use crate::text::decode::read_optional_document;

const TOOLSHEDS: &str = ".claude/data/toolsheds.json";
/// The folders in which agent hosts keep a `skills` folder.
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

/// A named set of defaults for dispatches.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Toolshed {
    pub agent: Option<String>,
    pub token_budget: Option<u64>,
    pub skills: Vec<String>,
    pub context_scope: Vec<String>,
}

#[derive(Deserialize)]
struct ToolshedsFile {
    toolsheds: BTreeMap<String, Toolshed>,
}

impl Project {
    /// The toolshed of this name, else the agent's, together with its name.
    pub fn toolshed(&self, name: Option<&str>, agent: &str) -> Result<Option<(String, Toolshed)>> {
        let Some(text) = read_optional_document(TOOLSHEDS, &self.root.join(TOOLSHEDS))? else {
            return Ok(None);
        };
        let ToolshedsFile { mut toolsheds } = serde_json::from_str(&text).map_err(|error| {
            Error::refused(format!("{TOOLSHEDS}: {error}"), "correct that file")
        })?;

        let Some(name) = name else {
            let agents_own = toolsheds
                .into_iter()
                .find(|(_, toolshed)| toolshed.agent.as_deref() == Some(agent));
            return Ok(agents_own);
        };
        if let Some(named) = toolsheds.remove_entry(name) {
            return Ok(Some(named));
        }

        let names: Vec<_> = toolsheds.into_keys().collect();
        Err(Error::not_found(
            format!("{TOOLSHEDS} has no toolshed `{name}`"),
            format!("name one of: {}", names.join(", ")),
        ))
    }

    /// The file that holds the skill of this name, for whichever host it was written.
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
        let Some(start) = self.readable(folder) else {
            return Vec::new();
        };

        let mut files: Vec<_> = self
            .walk(&start)
            .files()
            .filter_map(|path| self.name_of(&path))
            .collect();
        files.sort();
        files
    }

    /// The source file that a test is named after: one that it depends on, else the nearest of
    /// that name.
    pub fn source_under_test(&self, test: &str) -> Option<String> {
        let stem = tested_stem(test)?;
        let could_be_the_source = |path: &String| {
            !is_test_file(path)
                && language(path) == language(test)
                && Path::new(path).file_stem().is_some_and(|name| name == stem)
        };

        let dependencies = self.dependencies_of(test).unwrap_or_default();
        if let Some(source) = dependencies.into_iter().find(could_be_the_source) {
            return Some(source);
        }

        self.files_in(".")
            .into_iter()
            .filter(could_be_the_source)
            .max_by_key(|path| shared_prefix_length(path, test))
    }
}

pub fn is_test_file(path: &str) -> bool {
    tested_stem(path).is_some() || path.starts_with("tests/")
}

/// The name of the source file that a test's name points to, without its extension.
fn tested_stem(path: &str) -> Option<&str> {
    let name = path.rsplit('/').next()?;
    let (stem, _extension) = name.rsplit_once('.')?;

    for suffix in [".test", ".spec", "_test"] {
        if let Some(tested) = stem.strip_suffix(suffix) {
            return Some(tested);
        }
    }
    if let Some(tested) = stem.strip_prefix("test_") {
        return Some(tested);
    }

    let is_among_tests = path
        .split('/')
        .any(|part| part == "tests" || part == "__tests__");
    is_among_tests.then_some(stem)
}

/// The file's extension, with `tsx` and `jsx` counted as `ts` and `js`.
fn language(path: &str) -> &str {
    let extension = path.rsplit('.').next().unwrap_or(path);
    extension.trim_end_matches('x')
}

fn shared_prefix_length(one: &str, other: &str) -> usize {
    one.bytes()
        .zip(other.bytes())
        .take_while(|(a, b)| a == b)
        .count()
}
