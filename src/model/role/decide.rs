//! From what a role gives to the context that is stored.

use super::answers::{self, OpenQuestion};
use super::body::TypedAnswer;
use super::cells::{self, step_text_key};
use super::{ContextWritten, NewRoleContext, Role, RoleStatus};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::State;
use crate::model::items::{Answer, Item};

/// The context to store for a role's own write. `previous` is its current one.
pub fn decide(
    state: &State,
    feature: &str,
    role: &Role,
    new: &NewRoleContext,
    previous: Option<&ContextWritten>,
) -> Result<ContextWritten> {
    let mut body = decide_found(state, feature, role, new)?;
    check_status_fits_questions(new, &body)?;

    if let Some(previous) = previous {
        if new.findings.is_none() {
            body.findings.clone_from(&previous.findings);
        }
        if new.assumptions.is_none() {
            body.assumptions.clone_from(&previous.assumptions);
        }
        if new.sections.is_none() {
            body.sections.clone_from(&previous.sections);
        }
    }
    Ok(body)
}

/// A role has unanswered questions only if it waits for clarification, and waits only if it asks.
fn check_status_fits_questions(new: &NewRoleContext, body: &ContextWritten) -> Result<()> {
    let is_waiting = body.status == RoleStatus::ClarificationNeeded;
    if is_waiting && new.questions.is_empty() {
        return Err(Error::refused(
            "the status is clarification_needed, but there is no question",
            "give all the questions with --questions",
        ));
    }

    let is_answered = |question: &String| {
        let mut answers = body.answers.iter();
        answers.any(|typed| typed.question.as_ref() == Some(question))
    };
    if !is_waiting && !body.questions.iter().all(is_answered) {
        let status = body.status.as_str();
        return Err(Error::refused(
            format!("there are questions, but the status is {status}"),
            "give --status clarification_needed, or record them as --assumptions",
        ));
    }
    Ok(())
}

/// The context to store for a document as it was found, whatever rule it strays from.
pub fn decide_found(
    state: &State,
    feature: &str,
    role: &Role,
    new: &NewRoleContext,
) -> Result<ContextWritten> {
    check_limits(feature, role, new)?;

    let asker = role.asker();
    let open = cells::open_questions(state, feature, &asker);
    let recorded = cells::answers(state, feature, &asker);

    let mut questions = new.questions.clone();
    let mut completed_steps = new.completed_steps.clone();
    if new.source.is_some() {
        // A view lists all the earlier steps, and may list a question that was answered since.
        completed_steps.retain(|step| state.get(&step_text_key(feature, &asker, step)).is_none());
        questions.retain(|text| {
            let is_open = open.iter().any(|item| item.text == *text);
            is_open || recorded.iter().all(|answer| answer.question != *text)
        });
    }

    let status = match new.status {
        Some(status) => status,
        None if new.questions.is_empty() => RoleStatus::InProgress,
        None => RoleStatus::ClarificationNeeded,
    };
    let task_dir = match &role.task_dir {
        Some(dir) => dir.clone(),
        None => cells::task_dir(state, feature),
    };

    Ok(ContextWritten {
        role: role.name.clone(),
        scope: role.scope.clone(),
        status,
        completed_steps,
        findings: new.findings.clone().unwrap_or_default(),
        assumptions: new.assumptions.clone().unwrap_or_default(),
        answers: new_answers(&new.answers, &questions, &open, &recorded),
        questions,
        sections: new.sections.clone().unwrap_or_default(),
        file: cells::file_for(state, feature, role, &task_dir),
        task_dir,
        source: new.source.clone(),
        ..ContextWritten::default()
    })
}

fn check_limits(feature: &str, role: &Role, new: &NewRoleContext) -> Result<()> {
    limits::check_name("feature", feature)?;
    limits::check_name("role", &role.name)?;
    if let Some(scope) = &role.scope {
        limits::check_name("scope", scope)?;
    }

    let texts = new
        .completed_steps
        .iter()
        .chain(new.findings.iter().flatten())
        .chain(new.assumptions.iter().flatten())
        .chain(&new.questions);
    limits::check_document_size("the context", texts.map(String::len).sum())
}

/// The `typed` lines that are not recorded yet, each with the question that it answers.
fn new_answers(
    typed: &[String],
    listed: &[String],
    open: &[Item],
    recorded: &[Answer],
) -> Vec<TypedAnswer> {
    // Whoever answers in the file may also take the question out of it.
    let taken_out = open
        .iter()
        .map(|item| &item.text)
        .filter(|text| !listed.contains(text));

    let mut questions = Vec::new();
    for (number, text) in (1..).zip(listed.iter().chain(taken_out)) {
        let item = open.iter().find(|item| item.text == *text);
        questions.push(OpenQuestion {
            number,
            id: item.map(|item| item.id.clone()),
            text: text.clone(),
        });
    }
    answers::pair(questions, answers::not_yet_recorded(typed, recorded))
}
