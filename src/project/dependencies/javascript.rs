//! `import`, `export … from` and `require` in JavaScript and TypeScript, with tsconfig's `paths`.

use std::path::{Path, PathBuf};

use super::files::folders_above;
use super::tokens::Token::{Mark, Text, Word};
use super::tokens::{Syntax, tokens};
use super::tsconfig::{Aliases, CONFIG_DEPTH};

const EXTENSIONS: [&str; 10] = [
    "ts", "tsx", "d.ts", "js", "jsx", "mts", "cts", "mjs", "cjs", "json",
];

pub fn imports(root: &Path, file: &Path, text: &str) -> Vec<PathBuf> {
    let mut aliases = Aliases::default();
    let configs = folders_above(file, root)
        .flat_map(|dir| ["tsconfig.json", "jsconfig.json"].map(|name| dir.join(name)));
    configs
        .filter(|config| config.is_file())
        .take(1)
        .for_each(|config| aliases.take_in(root, &config, CONFIG_DEPTH));
    let tokens = tokens(text, Syntax::Backticks);
    let specifiers = (0..tokens.len()).filter_map(|at| match tokens[at..] {
        [Word("from" | "import"), Text(name), ..]
        | [Word("import" | "require"), Mark('('), Text(name), ..] => Some(name),
        _ => None,
    });
    let found = specifiers.filter_map(|name| {
        let name = name.split('?').next()?;
        let places = if name.starts_with('.') {
            vec![file.parent()?.join(name)]
        } else {
            aliases.places(name)
        };
        places.iter().find_map(|place| module_at(place))
    });
    found.collect()
}

fn module_at(place: &Path) -> Option<PathBuf> {
    let name = place.to_str()?;
    // TypeScript imports a.ts as a.js.
    let stems = [
        name,
        name.trim_end_matches(".js")
            .trim_end_matches(".jsx")
            .trim_end_matches(".mjs")
            .trim_end_matches(".cjs"),
        &format!("{name}/index"),
    ];
    let named = stems
        .iter()
        .flat_map(|stem| EXTENSIONS.map(|extension| PathBuf::from(format!("{stem}.{extension}"))));
    std::iter::once(place.to_owned())
        .chain(named)
        .find(|path| path.is_file())
}
