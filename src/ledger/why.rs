//! A file's provenance: who produced it, from what, which gates covered it, and what has changed since.

use serde::Serialize;

use super::Ledger;
use crate::error::{Error, Result};
use crate::event::{Event, Hash, Order, Timestamp};
use crate::model::drift::FileState;
use crate::model::index::routing::{self, FileKind};
use crate::model::mentions::plain_path;
use crate::model::ticket::StageFinished;
use crate::model::{self, FileHash, StepKind, correction, dispatch, index, provenance};
use crate::project::changes::content;
use crate::query::dispatch::load_terms;
use crate::store::Snapshot;

/// A larger tree is cut off.
const MOST_FILES: usize = 300;
const DEEPEST: usize = 24;
const MOST_GATES: usize = 12;

/// The step that produced a file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Producer {
    /// The event that records it.
    pub hash: Hash,
    /// When.
    pub time: Timestamp,
    /// The feature.
    pub feature: String,
    /// The role, or for a handoff's artifact, the actor.
    pub role: String,
    /// The stage, if it was one.
    pub stage: Option<String>,
    /// The dispatch, if it was one.
    pub dispatch: Option<String>,
    /// True if its inputs were not recorded, and are those that the index routes to its role.
    pub inputs_inferred: bool,
}

/// A gate's approval that covered a file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The event that approved.
    pub hash: Hash,
    /// When.
    pub time: Timestamp,
    /// The feature.
    pub feature: String,
    /// The gate.
    pub stage: String,
    /// Its owner.
    pub role: String,
    /// Whether the file is still as it was approved.
    pub holds: bool,
}

/// A file, and all that went into it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The file.
    pub path: String,
    /// What it held when it was produced, or as an input, when it was read.
    pub content_hash: Option<Hash>,
    /// How it compares with that now. This is unknown for a view, and for what rework has replaced.
    pub state: FileState,
    /// The step that produced it.
    pub produced_by: Option<Producer>,
    /// The approvals that covered it; given for the file that was asked about.
    pub gates: Vec<Coverage>,
    /// What that step was given.
    pub inputs: Vec<Provenance>,
    /// Whether any of those, or of theirs, has changed or gone.
    pub upstream_changed: bool,
    /// True if its inputs are left out, as they are given earlier in the tree or the tree is too large.
    pub truncated: bool,
}

impl Provenance {
    fn is_altered(&self) -> bool {
        matches!(self.state, FileState::Changed | FileState::Missing)
    }
}

type Files = Vec<(String, Option<Hash>)>;

struct Step {
    producer: Producer,
    order: Order,
    content: Option<Hash>,
    inputs: Files,
    is_rejection: bool,
}

/// The step of an event that produced a file. A redacted event keeps its step.
fn load_step(snapshot: &Snapshot, hash: Hash) -> Result<(Event, model::Step)> {
    let load = || {
        let event = snapshot.event(&snapshot.entry(hash)?)?;
        let kept = correction::kept_body(&snapshot.state, &event);
        let body = kept.as_deref().or(event.body())?;
        let step = model::action_of(&event, body)?.step(&event)?;
        Some((event, step))
    };
    load().ok_or_else(|| Error::damaged(format!("event {} cannot be read", hash.short())))
}

fn hash_in(files: &[FileHash], path: &str) -> Option<Hash> {
    files
        .iter()
        .find(|file| plain_path(&file.path) == path)
        .map(|file| file.hash)
}

struct Tracer<'a> {
    ledger: &'a Ledger,
    snapshot: &'a Snapshot,
    views: Vec<String>,
    /// The steps whose inputs have been given, and whether any of them had changed.
    expanded: std::collections::HashMap<Hash, bool>,
    files: usize,
}

