//! A file's provenance: who produced it, from what, which gates covered it, and what has changed.

use std::collections::HashMap;

use serde::Serialize;

use super::checks::load_check;
use super::pointers::{Pointer, pointers_to};
use super::steps::{has_content, load_step, routed_files, terms_of_dispatch};
use crate::error::{Error, Result};
use crate::event::{Event, Hash, Order, Timestamp};
use crate::model::drift::FileState;
use crate::model::duties::Identity;
use crate::model::index::routing::FileKind;
use crate::model::mentions::plain_path;
use crate::model::ticket::StageFinished;
use crate::model::{FileHash, StepKind, dispatch, provenance, undo};
use crate::project::Project;
use crate::project::commit::EVENT_TRAILER;
use crate::store::{Row, Snapshot};
use crate::text::shell_flag;

/// A tree with more files than this is cut off.
const MOST_FILES: usize = 300;
/// So is a tree with more levels than this.
const MOST_LEVELS: usize = 24;
/// Only this many approvals are given, the latest.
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
    /// The actor who did it, if one was named. For a dispatch that is whoever claimed it.
    pub actor: Option<String>,
    /// Who recorded the step, if its event says: the actor, git's user and the agent host.
    pub recorded_by: Option<String>,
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
    /// The actor who approved, if one was named.
    pub actor: Option<String>,
    /// Whether that actor or its session also did the work.
    pub own_work: bool,
    /// The commands that passed on the approved files.
    pub checks: Vec<String>,
    /// Whether the file is still as it was approved.
    pub holds: bool,
}

/// A commit, and who wrote it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CommitAuthor {
    /// The commit's id.
    pub commit: String,
    /// Its author's name.
    pub author: String,
}

/// A file, and all that went into it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The file.
    pub path: String,
    /// What it held when it was produced, or as an input, when it was read.
    pub content_hash: Option<Hash>,
    /// How it compares with that now. This is unknown for a view, and for what rework has
    /// replaced.
    pub state: FileState,
    /// The step that produced it.
    pub produced_by: Option<Producer>,
    /// The commit that left it as it is, if no recorded step did; given for the file that was asked
    /// about.
    pub committed_by: Option<CommitAuthor>,
    /// The approvals that covered it; given for the file that was asked about.
    pub gates: Vec<Coverage>,
    /// The items of handoffs that name it, the newest first; given for the file that was asked
    /// about.
    pub named_by: Vec<Pointer>,
    /// What that step was given.
    pub inputs: Vec<Provenance>,
    /// Whether any of those, or of theirs, has changed or gone.
    pub upstream_changed: bool,
    /// True if its inputs are left out, as they are given earlier in the tree or the tree is too
    /// large.
    pub truncated: bool,
}

impl Provenance {
    fn is_altered(&self) -> bool {
        matches!(self.state, FileState::Changed | FileState::Missing)
    }
}

/// Where a file came from. Its path is given from the project's top, and `candidates` are the
/// handoffs that may name it.
pub fn why(
    snapshot: &Snapshot,
    project: &Project,
    path: &str,
    candidates: &[Row],
) -> Result<Provenance> {
    let mut tracer = Tracer {
        snapshot,
        project,
        views: project.view_places(),
        upstream_changed: HashMap::new(),
        files_traced: 0,
    };
    let gates = tracer.gates_covering(path)?;
    let mut traced = tracer.trace(path.to_owned(), None, 0)?;
    traced.gates = gates;
    traced.named_by = pointers_to(snapshot, path, candidates);

    if traced.produced_by.is_none() || traced.is_altered() {
        traced.committed_by = author_of(project, path);
    }

    if traced.produced_by.is_none() && traced.gates.is_empty() && traced.named_by.is_empty() {
        let flag = shell_flag("--path", path);
        let mut cause = format!(
            "no stage, agent or handoff is recorded as having produced {path}, and no handoff names it"
        );
        if let Some(CommitAuthor { commit, author }) = &traced.committed_by {
            cause += &format!("; it is as {author} committed it in {commit:.12}");
        }
        return Err(Error::not_found(
            cause,
            format!("see what mentions it with `handoff log {flag}`"),
        ));
    }
    Ok(traced)
}

