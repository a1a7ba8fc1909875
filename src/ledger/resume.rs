//! Resuming from a handoff.

use super::Ledger;
use super::work::{Work, load_handoff};
use crate::error::Result;
use crate::event::{Order, Timestamp};
use crate::model::feature::{self, Feature};
use crate::model::handoff::{self, Choice, Handoff, RecordedHandoff, Resumed};
use crate::model::items::{self, Item, ItemKind};
use crate::model::{dispatch, oversight};
use crate::prompt::brief;
use crate::store::Snapshot;
use crate::text::{excerpt, shell_flag};

/// How many other open features a brief names.
const OTHER_FEATURES: usize = 3;

/// Which handoff to resume, and how much of it to load.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Resume {
    feature: Option<String>,
    bounded: bool,
    unchecked: bool,
}

impl Resume {
    /// This session's latest handoff, else this branch's, else the latest of all.
    pub fn new() -> Self {
        Self::default()
    }

    /// Resumes this feature.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        Self {
            feature: Some(feature.into()),
            ..self
        }
    }

    /// Says whether to check the handoff against the working tree, as is done by default.
    pub fn check(self, check: bool) -> Self {
        Self {
            unchecked: !check,
            ..self
        }
    }

    /// Loads only as many standing items as a brief has room for, however many there are.
    pub fn bounded(self, bounded: bool) -> Self {
        Self { bounded, ..self }
    }
}

impl Ledger {
    /// The size of brief that agent hosts take whole.
    pub const BRIEF_BYTES: usize = brief::DEFAULT_BYTES;

    /// The handoff to carry on from. What was typed into its views is recorded first.
    pub fn resume(&self, request: &Resume) -> Result<Resumed> {
        self.join_shared_folder();
        self.sync_unasked(super::SyncDirection::Pull, true);
        self.resume_here(request, true)
    }

    /// As [`resume`](Self::resume), asking no remote. With no handoff to give, it `explains` what else is open.
    pub(super) fn resume_here(&self, request: &Resume, explains: bool) -> Result<Resumed> {
        let (mut resumed, recorded, checkout) = self.look(|work| {
            work.absorb_views()?;
            let chosen = work.ask(|snapshot| work.choose(snapshot, request));
            if let Some(name) = chosen.as_ref().map_or(request.feature.as_ref(), |(feature, ..)| Some(&feature.name)) {
                work.absorb_roles(name, None)?;
            }
if let Err(error) = &chosen && self.at.is_none() && work.ask(|snapshot| Ok(snapshot.event_count() == 0))? && self.locate_remote(None, None).is_ok() {
 return Err(error.clone().with_hint("the ledger here is empty; run `handoff sync` to fetch it, or write a handoff with `handoff write --task \"…\"`"));
}
            if chosen.is_err() && explains {
                if let Ok(ticket) = work.ticket(request.feature.as_deref())
                    && let Some(stage) =
                        work.stages_in_progress(&ticket.feature)?.iter().find(|stage| !stage.state.is_passed())
                {
                    work.note(format!(
                        "feature `{}` is at stage {} ({}); see `handoff stage list`",
                        ticket.feature,
                        stage.stage,
                        stage.state.as_str()
                    ));
                }
                for question in work.ask(|snapshot| Ok(role_questions(snapshot, request.feature.as_deref())))? {
                    work.note(format!(
                        "{} waits for an answer: {} [{}]",
                        question.role.unwrap_or_default(),
                        excerpt(&question.text, 300),
                        question.id
                    ));
                }
            }
            let (mut resumed, recorded) = work.ask(|snapshot| work.resumed(snapshot, request))?;
            resumed.stage =
                work.stages_in_progress(&resumed.handoff.feature)?.into_iter().find(|stage| !stage.state.is_passed());
            Ok((resumed, recorded, work.checkout.clone()))
        })?;
        // Checked last, when no lock is held.
        resumed.drift = (!request.unchecked).then(|| self.project.drift(&recorded, &checkout));
        Ok(resumed)
    }

    /// The text for the next agent, in at most `max_bytes`. It names whatever it leaves out.
    pub fn brief(&self, resumed: &Resumed, max_bytes: Option<usize>) -> Result<String> {
        brief::render(&self.templates(), resumed, max_bytes)
    }
}

fn role_questions(snapshot: &Snapshot, feature: Option<&str>) -> Vec<Item> {
    let questions = items::of_everyone(&snapshot.state, ItemKind::Question, feature, usize::MAX);
    questions
        .into_iter()
        .filter(|question| question.role.is_some())
        .collect()
}

impl Work<'_> {
    fn choose(&self, snapshot: &Snapshot, request: &Resume) -> Result<(Feature, Order, Choice)> {
        handoff::choose(
            &snapshot.state,
            request.feature.as_deref(),
            self.ledger.session.as_deref(),
            &self.line,
        )
    }

    fn resumed(&self, snapshot: &Snapshot, request: &Resume) -> Result<(Resumed, RecordedHandoff)> {
        let state = &snapshot.state;
        let (feature, rank, chosen_by) = self.choose(snapshot, request)?;
        let limit = if request.bounded {
            Handoff::STANDING_SHOWN
        } else {
            usize::MAX
        };
        let recorded = load_handoff(snapshot, rank.hash)?;
        let handoff = Handoff::as_it_stands(state, &recorded, limit);
        let superseded_by = feature
            .handoff
            .as_ref()
            .map(|mark| mark.rank.hash)
            .filter(|current| *current != rank.hash);
        let others = feature::open(state, None, OTHER_FEATURES + 1)
            .into_iter()
            .filter(|other| other.name != feature.name);
        let apart = feature
            .heads
            .iter()
            .rev()
            .filter(|head| **head != rank.hash && feature.heads.contains(&rank.hash));
        let diverged = apart.map(|head| {
            load_handoff(snapshot, *head).map(|recorded| Handoff::as_written(&recorded))
        });
        let named = shell_flag("--feature", &feature.name);
        let session = self.ledger.session_flag();
        let mut same_again = if superseded_by.is_none() {
            format!(" {named}{session}")
        } else {
            session.clone()
        };
        same_again.extend(
            self.ledger
                .at
                .iter()
                .map(|at| format!(" {}", shell_flag("--at", at))),
        );
        let resumed = Resumed {
            drift: None,
            diverged: diverged.collect::<Result<_>>()?,
            stage: None,
            open_dispatches: dispatch::out(state, Some(&feature.name), limit)
                .into_iter()
                .map(|record| record.summary)
                .collect(),
            source: "ledger",
            chosen_by,
            feature_state: feature.state,
            age_seconds: u64::try_from(
                Timestamp::now()
                    .micros()
                    .saturating_sub(handoff.time.micros())
                    / 1_000_000,
            )
            .unwrap_or(0),
            superseded_by,
            role_questions: role_questions(snapshot, Some(&feature.name)),
            other_features: others.take(OTHER_FEATURES).map(Into::into).collect(),
            ledger_damaged: snapshot.saw_damage(),
            continue_command: format!("handoff write {named}{session}"),
            loose_changes: oversight::loose_changes(
                state,
                &self.ledger.project.worktree_id(),
                &self.line,
            ),
            session_flag: session,
            full_command: format!("handoff resume{same_again} --full"),
            handoff,
        };
        Ok((resumed, recorded))
    }
}
