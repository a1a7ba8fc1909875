//! Changes that no handoff tells of: noting a session's own, and telling the next one.

use indexmap::IndexSet;

use super::counters::Counters;
use super::injected::cut;
use crate::error::Result;
use crate::event::Timestamp;
use crate::ledger::{Inputs, Ledger};
use crate::model::changes::Baseline;
use crate::model::oversight::{ChangesNoted, LooseChanges, MOST_NOTED_PATHS};
use crate::model::{Draft, handoff};
use crate::operation::Context;
use crate::project::git;
use crate::prompt::brief::Observations;
use crate::query::loose;
use crate::text::{excerpt, printable};

const GIT_BYTES: usize = 2000;
const GIT_LINE_CHARS: usize = 100;
const GIT_STATUS_LINES: usize = 12;

/// Noting.
impl Ledger {
    /// Records which files this session has changed since its last handoff.
    pub(super) fn note_changes(&self) -> Result<()> {
        let counters = self.up_to_date_counters()?;
        let baseline = self.baseline_file().load();

        // A shell command may have changed anything, and only git can say what.
        let mut paths: IndexSet<_> = counters.unsaved.written.iter().cloned().collect();
        if let Some(baseline) = &baseline
            && counters.unsaved.commands > 0
        {
            let began = self.caller.briefing(&self.store).began.unwrap_or_default();
            let mut changed = Vec::from_iter(self.project.changed_since_a_glance(baseline)?);
            self.keep_own_loose_changes(&mut changed, baseline, &counters, began)?;
            paths.extend(changed);
        }
        if paths.is_empty() {
            return Ok(());
        }

        let body = ChangesNoted {
            paths: paths.into_iter().take(MOST_NOTED_PATHS).collect(),
            since_commit: baseline.and_then(|baseline| baseline.commit),
            ended_by: self.cause_of_cut_off(),
        };
        let noted = self.inspect(|cx| Ok(loose::noted_here(cx)))?;
        let is_noted = noted
            .iter()
            .any(|noted| noted.paths == body.paths && noted.session_id == self.caller.session);
        if !is_noted {
            self.record(&Inputs::none(), |_| Ok(Draft::new(None, &body)))?;
        }
        Ok(())
    }

    fn cause_of_cut_off(&self) -> Option<String> {
        let trail = self.trails()?.of_session(self.caller.session.as_ref()?)?;
        Some(trail.final_failure()?.ended_by().as_str().to_owned())
    }

    /// Keeps, of the paths that have changed since the baseline, those that may be this session's
    /// unsaved work. It drops other sessions' files, what the session's last handoff covers, and
    /// what others have committed since `began`.
    pub(super) fn keep_own_loose_changes(
        &self,
        paths: &mut Vec<String>,
        baseline: &Baseline,
        counters: &Counters,
        began: Timestamp,
    ) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }

        let others = self.other_sessions_here();
        paths.retain(|path| {
            !counters.written_by_others.contains(path)
                && !others.iter().any(|other| other.ever_written.contains(path))
        });

        if let Some(time) = self.inspect(|cx| Ok(time_of_handoff_by(cx, cx.session())))? {
            paths.retain(|path| self.project.is_touched_since(path, time));
        }
        if let Some(then) = &baseline.commit {
            self.project.leave_out_others_commits(paths, then, began);
        }
        Ok(())
    }
}

/// Telling.
impl Ledger {
    /// Tells of work that no handoff covers and no trail tells of. `in_the_brief` is what a brief has
    /// named already.
    pub(super) fn loose_changes_text(
        &self,
        in_the_brief: Option<&LooseChanges>,
        observations: Observations,
    ) -> Result<String> {
        if let Some(loose) = in_the_brief {
            if observations.tells_of(loose) {
                return Ok(String::new());
            }
            return Ok(self.git_since(loose.since_commit.as_deref()));
        }

        let (noted, handed_off) =
            self.inspect(|cx| Ok((loose::noted_here(cx), last_handoff_time(cx))))?;
        let mut all = self.still_loose(noted);
        if all.is_empty() {
            all.extend(self.unended_changes(handed_off)?);
        }
        all.retain(|loose| !observations.tells_of(loose));
        let Some(latest) = all.first() else {
            return Ok(String::new());
        };

        let mut text = String::new();
        for loose in &all {
            text += &format!("\n{}", printable(&loose.in_words(Timestamp::now())));
        }
        Ok(text + &self.git_since(latest.since_commit.as_deref()))
    }

    /// The writes, later than `since`, of another session here that was killed or is still going.
    fn unended_changes(&self, since: Option<Timestamp>) -> Result<Option<LooseChanges>> {
        let mut others = self.other_sessions_here();
        others.retain(|other| Some(other.last_write) > since && !other.unsaved.written.is_empty());
        // A trail knows better whether its session runs, and whether those writes were made.
        if let Some(trails) = self.trails() {
            let has_a_trail = |session: &String| trails.of_session(session).is_some();
            others.retain(|other| !other.session.as_ref().is_some_and(has_a_trail));
        }
        if others.is_empty() {
            return Ok(None);
        }

        let latest = self.inspect(|cx| {
            let unended = others
                .iter()
                .filter(|other| !has_handed_off_since_its_writes(cx, other));
            Ok(unended.max_by_key(|other| other.last_write))
        })?;
        Ok(latest.map(|latest| LooseChanges {
            session_id: latest.session.clone(),
            time: latest.last_write,
            paths: latest.unsaved.written.clone(),
            since_commit: None,
            is_own: false,
            was_full: false,
        }))
    }

    fn git_since(&self, commit: Option<&str>) -> String {
        let mut shown = String::new();
        // The commit comes from an event, and must not be able to pass for an option.
        if let Some(commit) = commit.filter(|commit| git::is_object_id(commit)) {
            let range = format!("{commit}..HEAD");
            shown += &self.git_lines(&["log", "--oneline", "-5", &range], usize::MAX);
        }
        shown += &self.git_lines(&["status", "--short"], GIT_STATUS_LINES);

        if shown.is_empty() {
            return "\n".to_owned();
        }
        let text = format!("\nGit shows, since that session began:\n{shown}");
        cut(text, GIT_BYTES, "git status")
    }

    /// The first lines that git prints, indented.
    fn git_lines(&self, arguments: &[&str], most: usize) -> String {
        let repository = self.project.repository.as_ref();
        let output = repository.and_then(|git| git.run(arguments));

        let mut lines = String::new();
        for line in output.unwrap_or_default().lines().take(most) {
            lines += &format!("    {}\n", printable(&excerpt(line, GIT_LINE_CHARS)));
        }
        lines
    }
}

/// When this branch's latest handoff was recorded, unless that was by a clock that runs ahead.
fn last_handoff_time(cx: &Context) -> Option<Timestamp> {
    let latest = handoff::latest_on(cx.state, &cx.branch)?;
    let time = cx.snapshot.entry(latest.hash)?.time;
    (time <= Timestamp::now()).then_some(time)
}

/// Its handoff may be on any branch, and its counters learn of it only at its next stop.
fn has_handed_off_since_its_writes(cx: &Context, other: &Counters) -> bool {
    time_of_handoff_by(cx, other.session.as_deref()) >= Some(other.last_write)
}

/// When the session's latest handoff was recorded.
fn time_of_handoff_by(cx: &Context, session: Option<&str>) -> Option<Timestamp> {
    let latest = handoff::of_session(cx.state, session)?;
    Some(cx.snapshot.entry(latest)?.time)
}
