//! A role's context, as its writer gives it and as its reader gets it.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::event::{Hash, Timestamp};
use crate::model::Source;
use crate::model::handoff::Section;
use crate::model::items::{Answer, Item};
use crate::text::names::words_joined;

/// How a role stopped.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RoleStatus {
    /// It saved part-way.
    #[default]
    InProgress,
    /// Its work is finished.
    Completed,
    /// It waits for answers.
    ClarificationNeeded,
    /// It met an error that it cannot get past.
    ImplementationError,
}

impl RoleStatus {
    pub(crate) const ALL: [Self; 4] = [
        Self::InProgress,
        Self::Completed,
        Self::ClarificationNeeded,
        Self::ImplementationError,
    ];

    /// The status's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InProgress => "in_progress",
            Self::Completed => "completed",
            Self::ClarificationNeeded => "clarification_needed",
            Self::ImplementationError => "implementation_error",
        }
    }
}

impl FromStr for RoleStatus {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let word = words_joined(text).replace('-', "_");
        serde_json::from_value(word.into()).map_err(|_| {
            Error::usage(
                format!("`{text}` is not a role's status"),
                "use completed, clarification_needed, implementation_error or in_progress",
            )
        })
    }
}

/// Whose context is meant.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Role {
    pub(crate) name: String,
    pub(crate) scope: Option<String>,
    pub(crate) feature: Option<String>,
    pub(crate) task_dir: Option<String>,
}

impl Role {
    /// A role of any name, in the feature that this session or branch works on.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// Keeps a context apart from the role's others, such as a reviewer's of the tests.
    pub fn scope(self, scope: impl Into<String>) -> Self {
        Self {
            scope: Some(scope.into()),
            ..self
        }
    }

    /// Names the feature.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        Self {
            feature: Some(feature.into()),
            ..self
        }
    }

    /// Names the feature's task folder, which is remembered. Alone, its name is the feature's.
    pub fn task_dir(self, dir: impl Into<String>) -> Self {
        Self {
            task_dir: Some(dir.into()),
            ..self
        }
    }

    pub(crate) fn asker(&self) -> String {
        asker(&self.name, self.scope.as_deref())
    }
}

/// A role with its scope, as its questions name it.
pub fn asker(role: &str, scope: Option<&str>) -> String {
    match scope {
        Some(scope) => format!("{role}:{scope}"),
        None => role.to_owned(),
    }
}

/// A context to be saved.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct NewRoleContext {
    pub(crate) status: Option<RoleStatus>,
    pub(crate) completed_steps: Vec<String>,
    pub(crate) findings: Option<Vec<String>>,
    pub(crate) assumptions: Option<Vec<String>>,
    pub(crate) questions: Vec<String>,
    /// The lines under User Answers, in a document.
    pub(crate) answers: Vec<String>,
    pub(crate) sections: Option<Vec<Section>>,
    pub(crate) source: Option<Source>,
}

fn non_blank(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items
        .into_iter()
        .map(Into::into)
        .filter(|item: &String| !item.trim().is_empty())
        .collect()
}

impl NewRoleContext {
    /// An empty context.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how the role stopped. Unset, it is in progress, or waits if it has questions.
    pub fn status(self, status: RoleStatus) -> Self {
        Self {
            status: Some(status),
            ..self
        }
    }

    /// Sets the steps to add to those that the role completed earlier.
    pub fn completed_steps(self, steps: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            completed_steps: non_blank(steps),
            ..self
        }
    }

    /// Replaces the role's findings, which are otherwise kept.
    pub fn findings(self, findings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            findings: Some(non_blank(findings)),
            ..self
        }
    }

    /// Replaces the role's assumptions, which are otherwise kept.
    pub fn assumptions(self, assumptions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            assumptions: Some(non_blank(assumptions)),
            ..self
        }
    }

    /// Sets all the questions that the role waits on.
    pub fn questions(self, questions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            questions: non_blank(questions),
            ..self
        }
    }
}

/// Where a role stopped.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RoleContext {
    /// The feature.
    pub feature: String,
    /// The role.
    pub role: String,
    /// Its scope.
    pub scope: Option<String>,
    /// False on the role's first start, when all the lists are empty.
    pub exists: bool,
    /// How it stopped.
    pub status: Option<RoleStatus>,
    /// Every step that it has completed, oldest first.
    pub completed_steps: Vec<String>,
    /// What it found out.
    pub findings: Vec<String>,
    /// What it took for granted.
    pub assumptions: Vec<String>,
    /// Its questions that have no answer yet.
    pub questions: Vec<String>,
    /// The answers that it was given, oldest first.
    pub answers: Vec<Answer>,
    /// Parts that fit no other field, in order.
    pub sections: Vec<Section>,
    /// The open questions again, with their ids.
    pub items: Vec<Item>,
    /// The task folder.
    pub task_dir: String,
    /// The view's path.
    pub path: String,
    /// The event that holds the context.
    pub hash: Option<Hash>,
    /// When it was written.
    pub timestamp: Option<Timestamp>,
    /// Who recorded it.
    pub actor: Option<String>,
}
