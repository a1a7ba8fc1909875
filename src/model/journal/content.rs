//! What a journal holds. The JSON keys are those of the session contexts that it replaces.

use std::str::FromStr;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use crate::error::{Error, Result};
use crate::limits;
use crate::model::handoff::Section;
use crate::text::json;
use crate::text::names::words_joined;

/// How a journal's work stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum JournalStatus {
    /// There is more to do.
    #[default]
    InProgress,
    /// Every exit criterion is met.
    Completed,
    /// The work cannot go on as things are.
    Blocked,
}

impl JournalStatus {
    /// The status's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InProgress => "in_progress",
            Self::Completed => "completed",
            Self::Blocked => "blocked",
        }
    }
}

impl FromStr for JournalStatus {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let word = words_joined(text).replace('-', "_");
        serde_json::from_value(word.into()).map_err(|_| {
            Error::usage(
                format!("`{text}` is not a journal's status"),
                "use in_progress, completed or blocked",
            )
        })
    }
}

/// Declares a struct whose every field may be left out, and is then left out of its JSON.
macro_rules! optional_fields {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, rename_all = "camelCase")]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$about])* #[serde(skip_serializing_if = "is_unset")] pub $field: $kind,)*
        }
    };
}

fn is_unset<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

optional_fields! {
    /// Where the work sits in the system.
    Architecture {
        /// Its bounded context.
        bounded_context: Option<String>,
        /// Its module.
        module: Option<String>,
        /// Its vertical slice.
        vertical_slice: Option<String>,
    }
}

optional_fields! {
    /// How the work ranks.
    Priorities {
        /// Its RICE score.
        rice_score: Option<Number>,
        /// Its WSJF score.
        wsjf_score: Option<Number>,
        /// The release that it is for.
        release_slice: Option<String>,
    }
}

optional_fields! {
    /// An interface that the work defines or relies on.
    Contract {
        /// What sort it is, such as `api`.
        #[serde(rename = "type")]
        kind: String,
        /// Its name; a later contract of the same name and sort replaces it.
        name: String,
        /// Its file.
        path: Option<String>,
        /// How settled it is.
        status: String,
    }
}

optional_fields! {
    /// An architectural decision record.
    Adr {
        /// Its id; a later record of the same id replaces it.
        id: String,
        /// Its title.
        title: Option<String>,
        /// Its file.
        path: Option<String>,
    }
}

optional_fields! {
    /// Changes to a journal. Lists are added to, and single values replaced.
    JournalUpdate {
        /// How the work stands.
        status: Option<JournalStatus>,
        /// The stage that the work is in.
        current_stage: Option<String>,
        /// Standards and guides to load.
        context_files: Vec<String>,
        /// Existing code to look at.
        reference_files: Vec<String>,
        /// What must be true at the end.
        exit_criteria: Vec<String>,
        /// Where the work sits in the system.
        architecture: Architecture,
        /// User stories.
        stories: Vec<String>,
        /// How the work ranks.
        priorities: Priorities,
        /// Interfaces.
        contracts: Vec<Contract>,
        /// Decision records.
        adrs: Vec<Adr>,
        /// Files that were created.
        files: Vec<String>,
    }
}

impl FromStr for JournalUpdate {
    type Err = Error;

    /// Reads JSON, and refuses a key that would be ignored.
    fn from_str(text: &str) -> Result<Self> {
        const HINT: &str = "give an object with any of status, currentStage, contextFiles, \
                            referenceFiles, exitCriteria, architecture, stories, priorities, \
                            contracts, adrs and files";
        let refuse = |fault: String| Error::refused(format!("the journal's JSON {fault}"), HINT);

        limits::check_nesting("the JSON", json::depth(text))?;
        let object: Map<_, _> = serde_json::from_str(text)
            .map_err(|error| refuse(format!("is no valid object: {error}")))?;

        let mut unknown_key = None;
        let update = serde_ignored::deserialize(Value::Object(object), |key| {
            unknown_key = Some(key.to_string());
        });
        let update = update.map_err(|error| refuse(format!("has a wrong value: {error}")))?;
        if let Some(key) = unknown_key {
            return Err(refuse(format!("has the unknown key `{key}`")));
        }
        Ok(update)
    }
}

