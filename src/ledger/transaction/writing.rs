//! An operation under the lock: take in edits, decide, append, render.

use super::inputs::Inputs;
use super::receipt::Receipt;
use crate::error::{Error, ErrorKind, Result};
use crate::event::Hash;
use crate::model::handoff::HandoffWritten;
use crate::model::{Author, Body, Draft};
use crate::operation::{Bookmark, Context, Operation, Recorded};
use crate::projection::{LineImport, Progress, RenderedView, View, ViewFiles, ViewState};
use crate::store::{Durable, Staging, Store, Writer};

/// The ledger, locked, with the views that belong to it.
pub struct Transaction<'a> {
    operation: &'a Operation<'a>,
    writer: Writer<'a>,
    views: ViewFiles<'a>,
    /// How far the operation's messages had got at the last commit.
    committed_messages: Bookmark,
}

impl<'a> Transaction<'a> {
    /// Takes the lock of `store`, which is the operation's or one that waits less long for it, and
    /// records whatever was typed into the inputs.
    pub fn begin(operation: &'a Operation<'a>, store: &'a Store, inputs: &Inputs) -> Result<Self> {
        let mut transaction = Self {
            operation,
            writer: store.write()?,
            views: inputs.view_files(operation),
            committed_messages: operation.messages.bookmark(),
        };

        // A long file is taken in by batches, with the lock given up between them. Anything may
        // have changed meanwhile, so we go round until one pass has kept the lock throughout.
        loop {
            let (next, has_kept_the_lock) = transaction.import_edits(inputs)?;
            transaction = next;
            if has_kept_the_lock {
                return Ok(transaction);
            }
            transaction.views.forget_what_was_read();
        }
    }

    /// Records what was typed into the inputs, and says whether the lock was kept throughout.
    fn import_edits(mut self, inputs: &Inputs) -> Result<(Self, bool)> {
        let mut has_kept_the_lock = true;

        for source in &inputs.sources {
            for view in self.query(source)? {
                self.views.recover_late_text(&self.writer, &view);
                while self.views.read_back(&mut self.writer, &view)? == Progress::More {
                    self = self.yield_lock()?;
                    has_kept_the_lock = false;
                }
                // These stay recorded even if the operation is then refused.
                self.commit()?;
            }
        }
        Ok((self, has_kept_the_lock))
    }

    /// Records the lines of a file that the ledger lacks, letting other writers in between batches.
    pub fn import_lines(mut self, import: &mut LineImport) -> Result<Self> {
        while self.views.stage_lines(&mut self.writer, import)? == Progress::More {
            self = self.yield_lock()?;
        }

        self.commit()?;
        Ok(self)
    }

    /// Records what a file that is being imported holds, and gives its event.
    pub fn import_record(&mut self, draft: Draft) -> Result<Option<Hash>> {
        let hash = self.views.stage_imported(&mut self.writer, draft)?;
        self.commit()?;
        Ok(hash)
    }

    /// Reads back the views that imported records have affected, before they are written.
    pub fn import_edits_of_outdated_views(self) -> Result<Self> {
        let outdated = self.views.outdated();
        let inputs = Inputs::none().and(move |_| Ok(outdated.clone()));

        let (transaction, _) = self.import_edits(&inputs)?;
        Ok(transaction)
    }

    fn yield_lock(mut self) -> Result<Self> {
        self.commit()?;
        self.writer = self.writer.yield_lock()?;
        Ok(self)
    }

    /// Runs a query or a decision, which must have no effects, as it may be run again.
    pub fn query<T>(&mut self, query: impl FnMut(&Context) -> Result<T>) -> Result<T> {
        self.operation.query(&mut self.writer, query)
    }

    /// Records the draft, syncs it to disk, and renders the views that it affects.
    pub fn record(&mut self, draft: Draft) -> Result<Receipt> {
        let durable = self.append(vec![draft])?;
        let views = self.render_outdated();

        match durable.last() {
            Some(event) => Ok(Receipt::new(event, views)),
            None => Err(Error::new(
                ErrorKind::Io,
                "the event is the same as one that the ledger holds, and was not recorded again",
                "try again",
            )),
        }
    }

    /// As [`record`](Self::record), for all of the drafts or none. The receipts name no views.
    pub fn record_all(&mut self, drafts: Vec<Draft>) -> Result<Vec<Receipt>> {
        let durable = self.append(drafts)?;
        self.render_outdated();

        let receipts = durable.iter().map(|event| Receipt::new(event, Vec::new()));
        Ok(receipts.collect())
    }

    /// Records the drafts and syncs them to disk, and leaves their views to be rendered later.
    pub fn append(&mut self, drafts: Vec<Draft>) -> Result<Vec<Durable>> {
        let is_own_handoff = |draft: &Draft| {
            draft.kind == HandoffWritten::TYPE && matches!(draft.author, Author::Caller { .. })
        };
        let has_handoff = drafts.iter().any(is_own_handoff);

        // Edits to the views that the drafts affect are staged too, and come first.
        let hashes = self.views.stage(&mut self.writer, drafts)?;
        let mut durable = self.commit()?;
        let edit_count = durable.len().saturating_sub(hashes.len());
        durable.drain(..edit_count);

        if has_handoff {
            self.operation.note_recorded(Recorded::Handoff);
        }
        Ok(durable)
    }

    fn commit(&mut self) -> Result<Vec<Durable>> {
        let messages = &self.operation.messages;
        let durable = self.views.commit(&mut self.writer).inspect_err(|_| {
            // The messages since the last commit may claim that something was recorded.
            messages.take_back_since(self.committed_messages);
        })?;

        self.committed_messages = messages.bookmark();
        if !durable.is_empty() {
            self.operation.note_recorded(Recorded::Events);
        }
        Ok(durable)
    }

    /// Says something once the lock is given up.
    pub fn note(&self, text: String) {
        self.operation.note(text);
    }

    /// Has these views rendered next, though no event may affect them. They are among the inputs.
    pub fn ask_for(&mut self, views: Vec<View>) {
        for view in views {
            self.views.ask_for(view);
        }
    }

    /// Keeps the views at these paths from being rendered next.
    pub fn leave_alone(&mut self, paths: &[&str]) {
        self.views.leave_alone(paths);
    }

    /// Renders the views that are out of date, and gives the paths of those that were written.
    pub fn render_outdated(&mut self) -> Vec<String> {
        let mut rendered = self.views.render_outdated(&mut self.writer);
        rendered.retain(|view| view.state == ViewState::Written);
        rendered.into_iter().map(|view| view.path).collect()
    }

    /// As [`render_outdated`](Self::render_outdated), making each file anew, and naming them all.
    pub fn rebuild_outdated(&mut self) -> Vec<RenderedView> {
        self.views.rebuild_outdated(&mut self.writer)
    }

    /// For a redaction or a repair, which change the log's files themselves.
    pub fn writer(&mut self) -> &mut Writer<'a> {
        &mut self.writer
    }

    /// Lets go of the lock.
    pub fn end(mut self) {
        let saw_damage = self.writer.query(|snapshot| Ok(snapshot.saw_damage()));
        self.operation.note_damage(saw_damage.unwrap_or(true));
    }
}
