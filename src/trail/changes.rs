//! Which files a session has changed. Hooks see only what file tools were about to write, so git
//! and the files' times tell the rest.

use std::collections::BTreeSet;
use std::time::Duration;

use super::files::Trails;
use crate::disk::{COARSEST_TICK, USUAL_TICK};
use crate::event::Timestamp;
use crate::model::changes::{Baseline, package_of};
use crate::model::trail::{EndedBy, Trail};
use crate::store::Layout;
use crate::text::folders_of;

/// How far a file's time may lag the clock. A transcript's row follows its write within that too.
const SLACK: Duration = COARSEST_TICK;
/// A command that was not seen to end may have gone on writing for this long.
const LONGEST_COMMAND: Duration = Duration::from_secs(120);

impl Trails<'_> {
    /// The paths that are not as in the commit at which the session began; `None` if git cannot tell.
    pub(super) fn differing(&self, trail: &Trail) -> Option<BTreeSet<String>> {
        let mut paths = self.differing_from(trail.commit.clone()?)?;
        paths.extend(self.written_where_git_is_not_asked(trail));
        Some(paths)
    }

    /// What file tools have changed in installed packages, and in worktrees that lie inside this one.
    fn written_where_git_is_not_asked(&self, trail: &Trail) -> Vec<String> {
        let worktrees = self.project.inner_worktrees();
        let is_in_a_worktree = |path: &str| folders_of(path).any(|it| worktrees.contains(it));

        let written = self.written_by_tools(trail, None).into_iter();
        let mut paths: Vec<_> = written.map(|(path, _)| path).collect();
        paths.retain(|path| package_of(path).is_some() || is_in_a_worktree(path));
        paths
    }

    fn differing_from(&self, commit: String) -> Option<BTreeSet<String>> {
        let ask_git = |commit: &String| self.project.differing_by(commit, self.deadline);

        let mut known = self.differing.borrow_mut();
        known.entry(commit).or_insert_with_key(ask_git).clone()
    }

    /// Whether the session has changed this file, as far as is known without asking git.
    pub(super) fn has_changed(&self, trail: &Trail, path: &str) -> bool {
        let was_written = |time: &Timestamp| {
            self.project.root.join(path).exists()
                && self.project.is_touched_since(path, time.before(USUAL_TICK))
        };
        trail.changed.contains_key(path) || trail.written.get(path).is_some_and(was_written)
    }

    /// Notes in the trail's file what has changed since it was last looked at. Later on, another
    /// edit of a file would hide that the session had changed it. `others` are the other trails.
    pub fn note_changes(&self, trail: &mut Trail, others: &[Trail]) {
        let has_touched_nothing = trail.written.is_empty() && trail.commands.is_empty();
        if has_touched_nothing || trail.compared_up_to >= trail.last_work {
            return;
        }

        let differing = self.differing(trail);
        let mut found = self.written_by_tools(trail, differing.as_ref());
        found.extend(self.changed_by_commands(trail, differing.as_ref(), others));

        // If git ran out of time, or the session is in the middle of a call, there is more to find.
        let is_complete = (differing.is_some() || trail.commit.is_none())
            && (!trail.is_in_a_turn() || Self::ended_by(trail) != EndedBy::Running);
        let last_work = trail.last_work;
        for (path, _) in &mut found {
            *path = self.secrets.mask(path).into_owned();
        }
        self.amend(trail, |trail| {
            trail.note_changed(found.clone());
            if is_complete {
                trail.compared_up_to = last_work;
            }
        });
    }

    /// Leaves out of this copy of the trail the files that are as they were again.
    pub fn leave_out_undone_changes(&self, trail: &mut Trail) {
        if !trail.changed.is_empty()
            && let Some(differing) = self.differing(trail)
        {
            trail.changed.retain(|path, _| differing.contains(path));
        }
    }

    pub fn has_uncommitted_changes(&self, trail: &Trail) -> bool {
        let repository = self.project.repository.as_ref();
        let commit = repository.and_then(|git| git.checkout().commit);
        let uncommitted = commit.and_then(|commit| self.differing_from(commit));

        uncommitted.is_some_and(|paths| trail.changed.keys().any(|path| paths.contains(path)))
    }

    /// Counts the writes of this copy of the trail as changes, by the files' times alone.
    pub fn assume_changes(&self, trail: &mut Trail) {
        trail.note_changed(self.written_by_tools(trail, None));
    }

    /// The writes of file tools that really changed their files. The host may have refused others.
    fn written_by_tools(
        &self,
        trail: &Trail,
        differing: Option<&BTreeSet<String>>,
    ) -> Vec<(String, Timestamp)> {
        let began = trail.began.unwrap_or_default().before(SLACK);

        let mut written = Vec::new();
        for (path, time) in &trail.written {
            let is_borne_out = match differing {
                Some(paths) => paths.contains(path) && self.project.is_touched_since(path, began),
                None => {
                    self.project.root.join(path).exists()
                        && self.project.is_touched_since(path, time.before(SLACK))
                }
            };
            if is_borne_out {
                written.push((path.clone(), *time));
            }
        }
        written
    }

    /// The files that changed while the session was at work and ran commands, less those that are
    /// known to be someone else's doing.
    fn changed_by_commands(
        &self,
        trail: &Trail,
        differing: Option<&BTreeSet<String>>,
        others: &[Trail],
    ) -> Vec<(String, Timestamp)> {
        let Some(start) = trail.start_of_uncompared_commands() else {
            return Vec::new();
        };

        let has_a_running_command = trail
            .commands
            .iter()
            .any(|it| it.is_unfinished() && it.time() >= trail.last_work);
        let grace = if has_a_running_command {
            LONGEST_COMMAND
        } else {
            USUAL_TICK
        };
        let is_in_time = |time: Timestamp| {
            time >= start.before(USUAL_TICK)
                && Some(time.before(grace)) <= trail.last_work.max(trail.turn_ended)
        };

        let key = Layout::agent_key(Some(&trail.session), None);
        let baseline: Option<Baseline> = self.layout.session_baseline(&key).load();
        let mut paths = self.candidates(differing, baseline.as_ref());
        if let Some(then) = &trail.commit {
            self.project
                .leave_out_others_commits(&mut paths, then, start);
        }

        let mut changed = Vec::new();
        for path in paths {
            let Some(time) = self.project.touched(&path).filter(|time| is_in_time(*time)) else {
                continue;
            };
            let was_written_by = |other: &Trail| {
                let written = other.written.get(&path).or(other.changed.get(&path));
                other.session != trail.session && written.is_some_and(|it| *it >= start)
            };
            let before = baseline.as_ref().and_then(|it| it.files.get(&path));
            let is_as_before =
                || before.is_some_and(|it| self.project.is_unchanged_since_glance(&path, *it));

            let is_anothers =
                others.iter().any(was_written_by) || is_from_anothers_command(time, trail, others);
            if !is_anothers && !is_as_before() {
                changed.push((path, time));
            }
        }
        changed
    }

    /// Without git or a commit, only the session's baseline tells what may have changed.
    fn candidates(
        &self,
        differing: Option<&BTreeSet<String>>,
        baseline: Option<&Baseline>,
    ) -> Vec<String> {
        match (differing, baseline) {
            (Some(differing), _) => differing.iter().cloned().collect(),
            (None, Some(baseline)) if baseline.commit.is_none() => {
                let changes = self.project.changed_since_a_glance(baseline);
                changes.unwrap_or_default().into_iter().collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Whether, at the `time` of a change, only another session had a command running.
fn is_from_anothers_command(time: Timestamp, own: &Trail, others: &[Trail]) -> bool {
    if own.commands.iter().any(|it| it.may_have_run_at(time)) {
        return false;
    }

    let others = others.iter().filter(|other| other.session != own.session);
    let mut commands = others.flat_map(|other| &other.commands);
    commands.any(|it| it.was_running_at(time))
}
