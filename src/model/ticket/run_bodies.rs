//! The events that begin and complete a ticket's run through the stages.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::{change, find, note_clash, settle_clash};
use super::given_up;
use super::record::{AskedFor, StageState, Ticket, WorkflowRun};
use super::terms::GateTerms;
use crate::event::{Event, Hash};
use crate::model::changes::{Baseline, Changes};
use crate::model::duties::Identity;
use crate::model::feature::BacklogStatus;
use crate::model::index::Metadata;
use crate::model::{Action, Concern, Mentions, State};
use crate::text::counted;

/// Work on a feature began in the header's worktree, or moved there. The header's session holds it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct FeatureStarted {
    /// How the worktree stood; absent if the feature only moved, and keeps its baseline and stages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
    /// The gates that it must pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<String>,
    /// What else the workflow demanded.
    #[serde(default, skip_serializing_if = "GateTerms::is_empty")]
    pub terms: GateTerms,
    /// True if its changes are to be set aside, should it be given up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sets_aside: bool,
    /// The files that its stages asked for in an earlier run, and are given in this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub asked_for: Vec<AskedFor>,
}

impl FeatureStarted {
    /// Whether the event fits the ticket: work can begin only once, and move only after that.
    fn fits(&self, ticket: &Ticket) -> bool {
        self.baseline.is_some() == ticket.run.is_none()
    }

    fn begin_or_move(&self, ticket: &mut Ticket, event: &Event) {
        let worktree = event.header().worktree.clone().unwrap_or_default();
        if let Some(run) = &mut ticket.run {
            run.worktree = worktree;
            run.holder = Identity::of(event);
            return;
        }

        let mut run = WorkflowRun {
            started: event.hash(),
            worktree,
            gates: self.gates.clone(),
            terms: self.terms.clone(),
            holder: Identity::of(event),
            sets_aside: self.sets_aside,
            ..WorkflowRun::default()
        };
        for AskedFor { stage, path } in &self.asked_for {
            let attempt = run.set_state(stage, StageState::Pending, event);
            attempt.extra_inputs.push(path.clone());
        }

        ticket.run = Some(run);
        ticket.parked = None;
        ticket.links.lift_hold(&mut ticket.extra);
        ticket.status = BacklogStatus::InProgress;
        ticket.imported_gates = Metadata::default();
    }
}

/// Tells of a start that came second, with both actors if they are known.
fn started_twice(state: &State, second: &Event) -> String {
    let mut message = "it was started in two places, and the first counts".to_owned();

    let run = find(state, second.feature()).and_then(|ticket| ticket.run);
    if let Some(first) = run.and_then(|run| run.holder.actor)
        && let Some(second) = Identity::of(second).actor
    {
        message += &format!(": that by {first}, not that by {second}");
    }
    message
}

impl Action for FeatureStarted {
    fn apply(&self, state: &mut State, event: &Event) {
        let took_effect = change(state, event, |ticket| {
            let fits = self.fits(ticket);
            if fits {
                self.begin_or_move(ticket, event);
            }
            fits
        });

        if took_effect {
            settle_clash(state, event);
            given_up::note_taken_up(state, event);
        } else {
            let message = started_twice(state, event);
            note_clash(state, event, &message);
        }
    }

    fn describe(&self) -> String {
        match self.baseline {
            Some(_) => "started the feature".to_owned(),
            None => "moved the feature to another worktree or session".to_owned(),
        }
    }

    fn blank(&mut self) {
        for check in &mut self.terms.checks {
            check.command.clear();
        }
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

/// A feature passed its gates and is done.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct FeatureCompleted {
    /// For each gate, the event that approved.
    pub approvals: IndexMap<String, Hash>,
    /// The approved files and the artifacts, which closing commits.
    pub files: Changes,
    /// Why it was closed, if whoever closed it said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl FeatureCompleted {
    /// Whether it names an approval for every gate, and each is still that gate's last word. A
    /// rejection from another machine may have come between.
    fn approvals_hold(&self, ticket: &Ticket) -> bool {
        let Some(run) = &ticket.run else {
            return false;
        };

        let names_every_gate = run
            .gates
            .iter()
            .all(|gate| self.approvals.contains_key(gate));
        let are_last_words = self
            .approvals
            .iter()
            .all(|(gate, hash)| ticket.approval(gate) == Some(*hash));
        names_every_gate && are_last_words
    }
}

impl Action for FeatureCompleted {
    fn apply(&self, state: &mut State, event: &Event) {
        let took_effect = change(state, event, |ticket| {
            let holds = self.approvals_hold(ticket);
            if holds {
                ticket.status = BacklogStatus::Done;
                ticket.completed = Some((event.hash(), event.header().time));
            }
            holds
        });

        if took_effect {
            settle_clash(state, event);
        } else {
            let message = "it was closed on approvals that did not hold, and stays open";
            note_clash(state, event, message);
        }
    }

    fn describe(&self) -> String {
        let closed = format!(
            "closed the feature with {} and {}",
            counted(self.approvals.len(), "approval"),
            counted(self.files.len(), "file")
        );
        match &self.reason {
            Some(reason) => format!("{closed}: {reason}"),
            None => closed,
        }
    }

    fn blank(&mut self) {
        self.reason = None;
    }

    fn mentions(&self) -> Mentions {
        Mentions::none().paths(self.files.keys())
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}
