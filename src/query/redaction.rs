//! What a redaction takes out, what it keeps, and where else the text may be.

use std::collections::{BTreeSet, HashSet};

use aho_corasick::AhoCorasick;
use indexmap::IndexSet;
use serde_json::value::RawValue;

use crate::event::{Event, Hash};
use crate::model::correction::{self, EventRedacted, LedgerRepaired};
use crate::model::{Body, Draft, EventType, body_of};
use crate::store::{REDACTED, Selection, Snapshot};
use crate::text::names::words_joined;
use crate::text::{escape, json};

/// A shorter text would take much else with it.
pub const SHORTEST_TEXT: usize = 4;
/// A shorter string of a redacted event is too common to be hunted elsewhere.
const DISTINCTIVE_BYTES: usize = 12;

/// The ways in which our files may spell a text.
pub fn spellings(text: &str) -> Vec<String> {
    let in_json = without_quotes(text);
    let all = [
        text.to_owned(),
        in_json.clone(),
        // A line of the JSONL view holds a brief, which may quote JSON.
        without_quotes(&in_json),
        escape::item(text),
        escape::cell(text),
        text.replace('_', "\\_").replace('*', "\\*"),
        text.replace('\n', "\r\n"),
    ];

    IndexSet::from(all).into_iter().collect()
}

/// The text as it stands between the quotes of a JSON string.
fn without_quotes(text: &str) -> String {
    let quoted = json::to_line(&text);
    let inner = quoted.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    inner.unwrap_or(text).to_owned()
}

/// Texts that are looked for together, in one pass however many they are.
struct Wanted<'a> {
    texts: &'a [String],
    /// `None` if they are too many even for that.
    automaton: Option<AhoCorasick>,
}

impl<'a> Wanted<'a> {
    fn new(texts: &'a [String]) -> Self {
        let distinct: HashSet<_> = texts.iter().collect();
        let automaton = AhoCorasick::new(distinct).ok();
        Self { texts, automaton }
    }

    /// Whether any string in the JSON holds any of them.
    fn are_in_json(&self, json: &str) -> bool {
        json::strings(json).any(|string| match &self.automaton {
            Some(automaton) => automaton.is_match(&*string),
            None => self.texts.iter().any(|text| string.contains(text)),
        })
    }

    fn are_in_body(&self, event: &Event) -> bool {
        event.body().is_some_and(|body| self.are_in_json(body))
    }
}

/// Redactions and repairs keep the chains valid, and so cannot be redacted themselves.
pub fn is_correction(event: &Event) -> bool {
    let kind = event.header().kind.as_str();
    kind == EventRedacted::TYPE || kind == LedgerRepaired::TYPE
}

fn with_texts_replaced(string: &str, texts: &[String]) -> String {
    let mut replaced = string.to_owned();
    for text in texts {
        replaced = replaced.replace(text, REDACTED);
    }
    replaced
}

/// The body with its prose blanked, and with `texts` taken out of whatever else it needs.
fn kept_of(event: &Event, texts: &[String]) -> String {
    let Some(kind) = EventType::of_event(event) else {
        return "{}".to_owned();
    };
    let Some(blanked) = event.body().and_then(kind.blanked) else {
        return "{}".to_owned();
    };

    // A text may match a word that the format needs, which then has to stay.
    match json::map_strings(&blanked, |string| Some(with_texts_replaced(string, texts))) {
        Some(cleaned) if (kind.parse)(&cleaned).is_some() => cleaned,
        _ => blanked,
    }
}

/// The event's own words, in each of their spellings.
pub fn prose_of(event: &Event) -> Vec<String> {
    let kept = kept_of(event, &[]);
    let is_prose = |string: &str| {
        let is_a_hash = string.bytes().all(|byte| byte.is_ascii_hexdigit());
        string.len() >= DISTINCTIVE_BYTES && !is_a_hash && !kept.contains(string)
    };

    json::strings(event.body().unwrap_or_default())
        .filter(|string| is_prose(string))
        .flat_map(|string| spellings(&string))
        .collect()
}

/// A reason can never be redacted. So it loses the texts, and any word like a token or an address
/// that it quotes from the events.
pub fn scrubbed_reason(reason: &str, texts: &[String], events: &[Event]) -> String {
    let mut unwanted = texts.to_vec();

    for word in reason.split_whitespace() {
        let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
        let is_token = word.len() > SHORTEST_TEXT
            && word.contains(|c: char| c.is_ascii_digit() || "_@".contains(c));
        if !is_token {
            continue;
        }

        let texts = [word.to_owned()];
        let wanted = Wanted::new(&texts);
        if events.iter().any(|event| wanted.are_in_body(event)) {
            unwanted.push(word.to_owned());
        }
    }
    with_texts_replaced(reason, &unwanted)
}

