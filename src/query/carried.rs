//! Which files have changed since a check that a handoff has carried over.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use super::handoff::load_known;
use crate::error::Result;
use crate::model::handoff::{Carried, Field, RecordedHandoff};
use crate::operation::Context;
use crate::project::Project;

/// Of how many earlier handoffs the checks are looked into. Each may cost two runs of git.
const MOST_ORIGINS: usize = 4;
/// How many changed files are kept for each check.
const MOST_CHANGED: usize = 200;

fn is_a_check(item: &Carried) -> bool {
    item.field == Field::Verification.key()
}

/// The latest few handoffs that the carried checks come from.
pub fn origins_of_checks(cx: &Context, carried: &[Carried]) -> Result<Vec<RecordedHandoff>> {
    let checks = carried.iter().filter(|item| is_a_check(item));
    let by_time: BTreeSet<_> = checks
        .filter_map(|check| Some((check.said.time, check.said.handoff?)))
        .collect();

    let latest = by_time.iter().rev().take(MOST_ORIGINS);
    let hashes: Vec<_> = latest.map(|(_, hash)| *hash).collect();
    load_known(cx.snapshot, &hashes)
}

/// Notes with each check what has changed since. What has changed since a later handoff has changed
/// since an earlier check too.
pub fn note_changes(project: &Project, carried: &mut [Carried], origins: &[RecordedHandoff]) {
    let deadline = project.check_deadline();
    let mut by_commit = HashMap::new();

    for origin in origins.iter().rev() {
        let mut differing = None;
        if let Some(commit) = origin.commit() {
            let ask_git = || project.differing_by(commit, deadline);
            differing.clone_from(by_commit.entry(commit).or_insert_with(ask_git));
        }
        let changed = changed_since(project, origin, differing.unwrap_or_default(), deadline);

        for check in carried.iter_mut().filter(|item| is_a_check(item)) {
            if check.said.time <= origin.time() && check.changed.is_empty() {
                check.changed.clone_from(&changed);
            }
        }
    }
}

/// The files that have changed since the handoff was written. `differing` are the paths that differ
/// from its commit, but some of those differed already when it was written.
fn changed_since(
    project: &Project,
    origin: &RecordedHandoff,
    mut differing: BTreeSet<String>,
    deadline: Instant,
) -> Vec<String> {
    differing.retain(|path| project.is_touched_since(path, origin.time()));

    // Where the handoff recorded a file's content, that is the better witness.
    for then in &origin.body.files {
        if Instant::now() >= deadline {
            break;
        }
        let is_same = project
            .hash_path(&then.path)
            .is_some_and(|now| now.hash == then.hash);
        let is_a_file = then.bytes.is_some();

        if is_same {
            differing.remove(&then.path);
        } else if is_a_file || differing.is_empty() {
            differing.insert(then.path.clone());
        }
    }
    differing.into_iter().take(MOST_CHANGED).collect()
}
