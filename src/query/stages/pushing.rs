//! What must hold before a closed feature is pushed: nothing goes with it that no gate has seen.

use super::evidence::load_baseline;
use crate::error::{Error, Result};
use crate::model::changes::Changes;
use crate::model::demand::require_met;
use crate::model::patterns::Patterns;
use crate::model::ticket::{Flow, Ticket, given_up, leftovers};
use crate::operation::Context;
use crate::query::checks::demands;
use crate::text::{listed, shell_flag};

/// Refuses while the branch holds unpushed commits of a feature that was given up.
pub fn require_no_given_up_commits(cx: &Context) -> Result<()> {
    // With no remote nothing ships, and no commit ever counts as pushed.
    let in_the_way = given_up::in_the_way(cx.state, &cx.worktree);
    if in_the_way.is_empty() || !cx.project.has_git_remote() {
        return Ok(());
    }

    for left in in_the_way {
        let unpushed = cx.project.unpushed_copies_of(&left.commits);
        if !unpushed.is_empty() {
            return Err(leftovers::still_on_the_branch(&left.feature, &unpushed));
        }
    }
    Ok(())
}

/// Refuses if work that was uncommitted before the feature began was committed along the way, as by
/// an agent's `git add -A`. Otherwise warns that the checks had it and the commit has not.
pub fn require_earlier_work_left_out(
    cx: &Context,
    ticket: &Ticket,
    approved: &Changes,
) -> Result<()> {
    let Some(run) = ticket.run.as_ref().filter(|run| run.sets_aside) else {
        return Ok(());
    };
    let baseline = load_baseline(cx.snapshot, cx.project, ticket)?;
    let by_products = Patterns::new(ticket.by_products());

    let mut earlier: Vec<_> = baseline.files.into_keys().collect();
    earlier.retain(|path| !approved.contains_key(path) && !by_products.cover(path));
    if earlier.is_empty() {
        return Ok(());
    }

    let committed = cx
        .project
        .files_of_unpushed_work(baseline.commit.as_deref());
    let swept_in: Vec<_> = earlier
        .iter()
        .filter(|it| committed.contains(*it))
        .collect();
    if !swept_in.is_empty() {
        return Err(Error::refused(
            format!(
                "{} was uncommitted before the feature began, has been committed since, and no gate has seen it",
                listed(swept_in)
            ),
            "run `git push` if that is to ship, or else take it out of the commits and go on",
        ));
    }

    if !run.terms.checks.is_empty() {
        cx.warn(format!(
            "the checks ran with {}, which was uncommitted before the feature began and is not a part of it",
            listed(earlier)
        ));
    }
    Ok(())
}

/// Refuses unless the gates' checks have passed on the files as they are now. After a pull, what
/// is to be pushed is no longer what they ran on when the feature was closed.
pub fn require_checks_still_hold(cx: &Context, ticket: &Ticket) -> Result<()> {
    let had_checks = ticket
        .run
        .as_ref()
        .is_some_and(|run| !run.terms.checks.is_empty());
    if !had_checks {
        return Ok(());
    }
    let Some(workflow) = cx.project.workflow()? else {
        return Ok(());
    };
    let flow = Flow::new(ticket.clone(), workflow);

    let commands = flow.workflow.gates().flat_map(|gate| gate.checks.clone());
    let mut checks = demands(cx, cx.project, &commands.collect::<Vec<_>>())?;

    let outputs = Patterns::new(flow.workflow.outputs_from(0));
    let by_products = Patterns::new(ticket.by_products());
    for check in &mut checks {
        check.overlook(|path| outputs.cover(path) || by_products.cover(path));
    }

    require_met(&checks, &shell_flag("--feature", &ticket.feature), "go on")?;
    Ok(())
}
