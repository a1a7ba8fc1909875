//! Looking after a project's use of the ledger: its health and its instructions.

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::json;

use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::model::workflow;
use crate::project::git;
use crate::query::finding::{Finding, spare_is_missing};
use crate::store::Layout;
use crate::template::Template;
use crate::text::shell_word;

impl Ledger {
    /// The protocol, for an agent whose host has no hooks. With a role it says what that role does.
    pub fn instructions(&self, role: Option<&str>) -> Result<String> {
        let variables = json!({"role": role, "role_word": role.map(shell_word)});
        self.templates().render(Template::INSTRUCTIONS, &variables)
    }

    /// The folder in which what is seen of sessions is kept; none if that is turned off.
    pub fn trails_dir(&self) -> Option<PathBuf> {
        let is_kept = self.project.config.hooks.trails;
        is_kept.then(|| Layout::new(self.store.home().to_owned()).trails_dir())
    }

    /// The keys of the config that this version has no use for.
    pub(in crate::ledger) fn unknown_config_keys(&self) -> Vec<String> {
        let mut keys = self.project.config.unknown_keys.clone();
        for name in self.meanings.unknown_names() {
            keys.push(format!("headings.{name}"));
        }
        keys
    }

    /// Checks the store, the config, the templates and the workflow.
    pub fn diagnose(&self) -> Vec<Finding> {
        let mut faults = Vec::new();
        for key in self.unknown_config_keys() {
            let cause = format!("`{key}` in .handoff/config.toml is not known");
            faults.push(Error::refused(cause, "correct it, or upgrade handoff"));
        }

        faults.extend(self.require_undamaged().err());
        if self.store.exists() {
            faults.extend(self.store.write().err());
        }
        faults.extend(self.templates().faults());
        faults.extend(self.unwritable_view_places());
        faults.extend(self.project.workflow().err());

        let mut findings: Vec<_> = faults.into_iter().map(Finding::from).collect();
        if self.store.lacks_its_spare().unwrap_or(false) {
            findings.push(spare_is_missing());
        }
        findings.extend(self.unknown_transcripts());
        findings
    }

    /// The hosts whose latest transcript could not be understood.
    fn unknown_transcripts(&self) -> Vec<Finding> {
        let Some(trails) = self.trails() else {
            return Vec::new();
        };
        let latest = trails.latest();

        let mut hosts = HashSet::new();
        let mut findings = Vec::new();
        for trail in latest.iter().filter(|trail| trail.bookmark.offset > 0) {
            let is_the_hosts_latest = hosts.insert(&trail.host);
            if is_the_hosts_latest && trail.has_an_unknown_transcript() {
                findings.push(Finding::new(
                    format!(
                        "the latest transcript of {} is in a format that this version cannot read, \
                         so its sessions are recovered from hooks alone",
                        trail.host
                    ),
                    "upgrade handoff",
                ));
            }
        }
        findings
    }

    fn require_undamaged(&self) -> Result<()> {
        let report = self.verify()?;
        let Some(first) = report.problems.first() else {
            return Ok(());
        };

        let cause = format!("the ledger is damaged at {}:{}", first.file, first.line);
        Err(Error::damaged(cause))
    }

    /// An error for each of the views' folders in which no view may be written.
    fn unwritable_view_places(&self) -> Vec<Error> {
        let project = &self.project;
        let mut faults = Vec::new();

        for place in project.view_places() {
            if project.root.join(&place).is_file() {
                continue;
            }
            // Any name will do, as only the way to the folder is in question.
            if let Err(error) = project.view_path(&format!("{place}/x")) {
                faults.push(error);
            }
        }
        faults
    }

    /// Patterns for `.gitignore` that cover the views which git does not track. Outside git there
    /// are none.
    pub fn untracked_views(&self) -> Vec<String> {
        let mut patterns = Vec::new();
        if self.project.repository.is_none() {
            return patterns;
        }

        for place in self.project.view_places() {
            let is_meant_for_git = workflow::VIEWS.contains(&place.as_str());
            if place != "." && !is_meant_for_git && self.is_untracked(&place) {
                patterns.push(format!("/{place}"));
            }
        }
        if self.is_untracked("*.context/*-context*.md") {
            patterns.push("**/.context/*-context*.md".to_owned());
        }
        patterns
    }

    fn is_untracked(&self, pathspec: &str) -> bool {
        let tracked = git::read(&self.project.root, &["ls-files", "--", pathspec]);
        tracked.is_ok_and(|tracked| tracked.is_empty())
    }
}
