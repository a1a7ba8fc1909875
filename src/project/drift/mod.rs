//! Checks a handoff against the working tree, within a time bound.

mod check;
mod moves;
mod query;
mod search;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use indexmap::IndexSet;

use super::Project;
use super::git::Checkout;
use crate::model::drift::{Commit, Drift, FileDrift, FileState};
use crate::model::handoff::{Field, FileHash, RecordedHandoff};
use check::Check;

const COMMITS_SHOWN: usize = 3;

impl Project {
    pub fn drift(&self, handoff: &RecordedHandoff, checkout: &Checkout) -> Drift {
        let bound = Duration::from_millis(self.config.resume.check_millis.into());
        let check = Check {
            project: self,
            handoff,
            deadline: Instant::now() + bound,
        };
        let mut drift = Drift {
            branch: checkout.branch.clone(),
            ..Drift::default()
        };
        drift.branch_changed = checkout.branch.is_some()
            && handoff
                .branch()
                .is_some_and(|branch| Some(branch) != checkout.branch.as_deref());
        check.commits(checkout, &mut drift);
        drift.files = check.files();
        (drift.patterns, drift.symbols) = search::run(&check, &drift.files);
        let searches = || drift.patterns.iter().chain(&drift.symbols);
        drift.cut_short = check.is_out_of_time() || searches().any(|search| !search.complete);
        drift.drifted = drift.branch_changed
            || drift.commit_gone
            || drift.files.iter().any(FileDrift::is_drift)
            || searches().any(|search| search.is_lost());
        drift
    }
}

impl Check<'_> {
    fn commits(&self, checkout: &Checkout, drift: &mut Drift) {
        let Some(head) = &checkout.commit else { return };
        let range = match self.commit() {
            Some(commit) if head.starts_with(commit) => return drift.commits_since = Some(0),
            Some(commit) => format!("{commit}...{head}"),
            // It was written before the branch's first commit.
            None if self.handoff.body.imported.is_none() && self.handoff.branch().is_some() => {
                head.clone()
            }
            None => return,
        };
        let Some(log) = self.git(&["log", "--left-right", "--format=%m%h %s", &range, "--"]) else {
            return drift.commit_gone =
                !self.is_out_of_time() && self.git(&["rev-parse", "HEAD"]).is_some();
        };
        let since: Vec<_> = log
            .lines()
            .filter_map(|line| line.strip_prefix('>')?.split_once(' '))
            .collect();
        drift.commit_gone = log.lines().any(|line| line.starts_with('<'));
        drift.commits_since = Some(since.len());
        drift.commits = since
            .into_iter()
            .take(COMMITS_SHOWN)
            .map(|(id, subject)| Commit {
                id: id.to_owned(),
                subject: subject.to_owned(),
            })
            .collect();
    }

    fn files(&self) -> Vec<FileDrift> {
        let (project, body) = (self.project, &self.handoff.body);
        let recorded: HashMap<_, _> = body
            .files
            .iter()
            .map(|file| (file.path.as_str(), file))
            .collect();
        let is_known = |path: &str| {
            project.relative(&project.root, path).is_some_and(|path| {
                recorded.contains_key(&*path) || project.root.join(path).exists()
            })
        };
        let hints = Field::PATHS.iter().flat_map(|field| body.list(*field));
        let written: IndexSet<_> = hints
            .filter_map(|hint| Some(&hint[project.path_span(hint, is_known)?]))
            .collect();
        let mut paths = indexmap::IndexMap::new();
        for written in written {
            let inside = project.relative(&project.root, written);
            let slash = if inside.is_some() && written.ends_with(['/', '\\']) {
                "/"
            } else {
                ""
            };
            paths
                .entry(inside.clone().unwrap_or_else(|| written.to_owned()))
                .or_insert((slash, inside.is_some()));
        }
        let mut moves = None;
        let check = |(path, (slash, is_inside)): (String, (&str, bool))| {
            let then = recorded.get(&*path).copied();
            let state = if is_inside {
                self.state_of(&path, then)
            } else {
                FileState::Unknown
            };
            let moved_to = (state == FileState::Missing)
                .then(|| {
                    moves
                        .get_or_insert_with(|| moves::Moves::find(self))
                        .of(self, &path, then)
                })
                .flatten();
            FileDrift {
                path: path + slash,
                state: if moved_to.is_some() {
                    FileState::Moved
                } else {
                    state
                },
                moved_to: moved_to.map(|path| path + slash),
            }
        };
        paths.into_iter().map(check).collect()
    }

    fn state_of(&self, path: &str, then: Option<&FileHash>) -> FileState {
        if self.is_out_of_time() {
            return FileState::Unknown;
        }
        // A hint such as "the release notes" never was a path.
        let is_a_path = then.is_some()
            || (path.contains(['/', '.'])
                && !path.starts_with('~')
                && !path.contains(':')
                && path.split(' ').count() < 4);
        let is_there = || {
            self.project.root.join(path).exists()
                || self
                    .project
                    .expand_glob(path)
                    .map_or(super::hint::is_glob(path), |files| !files.is_empty())
        };
        match then.and_then(|then| Some(then.hash == self.project.hash_path(path)?.hash)) {
            Some(true) => FileState::Unchanged,
            Some(false) => FileState::Changed,
            None if is_a_path && !is_there() => FileState::Missing,
            None => FileState::Unknown,
        }
    }
}
