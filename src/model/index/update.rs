//! The changes that events make to an index. Stages and dispatches make them too.

use super::Metadata;
use super::cells::{FOLDER, Head, Output, agents_key, heads, listings_key, outputs_key};
use crate::event::{Event, Timestamp};
use crate::model::{FileHash, State, provenance, views};
use crate::text::names::file_stem;

/// What one event says of one agent.
pub(super) struct Work<'a> {
    pub agent: &'a str,
    pub metadata: &'a Metadata,
    pub time: Timestamp,
    pub outputs: Vec<Output>,
    /// For work listed in an imported index, its place there, from 1.
    pub imported_at: Option<usize>,
}

/// Changes the index of the event's feature.
///
/// An index whose own event has not arrived is made here. Its view is then named `file`, or after
/// the feature if that is empty.
pub(super) fn change_head(
    state: &mut State,
    event: &Event,
    file: &str,
    time: Timestamp,
    change: impl FnOnce(&mut Head),
) {
    let feature = event.feature();
    let mut new_file = None;
    state.update(heads().and(feature), |head| {
        if head.feature.is_empty() {
            let name = if file.is_empty() { feature } else { file };
            *head = Head {
                feature: feature.to_owned(),
                file: file_stem(name),
                created: time,
                ..Head::default()
            };
            new_file = Some(head.file.clone());
        }
        head.updated = head.updated.max(time);
        change(head);
    });

    if let Some(file) = new_file {
        views::claim_name(state, event, FOLDER, &file, feature);
    }
}

impl Head {
    pub(super) fn add_files(&mut self, context_files: &[String], reference_files: &[String]) {
        self.context_files.extend(context_files.iter().cloned());
        self.reference_files.extend(reference_files.iter().cloned());
    }
}

/// Adds an agent's work. An import fills in what is missing, and replaces nothing that is newer.
pub(super) fn add_work(state: &mut State, event: &Event, work: Work) {
    let feature = event.feature();
    let is_imported = work.imported_at.is_some();

    state.update(agents_key(feature).and(work.agent), |agent| {
        if agent.name.is_empty() {
            agent.name = work.agent.to_owned();
            agent.first = (event.order(), work.imported_at.unwrap_or(0));
        }
        if is_imported && work.time < agent.updated {
            let newer = std::mem::replace(&mut agent.metadata, work.metadata.clone());
            agent.metadata.merge(&newer);
        } else {
            agent.metadata.merge(work.metadata);
        }
        agent.updated = agent.updated.max(work.time);
    });

    for (number, output) in (0..).zip(work.outputs) {
        if output.path.is_empty() {
            continue;
        }

        // A path that the agent lists again keeps the place that it was first given.
        let (order, number) = state.update(listings_key(feature, &output.path), |listings| {
            let place = listings.entry(work.agent.to_owned());
            *place.or_insert((event.order(), number))
        });
        let key = outputs_key(feature, work.agent).order(order).number(number);
        if !is_imported || state.get(&key).is_none() {
            state.put(key, output);
        }
    }
}

/// Lists files that the event produced under an agent, making the index if need be.
pub(super) fn add_outputs(state: &mut State, event: &Event, index_file: &str, work: Work) {
    provenance::produced(state, event, work.outputs.iter().map(|output| &output.path));
    change_head(state, event, index_file, work.time, |_| {});
    add_work(state, event, work);
}

/// Lists what a stage or a dispatch produced under its role, making the index if need be.
pub fn add_files_of(
    state: &mut State,
    event: &Event,
    index_file: &str,
    role: &str,
    files: &[FileHash],
) {
    if files.is_empty() {
        return;
    }

    let outputs = files.iter().map(|file| Output {
        path: file.path.clone(),
        hash: Some(file.hash),
    });
    let work = Work {
        agent: role,
        metadata: &Metadata::default(),
        time: event.header().time,
        outputs: outputs.collect(),
        imported_at: None,
    };
    add_outputs(state, event, index_file, work);
}
