//! The brief: what `resume` prints for the next agent.

mod budget;
mod drift;
mod parts;

use serde::Serialize;

use crate::error::Result;
use crate::event::Timestamp;
use crate::model::drift::Drift;
use crate::model::feature::FeatureState;
use crate::model::handoff::{Choice, Field, Handoff, Resumed};
use crate::template::{Template, Templates};
use crate::text::{excerpt, printable, shell_flag};
use budget::{Keep, Part};
use parts::parts;

/// Agent hosts cut injected text at 10,000 bytes.
pub const DEFAULT_BYTES: usize = 9000;

#[derive(Clone, Serialize)]
struct Variables<'a> {
    task: String,
    feature: &'a str,
    status: String,
    age: String,
    timestamp: &'a str,
    actor: &'a str,
    branch: Option<&'a str>,
    commit: Option<&'a str>,
    short_hash: String,
    remarks: Vec<String>,
    parts: Vec<Part>,
    omitted: Vec<String>,
    full_command: String,
    continue_command: String,
}

impl<'a> Variables<'a> {
    fn new(handoff: &'a Handoff, closed: bool, drift: Option<&Drift>) -> Self {
        let feature = shell_flag("--feature", &handoff.feature);
        Self {
            task: handoff.task.clone(),
            feature: &handoff.feature,
            status: excerpt(&handoff.status, 80),
            age: handoff.timestamp.clone(),
            timestamp: &handoff.timestamp,
            actor: &handoff.actor,
            branch: handoff.branch.as_deref(),
            commit: handoff.commit.as_deref(),
            short_hash: handoff.hash.short(),
            remarks: Vec::new(),
            parts: parts(handoff, closed, drift),
            omitted: Vec::new(),
            full_command: format!("handoff resume {feature} --full"),
            continue_command: with_example_flags(&format!("handoff write {feature}"), true),
        }
    }
}

fn with_example_flags(command: &str, update: bool) -> String {
    let update = if update { " --update" } else { "" };
    format!("{command}{update} --accomplished '…' --next-steps '…'")
}

/// The brief, in at most `max_bytes`.
pub fn render(
    templates: &Templates,
    resumed: &Resumed,
    max_bytes: Option<usize>,
) -> Result<String> {
    let handoff = &resumed.handoff;
    let now = Timestamp::from_micros(
        handoff
            .time
            .micros()
            .saturating_add(resumed.age_seconds as i64 * 1_000_000),
    );
    let mut variables = Variables::new(
        handoff,
        resumed.feature_state != FeatureState::Open,
        resumed.drift.as_ref(),
    );
    variables.age = handoff.time.age(now);
    variables.remarks = remarks(resumed, now);
    variables.full_command.clone_from(&resumed.full_command);
    // An update would build on the later handoff, which this brief does not show.
    variables.continue_command =
        with_example_flags(&resumed.continue_command, resumed.superseded_by.is_none());
    for other in &resumed.diverged {
        let lists = [
            ("Next", Field::NextSteps),
            ("Blocker", Field::Blockers),
            ("Question", Field::OpenQuestions),
            ("In progress", Field::InProgress),
            ("Accomplished", Field::Accomplished),
        ];
        let items = lists.iter().flat_map(|(label, field)| {
            other
                .list(*field)
                .iter()
                .map(move |item| format!("{label}: {item}"))
        });
        let lead = format!(
            "{} ({}); all of it: handoff show {}{}",
            other.task,
            other.status,
            other.hash.short(),
            resumed.session_flag
        );
        let items = std::iter::once(lead)
            .chain(items)
            .chain((!other.notes.is_empty()).then(|| format!("Notes: {}", other.notes)))
            .collect();
        let title = format!(
            "Diverged: also handed off {} by {}, unseen by this one",
            other.time.age(now),
            other.actor
        );
        variables
            .parts
            .extend(Part::list("diverged", &title, items, Keep::First).map(Part::essential));
    }
    let waiting = resumed.role_questions.iter().map(|question| {
        format!(
            "{}: {} [{}]",
            question.role.as_deref().unwrap_or_default(),
            question.text,
            question.id
        )
    });
    variables.parts.extend(Part::list(
        "role_questions",
        "Questions from roles",
        waiting.collect(),
        Keep::First,
    ));
    let out = resumed.open_dispatches.iter().map(|out| {
        format!(
            "{} ({}): {} [{}]",
            out.agent,
            out.state.as_str(),
            out.task,
            out.id
        )
    });
    variables.parts.extend(Part::list(
        "dispatches",
        "Open dispatches",
        out.collect(),
        Keep::First,
    ));
    let others = resumed.other_features.iter().map(|other| {
        let task = excerpt(other.task.as_deref().unwrap_or_default(), 60);
        let branch = other
            .branch
            .as_ref()
            .map(|branch| format!(" on {branch}"))
            .unwrap_or_default();
        format!(
            "{}: {task} ({}{branch})",
            other.feature,
            other.updated.age(now)
        )
    });
    variables.parts.extend(Part::list(
        "other_features",
        "Other open features",
        others.collect(),
        Keep::First,
    ));
    fitted(templates, &variables, max_bytes)
}

/// A brief that depends on nothing but the handoff, so that it reads the same on any day.
pub fn timeless(templates: &Templates, handoff: &Handoff) -> Result<String> {
    fitted(
        templates,
        &Variables::new(handoff, false, None),
        Some(DEFAULT_BYTES),
    )
}

fn fitted(templates: &Templates, whole: &Variables, max_bytes: Option<usize>) -> Result<String> {
    let frame = Variables {
        task: String::new(),
        parts: Vec::new(),
        ..whole.clone()
    };
    let render = |cut: budget::Cut| {
        let variables = Variables {
            task: cut.task,
            parts: cut.parts,
            omitted: cut.omitted,
            ..frame.clone()
        };
        templates
            .render(Template::BRIEF, &variables)
            .map(|text| printable(&text).into_owned())
    };
    budget::fit(
        &whole.task,
        &whole.parts,
        max_bytes,
        &whole.full_command,
        render,
    )
}

fn remarks(resumed: &Resumed, now: Timestamp) -> Vec<String> {
    let (handoff, session) = (&resumed.handoff, &resumed.session_flag);
    let remarks = [
        resumed.loose_changes.as_ref().map(|loose| loose.in_words(now)),
        resumed.ledger_damaged.then(|| {
            format!("Warning: the ledger is damaged, so a later handoff may be missing. Run `handoff verify{session}`.")
        }),
        (resumed.chosen_by == Choice::Latest)
            .then(|| "No handoff belongs to this session or branch; this is the latest of all.".to_owned()),
        resumed.superseded_by.map(|_| {
            format!(
                "The feature has a later handoff from another branch: handoff resume {}{session}",
                shell_flag("--feature", &handoff.feature)
            )
        }),
        (resumed.feature_state != FeatureState::Open)
            .then(|| format!("The feature is {}.", resumed.feature_state.as_str())),
        resumed.stage.as_ref().map(|stage| {
            let reason = stage.reason.as_ref().map(|reason| format!(": {}", excerpt(reason, 200))).unwrap_or_default();
            format!("It is at stage {} ({}), which is {}{reason}.", stage.stage, stage.owner, stage.state.as_str())
        }),
        resumed.drift.as_ref().and_then(drift::reassurance),
    ];
    remarks.into_iter().flatten().collect()
}
