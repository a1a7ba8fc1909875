//! Storing events that come from other stores.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::head;
use super::layout::RECEIVED;
use super::position::LogPosition;
use super::rewrite::LineEdit;
use super::snapshot::Snapshot;
use super::staging::Staging;
use super::writer::{Writer, append};
use crate::error::{IoContext, Result};
use crate::event::Event;
use crate::model::correction;

impl Writer<'_> {
    /// Stores the events that are new here, durably, and says how many those are.
    /// `sent` is how far the remote that they came from has our log: it need not get them back.
    pub fn receive(&mut self, mut events: Vec<Event>, sent: &mut LogPosition) -> Result<usize> {
        // Of two copies of one event, the one that has its body is kept.
        events.sort_by_key(|event| (event.order(), event.body().is_none()));
        events.dedup_by_key(|event| event.hash());

        let filled = self.fill_in_missing_bodies(&events)?;
        let new = self.query(|snapshot| {
            let new = events
                .iter()
                .filter(|it| snapshot.entry(it.hash()).is_none());
            Ok(new.map(|it| snapshot.shown(it.clone())).collect::<Vec<_>>())
        })?;
        drop(events);

        if !new.is_empty() {
            self.retire_chains_that_others_extend(&new)?;
            self.append_received(&new, sent)?;
        }
        Ok(filled + new.len())
    }

    /// If another store has written to our chain, one of the two is a copy, and we start anew.
    fn retire_chains_that_others_extend(&mut self, events: &[Event]) -> Result<()> {
        let log_dir = self.store.layout().log_dir();

        for head in &mut self.snapshot.log.heads {
            let chain = head.tip.chain;
            if head.is_ours() && events.iter().any(|event| event.header().chain == chain) {
                head.retire(head.tip).doing("update a head in", &log_dir)?;
            }
        }
        Ok(())
    }

    fn append_received(&mut self, events: &[Event], sent: &mut LogPosition) -> Result<()> {
        let position = self.position_of(RECEIVED);
        let snapshot = &mut self.snapshot;
        let was_all_sent = snapshot.is_at_end_of(&snapshot.log.files[position], sent);

        let file = &mut snapshot.log.files[position];
        append(file, position, &self.lock, events.iter())?;

        // A count that lags hides no damage that matters, so failing to raise it is no error.
        let layout = self.store.layout();
        let count = head::received_count(layout) + events.len() as u64;
        let _ = head::set_received_count(layout, count);
        if let Some(spare) = self.store.spare() {
            spare.update();
        }

        if let Err(error) = self.snapshot.fold_all() {
            self.snapshot.close();
            return Err(error);
        }
        if was_all_sent {
            let file = &self.snapshot.log.files[position];
            self.snapshot.advance_to_end_of(file, sent);
        }
        Ok(())
    }

    /// An event that came without its body, and that nobody redacted, gets it from whoever has it.
    /// Says how many did.
    fn fill_in_missing_bodies(&mut self, events: &[Event]) -> Result<usize> {
        let edits = self.query(|snapshot| Ok(bodies_to_fill_in(snapshot, events)))?;
        if edits.is_empty() || !self.can_rewrite()? {
            return Ok(0);
        }

        let mut filled = 0;
        for (path, mut edits) in edits {
            edits.sort_by_key(|edit| edit.span.start);
            self.rewrite(&path, &edits)?;
            filled += edits.len();
        }
        self.reload()?;
        Ok(filled)
    }
}

fn bodies_to_fill_in(snapshot: &Snapshot, events: &[Event]) -> HashMap<PathBuf, Vec<LineEdit>> {
    let missing: HashSet<_> = correction::missing_bodies(&snapshot.state)
        .into_iter()
        .collect();

    let mut edits = HashMap::<_, Vec<_>>::new();
    for event in events {
        if event.body().is_some()
            && missing.contains(&event.hash())
            && let Some(place) = snapshot.entry(event.hash()).and_then(|entry| entry.place)
            && let Some(file) = snapshot.log.files.get(place.file as usize)
        {
            edits.entry(file.path.clone()).or_default().push(LineEdit {
                span: place.span(),
                replacement: event.line().into(),
            });
        }
    }
    edits
}
