//! One round with a remote: take in what is new there, then send what it lacks.
//!
//! The ledger is locked only to store a batch, never while the remote is waited on.

use std::collections::HashMap;
use std::ops::ControlFlow;

use serde::Serialize;

use super::peers::Progress;
use super::{Arrival, Chunk, Remote};
use crate::error::Result;
use crate::event::{Event, Hash};
use crate::limits;
use crate::model::Body;
use crate::model::correction::EventRedacted;
use crate::store::Store;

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

pub struct Exchange<'a> {
    store: &'a Store,
    remote: &'a mut dyn Remote,
    key: &'a str,
    progress: Progress,
    /// The events that this round has seen at the remote, and whether with their bodies.
    there: HashMap<Hash, bool>,
    pub has_redactions: bool,
    pub synced: Synced,
}

impl<'a> Exchange<'a> {
    /// `key` names the remote's progress.
    pub fn begin(
        store: &'a Store,
        remote: &'a mut dyn Remote,
        key: &'a str,
        will_push: bool,
    ) -> Result<Self> {
        let mut progress = Progress::load(store, key);
        // A redaction or a repair has moved the lines, so offsets say nothing now.
        if !store
            .read()?
            .ask(|snapshot| Ok(snapshot.continues(&progress.sent)))?
        {
            progress = Progress::default();
        }
        if will_push && progress.is_uncompared {
            progress = Progress::default();
        }
        if !remote.open(&progress.position)? {
            progress = Progress::default();
        }
        Ok(Self {
            store,
            remote,
            key,
            progress,
            there: HashMap::new(),
            has_redactions: false,
            synced: Synced::default(),
        })
    }

    /// Whether nothing is known of what the remote holds.
    pub fn is_first(&self) -> bool {
        self.progress.position.is_empty()
    }

    /// Reads what is new. Without `keep` it only learns what the remote holds, and stores nothing.
    pub fn pull(&mut self, keep: bool) -> Result<()> {
        let (mut batch, mut bytes, is_first) = (Vec::new(), 0, self.is_first());
        loop {
            let arrival = self.remote.next();
            let is_last = !matches!(arrival, Ok(Some(_)));
            match arrival {
                Ok(Some(Arrival::Events(events))) => {
                    events.iter().for_each(|event| {
                        *self.there.entry(event.hash()).or_default() |= event.body().is_some()
                    });
                    bytes += events.iter().map(|event| event.line().len()).sum::<usize>();
                    batch.extend(events.into_iter().filter(|_| keep));
                }
                Ok(Some(Arrival::Refused(why))) => self.synced.refused.push(why),
                Ok(None) => {}
                Err(error) => return self.store_batch(batch).and(Err(error)),
            }
            if keep && (is_last || bytes >= BATCH_BYTES) {
                bytes = 0;
                self.store_batch(std::mem::take(&mut batch))?;
                if is_first {
                    self.compare(is_last)?;
                }
                self.save(self.remote.position());
            }
            if is_last {
                // What was only looked at must still arrive later.
                return if keep {
                    Ok(())
                } else {
                    self.remote.open(&self.progress.position).map(drop)
                };
            }
        }
    }

    /// What the remote holds is known only in the round that reads all of it. If that is all we have, it is noted now.
    fn compare(&mut self, has_read_all: bool) -> Result<()> {
        let mut lacks_any = !has_read_all;
        if has_read_all {
            let reached = self.each_lacking(|_| {
                lacks_any = true;
                ControlFlow::Break(())
            })?;
            if !lacks_any {
                self.progress.sent = reached;
            }
        }
        self.progress.is_uncompared =
            lacks_any && !self.there.is_empty() && self.store.has_written();
        Ok(())
    }

    fn store_batch(&mut self, batch: Vec<Event>) -> Result<()> {
        self.has_redactions |= batch
            .iter()
            .any(|event| event.header().kind == EventRedacted::TYPE);
        if !batch.is_empty() {
            let mut session = self.store.write_within(limits::LOCK_WAIT)?;
            self.synced.received += session.receive(batch, &mut self.progress.sent)?;
            session.finish();
        }
        Ok(())
    }

    fn save(&mut self, position: String) {
        self.progress.position = position;
        self.progress.save(self.store, self.key);
    }

    /// Passes each event that the remote lacks to `visit`, until it breaks.
    pub fn each_lacking(
        &self,
        mut visit: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<crate::store::exchange::Sent> {
        let lacking = |event: Event| {
            if self
                .there
                .get(&event.hash())
                .is_some_and(|has_body| *has_body || event.body().is_none())
            {
                ControlFlow::Continue(())
            } else {
                visit(event)
            }
        };
        self.store
            .read()?
            .snapshot()
            .each_unsent(&self.progress.sent, lacking)
    }

    pub fn push(&mut self) -> Result<()> {
        loop {
            let (mut chunks, mut count, mut bytes) = (Vec::new(), 0, 0);
            let reached = self.each_lacking(|event| {
                Chunk::add_to(&mut chunks, &event);
                (count, bytes) = (count + 1, bytes + event.line().len());
                if bytes < BATCH_BYTES {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            })?;
            if count > 0 {
                self.remote.publish(&chunks)?;
            }
            self.progress.is_uncompared &= bytes >= BATCH_BYTES;
            (self.progress.sent, self.synced.sent) = (reached, self.synced.sent + count);
            self.save(self.remote.position());
            if bytes < BATCH_BYTES {
                return Ok(());
            }
        }
    }
}
