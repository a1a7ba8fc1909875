//! Dispatching a subagent with a manifest, and taking its work back.

use std::io::Read;
use std::path::Path;

use serde::Serialize;

use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::limits;
use crate::model::Draft;
pub use crate::model::dispatch::amend::Amendment;
use crate::model::dispatch::decide::{Claimant, Verifier, decide_cancel, decide_verify};
pub use crate::model::dispatch::returns::Returned;
use crate::model::dispatch::{self, DispatchCreated, DispatchSummary, Manifest, Terms};
use crate::model::duties::Identity;
use crate::operation::{Context, UNKNOWN};
use crate::prompt::background::with_background;
use crate::prompt::dispatch::dispatch_prompt;
use crate::prompt::rules::with_binding_text;
use crate::query::background;
use crate::query::dispatch::{decide_amend, decide_claim, decide_return, load_terms, new_terms};
use crate::query::roles::feature_to_act_on;
use crate::store::Snapshot;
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

/// A dispatch that keeps the rules, and is not recorded yet.
struct Plan {
    feature: String,
    terms: Terms,
    /// The commit that is checked out.
    commit: Option<String>,
}

impl Ledger {
    /// Reads a manifest from JSON. `name` is the document's path, or any name for messages.
    pub fn read_manifest(&self, name: &Path, reader: impl Read) -> Result<Manifest> {
        let name = self.source_name(name);
        let text = read_document(&name, reader)?;
        Manifest::parse(&text).map_err(|error| error.within(name))
    }

    /// Records a manifest, unless it breaks a rule. Without a feature it belongs to the one at
    /// hand, else to a new one.
    pub fn dispatch(&self, feature: Option<&str>, manifest: &Manifest) -> Result<Dispatch> {
        // Reading the files and running git take long, so both are done before the lock is taken.
        let since = Timestamp::now();
        let plan = self.plan_dispatch(feature, manifest)?;
        let denied = &plan.terms.allowance.writes.denied;
        let baseline = self.project.baseline_watching(plan.commit, denied)?;
        let body = DispatchCreated {
            baseline: self.project.with_list_stored(baseline).for_an_event(),
            terms: plan.terms,
            since,
        };

        let decide = |_: &Context| Ok(Draft::new(Some(&plan.feature), &body));
        self.transact(&Inputs::everyday(), decide, |transaction, draft| {
            let id = dispatch::id_of(transaction.record(draft)?.hash);
            transaction.query(|cx| load_dispatch(cx, &id))
        })
    }

    fn plan_dispatch(&self, feature: Option<&str>, manifest: &Manifest) -> Result<Plan> {
        let store_dir = self.store.layout().dir();

        self.inspect(|cx| {
            let named = feature.map(str::to_owned).or_else(|| feature_to_act_on(cx));
            let feature = named.unwrap_or_else(|| slug(&cx.secrets.mask(&manifest.task)));
            limits::check_name("feature", &feature)?;

            let terms = cx.with_messages(|messages| {
                new_terms(
                    cx.snapshot,
                    cx.project,
                    store_dir,
                    &feature,
                    manifest,
                    messages,
                )
            })?;
            Ok(Plan {
                feature,
                terms,
                commit: cx.checkout.commit.clone(),
            })
        })
    }

    /// Binds a dispatch to this actor, session and worktree, and to the host's id for the subagent
    /// if there is one.
    pub fn claim_dispatch(&self, id: &str, agent_id: Option<&str>) -> Result<Receipt> {
        if let Some(agent_id) = agent_id {
            limits::check_name("agent", agent_id)?;
        }

        let since = Timestamp::now();
        let claimant = Claimant {
            worktree: &self.project.worktree_id(),
            actor: (self.caller.actor != UNKNOWN).then_some(&self.caller.actor),
            session: self.caller.session.as_deref(),
            agent_id,
        };

        self.record(&Inputs::everyday(), |cx| {
            decide_claim(cx.snapshot, cx.project, cx.commit(), id, claimant, since)
        })
    }

    /// Widens a manifest. The result must keep the same rules as a new one.
    pub fn amend_dispatch(&self, id: &str, amendment: &Amendment) -> Result<Dispatch> {
        let decide = |cx: &Context| {
            let store_dir = cx.store.layout().dir();
            cx.with_messages(|messages| {
                decide_amend(cx.snapshot, cx.project, store_dir, id, amendment, messages)
            })
        };

        self.transact(&Inputs::everyday(), decide, |transaction, draft| {
            transaction.record(draft)?;
            transaction.query(|cx| load_dispatch(cx, id))
        })
    }

