//! The roles and files that an event's body mentions, found by key, so that types we do not know are covered too.

use serde_json::Value;

use crate::text::hint::likeliest_path;

const PATHS: [&str; 15] = [
    "path",
    "paths",
    "files",
    "outputs",
    "context_files",
    "reference_files",
    "contextFiles",
    "referenceFiles",
    "must_read",
    "reference_only",
    "must_not_touch",
    "needs",
    "touched",
    "changed",
    "changes",
];
const HINTS: [&str; 3] = ["key_files", "key_dirs", "artifacts"];
/// What these list was only there, or only allowed.
const BACKGROUND: [&str; 5] = ["baseline", "writes", "allowance", "metadata", "kept"];

#[derive(Default)]
pub struct Mentions {
    pub roles: Vec<String>,
    pub paths: Vec<String>,
    /// Every string that is no hash.
    pub words: String,
}

pub fn plain_path(path: &str) -> String {
    path.replace('\\', "/")
        .trim_start_matches("./")
        .trim_end_matches('/')
        .to_owned()
}

impl Mentions {
    pub fn of(body: Option<&str>) -> Self {
        let mut mentions = Self::default();
        body.and_then(|body| serde_json::from_str(body).ok())
            .iter()
            .for_each(|body| mentions.gather("", body, true));
        mentions
    }

    fn gather(&mut self, key: &str, value: &Value, counts: bool) {
        match value {
            Value::String(text)
                if text.len() >= 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) => {}
            Value::String(text) => {
                self.words.extend([text, "\n"]);
                match key {
                    _ if !counts => {}
                    "role" | "agent" => self.roles.push(text.clone()),
                    _ if PATHS.contains(&key) => self.paths.push(plain_path(text)),
                    _ if HINTS.contains(&key) => {
                        self.paths.extend(likeliest_path(text).map(plain_path))
                    }
                    _ => {}
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.gather(key, item, counts)),
            Value::Object(members)
                if ["changes", "files"].contains(&key)
                    && members.values().all(|hash| {
                        hash.is_null() || hash.as_str().is_some_and(|hash| hash.len() == 64)
                    }) =>
            {
                members
                    .keys()
                    .for_each(|path| self.gather("path", &path.as_str().into(), counts));
            }
            Value::Object(members) => members
                .iter()
                .filter(|(key, _)| *key != "baseline")
                .for_each(|(key, value)| {
                    self.gather(key, value, counts && !BACKGROUND.contains(&key.as_str()))
                }),
            _ => {}
        }
    }
}
