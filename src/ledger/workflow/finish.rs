//! Finishing a stage: its evidence is checked, and a gate's verdict is read.

use std::fs::File;

use serde::Serialize;

use super::stages::{running, version_of};
use super::{Closed, Flow, StageRequest};
use crate::error::{Error, IoContext, Result};
use crate::event::Hash;
use crate::ledger::Ledger;
use crate::ledger::work::Work;
use crate::model::changes::{self, Changes};
use crate::model::guard::Target;
use crate::model::handoff::FileHash;
use crate::model::ticket::{StageFinished, StageRejected, StageStarted, StageState};
use crate::model::workflow::{CLOSE_STAGE, Verdict, is_approval};
use crate::model::{Draft, index};
use crate::text::decode::{decode, read_document};
use crate::text::listed;

/// How a stage ended.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct StageOutcome {
    /// The event that ended it.
    pub hash: Hash,
    /// The feature.
    pub feature: String,
    /// The stage.
    pub stage: String,
    /// Finished or approved, or else rejected or blocked.
    pub state: StageState,
    /// Why it rejected or blocked.
    pub reason: Option<String>,
    /// The stage that comes next, which after a rejection is an earlier one.
    pub next_stage: Option<String>,
    /// The command that goes on from here.
    pub next_command: Option<String>,
    /// What closing did, if this was the `close` stage.
    pub closed: Option<Closed>,
}

impl StageOutcome {
    /// Whether the work may go on to the next stage.
    pub fn is_passed(&self) -> bool {
        self.state.is_passed()
    }

    pub(super) fn of(flow: &Flow, position: usize) -> Self {
        let (summary, stages) = (flow.summary(position), &flow.workflow.stages);
        let next = (0..stages.len()).find(|position| !flow.state(*position).is_passed());
        Self {
            hash: summary.hash.unwrap_or_default(),
            feature: flow.ticket.feature.clone(),
            stage: summary.stage,
            state: summary.state,
            reason: summary.reason,
            next_stage: next.map(|next| stages[next].name.clone()),
            next_command: next.map(|next| flow.command("start", next)).or_else(|| {
                (stages[position].name != CLOSE_STAGE).then(|| flow.ticket.command("close"))
            }),
            closed: None,
        }
    }
}

impl Ledger {
    /// Finishes a running stage whose outputs exist. A gate's rejection is an outcome, not an error.
    /// After the `close` stage the feature is closed.
    pub fn finish_stage(&self, request: &StageRequest) -> Result<StageOutcome> {
        let outcome = self.change_tickets(|work| {
            let (flow, position) = work.stage(request)?;
            work.finish_stage(&flow, position)
        })?;
        self.close_after(outcome, request)
    }

    pub(super) fn close_after(
        &self,
        mut outcome: StageOutcome,
        request: &StageRequest,
    ) -> Result<StageOutcome> {
        if outcome.stage == CLOSE_STAGE && outcome.is_passed() {
            outcome.closed = Some(self.close_feature(&outcome.feature, request.closing)?);
        }
        Ok(outcome)
    }
}

