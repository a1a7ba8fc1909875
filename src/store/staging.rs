//! What a rehearsal and a writer have in common: making events, and folding them in.

use serde::{Deserialize, Serialize};

use super::head::Tip;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::event::{ChainId, Event, FORMAT, Hash, Header, MAX_CLOCK, Timestamp, random_bytes};

/// An event that has no place in a chain yet.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unsealed {
    pub kind: String,
    pub feature: Option<String>,
    pub time: Timestamp,
    pub actor: String,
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

        let mut clock = self.highest_clock;
        let mut sealed = Vec::with_capacity(events.len());
        for event in events {
            let event = seal(event, tip, clock)?;
            tip = Tip::of(&event);
            clock = event.header().clock;
            sealed.push(event);
        }

        // They are folded together, so that a feature that must be folded again is folded once.
        let hashes = sealed.iter().map(Event::hash).collect();
        self.fold_staged(sealed);
        Ok(hashes)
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

/// Makes the event that follows `tip` in its chain, and `highest_clock` in the ledger.
fn seal(event: Unsealed, tip: Tip, highest_clock: u64) -> Result<Event> {
    // However wrong this machine's time is, later events must have room to follow.
    let wall_clock = u64::try_from(event.time.micros()).unwrap_or(0);
    let wall_clock = wall_clock.min(MAX_CLOCK / 2);

    let header = Header {
        v: FORMAT,
        chain: tip.chain,
        seq: tip.seq + 1,
        prev: (tip.seq > 0).then_some(tip.hash),
        clock: wall_clock.max(highest_clock + 1).min(MAX_CLOCK),
        time: event.time,
        kind: event.kind,
        feature: event.feature,
        actor: event.actor,
        session: event.session,
        worktree: event.worktree,
        branch: event.branch,
        commit: event.commit,
        ..Header::default()
    };

    let salt = random_bytes(format_args!("salt {}", header.seq))?;
    Event::seal(header, &event.body, salt)
}