/// A closing commit is made in the name of whoever closed the feature, who need not have written it.
fn author_of(project: &Project, path: &str) -> Option<CommitAuthor> {
    let commit = project.commit_of(path)?;
    if commit.message.contains(EVENT_TRAILER) {
        return None;
    }

    Some(CommitAuthor {
        commit: commit.id,
        author: commit.author,
    })
}

/// A file that a step was given.
struct Input {
    path: String,
    /// What it held then, if that was recorded.
    content: Option<Hash>,
}

impl Input {
    fn all_of(files: Vec<FileHash>) -> Vec<Self> {
        let input = |file: FileHash| Self {
            path: file.path,
            content: Some(file.hash),
        };
        files.into_iter().map(input).collect()
    }
}

/// The occasion on which a later step read the file that is being traced.
#[derive(Clone, Copy)]
struct Reading {
    order: Order,
    content: Option<Hash>,
}

/// A step, as it concerns one of the files that it produced.
struct Production {
    producer: Producer,
    order: Order,
    /// What the step left in that file.
    content: Option<Hash>,
    inputs: Vec<Input>,
    is_handoff: bool,
    is_rejection: bool,
}

struct Tracer<'a> {
    snapshot: &'a Snapshot,
    project: &'a Project,
    /// Where views are rendered.
    views: Vec<String>,
    /// For each step whose inputs are in the tree already, whether any of them had changed.
    upstream_changed: HashMap<Hash, bool>,
    files_traced: usize,
}

