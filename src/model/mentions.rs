//! The roles and files that an event is about, by which it can be found.

use serde_json::{Map, Value};

use super::{FileHash, Source};
use crate::text::hint::likeliest_path;

/// A string of at least this many hex digits is taken for a hash or a salt.
const SHORTEST_HASH: usize = 32;
pub(super) const HASH_DIGITS: usize = 64;

/// The roles and files that an event is about, in the order in which its body has them.
#[derive(Debug, Default, PartialEq)]
#[must_use]
pub struct Mentions {
    pub roles: Vec<String>,
    /// Each is in the form that [`plain_path`] gives.
    pub paths: Vec<String>,
}

/// The one spelling under which a path is looked up: forward slashes, no `./` and no final slash.
pub fn plain_path(path: &str) -> String {
    path.replace('\\', "/")
        .trim_start_matches("./")
        .trim_end_matches('/')
        .to_owned()
}

impl Mentions {
    pub fn none() -> Self {
        Self::default()
    }

    pub fn role(mut self, role: &str) -> Self {
        if !is_hash(role) {
            self.roles.push(role.to_owned());
        }
        self
    }

    pub fn path(mut self, path: &str) -> Self {
        if !is_hash(path) {
            self.paths.push(plain_path(path));
        }
        self
    }

    pub fn paths<'a>(mut self, paths: impl IntoIterator<Item = &'a String>) -> Self {
        for path in paths {
            self = self.path(path);
        }
        self
    }

    pub fn files(self, files: &[FileHash]) -> Self {
        self.paths(files.iter().map(|file| &file.path))
    }

    /// Adds the path in a hint such as `src/a.rs:10 — the parser`.
    pub fn hint(self, hint: &str) -> Self {
        match likeliest_path(hint) {
            Some(path) => self.path(path),
            None => self,
        }
    }

    /// Adds the document that a record was read from.
    pub fn source(self, source: Option<&Source>) -> Self {
        self.paths(source.map(|source| &source.path))
    }

    /// Adds what JSON of no known type seems to mention, going by the names of its keys. That is
    /// all we have for what a later release or another tool wrote.
    pub fn guessed_from(self, json: &str) -> Self {
        match serde_json::from_str(json) {
            Ok(value) => self.guessed_under("", &value),
            Err(_) => self,
        }
    }

    fn guessed_under(mut self, key: &str, value: &Value) -> Self {
        match value {
            Value::String(text) => self.guessed_from_string(key, text),
            Value::Array(items) => {
                for item in items {
                    self = self.guessed_under(key, item);
                }
                self
            }
            Value::Object(members) if is_keyed_by_path(key, members) => self.paths(members.keys()),
            Value::Object(members) => {
                for (key, value) in members {
                    if !is_background(key) {
                        self = self.guessed_under(key, value);
                    }
                }
                self
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => self,
        }
    }

    /// These are the keys of the first release. A new type of event needs no entry here.
    fn guessed_from_string(self, key: &str, text: &str) -> Self {
        match key {
            "role" | "agent" => self.role(text),
            "key_files" | "key_dirs" | "artifacts" => self.hint(text),
            "path" | "paths" | "files" | "outputs" | "context_files" | "reference_files"
            | "contextFiles" | "referenceFiles" | "must_read" | "reference_only"
            | "must_not_touch" | "needs" | "touched" | "changed" | "changes" => self.path(text),
            _ => self,
        }
    }
}

/// Whether the files under this key were only there, or only allowed.
fn is_background(key: &str) -> bool {
    matches!(
        key,
        "baseline" | "writes" | "allowance" | "metadata" | "kept"
    )
}

pub fn is_hash(text: &str) -> bool {
    text.len() >= SHORTEST_HASH && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the object under `key` gives files' hashes by their paths, with null for a deleted file.
fn is_keyed_by_path(key: &str, members: &Map<String, Value>) -> bool {
    let is_content = |value: &Value| match value {
        Value::Null => true,
        Value::String(hash) => hash.len() == HASH_DIGITS,
        _ => false,
    };
    may_be_keyed_by_path(key) && members.values().all(is_content)
}

pub(super) fn may_be_keyed_by_path(key: &str) -> bool {
    matches!(key, "changes" | "files")
}
