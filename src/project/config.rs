//! `.handoff/config.toml`, which is optional.

use std::collections::BTreeMap;
use std::path::Path;

use regex::Regex;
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
    pub record: Record,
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
    /// Where this is not set, the JSONL file is kept up if it exists.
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
    pub ask_at_stop: AskAtStop,
    /// Whether what is seen of each session is kept.
    pub trails: bool,
}

/// When an agent that stops is asked for a handoff.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum AskAtStop {
    Never,
    AfterAStretch,
    /// After each turn that changed something.
    Always,
}

impl TryFrom<toml::Value> for AskAtStop {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match (value.as_bool(), value.as_str()) {
            (Some(false), _) => Ok(Self::Never),
            (Some(true), _) => Ok(Self::AfterAStretch),
            (_, Some("always")) => Ok(Self::Always),
            _ => Err("ask_at_stop must be true, false or \"always\""),
        }
    }
}

/// What events say of who recorded them, besides the declared actor.
#[derive(Debug, Clone, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Git's name for the user.
    pub user: bool,
    /// The agent host.
    pub host: bool,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            user: true,
            host: true,
        }
    }
}

impl Default for Hooks {
    fn default() -> Self {
        Self {
            ask_at_stop: AskAtStop::AfterAStretch,
            trails: true,
        }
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
    /// The masking that these settings ask for.
    pub fn compiled(&self) -> Result<secrets::Secrets> {
        let patterns = self.patterns.iter().map(|pattern| compile(pattern));
        Ok(secrets::Secrets {
            disabled: self.enabled == Some(false),
            patterns: patterns.collect::<Result<_>>()?,
        })
    }
}

fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| {
        // The message draws the pattern with a caret under it, and only its last line says why.
        let message = error.to_string();
        let last_line = message.lines().last().unwrap_or_default();
        let fault = last_line.trim_start_matches("error: ");

        Error::refused(
            format!("{NAME}: `{pattern}` is no valid regex: {fault}"),
            "correct it under [secrets]",
        )
    })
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
    /// Reads the file, or gives the defaults if there is none.
    pub fn load(path: &Path) -> Result<Self> {
        let Some(file) = disk::unless_missing(disk::open_regular(path)).doing("read", path)? else {
            return Ok(Self::default());
        };

        let text = read_document(NAME, file)?;
        Self::parse(&text).map_err(|error| syntax_error(&text, &error))
    }

    fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let toml = toml::Deserializer::parse(text)?;

        let mut unknown_keys = Vec::new();
        let mut config: Self =
            serde_ignored::deserialize(toml, |key| unknown_keys.push(key.to_string()))?;
        config.unknown_keys = unknown_keys;
        Ok(config)
    }
}

fn syntax_error(text: &str, error: &toml::de::Error) -> Error {
    let offset = error.span().map_or(0, |span| span.start);
    let before = &text[..text.floor_char_boundary(offset)];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;

    let fault = error.message().trim();
    Error::refused(
        format!("{NAME}, line {line}, column {column}: {fault}"),
        "correct that line",
    )
}
