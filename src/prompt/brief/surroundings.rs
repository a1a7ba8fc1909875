//! The parts of a brief that lie around the handoff: its ticket and stage, and other work.

use std::collections::HashSet;

use super::budget::{Part, Priority};
use crate::event::Timestamp;
use crate::model::handoff::{FeatureSummary, Field, Handoff, Resumed};
use crate::model::ticket::StageSummary;
use crate::model::ticket::ready::TicketSummary;
use crate::text::excerpt;

/// How much of another feature's task is shown.
const OTHER_TASK_CHARS: usize = 60;
/// How much is shown of the reason why a stage is held up.
const REASON_CHARS: usize = 200;

/// The lists that are shown of a diverged handoff, each with the label of its items.
const DIVERGED_LISTS: [(&str, Field); 5] = [
    ("Next", Field::NextSteps),
    ("Blocker", Field::Blockers),
    ("Question", Field::OpenQuestions),
    ("In progress", Field::InProgress),
    ("Accomplished", Field::Accomplished),
];

/// The parts that show what else is going on: diverged handoffs, roles, dispatches and features.
pub fn parts(resumed: &Resumed, now: Timestamp) -> Vec<Part> {
    let mut parts = Vec::new();
    for other in &resumed.diverged {
        parts.push(diverged(other, resumed, now));
    }

    let questions = resumed.role_questions.iter().map(|question| {
        let role = question.role.as_deref().unwrap_or_default();
        format!("{role}: {} [{}]", question.text, question.id)
    });
    parts.push(Part::list(
        "role_questions",
        "Questions from roles",
        questions.collect(),
    ));

    let dispatches = resumed.open_dispatches.iter().map(|dispatch| {
        let state = dispatch.state.as_str();
        format!(
            "{} ({state}): {} [{}]",
            dispatch.agent, dispatch.task, dispatch.id
        )
    });
    parts.push(Part::list(
        "dispatches",
        "Open dispatches",
        dispatches.collect(),
    ));

    let others = resumed.other_features.iter();
    let mut features: Vec<_> = others.map(|other| feature_line(other, now)).collect();
    if resumed.has_more_features {
        features.push("and more: handoff feature list".to_owned());
    }
    parts.push(Part::list(
        "other_features",
        "Other open features",
        features,
    ));

    let ready = resumed.ready.iter().map(TicketSummary::in_a_line);
    let title = "Ready in the backlog; `handoff ready --claim` takes the first";
    parts.push(Part::list("ready", title, ready.collect()).with_priority(Priority::FirstToGo));

    parts.retain(|part| !part.is_empty());
    parts
}

/// What the backlog says is wanted.
pub fn wanted(ticket: &TicketSummary) -> Part {
    Part::prose("ticket", "What is wanted", &ticket.description)
}

/// What is left of the try that got the ticket parked; `None` if nothing is.
pub fn last_try(ticket: &TicketSummary) -> Option<Part> {
    let mut facts = Vec::new();
    if let Some(command) = &ticket.leftovers {
        facts.push(format!("Its changes are set aside: {command}"));
    }
    if !ticket.last_output.is_empty() {
        facts.push(format!("The last lines printed:\n{}", ticket.last_output));
    }

    let part = Part::list("parked", "Its last try", facts);
    (!part.is_empty()).then_some(part)
}

/// What the other handoff says that the resumed one does not.
fn diverged(other: &Handoff, resumed: &Resumed, now: Timestamp) -> Part {
    let main = &resumed.handoff;
    let mut items = vec![format!(
        "{} ({}); all of it: handoff show {}{}",
        other.task,
        other.status,
        other.hash.short(),
        resumed.session_flag
    )];

    for item in &other.ended_by_it {
        let is_answered = main.answers.iter().any(|answer| answer.question == *item);
        if !is_answered && !other.accomplished.contains(item) {
            items.push(format!("Dropped: {item}"));
        }
    }

    for (label, field) in DIVERGED_LISTS {
        let mut known: HashSet<_> = main.list(field).iter().collect();
        known.extend(&other.ended_by_resumed);
        if field == Field::OpenQuestions {
            known.extend(main.answers.iter().map(|answer| &answer.question));
        }
        for item in other.list(field) {
            if !known.contains(item) {
                items.push(format!("{label}: {item}"));
            }
        }
    }
    if !main.notes.contains(&other.notes) {
        items.push(format!("Notes: {}", other.notes));
    }

    let by = match &other.who {
        Some(who) => format!(" by {who}"),
        None => String::new(),
    };
    let age = other.time.age(now);
    let title = format!("Diverged: also handed off {age}{by}, unseen by this one");
    Part::list("diverged", &title, items).essential()
}

pub fn feature_line(other: &FeatureSummary, now: Timestamp) -> String {
    let task = excerpt(other.task.as_deref().unwrap_or_default(), OTHER_TASK_CHARS);
    let age = other.updated.age(now);

    match &other.branch {
        Some(branch) => format!("{}: {task} ({age} on {branch})", other.feature),
        None => format!("{}: {task} ({age})", other.feature),
    }
}

pub fn stage_remark(stage: &StageSummary) -> String {
    let reason = match &stage.reason {
        Some(reason) => format!(": {}", excerpt(reason, REASON_CHARS)),
        None => String::new(),
    };

    format!(
        "It is at stage {} ({}), which is {}{reason}.",
        stage.stage,
        stage.owner,
        stage.state.as_str()
    )
}
