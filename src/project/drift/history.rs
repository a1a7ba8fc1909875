//! The commits that were made since a handoff, and what became of its own.

use super::check::Check;
use crate::model::drift::Commit;
use crate::project::git::{Checkout, Repository};

const COMMITS_SHOWN: usize = 3;

/// Where the handoff's commit is, seen from what is checked out.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Whereabouts {
    /// There is no commit to look for, or git does not answer.
    #[default]
    Unknown,
    InHistory,
    NotInHistory,
    /// This clone lacks it, and the handoff was written in another place.
    NotInClone,
    /// The clone is shallow, and its history ends too soon to tell.
    BeyondReach,
}

/// What git says has happened since the handoff. By default it cannot tell.
#[derive(Default)]
pub struct History {
    pub commits_since: Option<usize>,
    pub newest_commits: Vec<Commit>,
    pub whereabouts: Whereabouts,
}

impl History {
    pub fn read(check: &Check, checkout: &Checkout) -> Self {
        let Some(head) = &checkout.commit else {
            return Self::default();
        };

        let handoff = check.handoff;
        let range = match check.commit() {
            Some(commit) if head.starts_with(commit) => return Self::from_log(""),
            Some(commit) => format!("{commit}...{head}"),
            // The handoff was written before the branch's first commit.
            None if handoff.body.imported.is_none() && handoff.branch().is_some() => head.clone(),
            None => return Self::default(),
        };

        let Some(log) = check.git(&["log", "--left-right", "--format=%m%h %s", &range, "--"])
        else {
            return Self::without_commits(whereabouts_of_missing(check));
        };
        let history = Self::from_log(&log);

        // A shallow clone may have both commits, and lack those that join them.
        if history.whereabouts == Whereabouts::NotInHistory
            && is_shallow(check)
            && let Some(commit) = check.commit()
            && check.merge_base(commit, head).is_none()
        {
            return Self::without_commits(Whereabouts::BeyondReach);
        }
        history
    }

    fn without_commits(whereabouts: Whereabouts) -> Self {
        Self {
            whereabouts,
            ..Self::default()
        }
    }

    /// Reads a log in which `>` marks the commits that only the checkout has, and `<` those that
    /// only the handoff had.
    fn from_log(log: &str) -> Self {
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

        let whereabouts = if log.lines().any(|line| line.starts_with('<')) {
            Whereabouts::NotInHistory
        } else {
            Whereabouts::InHistory
        };
        Self {
            commits_since: Some(since.len()),
            newest_commits: newest.collect(),
            whereabouts,
        }
    }
}

/// If git works otherwise, a log failed because git does not know the handoff's commit.
fn whereabouts_of_missing(check: &Check) -> Whereabouts {
    if check.is_out_of_time() || check.git(&["rev-parse", "HEAD"]).is_none() {
        return Whereabouts::Unknown;
    }
    if is_shallow(check) {
        return Whereabouts::BeyondReach;
    }

    let handoff = check.handoff;
    let was_written_here = handoff.body.imported.is_none()
        && handoff.event.header().worktree == Some(check.project.worktree_id());
    if was_written_here {
        Whereabouts::NotInHistory
    } else {
        Whereabouts::NotInClone
    }
}

fn is_shallow(check: &Check) -> bool {
    let repository = check.project.repository.as_ref();
    repository.is_some_and(Repository::is_shallow)
}
