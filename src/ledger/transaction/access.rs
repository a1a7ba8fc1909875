//! Opening the ledger for an operation, and what is done when the operation ends.

use std::time::Duration;

use super::inputs::Inputs;
use super::receipt::Receipt;
use super::writing::Transaction;
use crate::error::{Error, ErrorKind, Result};
use crate::event::Timestamp;
use crate::ledger::handle::Ledger;
use crate::model::Draft;
use crate::operation::{Context, Operation, Recorded};
use crate::projection::Progress;
use crate::store::{Cut, Reader, Rehearsal, Snapshot, Staging};

/// A read that waits longer than this to record an edit answers from memory.
const READER_WAIT: Duration = Duration::from_secs(2);

/// Reading.
impl Ledger {
    /// Answers from the log alone: no lock, and no look at git or the views.
    pub(crate) fn query<T>(&self, query: impl FnMut(&Snapshot) -> Result<T>) -> Result<T> {
        self.query_on(self.reader()?, query)
    }

    /// As [`query`](Self::query), on a reader that the caller has opened.
    pub(in crate::ledger) fn query_on<T>(
        &self,
        mut reader: Reader,
        query: impl FnMut(&Snapshot) -> Result<T>,
    ) -> Result<T> {
        let answer = reader.query(query);
        let saw_damage = reader.query(|snapshot| Ok(snapshot.saw_damage()));
        self.explain(answer, saw_damage.unwrap_or(true))
    }

    /// As [`query`](Self::query), for one that also needs the branch or the templates.
    pub(crate) fn inspect<T>(&self, query: impl FnMut(&Context) -> Result<T>) -> Result<T> {
        self.rehearse(self.reader()?, |operation, log| operation.query(log, query))
    }

    /// As [`inspect`](Self::inspect), for a second query of one command. If the ledger is damaged,
    /// the first has said so.
    pub(crate) fn inspect_again<T>(&self, query: impl FnMut(&Context) -> Result<T>) -> Result<T> {
        self.operation()
            .query(&mut self.reader()?.rehearse(), query)
    }

    /// Runs an action that can stage events, and cannot commit them.
    pub(in crate::ledger) fn rehearse<T>(
        &self,
        reader: Reader,
        action: impl FnOnce(&Operation, &mut Rehearsal) -> Result<T>,
    ) -> Result<T> {
        self.operate(|operation| {
            let mut rehearsal = reader.rehearse();
            let outcome = action(operation, &mut rehearsal);
            note_damage(operation, &mut rehearsal);
            outcome
        })
    }

    /// Answers after recording what was typed into the inputs. Where that cannot be recorded just
    /// now, the answer still shows it.
    pub(crate) fn inspect_after_edits<T>(
        &self,
        inputs: &Inputs,
        query: impl FnMut(&Context) -> Result<T>,
    ) -> Result<T> {
        self.operate(|operation| {
            let mut rehearsal = match self.rehearsal_unless_edited(operation, inputs)? {
                Some(rehearsal) => rehearsal,
                None => self.record_edits(operation, inputs)?,
            };

            let answer = operation.query(&mut rehearsal, query);
            note_damage(operation, &mut rehearsal);
            answer
        })
    }

    /// `None` if the inputs hold something to record. This stops at the first such thing.
    fn rehearsal_unless_edited(
        &self,
        operation: &Operation,
        inputs: &Inputs,
    ) -> Result<Option<Rehearsal<'_>>> {
        let before = operation.messages.bookmark();
        let mut rehearsal = self.reader()?.rehearse();
        let mut files = inputs.view_files(operation);
        files.batch_lines = 1;

