//! Checks a handoff against the working tree, within a time bound.

mod check;
mod moves;
mod query;
mod search;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use indexmap::{IndexMap, IndexSet};

use super::Project;
use super::git::Checkout;
use super::hint::is_glob;
use crate::model::drift::{Commit, Drift, FileDrift, FileState, Search};
use crate::model::handoff::{Field, FileHash, RecordedHandoff};
use check::Check;
use moves::Moves;

const COMMITS_SHOWN: usize = 3;
/// A hint with more words than this is prose, whatever slashes and dots it holds.
const PATH_WORDS: usize = 3;

impl Project {
    /// How the working tree differs from what the handoff says of it.
    pub fn drift(&self, handoff: &RecordedHandoff, checkout: &Checkout) -> Drift {
        let bound = Duration::from_millis(self.config.resume.check_millis.into());
        let check = Check {
            project: self,
            handoff,
            deadline: Instant::now() + bound,
        };

        let history = history(&check, checkout);
        let files = check_files(&check);
        let searches = search::run(&check, &files);

        let branch_changed = match (handoff.branch(), &checkout.branch) {
            (Some(then), Some(now)) => then != now,
            _ => false,
        };
        let drifted = branch_changed
            || history.commit_gone
            || files.iter().any(FileDrift::is_drift)
            || searches.all().any(Search::is_lost);
        let cut_short = check.is_out_of_time() || searches.all().any(|search| !search.complete);

        Drift {
            drifted,
            commits_since: history.commits_since,
            commits: history.newest_commits,
            commit_gone: history.commit_gone,
            branch_changed,
            branch: checkout.branch.clone(),
            files,
            patterns: searches.patterns,
            symbols: searches.symbols,
            cut_short,
        }
    }
}

/// What git says has happened since the handoff. By default it cannot tell.
#[derive(Default)]
struct History {
    commits_since: Option<usize>,
    newest_commits: Vec<Commit>,
    commit_gone: bool,
}

fn history(check: &Check, checkout: &Checkout) -> History {
    let Some(head) = &checkout.commit else {
        return History::default();
    };

    let handoff = check.handoff;
    let range = match check.commit() {
        Some(commit) if head.starts_with(commit) => {
            return History {
                commits_since: Some(0),
                ..History::default()
            };
        }
        Some(commit) => format!("{commit}...{head}"),
        // The handoff was written before the branch's first commit.
        None if handoff.body.imported.is_none() && handoff.branch().is_some() => head.clone(),
        None => return History::default(),
    };

    match check.git(&["log", "--left-right", "--format=%m%h %s", &range, "--"]) {
        Some(log) => read_log(&log),
        None => {
            // If git works otherwise, it failed because it no longer knows the handoff's commit.
            let git_works = !check.is_out_of_time() && check.git(&["rev-parse", "HEAD"]).is_some();
            History {
                commit_gone: git_works,
                ..History::default()
            }
        }
    }
}

/// Reads a log in which `>` marks the commits that only the checkout has, and `<` those that only
/// the handoff had.
fn read_log(log: &str) -> History {
    let since: Vec<_> = log
        .lines()
        .filter_map(|line| line.strip_prefix('>')?.split_once(' '))
        .collect();
    let newest = since
        .iter()
        .take(COMMITS_SHOWN)
        .map(|&(id, subject)| Commit {
            id: id.to_owned(),
            subject: subject.to_owned(),
        });

    History {
        commits_since: Some(since.len()),
        newest_commits: newest.collect(),
        commit_gone: log.lines().any(|line| line.starts_with('<')),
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

    let mut written_paths = IndexSet::new();
    for field in Field::paths() {
        for hint in check.handoff.body.list(field) {
            if let Some(span) = project.path_span(hint, is_known) {
                written_paths.insert(&hint[span]);
            }
        }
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
