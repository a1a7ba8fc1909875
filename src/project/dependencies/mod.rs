//! Finds the project's files that a source file imports, one level deep.

mod files;
mod go;
mod javascript;
mod python;
mod rust;
mod tokens;
mod tsconfig;

use std::path::{Path, PathBuf};

use super::Project;
use files::read;

impl Project {
    /// `None` if the file cannot be read, or is in a language whose imports we do not follow.
    pub fn imports_of(&self, relative: &str) -> Option<Vec<String>> {
        let file = self.readable(relative)?;
        let found = dependencies(&self.root, &file, &read(&file)?)?;
        let inside = found
            .iter()
            .filter_map(|path| self.relative(&self.root, path.to_str()?));
        let distinct: indexmap::IndexSet<_> = inside
            .filter(|path| path != relative && self.readable(path).is_some())
            .collect();
        Some(distinct.into_iter().collect())
    }
}

pub fn dependencies(root: &Path, file: &Path, text: &str) -> Option<Vec<PathBuf>> {
    Some(match file.extension()?.to_str()? {
        "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs" | "vue" | "svelte" => {
            javascript::imports(root, file, text)
        }
        "py" | "pyi" => python::imports(root, file, text),
        "rs" => rust::imports(root, file, text),
        "go" => go::imports(root, file, text),
        _ => return None,
    })
}
