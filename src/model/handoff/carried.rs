//! What a handoff keeps from earlier ones. Such an item is as old as the handoff that last said it.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::body::CarriedOver;
use super::{Field, HandoffWritten, RecordedHandoff};
use crate::event::{Hash, Timestamp};

/// The keys of the two parts of a handoff that are no lists, and can be carried too.
pub const NOTES: &str = "notes";
pub const SECTIONS: &str = "sections";

/// An item that a handoff kept from an earlier one.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Carried {
    /// The key of its list, such as `verification`; or `notes` for a paragraph, or `sections`.
    pub field: &'static str,
    /// What it says.
    pub text: String,
    /// When it was last said, in whole seconds.
    pub timestamp: String,
    /// For a check, the files that are known to have changed since.
    pub changed: Vec<String>,
    #[serde(skip)]
    pub(crate) said: Said,
}

/// When an item was last said, and by which handoff if that is known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Said {
    pub time: Timestamp,
    pub handoff: Option<Hash>,
}

/// An item, or a paragraph of the notes, and where it stands in its handoff.
struct Text<'a> {
    key: &'static str,
    position: u32,
    text: &'a str,
}

pub fn paragraphs(notes: &str) -> impl Iterator<Item = &str> {
    notes.split("\n\n").filter(|text| !text.is_empty())
}

/// All that can be carried. Standing items are not, as they have a time of their own.
fn texts_of(body: &HandoffWritten) -> Vec<Text<'_>> {
    let mut parts: Vec<(_, Vec<&str>)> = Vec::new();
    for field in Field::passed_on() {
        let items = body.list(field).iter().map(String::as_str);
        parts.push((field.key(), items.collect()));
    }
    parts.push((NOTES, paragraphs(&body.notes).collect()));
    let sections = body.sections.iter().map(|section| section.text.as_str());
    parts.push((SECTIONS, sections.collect()));

    let mut texts = Vec::new();
    for (key, items) in parts {
        for (position, text) in (1..).zip(items) {
            texts.push(Text {
                key,
                position,
                text,
            });
        }
    }
    texts
}

impl HandoffWritten {
    /// Whether the list's item at this position, from 1, was kept and not said again.
    pub fn carries(&self, field: Field, position: u32) -> bool {
        self.carried
            .iter()
            .filter_map(|group| group.items.get(field.key()))
            .any(|positions| positions.contains(&position))
    }
}

impl RecordedHandoff {
    /// When each carried item was said, by its key and position.
    fn carried_by_place(&self) -> HashMap<(&str, u32), Said> {
        let mut by_place = HashMap::new();
        for group in &self.body.carried {
            let said = Said {
                time: group.time,
                handoff: group.from,
            };
            for (key, positions) in &group.items {
                for position in positions {
                    by_place.insert((key.as_str(), *position), said);
                }
            }
        }
        by_place
    }

    /// The items that it kept from earlier handoffs, in its own order.
    pub fn carried(&self) -> Vec<Carried> {
        let by_place = self.carried_by_place();

        let mut carried = Vec::new();
        for item in texts_of(&self.body) {
            if let Some(&said) = by_place.get(&(item.key, item.position)) {
                carried.push(Carried {
                    field: item.key,
                    text: item.text.to_owned(),
                    timestamp: said.time.to_rfc3339_seconds(),
                    changed: Vec::new(),
                    said,
                });
            }
        }
        carried
    }
}

/// When each text of these handoffs was last said, by its key and its words.
pub(super) fn last_said<'a>(
    sources: &[&'a RecordedHandoff],
) -> HashMap<(&'static str, &'a str), Said> {
    let mut last = HashMap::new();

    for source in sources {
        let by_place = source.carried_by_place();
        let its_own = Said {
            time: source.time(),
            handoff: Some(source.event.hash()),
        };
        for item in texts_of(&source.body) {
            let said = *by_place.get(&(item.key, item.position)).unwrap_or(&its_own);
            let latest = last.entry((item.key, item.text.trim())).or_insert(said);
            if said.time > latest.time {
                *latest = said;
            }
        }
    }
    last
}

/// Notes in `body` which of its items come from `sources`, and are not among those `said_again`.
pub fn mark_carried(
    body: &mut HandoffWritten,
    sources: &[&RecordedHandoff],
    said_again: &HandoffWritten,
) {
    let mut last = last_said(sources);
    for item in texts_of(said_again) {
        last.remove(&(item.key, item.text.trim()));
    }

    let mut groups = BTreeMap::new();
    for item in texts_of(body) {
        let Some(said) = last.get(&(item.key, item.text.trim())) else {
            continue;
        };

        let group = groups.entry(said.time).or_insert_with(|| CarriedOver {
            time: said.time,
            from: None,
            items: BTreeMap::new(),
        });
        let positions = group.items.entry(item.key.to_owned()).or_default();
        positions.push(item.position);
        if item.key == Field::Verification.key() {
            group.from = said.handoff;
        }
    }
    body.carried = groups.into_values().collect();
}
