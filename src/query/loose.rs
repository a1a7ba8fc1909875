//! Changes that no handoff tells of, as far as they are still there.

use crate::model::oversight::{self, LooseChanges};
use crate::operation::Context;
use crate::project::Project;

/// Of how many sessions a brief tells the changes, and how many of the latest notes it looks at.
const MOST_SESSIONS: usize = 3;
const RECENT_NOTES: usize = 8;

/// What the last few sessions have noted in this worktree, the latest first.
pub fn noted_here(cx: &Context) -> Vec<LooseChanges> {
    let mut noted = among_latest_notes(cx, RECENT_NOTES);
    noted.truncate(MOST_SESSIONS);
    noted
}

/// As [`noted_here`], for all sessions.
pub fn all_noted_here(cx: &Context) -> Vec<LooseChanges> {
    among_latest_notes(cx, usize::MAX)
}

fn among_latest_notes(cx: &Context, most_notes: usize) -> Vec<LooseChanges> {
    let mut noted = oversight::loose_changes(cx.state, &cx.worktree, &cx.branch, most_notes);

    for changes in &mut noted {
        changes.is_own = cx.session().is_some() && changes.session_id.as_deref() == cx.session();
    }
    noted
}

/// Leaves out the files that are again as they were, and the sessions that have no others.
pub fn still_there(
    project: &Project,
    noted: impl IntoIterator<Item = LooseChanges>,
) -> Vec<LooseChanges> {
    let deadline = project.check_deadline();
    let mut loose = Vec::new();

    for mut changes in noted {
        let commit = changes.since_commit.as_deref();
        if let Some(differing) = commit.and_then(|commit| project.differing_by(commit, deadline)) {
            changes.keep_paths(|path| differing.contains(path));
        }
        if !changes.paths.is_empty() {
            loose.push(changes);
        }
    }
    loose
}
