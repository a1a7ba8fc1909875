//! A role's context as its file, and as the prompt that the role starts with.

use serde::Serialize;

use crate::document::stamp;
use crate::error::Result;
use crate::model::items::Answer;
use crate::model::role::RoleContext;
use crate::template::{Template, Templates};
use crate::text::{printable, shell_flag, shell_word};

#[derive(Serialize)]
struct Variables<'a> {
    #[serde(flatten)]
    context: &'a RoleContext,
    title: String,
    parts: Vec<Part>,
    /// Each of `sections` with whether its heading would otherwise be read as one of ours.
    kept: Vec<(&'a str, &'a str, bool)>,
    write_command: String,
}

#[derive(Serialize)]
struct Part {
    title: &'static str,
    items: Vec<String>,
}

pub fn title(role: &str) -> String {
    let mut letters = role.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect::<String>()
        + " Context"
}

/// A command about this context, such as `handoff role show analyst --feature f`.
pub fn command(verb: &str, context: &RoleContext) -> String {
    let flags = [
        ("--scope", context.scope.as_ref()),
        ("--feature", Some(&context.feature)),
        ("--task-dir", Some(&context.task_dir)),
    ];
    let flags: String = flags
        .into_iter()
        .filter_map(|(flag, value)| Some(format!(" {}", shell_flag(flag, value?))))
        .collect();
    format!("handoff role {verb} {}{flags}", shell_word(&context.role))
}

fn variables(context: &RoleContext, questions: Vec<String>) -> Variables<'_> {
    let parts = [
        ("Completed Steps", context.completed_steps.clone()),
        ("Findings", context.findings.clone()),
        ("Assumptions", context.assumptions.clone()),
        ("Pending Questions", questions),
        (
            "User Answers",
            context.answers.iter().map(Answer::in_a_line).collect(),
        ),
    ];
    let kept = context.sections.iter().map(|section| {
        let is_ours = crate::document::is_role_heading(&section.heading);
        (
            if section.heading.is_empty() {
                crate::document::placeholders::UNTITLED
            } else {
                &section.heading
            },
            &*section.text,
            is_ours,
        )
    });
    Variables {
        title: title(&context.role),
        parts: parts
            .into_iter()
            .map(|(title, items)| Part { title, items })
            .collect(),
        kept: kept.collect(),
        write_command: command("write", context),
        context,
    }
}

pub fn file(templates: &Templates, context: &RoleContext) -> Result<String> {
    let text = templates.render(
        Template::ROLE_CONTEXT,
        &variables(context, context.questions.clone()),
    )?;
    Ok(stamp::seal(text, context.hash.unwrap_or_default()))
}

pub fn prompt(templates: &Templates, context: &RoleContext) -> Result<String> {
    let questions = context
        .items
        .iter()
        .map(|item| format!("{} [{}]", item.text, item.id))
        .collect();
    Ok(
        printable(&templates.render(Template::ROLE_PROMPT, &variables(context, questions))?)
            .into_owned(),
    )
}