/// The events that withdraw the targets, apart from those that are withdrawn already.
/// `texts` are taken out of what is kept of each.
pub fn decide_redactions(
    snapshot: &Snapshot,
    targets: &[Event],
    reason: &str,
    texts: &[String],
) -> Vec<Draft> {
    let mut drafts = Vec::new();

    for event in targets {
        if event.body().is_none() || correction::kept_body(&snapshot.state, event).is_some() {
            continue;
        }
        let redaction = EventRedacted {
            target: event.hash(),
            reason: reason.to_owned(),
            kept: RawValue::from_string(kept_of(event, texts)).unwrap_or_default(),
        };
        drafts.push(Draft::new(event.header().feature.as_deref(), &redaction));
    }
    drafts
}

/// Every event that can be redacted, and that holds any of the texts.
pub fn events_holding(snapshot: &Snapshot, texts: &[String]) -> Vec<Event> {
    let wanted = Wanted::new(texts);
    let mut events = Vec::new();
    snapshot.each_event(&Selection::default(), |event| {
        if !is_correction(&event) && wanted.are_in_body(&event) {
            events.push(event);
        }
    });
    events
}

/// What an erasure takes, and what it leaves.
#[derive(Default)]
pub struct Erasure {
    /// The events whose bodies go.
    pub targets: HashSet<Hash>,
    /// Other events that hold some of the same text.
    pub sharing: Vec<Hash>,
}

/// The `redacted` events, and any that this store redacted earlier and did not get to erase. What
/// another store has redacted is erased only by a sync.
pub fn plan_erasure(snapshot: &Snapshot, redacted: &[Hash], texts: &[String]) -> Erasure {
    let redacted: HashSet<_> = redacted.iter().collect();
    let wanted = Wanted::new(texts);
    let mut erasure = Erasure::default();

    snapshot.each_event(&Selection::default(), |event| {
        if let Some(EventRedacted { target, .. }) = body_of(&event)
            && (redacted.contains(&target) || snapshot.is_own(event.hash()))
        {
            erasure.targets.insert(target);
        }
        if wanted.are_in_body(&event) {
            erasure.sharing.push(event.hash());
        }
    });

    erasure
        .sharing
        .retain(|hash| !erasure.targets.contains(hash));
    erasure
}

/// How many events have the text in their headers, which no redaction can change. A feature's name
/// is often made from the first words of its task.
pub fn count_headers_holding(snapshot: &Snapshot, text: &str, texts: &[String]) -> usize {
    let in_a_name: String = words_joined(text).chars().take(DISTINCTIVE_BYTES).collect();
    let wanted = Wanted::new(texts);
    let mut count = 0;

    snapshot.each_event(&Selection::default(), |event| {
        let is_in_name = in_a_name.len() >= SHORTEST_TEXT && event.feature().contains(&in_a_name);
        if is_in_name || wanted.are_in_json(&json::to_line(event.header())) {
            count += 1;
        }
    });
    count
}

/// The events whose bodies are hidden, and still on disk.
pub fn hidden_events(snapshot: &Snapshot) -> Vec<Event> {
    let mut hidden = Vec::new();

    for (_, target) in correction::redactions(&snapshot.state) {
        if let Some(entry) = snapshot.entry(target)
            && let Some(event) = snapshot.event(&entry)
            && event.body().is_some()
            && correction::kept_body(&snapshot.state, &event).is_some()
        {
            hidden.push(event);
        }
    }
    hidden
}

/// Where the text of redacted events lives on.
#[derive(Default)]
pub struct Echoes {
    /// Events that were imported from a view of a redacted one.
    pub copies: Vec<Event>,
    /// Other events that hold some of the text of one that is still on disk.
    pub repeats: Vec<Hash>,
}

pub fn echoes_of_redacted(snapshot: &Snapshot) -> Echoes {
    let redactions = correction::redactions(&snapshot.state);
    let targets: HashSet<_> = redactions.into_iter().map(|(_, target)| target).collect();
    let texts: Vec<_> = hidden_events(snapshot).iter().flat_map(prose_of).collect();

    // A copy is in its original's feature.
    let entries = targets.iter().filter_map(|target| snapshot.entry(*target));
    let features: BTreeSet<_> = entries.map(|entry| entry.feature).collect();

    let wanted = Wanted::new(&texts);
    let mut echoes = Echoes::default();
    for feature in &features {
        let selection = Selection {
            feature: Some(feature),
            ..Selection::default()
        };
        snapshot.each_event(&selection, |event| {
            if targets.contains(&event.hash()) {
                return;
            }
            if original_of(&event).is_some_and(|original| targets.contains(&original)) {
                echoes.copies.push(event);
            } else if !texts.is_empty() && wanted.are_in_body(&event) {
                echoes.repeats.push(event.hash());
            }
        });
    }
    echoes
}

/// The event that this one was recorded in place of.
fn original_of(event: &Event) -> Option<Hash> {
    // This spares nearly every event from being parsed.
    let body = event.body().filter(|body| body.contains("stands_in_for"))?;

    let action = (EventType::of_event(event)?.parse)(body)?;
    action.origin()?.stands_in_for
}
