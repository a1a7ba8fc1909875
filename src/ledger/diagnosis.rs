//! Looking after a project's use of the ledger: its health and its instructions.

use serde::Serialize;

use super::Ledger;
use crate::error::{Error, Result};
use crate::model::workflow;
use crate::project::git;
use crate::template::Template;

/// Something that is wrong with how a project is set up.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub message: String,
    /// What puts it right.
    pub fix: String,
}

impl Finding {
    /// A finding.
    pub fn new(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            fix: fix.into(),
        }
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        Self::new(error.cause(), error.hint())
    }
}

impl Ledger {
    /// The protocol, for an agent whose host has no hooks. With a role it says what that role does.
    pub fn instructions(&self, role: Option<&str>) -> Result<String> {
        let word = role.map(|role| crate::text::shell_word(role).into_owned());
        self.templates().render(
            Template::INSTRUCTIONS,
            &serde_json::json!({"role": role, "role_word": word}),
        )
    }

    /// Checks the store, the config, the templates and the workflow.
    pub fn diagnose(&self) -> Vec<Finding> {
        let unknown = self.project.config.unknown_keys.iter().map(|key| {
            Error::refused(
                format!("`{key}` in .handoff/config.toml is not known"),
                "correct it, or upgrade handoff",
            )
        });
        let damage = self
            .verify()
            .and_then(|report| match report.problems.first() {
                Some(first) => Err(Error::damaged(format!(
                    "the ledger is damaged at {}:{}",
                    first.file, first.line
                ))),
                None => Ok(()),
            });
        let lock = self
            .store
            .exists()
            .then(|| self.store.write_within(self.lock_wait).err())
            .flatten();
        let views = self.project.view_places().into_iter().filter_map(|place| {
            self.project
                .view_path(&format!("{place}/x"))
                .err()
                .filter(|_| !self.project.root.join(place).is_file())
        });
        let faults = unknown
            .chain(damage.err())
            .chain(lock)
            .chain(self.templates().faults())
            .chain(views)
            .chain(self.project.workflow().err());
        faults.map(Into::into).collect()
    }

    /// Patterns for `.gitignore` that cover the views which git does not track. Outside git there are none.
    pub fn untracked_views(&self) -> Vec<String> {
        let places = self
            .project
            .view_places()
            .into_iter()
            .filter(|place| place != "." && !workflow::VIEWS.contains(&place.as_str()));
        let patterns = places.map(|place| (format!("/{place}"), place)).chain([(
            "**/.context/*-context*.md".to_owned(),
            "*.context/*-context*.md".to_owned(),
        )]);
        let is_untracked = |pathspec: &str| {
            git::read(&self.project.root, &["ls-files", "--", pathspec])
                .is_ok_and(|tracked| tracked.is_empty())
        };
        patterns
            .filter(|(_, pathspec)| self.project.repository.is_some() && is_untracked(pathspec))
            .map(|(pattern, _)| pattern)
            .collect()
    }
}
