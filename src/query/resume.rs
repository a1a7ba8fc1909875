//! Choosing a handoff to resume, and gathering all that goes with it.

use super::checks::{self, RecordedCheck};
use super::handoff::{common_base, load_handoff};
use super::ready::{next_few, summary_of};
use super::stages::{find_ticket, stages_in_progress, with_as_of};
use super::{loose, notes, rules};
use crate::error::Result;
use crate::event::{Order, Timestamp};
use crate::model::dispatch;
use crate::model::feature::{self, Feature, FeatureState};
use crate::model::handoff::{
    self, Choice, FeatureSummary, Handoff, Reader, RecordedHandoff, Resumed, Status, ended_apart,
};
use crate::model::items::{self, Item, ItemKind};
use crate::model::ticket::ready::TicketSummary;
use crate::model::ticket::{self, StageSummary};
use crate::model::trail::Recovered;
use crate::operation::{Context, UNKNOWN};
use crate::text::{excerpt, shell_flag};

const QUESTION_CHARS: usize = 300;
/// How many other open features a brief names.
const OTHER_FEATURES: usize = 3;
/// Among how many open features git looks for the one that a new branch grew from.
const POSSIBLE_ANCESTORS: usize = 10;

/// Which handoff to resume, and how much of it to load.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Resume {
    feature: Option<String>,
    bounded: bool,
    unchecked: bool,
    reads_trails: bool,
    session: Option<String>,
    /// If set, a session that has ended is told of only if it was active after this time.
    pub(crate) news_since: Option<Timestamp>,
}

impl Resume {
    /// The handoff of the feature that this session wrote or was briefed on, else this branch's
    /// latest, else the latest that this branch grew from, else the latest of all.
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

    /// Says whether to tell also of what was seen of the sessions on this machine, which is not done
    /// by default. A session's trail can then stand in for a missing handoff.
    pub fn trails(self, reads_trails: bool) -> Self {
        Self {
            reads_trails,
            ..self
        }
    }

    /// Recovers the session whose id starts so, in place of the latest. This implies
    /// [`trails`](Self::trails).
    pub fn recovered(self, session: impl Into<String>) -> Self {
        Self {
            session: Some(session.into()),
            ..self
        }
    }

    pub(crate) fn reads_trails(&self) -> bool {
        self.reads_trails || self.session.is_some()
    }

    pub(crate) fn named_session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    pub(crate) fn named_feature(&self) -> Option<&str> {
        self.feature.as_deref()
    }

    pub(crate) fn checks_drift(&self) -> bool {
        !self.unchecked
    }
}

/// The handoff that a request comes to.
pub struct Chosen {
    feature: Feature,
    rank: Order,
    by: Choice,
}

pub fn choose(cx: &Context, request: &Resume) -> Result<Chosen> {
    let named = request.feature.as_deref();
    let reader = Reader {
        session: cx.session(),
        briefing: &cx.briefing(),
        branch: &cx.branch,
    };

    let (feature, rank, by) = handoff::choose(cx.state, named, reader)?;
    Ok(Chosen { feature, rank, by })
}

/// The current handoffs of the latest few open features, the most recent first.
pub fn of_open_features(cx: &Context) -> Result<Vec<RecordedHandoff>> {
    let mut handoffs = Vec::new();
    for feature in feature::open(cx.state, None, POSSIBLE_ANCESTORS) {
        if let Some(mark) = feature.handoff {
            handoffs.push(load_handoff(cx.snapshot, mark.rank.hash)?);
        }
    }
    Ok(handoffs)
}

/// The feature that would be resumed, or if it has no handoff, the one that is named.
pub fn feature_of(cx: &Context, request: &Resume) -> Option<String> {
    match choose(cx, request) {
        Ok(chosen) => Some(chosen.feature.name),
        Err(_) => request.feature.clone(),
    }
}

/// For someone who finds no handoff: the stage that is due, what is ready, and the questions that wait.
pub fn note_what_else_is_open(cx: &Context, request: &Resume) {
    let feature = request.feature.as_deref();
    // A named ticket gets a brief of its own, which tells all this.
    if feature.is_some_and(|name| ticket::find(cx.state, name).is_some()) {
        return;
    }

    if let Ok(ticket) = find_ticket(cx.snapshot, cx.project, feature)
        && let Some(stage) = next_stage(cx, &ticket.feature)
    {
        cx.note(format!(
            "feature `{}` is at stage {} ({}); see `handoff stage list`",
            ticket.feature,
            stage.stage,
            stage.state.as_str()
        ));
    }

    if feature.is_none()
        && let Some(first) = next_few(cx).first()
    {
        cx.note(format!(
            "ready in the backlog: {}; see `handoff ready`",
            first.in_a_line()
        ));
    }

    for question in role_questions(cx, feature) {
        cx.note(format!(
            "{} waits for an answer: {} [{}]",
            question.role.unwrap_or_default(),
            excerpt(&question.text, QUESTION_CHARS),
            question.id
        ));
    }
}

