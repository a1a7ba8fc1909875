//! The dependencies of a JavaScript or TypeScript file: `import`, `export … from` and `require`.

use std::path::{Path, PathBuf};

use super::tokens::Token::{Mark, Text, Word};
use super::tokens::{Syntax, tokenize};
use super::tsconfig::Aliases;

/// The extensions that a module's name may leave out, in the order in which they are tried.
const EXTENSIONS: [&str; 10] = [
    "ts", "tsx", "d.ts", "js", "jsx", "mts", "cts", "mjs", "cjs", "json",
];

pub fn dependencies(root: &Path, file: &Path, text: &str) -> Vec<PathBuf> {
    let aliases = Aliases::for_file(root, file);
    specifiers(text)
        .into_iter()
        .filter_map(|specifier| resolve(specifier, file, &aliases))
        .collect()
}

/// The names of the modules that the text asks for, as written.
fn specifiers(text: &str) -> Vec<&str> {
    let tokens = tokenize(text, Syntax::Backticks);

    let mut specifiers = Vec::new();
    for at in 0..tokens.len() {
        match tokens[at..] {
            [Word("from" | "import"), Text(name), ..]
            | [Word("import" | "require"), Mark('('), Text(name), ..] => specifiers.push(name),
            _ => {}
        }
    }
    specifiers
}

fn resolve(specifier: &str, file: &Path, aliases: &Aliases) -> Option<PathBuf> {
    // Bundlers take options after a question mark, as in `./logo.svg?raw`.
    let name = specifier.split('?').next()?;
    if name.starts_with('.') {
        return module_at(&file.parent()?.join(name));
    }

    aliases
        .places(name)
        .iter()
        .find_map(|place| module_at(place))
}

fn module_at(place: &Path) -> Option<PathBuf> {
    let name = place.to_str()?;
    if place.is_file() {
        return Some(place.to_owned());
    }

    // TypeScript names `a.ts` as `a.js`, which is what it compiles to.
    let uncompiled = name
        .trim_end_matches(".js")
        .trim_end_matches(".jsx")
        .trim_end_matches(".mjs")
        .trim_end_matches(".cjs");
    let index = format!("{name}/index");

    for stem in [name, uncompiled, &index] {
        for extension in EXTENSIONS {
            let path = PathBuf::from(format!("{stem}.{extension}"));
            if path.is_file() {
                return Some(path);
            }
        }
    }
    None
}
