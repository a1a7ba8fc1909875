//! A role's context as its file, and as the prompt that the role starts with.

use serde::Serialize;

use crate::document::placeholders::UNTITLED;
use crate::document::{is_role_heading, stamp};
use crate::error::Result;
use crate::model::handoff::Section;
use crate::model::items::Answer;
use crate::model::role::RoleContext;
use crate::template::{Template, Templates};
use crate::text::{shell_flag, shell_word};

#[derive(Serialize)]
struct Variables<'a> {
    #[serde(flatten)]
    context: &'a RoleContext,
    title: String,
    parts: Vec<Part>,
    kept: Vec<KeptSection<'a>>,
    write_command: String,
}

#[derive(Serialize)]
struct Part {
    title: &'static str,
    items: Vec<String>,
}

/// A section's heading, its text, and whether that heading would otherwise be read as one of ours.
/// Templates take these by position, so this stays a tuple.
type KeptSection<'a> = (&'a str, &'a str, bool);

impl<'a> Variables<'a> {
    fn new(context: &'a RoleContext, questions: Vec<String>) -> Self {
        let part = |title, items| Part { title, items };
        let answers = context.answers.iter().map(Answer::in_a_line).collect();

        Self {
            context,
            title: title(&context.role),
            parts: vec![
                part("Completed Steps", context.completed_steps.clone()),
                part("Findings", context.findings.clone()),
                part("Assumptions", context.assumptions.clone()),
                part("Pending Questions", questions),
                part("User Answers", answers),
            ],
            kept: context.sections.iter().map(kept_section).collect(),
            write_command: command("write", context),
        }
    }
}

fn kept_section(section: &Section) -> KeptSection<'_> {
    let heading = if section.heading.is_empty() {
        UNTITLED
    } else {
        &section.heading
    };
    (heading, &section.text, is_role_heading(&section.heading))
}

/// For the role `analyst`, `Analyst Context`.
pub fn title(role: &str) -> String {
    let mut letters = role.chars();
    let capital = match letters.next() {
        Some(first) => first.to_uppercase().to_string(),
        None => String::new(),
    };
    format!("{capital}{} Context", letters.as_str())
}

/// A command about this context, such as `handoff role show analyst --feature f`.
pub fn command(verb: &str, context: &RoleContext) -> String {
    let mut flags = Vec::new();
    if let Some(scope) = &context.scope {
        flags.push(shell_flag("--scope", scope));
    }
    flags.push(shell_flag("--feature", &context.feature));
    flags.push(shell_flag("--task-dir", &context.task_dir));

    let role = shell_word(&context.role);
    format!("handoff role {verb} {role} {}", flags.join(" "))
}

/// The text of the context's file.
pub fn file(templates: &Templates, context: &RoleContext) -> Result<String> {
    let variables = Variables::new(context, context.questions.clone());
    let text = templates.render(Template::ROLE_CONTEXT, &variables)?;
    Ok(stamp::seal(text, context.hash.unwrap_or_default()))
}

/// The prompt, in which each question has the id by which it can be answered.
pub fn prompt(templates: &Templates, context: &RoleContext) -> Result<String> {
    let questions = context
        .items
        .iter()
        .map(|item| format!("{} [{}]", item.text, item.id))
        .collect();

    templates.render_printable(Template::ROLE_PROMPT, &Variables::new(context, questions))
}
