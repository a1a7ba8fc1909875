//! Keeping journals.

use serde::Serialize;

use super::Ledger;
use super::views::View;
use super::work::{Receipt, Work};
use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::limits;
use crate::model::journal::{
    self, CompletedStage, DecisionMade, Journal, JournalUpdate, JournalUpdated, Kept,
};
use crate::model::{Body, Draft};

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
        self.change(|work| {
            let body = work.ask(|snapshot| {
                journal::decide_create(&snapshot.state, feature, request, &start, Timestamp::now())
            })?;
            work.will_change(View::Journal {
                id: body.id.clone(),
                folder: body.folder.clone(),
            })?;
            Ok(JournalReceipt {
                receipt: work.conclude_journal(feature, &body)?,
                id: body.id,
            })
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
        self.extend_journal(
            id,
            &JournalUpdate::default(),
            Some(CompletedStage {
                name: stage.to_owned(),
                outputs: self.stored_paths(outputs)?,
            }),
        )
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
        self.change(|work| {
            let feature = work
                .ask(|snapshot| journal::require(&snapshot.state, id))?
                .journal
                .feature;
            work.standing_items_changed(&feature)?;
            work.conclude_journal(&feature, &body)
        })
    }

    /// A journal, with its feature's decisions.
    pub fn journal(&self, id: &str) -> Result<Journal> {
        self.query(|snapshot| {
            journal::require(&snapshot.state, id)
                .map(|kept| journal::with_decisions(&snapshot.state, kept.journal))
        })
    }

    /// The journals of one feature or of all, oldest first.
    pub fn journals(&self, feature: Option<&str>) -> Result<Vec<Journal>> {
        self.query(|snapshot| {
            Ok(journal::all(&snapshot.state, feature)
                .into_iter()
                .map(|kept| journal::with_decisions(&snapshot.state, kept.journal))
                .collect())
        })
    }

    fn extend_journal(
        &self,
        id: &str,
        changes: &JournalUpdate,
        stage: Option<CompletedStage>,
    ) -> Result<Receipt> {
        self.change(|work| {
            let Kept {
                hash,
                folder,
                journal,
            } = work.ask(|snapshot| journal::require(&snapshot.state, id))?;
            work.will_change(View::Journal {
                id: journal.id,
                folder,
            })?;
            work.conclude_journal(
                &journal.feature,
                &JournalUpdated {
                    journal: hash,
                    changes: changes.clone(),
                    stage: stage.clone(),
                },
            )
        })
    }

    fn with_stored_paths(&self, update: &JournalUpdate) -> Result<JournalUpdate> {
        let [context_files, reference_files, files] = [
            &update.context_files,
            &update.reference_files,
            &update.files,
        ]
        .map(|paths| self.stored_paths(paths));
        Ok(JournalUpdate {
            context_files: context_files?,
            reference_files: reference_files?,
            files: files?,
            ..update.clone()
        })
    }
}

impl Work<'_> {
    fn conclude_journal(&mut self, feature: &str, body: &impl Body) -> Result<Receipt> {
        let draft = Draft::new(Some(feature), body);
        limits::check_document_size("the journal's entry", draft.body.len())?;
        self.conclude(draft)
    }

    /// Marks the feature's journals, which show its decisions.
    pub(super) fn journals_changed(&mut self, feature: &str) -> Result<()> {
        let journals = self.ask(|snapshot| Ok(journal::all(&snapshot.state, Some(feature))))?;
        journals
            .into_iter()
            .try_for_each(|kept| self.will_change(View::of_journal(kept)))
    }
}
