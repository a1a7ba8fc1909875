//! Finds the project's files that a source file depends on directly.

mod files;
mod go;
mod javascript;
mod python;
mod rust;
mod tokens;
mod tsconfig;

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::Project;
use files::read_source;

impl Project {
    /// A source file's dependencies inside the project. Gives `None` if the file cannot be read,
    /// or is in a language whose dependencies we do not follow.
    pub fn dependencies_of(&self, relative: &str) -> Option<Vec<String>> {
        let file = self.readable(relative)?;
        let text = read_source(&file)?;

        let distinct: IndexSet<_> = dependencies(&self.root, &file, &text)?
            .iter()
            .filter_map(|path| self.name_of(path))
            .filter(|name| name != relative && self.readable(name).is_some())
            .collect();
        Some(distinct.into_iter().collect())
    }
}

/// The files that `file`, which holds `text`, depends on; `None` if its language is unknown.
pub fn dependencies(root: &Path, file: &Path, text: &str) -> Option<Vec<PathBuf>> {
    let found = match file.extension()?.to_str()? {
        "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs" | "vue" | "svelte" => {
            javascript::dependencies(root, file, text)
        }
        "py" | "pyi" => python::dependencies(root, file, text),
        "rs" => rust::dependencies(root, file, text),
        "go" => go::dependencies(root, file, text),
        _ => return None,
    };
    Some(found)
}
