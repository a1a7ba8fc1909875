//! The sections of a brief, in their order.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::ages::Ages;
use super::budget::{Keep, Part, Priority, SECTION_KEY, Style};
use super::drift;
use crate::document::{self, placeholders::MERGED_STEP};
use crate::event::Timestamp;
use crate::model::drift::Drift;
use crate::model::feature::FeatureState;
use crate::model::handoff::{
    FeatureSummary, Field, Handoff, NOTES, Note, Resumed, SECTIONS, Section,
};
use crate::model::items::ItemKind;
use crate::model::rules::Rule;
use crate::model::ticket::StageSummary;
use crate::model::ticket::ready::TicketSummary;
use crate::text::{counted, excerpt};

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

/// How many carried items a brief with a budget shows of the lists that only grow.
const CARRIED_SHOWN: usize = 5;

/// Less text is seldom cut, and more would be slow to weigh at each resume.
const LONG_TEXT_BYTES: Range<usize> = 5000..256 << 10;

/// An old note may name dozens of files that have changed since.
const WARNINGS_OF_A_NOTE: usize = 12;

/// A handoff, and what is known of it beyond its text.
pub struct Shown<'a> {
    pub handoff: &'a Handoff,
    pub state: FeatureState,
    pub rules: &'a [Rule],
    /// Its check against the working tree.
    pub checked: Option<&'a Drift>,
    pub ages: Ages<'a>,
}

impl Shown<'_> {
    pub fn has_work_left(&self) -> bool {
        self.state == FeatureState::Open && !self.handoff.is_done()
    }

    /// A list whose carried items say how old they are.
    fn dated(&self, field: Field) -> Part {
        let items = self.handoff.list(field).iter();
        let marked = items.map(|item| self.ages.marked(field.key(), item));
        part_for(field, marked.collect())
    }

    /// Whether the step asks for a merge that has happened since.
    fn is_overtaken(&self, step: &str) -> bool {
        self.checked.is_some_and(|drift| drift.merged) && drift::asks_for_the_merge(step)
    }

    fn warnings(&self, checked: &Drift) -> Part {
        let mut warnings = drift::warnings(checked, self.state);

        let steps = self.handoff.next_steps.iter();
        let overtaken = steps.filter(|step| self.is_overtaken(step)).count();
        if overtaken > 0 && self.has_work_left() {
            let steps = counted(overtaken, "next step");
            warnings.insert(1, format!("Left out, as the merge has happened: {steps}."));
        }
        Part::list("drift", "Since this was written", warnings)
    }

    fn next_steps(&self) -> Part {
        let field = Field::NextSteps;
        let mut steps = Vec::new();
        for step in &self.handoff.next_steps {
            // A step keeps its number, by which `--done` knows it.
            if self.is_overtaken(step) {
                steps.push(MERGED_STEP.to_owned());
            } else {
                steps.push(self.ages.marked(field.key(), step));
            }
        }

        while steps.last().is_some_and(|step| step == MERGED_STEP) {
            steps.pop();
        }
        part_for(field, steps).styled(Style::Steps)
    }

    fn rules(&self) -> Part {
        let rules = self.rules.iter().map(Rule::in_a_line);
        Part::list("rules", "Project rules", rules.collect()).keeping(Keep::Last)
    }

    /// A list that grows with every addition, and of which the latest items matter most.
    fn record(&self, field: Field) -> Part {
        let items = self.handoff.list(field);
        let is_carried = |item: &&String| self.ages.is_carried(field.key(), item);
        let carried = items.iter().take_while(is_carried).count();
        if carried == 0 {
            return self.dated(field);
        }

        self.dated(field)
            .keeping(Keep::Last)
            .at_most(items.len() - carried + CARRIED_SHOWN)
    }

    fn notes(&self) -> Part {
        let pieces = self.ages.marked_notes(&self.handoff.notes);
        Part::list(NOTES, "Notes", pieces)
            .styled(Style::Prose)
            .keeping(Keep::Last)
    }
}

