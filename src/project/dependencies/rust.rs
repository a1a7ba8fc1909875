//! The dependencies of a Rust file within its own package: `mod`, `use` and paths from `crate`.

use std::path::{Path, PathBuf};

use super::files::{folders_above, read_source};
use super::tokens::Token::{self, Mark, Text, Word};
use super::tokens::{Syntax, tokenize};

/// The rest of a longer path is not followed.
const PATH_SEGMENTS: usize = 32;
/// A file of one of these names has its child modules beside it, not in a folder of its name.
const ROOT_FILES: [&str; 4] = ["mod.rs", "lib.rs", "main.rs", "build.rs"];
/// Each file directly in one of these folders is the root of a crate.
const CRATE_FOLDERS: [&str; 4] = ["tests", "examples", "benches", "bin"];

/// What an open brace began.
#[derive(PartialEq)]
enum Block {
    InlineModule,
    Other,
}

pub fn dependencies(root: &Path, file: &Path, text: &str) -> Vec<PathBuf> {
    let package = Package::around(root, file);
    let folder = file.parent().unwrap_or(root);
    let tokens = tokenize(text, Syntax::Rust);

    let mut found = Vec::new();
    let mut children_dir = package.children_dir(file, folder);
    let mut open_blocks = Vec::new();
    // A `crate` or `super` before this position is part of a path that was resolved already.
    let mut resolved_until = 0;

    for at in 0..tokens.len() {
        match tokens[at..] {
            [Mark('['), Word("path"), Mark('='), Text(path), ..] => found.push(folder.join(path)),
            [Word("mod"), Word(name), Mark(';'), ..] => {
                found.extend(module_file(&children_dir.join(name)));
            }
            [Word("use"), ..] if at >= resolved_until => {
                let tree = take_until(&tokens[at + 1..], |token| *token == Mark(';'));
                found.extend(package.resolve_tree(&children_dir, tree));
                resolved_until = at + tree.len();
            }
            [Word("crate" | "super"), Mark(':'), ..] if at >= resolved_until => {
                let path = take_until(&tokens[at..], |token| !matches!(token, Word(_) | Mark(':')));
                found.extend(package.resolve_tree(&children_dir, path));
                resolved_until = at + path.len();
            }
            [Mark('{'), ..] => {
                if let [.., Word("mod"), Word(name)] = tokens[..at] {
                    children_dir.push(name);
                    open_blocks.push(Block::InlineModule);
                } else {
                    open_blocks.push(Block::Other);
                }
            }
            [Mark('}'), ..] => {
                let closed = open_blocks.pop();
                if closed == Some(Block::InlineModule) {
                    children_dir.pop();
                }
            }
            _ => {}
        }
    }
    found
}

fn take_until<'a>(tokens: &'a [Token<'a>], is_end: impl Fn(&Token) -> bool) -> &'a [Token<'a>] {
    let length = tokens.iter().position(is_end).unwrap_or(tokens.len());
    &tokens[..length]
}

/// Every path of a `use` tree: `a::{b, c::d}` has `a::b` and `a::c::d`.
fn paths_in<'a>(tree: &[Token<'a>]) -> Vec<Vec<&'a str>> {
    let mut paths = Vec::new();
    let mut path = Vec::new();
    // For each open brace, how many segments came before it.
    let mut prefix_lengths = Vec::new();
    let mut previous = None;

    for &token in tree {
        let is_alias = token == Word("as") || previous == Some(Word("as"));
        let follows_a_path = !matches!(previous, None | Some(Mark(',' | '}')));
        match token {
            Word(segment) if !is_alias && path.len() < PATH_SEGMENTS => path.push(segment),
            Mark('{') => prefix_lengths.push(path.len()),
            Mark(mark @ (',' | '}')) => {
                if follows_a_path {
                    paths.push(path.clone());
                }
                path.truncate(prefix_lengths.last().copied().unwrap_or(0));
                if mark == '}' {
                    prefix_lengths.pop();
                }
            }
            _ => {}
        }
        previous = Some(token);
    }

    if paths.is_empty() {
        paths.push(path);
    }
    paths
}

struct Package {
    /// The folder of the root file of the crate that the source file is in.
    crate_dir: PathBuf,
    library_dir: PathBuf,
    /// What the package's other crates call its library.
    library_name: String,
}

impl Package {
    fn around(root: &Path, file: &Path) -> Self {
        let dir = folders_above(file, root)
            .find(|dir| dir.join("Cargo.toml").is_file())
            .unwrap_or(root);
        let crate_dir = folders_above(file, dir)
            .find(|dir| dir.join("lib.rs").is_file() || dir.join("main.rs").is_file())
            .or(file.parent())
            .unwrap_or(dir);

        Self {
            crate_dir: crate_dir.to_owned(),
            library_dir: dir.join("src"),
            library_name: library_name(&dir.join("Cargo.toml")).unwrap_or_default(),
        }
    }

    /// Where the child modules are of `file`, which is in `folder`.
    fn children_dir(&self, file: &Path, folder: &Path) -> PathBuf {
        let is_own_crate =
            folder == self.crate_dir && CRATE_FOLDERS.iter().any(|name| folder.ends_with(name));
        if is_own_crate || ROOT_FILES.iter().any(|name| file.ends_with(name)) {
            folder.to_owned()
        } else {
            file.with_extension("")
        }
    }

    fn resolve_tree(&self, children_dir: &Path, tree: &[Token]) -> Vec<PathBuf> {
        paths_in(tree)
            .iter()
            .filter_map(|path| self.resolve(children_dir, path))
            .collect()
    }

    /// The file of the deepest module that the path passes through. The path is written in the
    /// module whose children are in `children_dir`.
    fn resolve(&self, children_dir: &Path, path: &[&str]) -> Option<PathBuf> {
        let mut dir = children_dir.to_owned();
        let mut deepest = None;

        for (index, segment) in path.iter().enumerate() {
            match *segment {
                "crate" => dir.clone_from(&self.crate_dir),
                "super" => {
                    dir.pop();
                }
                "self" => {}
                name if index == 0 && name == self.library_name => {
                    dir.clone_from(&self.library_dir);
                }
                name => dir.push(name),
            }

            if let Some(file) = module_file(&dir) {
                deepest = Some(file);
            }
        }
        deepest
    }
}

fn library_name(manifest: &Path) -> Option<String> {
    let manifest: toml::Table = toml::from_str(&read_source(manifest)?).ok()?;
    let name_in = |table: &str| manifest.get(table)?.get("name")?.as_str();

    let name = name_in("lib").or_else(|| name_in("package"))?;
    Some(name.replace('-', "_"))
}

/// The file of the module whose children are in `dir`.
fn module_file(dir: &Path) -> Option<PathBuf> {
    let candidates = [
        dir.with_extension("rs"),
        dir.join("mod.rs"),
        dir.join("lib.rs"),
        dir.join("main.rs"),
    ];
    candidates.into_iter().find(|path| path.is_file())
}
