//! Checks a handoff against the working tree, within a time bound.

mod allowance;
mod branch_log;
mod check;
mod descent;
mod earlier;
mod history;
mod merge;
mod moves;
mod patches;
mod query;
mod search;
mod symbol;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indexmap::{IndexMap, IndexSet};

use super::Project;
use super::git::{Checkout, Repository};
use super::hint::is_glob;
use crate::model::drift::{Drift, FileDrift, FileState, Search};
use crate::model::handoff::{Field, FileHash, HandoffWritten, RecordedHandoff};
use check::Check;
use history::{History, Whereabouts};
pub use merge::Merge;
use moves::Moves;

/// A hint with more words than this is prose, whatever slashes and dots it holds.
const PATH_WORDS: usize = 3;
/// How long git has to show one merge, when that is all that was asked for.
const MERGE_TIME: Duration = Duration::from_secs(20);

impl Project {
    /// How the working tree differs from what the handoff says of it.
    pub fn drift(&self, handoff: &RecordedHandoff, checkout: &Checkout) -> Drift {
        let check = Check::new(self, handoff);

        let mut drift = check_history(&check, checkout);
        drift.files = check_files(&check);
        let searches = search::run(&check, &drift.files);

        drift.drifted = drift.is_on_other_work()
            || drift.commit_gone
            || drift.files.iter().any(FileDrift::is_drift)
            || searches.all().any(Search::is_lost);
        drift.cut_short |= check.is_out_of_time() || searches.all().any(|search| !search.complete);
        drift.patterns = searches.patterns;
        drift.symbols = searches.symbols;
        drift
    }

    /// Whether what is checked out grew from the handoff's work. Git is not started if the
    /// handoff's commit is checked out and the reflogs tell, and seldom more than twice.
    pub fn descends_from(&self, handoff: &RecordedHandoff, checkout: &Checkout) -> bool {
        descent::descends(&Check::new(self, handoff), checkout)
    }

    /// Whether the handoff's branch has been merged into the trunk since it was written.
    pub fn merge_of(&self, handoff: &RecordedHandoff) -> Merge {
        merge::find(&Check {
            project: self,
            handoff,
            deadline: Instant::now() + MERGE_TIME,
        })
    }

    /// For each branch that another worktree has checked out, the top of that worktree.
    pub fn worktrees_by_branch(&self) -> BTreeMap<String, PathBuf> {
        let repository = self.repository.as_ref();
        repository.map_or_else(BTreeMap::new, Repository::other_worktrees)
    }

    /// Looks briefly for the patterns and symbols of a handoff that is being written.
    pub fn look_for_hints(&self, body: &HandoffWritten) -> Vec<Search> {
        search::at_writing(self, body)
    }
}

/// The part of the drift that git tells.
fn check_history(check: &Check, checkout: &Checkout) -> Drift {
    let history = History::read(check, checkout);
    let merge = merge::find(&check.with_half_the_time());
    let merged = matches!(merge, Merge::Into(_));

    let written_on = check.handoff.branch();
    let is_same_branch = written_on == checkout.branch.as_deref();
    let descends = match history.whereabouts {
        Whereabouts::InHistory => {
            is_same_branch || check.project.descends_from(check.handoff, checkout)
        }
        _ => false,
    };
    let worktree = match written_on {
        Some(branch) if !is_same_branch => check.project.worktrees_by_branch().remove(branch),
        _ => None,
    };

    // A squash or a rebase leaves the commit behind, and loses nothing.
    let is = |whereabouts| !merged && history.whereabouts == whereabouts;
    Drift {
        commits_since: history.commits_since,
        commit_gone: is(Whereabouts::NotInHistory) || is(Whereabouts::NotInClone),
        commit_unknown: is(Whereabouts::NotInClone),
        shallow: is(Whereabouts::BeyondReach),
        commits: history.newest_commits,
        branch_changed: !is_same_branch && written_on.is_some() && checkout.branch.is_some(),
        branch: checkout.branch.clone(),
        descends,
        worktree: worktree.map(|top| top.display().to_string()),
        cut_short: matches!(merge, Merge::OutOfTime),
        merged,
        merged_into: match merge {
            Merge::Into(trunk) => Some(trunk),
            Merge::NotShown | Merge::OutOfTime => None,
        },
        ..Drift::default()
    }
}

