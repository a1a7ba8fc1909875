//! The public methods that only put a question to the ledger. The answers are in [`crate::query`].

use std::collections::BTreeSet;

use crate::error::Result;
use crate::ledger::Ledger;
use crate::model::index::routing::AgentContext;
use crate::model::mentions::plain_path;
use crate::prompt;
use crate::prompt::rules::with_binding_text;
use crate::query::diff::{self, Diff};
use crate::query::pointers;
use crate::query::replay::{self, Replayed};
use crate::query::routing::{self, Explanation, Listing, Routed};
use crate::query::why::{self, Provenance};
use crate::store::Cut;

impl Ledger {
    /// Where a file came from, and which handoffs name it. The path is taken from the current
    /// folder, else from the project's top.
    pub fn why(&self, path: &str) -> Result<Provenance> {
        let path = self
            .project
            .locate(path)
            .unwrap_or_else(|| plain_path(path));

        // The index is searched while the cache is closed, as filling it may take long.
        self.join_shared_folder();
        self.store.recover()?;
        let candidates = pointers::candidates(&self.store, &path)?;
        self.query(|snapshot| why::why(snapshot, &self.project, &path, &candidates))
    }

    /// The state of one feature or of all, as JSON. The same events always give the same text.
    pub fn replay(&self, feature: Option<&str>) -> Result<String> {
        self.query_on(self.reader_without_cache()?, |snapshot| {
            replay::replay_as_json(snapshot, feature)
        })
    }

    /// What changed from one event or time to another, in one feature or in all.
    /// Without `to` it is up to now. Without `from`, it is between the last two handoffs up to then.
    pub fn diff(
        &self,
        from: Option<&str>,
        to: Option<&str>,
        feature: Option<&str>,
    ) -> Result<Diff> {
        self.refuse_the_past()?;
        let (start, end) = match (from, to) {
            (Some(from), Some(to)) => (self.cut(from)?, Some(self.cut(to)?)),
            (Some(from), None) => (self.cut(from)?, None),
            (None, _) => {
                let reader = match to {
                    Some(to) => self.store.read_at(self.cut(to)?)?,
                    None => self.reader()?,
                };
                let (earlier, last) = self.query_on(reader, |snapshot| {
                    diff::last_two_handoffs(snapshot, feature)
                })?;
                (earlier, Some(last))
            }
        };

        // Only a feature with an event after one of the cuts can differ, so no other is replayed.
        let features = match feature {
            Some(name) => BTreeSet::from([name.to_owned()]),
            None => self.query(|snapshot| {
                let mut features = snapshot.features_past(start);
                if let Some(end) = end {
                    features.extend(snapshot.features_past(end));
                }
                Ok(features)
            })?,
        };

        let before = self.replayed_at(Some(start), &features)?;
        let after = self.replayed_at(end, &features)?;
        Ok(diff::diff(&before, &after))
    }

    /// What an agent needs from the index. It warns of outputs that are missing or have changed.
    pub fn context_for(&self, feature: &str, agent: &str) -> Result<AgentContext> {
        let routed = self.route(feature, agent, Listing::Included)?;
        Ok(routed.context)
    }

    /// Why each file of the index is in or out of the agent's context.
    pub fn explain_context(&self, feature: &str, agent: &str) -> Result<Explanation> {
        let routed = self.route(feature, agent, Listing::Everything)?;
        Ok(routed.into_explanation())
    }

    /// The prompt that hands a context, and a task, to its agent, with the rules that bind it.
    pub fn delegation_prompt(&self, context: &AgentContext, task: Option<&str>) -> Result<String> {
        let prompt = self.delegation_without_rules(context, task)?;
        self.query(|snapshot| Ok(with_binding_text(&prompt, snapshot, &context.feature)))
    }

    /// As [`delegation_prompt`](Self::delegation_prompt), for an agent that is told the rules apart.
    pub(crate) fn delegation_without_rules(
        &self,
        context: &AgentContext,
        task: Option<&str>,
    ) -> Result<String> {
        prompt::delegation::prompt(&self.templates(), context, task)
    }

    /// The state of these features at `cut`, or at the end.
    fn replayed_at(&self, cut: Option<Cut>, features: &BTreeSet<String>) -> Result<Replayed> {
        let mut reader = match cut {
            Some(cut) => self.store.read_at(cut)?,
            None => self.store.read()?,
        };
        reader.query(|snapshot| replay::replay_of(snapshot, features))
    }

    /// Routes the index to the agent, and warns of what is wrong with the files that it gets.
    fn route(&self, feature: &str, agent: &str, listing: Listing) -> Result<Routed> {
        let project = &self.project;
        let mut routed =
            self.query(|snapshot| routing::route(snapshot, project, feature, agent, listing))?;

        // Today's files say nothing about the outputs of an earlier point in the ledger.
        if self.caller.at.is_none() {
            for warning in routed.stale_output_warnings(project) {
                self.observer().warning(&warning);
            }
        }

        routed.estimate_tokens(project);
        if let Some(warning) = routed.budget_warning() {
            self.observer().warning(&warning);
        }
        Ok(routed)
    }
}