/// All that a brief tells, short of what needs a look at the working tree, and the handoff's event.
pub fn load(cx: &Context, request: &Resume, chosen: Chosen) -> Result<(Resumed, RecordedHandoff)> {
    let Chosen { feature, rank, by } = chosen;
    let limit = if request.bounded {
        Handoff::STANDING_SHOWN
    } else {
        usize::MAX
    };
    let recorded = load_handoff(cx.snapshot, rank.hash)?;
    let handoff = Handoff::as_it_stands(cx.state, &recorded, limit);

    let current = feature.handoff.as_ref().map(|mark| mark.rank.hash);
    let superseded_by = current.filter(|current| *current != rank.hash);
    let out = dispatch::out(cx.state, Some(&feature.name), limit);

    let feature_flag = shell_flag("--feature", &feature.name);
    let session_flag = cx.caller.session_flag();
    // Naming the feature would give its current handoff, which this one may not be.
    let named = superseded_by.is_none().then_some(feature_flag.as_str());

    let mut other_features = other_open_features(cx, &feature);
    let has_more_features = other_features.len() > OTHER_FEATURES;
    other_features.truncate(OTHER_FEATURES);

    let resumed = Resumed {
        carried: recorded.carried(),
        changed_notes: notes::changed_since_import(cx, &recorded),
        ticket: ticket::find(cx.state, &feature.name).map(|it| summary_of(cx, it)),
        ready: ready_besides(cx, &feature.name),
        drift: None,
        diverged: written_apart(cx, &feature, &recorded)?,
        stage: next_stage(cx, &feature.name),
        open_dispatches: out.into_iter().map(|record| record.summary).collect(),
        source: "ledger",
        chosen_by: by,
        feature_state: feature.state,
        age_seconds: seconds_since(handoff.time),
        superseded_by,
        now: Timestamp::now(),
        rules: rules::pinned(cx.snapshot),
        memory_count: rules::memory_count(cx.snapshot),
        role_questions: role_questions(cx, Some(&feature.name)),
        other_features,
        has_more_features,
        ledger_damaged: cx.snapshot.saw_damage(),
        loose_changes: None,
        recovered: None,
        other_sessions: Vec::new(),
        checks: Vec::new(),
        earlier_loose_changes: Vec::new(),
        continue_command: format!("handoff write {feature_flag}{session_flag}"),
        full_command: full_command(cx, request, named),
        branch_key: cx.branch.clone(),
        session_flag,
        handoff,
    };
    Ok((resumed, recorded))
}

/// All that a brief tells when neither the working tree nor a trail is looked at; `None` if there is
/// nothing to resume.
pub fn as_recorded(cx: &Context, request: &Resume) -> Result<Option<Resumed>> {
    let mut resumed = match choose(cx, request) {
        Ok(chosen) => {
            let (mut resumed, _) = load(cx, request, chosen)?;
            resumed.set_loose_changes(loose::noted_here(cx));
            resumed
        }
        Err(_) => match of_a_ticket(cx, request) {
            Some(resumed) => resumed,
            None => return Ok(None),
        },
    };

    let latest = checks::latest(cx, Some(&resumed.handoff.feature))?;
    let relevant = latest.into_iter().filter(RecordedCheck::is_relevant);
    resumed.checks = relevant.map(|recorded| recorded.check).collect();
    Ok(Some(resumed))
}

/// What stands in for a handoff where there is only a trail. It invents no steps.
pub fn of_a_trail(cx: &Context, request: &Resume, recovered: &Recovered) -> Resumed {
    let handoff = Handoff {
        task: recovered.task(),
        status: Status::InProgress.as_str().to_owned(),
        session_id: recovered.session_id.clone(),
        timestamp: recovered.timestamp.clone(),
        artifacts: recovered.paths.clone(),
        actor: UNKNOWN.to_owned(),
        time: recovered.time,
        ..Handoff::default()
    };
    stand_in(cx, request, handoff)
}

/// What stands in for a handoff where the named feature has only a ticket.
pub fn of_a_ticket(cx: &Context, request: &Resume) -> Option<Resumed> {
    let name = request.named_feature()?;
    let ticket = ticket::find(cx.state, name)?;
    let feature = feature::find(cx.state, name)?;
    if feature.handoff.is_some() {
        return None;
    }

    let status = if feature.is_open() {
        Status::InProgress
    } else {
        Status::Done
    };
    let handoff = Handoff {
        task: ticket.title.clone(),
        notes: ticket.description.clone(),
        feature: name.to_owned(),
        status: status.as_str().to_owned(),
        session_id: UNKNOWN.to_owned(),
        actor: UNKNOWN.to_owned(),
        timestamp: ticket.created.to_rfc3339_seconds(),
        time: ticket.created,
        hash: ticket.first.hash,
        ..Handoff::default()
    };

    let flag = shell_flag("--feature", name);
    let out = dispatch::out(cx.state, Some(name), Handoff::STANDING_SHOWN);
    Some(Resumed {
        source: "ticket",
        chosen_by: Choice::Ticket,
        feature_state: feature.state,
        ticket: Some(summary_of(cx, ticket)),
        stage: next_stage(cx, name),
        role_questions: role_questions(cx, Some(name)),
        open_dispatches: out.into_iter().map(|record| record.summary).collect(),
        continue_command: format!("handoff write {flag}{}", cx.caller.session_flag()),
        full_command: full_command(cx, request, Some(&flag)),
        ..stand_in(cx, request, handoff)
    })
}

