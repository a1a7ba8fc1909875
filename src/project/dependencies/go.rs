//! `import` in Go: the files of each imported package of the same module.

use std::path::{Path, PathBuf};

use super::files::{folders_above, read};
use super::tokens::Token::{Mark, Text, Word};
use super::tokens::{Syntax, tokens};

fn package_files(dir: &Path) -> Vec<PathBuf> {
    let files = std::fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut files: Vec<_> = files
        .filter(|path| {
            path.to_str()
                .is_some_and(|name| name.ends_with(".go") && !name.ends_with("_test.go"))
        })
        .collect();
    files.sort();
    files
}

pub fn imports(root: &Path, file: &Path, text: &str) -> Vec<PathBuf> {
    let Some((dir, module)) = folders_above(file, root).find_map(|dir| {
        let manifest = read(&dir.join("go.mod"))?;
        let name = manifest.lines().find_map(|line| {
            line.trim()
                .strip_prefix("module")?
                .split_whitespace()
                .next()
        })?;
        Some((dir, name.trim_matches('"').to_owned()))
    }) else {
        return Vec::new();
    };
    let (mut found, mut importing, mut in_list) = (Vec::new(), false, false);
    for token in tokens(text, Syntax::Backticks) {
        match token {
            Word("import") => importing = true,
            Mark('(') => in_list = importing,
            Mark(')') => (importing, in_list) = (false, false),
            Text(name) if importing => {
                let inner = name
                    .strip_prefix(&module)
                    .filter(|inner| inner.is_empty() || inner.starts_with('/'));
                found.extend(
                    inner
                        .into_iter()
                        .flat_map(|inner| package_files(&dir.join(inner.trim_start_matches('/')))),
                );
                importing = in_list;
            }
            _ => {}
        }
    }
    found
}
