//! Checks a handoff against the working tree, within a time bound.

mod allowance;
mod branch_log;
mod check;
mod descent;
mod earlier;
mod files;
mod history;
mod merge;
mod moves;
mod patches;
mod query;
mod search;
mod symbol;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Project;
use super::git::{Checkout, Repository};
use crate::model::drift::{Drift, FileDrift, Search};
use crate::model::handoff::{HandoffWritten, RecordedHandoff};
use check::Check;
use files::check_files;
use history::{History, Whereabouts};
pub use merge::Merge;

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
