//! What the parts of one check share: the project, the handoff and the deadline.

use std::time::Instant;

use crate::model::handoff::RecordedHandoff;
use crate::project::Project;
use crate::project::git::{self, is_object_id};

#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub project: &'a Project,
    pub handoff: &'a RecordedHandoff,
    pub deadline: Instant,
}

impl<'a> Check<'a> {
    /// A check with the time that the project's configuration gives it.
    pub fn new(project: &'a Project, handoff: &'a RecordedHandoff) -> Self {
        Self {
            project,
            handoff,
            deadline: project.check_deadline(),
        }
    }

    /// The same check with half of the time that is left, so that a slow step leaves some for those
    /// after it.
    pub fn with_half_the_time(&self) -> Self {
        let now = Instant::now();
        Self {
            deadline: now + self.deadline.saturating_duration_since(now) / 2,
            ..*self
        }
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// The output of a git command, if the project is in a repository and git answers in time.
    pub fn git(&self, arguments: &[&str]) -> Option<String> {
        self.project.repository.as_ref()?;
        git::read_until(&self.project.root, arguments, self.deadline)
    }

    /// The handoff's commit, unless it is something that git could take for an option.
    pub fn commit(&self) -> Option<&'a str> {
        self.handoff.commit().filter(|commit| is_object_id(commit))
    }

    /// When the handoff was written, in whole seconds since 1970, as git counts time.
    pub fn written(&self) -> i64 {
        self.handoff.time().micros() / 1_000_000
    }

    /// The newest commit that both have in their history.
    pub fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        let base = self.git(&["merge-base", one, other])?;
        Some(base.trim().to_owned())
    }

    /// Whether `commit` is `tip` or in its history; `None` if git cannot tell.
    pub fn is_ancestor(&self, commit: &str, tip: &str) -> Option<bool> {
        if tip.starts_with(commit) {
            return Some(true);
        }
        Some(self.merge_base(commit, tip)?.starts_with(commit))
    }

    /// The last commit in the history of `tip` that deleted the path, or a file below it.
    pub fn deletion_of(&self, path: &str, tip: &str) -> Option<String> {
        let commit = self.git(&[
            "log",
            "-1",
            "--format=%H",
            "--no-renames",
            "--diff-filter=D",
            tip,
            "--",
            &git::literal_pathspec(path),
        ])?;
        commit.lines().next().map(str::to_owned)
    }

    /// What a commit has at a path from the project's root.
    pub fn file_at(&self, commit: &str, path: &str) -> Option<String> {
        self.git(&["cat-file", "blob", &format!("{commit}:./{path}")])
    }
}
