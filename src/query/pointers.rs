//! The handoffs that point to a file: by its path, a folder above it, or a glob.

use indexmap::IndexMap;
use serde::Serialize;

use crate::error::Result;
use crate::event::{Event, Hash, Timestamp};
use crate::model::body_of;
use crate::model::handoff::{Field, HandoffWritten, RecordedHandoff};
use crate::model::mentions::plain_path;
use crate::model::patterns::covers;
use crate::model::undo::undone_by;
use crate::store::{Row, SearchIndex, Snapshot, Store};
use crate::text::hint::readings;

use super::filter::query_for_pointers_to;
use super::history::ALL_EVENTS;

/// An item of a handoff that names a file, a folder above it, or a glob that takes it in.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Pointer {
    /// The first of the feature's handoffs that has the item.
    pub hash: Hash,
    /// When that was written.
    pub time: Timestamp,
    /// The feature.
    pub feature: String,
    /// Who wrote it, if the event says.
    pub recorded_by: Option<String>,
    /// The list that holds it: `key_files`, `key_dirs` or `artifacts`.
    pub field: String,
    /// The file, folder or glob that it names.
    pub path: String,
    /// The whole item, with any reason that was given.
    pub text: String,
    /// How many later handoffs of the feature have it too.
    pub repeats: usize,
}

/// The index's rows for the handoffs that may point to the file, the newest first.
pub fn candidates(store: &Store, path: &str) -> Result<Vec<Row>> {
    let mut index = SearchIndex::open(store, &ALL_EVENTS)?;
    index.newest(
        &query_for_pointers_to(path),
        Row::FIRST..Row::LAST,
        usize::MAX,
    )
}

/// What points to the file in the handoffs of these rows, each item once, the newest first. A
/// handoff that was taken back says nothing.
pub fn pointers_to(snapshot: &Snapshot, path: &str, rows: &[Row]) -> Vec<Pointer> {
    let oldest_first = rows
        .iter()
        .flat_map(|row| row.entries(snapshot))
        .filter(|entry| undone_by(&snapshot.state, entry.order.hash).is_none())
        .rev();

    let mut pointers = IndexMap::new();
    for event in oldest_first.filter_map(|entry| snapshot.event(&entry)) {
        for pointer in pointers_in(snapshot.shown(event), path) {
            let sameness = (pointer.feature.clone(), pointer.text.clone());
            let first: &mut Pointer = pointers.entry(sameness).or_insert(pointer.clone());
            if first.hash != pointer.hash {
                first.repeats += 1;
            }
        }
    }
    pointers.into_values().rev().collect()
}

fn pointers_in(event: Event, path: &str) -> Vec<Pointer> {
    let Some(body) = body_of::<HandoffWritten>(&event) else {
        return Vec::new();
    };
    let handoff = RecordedHandoff { event, body };

    let mut pointers = Vec::new();
    for field in Field::paths() {
        for hint in handoff.body.list(field) {
            let mut spellings = readings(hint)
                .into_iter()
                .map(|span| plain_path(&hint[span]));
            let Some(named) = spellings.find(|named| !named.is_empty() && covers(named, path))
            else {
                continue;
            };
            pointers.push(Pointer {
                hash: handoff.event.hash(),
                time: handoff.time(),
                feature: handoff.event.feature().to_owned(),
                recorded_by: author_of(&handoff),
                field: field.key().to_owned(),
                path: named,
                text: hint.clone(),
                repeats: 0,
            });
        }
    }
    pointers
}

/// Who first wrote the handoff. The header of an import only says who imported it.
fn author_of(handoff: &RecordedHandoff) -> Option<String> {
    match &handoff.body.imported {
        Some(origin) => origin.actor.clone(),
        None => handoff.event.header().who(),
    }
}
