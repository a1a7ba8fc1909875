//! Dispatching a subagent with a manifest.

mod returns;
mod terms;

pub use returns::Returned;
pub use terms::Amendment;

use std::io::Read;
use std::path::Path;

use serde::Serialize;

use super::work::Work;
use super::{Ledger, Receipt, UNKNOWN};
use crate::error::{Error, Result};
use crate::event::{Hash, Timestamp};
use crate::limits;
use crate::model::Draft;
use crate::model::dispatch::{
    self, DispatchAmended, DispatchCancelled, DispatchClaimed, DispatchCreated, DispatchState,
    DispatchSummary, Manifest, Record,
};
use crate::prompt::dispatch::dispatch_prompt;
use crate::query::dispatch::load_terms;
use crate::text::decode::read_document;
use crate::text::names::slug;

/// A dispatch, whole.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Dispatch {
    /// Its id and state. In JSON these keys are at the top level.
    #[serde(flatten)]
    pub summary: DispatchSummary,
    /// The event that holds its manifest.
    pub hash: Hash,
    /// Its manifest, with defaults and scope tokens resolved.
    pub manifest: Manifest,
    /// The subagent's whole prompt.
    pub prompt: String,
    /// What came back.
    pub returned: Option<Returned>,
}

fn refuse_in_state(record: &Record, hint: &str) -> Error {
    Error::refused(
        format!(
            "dispatch {} is {}",
            record.summary.id,
            record.summary.state.as_str()
        ),
        hint,
    )
}

impl Ledger {
    /// Reads a manifest from JSON. `name` is the document's path, or any name for messages.
    pub fn read_manifest(&self, name: &Path, reader: impl Read) -> Result<Manifest> {
        let name = self.source_name(name);
        Manifest::parse(&read_document(&name, reader)?).map_err(|error| error.within(name))
    }

    /// Records a manifest, unless it breaks a rule. Without a feature it belongs to the one at hand, else to a new one.
    pub fn dispatch(&self, feature: Option<&str>, manifest: &Manifest) -> Result<Dispatch> {
        let since = Timestamp::now();
        let (feature, terms, commit) = self.look(|work| {
            let feature = feature
                .map(str::to_owned)
                .or_else(|| work.feature_at_hand().ok())
                .unwrap_or_else(|| slug(&self.secrets.mask(&manifest.task)));
            limits::check_name("feature", &feature)?;
            let manifest = work.with_defaults(&feature, manifest.clone())?;
            Ok((
                feature.clone(),
                work.terms(&feature, manifest)?,
                work.checkout.commit.clone(),
            ))
        })?;
        let body = DispatchCreated {
            baseline: self
                .project
                .baseline_watching(commit, &terms.allowance.writes.denied)?,
            terms,
            since,
        };
        self.change(|work| {
            work.conclude(Draft::new(Some(&feature), &body))
                .and_then(|receipt| work.whole_dispatch(&dispatch::id_of(receipt.hash)))
        })
    }

    /// Binds a dispatch to this actor, session and worktree, and to the host's id for the subagent if there is one.
    pub fn claim_dispatch(&self, id: &str, agent_id: Option<&str>) -> Result<Receipt> {
        agent_id.map_or(Ok(()), |agent_id| limits::check_name("agent", agent_id))?;
        let since = Timestamp::now();
        self.change(|work| {
            let record = work.dispatch_record(id)?;
            if !record.summary.state.is_out() {
                return Err(refuse_in_state(
                    &record,
                    "make another with `handoff dispatch new`",
                ));
            }
            let is_here = record.worktree == self.project.worktree_id();
            let actor = Some(&*self.actor).filter(|actor| *actor != UNKNOWN);
            let identities = [
                (&record.session, self.session.as_deref()),
                (&record.agent_id, agent_id),
                (&record.summary.claimed_by, actor),
            ];
            let is_another = identities.iter().any(|(known, given)| {
                known
                    .as_deref()
                    .zip(*given)
                    .is_some_and(|(known, given)| known != given)
            });
            // A hook may have bound it by role before the agent moved to its own worktree.
            if is_another
                || (!is_here
                    && record.summary.state == DispatchState::Claimed
                    && record.agent_id.is_none())
            {
                let hint = format!(
                    "if that agent is gone, run `handoff dispatch cancel {}` and dispatch again",
                    record.summary.id
                );
                return Err(Error::refused(
                    format!(
                        "dispatch {} was claimed by another agent",
                        record.summary.id
                    ),
                    hint,
                ));
            }
            let denied = work
                .ask(|snapshot| load_terms(snapshot, &record))?
                .allowance
                .writes
                .denied;
            let baseline = (!is_here)
                .then(|| {
                    self.project
                        .baseline_watching(work.checkout.commit.clone(), &denied)
                })
                .transpose()?;
            let body = DispatchClaimed {
                dispatch: record.first.hash,
                agent_id: agent_id.map(str::to_owned),
                baseline,
                since,
            };
            work.conclude(Draft::new(Some(&record.summary.feature), &body))
        })
    }

