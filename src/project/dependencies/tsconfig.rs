//! The aliases that `tsconfig.json` gives to a project's folders.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::read;
use super::tokens::Token::{Mark, Text, Word};
use super::tokens::{Syntax, tokens};

/// How far `extends` and `references` are followed.
pub const CONFIG_DEPTH: usize = 4;

/// JSON that may hold comments and trailing commas.
fn loose_json(text: &str) -> Option<Value> {
    let tokens = tokens(text, Syntax::Backticks);
    let strict = (0..tokens.len()).map(|at| match tokens[at..] {
        [Mark(','), Mark('}' | ']'), ..] | [] => String::new(),
        [Mark(mark), ..] => mark.to_string(),
        [Word(word), ..] => word.to_owned(),
        [Text(text), ..] => format!("\"{text}\""),
    });
    serde_json::from_str(&strict.collect::<String>()).ok()
}

#[derive(Default)]
pub struct Aliases {
    base_url: Option<PathBuf>,
    /// The table, and the folder of the file that holds it.
    paths: Option<(serde_json::Map<String, Value>, PathBuf)>,
}

impl Aliases {
    /// Fills in what no nearer file has set.
    pub fn take_in(&mut self, root: &Path, file: &Path, depth: usize) {
        let inside = file
            .canonicalize()
            .ok()
            .filter(|file| file.starts_with(root));
        let (Some(config), Some(dir)) = (
            inside.and_then(|file| loose_json(&read(&file)?)),
            file.parent(),
        ) else {
            return;
        };
        let options = &config["compilerOptions"];
        self.base_url = self
            .base_url
            .take()
            .or_else(|| Some(dir.join(options["baseUrl"].as_str()?)));
        self.paths = self
            .paths
            .take()
            .or_else(|| Some((options["paths"].as_object()?.clone(), dir.to_owned())));
        let extended = config["extends"]
            .as_array()
            .map_or(std::slice::from_ref(&config["extends"]), Vec::as_slice)
            .iter()
            .rev();
        let referenced = config["references"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|reference| &reference["path"]);
        for name in extended
            .chain(referenced)
            .filter_map(Value::as_str)
            .take(if depth > 0 { 8 } else { 0 })
        {
            self.take_in(
                root,
                &dir.join(if name.ends_with(".json") {
                    name.to_owned()
                } else {
                    format!("{name}.json")
                }),
                depth - 1,
            );
        }
    }

    pub fn places(&self, name: &str) -> Vec<PathBuf> {
        let aliased = self.paths.iter().flat_map(|(table, dir)| {
            let matches = table
                .iter()
                .filter_map(|(alias, targets)| match alias.split_once('*') {
                    Some((start, end)) => Some((
                        start.len(),
                        name.strip_prefix(start)?.strip_suffix(end)?,
                        targets,
                    )),
                    None => (alias == name).then_some((usize::MAX, "", targets)),
                });
            matches
                .max_by_key(|(length, ..)| *length)
                .into_iter()
                .flat_map(move |(_, rest, targets)| {
                    let targets = targets
                        .as_array()
                        .into_iter()
                        .flatten()
                        .filter_map(Value::as_str);
                    targets.map(move |target| {
                        self.base_url
                            .as_ref()
                            .unwrap_or(dir)
                            .join(target.replace('*', rest))
                    })
                })
        });
        aliased
            .chain(self.base_url.iter().map(|base| base.join(name)))
            .collect()
    }
}
