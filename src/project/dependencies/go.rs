//! The dependencies of a Go file: the files of each package of its own module that it names.

use std::fs;
use std::path::{Path, PathBuf};

use super::files::{folders_above, read_source};
use super::tokens::Token::{Mark, Text, Word};
use super::tokens::{Syntax, tokenize};

pub fn dependencies(root: &Path, file: &Path, text: &str) -> Vec<PathBuf> {
    let Some(module) = folders_above(file, root).find_map(Module::at) else {
        return Vec::new();
    };

    named_packages(text)
        .into_iter()
        .filter_map(|package| module.folder_of(package))
        .flat_map(|dir| package_files(&dir))
        .collect()
}

struct Module<'a> {
    dir: &'a Path,
    name: String,
}

impl<'a> Module<'a> {
    /// The module whose `go.mod` is in this folder.
    fn at(dir: &'a Path) -> Option<Self> {
        let manifest = read_source(&dir.join("go.mod"))?;
        let name = manifest
            .lines()
            .filter_map(|line| line.trim().strip_prefix("module"))
            .find_map(|rest| rest.split_whitespace().next())?;

        Some(Self {
            dir,
            name: name.trim_matches('"').to_owned(),
        })
    }

    /// Where a package is, if it belongs to this module.
    fn folder_of(&self, package: &str) -> Option<PathBuf> {
        let inner = package.strip_prefix(&self.name)?;
        if !inner.is_empty() && !inner.starts_with('/') {
            return None;
        }
        Some(self.dir.join(inner.trim_start_matches('/')))
    }
}

/// The packages in the text's `import "a"` and `import ("a"; "b")` declarations.
fn named_packages(text: &str) -> Vec<&str> {
    let mut packages = Vec::new();
    let mut in_declaration = false;
    let mut in_list = false;

    for token in tokenize(text, Syntax::Backticks) {
        match token {
            Word("import") => in_declaration = true,
            Mark('(') => in_list = in_declaration,
            Mark(')') => {
                in_declaration = false;
                in_list = false;
            }
            Text(package) if in_declaration => {
                packages.push(package);
                in_declaration = in_list;
            }
            _ => {}
        }
    }
    packages
}

/// A package's source files without its tests, in order.
fn package_files(dir: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(dir) else {
        return Vec::new();
    };
    let is_source = |name: &str| name.ends_with(".go") && !name.ends_with("_test.go");

    let mut files: Vec<_> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.to_str().is_some_and(is_source))
        .collect();
    files.sort();
    files
}
