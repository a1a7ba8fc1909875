//! Reading the events themselves.

use std::ops::ControlFlow;

use super::Ledger;
use crate::error::Result;
use crate::event::{Event, Timestamp};
use crate::model::{self, Direction};
use crate::store::Selection;

/// How many events are loaded at a time. Nothing is held open while the caller deals with them.
const PAGES: [usize; 3] = [32, 512, 8192];

/// Which events to read. Whatever is not set matches all.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct LogFilter {
    /// Only this feature's.
    pub feature: Option<String>,
    /// Only this type, such as `handoff.written`, or all of a group, such as `feature`.
    pub kind: Option<String>,
    /// Only those that this actor recorded.
    pub actor: Option<String>,
    /// Only this session's.
    pub session: Option<String>,
    /// None from before this time.
    pub since: Option<Timestamp>,
    /// None from after this time.
    pub until: Option<Timestamp>,
}

impl LogFilter {
    fn admits(&self, event: &Event) -> bool {
        let header = event.header();
        self.kind.as_deref().is_none_or(|kind| header.kind == kind || header.kind.split('.').next() == Some(kind))
            && self.actor.as_ref().is_none_or(|actor| header.actor == *actor)
            && self.session.as_ref().is_none_or(|session| header.session.as_ref() == Some(session))
    }
}

impl Event {
    /// What the actor did, as the rest of a sentence.
    pub fn summary(&self) -> String {
        model::describe(self)
    }
}

impl Ledger {
    /// Passes the matching events to `visit`, newest first, until it breaks.
    pub fn log(&self, filter: &LogFilter, mut visit: impl FnMut(Event) -> ControlFlow<()>) -> Result<()> {
        let mut selection = Selection {
            feature: filter.feature.as_deref(),
            kind: filter.kind.as_deref().filter(|kind| kind.contains('.')),
            since: filter.since,
            until: filter.until,
            ..Selection::default()
        };
        let mut work = self.reading()?;
        for size in PAGES.into_iter().chain(std::iter::repeat(PAGES[2])) {
            let events = work.ask(|snapshot| {
                let entries = snapshot.entries(&selection, Direction::Descending, size);
                Ok(entries
                    .iter()
                    .filter_map(|entry| snapshot.event(entry))
                    .map(|event| snapshot.shown(event))
                    .collect::<Vec<_>>())
            })?;
            selection.before = events.last().map(Event::order).filter(|_| events.len() == size);
            // A reader of the cache would keep writers from saving it for as long as a pager is open.
            let kept = work.session.get_mut().is_uncached().then_some(work);
            let stopped = events.into_iter().filter(|event| filter.admits(event)).try_for_each(&mut visit).is_break();
            work = kept.map_or_else(|| self.reading(), Ok)?;
            if stopped || selection.before.is_none() {
                break;
            }
        }
        work.finish(Ok(()))
    }

    /// The event whose hash starts with `prefix`.
    pub fn event(&self, prefix: &str) -> Result<Event> {
        self.query(|snapshot| snapshot.find(prefix).map(|event| snapshot.shown(event)))
    }

    /// The text that an event was read from, decoded and with secrets masked.
    pub fn source(&self, prefix: &str) -> Result<String> {
        #[derive(serde::Deserialize)]
        struct Sourced {
            source: model::Source,
        }
        let event = self.event(prefix)?;
        let sourced = event.body().and_then(|body| serde_json::from_str::<Sourced>(body).ok());
        sourced.map(|sourced| sourced.source.text).ok_or_else(|| {
            crate::Error::not_found(
                format!("event {} holds no document", event.hash().short()),
                "leave out --source to see the event",
            )
        })
    }
}
