//! The report's provenance graph and token figures: the steps that turned files into files.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;

use crate::error::Result;
use crate::event::Event;
use crate::model::dispatch::default_budget;
use crate::model::{self, FileHash, StepKind, StepOutput};
use crate::project::Project;
use crate::query::steps::{has_content, routed_files, terms_of_dispatch};
use crate::store::Snapshot;
use crate::text::printable;

/// The latest of each step in the window, the oldest first.
#[derive(Default, Serialize)]
pub struct Steps {
    #[serde(rename = "steps")]
    graph: Vec<Node>,
    tokens: Vec<TokenRow>,
}

/// A step in the graph.
#[derive(Serialize)]
pub struct Node {
    event: String,
    feature: String,
    role: String,
    label: String,
    inputs: Vec<String>,
    outputs: Vec<NodeOutput>,
}

#[derive(Serialize)]
struct NodeOutput {
    path: String,
    changed: bool,
}

/// How much a step was given to read.
#[derive(Serialize)]
pub struct TokenRow {
    role: String,
    feature: String,
    label: String,
    tokens: u64,
    budget: u64,
}

/// Where the figures of a step's [`TokenRow`] come from.
enum Tokens {
    /// They were recorded with the step.
    Recorded { tokens: u64, budget: u64 },
    /// They are estimated from its inputs as they are now.
    Estimated,
    /// The step is a rejection, and gets no row.
    Omitted,
}

struct ReportedStep<'a> {
    event: &'a Event,
    role: String,
    label: String,
    inputs: Vec<String>,
    outputs: Vec<StepOutput>,
    tokens: Tokens,
    /// True if the event adds to the role's earlier ones of its label, rather than replacing them.
    is_cumulative: bool,
}

pub fn steps(snapshot: &Snapshot, project: &Project, window: &[Event]) -> Result<Steps> {
    let mut latest: IndexMap<_, ReportedStep> = IndexMap::new();
    for event in window.iter().rev() {
        let Some(step) = ReportedStep::of(snapshot, project, event)? else {
            continue;
        };

        let identity = (event.feature(), step.role.clone(), step.label.clone());
        if let Some(later) = latest.get_mut(&identity) {
            later.take_in_earlier(step);
        } else {
            latest.insert(identity, step);
        }
    }

    let mut steps = Steps::default();
    // Many steps are given the same files.
    let mut sizes = HashMap::new();
    for step in latest.values().rev() {
        if !step.outputs.is_empty() {
            steps.graph.push(step.node(project));
        }
        steps.tokens.extend(step.token_row(project, &mut sizes));
    }
    Ok(steps)
}

impl<'a> ReportedStep<'a> {
    /// The event's step, if it has one that the report shows.
    fn of(snapshot: &Snapshot, project: &Project, event: &'a Event) -> Result<Option<Self>> {
        let action = event.body().and_then(|body| model::action_of(event, body));
        let Some(recorded) = action.and_then(|action| action.step(event)) else {
            return Ok(None);
        };
        let mut step = Self {
            event,
            role: event.header().or_who(&recorded.role),
            label: String::new(),
            inputs: Vec::new(),
            outputs: recorded.outputs,
            tokens: Tokens::Estimated,
            is_cumulative: false,
        };

        match recorded.kind {
            StepKind::Stage { name, inputs } => {
                step.label = name;
                step.inputs = paths_of(inputs);
            }
            StepKind::Rejection { gate, inputs } => {
                step.label = format!("{gate} (rejected)");
                step.inputs = paths_of(inputs);
                step.tokens = Tokens::Omitted;
            }
            StepKind::IndexOutput => {
                let routed = routed_files(&snapshot.state, project, event.feature(), &step.role)?;
                step.label = "index".to_owned();
                step.inputs = routed.into_iter().map(|file| file.path).collect();
                step.is_cumulative = true;
            }
            StepKind::Dispatch { created } => {
                let Some((summary, terms)) = terms_of_dispatch(snapshot, created)? else {
                    return Ok(None);
                };
                step.role = summary.agent;
                step.label = format!("dispatch {}", summary.id);
                step.inputs = paths_of(terms.inputs);
                step.tokens = Tokens::Recorded {
                    tokens: summary.estimated_tokens,
                    budget: summary.token_budget,
                };
            }
            StepKind::Handoff => return Ok(None),
        }
        Ok(Some(step))
    }

    /// Adds the outputs of an earlier event of the same step, where those still count.
    fn take_in_earlier(&mut self, earlier: Self) {
        if !earlier.is_cumulative {
            return;
        }
        for output in earlier.outputs {
            if self.outputs.iter().all(|known| known.path != output.path) {
                self.outputs.push(output);
            }
        }
    }

    fn node(&self, project: &Project) -> Node {
        let inputs = self.inputs.iter();
        let outputs = self.outputs.iter().map(|output| NodeOutput {
            path: printable(&output.path).into_owned(),
            changed: has_changed(project, output),
        });

        Node {
            event: self.event.hash().short(),
            feature: self.event.feature().to_owned(),
            role: self.role.clone(),
            label: self.label.clone(),
            inputs: inputs.map(|path| printable(path).into_owned()).collect(),
            outputs: outputs.collect(),
        }
    }

    /// `sizes` has the tokens of the files that were measured so far.
    fn token_row(&self, project: &Project, sizes: &mut HashMap<String, u64>) -> Option<TokenRow> {
        let (tokens, budget) = match self.tokens {
            Tokens::Recorded { tokens, budget } => (tokens, budget),
            Tokens::Estimated => {
                let mut tokens = 0;
                for path in &self.inputs {
                    let measure = || project.estimate_tokens(path).unwrap_or(0);
                    tokens += *sizes.entry(path.clone()).or_insert_with(measure);
                }
                (tokens, budget_of(project, &self.role))
            }
            Tokens::Omitted => return None,
        };

        Some(TokenRow {
            role: self.role.clone(),
            feature: self.event.feature().to_owned(),
            label: self.label.clone(),
            tokens,
            budget,
        })
    }
}

fn paths_of(files: Vec<FileHash>) -> Vec<String> {
    files.into_iter().map(|file| file.path).collect()
}

fn budget_of(project: &Project, role: &str) -> u64 {
    let configured = project
        .config
        .roles
        .get(role)
        .and_then(|route| route.token_budget);
    configured.unwrap_or_else(|| default_budget(role))
}

/// Whether the output is known to differ from what its step left.
fn has_changed(project: &Project, output: &StepOutput) -> bool {
    let Some(recorded) = output.hash else {
        return false;
    };
    let Some(path) = project.relative(&project.root, &output.path) else {
        return false;
    };
    !has_content(project, &path, recorded)
}