impl Tracer<'_> {
    /// The tree for a file: as it was last produced, or as it was when a later step read it.
    fn trace(
        &mut self,
        path: String,
        reading: Option<Reading>,
        depth: usize,
    ) -> Result<Provenance> {
        self.files_traced += 1;

        let production = self.last_production(&path, reading.map(|reading| reading.order))?;
        let content_read = reading.and_then(|reading| reading.content);
        let content_hash = content_read.or_else(|| production.as_ref()?.content);
        let mut node = Provenance {
            state: self.state_now(&path, content_hash),
            path,
            content_hash,
            produced_by: None,
            committed_by: None,
            gates: Vec::new(),
            named_by: Vec::new(),
            inputs: Vec::new(),
            upstream_changed: false,
            truncated: false,
        };
        let Some(production) = production else {
            return Ok(node);
        };

        // Rework is expected to replace both a rejection and the work that it rejected, so a
        // change to either is not reported.
        let was_reworked = reading.is_some() && production.is_rejection;
        if was_reworked && node.is_altered() {
            node.state = FileState::Unknown;
        }

        let order = production.order;
        let known_answer = self.upstream_changed.get(&order.hash).copied();
        let is_too_large = self.files_traced > MOST_FILES || depth > MOST_LEVELS;
        if known_answer.is_some() || is_too_large {
            node.truncated = !production.inputs.is_empty();
        } else {
            for Input { path, content } in production.inputs.into_iter().take(MOST_FILES) {
                let mut input = self.trace(path, Some(Reading { order, content }), depth + 1)?;
                // A step that read the file and then changed it has not outdated its own work.
                if input.path == node.path || (was_reworked && input.is_altered()) {
                    input.state = FileState::Unknown;
                }
                node.inputs.push(input);
            }
        }

        let has_changed = |input: &Provenance| input.upstream_changed || input.is_altered();
        node.upstream_changed = known_answer.unwrap_or_else(|| node.inputs.iter().any(has_changed));
        self.upstream_changed
            .insert(order.hash, node.upstream_changed);
        node.produced_by = Some(production.producer);
        Ok(node)
    }

    /// The step that last produced the file before `end`.
    ///
    /// A handoff may only be listing what a stage or an agent produced, so we look behind handoffs
    /// for as long as the content stays the same.
    fn last_production(&self, path: &str, end: Option<Order>) -> Result<Option<Production>> {
        let mut handoff: Option<Production> = None;
        for order in provenance::producers(&self.snapshot.state, path, end) {
            if undo::undone_by(&self.snapshot.state, order.hash).is_some() {
                continue;
            }

            let earlier = self.production(order, path)?;
            if let Some(later) = &handoff
                && later.content != earlier.content
            {
                break;
            }
            if !earlier.is_handoff {
                return Ok(Some(earlier));
            }
            handoff = Some(earlier);
        }
        Ok(handoff)
    }

    fn production(&self, order: Order, path: &str) -> Result<Production> {
        let (event, step) = load_step(self.snapshot, order.hash)?;
        let content = step.content_of(path);
        let is_handoff = matches!(step.kind, StepKind::Handoff);
        let is_rejection = matches!(step.kind, StepKind::Rejection { .. });
        let mut producer = Producer {
            hash: order.hash,
            time: event.header().time,
            feature: event.feature().to_owned(),
            role: step.role,
            actor: Identity::of(&event).actor,
            recorded_by: event.header().who(),
            stage: None,
            dispatch: None,
            inputs_inferred: false,
        };

        let inputs = match step.kind {
            StepKind::Stage { name, inputs } | StepKind::Rejection { gate: name, inputs } => {
                producer.stage = Some(name);
                Input::all_of(inputs)
            }
            StepKind::Dispatch { created } => {
                let id = dispatch::id_of(created);
                if let Ok(record) = dispatch::require(&self.snapshot.state, &id) {
                    producer.actor = record.summary.claimed_by.or(producer.actor);
                }
                producer.dispatch = Some(id);
                match terms_of_dispatch(self.snapshot, created)? {
                    Some((_, terms)) => Input::all_of(terms.inputs),
                    None => Vec::new(),
                }
            }
            StepKind::IndexOutput => {
                producer.inputs_inferred = true;
                self.inferred_inputs(&event, &producer.role)?
            }
            StepKind::Handoff => Vec::new(),
        };

        Ok(Production {
            producer,
            order,
            content,
            inputs,
            is_handoff,
            is_rejection,
        })
    }

    /// What the index routes to the agent, without the outputs that came after the event.
    fn inferred_inputs(&self, event: &Event, agent: &str) -> Result<Vec<Input>> {
        let state = &self.snapshot.state;
        let routed = routed_files(state, self.project, event.feature(), agent)?;

        let mut inputs = Vec::new();
        for file in routed.into_iter().take(MOST_FILES) {
            let came_later = file.kind == FileKind::Output
                && provenance::producers(state, &file.path, Some(event.order())).is_empty();
            if !came_later {
                inputs.push(Input {
                    path: plain_path(&file.path),
                    content: None,
                });
            }
        }
        Ok(inputs)
    }

    /// How the file compares now with what was recorded of it.
    fn state_now(&self, path: &str, recorded: Option<Hash>) -> FileState {
        let project = self.project;
        let Some(recorded) = recorded else {
            return FileState::Unknown;
        };
        let is_outside = project.relative(&project.root, path).is_none();
        if is_outside || project.is_ours(path, &self.views) {
            return FileState::Unknown;
        }

        if project.root.join(path).symlink_metadata().is_err() {
            FileState::Missing
        } else if has_content(project, path, recorded) {
            FileState::Unchanged
        } else {
            FileState::Changed
        }
    }

    /// The latest approvals that covered the file, the oldest first.
    fn gates_covering(&self, path: &str) -> Result<Vec<Coverage>> {
        let approvals = provenance::approvals(&self.snapshot.state, path);
        let left_out = approvals.len().saturating_sub(MOST_GATES);
        let latest = approvals.iter().skip(left_out);
        latest
            .map(|approval| self.coverage(approval.hash, path))
            .collect()
    }

    fn coverage(&self, approval: Hash, path: &str) -> Result<Coverage> {
        let (event, body) = self.snapshot.load::<StageFinished>(approval)?;
        let approved_content = match body.changes.get(path) {
            Some(content) => *content,
            None => {
                let input = body
                    .inputs
                    .iter()
                    .find(|file| plain_path(&file.path) == path);
                input.map(|file| file.hash)
            }
        };
        let holds = match approved_content {
            Some(_) => self.state_now(path, approved_content) == FileState::Unchanged,
            // The gate approved of the file's deletion.
            None => !self.project.root.join(path).exists(),
        };

        let mut checks = Vec::new();
        for run in body.checks {
            let (check, _) = load_check(self.snapshot, run)?;
            checks.push(check.command);
        }

        Ok(Coverage {
            actor: Identity::of(&event).actor,
            own_work: body.own_work,
            checks,
            hash: approval,
            time: event.header().time,
            feature: event.feature().to_owned(),
            stage: body.stage,
            role: body.role,
            holds,
        })
    }
}
