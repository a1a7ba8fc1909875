//! Items that outlive the event that made them: questions until they are answered, and decisions,
//! constraints, failed approaches and answers until they are forgotten.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Concern, Direction, Draft, Key, Mentions, State};
use crate::error::{Error, Result};
use crate::event::{Event, Hash, Order, Timestamp};
use crate::limits;
use crate::text::{excerpt, is_blank};

/// What sort of thing an [`Item`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ItemKind {
    /// A question that waits for an answer.
    Question,
    /// The answer to a question.
    Answer,
    /// A choice that was made.
    Decision,
    /// A rule that the work must keep.
    Constraint,
    /// Something that was tried and did not work.
    FailedApproach,
    /// Something remembered across features.
    Memory,
}

impl ItemKind {
    const ALL: [Self; 6] = [
        Self::Question,
        Self::Answer,
        Self::Decision,
        Self::Constraint,
        Self::FailedApproach,
        Self::Memory,
    ];

    fn letter(self) -> &'static str {
        match self {
            Self::Question => "q",
            Self::Answer => "a",
            Self::Decision => "d",
            Self::Constraint => "c",
            Self::FailedApproach => "f",
            Self::Memory => "m",
        }
    }
}

/// Something recorded that still holds, with the id by which commands name it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Item {
    /// The start of its event's hash and its position there, such as `5f0c2a91-q1`.
    pub id: String,
    /// What sort of item it is.
    pub kind: ItemKind,
    /// What it says.
    pub text: String,
    /// When it was recorded.
    pub time: Timestamp,
    /// The feature that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feature: Option<String>,
    /// For an answer, its question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// For a question or an answer, the role that asked, with any scope after a colon; none if a handoff did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// For a decision, the reason given with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rationale: Option<String>,
}

impl Item {
    pub(crate) fn with_reason(&self) -> String {
        self.rationale.as_ref().map_or_else(
            || self.text.clone(),
            |reason| format!("{} — {reason}", self.text),
        )
    }
}

/// A question that has been answered.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The id that `forget` takes.
    pub id: String,
    /// What was asked; empty if the answer named no question.
    pub question: String,
    /// What was answered.
    pub answer: String,
}

impl From<Item> for Answer {
    fn from(item: Item) -> Self {
        Self {
            id: item.id,
            question: item.question.unwrap_or_default(),
            answer: item.text,
        }
    }
}

impl Answer {
    pub(crate) fn in_a_line(&self) -> String {
        let [question, answer] =
            [&self.question, &self.answer].map(|text| excerpt(text, usize::MAX));
        if question.is_empty() {
            answer
        } else {
            format!("{question} → {answer}")
        }
    }
}

/// Names an item by the event that made it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ItemRef {
    /// The event's hash.
    pub event: Hash,
    /// Which of the event's lists holds the item.
    pub kind: ItemKind,
    /// The item's position in that list, from 1.
    pub position: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Held {
    pub at: ItemRef,
    pub clock: u64,
    pub item: Item,
}

impl Held {
    /// The item at `index` in one of the event's lists.
    pub fn new(event: &Event, kind: ItemKind, index: usize, text: &str) -> Self {
        let at = ItemRef {
            event: event.hash(),
            kind,
            position: u32::try_from(index + 1).unwrap_or(u32::MAX),
        };
        let item = Item {
            id: format!("{:.8}-{}{}", at.event, kind.letter(), at.position),
            kind,
            text: text.to_owned(),
            time: event.header().time,
            feature: event.header().feature.clone(),
            question: None,
            role: None,
            rationale: None,
        };
        Self {
            at,
            clock: event.header().clock,
            item,
        }
    }

    fn feature(&self) -> &str {
        self.item.feature.as_deref().unwrap_or_default()
    }

    fn asker(&self) -> &str {
        self.item.role.as_deref().unwrap_or_default()
    }

    fn list_key(&self) -> Key<Item> {
        let order = Order {
            clock: self.clock,
            hash: self.at.event,
        };
        list(self.at.kind, self.feature(), self.asker())
            .order(order)
            .number(self.at.position.into())
    }

    fn text_key(&self) -> Key<ItemRef> {
        let text = [
            self.asker(),
            self.item.question.as_deref().unwrap_or_default(),
            &self.item.text,
        ]
        .join("\0");
        Key::table("item-text")
            .and(self.feature())
            .and(self.at.kind.letter())
            .starting(&format!("{:.32}", Hash::of(text)))
    }
}

