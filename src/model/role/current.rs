//! A role's context as readers get it: its latest event, joined with what stands for the role.

use super::cells::{answers, open_questions, steps_key};
use super::{ContextWritten, RoleContext, RoleMark};
use crate::event::Event;
use crate::model::State;

/// The role's latest context, with all its steps and what has been answered since.
pub fn as_it_stands(
    state: &State,
    mark: &RoleMark,
    event: &Event,
    body: ContextWritten,
) -> RoleContext {
    let feature = &mark.feature;
    let asker = mark.asker();
    let items = open_questions(state, feature, &asker);

    RoleContext {
        feature: feature.clone(),
        role: mark.role.clone(),
        scope: mark.scope.clone(),
        exists: true,
        status: Some(body.status),
        completed_steps: state.all(&steps_key(feature, &asker)),
        findings: body.findings,
        assumptions: body.assumptions,
        questions: items.iter().map(|item| item.text.clone()).collect(),
        answers: answers(state, feature, &asker),
        sections: body.sections,
        items,
        task_dir: mark.task_dir.clone(),
        path: mark.path(),
        hash: Some(mark.hash),
        timestamp: Some(mark.time),
        actor: Some(event.header().actor.clone()),
    }
}
