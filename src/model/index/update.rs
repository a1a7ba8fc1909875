//! The changes that events make to an index. Stages and dispatches make them too.

use super::Metadata;
use super::cells::{FOLDER, Head, Output, agents_key, heads, listings_key, outputs_key};
use crate::event::{Event, Timestamp};
use crate::model::{FileHash, State, provenance, views};
use crate::text::names::file_stem;

/// Changes the index, which is made if its own event has not arrived.
pub(super) fn change(
    state: &mut State,
    event: &Event,
    file: &str,
    time: Timestamp,
    change: impl FnOnce(&mut Head),
) {
    let feature = event.feature();
    let claimed = state.update(heads().and(feature), |head| {
        let is_new = head.feature.is_empty();
        if is_new {
            *head = Head {
                feature: feature.to_owned(),
                file: file_stem(if file.is_empty() { feature } else { file }),
                created: time,
                ..Head::default()
            };
        }
        head.updated = head.updated.max(time);
        change(head);
        is_new.then(|| head.file.clone())
    });
    claimed
        .iter()
        .for_each(|file| views::claim_name(state, event, FOLDER, file, feature));
}

/// Adds the `position`-th agent's outputs of this event.
pub(super) fn add_work(
    state: &mut State,
    event: &Event,
    position: usize,
    name: &str,
    metadata: &Metadata,
    time: Timestamp,
    outputs: Vec<Output>,
) {
    let feature = event.feature();
    state.update(agents_key(feature).and(name), |agent| {
        if agent.name.is_empty() {
            (agent.name, agent.first) = (name.to_owned(), (event.order(), position));
        }
        // An imported index may be older than what the agent has said here.
        let mut older = metadata.clone();
        if time < agent.updated && position > 0 {
            std::mem::swap(&mut older, &mut agent.metadata);
        }
        agent.metadata.merge(&older);
        agent.updated = agent.updated.max(time);
    });
    for (number, output) in (0..)
        .zip(outputs)
        .filter(|(_, output)| !output.path.is_empty())
    {
        let (order, number) = state.update(listings_key(feature, &output.path), |listings| {
            *listings
                .entry(name.to_owned())
                .or_insert((event.order(), number))
        });
        let key = outputs_key(feature, name).order(order).number(number);
        if position == 0 || state.get(&key).is_none() {
            state.put(key, output);
        }
    }
}

/// Lists what a stage or a dispatch produced under its role, making the index if need be.
pub fn add_files_of(
    state: &mut State,
    event: &Event,
    index_file: &str,
    role: &str,
    files: &[FileHash],
) {
    if !files.is_empty() {
        let (time, outputs) = (
            event.header().time,
            files.iter().map(|file| Output {
                path: file.path.clone(),
                hash: Some(file.hash),
            }),
        );
        provenance::produced(state, event, files.iter().map(|file| &file.path));
        change(state, event, index_file, time, |_| {});
        add_work(
            state,
            event,
            0,
            role,
            &Metadata::default(),
            time,
            outputs.collect(),
        );
    }
}

pub(super) fn add_files(head: &mut Head, context_files: &[String], reference_files: &[String]) {
    head.context_files.extend(context_files.iter().cloned());
    head.reference_files.extend(reference_files.iter().cloned());
}
