//! The brief where there is no handoff: what was observed, or what the backlog says.

use serde::Serialize;

use super::budget::{self, Cut, Keep, Part};
use super::observed::{self, Observations};
use super::outline::Outline;
use super::surroundings::{self, stage_remark};
use crate::error::Result;
use crate::model::feature::{BacklogStatus, FeatureState};
use crate::model::handoff::Resumed;
use crate::model::rules::Rule;
use crate::model::ticket::ready::TicketSummary;
use crate::template::{Template, Templates};
use crate::text::{listed, shell_command, shell_flag};

#[derive(Clone, Default, Serialize)]
struct Variables {
    /// The start of the recovered session's request; empty if there is no such session.
    task: String,
    is_recovered: bool,
    remarks: Vec<String>,
    parts: Vec<Part>,
    omitted: Vec<String>,
    full_command: String,
}

impl Variables {
    fn of(observations: Observations, full_command: &str) -> Self {
        Self {
            task: observations
                .in_full()
                .map(|it| it.task())
                .unwrap_or_default(),
            is_recovered: observations.in_full().is_some(),
            remarks: observations.remarks(),
            parts: observations.parts(),
            omitted: Vec::new(),
            full_command: full_command.to_owned(),
        }
    }

    /// Puts the project's rules first, and what else is going on last.
    fn surround(&mut self, resumed: &Resumed) {
        if !resumed.rules.is_empty() {
            let rules = resumed.rules.iter().map(Rule::in_a_line).collect();
            let rules = Part::list("rules", "Project rules, which you must keep to", rules);
            self.parts.insert(0, rules.keeping(Keep::Last).binding());
        }
        self.parts.extend(surroundings::parts(resumed, resumed.now));
    }

    fn render(
        mut self,
        template: Template,
        templates: &Templates,
        max_bytes: Option<usize>,
    ) -> Result<String> {
        let parts = std::mem::take(&mut self.parts);
        let render = |cut: Cut| {
            let variables = Self {
                task: cut.task,
                parts: cut.parts,
                omitted: cut.omitted,
                ..self.clone()
            };
            templates.render_printable(template, &variables)
        };
        budget::fit(&self.task, &parts, max_bytes, &self.full_command, render)
    }
}

/// The whole brief, where a trail stands in for the handoff.
pub fn of_a_trail(
    templates: &Templates,
    resumed: &Resumed,
    max_bytes: Option<usize>,
) -> Result<String> {
    let mut variables = Variables::of(Observations::of(resumed), &resumed.full_command);
    variables.remarks.push(format!(
        "There is no written handoff. To record one: {} --task '…' --next-steps '…'",
        resumed.continue_command
    ));

    variables.surround(resumed);
    variables.render(Template::OBSERVED, templates, max_bytes)
}

/// The whole brief, where a ticket stands in for the handoff.
pub fn of_a_ticket(
    templates: &Templates,
    resumed: &Resumed,
    ticket: &TicketSummary,
    max_bytes: Option<usize>,
) -> Result<String> {
    variables_of_a_ticket(resumed, ticket).render(Template::TICKET, templates, max_bytes)
}

pub fn outline_of_a_ticket(resumed: &Resumed, ticket: &TicketSummary) -> Outline {
    let variables = variables_of_a_ticket(resumed, ticket);
    Outline::new(&variables.task, variables.remarks, &variables.parts)
}

fn variables_of_a_ticket(resumed: &Resumed, ticket: &TicketSummary) -> Variables {
    let mut variables = Variables::of(Observations::of(resumed), &resumed.full_command);
    variables.task.clone_from(&ticket.title);

    let mut remarks = vec![standing_of(ticket)];
    remarks.extend(resumed.stage.as_ref().map(stage_remark));
    remarks.append(&mut variables.remarks);
    if resumed.feature_state == FeatureState::Open {
        remarks.push(format!(
            "To record a handoff: {} --task '…' --next-steps '…'",
            resumed.continue_command
        ));
        remarks.extend(what_to_do_with(ticket, &resumed.session_flag));
    }
    variables.remarks = remarks;

    if !ticket.description.is_empty() {
        variables
            .parts
            .insert(0, surroundings::wanted(ticket).essential());
    }
    variables.parts.extend(surroundings::last_try(ticket));
    variables.surround(resumed);
    variables
}

/// The commands that take the ticket further; `None` for one that cannot start yet.
fn what_to_do_with(ticket: &TicketSummary, session_flag: &str) -> Option<String> {
    let command = |words| shell_command(words, &[&ticket.id], session_flag);

    if ticket.status == BacklogStatus::InProgress {
        return Some(format!(
            "When it is done: {}. To give it back: {}",
            command("feature close"),
            command("feature park")
        ));
    }
    if ticket.waits_for.is_empty() {
        return Some(format!("To take it: {}", command("feature start")));
    }
    None
}

fn standing_of(ticket: &TicketSummary) -> String {
    let status = ticket.status.as_str();
    let mut text = format!(
        "Feature {}, {status}, priority {}",
        ticket.id, ticket.priority
    );

    if let Some(parent) = &ticket.parent {
        text += &format!(", part of {parent}");
    }
    if !ticket.waits_for.is_empty() {
        text += &format!("; it waits for {}", listed(&ticket.waits_for));
    }
    if let Some(reason) = &ticket.reason {
        text += &format!("; {reason}");
    }
    text + "."
}

/// What was observed, for a session that gets no handoff. It is empty if nothing was.
pub fn of_observations(
    templates: &Templates,
    observations: Observations,
    max_bytes: usize,
) -> Result<String> {
    let full_command = match observations.in_full() {
        Some(recovered) => format!(
            "handoff resume {}",
            shell_flag("--recovered", &recovered.session_id)
        ),
        None => "handoff resume".to_owned(),
    };
    let variables = Variables::of(
        observations,
        &format!("{full_command}{} --full", observations.session_flag),
    );
    if variables.parts.is_empty() {
        return Ok(String::new());
    }
    variables.render(Template::OBSERVED, templates, Some(max_bytes))
}

/// The user's own words, which a summary loses, for a session that has been compacted.
pub fn of_own_requests(
    templates: &Templates,
    session: &str,
    requests: &[String],
    max_bytes: usize,
) -> Result<String> {
    if requests.is_empty() {
        return Ok(String::new());
    }

    let title = "What your user has asked, word for word and oldest first";
    let variables = Variables {
        parts: vec![observed::requests(title, requests)],
        full_command: format!(
            "handoff resume {} --json",
            shell_flag("--recovered", session)
        ),
        ..Variables::default()
    };
    variables.render(Template::OBSERVED, templates, Some(max_bytes))
}
