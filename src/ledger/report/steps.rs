//! The report's provenance graph and token figures: the steps that turned files into files.

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::error::Result;
use crate::event::Event;
use crate::ledger::Ledger;
use crate::model::dispatch::{self, default_budget};
use crate::model::index::{self, routing};
use crate::model::{self, FileHash, StepKind, StepOutput};
use crate::query::dispatch::load_terms;
use crate::store::Snapshot;
use crate::text::printable;

const MOST_STEPS: usize = 150;
const MOST_FILES: usize = 12;

struct Step<'a> {
    event: &'a Event,
    role: String,
    label: String,
    inputs: Vec<String>,
    outputs: Vec<StepOutput>,
    /// What it was given and what it might have been, where that was recorded.
    tokens: Option<(u64, u64)>,
}

fn paths(files: Vec<FileHash>) -> Vec<String> {
    files.into_iter().map(|file| file.path).collect()
}

impl Ledger {
    fn step<'a>(&self, snapshot: &Snapshot, event: &'a Event) -> Result<Option<Step<'a>>> {
        let state = &snapshot.state;
        let action = event.body().and_then(|body| model::action_of(event, body));
        let Some(recorded) = action.and_then(|action| action.step(event)) else {
            return Ok(None);
        };
        let mut role = recorded.role;
        let mut tokens = None;
        let (label, inputs) = match recorded.kind {
            StepKind::Stage { name, inputs } => (name, paths(inputs)),
            StepKind::Rejection { gate, inputs } => (format!("{gate} (rejected)"), paths(inputs)),
            StepKind::IndexOutput => {
                let (route, _) = routing::route_for(&self.project.config.roles, &role);
                let files = match index::find(state, event.feature()) {
                    Some(head) => routing::route(state, &head, &role, &route, false)?.1,
                    None => Vec::new(),
                };
                (
                    "index".to_owned(),
                    files.into_iter().map(|file| file.path).collect(),
                )
            }
            StepKind::Dispatch { created } => {
                let Ok(record) = dispatch::require(state, &dispatch::id_of(created)) else {
                    return Ok(None);
                };
                let inputs = paths(load_terms(snapshot, &record)?.inputs);
                let summary = record.summary;
                role = summary.agent;
                tokens = Some((summary.estimated_tokens, summary.token_budget));
                (format!("dispatch {}", summary.id), inputs)
            }
            StepKind::Handoff => return Ok(None),
        };
        Ok(Some(Step {
            event,
            role,
            label,
            inputs,
            outputs: recorded.outputs,
            tokens,
        }))
    }

    /// The latest of each step, oldest first, and the tokens that each was given.
    pub(super) fn steps(
        &self,
        snapshot: &Snapshot,
        window: &[Event],
    ) -> Result<(Vec<Value>, Vec<Value>)> {
        let mut steps = IndexMap::<_, Step>::new();
        for event in window.iter().rev() {
            let Some(step) = self
                .step(snapshot, event)?
                .filter(|_| steps.len() < MOST_STEPS)
            else {
                continue;
            };
            match steps.entry((event.feature(), step.role.clone(), step.label.clone())) {
                indexmap::map::Entry::Vacant(place) => _ = place.insert(step),
                indexmap::map::Entry::Occupied(mut later) if step.label == "index" => {
                    let known = later
                        .get()
                        .outputs
                        .iter()
                        .map(|file| file.path.clone())
                        .collect::<Vec<_>>();
                    later.get_mut().outputs.extend(
                        step.outputs
                            .into_iter()
                            .filter(|file| !known.contains(&file.path)),
                    );
                }
                _ => {}
            }
        }
        let project = &self.project;
        let is_changed = |file: &StepOutput| {
            let now = project.relative(&project.root, &file.path).map(|path| {
                [
                    project.hash_evidence(&path).map(|file| file.hash),
                    crate::project::changes::content(&project.root.join(path)),
                ]
            });
            file.hash.is_some() && now.is_some_and(|now| !now.contains(&file.hash))
        };
        let graph = steps.values().rev().filter(|step| !step.outputs.is_empty()).map(|step| {
            let outputs: Vec<_> = step.outputs.iter().take(MOST_FILES).map(|file| json!({"path": printable(&file.path), "changed": is_changed(file)})).collect();
            let inputs: Vec<_> = step.inputs.iter().take(MOST_FILES * 4).map(|path| printable(path)).collect();
            json!({"event": step.event.hash().short(), "feature": step.event.feature(), "role": step.role, "label": step.label, "inputs": inputs, "outputs": outputs, "more": step.outputs.len().saturating_sub(MOST_FILES)})
        });
        let tokens = steps.values().rev().filter(|step| !step.label.ends_with("(rejected)")).map(|step| {
            let budget = || project.config.roles.get(&step.role).and_then(|route| route.token_budget).unwrap_or_else(|| default_budget(&step.role));
            let (tokens, budget) = step.tokens.unwrap_or_else(|| (step.inputs.iter().filter_map(|path| project.estimate_tokens(path)).sum(), budget()));
            json!({"role": step.role, "feature": step.event.feature(), "label": step.label, "tokens": tokens, "budget": budget})
        });
        Ok((graph.collect(), tokens.collect()))
    }
}