    /// Ends a dispatch, whoever holds it.
    pub fn cancel_dispatch(&self, id: &str, reason: Option<&str>) -> Result<Receipt> {
        limits::check_document_size("the reason", reason.map_or(0, str::len))?;

        self.record(&Inputs::everyday(), |cx| {
            decide_cancel(&dispatch::require(cx.state, id)?, &cx.worktree, reason)
        })
    }

    /// Takes a subagent's work back. A change to what it must not touch is recorded, and is part of
    /// the result. It runs nothing: a check that the manifest demands must have passed already.
    pub fn return_dispatch(
        &self,
        id: &str,
        files: &[String],
        verification: &str,
    ) -> Result<Returned> {
        let files_bytes: usize = files.iter().map(String::len).sum();
        limits::check_document_size("the return", files_bytes + verification.len())?;

        let decide = |cx: &Context| decide_return(cx, id, files, verification);
        self.transact(&Inputs::everyday(), decide, |transaction, draft| {
            let hash = transaction.record(draft)?.hash;

            // The event is read back, since secrets in it are masked as it is recorded.
            transaction.query(|cx| {
                let record = dispatch::require(cx.state, id)?;
                let terms = load_terms(cx.snapshot, &record)?;
                load_return(cx.snapshot, hash, &terms.manifest)
            })
        })
    }

    /// Records the verification agent's word on returned work. Only `approved`, `pass` or `passed`
    /// approves.
    pub fn verify_dispatch(&self, id: &str, verdict: &str, notes: Option<&str>) -> Result<Receipt> {
        limits::check_not_blank("verdict", verdict)?;
        limits::check_document_size("the verdict", verdict.len() + notes.map_or(0, str::len))?;

        self.record(&Inputs::everyday(), |cx| {
            let record = dispatch::require(cx.state, id)?;
            // A workflow that cannot be read shuts the gates, and need not stop a verdict too.
            let workflow = cx.project.workflow().ok().flatten();
            let verifier = Verifier {
                identity: Identity::new(&cx.caller.actor, cx.session()),
                must_be_another: workflow
                    .is_some_and(|it| it.gates().any(|gate| gate.separate_duties)),
            };
            cx.with_messages(|messages| decide_verify(&record, verdict, notes, &verifier, messages))
        })
    }

    /// The dispatches of one feature or of all, the oldest first.
    pub fn dispatches(&self, feature: Option<&str>) -> Result<Vec<DispatchSummary>> {
        let records = self.query(|snapshot| Ok(dispatch::all(&snapshot.state)))?;

        Ok(records
            .into_iter()
            .map(|record| record.summary)
            .filter(|summary| feature.is_none_or(|feature| summary.feature == feature))
            .collect())
    }

    /// One dispatch, by its id.
    pub fn dispatch_named(&self, id: &str) -> Result<Dispatch> {
        self.inspect(|cx| load_dispatch(cx, id))
    }
}

fn load_dispatch(cx: &Context, id: &str) -> Result<Dispatch> {
    let snapshot = cx.snapshot;
    let record = dispatch::require(&snapshot.state, id)?;
    let terms = load_terms(snapshot, &record)?;

    let returned = match record.returned {
        Some(hash) => Some(load_return(snapshot, hash, &terms.manifest)?),
        None => None,
    };

    let summary = record.summary;
    let prompt = dispatch_prompt(
        &cx.templates,
        &summary.id,
        &summary.feature,
        &terms.manifest,
        terms.estimated_tokens,
    )?;
    let prompt = with_binding_text(&prompt, snapshot, &summary.feature);
    let prompt = with_background(prompt, &background::of_feature(cx, &summary.feature)?);

    Ok(Dispatch {
        summary,
        hash: record.terms,
        manifest: terms.manifest,
        prompt,
        returned,
    })
}

/// The return that the event `hash` recorded, for a dispatch with this manifest.
fn load_return(snapshot: &Snapshot, hash: Hash, manifest: &Manifest) -> Result<Returned> {
    let (_, body) = snapshot.load(hash)?;
    Ok(Returned::new(hash, body, manifest))
}
