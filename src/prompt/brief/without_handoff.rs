//! What was observed, for a session that has no handoff to be told of with it.

use serde::Serialize;

use super::budget::{self, Cut, Keep, Part};
use super::observed::{self, Sights};
use crate::error::Result;
use crate::model::handoff::Resumed;
use crate::model::rules::Rule;
use crate::template::{Template, Templates};
use crate::text::shell_flag;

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
    fn of(sights: Sights, full_command: &str) -> Self {
        Self {
            task: sights.in_full().map(|it| it.task()).unwrap_or_default(),
            is_recovered: sights.in_full().is_some(),
            remarks: sights.remarks(),
            parts: sights.parts(),
            omitted: Vec::new(),
            full_command: full_command.to_owned(),
        }
    }

    fn render(mut self, templates: &Templates, max_bytes: Option<usize>) -> Result<String> {
        let parts = std::mem::take(&mut self.parts);
        let render = |cut: Cut| {
            let variables = Self {
                task: cut.task,
                parts: cut.parts,
                omitted: cut.omitted,
                ..self.clone()
            };
            templates.render_printable(Template::OBSERVED, &variables)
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
    let mut variables = Variables::of(Sights::of(resumed), &resumed.full_command);
    variables.remarks.push(format!(
        "There is no written handoff. To record one: {} --task '…' --next-steps '…'",
        resumed.continue_command
    ));

    if !resumed.rules.is_empty() {
        let rules = resumed.rules.iter().map(Rule::in_a_line).collect();
        let rules = Part::list("rules", "Project rules, which you must keep to", rules);
        variables
            .parts
            .insert(0, rules.keeping(Keep::Last).binding());
    }
    variables.render(templates, max_bytes)
}

/// Empty if nothing was observed.
pub fn of_sights(templates: &Templates, sights: Sights, max_bytes: usize) -> Result<String> {
    let full_command = match sights.in_full() {
        Some(recovered) => format!(
            "handoff resume {}",
            shell_flag("--recovered", &recovered.session_id)
        ),
        None => "handoff resume".to_owned(),
    };
    let variables = Variables::of(
        sights,
        &format!("{full_command}{} --full", sights.session_flag),
    );
    if variables.parts.is_empty() {
        return Ok(String::new());
    }
    variables.render(templates, Some(max_bytes))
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
    variables.render(templates, Some(max_bytes))
}
