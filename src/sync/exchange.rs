//! One round with a remote: take in what is new there, then send what it lacks.
//!
//! The ledger is locked only to store a batch, never while the remote is waited on.

use std::collections::HashMap;
use std::mem;
use std::ops::ControlFlow;

use serde::Serialize;

use super::chunk::{Arrival, Chunk};
use super::peers::Progress;
use super::remote::Remote;
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, Hash};
use crate::model::Body;
use crate::model::correction::EventRedacted;
use crate::seam;
use crate::store::{LogPosition, Scanned, Store};

/// How often a round compares everything again because the log was rewritten under it.
const RESTARTS: usize = 10;
/// How much is stored, or sent, at a time. An interrupted sync goes on from the last whole batch.
const BATCH_BYTES: usize = 16 << 20;

/// What a sync moved.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Synced {
    /// The remote.
    pub remote: String,
    /// How many events were new here.
    pub received: usize,
    /// How many were sent.
    pub sent: usize,
    /// How many redacted bodies were erased here.
    pub erased: usize,
    /// Each chunk that was refused, by name and with the reason.
    pub refused: Vec<String>,
}

/// What is done with the events that are read from the remote.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Keep,
    /// They only show what need not be sent.
    Compare,
}

pub struct Exchange<'a> {
    store: &'a Store,
    remote: &'a mut dyn Remote,
    /// The key under which the store keeps `progress`.
    key: &'a str,
    progress: Progress,
    /// The events that this round has seen at the remote, and for each, whether its body is there.
    at_remote: HashMap<Hash, bool>,
    /// Whether a redaction was among the events that this round has pulled.
    pub has_redactions: bool,
    pub synced: Synced,
}

/// The next events to send.
#[derive(Default)]
struct Outgoing {
    chunks: Vec<Chunk>,
    events: usize,
    bytes: usize,
}

impl<'a> Exchange<'a> {
    /// Begins a round that only receives.
    pub fn for_pull(store: &'a Store, remote: &'a mut dyn Remote, key: &'a str) -> Result<Self> {
        Self::begin(store, remote, key, Progress::load(store, key))
    }

    /// Begins a round that sends too, and so must know what the remote holds.
    pub fn for_push(store: &'a Store, remote: &'a mut dyn Remote, key: &'a str) -> Result<Self> {
        let mut progress = Progress::load(store, key);
        if progress.is_uncompared {
            progress = Progress::default();
        }
        Self::begin(store, remote, key, progress)
    }

    fn begin(
        store: &'a Store,
        remote: &'a mut dyn Remote,
        key: &'a str,
        mut progress: Progress,
    ) -> Result<Self> {
        // After a redaction or a repair the lines have moved, so everything is compared again.
        let is_usable = store
            .read()?
            .query(|snapshot| Ok(snapshot.continues(&progress.sent)))?;
        if !is_usable {
            progress = Progress::default();
        }

        seam::pause("before reaching the remote");
        if !remote.open(&progress.position)? {
            progress = Progress::default();
        }

        Ok(Self {
            store,
            remote,
            key,
            progress,
            at_remote: HashMap::new(),
            has_redactions: false,
            synced: Synced::default(),
        })
    }

    /// Whether nothing is known of what the remote holds.
    fn is_first(&self) -> bool {
        self.progress.position.is_empty()
    }

    /// Stores what is new at the remote.
    pub fn pull(&mut self) -> Result<()> {
        self.read_remote(Reading::Keep)
    }

    /// In place of a pull: learns what the remote holds if that is not known, and stores nothing.
    pub fn compare_if_first(&mut self) -> Result<()> {
        if self.is_first() {
            self.read_remote(Reading::Compare)?;
            // What was only looked at must still arrive later.
            self.remote.open(&self.progress.position)?;
        }
        Ok(())
    }

    fn read_remote(&mut self, reading: Reading) -> Result<()> {
        let is_first = self.is_first();
        let mut batch = Vec::new();
        let mut batch_bytes = 0;

        loop {
            let arrival = match self.remote.next() {
                Ok(Some(arrival)) => arrival,
                Ok(None) => break,
                Err(error) => {
                    self.store_batch(batch)?;
                    return Err(error);
                }
            };
            let events = self.note_arrival(arrival);
            if reading == Reading::Compare {
                continue;
            }

            batch_bytes += events.iter().map(|event| event.line().len()).sum::<usize>();
            batch.extend(events);
            if batch_bytes >= BATCH_BYTES {
                self.store_batch(mem::take(&mut batch))?;
                batch_bytes = 0;
                if is_first {
                    self.note_uncompared();
                }
                self.save_progress();
            }
        }

        if reading == Reading::Keep {
            self.store_batch(batch)?;
            if is_first {
                self.note_what_the_remote_holds()?;
            }
            self.save_progress();
        }
        Ok(())
    }

