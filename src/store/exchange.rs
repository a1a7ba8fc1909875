//! Events coming from other stores, and those that a remote has yet to get.

use std::collections::{HashMap, HashSet};
use std::fs::OpenOptions;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::lines::Lines;
use super::log_files::{Cursor, LogFile, is_torn};
use super::rewrite::LineEdit;
use super::{Session, Snapshot, Store};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::{Event, Hash};
use crate::model::correction;

/// Holds every other store's events, so that a thousand chains cost no more to open than one.
pub const RECEIVED: &str = "received.jsonl";
/// How many events have been put there.
pub const RECEIVED_HEAD: &str = "received.head";

/// How far each file of the log is known to be at a remote.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sent(Vec<Cursor>);

impl Sent {
    fn end_in(&self, file: &LogFile) -> u64 {
        self.0
            .iter()
            .find(|cursor| cursor.name == file.cursor.name)
            .map_or(0, |cursor| cursor.line.end)
    }

    fn advance(&mut self, file: &LogFile, line: std::ops::Range<u64>) {
        self.0.retain(|cursor| cursor.name != file.cursor.name);
        self.0.extend(file.anchor(&line).map(|anchor| Cursor {
            name: file.cursor.name.clone(),
            line,
            anchor,
            ..Cursor::default()
        }));
    }
}

impl Snapshot {
    /// Whether the files have only grown since.
    pub fn continues(&self, sent: &Sent) -> bool {
        sent.0.iter().all(|cursor| {
            self.files
                .iter()
                .find(|file| file.cursor.name == cursor.name)
                .is_none_or(|file| file.continues(cursor))
        })
    }

    pub fn bytes_beyond(&self, sent: &Sent) -> u64 {
        self.files
            .iter()
            .map(|file| file.cursor.line.end.saturating_sub(sent.end_in(file)))
            .sum()
    }

    /// The end of every file.
    pub fn end(&self) -> Sent {
        let mut end = Sent::default();
        self.files
            .iter()
            .for_each(|file| end.advance(file, file.cursor.line.clone()));
        end
    }

    /// Passes the intact events beyond `sent` to `visit` until it breaks, and gives how far that got.
    pub fn each_unsent(
        &self,
        sent: &Sent,
        mut visit: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Sent> {
        let mut reached = sent.clone();
        for file in &self.files {
            let (mut lines, mut last, mut flow) = (
                Lines::of_file(&file.path, sent.end_in(file)..file.length),
                None,
                ControlFlow::Continue(()),
            );
            while flow.is_continue()
                && let Some(line) = lines.next_line().doing("read", &file.path)?
            {
                match Event::parse(line.content) {
                    Ok(event) => flow = visit(self.shown(event)),
                    Err(_) if is_torn(&line, file.length) => break,
                    Err(_) => {}
                }
                last = Some(line.span);
            }
            last.into_iter()
                .for_each(|line| reached.advance(file, line));
            if flow.is_break() {
                break;
            }
        }
        Ok(reached)
    }

    /// Whether the event lies in a chain's own file, as those that this store wrote do.
    pub fn is_own(&self, hash: Hash) -> bool {
        let place = self.entry(hash).map(|entry| entry.place);
        place.is_some_and(|place| {
            place.is_none_or(|place| {
                self.files
                    .get(place.file as usize)
                    .is_some_and(|file| file.chain().is_some())
            })
        })
    }
}

impl Store {
    /// Whether this store has ever written an event of its own.
    pub fn has_written(&self) -> bool {
        self.list()
            .is_ok_and(|listing| listing.files.iter().any(|file| file.chain().is_some()))
    }

    pub(super) fn received_count(&self) -> u64 {
        disk::read_checked(&self.log_dir().join(RECEIVED_HEAD))
            .and_then(|count| count.parse().ok())
            .unwrap_or(0)
    }

    pub(super) fn set_received_count(&self, count: u64) -> std::io::Result<()> {
        let file = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.log_dir().join(RECEIVED_HEAD))?;
        disk::write_checked(&file, &format!("{count:016}"))
    }
}

impl Session<'_> {
    /// Stores the events that are new here, durably, and says how many those are. The caller holds the lock.
    /// `sent` belongs to the remote that they came from, which need not get them back.
    pub fn receive(&mut self, mut events: Vec<Event>, sent: &mut Sent) -> Result<usize> {
        events.sort_by_key(|event| (event.order(), event.body().is_none()));
        events.dedup_by_key(|event| event.hash());
        let filled = self.fill_pending_bodies(&events)?;
        let known: HashSet<_> = self.ask(|snapshot| {
            Ok(events
                .iter()
                .map(Event::hash)
                .filter(|hash| snapshot.entry(*hash).is_some())
                .collect())
        })?;
        events.retain(|event| !known.contains(&event.hash()));
        if events.is_empty() {
            return Ok(filled);
        }
        // Another store has written to our chain, so one of the two is a copy.
        let snapshot = &self.snapshot;
        for head in snapshot.heads.iter().filter(|head| {
            head.is_ours()
                && events
                    .iter()
                    .any(|event| event.header().chain == head.tip.chain)
        }) {
            head.retire(head.tip)
                .doing("update a head in", &self.store.log_dir())?;
        }
        let (count, events) = (
            events.len(),
            events
                .into_iter()
                .map(|event| snapshot.shown(event))
                .collect::<Vec<_>>(),
        );
        let id = self.file_named(RECEIVED);
        let was_all_sent = sent.end_in(&self.snapshot.files[id]) == self.snapshot.files[id].length;
        self.append(id, events.iter())?;
        let _ = self
            .store
            .set_received_count(self.store.received_count() + count as u64);
        self.store.renew_spare();
        self.snapshot.heads = self.store.list()?.heads;
        self.snapshot.fold(u64::MAX)?;
        let file = &self.snapshot.files[id];
        if was_all_sent {
            sent.advance(file, file.cursor.line.clone());
        }
        Ok(count + filled)
    }

    /// An event that came without its body, and that nobody redacted, gets it from whoever has it.
    fn fill_pending_bodies(&mut self, events: &[Event]) -> Result<usize> {
        let edits = self.ask(|snapshot| {
            let pending: HashSet<_> = correction::missing_bodies(&snapshot.state)
                .into_iter()
                .collect();
            let mut edits = HashMap::<_, Vec<_>>::new();
            for event in events
                .iter()
                .filter(|event| event.body().is_some() && pending.contains(&event.hash()))
            {
                let Some(place) = snapshot.entry(event.hash()).and_then(|entry| entry.place) else {
                    continue;
                };
                let edit = LineEdit {
                    span: place.offset..place.offset + u64::from(place.length),
                    replacement: event.line().into(),
                };
                edits
                    .entry(snapshot.files[place.file as usize].path.clone())
                    .or_default()
                    .push(edit);
            }
            Ok(edits)
        })?;
        let filled = edits.values().map(Vec::len).sum();
        for (path, mut edits) in edits {
            edits.sort_by_key(|edit| edit.span.start);
            self.rewrite(&path, &edits)?;
        }
        if filled > 0 {
            self.reload()?;
        }
        Ok(filled)
    }
}
