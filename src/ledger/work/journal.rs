//! Keeping journals.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::limits;
use crate::model::journal::{
    self, CompletedStage, DecisionMade, Journal, JournalUpdate, JournalUpdated,
};
use crate::model::{Body, Draft};
use crate::operation::Context;

/// A new journal.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct JournalReceipt {
    /// Its id.
    #[serde(rename = "sessionId")]
    pub id: String,
    /// What was recorded. In JSON its keys are at the top level.
    #[serde(flatten)]
    pub receipt: Receipt,
}

/// Each method that takes an `id` also takes a feature's name, for its latest journal.
impl Ledger {
    /// Begins a journal for a feature, with whatever is known at the start.
    pub fn create_journal(
        &self,
        feature: &str,
        request: &str,
        start: &JournalUpdate,
    ) -> Result<JournalReceipt> {
        let start = self.with_stored_paths(start)?;
        let decide = |cx: &Context| {
            let body =
                journal::decide_create(cx.state, feature, request, &start, Timestamp::now())?;
            Ok((journal_draft(feature, &body)?, body.id))
        };

        self.transact(&Inputs::everyday(), decide, |transaction, (draft, id)| {
            let receipt = transaction.record(draft)?;
            Ok(JournalReceipt { id, receipt })
        })
    }

    /// Adds to a journal.
    pub fn update_journal(&self, id: &str, changes: &JournalUpdate) -> Result<Receipt> {
        if *changes == JournalUpdate::default() {
            return Err(Error::usage(
                "the update changes nothing",
                "give what to change; see `handoff journal update --help`",
            ));
        }
        self.extend_journal(id, &self.with_stored_paths(changes)?, None)
    }

    /// Notes that a stage is complete. It is only a note, and passes no gate.
    pub fn complete_journal_stage(
        &self,
        id: &str,
        stage: &str,
        outputs: &[String],
    ) -> Result<Receipt> {
        limits::check_not_blank("stage", stage)?;
        let stage = CompletedStage {
            name: stage.to_owned(),
            outputs: self.stored_paths(outputs)?,
        };

        self.extend_journal(id, &JournalUpdate::default(), Some(&stage))
    }

    /// Adds a decision to those that stand for the journal's feature, which its handoffs share.
    pub fn add_decision(
        &self,
        id: &str,
        decision: &str,
        rationale: Option<&str>,
    ) -> Result<Receipt> {
        limits::check_not_blank("decision", decision)?;
        let body = DecisionMade {
            decision: decision.to_owned(),
            rationale: rationale.map(str::to_owned),
            time: None,
        };

        self.record(&Inputs::everyday(), |cx| {
            let kept = journal::require(cx.state, id)?;
            journal_draft(&kept.journal.feature, &body)
        })
    }

    /// A journal, with its feature's decisions.
    pub fn journal(&self, id: &str) -> Result<Journal> {
        self.query(|snapshot| {
            let kept = journal::require(&snapshot.state, id)?;
            Ok(journal::with_decisions(&snapshot.state, kept.journal))
        })
    }

    /// The journals of one feature or of all, oldest first.
    pub fn journals(&self, feature: Option<&str>) -> Result<Vec<Journal>> {
        self.query(|snapshot| {
            let journals = journal::all(&snapshot.state, feature).into_iter();
            let whole = journals.map(|kept| journal::with_decisions(&snapshot.state, kept.journal));
            Ok(whole.collect())
        })
    }

    fn extend_journal(
        &self,
        id: &str,
        changes: &JournalUpdate,
        stage: Option<&CompletedStage>,
    ) -> Result<Receipt> {
        self.record(&Inputs::everyday(), |cx| {
            let kept = journal::require(cx.state, id)?;
            let body = JournalUpdated {
                journal: kept.hash,
                changes: changes.clone(),
                stage: stage.cloned(),
            };
            journal_draft(&kept.journal.feature, &body)
        })
    }

    fn with_stored_paths(&self, update: &JournalUpdate) -> Result<JournalUpdate> {
        Ok(JournalUpdate {
            context_files: self.stored_paths(&update.context_files)?,
            reference_files: self.stored_paths(&update.reference_files)?,
            files: self.stored_paths(&update.files)?,
            ..update.clone()
        })
    }
}

fn journal_draft(feature: &str, body: &impl Body) -> Result<Draft> {
    let draft = Draft::new(Some(feature), body);
    limits::check_document_size("the journal's entry", draft.body.len())?;
    Ok(draft)
}
