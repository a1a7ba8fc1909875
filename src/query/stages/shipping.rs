//! Features that are closed, and whose work has not left this worktree.
//!
//! This is asked of git and not kept in events, so that a commit or a push by hand settles it.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::event::{Hash, Timestamp};
use crate::model::ticket::{self, FeatureCompleted, Ticket};
use crate::operation::Context;
use crate::project::changes::{content, differing_from};
use crate::project::commit::EVENT_TRAILER;

/// How many of the latest closes are looked at for files that were never committed.
const LATEST_CLOSES: usize = 20;

/// A feature that is closed, but not pushed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Unshipped {
    /// Its name.
    pub feature: String,
    /// Whether it got as far as a commit.
    pub committed: bool,
    /// When it was closed.
    pub time: Timestamp,
}

/// The oldest first. A workflow that turns committing or pushing off expects neither.
pub fn unshipped(cx: &Context) -> Vec<Unshipped> {
    if cx.is_in_the_past() || ticket::last_closed_in(cx.state, &cx.worktree, 1).is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();

    let pushes = matches!(cx.project.workflow(), Ok(Some(workflow)) if workflow.pushes);
    if pushes && cx.project.repository.is_some() && cx.project.has_git_remote() {
        for trailer in cx.project.unpushed_trailers(EVENT_TRAILER).iter().rev() {
            if let Some(entry) = Hash::from_hex(trailer).and_then(|it| cx.snapshot.entry(it)) {
                found.push(Unshipped {
                    feature: entry.feature.to_string(),
                    committed: true,
                    time: entry.time,
                });
            }
        }
    }

    for feature in uncommitted_closes(cx) {
        let completed = ticket::find(cx.state, &feature).and_then(|it| it.completed);
        let (_event, time) = completed.unwrap_or_default();
        found.push(Unshipped {
            feature,
            committed: false,
            time,
        });
    }
    found
}

/// The features whose approved files still lie uncommitted here, the oldest first.
pub fn uncommitted_closes(cx: &Context) -> Vec<String> {
    let project = cx.project;
    let closed = ticket::last_closed_in(cx.state, &cx.worktree, LATEST_CLOSES);
    let commits = matches!(project.workflow(), Ok(Some(workflow)) if workflow.commits);
    if closed.is_empty() || !commits || project.repository.is_none() {
        return Vec::new();
    }

    let dirty = differing_from(&project.root, cx.commit()).unwrap_or_default();
    let mut features = Vec::new();
    for ticket in closed.into_iter().rev() {
        if is_uncommitted(cx, &ticket, &dirty) {
            features.push(ticket.feature);
        }
    }
    features
}

/// Whether one of the `dirty` files is as the ticket was closed with it, and no commit names that
/// close.
fn is_uncommitted(cx: &Context, ticket: &Ticket, dirty: &BTreeSet<String>) -> bool {
    let Some((event, _)) = ticket.completed else {
        return false;
    };
    let Ok((_, completed)) = cx.snapshot.load::<FeatureCompleted>(event) else {
        return false;
    };

    let project = cx.project;
    let has_a_dirty_file = completed.files.iter().any(|(path, approved)| {
        dirty.contains(path) && content(&project.root.join(path)) == *approved
    });
    let trailer = format!("{EVENT_TRAILER}{event}");
    has_a_dirty_file && project.commit_saying(&trailer).is_none()
}
