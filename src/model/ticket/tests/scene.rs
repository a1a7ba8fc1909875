//! A ticket in a small workflow, with a working tree that is only a map.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::event::{Event, Hash};
use crate::model::changes::{Baseline, Changes};
use crate::model::duties::Identity;
use crate::model::feature::{self, FeatureState};
use crate::model::handoff::FileHash;
use crate::model::messages::{Message, Messages};
use crate::model::testing::Given;
use crate::model::ticket::finish::{self, FinishError, OutputEvidence, TreeEvidence};
use crate::model::ticket::footprint::open_gate_try;
use crate::model::ticket::gates::{self, ApprovalEvidence, GateEvidence, LogHealth};
use crate::model::ticket::outputs::{Output, OutputContent};
use crate::model::ticket::reject::{RejectionEvidence, decide_rejection};
use crate::model::ticket::start::{self, InputEvidence, Worker};
use crate::model::ticket::{
    self, FeatureCreated, Flow, HeldBack, StageState, Ticket, backlog, close,
};
use crate::model::workflow::Workflow;
use crate::model::{Body, Draft, body_of, lifecycle};

/// The worktree of the events that [`Given`] records, whose headers name none.
pub const HERE: &str = "";
pub const ELSEWHERE: &str = "elsewhere";

pub const APPROVED: &str = r#"{"verdict": "approved"}"#;

pub const WORKFLOW: &str = "
writable: [work/]
product: [src/]
stages:
  - {name: design, owner: architect, output: work/<feature_id>/design.md}
  - {name: build, owner: builder, input: work/<feature_id>/design.md}
  - {name: review_gate, owner: reviewer, input: spec.md, output: work/<feature_id>/review.json}
  - {name: qa_gate, owner: qa, output: work/<feature_id>/qa.json}
  - {name: close, owner: leader}
";

pub fn file(path: &str) -> FileHash {
    FileHash {
        path: path.to_owned(),
        hash: Hash::of(path),
        bytes: Some(1),
    }
}

pub fn titled(title: &str) -> FeatureCreated {
    FeatureCreated {
        title: title.to_owned(),
        ..FeatureCreated::default()
    }
}

pub fn body<B: Body>(draft: &Draft) -> B {
    assert_eq!(draft.kind, B::TYPE);
    serde_json::from_str(&draft.body).unwrap()
}

/// The cause of a refusal and its hint, as the user reads them.
#[track_caller]
pub fn refusal<T>(result: Result<T>) -> String {
    match result {
        Ok(_) => panic!("it was not refused"),
        Err(error) => error.to_string(),
    }
}

pub struct Scene {
    pub given: Given,
    pub workflow: Workflow,
    /// What has changed since the ticket started.
    pub changes: Changes,
    /// The files that existed then.
    pub in_baseline: BTreeSet<String>,
    /// The inputs and outputs that are no longer as they were recorded.
    pub altered: Vec<String>,
    pub health: LogHealth,
    pub messages: Messages,
}

impl Scene {
    /// The ticket `F` waits in the backlog.
    pub fn pending(workflow: &str) -> Self {
        let mut scene = Self {
            given: Given::default(),
            workflow: Workflow::parse(workflow).unwrap(),
            changes: Changes::new(),
            in_baseline: BTreeSet::new(),
            altered: Vec::new(),
            health: LogHealth::Intact,
            messages: Messages::default(),
        };
        scene.create("F");
        scene
    }

    /// The ticket `F` is in progress here, and has passed these stages.
    pub fn after(stages: &[&str]) -> Self {
        let mut scene = Self::pending(WORKFLOW);
        scene.begin();
        for stage in stages {
            scene.pass(stage);
        }
        scene
    }

    pub fn create(&mut self, id: &str) {
        let draft = backlog::decide_create(&self.given.state, id, titled("A title"));
        self.given.record(draft.unwrap());
    }

    pub fn begin(&mut self) -> Event {
        let ticket = self.ticket();
        let workflow = Some(&self.workflow);
        let state = &self.given.state;
        let baseline = Baseline::default();
        let draft =
            backlog::decide_begin(state, &ticket, HERE, baseline, workflow, &mut self.messages);
        self.given.record(draft.unwrap())
    }

    pub fn set_state(&mut self, wanted: FeatureState) {
        let feature = feature::require(&self.given.state, "F").unwrap();
        let draft = lifecycle::decide_state(&feature, wanted, None);
        self.given.record(draft.unwrap());
    }

    pub fn ticket(&self) -> Ticket {
        ticket::require(&self.given.state, "F").unwrap()
    }

    pub fn flow(&self) -> Flow {
        Flow::new(self.ticket(), self.workflow.clone())
    }

    pub fn state_of(&self, stage: &str) -> StageState {
        self.flow().stage(stage).unwrap().state()
    }

