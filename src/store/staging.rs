//! What a rehearsal and a writer have in common: making events, and folding them in.

use serde::{Deserialize, Serialize};

use super::cache::Selection;
use super::head::Tip;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::event::{ChainId, Event, FORMAT, Hash, Header, MAX_CLOCK, Timestamp, random_bytes};
use crate::model::Direction;

/// A ledger's clock that is ahead runs this many times slower than time, so that time catches up.
const SLOWDOWN: u64 = 10_000;

/// An event that has no place in a chain yet.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unsealed {
    pub kind: String,
    pub feature: Option<String>,
    pub time: Timestamp,
    pub actor: String,
    pub user: Option<String>,
    pub host: Option<String>,
    pub session: Option<String>,
    pub worktree: Option<String>,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// A JSON object, with secrets masked.
    pub body: String,
}

/// Something that events can be staged on. Whether they ever reach the disk is not its business.
pub trait Staging {
    /// Runs a query, which must have no effects: it is run again if the cache lets it down.
    fn query<T>(&mut self, query: impl FnMut(&Snapshot) -> Result<T>) -> Result<T>;

    /// Makes the chain's next events and folds them in, all of them or none. Gives their hashes.
    fn stage(&mut self, events: Vec<Unsealed>) -> Result<Vec<Hash>>;
}

impl Snapshot {
    pub(super) fn stage(&mut self, events: Vec<Unsealed>) -> Result<Vec<Hash>> {
        if events.is_empty() {
            return Ok(Vec::new());
        }
        let mut tip = match self.own_tip() {
            Some(tip) => tip,
            None => start_of_a_new_chain()?,
        };

        let mut earliest_clock = self.highest_clock + self.clock_step(events[0].time);
        let mut sealed = Vec::with_capacity(events.len());
        for event in events {
            let event = seal(event, tip, earliest_clock)?;
            tip = Tip::of(&event);
            earliest_clock = event.header().clock + 1;
            sealed.push(event);
        }

        // They are folded together, so that a feature that must be folded again is folded once.
        let hashes = sealed.iter().map(Event::hash).collect();
        self.fold_staged(sealed);
        Ok(hashes)
    }

    /// How far past the ledger's highest clock an event that is written at `time` must be.
    ///
    /// After a wrong clock, the ledger's may be years ahead. If each event then added one, whoever
    /// wrote most would count as the latest. So the step grows with the time since the last event,
    /// and two stores that write apart still sort by when they wrote.
    fn clock_step(&self, time: Timestamp) -> u64 {
        let lead = self.highest_clock.saturating_sub(wall_clock(time));
        if lead == 0 {
            return 1;
        }

        let believable = Selection {
            until: Some(time),
            ..Selection::default()
        };
        let last_time = if let Some((_, last_staged)) = self.staged.last() {
            Some(last_staged.header().time)
        } else {
            let last = self.entries(&believable, Direction::Descending, 1).pop();
            last.map(|entry| entry.time)
        };

        let elapsed = last_time.map_or(0, |last| time.micros().saturating_sub(last.micros()));
        let step = u64::try_from(elapsed).unwrap_or(0) / SLOWDOWN;

        // A lead of a second between two good clocks must not grow into minutes.
        step.clamp(1, lead)
    }

    /// The end of the chain that this store extends. A copy of a store has none, and nor has a
    /// store whose chain is damaged: both start a new one.
    fn own_tip(&self) -> Option<Tip> {
        if let Some((_, last_staged)) = self.staged.last() {
            return Some(Tip::of(last_staged));
        }

        for head in self.log.heads.iter().filter(|head| head.is_ours()) {
            let chain = Some(head.tip.chain);
            if let Some(file) = self.log.files.iter().find(|file| file.chain() == chain)
                && let Some(tip) = file.cursor.tip
                && tip.covers(&head.tip)
                && file.cursor.damaged_lines == 0
            {
                return Some(tip);
            }
        }
        None
    }

    /// How many events are not in the chain that this store extends.
    pub fn events_of_other_chains(&self) -> u64 {
        let own = self.own_tip().map_or(0, |tip| tip.seq);
        (self.event_count() as u64).saturating_sub(own)
    }
}

fn start_of_a_new_chain() -> Result<Tip> {
    Ok(Tip {
        chain: ChainId(random_bytes(format_args!("chain"))?),
        seq: 0,
        hash: Hash::default(),
    })
}

/// The time as a clock. However wrong it is, later events have room to follow.
fn wall_clock(time: Timestamp) -> u64 {
    let micros = u64::try_from(time.micros()).unwrap_or(0);
    micros.min(MAX_CLOCK / 2)
}

/// Makes the event that follows `tip` in its chain, with a clock of `earliest_clock` or later.
fn seal(event: Unsealed, tip: Tip, earliest_clock: u64) -> Result<Event> {
    let header = Header {
        v: FORMAT,
        chain: tip.chain,
        seq: tip.seq + 1,
        prev: (tip.seq > 0).then_some(tip.hash),
        clock: wall_clock(event.time).max(earliest_clock).min(MAX_CLOCK),
        time: event.time,
        kind: event.kind,
        feature: event.feature,
        actor: event.actor,
        user: event.user,
        host: event.host,
        session: event.session,
        worktree: event.worktree,
        branch: event.branch,
        commit: event.commit,
        ..Header::default()
    };

    let salt = random_bytes(format_args!("salt {}", header.seq))?;
    Event::seal(header, &event.body, salt)
}
