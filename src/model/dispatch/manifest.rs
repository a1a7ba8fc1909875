//! The manifest: all that a dispatched agent is given.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Error, Result};
use crate::limits;
use crate::model::check::split_command_line;
use crate::model::names::REDACTED;
use crate::model::string_list::StringList;
use crate::text::json;
use crate::text::names::words_joined;

const MOST_SKILLS: usize = 6;
const USUAL_BUDGET: u64 = 60_000;
const BUDGETS: [(&str, u64); 8] = [
    ("orchestrator", 80_000),
    ("frontend-specialist", 60_000),
    ("senior-fullstack", 60_000),
    ("database-specialist", 40_000),
    ("security-auditor", 50_000),
    ("bug-hunter", 40_000),
    ("test-engineer", 50_000),
    ("verification", 30_000),
];

/// The tokens that a kind of agent may read, where nothing else says.
pub fn default_budget(agent: &str) -> u64 {
    let name = words_joined(agent);
    match BUDGETS.iter().find(|(known, _)| *known == name) {
        Some((_, budget)) => *budget,
        None => USUAL_BUDGET,
    }
}

/// The files of a manifest: paths from the project's top, folders or globs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ManifestFiles {
    /// What the agent must read, and may change. Scope tokens may stand among them.
    /// Left out, they come from the toolshed, else from the context index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub must_read: Option<Vec<String>>,
    /// What it may read, and must not change.
    pub reference_only: Vec<String>,
    /// What it must not change.
    pub must_not_touch: Vec<String>,
    /// Exceptions to those two lists.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub may_write: Vec<String>,
    /// Folders in which it may read what it needs. They are no part of the reading list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub may_read: Vec<String>,
}

/// A subagent's whole world.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Manifest {
    /// The kind of agent. Left out, it is the toolshed's.
    pub agent: String,
    /// What it is to do.
    pub task: String,
    /// The entry of `.claude/data/toolsheds.json` that gives the defaults.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toolshed: Option<String>,
    /// How many tokens it may read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_budget: Option<u64>,
    /// What it may read and change.
    pub files: ManifestFiles,
    /// Scope tokens, folders and files that are added to `must_read`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context_scope: Vec<String>,
    #[doc = "The file that `failing-file-only` and `direct-imports-one-level` mean. Left out, it \
             is the first to read."]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failing_file: Option<String>,
    /// The file that `source-file-under-test` means. Left out, it is found by the test's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    /// The skills that it loads; six at most. Left out, they are the toolshed's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skills: Option<Vec<String>>,
    /// Rules that it must keep.
    pub constraints: Vec<String>,
    /// What shows that it is done, in terms that can be checked.
    #[serde(deserialize_with = "lines")]
    #[schemars(extend("type" = ["string", "array"], "items" = {"type": "string"}))]
    pub success_criteria: String,
    /// Commands, as one would type them, that `handoff check` must have passed when it returns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    /// What it is to return.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_format: Option<String>,
    /// Who checks its work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification_agent: Option<String>,
}

/// Takes one string, or a list of them as its lines.
fn lines<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(StringList::deserialize(deserializer)?.0.join("\n"))
}

impl Manifest {
    /// The JSON Schema of a manifest as it is given.
    pub fn schema() -> String {
        let mut schema = schemars::schema_for!(Self).to_value();

        // What `parse` and `check` enforce, and the types alone do not say.
        schema["required"] = serde_json::json!(["task", "success_criteria"]);
        schema["properties"]["skills"]["maxItems"] = MOST_SKILLS.into();
        schema["properties"]["$schema"] = serde_json::json!({"type": "string"});
        schema["additionalProperties"] = false.into();
        schema["$defs"]["ManifestFiles"]["additionalProperties"] = false.into();

        json::to_pretty_json(&schema) + "\n"
    }

    /// Refuses an unknown key, since a mistyped `must_not_touch` would guard nothing.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        const HINT: &str = "`handoff dispatch schema` prints what a manifest holds";
        let malformed = |error| Error::refused(format!("it is no manifest: {error}"), HINT);
        limits::check_nesting("the manifest", json::depth(text))?;

        let mut reader = serde_json::Deserializer::from_str(text);
        let mut unknown_keys = Vec::new();
        let manifest =
            serde_ignored::deserialize(&mut reader, |key| unknown_keys.push(key.to_string()))
                .map_err(malformed)?;
        reader.end().map_err(malformed)?;

        if let Some(key) = unknown_keys.iter().find(|key| *key != "$schema") {
            return Err(Error::refused(
                format!("`{key}` is not a key of a manifest"),
                HINT,
            ));
        }

        Ok(manifest)
    }

    pub(crate) fn must_read(&self) -> &[String] {
        self.files.must_read.as_deref().unwrap_or_default()
    }

    pub(crate) fn skills(&self) -> &[String] {
        self.skills.as_deref().unwrap_or_default()
    }

    /// Every path, folder and glob of its lists of files.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &String> {
        let files = &self.files;
        let lists = [
            self.must_read(),
            &files.reference_only,
            &files.must_not_touch,
            &files.may_write,
            &files.may_read,
        ];
        lists.into_iter().flatten()
    }

    /// As many of a toolshed's skills as a manifest may have.
    pub(crate) fn first_skills(mut skills: Vec<String>) -> Vec<String> {
        skills.truncate(MOST_SKILLS);
        skills
    }

    /// Each check as a program and its arguments.
    pub(crate) fn check_commands(&self) -> Result<Vec<Vec<String>>> {
        self.checks
            .iter()
            .map(|line| split_command_line(line))
            .collect()
    }

    /// The rules that need no look at the project.
    pub(crate) fn check(&self) -> Result<()> {
        require_given("agent", &self.agent)?;
        require_given("task", &self.task)?;
        require_given("success_criteria", &self.success_criteria)?;

        if self.skills().len() > MOST_SKILLS {
            return Err(Error::refused(
                format!(
                    "the manifest names {} skills, over the limit of six",
                    self.skills().len()
                ),
                "keep those that this task needs, or split the task",
            ));
        }

        self.check_commands()?;
        limits::check_name("agent", &self.agent)?;
        limits::check_document_size("the manifest", json::to_line(self).len())
    }

    pub(super) fn blank(&mut self) {
        self.task = REDACTED.to_owned();
        self.success_criteria = REDACTED.to_owned();
        self.constraints.clear();
        self.checks.clear();
        self.output_format = None;
    }
}

/// Refuses a blank value for this key of the manifest.
fn require_given(key: &str, value: &str) -> Result<()> {
    if !value.trim().is_empty() {
        return Ok(());
    }

    let words = key.replace('_', " ");
    let flag = key.replace('_', "-");
    Err(Error::refused(
        format!("the manifest has no {words}"),
        format!("give --{flag}, or `{key}` in the manifest"),
    ))
}
