//! Reading the events themselves.

use std::ops::ControlFlow;

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::event::Event;
use crate::ledger::Ledger;
use crate::model::undo;
use crate::model::{self, Source};
use crate::query::filter::LogFilter;
use crate::query::grep::{Grep, LogMatches};
use crate::query::history::Pager;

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
        let filter = self.resolved_filter(filter);
        // This brings in whatever waits outside the log, which the index is then built from.
        let mut reader = self.reader()?;
        let holds_the_cache = reader.query(|snapshot| Ok(snapshot.holds_the_cache()))?;

        // An open cache keeps writers from saving to it. So it is closed while the index is filled,
        // and while the caller, who may be waiting on a pager, deals with the events.
        let keep_unless_it_holds_the_cache = |reader| {
            if holds_the_cache { None } else { Some(reader) }
        };
        let mut kept = keep_unless_it_holds_the_cache(reader);

        let mut pager = Pager::new(&self.store, &filter)?;
        loop {
            let mut reader = match kept.take() {
                Some(reader) => reader,
                None => self.reader()?,
            };
            let events = pager.next_page(&mut reader)?;
            let saw_damage = reader.query(|snapshot| Ok(snapshot.saw_damage()))?;
            kept = keep_unless_it_holds_the_cache(reader);

            let is_stopped = events.into_iter().any(|event| visit(event).is_break());
            if is_stopped || pager.is_finished() {
                return self.explain(Ok(()), saw_damage);
            }
        }
    }

    /// The newest `limit` matching events, each with its texts that hold the filter's words. A text
    /// that was carried along from handoff to handoff is given once, with the first of them.
    pub fn search_log(&self, filter: &LogFilter, limit: usize) -> Result<LogMatches> {
        let mut grep = Grep::new(filter.text.as_deref(), limit)?;

        let mut failure = None;
        self.log(filter, |event| match grep.add(event) {
            Ok(flow) => flow,
            Err(error) => {
                failure = Some(error);
                ControlFlow::Break(())
            }
        })?;
        if let Some(error) = failure {
            return Err(error);
        }

        let mut found = grep.finish();
        self.query(|snapshot| {
            for it in &mut found.matches {
                it.undone = undo::undone_by(&snapshot.state, it.event.hash()).is_some();
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// The filter with its path taken from the project's top, and a name such as HEAD as an id.
    fn resolved_filter(&self, filter: &LogFilter) -> LogFilter {
        let mut filter = filter.clone();
        if let Some(path) = &mut filter.path
            && let Some(located) = self.project.locate(path)
        {
            *path = located;
        }

        if let Some(commit) = &mut filter.commit {
            let id = self.commit_named(commit);
            *commit = id.as_deref().unwrap_or(commit).trim().to_lowercase();
        }
        filter
    }

    /// The id of the commit that git knows by this name. It is `None` for a name that git does not
    /// know, and for one that is the start of an id already.
    fn commit_named(&self, name: &str) -> Option<String> {
        if name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }

        let commit = format!("{name}^{{commit}}");
        let arguments = ["rev-parse", "-q", "--verify", "--end-of-options", &commit];
        self.project.repository.as_ref()?.run(&arguments)
    }

    /// The event whose hash starts with `prefix`.
    pub fn event(&self, prefix: &str) -> Result<Event> {
        self.query(|snapshot| Ok(snapshot.shown(snapshot.find(prefix)?)))
    }

    /// The text that an event was read from, decoded and with secrets masked.
    pub fn source(&self, prefix: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct WithSource {
            source: Source,
        }

        let event = self.event(prefix)?;
        match serde_json::from_str::<WithSource>(event.body().unwrap_or_default()) {
            Ok(body) => Ok(body.source.text),
            Err(_) => Err(Error::not_found(
                format!("event {} holds no document", event.hash().short()),
                "leave out --source to see the event",
            )),
        }
    }
}