/// The hashes that the handoff recorded, by path.
type RecordedFiles<'a> = HashMap<&'a str, &'a FileHash>;

/// Where a hinted path lies.
enum Place {
    Outside,
    /// `suffix` is a slash if the hint ended with one, so that the path is shown as it was written.
    Inside {
        suffix: &'static str,
    },
}

fn check_files(check: &Check) -> Vec<FileDrift> {
    let recorded: RecordedFiles = check
        .handoff
        .body
        .files
        .iter()
        .map(|file| (file.path.as_str(), file))
        .collect();

    // Finding moves starts git or walks the project, so it waits until something is missing.
    let mut moves = None;
    let mut files = Vec::new();
    for (path, place) in hinted_paths(check, &recorded) {
        let Place::Inside { suffix } = place else {
            files.push(FileDrift {
                path,
                state: FileState::Unknown,
                moved_to: None,
            });
            continue;
        };

        let then = recorded.get(path.as_str()).copied();
        let mut file = FileDrift {
            path: format!("{path}{suffix}"),
            state: state_of(check, &path, then),
            moved_to: None,
        };
        if file.state == FileState::Missing {
            let moves = moves.get_or_insert_with(|| Moves::find(check));
            if let Some(destination) = moves.destination(check, &path, then) {
                file.state = FileState::Moved;
                file.moved_to = Some(destination + suffix);
            }
        }
        files.push(file);
    }
    files
}

/// The distinct paths in the handoff's hints, in order. Those inside the project are from its root.
fn hinted_paths(check: &Check, recorded: &RecordedFiles) -> IndexMap<String, Place> {
    let project = check.project;
    let is_known = |written: &str| {
        project
            .relative(&project.root, written)
            .is_some_and(|path| {
                recorded.contains_key(path.as_str()) || project.root.join(path).exists()
            })
    };

    let body = &check.handoff.body;
    let mut written_paths = IndexSet::new();
    for field in Field::paths() {
        for (position, hint) in (1..).zip(body.list(field)) {
            // A note may give a path from anywhere. Unless it was seen, nothing says that it was here.
            let needs_evidence = body.note().is_some() || body.carries(field, position);
            if let Some(span) = project.path_span(hint, is_known)
                && (!needs_evidence || is_known(&hint[span.clone()]))
            {
                written_paths.insert(&hint[span]);
            }
        }
    }
    if body.note().is_some() {
        written_paths.extend(body.files.iter().map(|file| file.path.as_str()));
    }

    let mut paths = IndexMap::new();
    for written in written_paths {
        if let Some(path) = project.relative(&project.root, written) {
            let suffix = if written.ends_with(['/', '\\']) {
                "/"
            } else {
                ""
            };
            paths.entry(path).or_insert(Place::Inside { suffix });
        } else {
            paths.entry(written.to_owned()).or_insert(Place::Outside);
        }
    }
    paths
}

fn state_of(check: &Check, path: &str, then: Option<&FileHash>) -> FileState {
    if check.is_out_of_time() {
        return FileState::Unknown;
    }

    if let Some(then) = then
        && let Some(now) = check.project.hash_path(path)
    {
        return if now.hash == then.hash {
            FileState::Unchanged
        } else {
            FileState::Changed
        };
    }

    // A hint such as "the release notes" never was a path, and so cannot be missing.
    let is_a_path = then.is_some() || looks_like_a_path(path);
    if is_a_path && !may_exist(check.project, path) {
        FileState::Missing
    } else {
        FileState::Unknown
    }
}

fn looks_like_a_path(text: &str) -> bool {
    text.contains(['/', '.'])
        && !text.starts_with('~')
        && !text.contains(':')
        && text.split(' ').count() <= PATH_WORDS
}

fn may_exist(project: &Project, path: &str) -> bool {
    if project.root.join(path).exists() {
        return true;
    }

    match project.expand_glob(path) {
        Some(files) => !files.is_empty(),
        // A glob that cannot be expanded may still match something.
        None => is_glob(path),
    }
}
