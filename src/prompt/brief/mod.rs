//! The brief: what `resume` prints for the next agent.

mod ages;
mod budget;
mod drift;
mod merge_step;
mod note;
mod observed;
mod outline;
mod parts;
mod surroundings;
mod without_handoff;

use std::time::Duration;

use serde::Serialize;

use super::rules::memories_remark;
use crate::error::Result;
use crate::event::Timestamp;
use crate::model::DatedBy;
use crate::model::feature::FeatureState;
use crate::model::handoff::{Choice, Handoff, Resumed};
use crate::template::{Template, Templates};
use crate::text::{counted, excerpt, shell_command, shell_flag};
use ages::Ages;
pub use ages::without_age;
use budget::Cut;
pub use budget::{Part, Style};
pub use merge_step::asks_for_the_merge;
use note::NoteText;
pub use observed::{Observations, check_in_words, command_in_words};
pub use outline::Outline;
use parts::Shown;
pub use surroundings::feature_line;
use surroundings::stage_remark;
pub use without_handoff::{of_observations, of_own_requests};

/// Agent hosts cut injected text at 10,000 bytes.
pub const DEFAULT_BYTES: usize = 9000;

/// How much is shown of a status.
const STATUS_CHARS: usize = 80;

/// Clocks that differ by no more than this are both taken to be right.
const CLOCK_SKEW: Duration = Duration::from_secs(3600);

/// What the command at the end of a brief shows an agent to fill in.
const EXAMPLE_FLAGS: &str = "--accomplished '…' --next-steps '…'";

#[derive(Clone, Serialize)]
struct Variables<'a> {
    task: String,
    feature: &'a str,
    status: String,
    age: String,
    timestamp: &'a str,
    actor: &'a str,
    /// The actor, git's user and the host, as far as the event names them.
    who: Option<&'a str>,
    branch: Option<&'a str>,
    commit: Option<&'a str>,
    short_hash: String,
    /// Whether a part holds rules, constraints or answers, which are more than background.
    has_rules: bool,
    remarks: Vec<String>,
    parts: Vec<Part>,
    omitted: Vec<String>,
    full_command: String,
    continue_command: String,
}

impl<'a> Variables<'a> {
    /// The variables that follow from the handoff alone.
    fn new(handoff: &'a Handoff, parts: Vec<Part>) -> Self {
        let feature = shell_flag("--feature", &handoff.feature);
        Self {
            task: handoff.task.clone(),
            feature: &handoff.feature,
            status: excerpt(&handoff.status, STATUS_CHARS),
            age: handoff.timestamp.clone(),
            timestamp: &handoff.timestamp,
            actor: &handoff.actor,
            who: handoff.who.as_deref(),
            branch: handoff.branch.as_deref(),
            commit: handoff.commit.as_deref(),
            short_hash: handoff.hash.short(),
            has_rules: parts.iter().any(Part::is_binding) || !handoff.constraints.is_empty(),
            remarks: Vec::new(),
            parts,
            omitted: Vec::new(),
            full_command: format!("handoff resume {feature} --full"),
            continue_command: format!("handoff write {feature} --add {EXAMPLE_FLAGS}"),
        }
    }
}

/// The brief, in at most `max_bytes`.
pub fn render(
    templates: &Templates,
    resumed: &Resumed,
    max_bytes: Option<usize>,
) -> Result<String> {
    if resumed.chosen_by == Choice::Trail {
        return without_handoff::of_a_trail(templates, resumed, max_bytes);
    }
    if let (Choice::Ticket, Some(ticket)) = (resumed.chosen_by, &resumed.ticket) {
        return without_handoff::of_a_ticket(templates, resumed, ticket, max_bytes);
    }
    render_within(templates, variables_of(resumed), max_bytes)
}

/// What the template of a recorded brief is given when nothing is cut.
pub fn outline(resumed: &Resumed) -> Outline {
    if let (Choice::Ticket, Some(ticket)) = (resumed.chosen_by, &resumed.ticket) {
        return without_handoff::outline_of_a_ticket(resumed, ticket);
    }

    let variables = variables_of(resumed);
    Outline::new(&variables.task, variables.remarks, &variables.parts)
}

fn variables_of(resumed: &Resumed) -> Variables<'_> {
    let handoff = &resumed.handoff;
    let now = resumed.now;

    let shown = Shown {
        handoff,
        state: resumed.feature_state,
        rules: &resumed.rules,
        drift: resumed.drift.as_ref(),
        ages: Ages::new(&resumed.carried, handoff.time, now),
    };
    let mut parts = match &handoff.note {
        Some(note) => parts::above_a_note(&shown, note),
        None => parts::of_handoff(&shown),
    };
    if let Some(ticket) = &resumed.ticket {
        if !ticket.description.is_empty() {
            parts.push(surroundings::wanted(ticket));
        }
        parts.extend(surroundings::last_try(ticket));
    }
    parts.extend(Observations::of(resumed).parts());
    parts.extend(surroundings::parts(resumed, now));

    // A note comes last, so that none of our own parts is taken for one of its sections.
    if let Some(note) = &handoff.note {
        let title = format!("The note as written, from {}", note.source.path);
        parts.push(Part::note(&title, NoteText::new(note, handoff)));
    }

    Variables {
        age: age_of(handoff, now),
        remarks: remarks(resumed, now),
        full_command: resumed.full_command.clone(),
        continue_command: format!("{} --add {EXAMPLE_FLAGS}", resumed.continue_command),
        ..Variables::new(handoff, parts)
    }
}