impl Work<'_> {
    pub(super) fn finish_stage(&mut self, flow: &Flow, position: usize) -> Result<StageOutcome> {
        let (stage, feature) = (&flow.workflow.stages[position], &flow.ticket.feature);
        self.require_here(&flow.ticket)?;
        let started = running(flow, position)?;
        let (_, start) = self.ask(|snapshot| snapshot.load::<StageStarted>(started))?;
        let outputs = self.outputs(flow, position, &start)?;
        let verdict = stage
            .artifact()
            .map(|artifact| {
                self.verdict(flow, position, artifact)
                    .map(|verdict| (artifact, verdict))
            })
            .transpose()?;
        let index_file = self.ask(|snapshot| Ok(index::file_for(&snapshot.state, feature)))?;
        let (name, role) = (stage.name.clone(), stage.owner.clone());
        let draft = match verdict {
            Some((
                artifact,
                Verdict {
                    word,
                    return_to,
                    reason,
                },
            )) if !is_approval(&word) => {
                let back = flow.workflow.return_from(position, return_to.as_deref());
                let back_to = flow.workflow.stages[back].name.clone();
                if let Some(named) = return_to.filter(|named| *named != back_to) {
                    self.warn(format!(
                        "`{named}` is no earlier stage, so the work goes back to `{back_to}`"
                    ));
                }
                let (artifact, resets) = (artifact.clone(), flow.workflow.names_from(back));
                Draft::new(
                    Some(feature),
                    &StageRejected {
                        stage: name,
                        role,
                        started,
                        inputs: start.inputs,
                        outputs,
                        artifact,
                        verdict: word,
                        reason,
                        return_to: back_to,
                        resets,
                        index_file,
                    },
                )
            }
            verdict => {
                let now = self.changes(&flow.ticket)?;
                let touched = self.touched(flow, position, &start, &now)?;
                if stage.is_gate || name == CLOSE_STAGE {
                    self.require_legible(&flow.ticket)?;
                    self.require_passed(flow, position, &now).map_err(|error| {
                        let hint = format!("{}\n  and then this stage again", error.hint());
                        error.with_hint(hint)
                    })?;
                }
                let (changes, verdict) = (
                    flow.covered(position, &now),
                    verdict.map(|(_, verdict)| verdict.word),
                );
                let digest = changes::digest(&changes);
                Draft::new(
                    Some(feature),
                    &StageFinished {
                        stage: name,
                        role,
                        started,
                        inputs: start.inputs,
                        outputs,
                        verdict,
                        changes,
                        digest,
                        touched,
                        index_file,
                    },
                )
            }
        };
        self.index_will_change(feature)?;
        self.conclude(draft)?;
        Ok(StageOutcome::of(&self.flow(Some(feature))?, position))
    }

    /// The outputs that the stage has yet to write, if it is running.
    pub(in crate::ledger) fn unwritten_outputs(
        &self,
        feature: Option<&str>,
        stage: &str,
    ) -> Result<Vec<String>> {
        let flow = self.flow(feature)?;
        let position = flow.workflow.position(stage)?;
        let Ok(started) = running(&flow, position) else {
            return Ok(Vec::new());
        };
        let (_, start) = self.ask(|snapshot| snapshot.load::<StageStarted>(started))?;
        Ok(flow.workflow.stages[position]
            .outputs
            .iter()
            .filter(|path| self.output(path, &start).is_err())
            .cloned()
            .collect())
    }

    /// The output, or what is wrong with it.
    fn output(&self, path: &str, start: &StageStarted) -> Result<FileHash, &'static str> {
        let project = &self.ledger.project;
        let is_blank = |file: &FileHash| match file.bytes {
            Some(bytes) => {
                bytes < 4096
                    && std::fs::read(project.root.join(&file.path)).is_ok_and(|bytes| {
                        decode("", &bytes).is_ok_and(|text| text.trim().is_empty())
                    })
            }
            None => project
                .root
                .join(&file.path)
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_none()),
        };
        match project.hash_evidence(path) {
            None => Err("is missing"),
            Some(file) if is_blank(&file) => Err("is empty"),
            Some(_)
                if version_of(project, path).is_some_and(|now| start.leftovers.contains(&now)) =>
            {
                Err("was there before this attempt")
            }
            Some(file) => Ok(file),
        }
    }

    fn outputs(&self, flow: &Flow, position: usize, start: &StageStarted) -> Result<Vec<FileHash>> {
        let hint = format!("write it, then run `{}`", flow.command("finish", position));
        let checked = |path: &String| {
            self.output(path, start)
                .map_err(|fault| Error::refused(format!("the output {path} {fault}"), &hint))
        };
        flow.workflow.stages[position]
            .outputs
            .iter()
            .map(checked)
            .collect()
    }

    fn verdict(&self, flow: &Flow, position: usize, artifact: &str) -> Result<Verdict> {
        let hint = format!(
            "write it as {{\"verdict\": \"approved\"}} or {{\"verdict\": \"rejected\", \"reason\": \"…\"}}, then run `{}`",
            flow.command("finish", position)
        );
        let path = self.ledger.project.root.join(artifact);
        let text = File::open(&path)
            .doing("read", &path)
            .and_then(|file| read_document(artifact, file));
        Verdict::read(&text?)
            .map_err(|fault| Error::refused(format!("the verdict {artifact} {fault}"), hint))
    }

    /// The files that changed while the stage ran. Refuses if it changed what it was only to look at.
    fn touched(
        &mut self,
        flow: &Flow,
        position: usize,
        start: &StageStarted,
        now: &Changes,
    ) -> Result<Vec<String>> {
        let (project, stage) = (&self.ledger.project, &flow.workflow.stages[position]);
        let mut touched = changes::differing(&start.changes, now);
        touched.retain(|path| !Target::inside(path).is_covered_by(&stage.outputs));
        let baseline = self.baseline(&flow.ticket)?;
        let existed = |path: &&String| {
            start
                .changes
                .get(*path)
                .map_or_else(|| project.existed(&baseline, path), Option::is_some)
        };
        let strayed: Vec<_> = touched
            .iter()
            .filter(|path| start.writes.refusal(&Target::inside(path)).is_some())
            .collect();
        // Running the tests leaves new files about, so those alone are no reason to refuse.
        let mut forbidden: Vec<_> = strayed
            .iter()
            .copied()
            .filter(|_| !stage.writes_product)
            .take(200)
            .filter(existed)
            .cloned()
            .collect();
        forbidden.extend(self.altered(start.inputs.iter().filter(|file| {
            stage.is_gate
                && !flow.is_yet_to_come(position, &file.path)
                && !forbidden.contains(&file.path)
        })));
        if !forbidden.is_empty() {
            let first_gate = flow.workflow.stages[..position]
                .iter()
                .position(|stage| stage.is_gate)
                .unwrap_or(position);
            let again = (first_gate..=position).map(|at| {
                format!(
                    "`{}`, write its outputs, then `{}`",
                    flow.command("start", at),
                    flow.command("finish", at)
                )
            });
            return Err(Error::refused(
                format!(
                    "{} changed while `{}` ran, which it may not change",
                    listed(&forbidden),
                    stage.name
                ),
                format!(
                    "undo that and finish again, or to go on with the change:\n  {}",
                    again.collect::<Vec<_>>().join("\n  ")
                ),
            ));
        }
        if !strayed.is_empty() {
            self.warn(format!(
                "{} changed while `{}` ran, outside its writable paths",
                listed(strayed),
                stage.name
            ));
        }
        Ok(touched)
    }
}
