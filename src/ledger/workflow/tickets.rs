//! Adding features to the backlog, rewording them and starting them.

use crate::error::{Error, Result};
use crate::event::{Hash, random_bytes};
use crate::ledger::work::Work;
use crate::ledger::{Ledger, Receipt};
use crate::limits;
use crate::model::Draft;
use crate::model::changes::Baseline;
use crate::model::ticket::{
    self, BacklogStatus, FeatureCreated, FeatureEdited, FeatureStarted, Ticket,
};

/// What a feature in the backlog is about.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct NewFeature {
    title: Option<String>,
    description: Option<String>,
}

impl NewFeature {
    /// Nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says what it is, in a line.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self {
            title: Some(title.into()),
            ..self
        }
    }

    /// Says what is wanted.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self {
            description: Some(description.into()),
            ..self
        }
    }

    fn check(&self) -> Result<()> {
        self.title
            .iter()
            .try_for_each(|title| limits::check_not_blank("title", title))?;
        limits::check_document_size(
            "the feature's text",
            self.title
                .iter()
                .chain(&self.description)
                .map(String::len)
                .sum(),
        )
    }
}

impl Ledger {
    /// Adds a feature to the backlog. Without an id it gets a random one, which no other clone will make.
    pub fn new_feature(&self, id: Option<&str>, new: &NewFeature) -> Result<Receipt> {
        new.check()?;
        let title = new.title.as_deref().or(id).ok_or_else(|| {
            Error::usage(
                "the feature has neither an id nor a title",
                "give an ID or --title",
            )
        })?;
        let id = id.map_or_else(
            || random_bytes(format_args!("feature")).map(|bytes| format!("F-{:.10}", Hash(bytes))),
            |id| Ok(id.to_owned()),
        )?;
        limits::check_name("feature", &id)?;
        self.change_tickets(|work| {
            let folder = work.ask(|snapshot| match ticket::find(&snapshot.state, &id) {
                Some(known) => Err(Error::refused(
                    format!("feature `{id}` is in the backlog already"),
                    format!(
                        "give another id, or run `{} --title …`",
                        known.command("edit")
                    ),
                )),
                None => Ok(ticket::folder_for(&snapshot.state, &id)),
            })?;
            let description = new.description.clone().unwrap_or_default();
            work.conclude(Draft::new(
                Some(&id),
                &FeatureCreated {
                    title: title.to_owned(),
                    description,
                    folder,
                    ..Default::default()
                },
            ))
        })
    }

    /// Changes a feature's title or description.
    pub fn edit_feature(&self, id: &str, edit: &NewFeature) -> Result<Receipt> {
        edit.check()?;
        if edit.title.is_none() && edit.description.is_none() {
            return Err(Error::usage(
                "there is nothing to change",
                "give --title or --description",
            ));
        }
        let body = FeatureEdited {
            title: edit.title.clone(),
            description: edit.description.clone(),
        };
        self.change_tickets(|work| {
            let ticket = work.ticket(Some(id))?;
            if ticket.completed.is_none()
                && ticket
                    .passage
                    .iter()
                    .flat_map(|passage| passage.stages.values())
                    .any(|attempt| attempt.state == crate::StageState::Approved)
            {
                work.warn(
                    "its gates approved the earlier wording; start them again if the task has changed".to_owned(),
                );
            }
            work.conclude(Draft::new(Some(id), &body))
        })
    }

    /// Starts a feature in this worktree, or moves it here from another. From then on it closes only through its gates.
    pub fn start_feature(&self, id: &str) -> Result<Receipt> {
        self.change_tickets(|work| {
            let draft = work.decide_start(&work.ticket(Some(id))?)?;
            work.conclude(draft)
        })
    }

    /// Runs an action that changes the workflow's views.
    pub(in crate::ledger) fn change_tickets<T>(
        &self,
        action: impl Fn(&mut Work) -> Result<T>,
    ) -> Result<T> {
        self.change(|work| {
            work.workflow_views_will_change()
                .and_then(|()| action(work))
        })
    }
}

impl Work<'_> {
    /// What an abandoned try changed is still the feature's work, as long as nothing was committed since.
    fn baseline_for(&mut self, ticket: &Ticket) -> Result<Baseline> {
        let earlier = ticket
            .given_up
            .map(|started| self.ask(|snapshot| snapshot.load::<FeatureStarted>(started)))
            .transpose()?;
        let is_here = |event: &crate::Event| {
            event.header().worktree == Some(self.ledger.project.worktree_id())
        };
        let earlier = earlier
            .filter(|(event, _)| is_here(event))
            .and_then(|(_, body)| body.baseline)
            .filter(|baseline| baseline.commit == self.checkout.commit);
        let baseline = earlier.map_or_else(
            || self.ledger.project.baseline(self.checkout.commit.clone()),
            Ok,
        )?;
        if baseline.commit.is_some() && !baseline.files.is_empty() {
            self.note(format!(
                "closing will not commit what was changed before, unless it changes again: {}",
                crate::text::listed(baseline.files.keys())
            ));
        }
        Ok(baseline)
    }

    pub(in crate::ledger) fn decide_start(&mut self, ticket: &Ticket) -> Result<Draft> {
        let project = &self.ledger.project;
        if let Some(busy) = self.ask(|snapshot| {
            Ok(ticket::in_progress(&snapshot.state, Some(&project.worktree_id())).pop())
        })? {
            let hint = match busy.feature == ticket.feature {
                true => "see its stages with `handoff stage list`".to_owned(),
                false => format!(
                    "finish it with `{}`, give it up with `{}`, or use another git worktree",
                    busy.command("close"),
                    busy.command("abandon")
                ),
            };
            return Err(Error::refused(
                format!("feature `{}` is in progress in this worktree", busy.feature),
                hint,
            ));
        }
        let body = match ticket.status {
            BacklogStatus::Pending => FeatureStarted {
                baseline: Some(self.baseline_for(ticket)?),
                gates: project
                    .workflow()?
                    .iter()
                    .flat_map(|workflow| workflow.gates())
                    .map(|gate| gate.name.clone())
                    .collect(),
            },
            BacklogStatus::InProgress => {
                self.note(format!(
                    "feature `{}` was in progress in another worktree, and moves here with its stages",
                    ticket.feature
                ));
                FeatureStarted::default()
            }
            closed => {
                return Err(Error::refused(
                    format!("feature `{}` is {}", ticket.feature, closed.as_str()),
                    format!("run `{}` first", ticket.command("reopen")),
                ));
            }
        };
        Ok(Draft::new(Some(&ticket.feature), &body))
    }
}