fn by_id(kind: ItemKind, position: u32, hash_prefix: &str) -> Key<Held> {
    Key::table("item")
        .and(kind.letter())
        .number(position.into())
        .starting(hash_prefix)
}

fn id_key(at: ItemRef) -> Key<Held> {
    by_id(at.kind, at.position, &at.event.to_string())
}

fn lists(kind: ItemKind) -> Key<Item> {
    Key::table("items").and(kind.letter())
}

fn list(kind: ItemKind, feature: &str, asker: &str) -> Key<Item> {
    lists(kind).and(feature).and(asker)
}

/// The newest `limit` items of a kind, oldest first. `asker` is a role, or empty for the feature's own.
pub fn newest(
    state: &State,
    kind: ItemKind,
    feature: &str,
    asker: &str,
    limit: usize,
) -> Vec<Item> {
    let mut items = state.scan(&list(kind, feature, asker), Direction::Descending, limit);
    items.reverse();
    items
}

/// Items of a kind from every asker, in one feature or in all.
pub fn of_everyone(
    state: &State,
    kind: ItemKind,
    feature: Option<&str>,
    limit: usize,
) -> Vec<Item> {
    let prefix = feature.into_iter().fold(lists(kind), Key::and);
    state.scan(&prefix, Direction::Ascending, limit)
}

fn forgotten_key(feature: &str, text: &str) -> Key<bool> {
    Key::table("forgotten")
        .and(feature)
        .starting(&format!("{:.32}", Hash::of(text)))
}

pub fn was_forgotten(state: &State, feature: &str, text: &str) -> bool {
    state.get(&forgotten_key(feature, text)).is_some()
}

pub fn standing(state: &State, at: ItemRef) -> Option<Held> {
    state.get(&id_key(at))
}

/// Makes an item stand, unless it is blank or the same one stands already.
pub(super) fn hold(state: &mut State, held: Held) {
    let text_key = held.text_key();
    if !is_blank(&held.item.text) && state.get(&text_key).is_none() {
        state.put(text_key, held.at);
        state.put(held.list_key(), held.item.clone());
        state.put(id_key(held.at), held);
    }
}

fn release(state: &mut State, at: ItemRef, event: &Event) {
    if let Some(held) = state
        .get(&id_key(at))
        .filter(|held| held.feature() == event.feature())
    {
        state.remove(held.text_key());
        state.remove(held.list_key());
        state.remove(id_key(at));
    }
}

pub(super) fn release_same(state: &mut State, like: &Held, event: &Event) {
    if let Some(at) = state.get(&like.text_key()) {
        release(state, at, event);
    }
}

/// What an asker has open, and what was answered since it last wrote.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Asked {
    open: Vec<String>,
    answered: Vec<String>,
}

fn asked_key(feature: &str, asker: &str) -> Key<Asked> {
    Key::table("asked").and(feature).and(asker)
}

fn question(event: &Event, role: Option<&str>, index: usize, text: &str) -> Held {
    let mut held = Held::new(event, ItemKind::Question, index, text);
    held.item.role = role.map(str::to_owned);
    held
}

/// Replaces an asker's open questions. One that is asked again keeps its id, and one that was
/// answered while the asker worked stays answered.
pub(super) fn ask(
    state: &mut State,
    event: &Event,
    role: Option<&str>,
    questions: &[String],
    time: Timestamp,
) {
    let key = asked_key(event.feature(), role.unwrap_or_default());
    let before = match state.get(&key) {
        None if questions.is_empty() => return,
        before => before.unwrap_or_default(),
    };
    let answered: HashSet<_> = before.answered.iter().collect();
    let open: HashMap<_, _> = questions
        .iter()
        .enumerate()
        .rev()
        .map(|(index, text)| (text, index))
        .collect();
    for dropped in before.open.iter().filter(|text| !open.contains_key(text)) {
        release_same(state, &question(event, role, 0, dropped), event);
    }
    for (text, index) in open
        .into_iter()
        .filter(|(text, _)| !answered.contains(text))
    {
        let mut held = question(event, role, index, text);
        held.item.time = time;
        hold(state, held);
    }
    state.put(
        key,
        Asked {
            open: questions.to_vec(),
            answered: Vec::new(),
        },
    );
}

