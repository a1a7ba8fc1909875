//! How the working tree differs from what a handoff says of it.

use serde::Serialize;

use crate::text::{counted, excerpt};

/// The most characters of a commit's subject that are shown.
const SUBJECT_CHARS: usize = 60;

/// What has become of a hinted path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileState {
    /// It holds what it held, give or take line ends.
    Unchanged,
    /// It holds something else.
    Changed,
    /// It is at another path now.
    Moved,
    /// Nothing is there.
    Missing,
    /// No hash was recorded, or it cannot be read.
    Unknown,
}

impl FileState {
    /// The state's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Changed => "changed",
            Self::Moved => "moved",
            Self::Missing => "missing",
            Self::Unknown => "unknown",
        }
    }
}

/// A key file, key folder or artifact, as it is now.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FileDrift {
    /// The path, without marks, line numbers or reason.
    pub path: String,
    /// What has become of it.
    pub state: FileState,
    /// Where it is, if it moved.
    pub moved_to: Option<String>,
}

/// A line that matches.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// The file.
    pub path: String,
    /// The line, from 1.
    pub line: u64,
}

/// A pattern or symbol, and where it is now.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Search {
    /// The hint as written.
    pub query: String,
    /// Its first few hits.
    pub matches: Vec<Match>,
    /// False if the search was cut short, so that having no hit proves nothing.
    pub complete: bool,
    /// Whether it matched when the handoff was written; none if that cannot be told.
    pub found_before: Option<bool>,
}

/// A commit in a line.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Commit {
    /// The start of its id.
    pub id: String,
    /// The first line of its message.
    pub subject: String,
}

/// A handoff's hints, checked against the working tree.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// True if a hint no longer holds, the branch holds other work, or the handoff's commit is
    /// gone. New commits alone are no drift, nor is a merge.
    pub drifted: bool,
    /// How many commits there are since the handoff's; none if git cannot tell.
    pub commits_since: Option<usize>,
    /// The newest few of them.
    pub commits: Vec<Commit>,
    /// True if the handoff's commit is not in the history of what is checked out, and no merge
    /// accounts for that.
    pub commit_gone: bool,
    /// True if the handoff was written elsewhere, and this clone does not have its commit at all.
    pub commit_unknown: bool,
    /// True if the clone is shallow, and too short to tell what became of the handoff's commit.
    pub shallow: bool,
    /// True if the handoff's branch has been merged into the trunk since it was written.
    pub merged: bool,
    /// The trunk that it was merged into, such as `main`, or `origin/main` if only that has it.
    pub merged_into: Option<String>,
    /// True if what is checked out grew from the handoff's work.
    pub descends: bool,
    /// The other git worktree that has the handoff's branch checked out.
    pub worktree: Option<String>,
    /// True if the handoff was written on another branch than the one that is checked out.
    pub branch_changed: bool,
    /// The branch that is checked out.
    pub branch: Option<String>,
    /// The key files, key folders and artifacts.
    pub files: Vec<FileDrift>,
    /// The grep patterns.
    pub patterns: Vec<Search>,
    /// The symbols.
    pub symbols: Vec<Search>,
    /// True if the time ran out before everything was checked.
    pub cut_short: bool,
}

impl Search {
    /// Whether it is certain that the code no longer has it.
    pub(crate) fn is_lost(&self) -> bool {
        self.complete && self.matches.is_empty() && self.found_before == Some(true)
    }

    /// Its hits, or why there are none.
    pub fn outcome(&self) -> String {
        if self.matches.is_empty() {
            let outcome = match self.found_before {
                _ if !self.complete => "not found before the search was cut short",
                Some(true) => "no longer found",
                Some(false) => "not found, nor when this was written",
                None => "not found",
            };
            return outcome.to_owned();
        }

        let places: Vec<_> = self
            .matches
            .iter()
            .map(|hit| format!("{}:{}", hit.path, hit.line))
            .collect();
        places.join(", ")
    }
}

impl FileDrift {
    pub(crate) fn is_drift(&self) -> bool {
        !matches!(self.state, FileState::Unchanged | FileState::Unknown)
    }

    /// Its state, with where it went.
    pub fn outcome(&self) -> String {
        match &self.moved_to {
            Some(path) => format!("moved to {path}"),
            None => self.state.as_str().to_owned(),
        }
    }
}

impl Drift {
    /// Whether the branch is another, and neither a merge nor its descent accounts for that.
    pub(crate) fn is_on_other_work(&self) -> bool {
        self.branch_changed && !self.descends && !self.merged
    }

    /// Whether what is checked out is neither the handoff's work, nor the trunk that took it in.
    pub(crate) fn is_elsewhere(&self) -> bool {
        let Some(branch) = &self.branch else {
            return self.commit_gone;
        };
        let took_it_in = |trunk: &String| trunk == branch || trunk.ends_with(&format!("/{branch}"));

        self.branch_changed && !self.descends && !self.merged_into.as_ref().is_some_and(took_it_in)
    }

    /// What git has to say, a line each. A merge comes first.
    pub fn history(&self) -> Vec<String> {
        let mut lines = match &self.merged_into {
            Some(trunk) => vec![format!("The handoff's branch was merged into {trunk}.")],
            None => self.whereabouts(),
        };

        if let Some(count) = self.commits_since
            && count > 0
        {
            lines.push(self.commits_in_a_line(count));
        }
        lines
    }

    /// Where the work of a branch that was not merged is, seen from here.
    fn whereabouts(&self) -> Vec<String> {
        let mut lines = Vec::new();

        if self.branch_changed {
            let branch = self.branch.as_deref().unwrap_or("detached");
            let relation = if self.descends {
                "which grew from the handoff's"
            } else {
                "not the handoff's"
            };
            lines.push(format!("The branch is now {branch}, {relation}."));
        }
        if let Some(worktree) = &self.worktree {
            lines.push(format!(
                "The handoff's branch is checked out in the worktree {worktree}"
            ));
        }
        lines.extend(self.fate_of_commit().map(str::to_owned));
        lines
    }

    fn fate_of_commit(&self) -> Option<&'static str> {
        if self.shallow {
            Some(
                "This clone is shallow, so it cannot be told whether the handoff's commit is in \
                 its history.",
            )
        } else if self.commit_unknown {
            Some(
                "This clone does not have the handoff's commit; it may not have been pushed or \
                 fetched.",
            )
        } else if self.commit_gone && self.worktree.is_some() {
            Some("The handoff's commit is not in this branch's history.")
        } else if self.commit_gone {
            Some(
                "The handoff's commit is gone from this history: rebased, reset, or never merged \
                 here.",
            )
        } else {
            None
        }
    }

    fn commits_in_a_line(&self, count: usize) -> String {
        let subjects: Vec<_> = self
            .commits
            .iter()
            .map(|commit| excerpt(&commit.subject, SUBJECT_CHARS))
            .collect();
        let more = if count > subjects.len() { "; …" } else { "" };
        format!(
            "{} since: {}{more}",
            counted(count, "commit"),
            subjects.join("; ")
        )
    }
}
