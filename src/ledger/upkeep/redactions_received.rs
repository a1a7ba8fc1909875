//! Carrying out the redactions that other stores have made.

use std::collections::HashSet;

use super::redact::Hiding;
use crate::error::Result;
use crate::event::{Event, Hash};
use crate::ledger::{Inputs, Ledger};
use crate::query::redaction;
use crate::store::Eraser;
use crate::text::listed;

impl Ledger {
    /// The events whose bodies are hidden, and still on disk.
    pub(in crate::ledger) fn hidden_events(&self) -> Result<Vec<Event>> {
        self.query(|snapshot| Ok(redaction::hidden_events(snapshot)))
    }

    /// Before a push: redacts what was imported from a view of a redacted event, and names whatever
    /// else repeats its text.
    pub(in crate::ledger) fn redact_copies(&self) -> Result<()> {
        let echoes = self.query(|snapshot| Ok(redaction::echoes_of_redacted(snapshot)))?;

        if !echoes.repeats.is_empty() {
            self.observer().warning(&format!(
                "some text that was redacted elsewhere is also in {}; `handoff redact HASH` \
                 withdraws each",
                listed(echoes.repeats.iter().map(Hash::short))
            ));
        }

        if !echoes.copies.is_empty() {
            let reason = "a copy of a redacted event";
            self.hide(|cx| {
                Ok(Hiding {
                    drafts: redaction::decide_redactions(cx.snapshot, &echoes.copies, reason, &[]),
                    ..Hiding::default()
                })
            })?;
        }
        Ok(())
    }

    /// Erases the hidden bodies, and says how many. Where the store cannot be rewritten they stay
    /// hidden, for a sync outside the sandbox to erase.
    pub(in crate::ledger) fn erase_redacted(&self) -> Result<usize> {
        let hidden = self.hidden_events()?;
        let was_interrupted = self.store.unfinished_eraser() == Some(Eraser::Sync);
        let has_work = was_interrupted || !hidden.is_empty();
        if !has_work || self.store.is_annexed() {
            return Ok(0);
        }

        let targets: HashSet<_> = hidden.iter().map(Event::hash).collect();
        let texts: Vec<_> = hidden.iter().flat_map(redaction::prose_of).collect();

        self.rebuild_existing_views()?;
        self.rebuild_views_in_other_worktrees();

        self.with_lock(&Inputs::everyday(), |transaction| {
            let writer = transaction.writer();
            if !writer.can_rewrite()? {
                return Ok(0);
            }

            writer.erase(Eraser::Sync, &targets, &texts)?;
            Ok(targets.len())
        })
    }
}
