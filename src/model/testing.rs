//! Given events, when a command, then events or an error.

use super::{Author, Draft, State, apply};
use crate::event::{Event, FORMAT, Header, Timestamp};

/// The time of the first event, in microseconds.
pub const START: i64 = 1_800_000_000_000_000;

/// The events so far, and where the next one is recorded.
#[derive(Default)]
pub struct Given {
    pub state: State,
    pub events: Vec<Event>,
    pub session: Option<&'static str>,
    pub branch: Option<&'static str>,
}

impl Given {
    /// Records the draft one second after the last.
    pub fn record(&mut self, draft: Draft) -> Event {
        let clock = START + 1_000_000 * self.events.len() as i64;
        let mut header = Header {
            v: FORMAT,
            seq: 1,
            clock: clock as u64,
            time: Timestamp::from_micros(clock),
            kind: draft.kind.to_owned(),
            feature: draft.feature.clone(),
            actor: "tester".to_owned(),
            ..Header::default()
        };
        if draft.author != Author::Elsewhere {
            header.session = self.session.map(str::to_owned);
            header.branch = self.branch.map(str::to_owned);
        }

        let event = Event::seal(header, &draft.body, [0; 16]).unwrap();
        apply(&mut self.state, &event, event.body());
        self.events.push(event.clone());
        event
    }
}

/// The events of the frozen ledger, which has every type of the first release.
pub fn frozen_events() -> Vec<Event> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/format-1/log");
    let mut events = Vec::new();
    for file in std::fs::read_dir(folder).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        for line in text.lines() {
            events.push(Event::parse(line.as_bytes()).unwrap());
        }
    }
    events
}
