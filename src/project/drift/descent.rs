//! Whether what is checked out grew from a handoff's work.

use super::branch_log::BranchLog;
use super::check::Check;
use crate::project::git::{Checkout, ReflogEntry, Repository, Trunk, bare_branch_name};

/// `git switch -c` logs the new branch and the switch to it at most this many seconds apart.
const SWITCH_SECONDS: u64 = 1;

pub fn descends(check: &Check, checkout: &Checkout) -> bool {
    let Some(repository) = &check.project.repository else {
        return false;
    };
    let is_same_branch = checkout.branch.as_deref() == check.handoff.branch();
    let (Some(commit), Some(head)) = (check.commit(), &checkout.commit) else {
        return is_same_branch && checkout.branch.is_some();
    };

    if check.is_ancestor(commit, head) != Some(true) {
        return false;
    }
    match &checkout.branch {
        Some(branch) if !is_same_branch => branch_descends(check, repository, branch, commit),
        _ => true,
    }
}

/// Whether another branch, which has the handoff's commit, grew from the handoff's work. Having the
/// commit says little, since every new branch has all the commits of the trunk.
fn branch_descends(check: &Check, repository: &Repository, branch: &str, commit: &str) -> bool {
    let written_on = check.handoff.branch();
    let reflog = repository.reflog(&format!("refs/heads/{branch}"));
    let mut old_names = reflog.iter().filter_map(ReflogEntry::rename);
    if old_names.any(|(old_name, _)| Some(old_name) == written_on) {
        return true;
    }

    // A branch that was there before the handoff was made for other work.
    let creation = reflog.first();
    let is_older = creation.is_some_and(|creation| creation.time < check.written());
    let source = creation.and_then(|creation| source_of(repository, branch, creation));
    if !is_older && source.as_deref() == Some(written_on.unwrap_or(commit)) {
        return true;
    }

    let trunk = repository.trunk();
    if let (Some(trunk), Some(written_on)) = (&trunk, written_on)
        && trunk.is_long_lived(written_on)
    {
        return !is_older && source.is_none() && !trunk.is_long_lived(branch);
    }

    let had_no_commits = written_on.is_some_and(|written_on| {
        BranchLog::read(repository, written_on, commit).was_cut_at(commit)
    });
    !had_no_commits && trunk.is_none_or(|trunk| trunk_lacks(check, &trunk, commit))
}

/// The branch that this one was cut from, or the commit if `HEAD` was detached.
fn source_of(repository: &Repository, branch: &str, creation: &ReflogEntry) -> Option<String> {
    let typed = creation.created_from()?;
    if typed != "HEAD" {
        return Some(bare_branch_name(typed).to_owned());
    }

    for entry in repository.head_reflog() {
        if let Some((source, target)) = entry.checkout()
            && target == branch
            && entry.new == creation.new
            && entry.time.abs_diff(creation.time) <= SWITCH_SECONDS
        {
            return Some(source.to_owned());
        }
    }
    None
}

fn trunk_lacks(check: &Check, trunk: &Trunk, commit: &str) -> bool {
    let mut tips: Vec<_> = trunk.tips.iter().map(|tip| &tip.commit).collect();
    tips.dedup();
    tips.iter()
        .all(|tip| check.is_ancestor(commit, tip) == Some(false))
}
