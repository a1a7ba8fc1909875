//! Setting aside what a parked or abandoned feature has changed, and bringing it back.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::ledger::{Inputs, Ledger};
use crate::limits;
use crate::model::Draft;
use crate::model::patterns::Patterns;
use crate::model::ticket::given_up::{GivenUp, given_up_in};
use crate::model::ticket::{self, FeatureStarted, LeftoversSaved, Ticket};
use crate::project::git::Checkout;
use crate::project::leftovers::Restored;
use crate::query::stages::named_views;
use crate::store::Turn;
use crate::text::listed;

impl Ledger {
    /// Takes the changes of the features that were given up out of this worktree. If the branch can
    /// go back to `rewind_to`, the commits since then go with them.
    pub(super) fn set_leftovers_aside(
        &self,
        rewind_to: Option<&Checkout>,
    ) -> Result<Vec<LeftoversSaved>> {
        let mut all_saved = Vec::new();

        for given_up in self.given_up_here()? {
            // This waits for the feature's runner to end, and for anyone else who is setting its
            // changes aside.
            let _turn = Turn::take(self.store.layout(), &given_up.feature, limits::LOCK_WAIT)?;

            // Whoever we waited for may have set these changes aside.
            let is_the_same = |it: &GivenUp| it.started == given_up.started;
            if !self.given_up_here()?.iter().any(is_the_same) {
                continue;
            }

            let saved = self.stash_changes_of(&given_up, rewind_to)?;
            // Said first, so that the way back is known even if the event cannot be recorded.
            self.tell_of_leftovers(&given_up.feature, &saved);
            self.record(&Inputs::for_tickets(), |_| {
                Ok(Draft::new(Some(&given_up.feature), &saved))
            })?;
            all_saved.push(saved);
        }
        Ok(all_saved)
    }

    /// As [`set_leftovers_aside`](Self::set_leftovers_aside), but a failure is only a warning, since
    /// the command has done its own work by now. The next start tries again, and fails if it must.
    pub(in crate::ledger) fn try_to_set_leftovers_aside(&self) {
        if let Err(error) = self.set_leftovers_aside(None) {
            self.observer().warning(&format!(
                "the feature's changes are not set aside yet: {}",
                error.cause()
            ));
        }
    }

    /// The features that were given up in this worktree, and whose changes are still in it. While
    /// another is in progress here this gives none, as its work would be taken for theirs.
    fn given_up_here(&self) -> Result<Vec<GivenUp>> {
        self.inspect_again(|cx| {
            let given_up = given_up_in(cx.state, &cx.worktree);
            if given_up.is_empty() || ticket::in_progress(cx.state, Some(&cx.worktree)).is_empty() {
                return Ok(given_up);
            }
            Ok(Vec::new())
        })
    }

    fn stash_changes_of(
        &self,
        given_up: &GivenUp,
        rewind_to: Option<&Checkout>,
    ) -> Result<LeftoversSaved> {
        let project = &self.project;
        let mut saved = LeftoversSaved {
            started: given_up.started,
            ..LeftoversSaved::default()
        };

        let base = match rewind_to {
            Some(earlier) if project.can_rewind_to(earlier) => earlier.commit.clone(),
            _ => project.checked_out().commit,
        };
        let Some(base) = base else {
            return Ok(saved);
        };

        let (start, views) = self.query(|snapshot| {
            let (_, start) = snapshot.load::<FeatureStarted>(given_up.started)?;
            Ok((start, named_views(snapshot)))
        })?;
        let recorded = start.baseline.unwrap_or_default();
        let Ok(before) = project.with_list_loaded(recorded.clone()) else {
            self.observer().warning(
                "the list of the files that were here when the feature began is lost, so what it \
                 changed stays in the working tree; check `git status`",
            );
            saved.commits = project.unpushed_commits(recorded.commit.as_deref());
            return Ok(saved);
        };

        let by_products = Patterns::new(&start.terms.by_products);
        for (path, now) in project.baseline(Some(base.clone()))?.files {
            let then = before.files.get(&path);
            if then == Some(&now) || by_products.cover(&path) || views.contains(&path) {
                continue;
            }

            // A file that had uncommitted work before the feature began is not ours to take away.
            // A nested repository has its changes in itself, where no stash of ours reaches.
            let is_a_repository = project.root.join(&path).join(".git").exists();
            if then.is_some() || is_a_repository {
                saved.kept.insert(path, now);
            } else {
                saved.files.insert(path, now);
            }
        }

        let has_commits_to_take = project.checked_out().commit.as_ref() != Some(&base);
        if !saved.files.is_empty() || has_commits_to_take {
            let paths: BTreeSet<_> = saved.files.keys().cloned().collect();
            saved.stash = Some(project.stash_away(&base, &paths, &given_up.feature)?);
        }
        saved.commits = project.unpushed_commits(before.commit.as_deref());
        Ok(saved)
    }

    fn tell_of_leftovers(&self, feature: &str, saved: &LeftoversSaved) {
        let observer = self.observer();

        if let Some(command) = saved.command() {
            observer.note(&format!(
                "set aside what changed during feature `{feature}`: {}; `{command}` brings it back",
                listed(saved.files.keys())
            ));
        }
        if !saved.kept.is_empty() {
            observer.warning(&format!(
                "{} changed during feature `{feature}`, and is left as it is, as it held \
                 uncommitted work before; no other feature starts here until you have seen to it",
                listed(saved.kept.keys())
            ));
        }
        if !saved.commits.is_empty() && self.project.has_git_remote() {
            let commits = saved.commits.iter().map(|commit| format!("{commit:.12}"));
            observer.warning(&format!(
                "the branch keeps what was committed during feature `{feature}`: {}; closing \
                 another feature will not push that",
                listed(commits)
            ));
        }
    }

    /// Brings back the leftovers of a ticket that is about to start, unless that try went wrong.
    /// Gives what to tell the user.
    pub(super) fn bring_leftovers_back(
        &self,
        ticket: &Ticket,
        saved: &LeftoversSaved,
    ) -> Option<String> {
        let stash = saved.stash.as_ref()?;
        let command = saved.command()?;
        if ticket.parked.as_ref().is_some_and(|it| it.went_wrong()) {
            return Some(format!(
                "this starts afresh; `{command}` brings back the try that went wrong"
            ));
        }

        match self.project.bring_back(stash, &saved.files) {
            Ok(Restored::NothingToDo) => None,
            Ok(Restored::Now) => Some(format!("brought back {}", listed(saved.files.keys()))),
            Ok(Restored::InTheWay) => Some(format!(
                "its earlier changes may conflict with later ones; `{command}` merges them in"
            )),
            Err(error) => Some(format!(
                "its earlier changes are not back, as {}; try `{command}`",
                error.cause()
            )),
        }
    }
}