    pub fn write(&mut self, path: &str, content: &str) {
        self.changes
            .insert(path.to_owned(), Some(Hash::of(content)));
    }

    /// The messages since this was last called.
    pub fn said(&mut self) -> Vec<Message> {
        std::mem::take(&mut self.messages).into_vec()
    }

    pub fn load<B: Body>(&self, hash: Hash) -> B {
        let event = self.given.events.iter().find(|event| event.hash() == hash);
        body_of(event.unwrap()).unwrap()
    }

    fn altered_among(&self, files: &[&FileHash]) -> Vec<String> {
        let paths = files.iter().map(|file| file.path.clone());
        paths.filter(|path| self.altered.contains(path)).collect()
    }

    pub fn gate_evidence(&self) -> GateEvidence {
        let mut evidence = GateEvidence {
            changes: self.changes.clone(),
            ..GateEvidence::default()
        };

        for stage in self.flow().stages() {
            if let Some(event) = gates::approval_of(stage) {
                let recorded = self.load(event);
                let altered = self.altered_among(&gates::approved_files(stage, &recorded));
                let approval = ApprovalEvidence { recorded, altered };
                evidence.approvals.insert(event, approval);
            }
        }
        evidence
    }

    pub fn decide_start(&self, name: &str, worker: Worker, found: InputEvidence) -> Result<Draft> {
        let flow = self.flow();
        let stage = flow.stage(name)?;
        let state = &self.given.state;
        let open_try = open_gate_try(stage).map(|started| self.load(started));
        let evidence = self.gate_evidence();
        let clearance = start::clear_to_start(state, stage, HERE, evidence, open_try.as_ref())?;
        start::decide_start(state, stage, worker, HeldBack::default(), clearance, found)
    }

    /// Starts the stage, with all its inputs there.
    pub fn start(&mut self, name: &str, worker: Worker) -> Hash {
        let inputs = self.flow().stage(name).unwrap().inputs();
        let found = InputEvidence {
            inputs: inputs.iter().map(|path| file(path)).collect(),
            ..InputEvidence::default()
        };

        let draft = self.decide_start(name, worker, found).unwrap();
        self.given.record(draft).hash()
    }

    /// Evidence that the running stage has written its outputs, with this text as its verdict.
    pub fn written(&self, name: &str, verdict: &str) -> OutputEvidence {
        let flow = self.flow();
        let stage = flow.stage(name).unwrap();

        let outputs = stage.definition.outputs.iter().map(|path| Output {
            path: path.clone(),
            content: OutputContent::Present {
                file: file(path),
                version: None,
            },
        });
        OutputEvidence {
            start: self.load(stage.require_running().unwrap()),
            outputs: outputs.collect(),
            verdict_text: Some(Ok(verdict.to_owned())),
        }
    }

    pub fn finish_with(&mut self, name: &str, found: OutputEvidence) -> Result<Draft, FinishError> {
        let flow = self.flow();
        let stage = flow.stage(name)?;
        let state = &self.given.state;

        let submission = finish::review_outputs(stage, found)?;
        if submission.objection().is_some() {
            let evidence = RejectionEvidence {
                failed: Vec::new(),
                changes: Some(self.changes.clone()),
            };
            let messages = &mut self.messages;
            return Ok(decide_rejection(
                state, stage, submission, &evidence, messages,
            ));
        }

        let looked_up = submission
            .paths_to_look_up(stage, &self.changes)
            .into_iter();
        let tree = TreeEvidence {
            gates: self.gate_evidence(),
            in_baseline: looked_up
                .filter(|path| self.in_baseline.contains(path))
                .collect(),
            altered_inputs: self.altered_among(&submission.frozen_inputs(stage)),
            health: self.health,
            from_others: Vec::new(),
            checks: Vec::new(),
            finisher: Identity::default(),
        };
        finish::decide_finish(state, stage, submission, &tree, &mut self.messages)
    }

    pub fn finish(&mut self, name: &str, verdict: &str) -> Result<Draft, FinishError> {
        self.finish_with(name, self.written(name, verdict))
    }

    /// Starts the stage, and ends it with this verdict.
    pub fn judge(&mut self, name: &str, verdict: &str) -> Hash {
        self.start(name, Worker::Session);
        let draft = self.finish(name, verdict).unwrap();
        self.given.record(draft).hash()
    }

    pub fn pass(&mut self, name: &str) -> Hash {
        self.judge(name, APPROVED)
    }

    pub fn close(&self) -> Result<Draft> {
        let flow = self.flow();
        close::require_closable(&self.given.state, &flow.ticket, HERE, self.health)?;
        close::require_gates_kept(&flow.ticket, Some(&flow))?;

        let completed = close::decide_close(Some(&flow), self.gate_evidence())?;
        Ok(Draft::new(Some("F"), &completed))
    }
}