        for source in &inputs.sources {
            for view in operation.query(&mut rehearsal, source)? {
                let progress = files.read_back(&mut rehearsal, &view)?;
                let is_edited = progress == Progress::More || files.has_staged_events();
                if is_edited || files.has_late_text(&view) {
                    operation.messages.take_back_since(before);
                    return Ok(None);
                }
            }
        }
        Ok(Some(rehearsal))
    }

    /// The ledger with the edits in it: recorded if the lock is granted soon, and else staged.
    fn record_edits(&self, operation: &Operation, inputs: &Inputs) -> Result<Rehearsal<'_>> {
        let store = self.store.waiting_at_most(READER_WAIT);

        match Transaction::begin(operation, &store, inputs).map(drop) {
            Ok(()) => Ok(self.reader()?.rehearse()),
            Err(error) if error.kind() == ErrorKind::Io => {
                self.stage_unrecorded_edits(operation, inputs, &error)
            }
            Err(error) => Err(error),
        }
    }

    fn stage_unrecorded_edits(
        &self,
        operation: &Operation,
        inputs: &Inputs,
        why_unrecorded: &Error,
    ) -> Result<Rehearsal<'_>> {
        let count_events = |snapshot: &Snapshot| Ok(snapshot.event_count());
        let mut rehearsal = self.reader()?.rehearse();
        let recorded = rehearsal.query(count_events)?;

        let before = operation.messages.bookmark();
        stage_edits(operation, &mut rehearsal, inputs)?;
        let has_edits = rehearsal.query(count_events)? > recorded;

        // A view that is newer than the snapshot looks edited, though another writer rendered it.
        let has_log_grown = self.store.read()?.query(count_events)? > recorded;
        if has_log_grown {
            operation.messages.take_back_since(before);
        } else if has_edits {
            let warning = format!("a changed view is shown but not recorded yet: {why_unrecorded}");
            self.observer().warning(&warning);
        }
        Ok(rehearsal)
    }

    /// The ledger as it is now, or at the point that the caller has named.
    pub(in crate::ledger) fn reader(&self) -> Result<Reader<'_>> {
        self.join_shared_folder();

        match &self.caller.at {
            Some(reference) => self.store.read_at(self.cut(reference)?),
            None => self.store.read(),
        }
    }

    /// As [`reader`](Self::reader), folded from the log alone.
    pub(in crate::ledger) fn reader_without_cache(&self) -> Result<Reader<'_>> {
        self.join_shared_folder();

        let cut = match &self.caller.at {
            Some(reference) => Some(self.cut(reference)?),
            None => None,
        };
        self.store.replay(cut)
    }

    /// The point that the start of a hash, a time or an age stands for.
    pub(in crate::ledger) fn cut(&self, reference: &str) -> Result<Cut> {
        let mut reader = self.store.read()?;
        let found = reader.query(|snapshot| snapshot.find(reference));
        let error = match found {
            Ok(event) => return Ok(Cut::After(event.order())),
            Err(error) => error,
        };
        if let Ok(time) = Timestamp::parse_end(reference) {
            return reader.query(|snapshot| Ok(Cut::At(snapshot.deadline(time))));
        }
        if error.kind() != ErrorKind::Usage {
            return Err(error);
        }

        Err(Error::usage(
            format!("`{reference}` is neither the start of a hash nor a time"),
            "give a hash from `handoff log`, 2026-03-14, 2026-03-14T10:30:00Z or an age such as 2h",
        ))
    }
}

/// Writing.
impl Ledger {
    /// Records the event that `decide` comes to, and renders the views that it affects.
    pub(crate) fn record(
        &self,
        inputs: &Inputs,
        decide: impl Fn(&Context) -> Result<Draft>,
    ) -> Result<Receipt> {
        self.transact(inputs, decide, |transaction, draft| {
            transaction.record(draft)
        })
    }

