//! The latest checks, and whether they still hold.

use std::collections::HashSet;
use std::time::Instant;

use crate::error::Result;
use crate::model::changes::digest;
use crate::model::check::{self, Check, CheckRan};
use crate::operation::Context;
use crate::project::Project;

/// Of how many commands the latest result is given.
pub const MOST_CHECKS: usize = 10;

pub struct RecordedCheck {
    pub check: Check,
    body: CheckRan,
    /// Whether it ran on another branch and for other work, and so matters only while it holds.
    pub is_of_other_work: bool,
}

/// The latest check of each command on this branch, for this feature or in this worktree.
pub fn latest(cx: &Context, feature: Option<&str>) -> Result<Vec<RecordedCheck>> {
    let mut commands = HashSet::new();
    let mut checks = Vec::new();

    for mark in check::recent(cx.state) {
        let is_of_this_work =
            mark.branch == cx.branch || (feature.is_some() && mark.feature.as_deref() == feature);
        let is_from_here = mark.worktree.as_ref() == Some(&cx.worktree);
        if !(is_of_this_work || is_from_here) || !commands.insert(mark.command) {
            continue;
        }

        let (event, body): (_, CheckRan) = cx.snapshot.load(mark.order.hash)?;
        let time = event.header().time;
        let mut check = Check::new(
            body.command_line(),
            body.exit_code,
            body.output.clone(),
            time,
        );
        check.hash = Some(event.hash());
        check.by_products.clone_from(&body.by_products);

        checks.push(RecordedCheck {
            check,
            body,
            is_of_other_work: !is_of_this_work,
        });
        if checks.len() == MOST_CHECKS {
            break;
        }
    }
    Ok(checks)
}

/// Compares the checks with the working tree, for as long as there is time.
pub fn compare(project: &Project, checks: &mut [RecordedCheck]) {
    let deadline = project.check_deadline();

    for at in 0..checks.len() {
        // Checks that ran one after the other mostly ran on the same files.
        let (earlier, later) = checks.split_at_mut(at);
        let recorded = &mut later[0];
        let ran_on_the_same = |other: &&RecordedCheck| {
            other.body.tree == recorded.body.tree
                && other.body.files_digest == recorded.body.files_digest
        };

        if let Some(same) = earlier.iter().find(ran_on_the_same) {
            recorded.check.changed.clone_from(&same.check.changed);
            recorded.check.stale = same.check.stale;
            recorded.check.compared = same.check.compared;
        } else if at == 0 || Instant::now() < deadline {
            compare_one(project, recorded);
        }
    }
}

/// Its commit may be one that this clone lacks, and then it stays as not compared.
fn compare_one(project: &Project, recorded: &mut RecordedCheck) {
    let RecordedCheck { check, body, .. } = recorded;

    if let Some(then) = body.files_digest {
        if let Ok(now) = project.baseline(body.tree.commit.clone()) {
            check.compared = true;
            check.stale = digest(&now.files) != then;
        }
    } else if let Ok(changes) = project.changes_since(&body.tree) {
        check.note_changed(changes.into_keys().collect());
    }
}
