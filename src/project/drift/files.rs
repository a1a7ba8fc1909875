//! What has become of the files and folders that a handoff names.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::check::Check;
use super::moves::Moves;
use crate::model::drift::{FileDrift, FileState};
use crate::model::handoff::{Field, FileHash};
use crate::project::Project;
use crate::project::hint::is_glob;

/// A hint with more words than this is prose, whatever slashes and dots it holds.
const PATH_WORDS: usize = 3;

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

pub fn check_files(check: &Check) -> Vec<FileDrift> {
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
            // A note or a carried hint may name a path that was never in this project. So there a
            // path counts only if it was hashed or still exists.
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
