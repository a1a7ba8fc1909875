//! The sections of a brief that show the handoff itself, in their order.

use std::collections::HashMap;
use std::ops::Range;

use super::ages::Ages;
use super::budget::{Keep, Part, Priority, SECTION_KEY, Style};
use super::drift;
use super::merge_step::asks_for_the_merge;
use crate::document::{self, placeholders::MERGED_STEP};
use crate::model::drift::Drift;
use crate::model::feature::FeatureState;
use crate::model::handoff::{Field, Handoff, NOTES, Note, SECTIONS, Section};
use crate::model::items::ItemKind;
use crate::model::rules::Rule;
use crate::text::counted;

/// How many carried items a brief with a budget shows of the lists that only grow.
const CARRIED_SHOWN: usize = 5;

/// The sizes of text that are searched for warnings. Less is seldom cut, and more would be slow to
/// search at each resume.
const LONG_TEXT_BYTES: Range<usize> = 5000..256 << 10;

/// How many warnings are shown above a note. An old one may name dozens of changed files.
const WARNINGS_OF_A_NOTE: usize = 12;

/// A handoff, and what is known of it beyond its text.
pub struct Shown<'a> {
    pub handoff: &'a Handoff,
    pub state: FeatureState,
    pub rules: &'a [Rule],
    /// How the working tree differs from it, if that was checked.
    pub drift: Option<&'a Drift>,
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
        self.drift.is_some_and(|drift| drift.merged) && asks_for_the_merge(step)
    }

    fn warnings(&self, drift: &Drift) -> Part {
        let mut warnings = drift::warnings(drift, self.state);

        let steps = self.handoff.next_steps.iter();
        let overtaken = steps.filter(|step| self.is_overtaken(step)).count();
        if overtaken > 0 && self.has_work_left() {
            let steps = counted(overtaken, "next step");
            // The first warning tells of the merge, and this belongs right after it.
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
    fn growing_list(&self, field: Field) -> Part {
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
    let handoff = shown.handoff;
    let list = |field| part_for(field, handoff.list(field).to_vec());
    let mut parts = Vec::new();

    if let Some(drift) = shown.drift {
        parts.push(shown.warnings(drift).essential());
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
        shown.growing_list(Field::Accomplished),
        with_ids(shown, Field::Decisions, ItemKind::Decision),
        with_ids(shown, Field::FailedApproaches, ItemKind::FailedApproach),
        shown.growing_list(Field::Verification),
        list(Field::KeyFiles),
        list(Field::KeyDirs),
    ]);

    if let Some(drift) = shown.drift {
        let patterns = drift::found(&drift.patterns);
        let symbols = drift::found(&drift.symbols);
        parts.push(part_for(Field::GrepPatterns, patterns));
        parts.push(part_for(Field::Symbols, symbols));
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
    // The note shows its own standing items, so only the others are listed above it.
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
    if let Some(drift) = shown.drift {
        let warnings = shown.warnings(drift).essential();
        parts.push(warnings.at_most(WARNINGS_OF_A_NOTE));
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