fn ready_besides(cx: &Context, feature: &str) -> Vec<TicketSummary> {
    let mut ready = next_few(cx);
    ready.retain(|other| other.id != feature);
    ready
}

/// All that goes with a handoff that nobody wrote.
fn stand_in(cx: &Context, request: &Resume, handoff: Handoff) -> Resumed {
    let session_flag = cx.caller.session_flag();

    Resumed {
        ticket: None,
        changed_notes: Vec::new(),
        ready: ready_besides(cx, &handoff.feature),
        source: "trail",
        chosen_by: Choice::Trail,
        feature_state: FeatureState::Open,
        age_seconds: seconds_since(handoff.time),
        now: Timestamp::now(),
        rules: rules::pinned(cx.snapshot),
        memory_count: rules::memory_count(cx.snapshot),
        role_questions: role_questions(cx, None),
        ledger_damaged: cx.snapshot.saw_damage(),
        continue_command: format!("handoff write{session_flag}"),
        full_command: full_command(cx, request, None),
        branch_key: cx.branch.clone(),
        carried: Vec::new(),
        superseded_by: None,
        diverged: Vec::new(),
        stage: None,
        open_dispatches: Vec::new(),
        drift: None,
        loose_changes: None,
        earlier_loose_changes: Vec::new(),
        recovered: None,
        other_sessions: Vec::new(),
        checks: Vec::new(),
        other_features: Vec::new(),
        has_more_features: false,
        session_flag,
        handoff,
    }
}

/// The first stage that has not passed, if the feature is going through the workflow.
fn next_stage(cx: &Context, feature: &str) -> Option<StageSummary> {
    let stages = with_as_of(cx.caller, cx.store, |as_of| {
        stages_in_progress(cx.snapshot, cx.project, feature, as_of)
    });
    stages.into_iter().find(|stage| !stage.state.is_passed())
}

fn role_questions(cx: &Context, feature: Option<&str>) -> Vec<Item> {
    let mut questions = items::of_everyone(cx.state, ItemKind::Question, feature, usize::MAX);
    questions.retain(|question| question.role.is_some());
    questions
}

/// The other handoffs that were written without knowing of this one, the newest first.
fn written_apart(
    cx: &Context,
    feature: &Feature,
    resumed: &RecordedHandoff,
) -> Result<Vec<Handoff>> {
    let own_hash = resumed.event.hash();
    let mut others = Vec::new();
    if !feature.heads.contains(&own_hash) {
        return Ok(others);
    }

    for head in feature.heads.iter().rev().filter(|head| **head != own_hash) {
        let recorded = load_handoff(cx.snapshot, *head)?;
        let mut other = Handoff::as_written(&recorded);
        if let Some(base) = common_base(cx.snapshot, resumed, &recorded)? {
            let by_it = ended_apart(&base, &recorded, resumed);
            let by_resumed = ended_apart(&base, resumed, &recorded);
            other.ended_by_it = by_it.items().cloned().collect();
            other.ended_by_resumed = by_resumed.items().cloned().collect();
        }
        others.push(other);
    }
    Ok(others)
}

/// One more than a brief names, if there are that many.
fn other_open_features(cx: &Context, resumed: &Feature) -> Vec<FeatureSummary> {
    feature::open(cx.state, None, OTHER_FEATURES + 2)
        .into_iter()
        .filter(|other| other.name != resumed.name)
        .map(FeatureSummary::from)
        .collect()
}

fn seconds_since(time: Timestamp) -> u64 {
    let micros = Timestamp::now().micros().saturating_sub(time.micros());
    u64::try_from(micros / 1_000_000).unwrap_or(0)
}

/// The command that gives this same handoff with nothing left out.
pub fn full_command(cx: &Context, request: &Resume, feature_flag: Option<&str>) -> String {
    let mut command = "handoff resume".to_owned();
    if let Some(session) = &request.session {
        command += &format!(" {}", shell_flag("--recovered", session));
    }
    if let Some(flag) = feature_flag {
        command += &format!(" {flag}");
    }
    command += &cx.caller.session_flag();
    if let Some(at) = &cx.caller.at {
        command += &format!(" {}", shell_flag("--at", at));
    }

    command + " --full"
}
