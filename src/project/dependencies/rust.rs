//! `mod` and `use` in Rust, within the file's own package.

use std::path::{Path, PathBuf};

use super::files::{folders_above, read};
use super::tokens::Token::{self, Mark, Text, Word};
use super::tokens::{Syntax, tokens};

/// The file of the module whose children are in `dir`.
fn module_of(dir: &Path) -> Option<PathBuf> {
    [
        dir.with_extension("rs"),
        dir.join("mod.rs"),
        dir.join("lib.rs"),
        dir.join("main.rs"),
    ]
    .into_iter()
    .find(|path| path.is_file())
}

/// Every path of a `use` tree.
fn paths<'a>(tree: &[Token<'a>]) -> Vec<Vec<&'a str>> {
    let (mut paths, mut path, mut starts) = (Vec::new(), Vec::new(), Vec::new());
    for (at, token) in tree
        .iter()
        .enumerate()
        .take_while(|(_, token)| **token != Mark(';'))
    {
        match token {
            Word(word)
                if *word != "as" && (at == 0 || tree[at - 1] != Word("as")) && path.len() < 32 =>
            {
                path.push(*word)
            }
            Mark('{') => starts.push(path.len()),
            Mark(mark @ (',' | '}')) => {
                paths.extend(
                    (at > 0 && !matches!(tree[at - 1], Mark(',' | '}'))).then(|| path.clone()),
                );
                path.truncate(
                    if *mark == '}' {
                        starts.pop()
                    } else {
                        starts.last().copied()
                    }
                    .unwrap_or(0),
                );
            }
            _ => {}
        }
    }
    paths.extend(paths.is_empty().then_some(path));
    paths
}

struct Package {
    /// The folder of the crate's root file, and of the library's.
    top: PathBuf,
    library: PathBuf,
    name: String,
}

impl Package {
    fn of(root: &Path, file: &Path) -> Self {
        let dir = folders_above(file, root)
            .find(|dir| dir.join("Cargo.toml").is_file())
            .unwrap_or(root);
        let manifest: Option<toml::Table> =
            read(&dir.join("Cargo.toml")).and_then(|text| toml::from_str(&text).ok());
        let name = ["lib", "package"].iter().find_map(|table| {
            Some(
                manifest
                    .as_ref()?
                    .get(*table)?
                    .get("name")?
                    .as_str()?
                    .replace('-', "_"),
            )
        });
        let top = folders_above(file, dir).find(|dir| {
            ["lib.rs", "main.rs"]
                .iter()
                .any(|name| dir.join(name).is_file())
        });
        Self {
            top: top.or(file.parent()).unwrap_or(dir).to_owned(),
            library: dir.join("src"),
            name: name.unwrap_or_default(),
        }
    }

    /// The deepest module's file that the path passes through. `own` is the folder of the current module's children.
    fn resolve(&self, own: &Path, path: &[&str]) -> Option<PathBuf> {
        let (mut dir, mut found) = (own.to_owned(), None);
        for (at, part) in path.iter().enumerate() {
            match *part {
                "crate" => dir.clone_from(&self.top),
                "super" => _ = dir.pop(),
                "self" => {}
                name if at == 0 && name == self.name => dir.clone_from(&self.library),
                name => dir.push(name),
            }
            found = module_of(&dir).or(found);
        }
        found
    }
}

pub fn imports(root: &Path, file: &Path, text: &str) -> Vec<PathBuf> {
    let (package, folder) = (Package::of(root, file), file.parent().unwrap_or(root));
    let is_root = ["mod.rs", "lib.rs", "main.rs", "build.rs"]
        .iter()
        .any(|name| file.ends_with(name))
        || (["tests", "examples", "benches", "bin"]
            .iter()
            .any(|name| folder.ends_with(name))
            && folder == package.top);
    let mut own = if is_root {
        folder.to_owned()
    } else {
        file.with_extension("")
    };
    let tokens = tokens(text, Syntax::Rust);
    // For each open brace, whether it opened an inline module.
    let (mut found, mut braces, mut covered) = (Vec::new(), Vec::new(), 0);
    for at in 0..tokens.len() {
        match tokens[at..] {
            [Mark('['), Word("path"), Mark('='), Text(path), ..] => found.push(folder.join(path)),
            [Word("mod"), Word(name), Mark(';'), ..] => found.extend(module_of(&own.join(name))),
            [Word("use"), ..] | [Word("crate" | "super"), Mark(':'), ..] if at >= covered => {
                let is_use = tokens[at] == Word("use");
                let tree = &tokens[at + usize::from(is_use)..];
                let length = tree
                    .iter()
                    .position(|token| {
                        if is_use {
                            *token == Mark(';')
                        } else {
                            !matches!(token, Word(_) | Mark(':'))
                        }
                    })
                    .unwrap_or(tree.len());
                covered = at + length;
                found.extend(
                    paths(&tree[..length])
                        .iter()
                        .filter_map(|path| package.resolve(&own, path)),
                );
            }
            [Mark('{'), ..] => {
                let inline = if let [.., Word("mod"), Word(name)] = tokens[..at] {
                    Some(name)
                } else {
                    None
                };
                own.extend(inline);
                braces.push(inline.is_some());
            }
            [Mark('}'), ..] if braces.pop() == Some(true) => _ = own.pop(),
            _ => {}
        }
    }
    found
}