    /// Widens a manifest. The result must keep the same rules as a new one.
    pub fn amend_dispatch(&self, id: &str, amendment: &Amendment) -> Result<Dispatch> {
        self.change(|work| {
            let record = work.open_or_violated(id)?;
            let manifest = work.amended(
                work.ask(|snapshot| load_terms(snapshot, &record))?.manifest,
                amendment,
            )?;
            let body = DispatchAmended {
                dispatch: record.first.hash,
                terms: work.terms(&record.summary.feature, manifest)?,
            };
            work.conclude(Draft::new(Some(&record.summary.feature), &body))
                .and_then(|_| work.whole_dispatch(id))
        })
    }

    /// Ends a dispatch, whoever holds it.
    pub fn cancel_dispatch(&self, id: &str, reason: Option<&str>) -> Result<Receipt> {
        limits::check_document_size("the reason", reason.map_or(0, str::len))?;
        self.change(|work| {
            let record = work.open_or_violated(id)?;
            work.conclude(Draft::new(
                Some(&record.summary.feature),
                &DispatchCancelled {
                    dispatch: record.first.hash,
                    reason: reason.map(str::to_owned),
                },
            ))
        })
    }

    /// The dispatches of one feature or of all, the oldest first.
    pub fn dispatches(&self, feature: Option<&str>) -> Result<Vec<DispatchSummary>> {
        let all = self
            .query(|snapshot| Ok(dispatch::all(&snapshot.state)))?
            .into_iter()
            .map(|record| record.summary);
        Ok(all
            .filter(|summary| feature.is_none_or(|feature| summary.feature == feature))
            .collect())
    }

    /// One dispatch, by its id.
    pub fn dispatch_named(&self, id: &str) -> Result<Dispatch> {
        self.look(|work| work.whole_dispatch(id))
    }
}

impl Work<'_> {
    fn dispatch_record(&self, id: &str) -> Result<Record> {
        self.ask(|snapshot| dispatch::require(&snapshot.state, id))
    }

    fn open_or_violated(&self, id: &str) -> Result<Record> {
        let record = self.dispatch_record(id)?;
        let state = record.summary.state;
        if state.is_out() || state == DispatchState::Violated {
            Ok(record)
        } else {
            Err(refuse_in_state(
                &record,
                "it has ended; make another with `handoff dispatch new`",
            ))
        }
    }

    fn whole_dispatch(&self, id: &str) -> Result<Dispatch> {
        let record = self.dispatch_record(id)?;
        let (terms, returned) = self.ask(|snapshot| {
            Ok((
                load_terms(snapshot, &record)?,
                record
                    .returned
                    .map(|hash| snapshot.load(hash))
                    .transpose()?,
            ))
        })?;
        let summary = record.summary;
        Ok(Dispatch {
            prompt: dispatch_prompt(
                &self.templates,
                &summary.id,
                &summary.feature,
                &terms.manifest,
                terms.estimated_tokens,
            )?,
            returned: returned
                .map(|(event, body)| Returned::new(event.hash(), body, &terms.manifest)),
            hash: record.terms,
            manifest: terms.manifest,
            summary,
        })
    }
}