/// The stages of a journal. They are notes, and pass no gate.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JournalProgress {
    /// The stage that the work is in.
    pub current_stage: String,
    /// The stages that are complete, in order.
    pub completed_stages: Vec<String>,
    pub(super) outputs: IndexMap<String, Vec<String>>,
}

impl JournalProgress {
    /// What a completed stage produced.
    pub fn outputs(&self, stage: &str) -> &[String] {
        self.outputs.get(stage).map_or(&[], Vec::as_slice)
    }
}

/// One of a feature's standing decisions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Decision {
    /// When it was made.
    pub timestamp: String,
    /// What was decided.
    pub decision: String,
    /// Why; may be empty.
    pub rationale: String,
    /// The id that `forget` takes.
    pub id: String,
}

/// A narrative of a feature's work, for people.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Journal {
    /// Its id: the feature and the time.
    #[serde(rename = "sessionId")]
    pub id: String,
    /// The feature.
    pub feature: String,
    /// When it was made, to the millisecond.
    pub created: String,
    /// How the work stands.
    pub status: JournalStatus,
    /// What was asked for.
    pub request: String,
    /// Standards and guides to load.
    pub context_files: Vec<String>,
    /// Existing code to look at.
    pub reference_files: Vec<String>,
    /// Where the work sits in the system.
    #[serde(skip_serializing_if = "is_unset")]
    pub architecture: Architecture,
    /// User stories.
    #[serde(skip_serializing_if = "is_unset")]
    pub stories: Vec<String>,
    /// How the work ranks.
    #[serde(skip_serializing_if = "is_unset")]
    pub priorities: Priorities,
    /// Interfaces.
    #[serde(skip_serializing_if = "is_unset")]
    pub contracts: Vec<Contract>,
    /// Decision records.
    #[serde(skip_serializing_if = "is_unset")]
    pub adrs: Vec<Adr>,
    /// Its stages.
    pub progress: JournalProgress,
    /// The feature's standing decisions, whether a journal or a handoff recorded them.
    pub decisions: Vec<Decision>,
    /// Files that were created.
    pub files: Vec<String>,
    /// What must be true at the end.
    pub exit_criteria: Vec<String>,
    /// Parts of an imported journal that fit no other field.
    #[serde(skip_serializing_if = "is_unset")]
    pub sections: Vec<Section>,
}

/// A journal in figures.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JournalSummary {
    /// The journal's id.
    #[serde(rename = "sessionId")]
    pub id: String,
    /// The feature.
    pub feature: String,
    /// How the work stands.
    pub status: JournalStatus,
    /// The stage that it is in.
    pub current_stage: String,
    /// How many stages are complete.
    pub completed_stages: usize,
    /// How many decisions stand.
    pub total_decisions: usize,
    /// How many files were created.
    pub files_created: usize,
    /// All the exit criteria once the journal is completed, and none before.
    pub exit_criteria_met: usize,
    /// How many exit criteria there are.
    pub exit_criteria_total: usize,
}

impl Journal {
    /// The journal in figures.
    pub fn summary(&self) -> JournalSummary {
        let exit_criteria_met = match self.status {
            JournalStatus::Completed => self.exit_criteria.len(),
            JournalStatus::InProgress | JournalStatus::Blocked => 0,
        };

        JournalSummary {
            id: self.id.clone(),
            feature: self.feature.clone(),
            status: self.status,
            current_stage: self.progress.current_stage.clone(),
            completed_stages: self.progress.completed_stages.len(),
            total_decisions: self.decisions.len(),
            files_created: self.files.len(),
            exit_criteria_met,
            exit_criteria_total: self.exit_criteria.len(),
        }
    }
}
