//! From what a role gives to the context that is stored.

use super::cells::step_text_key;
use super::{ContextWritten, NewRoleContext, Role, RoleStatus, answers};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::State;
use crate::model::items::{self, ItemKind};

/// The context to store for a role's own write. `previous` is its current one.
pub fn decide(
    state: &State,
    feature: &str,
    role: &Role,
    new: &NewRoleContext,
    previous: Option<&ContextWritten>,
) -> Result<ContextWritten> {
    let mut body = decide_found(state, feature, role, new)?;
    let answered = |question: &String| {
        body.answers
            .iter()
            .any(|typed| typed.question.as_ref() == Some(question))
    };
    if body.status == RoleStatus::ClarificationNeeded && new.questions.is_empty() {
        return Err(Error::refused(
            "the status is clarification_needed, but there is no question",
            "give all the questions with --questions",
        ));
    }
    if body.status != RoleStatus::ClarificationNeeded && !body.questions.iter().all(answered) {
        let cause = format!(
            "there are questions, but the status is {}",
            body.status.as_str()
        );
        return Err(Error::refused(
            cause,
            "give --status clarification_needed, or record them as --assumptions",
        ));
    }
    if let Some(previous) = previous {
        body.findings
            .clone_from(new.findings.as_ref().unwrap_or(&previous.findings));
        body.assumptions
            .clone_from(new.assumptions.as_ref().unwrap_or(&previous.assumptions));
        body.sections
            .clone_from(new.sections.as_ref().unwrap_or(&previous.sections));
    }
    Ok(body)
}

/// The context to store for a document as it was found, whatever rule it strays from.
pub fn decide_found(
    state: &State,
    feature: &str,
    role: &Role,
    new: &NewRoleContext,
) -> Result<ContextWritten> {
    limits::check_name("feature", feature)?;
    limits::check_name("role", &role.name)?;
    role.scope
        .as_deref()
        .map_or(Ok(()), |scope| limits::check_name("scope", scope))?;
    let lists = [
        Some(&new.completed_steps),
        new.findings.as_ref(),
        new.assumptions.as_ref(),
        Some(&new.questions),
    ];
    limits::check_document_size(
        "the context",
        lists.into_iter().flatten().flatten().map(String::len).sum(),
    )?;

    let asker = role.asker();
    let (open, recorded) = (
        items::newest(state, ItemKind::Question, feature, &asker, usize::MAX),
        super::answers(state, feature, &asker),
    );
    let id_of = |text: &String| {
        open.iter()
            .find(|item| item.text == *text)
            .map(|item| item.id.clone())
    };
    let mut questions = new.questions.clone();
    // A file may still list a question that has been answered since it was rendered.
    questions.retain(|text| {
        new.source.is_none()
            || id_of(text).is_some()
            || recorded.iter().all(|answer| answer.question != *text)
    });
    // Whoever answers in the file may take the question out of it.
    let struck = open
        .iter()
        .map(|item| &item.text)
        .filter(|text| !questions.contains(text));
    let askable = questions
        .iter()
        .chain(struck)
        .map(|text| (id_of(text), text.clone()))
        .collect();
    let answers = answers::paired(askable, answers::not_yet_recorded(&new.answers, &recorded));

    let task_dir = role
        .task_dir
        .clone()
        .unwrap_or_else(|| super::task_dir(state, feature));
    let is_new = |step: &&String| {
        new.source.is_none() || state.get(&step_text_key(feature, &asker, step)).is_none()
    };
    Ok(ContextWritten {
        role: role.name.clone(),
        scope: role.scope.clone(),
        status: new.status.unwrap_or(if new.questions.is_empty() {
            RoleStatus::InProgress
        } else {
            RoleStatus::ClarificationNeeded
        }),
        completed_steps: new.completed_steps.iter().filter(is_new).cloned().collect(),
        findings: new.findings.clone().unwrap_or_default(),
        assumptions: new.assumptions.clone().unwrap_or_default(),
        questions,
        answers,
        sections: new.sections.clone().unwrap_or_default(),
        file: super::file_for(state, feature, role, &task_dir),
        task_dir,
        source: new.source.clone(),
        ..ContextWritten::default()
    })
}