/// Closes a question by its text, and makes the answer stand.
pub(super) fn settle(
    state: &mut State,
    event: &Event,
    role: Option<&str>,
    asked: Option<&str>,
    mut answer: Held,
) {
    if let Some(asked) = asked {
        release_same(state, &question(event, role, 0, asked), event);
        state.update(
            asked_key(event.feature(), role.unwrap_or_default()),
            |cell| cell.answered.push(asked.to_owned()),
        );
    }
    answer.item.question = asked.map(str::to_owned);
    answer.item.role = role.map(str::to_owned);
    // Given again, it is the newest word on the matter.
    release_same(state, &answer, event);
    hold(state, answer);
}

/// Finds what a short id names.
pub fn resolve(state: &State, id: &str) -> Result<Held> {
    const WHERE: &str = "copy an id, such as 5f0c2a91-q1, from `handoff resume --full`";
    let lower = id.trim().trim_matches(['[', ']', '`']).to_lowercase();
    let prefix = lower.split_once('-').and_then(|(hash, place)| {
        let kind = ItemKind::ALL
            .into_iter()
            .find(|kind| place.starts_with(kind.letter()))?;
        (hash.len() >= 4).then_some(by_id(kind, place[1..].parse().ok()?, hash))
    });
    let prefix = prefix
        .ok_or_else(|| Error::not_found(format!("`{id}` is not the id of an item"), WHERE))?;
    let mut found = state.scan(&prefix, Direction::Ascending, 2);
    if let [first, second] = &found[..] {
        let (first, second) = (first.at.event, second.at.event);
        return Err(Error::refused(
            format!("`{id}` names items of two events"),
            format!("start it with {first:.16} or {second:.16}"),
        ));
    }
    found.pop().ok_or_else(|| {
        Error::not_found(format!("nothing open or standing has the id `{id}`"), WHERE)
    })
}

pub fn decide_answer(held: &Held, text: &str) -> Result<Draft> {
    let item = &held.item;
    if item.kind != ItemKind::Question {
        return Err(Error::refused(
            format!("`{}` is not a question", item.id),
            "to end it, use `handoff forget`",
        ));
    }
    limits::check_not_blank("answer", text)?;
    limits::check_document_size("the answer", text.len())?;
    let body = QuestionAnswered {
        item: held.at,
        role: item.role.clone(),
        question: item.text.clone(),
        answer: text.to_owned(),
    };
    Ok(Draft::new(item.feature.as_deref(), &body))
}

pub fn decide_forget(held: &Held) -> Draft {
    Draft::new(
        held.item.feature.as_deref(),
        &ItemForgotten { item: held.at },
    )
}

/// An open question was answered.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct QuestionAnswered {
    /// The question.
    item: ItemRef,
    /// The role that asked; absent if a handoff did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The question's text, so that the answer stands alone.
    question: String,
    /// The answer.
    answer: String,
}

impl Action for QuestionAnswered {
    fn apply(&self, state: &mut State, event: &Event) {
        let asked = state
            .get(&id_key(self.item))
            .map_or_else(|| self.question.clone(), |held| held.item.text);
        let answer = Held::new(event, ItemKind::Answer, 0, &self.answer);
        settle(state, event, self.role.as_deref(), Some(&asked), answer);
    }

    fn describe(&self) -> String {
        format!(
            "answered \"{}\": {}",
            excerpt(&self.question, 60),
            excerpt(&self.answer, 80)
        )
    }

    fn blank(&mut self) {
        self.question.clear();
        self.answer.clear();
    }

    fn mentions(&self) -> Mentions {
        match &self.role {
            Some(role) => Mentions::none().role(role),
            None => Mentions::none(),
        }
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Handoff]
    }
}

/// An item no longer holds.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ItemForgotten {
    /// The item.
    item: ItemRef,
}

impl Action for ItemForgotten {
    fn apply(&self, state: &mut State, event: &Event) {
        if let Some(held) = standing(state, self.item) {
            state.put(
                forgotten_key(event.feature(), &held.item.with_reason()),
                true,
            );
        }
        release(state, self.item, event);
    }

    fn describe(&self) -> String {
        format!(
            "ended item {:.8}-{}{}",
            self.item.event,
            self.item.kind.letter(),
            self.item.position
        )
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Handoff]
    }
}
