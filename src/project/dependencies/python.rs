//! The dependencies of a Python file: `import` and `from … import`.

use std::path::{Path, PathBuf};

use super::files::folders_above;
use super::tokens::Token::{self, Mark, Word};
use super::tokens::{Syntax, tokenize};

pub fn dependencies(root: &Path, file: &Path, text: &str) -> Vec<PathBuf> {
    let search_path = search_path(root, file);
    let tokens = tokenize(text, Syntax::Python);

    let mut found = Vec::new();
    for statement in statements(&tokens) {
        match statement {
            [Word("import"), list @ ..] => {
                let modules =
                    listed_names(list).filter_map(|name| find_module(&search_path, &name));
                found.extend(modules);
            }
            [Word("from"), rest @ ..] => found.extend(modules_of_from(rest, file, &search_path)),
            _ => {}
        }
    }
    found
}

/// The folders in which the file's absolute names may start, nearest first.
fn search_path(root: &Path, file: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for dir in folders_above(file, root) {
        // A package's own folder is left out, or its modules would shadow the standard library's.
        let is_package = dir != root && dir.join("__init__.py").is_file();
        if !is_package {
            folders.push(dir.to_owned());
            folders.push(dir.join("src"));
        }
    }
    folders
}

/// Splits the tokens at each line end, `;` and `:` that is not inside brackets.
fn statements<'a>(tokens: &'a [Token<'a>]) -> impl Iterator<Item = &'a [Token<'a>]> {
    let mut depth = 0_usize;
    tokens.split(move |token| {
        match token {
            Mark('(') => depth += 1,
            Mark(')') => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(token, Mark('\n' | ';' | ':'))
    })
}

/// The files that a `from … import …` statement names, given its tokens after `from`.
fn modules_of_from(tokens: &[Token], file: &Path, search_path: &[PathBuf]) -> Vec<PathBuf> {
    let Some(keyword) = tokens.iter().position(|token| *token == Word("import")) else {
        return Vec::new();
    };
    let module = dotted_name(&tokens[..keyword]);

    // Each leading dot goes one folder up from the file.
    let dots = tokens
        .iter()
        .take_while(|token| **token == Mark('.'))
        .count();
    let places: Vec<_> = if dots == 0 {
        search_path.iter().map(|dir| dir.join(&module)).collect()
    } else if let Some(dir) = file.ancestors().nth(dots) {
        vec![dir.join(&module)]
    } else {
        return Vec::new();
    };

    // Each name is a module of the package, or something in the module itself.
    let file_of = |name: PathBuf| {
        places
            .iter()
            .find_map(|place| module_at(&place.join(&name)).or_else(|| module_at(place)))
    };
    listed_names(&tokens[keyword + 1..])
        .filter_map(file_of)
        .collect()
}

/// The names in a list such as `a.b as c, d`, as paths.
fn listed_names(list: &[Token]) -> impl Iterator<Item = PathBuf> {
    list.split(|token| *token == Mark(',')).map(dotted_name)
}

/// The dotted name that the tokens open with, as a path.
fn dotted_name(tokens: &[Token]) -> PathBuf {
    let name = tokens
        .iter()
        .skip_while(|token| matches!(token, Mark('\n' | '(')));

    let mut path = PathBuf::new();
    for token in name {
        match token {
            Word("as") => break,
            Word(word) => path.push(word),
            Mark('.') => {}
            _ => break,
        }
    }
    path
}

fn find_module(search_path: &[PathBuf], name: &Path) -> Option<PathBuf> {
    search_path
        .iter()
        .find_map(|dir| module_at(&dir.join(name)))
}

fn module_at(place: &Path) -> Option<PathBuf> {
    let candidates = [
        place.with_extension("py"),
        place.join("__init__.py"),
        place.with_extension("pyi"),
    ];
    candidates.into_iter().find(|path| path.is_file())
}
