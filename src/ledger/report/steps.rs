//! The report's provenance graph and token figures: the steps that turned files into files.

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::error::Result;
use crate::event::Event;
use crate::ledger::Ledger;
use crate::model::body_of;
use crate::model::dispatch::{self, DispatchCreated, DispatchReturned, default_budget};
use crate::model::handoff::FileHash;
use crate::model::index::routing;
use crate::model::index::{self, OutputAdded};
use crate::model::ticket::{StageFinished, StageRejected};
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
    outputs: Vec<FileHash>,
    /// What it was given and what it might have been, where that was recorded.
    tokens: Option<(u64, u64)>,
}

fn paths(files: Vec<FileHash>) -> Vec<String> {
    files.into_iter().map(|file| file.path).collect()
}

impl Ledger {
    fn step<'a>(&self, snapshot: &Snapshot, event: &'a Event) -> Result<Option<Step<'a>>> {
        let state = &snapshot.state;
        let step = |role, label, inputs, outputs| Step {
            event,
            role,
            label,
            inputs,
            outputs,
            tokens: None,
        };
        if let Some(body) = body_of::<StageFinished>(event) {
            let touched = body.touched.iter().filter_map(|path| {
                Some(FileHash {
                    hash: (*body.changes.get(path)?)?,
                    path: path.clone(),
                    bytes: None,
                })
            });
            let outputs = body.outputs.iter().cloned().chain(touched).collect();
            return Ok(Some(step(
                body.role,
                body.stage,
                paths(body.inputs),
                outputs,
            )));
        }
        if let Some(body) = body_of::<StageRejected>(event) {
            return Ok(Some(step(
                body.role,
                format!("{} (rejected)", body.stage),
                paths(body.inputs),
                body.outputs,
            )));
        }
        if let Some(body) = body_of::<OutputAdded>(event) {
            let (route, _) = routing::route_for(&self.project.config.roles, &body.agent);
            let routed = index::find(state, event.feature())
                .map(|head| routing::route(state, &head, &body.agent, &route, false))
                .transpose()?;
            let inputs = routed
                .into_iter()
                .flat_map(|(_, files)| files)
                .map(|file| file.path)
                .collect();
            return Ok(Some(step(
                body.agent,
                "index".to_owned(),
                inputs,
                vec![FileHash {
                    path: body.path,
                    hash: body.content_hash.unwrap_or_default(),
                    bytes: None,
                }],
            )));
        }
        let returned = body_of::<DispatchReturned>(event).map(|body| (body.dispatch, body.outputs));
        let Some((made, outputs)) = returned
            .or_else(|| body_of::<DispatchCreated>(event).map(|_| (event.hash(), Vec::new())))
        else {
            return Ok(None);
        };
        let Ok(record) = dispatch::require(state, &dispatch::id_of(made)) else {
            return Ok(None);
        };
        let (inputs, summary) = (paths(load_terms(snapshot, &record)?.inputs), record.summary);
        Ok(Some(Step {
            tokens: Some((summary.estimated_tokens, summary.token_budget)),
            ..step(
                summary.agent,
                format!("dispatch {}", summary.id),
                inputs,
                outputs,
            )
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
                    let known = paths(later.get().outputs.clone());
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
        let is_changed = |file: &FileHash| {
            let now = project.relative(&project.root, &file.path).map(|path| {
                [
                    project.hash_evidence(&path).map(|file| file.hash),
                    crate::project::changes::content(&project.root.join(path)),
                ]
            });
            file.hash != crate::Hash::default()
                && now.is_some_and(|now| !now.contains(&Some(file.hash)))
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
