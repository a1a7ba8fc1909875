//! `.handoff/config.toml`, which is optional.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use serde::Deserialize;

use crate::disk;
use crate::error::{Error, IoContext, Result};
use crate::model::index::routing::Route;
use crate::text::decode::read_document;
use crate::text::secrets;

const NAME: &str = ".handoff/config.toml";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Config {
    /// The language that agents are to write in.
    pub language: Option<String>,
    pub views: Views,
    pub resume: Resume,
    pub secrets: Secrets,
    pub sync: Sync,
    pub hooks: Hooks,
    pub roles: BTreeMap<String, Route>,
    /// More words for each part of a handoff, by the part's name.
    pub headings: BTreeMap<String, Vec<String>>,
    /// Keys that this version does not know: a slip, or a later version's.
    #[serde(skip)]
    pub unknown_keys: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default)]
pub struct Views {
    pub plan_progress: String,
    pub progress_table: String,
    pub jsonl: String,
    pub context_index_dir: String,
    pub journal_dir: String,
    /// Unset, the JSONL file is kept up if it exists.
    pub keep_jsonl: Option<bool>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default)]
pub struct Resume {
    /// How long the check against the working tree may take.
    pub check_millis: u32,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default)]
pub struct Hooks {
    pub ask_at_stop: bool,
}

impl Default for Hooks {
    fn default() -> Self {
        Self { ask_at_stop: true }
    }
}

impl Default for Resume {
    fn default() -> Self {
        Self { check_millis: 1500 }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Sync {
    /// A git remote's name, or a NATS URL.
    pub remote: Option<String>,
    pub dir: Option<String>,
    pub auto: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Secrets {
    enabled: Option<bool>,
    patterns: Vec<String>,
}

impl Secrets {
    pub fn compiled(&self) -> Result<secrets::Secrets> {
        let compile = |pattern: &String| {
            let fault = |error: regex::Error| {
                error
                    .to_string()
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
                    .to_owned()
            };
            regex::Regex::new(pattern).map_err(|error| {
                Error::refused(
                    format!("{NAME}: `{pattern}` is no valid regex: {}", fault(error)),
                    "correct it under [secrets]",
                )
            })
        };
        Ok(secrets::Secrets {
            disabled: self.enabled == Some(false),
            patterns: self.patterns.iter().map(compile).collect::<Result<_>>()?,
        })
    }
}

impl Default for Views {
    fn default() -> Self {
        Self {
            plan_progress: ".claude/plan-progress.md".to_owned(),
            progress_table: "docs/exec-plans/progress.md".to_owned(),
            jsonl: ".plan_progress.jsonl".to_owned(),
            context_index_dir: ".tmp/context-index".to_owned(),
            journal_dir: ".tmp/sessions".to_owned(),
            keep_jsonl: None,
        }
    }
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let Some(file) = disk::unless_missing(File::open(path)).doing("read", path)? else {
            return Ok(Self::default());
        };
        let text = read_document(NAME, file)?;
        let mut unknown_keys = Vec::new();
        let parsed = toml::Deserializer::parse(&text).and_then(|toml| {
            serde_ignored::deserialize(toml, |key| unknown_keys.push(key.to_string()))
        });
        let config: Self = parsed.map_err(|error| {
            let before =
                &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
            let (line, column) = (
                before.matches('\n').count() + 1,
                before
                    .rsplit('\n')
                    .next()
                    .map_or(0, |line| line.chars().count())
                    + 1,
            );
            Error::refused(
                format!(
                    "{NAME}, line {line}, column {column}: {}",
                    error.message().trim()
                ),
                "correct that line",
            )
        })?;
        Ok(Self {
            unknown_keys,
            ..config
        })
    }
}
