//! What `recall` can find in an event: memories, decisions, constraints, dead ends and answers.

use super::handoff::{Field, HandoffWritten};
use super::items::{Held, Item, ItemKind, QuestionAnswered};
use super::journal::{DecisionMade, JournalCreated};
use super::memory::{MemoryKind, MemorySaved};
use super::role::ContextWritten;
use super::{Action, Body, Origin, body_of};
use crate::event::{Event, Hash};
use crate::text::is_blank;

/// The types of the events that [`recallable_in`] finds something in.
pub const RECALLED_TYPES: &[&str] = &[
    MemorySaved::TYPE,
    HandoffWritten::TYPE,
    QuestionAnswered::TYPE,
    ContextWritten::TYPE,
    DecisionMade::TYPE,
    JournalCreated::TYPE,
];

/// An item as its event gives it, whether or not it stands.
pub struct Recallable {
    pub held: Held,
    /// A memory's own kind, or the one that is nearest to the item's.
    pub kind: MemoryKind,
    pub tags: Vec<String>,
}

impl Recallable {
    fn new(event: &Event, item_kind: ItemKind, index: usize, text: &str) -> Self {
        let kind = match item_kind {
            ItemKind::Decision => MemoryKind::Decision,
            ItemKind::Constraint => MemoryKind::Convention,
            ItemKind::FailedApproach => MemoryKind::Gotcha,
            ItemKind::Question | ItemKind::Answer | ItemKind::Memory => MemoryKind::Discovery,
        };
        Self {
            held: Held::new(event, item_kind, index, text),
            kind,
            tags: Vec::new(),
        }
    }

    fn decision(event: &Event, index: usize, made: DecisionMade) -> Self {
        let mut found = Self::new(event, ItemKind::Decision, index, &made.decision);
        let item = &mut found.held.item;
        item.rationale = made.rationale.filter(|reason| !is_blank(reason));
        item.time = made.time.unwrap_or(item.time);
        found
    }

    fn answer(event: &Event, index: usize, question: Option<String>, answer: &str) -> Self {
        let mut found = Self::new(event, ItemKind::Answer, index, answer);
        found.held.item.question = question.filter(|question| !is_blank(question));
        found
    }

    fn item(&self) -> &Item {
        &self.held.item
    }

    /// All that it says: an answer with its question, and a decision with its reason.
    pub fn text(&self) -> String {
        match &self.item().question {
            Some(question) => format!("{question} → {}", self.item().text),
            None => self.item().with_reason(),
        }
    }

    /// The words by which it is found.
    pub fn words(&self) -> String {
        if self.item().kind != ItemKind::Memory {
            return self.text();
        }
        format!(
            "{} {} {}",
            self.text(),
            self.tags.join(" "),
            self.kind.as_str()
        )
    }

    /// What is the same for every event of a feature that gives this item.
    pub fn sameness(&self) -> Hash {
        let item = self.item();
        let parts = [
            item.feature.as_deref().unwrap_or_default(),
            item.question.as_deref().unwrap_or_default(),
            &item.text,
        ];
        Hash::of(format!("{:?}\0{}", item.kind, parts.join("\0")))
    }
}

/// The items that the event gives, apart from questions.
pub fn recallable_in(event: &Event) -> Vec<Recallable> {
    let mut found = Vec::new();

    if let Some(saved) = body_of::<MemorySaved>(event) {
        let mut memory = Recallable::new(event, ItemKind::Memory, 0, &saved.text);
        memory.kind = saved.kind;
        memory.tags = saved.tags;
        found.push(memory);
    } else if let Some(handoff) = body_of::<HandoffWritten>(event) {
        found = in_handoff(event, &handoff);
    } else if let Some(body) = body_of::<QuestionAnswered>(event) {
        let answer = Recallable::answer(event, 0, Some(body.question), &body.answer);
        found.push(answer);
    } else if let Some(context) = body_of::<ContextWritten>(event) {
        for (index, typed) in context.answers.into_iter().enumerate() {
            let answer = Recallable::answer(event, index, typed.question, &typed.answer);
            found.push(answer);
        }
    } else if let Some(made) = body_of::<DecisionMade>(event) {
        found.push(Recallable::decision(event, 0, made));
    } else if let Some(journal) = body_of::<JournalCreated>(event) {
        for (index, made) in journal.decisions.into_iter().enumerate() {
            found.push(Recallable::decision(event, index, made));
        }
    }

    found.retain(|one| !is_blank(&one.item().text));
    found
}

fn in_handoff(event: &Event, handoff: &HandoffWritten) -> Vec<Recallable> {
    let mut found = Vec::new();
    for (field, kind) in Field::standing() {
        for (index, text) in handoff.list(field).iter().enumerate() {
            let mut one = Recallable::new(event, kind, index, text);
            one.held.item.time = Origin::time_or_own(handoff.origin(), event);
            found.push(one);
        }
    }
    found
}
