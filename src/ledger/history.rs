//! Reading the events themselves.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;
use std::time::Duration;

use super::Ledger;
use super::filter::{LogFilter, terms_of};
use super::work::Work;
use crate::error::Result;
use crate::event::{Event, Hash, MAX_CLOCK, Order};
use crate::model::{self, Direction};
use crate::store::lookup::{Lookup, order_of, row_of};
use crate::store::{Selection, Snapshot};

/// How many events are loaded at a time. Nothing is held open while the caller deals with them.
const PAGES: [usize; 3] = [32, 512, 8192];

/// Up to about `size` events before a place in the ledger, and where the next page ends, if there may be one.
fn page(
    snapshot: &Snapshot,
    filter: &LogFilter,
    index: Option<(&Lookup, &str)>,
    before: Option<Order>,
    size: usize,
) -> Result<(Vec<Event>, Option<Order>)> {
    let (entries, end) = match index {
        None => {
            let selection = Selection {
                feature: filter.feature.as_deref(),
                since: filter.since,
                until: filter.until,
                before,
                ..Selection::default()
            };
            let entries = snapshot.entries(&selection, Direction::Descending, size);
            let end = entries.get(size - 1).map(|entry| entry.order);
            (entries, end)
        }
        Some((lookup, query)) => {
            let lowest = filter.since.map_or(0, |since| {
                since.micros().clamp(0, MAX_CLOCK as i64 / 2) as u64
            });
            let rows = lookup.newest(
                query,
                row_of(lowest, Hash::default())
                    ..before.map_or(i64::MAX, |before| row_of(before.clock, before.hash)),
                size,
            )?;
            let end = rows.get(size - 1).map(|row| order_of(*row));
            let at = |row: &i64| {
                let first = order_of(*row);
                let around = Selection {
                    after: first.clock.checked_sub(1).map(|clock| Order {
                        clock,
                        hash: Hash([0xff; 32]),
                    }),
                    before: Some(Order {
                        clock: first.clock + 1,
                        hash: Hash::default(),
                    }),
                    ..Selection::default()
                };
                let mut entries = snapshot.entries(&around, Direction::Descending, usize::MAX);
                entries.retain(|entry| row_of(entry.order.clock, entry.order.hash) == *row);
                entries
            };
            (rows.iter().flat_map(at).collect(), end)
        }
    };
    Ok((
        entries
            .iter()
            .filter_map(|entry| snapshot.event(entry))
            .map(|event| snapshot.shown(event))
            .collect(),
        end,
    ))
}

impl Event {
    /// What the actor did, as the rest of a sentence.
    pub fn summary(&self) -> String {
        model::describe(self)
    }
}

impl Ledger {
    /// Passes the matching events to `visit`, newest first, until it breaks.
    pub fn log(
        &self,
        filter: &LogFilter,
        mut visit: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<()> {
        let filter = self.resolved(filter);
        let (query, mut before) = (filter.query(), None);
        let mut work = self.reading()?;
        // The index is of the whole log, whatever point is being read.
        let open = |work: &Work, afresh| {
            query
                .as_ref()
                .map(|_| match self.at {
                    Some(_) => self
                        .store
                        .lookup(self.store.read()?.snapshot(), terms_of, afresh),
                    None => self
                        .store
                        .lookup(work.session.borrow().snapshot(), terms_of, afresh),
                })
                .transpose()
        };
        let mut lookup = open(&work, false)?;
        for size in PAGES.into_iter().chain(std::iter::repeat(PAGES[2])) {
            let next = |lookup: &Option<Lookup>| {
                work.ask(|snapshot| {
                    page(
                        snapshot,
                        &filter,
                        lookup.as_ref().zip(query.as_deref()),
                        before,
                        size,
                    )
                })
            };
            let (events, end) = next(&lookup).or_else(|_| {
                lookup = open(&work, true)?;
                next(&lookup)
            })?;
            before = end;
            // A reader of the cache would keep writers from saving it for as long as a pager is open.
            let kept = work.session.get_mut().is_uncached().then_some(work);
            let stopped = events
                .into_iter()
                .filter(|event| filter.admits(event))
                .try_for_each(&mut visit)
                .is_break();
            work = kept.map_or_else(|| self.reading(), Ok)?;
            if stopped || before.is_none() {
                break;
            }
        }
        work.finish(Ok(()))
    }

    /// Passes the `last` matching events to `visit`, oldest first, and then each one that is recorded or received, until it breaks.
    pub fn follow_log(
        &self,
        filter: &LogFilter,
        last: usize,
        mut visit: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<()> {
        self.refuse_the_past()?;
        let (mut reached, mut newest) = (self.store.read()?.snapshot().end(), Vec::new());
        self.log(filter, |event| {
            newest.extend((newest.len() < last).then_some(event));
            if newest.len() < last {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        let mut given: HashSet<_> = newest.iter().map(Event::hash).collect();
        while newest
            .drain(..)
            .rev()
            .try_for_each(&mut visit)
            .is_continue()
        {
            std::thread::sleep(Duration::from_millis(200));
            let (session, mut fresh) = (self.store.read()?, BTreeSet::new());
            // After a redaction the lines have moved, and we go on from the end.
            let start = if session.snapshot().continues(&reached) {
                reached
            } else {
                session.snapshot().end()
            };
            reached = session.snapshot().each_unsent(&start, |event| {
                ControlFlow::Continue(_ = fresh.insert(event.order()))
            })?;
            drop(session);
            let Some(oldest) = fresh.first() else {
                continue;
            };
            self.log(filter, |event| {
                let is_past = event.order() < *oldest;
                newest.extend(Some(event).filter(|event| {
                    fresh.contains(&event.order()) && !given.remove(&event.hash())
                }));
                if is_past {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
        }
        Ok(())
    }

    /// The filter with its path taken from the project's top, and a name such as HEAD as a commit's id.
    fn resolved(&self, filter: &LogFilter) -> LogFilter {
        let named = |name: &String| {
            self.project.repository.as_ref()?.run(&[
                "rev-parse",
                "-q",
                "--verify",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ])
        };
        let commit = filter.commit.as_ref().map(|commit| {
            if commit.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                None
            } else {
                named(commit)
            }
            .as_ref()
            .unwrap_or(commit)
            .trim()
            .to_lowercase()
        });
        LogFilter {
            path: filter
                .path
                .as_ref()
                .map(|path| self.project.locate(path).unwrap_or_else(|| path.clone())),
            commit,
            ..filter.clone()
        }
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
        let sourced = event
            .body()
            .and_then(|body| serde_json::from_str::<Sourced>(body).ok());
        sourced.map(|sourced| sourced.source.text).ok_or_else(|| {
            crate::Error::not_found(
                format!("event {} holds no document", event.hash().short()),
                "leave out --source to see the event",
            )
        })
    }
}