    /// Under the lock, and after recording the edits, runs `decide` and then `apply` on its result.
    /// `decide` may be run more than once. If it refuses, no store is created.
    pub(in crate::ledger) fn transact<D, T>(
        &self,
        inputs: &Inputs,
        decide: impl Fn(&Context) -> Result<D>,
        apply: impl FnOnce(&mut Transaction, D) -> Result<T>,
    ) -> Result<T> {
        self.refuse_the_past()?;
        self.join_shared_folder();

        self.operate(|operation| {
            let is_first = !self.store.exists();
            if is_first {
                let before = operation.messages.bookmark();
                let mut rehearsal = self.store.read()?.rehearse();
                stage_edits(operation, &mut rehearsal, inputs)?;
                operation.query(&mut rehearsal, &decide)?;
                operation.messages.take_back_since(before);
            }

            let mut transaction = Transaction::begin(operation, &self.store, inputs)?;
            let decision = transaction.query(&decide);
            let outcome = decision.and_then(|decision| apply(&mut transaction, decision));
            transaction.end();

            // Asking for the worktree's id also stores it, but only once the project has a log.
            if is_first {
                self.project.worktree_id();
            }
            outcome
        })
    }

    /// As [`transact`](Self::transact), for an action that starts with no decision.
    pub(in crate::ledger) fn with_lock<T>(
        &self,
        inputs: &Inputs,
        action: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        self.transact(inputs, |_| Ok(()), |transaction, ()| action(transaction))
    }

    /// Whether there is no store, and nothing in the inputs to start one with. An action on all
    /// that the ledger holds then has nothing to do, and should leave no store behind.
    pub(in crate::ledger) fn is_empty(&self, inputs: &Inputs) -> Result<bool> {
        self.refuse_the_past()?;
        self.join_shared_folder();
        if self.store.exists() {
            return Ok(false);
        }

        let operation = self.operation();
        let is_empty = self.rehearsal_unless_edited(&operation, inputs)?.is_some();
        operation.messages.deliver(self.observer());
        Ok(is_empty)
    }

    /// Runs an operation. Once it has let go of the lock, what it recorded is sent on, and what it
    /// has to say is said.
    pub(in crate::ledger) fn operate<T>(
        &self,
        action: impl FnOnce(&Operation) -> Result<T>,
    ) -> Result<T> {
        let operation = self.operation();
        let outcome = action(&operation);

        match operation.recorded() {
            Recorded::Nothing => {}
            Recorded::Events => self.push_to_shared_folder(),
            Recorded::Handoff => self.push_unasked(),
        }
        operation.messages.deliver(self.observer());
        self.explain(outcome, operation.saw_damage())
    }

    /// Says so if the outcome may be due to damage, or to reading the past.
    pub(in crate::ledger) fn explain<T>(&self, outcome: Result<T>, saw_damage: bool) -> Result<T> {
        let not_found = match &outcome {
            Err(error) if error.kind() == ErrorKind::NotFound => error.cause(),
            Ok(_) if saw_damage => {
                self.observer().warning(
                    "the ledger is damaged, and only its intact events count; run `handoff verify`",
                );
                return outcome;
            }
            _ => return outcome,
        };

        if saw_damage {
            return Err(Error::damaged(format!(
                "{not_found} in the intact part of the ledger, which is damaged"
            )));
        }
        if self.caller.at.is_some() {
            return Err(Error::not_found(
                format!("at that point, {not_found}"),
                "give a later --at, or leave it out",
            ));
        }
        outcome
    }
}

/// Stages all that was typed into the inputs.
fn stage_edits(operation: &Operation, rehearsal: &mut Rehearsal, inputs: &Inputs) -> Result<()> {
    let mut files = inputs.view_files(operation);

    for source in &inputs.sources {
        for view in operation.query(rehearsal, source)? {
            while files.read_back(rehearsal, &view)? == Progress::More {}
        }
    }
    Ok(())
}

fn note_damage(operation: &Operation, rehearsal: &mut Rehearsal) {
    let saw_damage = rehearsal.query(|snapshot| Ok(snapshot.saw_damage()));
    operation.note_damage(saw_damage.unwrap_or(true));
}