impl Tracer<'_> {
    fn step(&self, order: Order, path: &str) -> Result<Step> {
        let (event, step) = load_step(self.snapshot, order.hash)?;
        let content = step.content_of(path);
        let mut producer = Producer {
            hash: order.hash,
            time: event.header().time,
            feature: event.feature().to_owned(),
            role: step.role,
            stage: None,
            dispatch: None,
            inputs_inferred: false,
        };
        let is_rejection = matches!(step.kind, StepKind::Rejection { .. });
        let files = |files: Vec<FileHash>| {
            files
                .into_iter()
                .map(|file| (file.path, Some(file.hash)))
                .collect()
        };
        let inputs = match step.kind {
            StepKind::Stage { name, inputs } | StepKind::Rejection { gate: name, inputs } => {
                producer.stage = Some(name);
                files(inputs)
            }
            StepKind::Dispatch { created } => {
                let id = dispatch::id_of(created);
                let record = dispatch::require(&self.snapshot.state, &id);
                producer.dispatch = Some(id);
                match record {
                    Ok(record) => files(load_terms(self.snapshot, &record)?.inputs),
                    Err(_) => Vec::new(),
                }
            }
            StepKind::IndexOutput => {
                producer.inputs_inferred = true;
                self.routed(&event, &producer.role)?
            }
            StepKind::Handoff => Vec::new(),
        };
        Ok(Step {
            producer,
            order,
            content,
            inputs,
            is_rejection,
        })
    }

    /// What the index routes to the agent, without outputs that came later.
    fn routed(&self, event: &Event, agent: &str) -> Result<Files> {
        let (state, (route, _)) = (
            &self.snapshot.state,
            routing::route_for(&self.ledger.project.config.roles, agent),
        );
        let Some(head) = index::find(state, event.feature()) else {
            return Ok(Vec::new());
        };
        let files = routing::route(state, &head, agent, &route, false)?
            .1
            .into_iter()
            .take(MOST_FILES);
        let earlier = files.filter(|file| {
            file.kind != FileKind::Output
                || !provenance::producers(state, &file.path, Some(event.order())).is_empty()
        });
        Ok(earlier.map(|file| (plain_path(&file.path), None)).collect())
    }

    fn state(&self, path: &str, recorded: Option<Hash>) -> FileState {
        let project = &self.ledger.project;
        let is_inside = project.relative(&project.root, path).is_some();
        match recorded.filter(|_| is_inside && !project.is_ours(path, &self.views)) {
            None => FileState::Unknown,
            Some(_) if project.root.join(path).symlink_metadata().is_err() => FileState::Missing,
            _ if project.hash_evidence(path).map(|file| file.hash) == recorded
                || content(&project.root.join(path)) == recorded =>
            {
                FileState::Unchanged
            }
            Some(_) => FileState::Changed,
        }
    }

    /// `read` is the content that a later step was given, and that step.
    fn trace(
        &mut self,
        path: String,
        read: Option<(Option<Hash>, Order)>,
        depth: usize,
    ) -> Result<Provenance> {
        self.files += 1;
        let mut step: Option<Step> = None;
        // A handoff lists as its artifacts what a stage or an agent may have produced.
        for order in
            provenance::producers(&self.snapshot.state, &path, read.map(|(_, order)| order))
        {
            let earlier = self.step(order, &path)?;
            if step
                .as_ref()
                .is_some_and(|step| step.content != earlier.content)
            {
                break;
            }
            let is_telling = earlier.producer.stage.is_some()
                || earlier.producer.dispatch.is_some()
                || earlier.producer.inputs_inferred;
            step = Some(earlier);
            if is_telling {
                break;
            }
        }
        let content_hash = read
            .and_then(|(hash, _)| hash)
            .or(step.as_ref().and_then(|step| step.content));
        let mut node = Provenance {
            state: self.state(&path, content_hash),
            path,
            content_hash,
            produced_by: None,
            gates: Vec::new(),
            inputs: Vec::new(),
            upstream_changed: false,
            truncated: false,
        };
        let Some(step) = step else { return Ok(node) };
        // Rework replaces a rejection and what it rejected, which is no change behind anyone's back.
        let is_rejection = read.is_some() && step.is_rejection;
        if is_rejection && node.is_altered() {
            node.state = FileState::Unknown;
        }
        let known = self.expanded.get(&step.order.hash).copied();
        node.truncated = !step.inputs.is_empty()
            && (known.is_some() || self.files > MOST_FILES || depth > DEEPEST);
        for (input, hash) in step
            .inputs
            .into_iter()
            .filter(|_| !node.truncated)
            .take(MOST_FILES)
        {
            // A step that read the file and then changed it has not outdated its own work.
            let is_itself = input == node.path;
            let mut traced = self.trace(input, Some((hash, step.order)), depth + 1)?;
            if is_itself || (is_rejection && traced.is_altered()) {
                traced.state = FileState::Unknown;
            }
            node.inputs.push(traced);
        }
        node.upstream_changed = known.unwrap_or_else(|| {
            node.inputs
                .iter()
                .any(|input| input.upstream_changed || input.is_altered())
        });
        self.expanded.insert(step.order.hash, node.upstream_changed);
        Ok(Provenance {
            produced_by: Some(step.producer),
            ..node
        })
    }

    fn coverage(&self, path: &str) -> Result<Vec<Coverage>> {
        let approvals = provenance::approvals(&self.snapshot.state, path);
        let covers = |order: &Order| {
            let (event, body) = self.snapshot.load::<StageFinished>(order.hash)?;
            let approved = body
                .changes
                .get(path)
                .copied()
                .unwrap_or_else(|| hash_in(&body.inputs, path));
            let holds = approved.map_or_else(
                || !self.ledger.project.root.join(path).exists(),
                |_| self.state(path, approved) == FileState::Unchanged,
            );
            Ok(Coverage {
                hash: order.hash,
                time: event.header().time,
                feature: event.feature().to_owned(),
                stage: body.stage,
                role: body.role,
                holds,
            })
        };
        approvals[approvals.len().saturating_sub(MOST_GATES)..]
            .iter()
            .map(covers)
            .collect()
    }
}

impl Ledger {
    /// Where a file came from. The path is taken from the current folder, else from the project's top.
    pub fn why(&self, path: &str) -> Result<Provenance> {
        let path = self
            .project
            .locate(path)
            .unwrap_or_else(|| plain_path(path));
        self.query(|snapshot| {
            let mut tracer = Tracer {
                ledger: self,
                snapshot,
                views: self.project.view_places(),
                expanded: Default::default(),
                files: 0,
            };
            let traced = Provenance {
                gates: tracer.coverage(&path)?,
                ..tracer.trace(path.clone(), None, 0)?
            };
            if traced.produced_by.is_none() && traced.gates.is_empty() {
                let hint = format!(
                    "see what mentions it with `handoff log {}`",
                    crate::text::shell_flag("--path", &path)
                );
                return Err(Error::not_found(
                    format!("no stage, agent or handoff is recorded as having produced {path}"),
                    hint,
                ));
            }
            Ok(traced)
        })
    }
}