    /// Notes what the remote holds or why it is refused, and gives the events that arrived.
    fn note_arrival(&mut self, arrival: Arrival) -> Vec<Event> {
        match arrival {
            Arrival::Events(events) => {
                for event in &events {
                    let has_body = self.at_remote.entry(event.hash()).or_default();
                    *has_body |= event.body().is_some();
                }
                events
            }
            Arrival::Refused(why) => {
                if !self.synced.refused.contains(&why) {
                    self.synced.refused.push(why);
                }
                Vec::new()
            }
        }
    }

    /// Saves what a reading of the whole remote has shown, since `at_remote` ends with this round.
    /// If the remote has all that we have, our whole log counts as sent. If not, a later round that
    /// pushes must read it all again.
    fn note_what_the_remote_holds(&mut self) -> Result<()> {
        let (lacks_any, scanned) = self.scan_lacking(|lacks_any: &mut bool, _| {
            *lacks_any = true;
            ControlFlow::Break(())
        })?;

        match scanned {
            Scanned::Reached(end) if !lacks_any => {
                self.progress.sent = end;
                self.progress.is_uncompared = false;
            }
            _ => self.note_uncompared(),
        }
        Ok(())
    }

    /// Notes that the remote may hold events of ours that do not count as sent. That cannot be if
    /// it is empty, or if this store has written nothing.
    fn note_uncompared(&mut self) {
        self.progress.is_uncompared = !self.at_remote.is_empty() && self.store.has_written();
    }

    fn store_batch(&mut self, batch: Vec<Event>) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }

        let is_redaction = |event: &Event| event.header().kind == EventRedacted::TYPE;
        self.has_redactions |= batch.iter().any(is_redaction);

        let mut writer = self.store.write()?;
        self.synced.received += writer.receive(batch, &mut self.progress.sent)?;
        Ok(())
    }

    fn save_progress(&mut self) {
        self.progress.position = self.remote.position();
        self.progress.save(self.store, self.key);
    }

    fn remote_lacks(&self, event: &Event) -> bool {
        match self.at_remote.get(&event.hash()) {
            Some(has_body) => !has_body && event.body().is_some(),
            None => true,
        }
    }

    /// Gathers the events that the remote lacks into a `T`, until `gather` breaks.
    fn scan_lacking<T: Default>(
        &self,
        gather: impl Fn(&mut T, Event) -> ControlFlow<()>,
    ) -> Result<(T, Scanned)> {
        self.store.read()?.query(|snapshot| {
            let mut gathered = T::default();
            let scanned = snapshot.read_after(&self.progress.sent, |event| {
                if self.remote_lacks(&event) {
                    gather(&mut gathered, event)
                } else {
                    ControlFlow::Continue(())
                }
            })?;
            Ok((gathered, scanned))
        })
    }

    /// As [`scan_lacking`](Self::scan_lacking), and gives how far it got. If the log has been
    /// rewritten since the round began, what was sent is forgotten, and everything is compared.
    pub fn gather_lacking<T: Default>(
        &mut self,
        gather: impl Fn(&mut T, Event) -> ControlFlow<()>,
    ) -> Result<(T, LogPosition)> {
        for _ in 0..RESTARTS {
            if let (gathered, Scanned::Reached(end)) = self.scan_lacking(&gather)? {
                return Ok((gathered, end));
            }

            self.progress = Progress::default();
            self.remote.open(&self.progress.position)?;
            self.compare_if_first()?;
        }

        Err(Error::new(
            ErrorKind::Io,
            "the log kept being rewritten during the sync",
            "nothing is lost; let the redaction or the repair finish, and sync again",
        ))
    }

    /// Sends what the remote lacks.
    pub fn push(&mut self) -> Result<()> {
        loop {
            let (outgoing, reached) = self.gather_lacking(Outgoing::add)?;
            if outgoing.events > 0 {
                seam::pause("before publishing");
                self.remote.publish(&outgoing.chunks)?;
            }

            let is_last = outgoing.bytes < BATCH_BYTES;
            self.synced.sent += outgoing.events;
            self.progress.sent = reached;
            if is_last {
                self.progress.is_uncompared = false;
            }
            self.save_progress();

            if is_last {
                return Ok(());
            }
        }
    }
}

impl Outgoing {
    fn add(&mut self, event: Event) -> ControlFlow<()> {
        Chunk::add_to(&mut self.chunks, &event);
        self.events += 1;
        self.bytes += event.line().len();

        if self.bytes < BATCH_BYTES {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }
}
