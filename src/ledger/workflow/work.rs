//! Runs the queries of tickets and dispatches within an operation on the ledger.

use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::work::Work;
use crate::model::Draft;
use crate::model::messages::{Message, Messages};
use crate::model::ticket::{StageSummary, Ticket};
use crate::query::stages::{self, AsOf};
use crate::store::Snapshot;

impl Ledger {
    /// Runs an action that changes the workflow's views.
    pub(in crate::ledger) fn change_tickets<T>(
        &self,
        action: impl Fn(&mut Work) -> Result<T>,
    ) -> Result<T> {
        self.change(|work| {
            work.workflow_views_will_change()?;
            action(work)
        })
    }

    /// Tells a query whether this ledger shows the present or the past.
    pub(in crate::ledger) fn with_as_of<T>(&self, query: impl FnOnce(AsOf) -> T) -> T {
        if self.at.is_some() {
            return query(AsOf::Past);
        }

        let is_runner_alive = &|feature: &str| self.store.is_present(feature);
        query(AsOf::Now { is_runner_alive })
    }
}

impl Work<'_> {
    /// As [`ask`](Self::ask), for a query that has messages. They are kept even if it refuses.
    pub(in crate::ledger) fn ask_aloud<T, E: From<crate::Error>>(
        &mut self,
        query: impl Fn(&Snapshot, &mut Messages) -> Result<T, E>,
    ) -> Result<T, E> {
        // Each run starts with no messages, as the query is run again if the cache lets it down.
        let (answer, messages) = self.ask(|snapshot| {
            let mut messages = Messages::default();
            let answer = query(snapshot, &mut messages);
            Ok((answer, messages))
        })?;

        for message in messages.into_vec() {
            match message {
                Message::Note(text) => self.note(text),
                Message::Warning(text) => self.warn(text),
            }
        }
        answer
    }

    pub(in crate::ledger) fn ticket(&self, feature: Option<&str>) -> Result<Ticket> {
        self.ask(|snapshot| stages::find_ticket(snapshot, &self.ledger.project, feature))
    }

    pub(in crate::ledger) fn stages_in_progress(&self, feature: &str) -> Result<Vec<StageSummary>> {
        let project = &self.ledger.project;
        self.ledger.with_as_of(|as_of| {
            self.ask(|snapshot| {
                Ok(stages::stages_in_progress(
                    snapshot, project, feature, as_of,
                ))
            })
        })
    }

    pub(in crate::ledger) fn unwritten_outputs(
        &self,
        feature: Option<&str>,
        stage: &str,
    ) -> Result<Vec<String>> {
        let project = &self.ledger.project;
        self.ask(|snapshot| stages::unwritten_outputs(snapshot, project, feature, stage))
    }

    pub(in crate::ledger) fn decide_start(&mut self, ticket: &Ticket) -> Result<Draft> {
        let project = &self.ledger.project;
        let commit = self.checkout.commit.clone();
        self.ask_aloud(|snapshot, messages| {
            stages::decide_start(snapshot, project, commit.as_deref(), ticket, messages)
        })
    }
}
