//! `import` and `from … import` in Python.

use std::path::{Path, PathBuf};

use super::files::folders_above;
use super::tokens::Token::{self, Mark, Word};
use super::tokens::{Syntax, tokens};

/// The dotted name that the tokens open with, as a path.
fn dotted(tokens: &[Token]) -> PathBuf {
    let name = tokens
        .iter()
        .skip_while(|token| matches!(token, Mark('\n' | '(')))
        .take_while(|token| matches!(token, Word(_) | Mark('.')) && **token != Word("as"));
    name.filter_map(|token| {
        if let Word(word) = token {
            Some(*word)
        } else {
            None
        }
    })
    .collect()
}

fn module_at(place: &Path) -> Option<PathBuf> {
    [
        place.with_extension("py"),
        place.join("__init__.py"),
        place.with_extension("pyi"),
    ]
    .into_iter()
    .find(|path| path.is_file())
}

fn statements<'a>(tokens: &'a [Token<'a>]) -> impl Iterator<Item = &'a [Token<'a>]> {
    let mut depth = 0_usize;
    tokens.split(move |token| {
        depth = (depth + usize::from(*token == Mark('(')))
            .saturating_sub(usize::from(*token == Mark(')')));
        depth == 0 && matches!(token, Mark('\n' | ';' | ':'))
    })
}

pub fn imports(root: &Path, file: &Path, text: &str) -> Vec<PathBuf> {
    // A package's own folder is not on the search path, or its modules would shadow the standard library.
    let tops =
        folders_above(file, root).filter(|dir| *dir == root || !dir.join("__init__.py").is_file());
    let tops: Vec<_> = tops
        .flat_map(|dir| [dir.to_owned(), dir.join("src")])
        .collect();
    let (tokens, mut found) = (tokens(text, Syntax::Python), Vec::new());
    let names = |list: &[Token]| -> Vec<PathBuf> {
        list.split(|token| *token == Mark(','))
            .map(dotted)
            .collect()
    };
    for statement in statements(&tokens) {
        match statement {
            [Word("import"), list @ ..] => found.extend(
                names(list)
                    .iter()
                    .filter_map(|name| tops.iter().find_map(|top| module_at(&top.join(name)))),
            ),
            [Word("from"), rest @ ..] => {
                let Some(at) = rest.iter().position(|token| *token == Word("import")) else {
                    continue;
                };
                let (dots, module) = (
                    rest.iter().take_while(|token| **token == Mark('.')).count(),
                    dotted(&rest[..at]),
                );
                let starts = if dots == 0 {
                    tops.clone()
                } else {
                    file.ancestors()
                        .nth(dots)
                        .map(Path::to_owned)
                        .into_iter()
                        .collect()
                };
                // Each name is a module of the package, or something in the module itself.
                let place_of = |name: &PathBuf| {
                    starts.iter().find_map(|start| {
                        module_at(&start.join(&module).join(name))
                            .or_else(|| module_at(&start.join(&module)))
                    })
                };
                found.extend(names(&rest[at + 1..]).iter().filter_map(place_of));
            }
            _ => {}
        }
    }
    found
}