/// A brief that depends on nothing but the handoff, so that it reads the same on any day.
pub fn timeless(templates: &Templates, handoff: &Handoff) -> Result<String> {
    let parts = parts::of_handoff(&Shown {
        handoff,
        state: FeatureState::Open,
        rules: &[],
        drift: None,
        ages: Ages::default(),
    });
    render_within(
        templates,
        Variables::new(handoff, parts),
        Some(DEFAULT_BYTES),
    )
}

fn render_within(
    templates: &Templates,
    mut frame: Variables,
    max_bytes: Option<usize>,
) -> Result<String> {
    // What may be cut is taken out, so that the frame is cheap to copy for each try.
    let task = std::mem::take(&mut frame.task);
    let parts = std::mem::take(&mut frame.parts);

    let render = |cut: Cut| {
        let variables = Variables {
            task: cut.task,
            parts: cut.parts,
            omitted: cut.omitted,
            ..frame.clone()
        };
        templates.render_printable(Template::BRIEF, &variables)
    };
    budget::fit(&task, &parts, max_bytes, &frame.full_command, render)
}

fn age_of(handoff: &Handoff, now: Timestamp) -> String {
    if handoff.time.before(CLOCK_SKEW) > now {
        return format!("at {} (by a clock that runs ahead)", handoff.timestamp);
    }

    let age = handoff.time.age(now);
    match handoff.note.as_ref().map(|note| note.dated_by) {
        // It states a day and no time, so an age in hours would be made up.
        Some(DatedBy::Text) if handoff.timestamp.ends_with("T00:00:00Z") => {
            let day = format!("on {:.10}", handoff.timestamp);
            if age.ends_with("days ago") {
                return format!("{age}, {day}");
            }
            day
        }
        Some(DatedBy::Commit) => format!("{age}, going by its last commit"),
        Some(DatedBy::File) => format!("at a time that is not known (last saved {age})"),
        _ => age,
    }
}

/// The lines between the brief's head and its first section.
fn remarks(resumed: &Resumed, now: Timestamp) -> Vec<String> {
    let session = &resumed.session_flag;
    let observations = Observations::of(resumed);
    let mut remarks = observations.remarks();

    for path in &resumed.changed_notes {
        remarks.push(format!(
            "{path} has changed since it was imported, so read it, or take it in with: {}",
            shell_command("import", &[path], session)
        ));
    }

    let loose_changes = resumed
        .loose_changes
        .iter()
        .chain(&resumed.earlier_loose_changes);
    for loose in loose_changes {
        // Several sessions may have changed the same files, and would each say the same.
        let remark = loose.in_words(now);
        if !observations.tells_of(loose) && !remarks.contains(&remark) {
            remarks.push(remark);
        }
    }

    if resumed.ledger_damaged {
        remarks.push(format!(
            "Warning: the ledger is damaged, so a later handoff may be missing. \
             Run `handoff verify{session}`."
        ));
    }

    if is_merely_the_latest(resumed) {
        let remark = "No handoff belongs to this session or branch; this is the latest of all.";
        remarks.push(remark.to_owned());
    }
    if resumed.superseded_by.is_some() {
        let feature = shell_flag("--feature", &resumed.handoff.feature);
        remarks.push(format!(
            "The feature has a later handoff from another branch: handoff resume {feature}{session}"
        ));
    }

    remarks.extend(closed_remark(resumed));
    if let Some(stage) = &resumed.stage {
        remarks.push(stage_remark(stage));
    }
    if let Some(drift) = &resumed.drift {
        remarks.extend(drift::reassurance(drift));
    }
    remarks.extend(memories_remark(resumed.memory_count));
    remarks
}

/// Whether the handoff was chosen only for being the latest, with nothing to tie it to this branch.
fn is_merely_the_latest(resumed: &Resumed) -> bool {
    let grew_from_it = resumed.drift.as_ref().is_some_and(|drift| drift.descends);
    // Few notes name a branch, and one that does not belongs to this branch as much as to any.
    let is_of_any_branch = resumed.handoff.note.is_some() && resumed.handoff.branch.is_none();

    resumed.chosen_by == Choice::Latest && !grew_from_it && !is_of_any_branch
}

/// Says that the feature is finished. Its brief then shows no next steps, so this counts any that
/// its handoff has.
fn closed_remark(resumed: &Resumed) -> Option<String> {
    let handoff = &resumed.handoff;
    let mut sentences = Vec::new();

    let is_open = resumed.feature_state == FeatureState::Open;
    if !is_open {
        let state = resumed.feature_state.as_str();
        sentences.push(format!("The feature is {state}."));
    }
    if (!is_open || handoff.is_done()) && !handoff.next_steps.is_empty() {
        sentences.push(format!(
            "Its handoff still lists {}: handoff show {}{}",
            counted(handoff.next_steps.len(), "next step"),
            handoff.hash.short(),
            resumed.session_flag
        ));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
