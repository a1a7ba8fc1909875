//! The aliases that `tsconfig.json` gives to a project's folders.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::files::{folders_above, read_source};
use super::tokens::Token::{Mark, Text, Word};
use super::tokens::{Syntax, tokenize};

const CONFIG_NAMES: [&str; 2] = ["tsconfig.json", "jsconfig.json"];
/// How far `extends` and `references` are followed, and how many of them from one file.
const CONFIG_DEPTH: usize = 4;
const LINKED_CONFIGS: usize = 8;

#[derive(Default)]
pub struct Aliases {
    base_url: Option<PathBuf>,
    paths: Option<PathsTable>,
}

/// `compilerOptions.paths`, and the folder of the file that holds it.
struct PathsTable {
    targets_by_alias: Map<String, Value>,
    dir: PathBuf,
}

/// An alias that fits a module's name.
struct AliasMatch<'a> {
    /// Of several aliases that fit, the one with the greatest wins.
    specificity: usize,
    /// The part of the name that the alias's `*` stands for.
    wildcard: &'a str,
    targets: &'a Value,
}

impl Aliases {
    /// The aliases of the nearest configuration above a source file.
    pub fn for_file(root: &Path, file: &Path) -> Self {
        let nearest = folders_above(file, root)
            .flat_map(|dir| CONFIG_NAMES.map(|name| dir.join(name)))
            .find(|config| config.is_file());

        let mut aliases = Self::default();
        if let Some(config) = nearest {
            aliases.fill_from(root, &config, CONFIG_DEPTH);
        }
        aliases
    }

    /// Fills in what no nearer file has set.
    fn fill_from(&mut self, root: &Path, file: &Path, depth_left: usize) {
        let Some(config) = read_config(root, file) else {
            return;
        };
        let Some(dir) = file.parent() else {
            return;
        };

        let options = &config["compilerOptions"];
        if self.base_url.is_none()
            && let Some(base_url) = options["baseUrl"].as_str()
        {
            self.base_url = Some(dir.join(base_url));
        }
        if self.paths.is_none()
            && let Some(paths) = options["paths"].as_object()
        {
            self.paths = Some(PathsTable {
                targets_by_alias: paths.clone(),
                dir: dir.to_owned(),
            });
        }

        if depth_left == 0 {
            return;
        }
        for name in linked_configs(&config).into_iter().take(LINKED_CONFIGS) {
            let stem = name.strip_suffix(".json").unwrap_or(name);
            self.fill_from(root, &dir.join(format!("{stem}.json")), depth_left - 1);
        }
    }

    /// Where a module of this name may be, in the order in which the compiler looks.
    pub fn places(&self, name: &str) -> Vec<PathBuf> {
        let mut places = Vec::new();

        if let Some(paths) = &self.paths
            && let Some(alias) = paths.best_match(name)
            && let Some(targets) = alias.targets.as_array()
        {
            let base = self.base_url.as_ref().unwrap_or(&paths.dir);
            for target in targets.iter().filter_map(Value::as_str) {
                places.push(base.join(target.replace('*', alias.wildcard)));
            }
        }

        if let Some(base_url) = &self.base_url {
            places.push(base_url.join(name));
        }
        places
    }
}

impl PathsTable {
    fn best_match<'a>(&'a self, name: &'a str) -> Option<AliasMatch<'a>> {
        self.targets_by_alias
            .iter()
            .filter_map(|(alias, targets)| match_alias(alias, targets, name))
            .max_by_key(|alias| alias.specificity)
    }
}

fn match_alias<'a>(alias: &str, targets: &'a Value, name: &'a str) -> Option<AliasMatch<'a>> {
    match alias.split_once('*') {
        Some((prefix, suffix)) => Some(AliasMatch {
            specificity: prefix.len(),
            wildcard: name.strip_prefix(prefix)?.strip_suffix(suffix)?,
            targets,
        }),
        None if alias == name => Some(AliasMatch {
            specificity: usize::MAX,
            wildcard: "",
            targets,
        }),
        None => None,
    }
}

/// The configurations that this one extends or refers to, the one whose settings win first.
fn linked_configs(config: &Value) -> Vec<&str> {
    let mut names: Vec<_> = match &config["extends"] {
        Value::Array(extended) => extended.iter().rev().collect(),
        extended => vec![extended],
    };
    if let Some(references) = config["references"].as_array() {
        names.extend(references.iter().map(|reference| &reference["path"]));
    }
    names.into_iter().filter_map(Value::as_str).collect()
}

/// Reads a configuration, unless it lies outside the project.
fn read_config(root: &Path, file: &Path) -> Option<Value> {
    let real = dunce::canonicalize(file).ok()?;
    if !real.starts_with(root) {
        return None;
    }
    parse_loose_json(&read_source(&real)?)
}

/// Parses JSON that may hold comments and trailing commas.
fn parse_loose_json(text: &str) -> Option<Value> {
    let tokens = tokenize(text, Syntax::Backticks);

    let mut strict = String::with_capacity(text.len());
    for at in 0..tokens.len() {
        match tokens[at..] {
            [Mark(','), Mark('}' | ']'), ..] | [] => {}
            [Mark(mark), ..] => strict.push(mark),
            [Word(word), ..] => strict.push_str(word),
            [Text(text), ..] => strict.extend(["\"", text, "\""]),
        }
    }
    serde_json::from_str(&strict).ok()
}