/// The parts that show the handoff itself.
pub fn of_handoff(shown: &Shown) -> Vec<Part> {
    let Shown {
        handoff, checked, ..
    } = *shown;
    let list = |field| part_for(field, handoff.list(field).to_vec());
    let mut parts = Vec::new();

    if let Some(checked) = checked {
        parts.push(shown.warnings(checked).essential());
    }
    if shown.has_work_left() {
        parts.push(shown.next_steps().essential());
    }
    parts.extend([
        shown.dated(Field::Blockers).essential(),
        shown.rules().binding(),
        with_ids(shown, Field::Constraints, ItemKind::Constraint).binding(),
        answers(handoff).binding(),
        cautions(handoff).binding(),
        with_ids(shown, Field::OpenQuestions, ItemKind::Question),
        shown.dated(Field::InProgress),
        shown.record(Field::Accomplished),
        with_ids(shown, Field::Decisions, ItemKind::Decision),
        with_ids(shown, Field::FailedApproaches, ItemKind::FailedApproach),
        shown.record(Field::Verification),
        list(Field::KeyFiles),
        list(Field::KeyDirs),
    ]);

    if let Some(checked) = checked {
        parts.push(part_for(
            Field::GrepPatterns,
            drift::found(&checked.patterns),
        ));
        parts.push(part_for(Field::Symbols, drift::found(&checked.symbols)));
    } else {
        parts.push(list(Field::GrepPatterns).styled(Style::Code));
        parts.push(list(Field::Symbols));
    }
    parts.push(list(Field::Artifacts));
    parts.push(shown.notes());
    parts.retain(|part| !part.is_empty());

    // A section stays even with no text, since its heading is someone's words.
    parts.extend(handoff.sections.iter().map(|it| section(it, &shown.ages)));
    parts
}

/// The parts above an imported note: what has happened since, the next steps, and what stands for the
/// feature besides.
pub fn above_a_note(shown: &Shown, note: &Note) -> Vec<Part> {
    let mut besides = shown.handoff.clone();
    for (field, _) in Field::standing() {
        besides
            .list_mut(field)
            .retain(|it| !note.items.contains(it));
    }
    let shown = Shown {
        handoff: &besides,
        ages: Ages::default(),
        ..*shown
    };

    let mut parts = Vec::new();
    if let Some(checked) = shown.checked {
        parts.push(
            shown
                .warnings(checked)
                .essential()
                .at_most(WARNINGS_OF_A_NOTE),
        );
    }
    if shown.has_work_left() {
        parts.push(shown.next_steps().essential());
    }
    parts.extend([
        shown.rules().binding(),
        with_ids(&shown, Field::Constraints, ItemKind::Constraint).binding(),
        answers(&besides).binding(),
        with_ids(&shown, Field::Decisions, ItemKind::Decision),
        with_ids(&shown, Field::FailedApproaches, ItemKind::FailedApproach),
    ]);
    parts.retain(|part| !part.is_empty());
    parts
}

fn part_for(field: Field, items: Vec<String>) -> Part {
    Part::list(field.key(), field.title(), items)
}

/// A list whose items carry the ids by which they can be answered or forgotten.
fn with_ids(shown: &Shown, field: Field, kind: ItemKind) -> Part {
    let handoff = shown.handoff;
    let ids: HashMap<_, _> = handoff
        .items
        .iter()
        .filter(|item| item.kind == kind)
        .map(|item| (item.with_reason(), &item.id))
        .collect();
    let items = handoff.list(field).iter().map(|text| {
        let marked = shown.ages.marked(field.key(), text);
        match ids.get(text) {
            Some(id) => format!("{marked} [{id}]"),
            None => marked,
        }
    });

    let mut part = part_for(field, items.collect());
    // The other kinds pile up over a feature's life, and the latest matter most.
    if kind != ItemKind::Question {
        part = part.keeping(Keep::Last);
    }
    if handoff.earlier_left_out.contains(&field) {
        part = part.with_earlier_left_out();
    }
    part
}

fn answers(handoff: &Handoff) -> Part {
    let answers = handoff
        .answers
        .iter()
        .map(|answer| format!("{} [{}]", answer.in_a_line(), answer.id));

    let part = Part::list("answers", "Answers", answers.collect()).keeping(Keep::Last);
    if handoff.has_earlier_answers {
        return part.with_earlier_left_out();
    }
    part
}

/// What must be obeyed in a text so long that the brief may have to cut it.
fn cautions(handoff: &Handoff) -> Part {
    let mut texts = vec![("", handoff.notes.as_str())];
    texts.extend(handoff.sections.iter().map(|it| (&*it.heading, &*it.text)));
    let bytes: usize = texts.iter().map(|(_, text)| text.len()).sum();

    let mut cautions = Vec::new();
    if LONG_TEXT_BYTES.contains(&bytes) {
        for (heading, text) in texts {
            cautions.extend(document::cautions(heading, text));
        }
    }
    Part::list("cautions", "Warnings in the text below", cautions)
}

fn section(section: &Section, ages: &Ages) -> Part {
    let title = if section.heading.is_empty() {
        "Also noted"
    } else {
        &section.heading
    };

    let part = Part::prose(SECTION_KEY, title, &ages.marked(SECTIONS, &section.text));
    if section.heading == Section::HEADINGS {
        part.with_priority(Priority::FirstToGo)
    } else {
        part
    }
}

/// The parts that show what else is going on: diverged handoffs, roles, dispatches and features.
pub fn of_surroundings(resumed: &Resumed, now: Timestamp) -> Vec<Part> {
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
