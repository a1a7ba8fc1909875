//! The latest checks, and whether they still hold.

use std::collections::HashSet;
use std::time::Instant;

use super::stages::named_views;
use crate::error::Result;
use crate::event::Hash;
use crate::model::changes::{Difference, Fingerprint};
use crate::model::check::{self, Check, CheckRan};
use crate::model::demand::{Demand, LastRun};
use crate::operation::Context;
use crate::project::Project;
use crate::store::Snapshot;

/// Of how many commands the latest result is given.
pub const MOST_CHECKS: usize = 10;

pub struct RecordedCheck {
    pub check: Check,
    pub tree: Fingerprint,
    pub feature: Option<String>,
    /// Whether it ran on another branch and for other work, and so matters only while it holds.
    pub is_of_other_work: bool,
}

impl RecordedCheck {
    pub fn is_relevant(&self) -> bool {
        !(self.is_of_other_work && self.check.stale)
    }
}

/// What a brief needs from the ledger to tell of checks.
pub struct RecordedChecks {
    pub latest: Vec<RecordedCheck>,
    /// The views at paths of their own, a change to which makes no check stale.
    pub views: Vec<String>,
}

impl RecordedChecks {
    pub fn of(cx: &Context, feature: Option<&str>) -> Result<Self> {
        Ok(Self {
            latest: latest(cx, feature)?,
            views: named_views(cx.snapshot),
        })
    }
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

        let (check, tree) = load_check(cx.snapshot, mark.order.hash)?;
        checks.push(RecordedCheck {
            check,
            tree,
            feature: mark.feature,
            is_of_other_work: !is_of_this_work,
        });
        if checks.len() == MOST_CHECKS {
            break;
        }
    }
    Ok(checks)
}

/// A check that the event recorded. It has yet to be compared with the files.
pub fn load_check(snapshot: &Snapshot, hash: Hash) -> Result<(Check, Fingerprint)> {
    let (event, body): (_, CheckRan) = snapshot.load(hash)?;
    let time = event.header().time;

    let mut check = Check::new(body.command_line(), body.exit_code, body.output, time);
    check.hash = Some(hash);
    check.by_products = body.by_products;
    Ok((check, body.tree))
}

/// How each command last ran at the top of `worktree`, and what has changed there since. The
/// commands come from the workflow or a manifest, and are only looked up.
pub fn demands(cx: &Context, worktree: &Project, commands: &[Vec<String>]) -> Result<Vec<Demand>> {
    let mut demands = Vec::new();

    for command in commands {
        let recorded = cx.secrets.mask_command(command);
        let mut last_run = None;
        if let Some(order) = check::last_run_in(cx.state, &worktree.worktree_id(), &recorded) {
            let (check, tree) = load_check(cx.snapshot, order.hash)?;
            last_run = Some(LastRun {
                order,
                exit_code: check.exit_code,
                difference: worktree.difference_from(&tree),
            });
        }

        let mut demand = Demand {
            command: recorded,
            last_run,
        };
        let views = named_views(cx.snapshot);
        demand.overlook(|path| views.iter().any(|view| view == path));
        demands.push(demand);
    }
    Ok(demands)
}

/// Compares checks with the working tree, for as long as there is time.
pub struct Comparer<'a> {
    project: &'a Project,
    views: Vec<String>,
    deadline: Instant,
    /// These are kept because checks that ran one after the other mostly ran on the same files.
    known: Vec<Comparison>,
}

struct Comparison {
    tree: Fingerprint,
    /// `None` if it could not be told.
    outcome: Option<Outcome>,
}

#[derive(Clone)]
struct Outcome {
    difference: Difference,
    /// The folders that were not looked into.
    unexamined: Vec<String>,
}

impl<'a> Comparer<'a> {
    /// `views` are those that writes have named, which do not count.
    pub fn new(project: &'a Project, views: Vec<String>) -> Self {
        Self {
            project,
            views,
            deadline: project.check_deadline(),
            known: Vec::new(),
        }
    }

    /// Notes in the check how the working tree differs from the `tree` that it ran on. If that
    /// cannot be told, the check stays as not compared.
    pub fn compare(&mut self, check: &mut Check, tree: &Fingerprint) {
        if let Some(outcome) = self.outcome_for(tree) {
            check.compare(outcome.difference, &self.views);
            check.unexamined = outcome.unexamined;
        }
    }

    fn outcome_for(&mut self, tree: &Fingerprint) -> Option<Outcome> {
        if let Some(known) = self.known.iter().find(|known| known.tree == *tree) {
            return known.outcome.clone();
        }

        // The first tree is compared however late it is.
        if !self.known.is_empty() && Instant::now() >= self.deadline {
            return None;
        }

        let outcome = self.look_at_the_files(tree);
        self.known.push(Comparison {
            tree: tree.clone(),
            outcome: outcome.clone(),
        });
        outcome
    }

    fn look_at_the_files(&self, tree: &Fingerprint) -> Option<Outcome> {
        if let Some(glanced) = self.project.glance_at_changes(tree) {
            return Some(Outcome {
                difference: Difference::In(glanced.changed),
                unexamined: glanced.unexamined,
            });
        }

        Some(Outcome {
            difference: self.project.quick_difference_from(tree)?,
            unexamined: Vec::new(),
        })
    }
}
