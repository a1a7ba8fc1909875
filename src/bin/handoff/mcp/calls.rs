//! Each tool, as calls of the library.

use std::ops::ControlFlow;
use std::path::Path;

use handoff_ledger::{
    Amendment, Closing, Error, ErrorKind, Field, IndexFiles, Ledger, LogFilter, NewHandoff,
    NewMemory, NewRoleContext, Recall, Result, Resume, Role, StageRequest, Timestamp,
};
use serde::Serialize;

use super::arguments::Arguments;

fn json(value: Result<impl Serialize>) -> Result<String> {
    value.map(|value| serde_json::to_string(&value).unwrap_or_default())
}

/// The result, which is an error if it says that the work may not go on.
fn judged(is_good: bool, value: &impl Serialize, hint: &str) -> Result<String> {
    json(Ok(value)).and_then(|text| {
        if is_good {
            Ok(text)
        } else {
            Err(Error::new(ErrorKind::Refused, text, hint))
        }
    })
}

pub fn resume(ledger: &Ledger, given: &Arguments) -> Result<String> {
    let (whole, max_bytes) = (
        given.flag("full") || given.flag("json"),
        given.number("max_bytes").unwrap_or(Ledger::BRIEF_BYTES),
    );
    let request = Resume::new()
        .check(!given.flag("no_check"))
        .bounded(!whole && max_bytes <= Ledger::BRIEF_BYTES);
    let resumed = ledger.resume(&given.feature().into_iter().fold(request, Resume::feature))?;
    if given.flag("json") {
        json(Ok(resumed))
    } else {
        ledger.brief(&resumed, (!whole).then_some(max_bytes))
    }
}

pub fn write(ledger: &Ledger, given: &Arguments) -> Result<String> {
    let mut new = NewHandoff::new()
        .update(given.flag("update"))
        .new_feature(given.flag("new"))
        .progress_row(given.flag("also_progress_log"));
    for (name, field) in [
        ("accomplished", Field::Accomplished),
        ("in_progress", Field::InProgress),
        ("next_steps", Field::NextSteps),
        ("key_files", Field::KeyFiles),
        ("key_dirs", Field::KeyDirs),
        ("grep", Field::GrepPatterns),
        ("symbols", Field::Symbols),
        ("open_questions", Field::OpenQuestions),
        ("artifacts", Field::Artifacts),
        ("decisions", Field::Decisions),
        ("constraints", Field::Constraints),
        ("failed_approaches", Field::FailedApproaches),
        ("blockers", Field::Blockers),
        ("verification", Field::Verification),
    ] {
        new = given
            .list(name)
            .into_iter()
            .fold(new, |new, items| new.list(field, items));
    }
    new = given.text("task").into_iter().fold(new, NewHandoff::task);
    new = given.text("notes").into_iter().fold(new, NewHandoff::notes);
    new = if given.flag("new") {
        given.text("feature")
    } else {
        given.feature()
    }
    .into_iter()
    .fold(new, NewHandoff::feature);
    json(
        ledger.write(
            &given
                .text("status")
                .map(|status| status.parse())
                .transpose()?
                .into_iter()
                .fold(new, NewHandoff::status),
        ),
    )
}

pub fn answer(ledger: &Ledger, given: &Arguments) -> Result<String> {
    let id = given.needed("id")?;
    json(if given.flag("forget") {
        ledger.forget(&id)
    } else {
        ledger.answer(&id, &given.needed("text")?)
    })
}

pub fn index(ledger: &Ledger, given: &Arguments) -> Result<String> {
    let feature = given.needed("feature")?;
    let files = IndexFiles::new()
        .context(given.list("context_files").unwrap_or_default())
        .reference(given.list("reference_files").unwrap_or_default());
    match &*given.needed("action")? {
        "create" => json(ledger.create_index(&feature, &files)),
        "add_files" => json(ledger.add_index_files(&feature, &files)),
        "add_output" => json(ledger.add_output(
            &feature,
            &given.needed("agent")?,
            &given.needed("path")?,
            &given.text("metadata").as_deref().unwrap_or("{}").parse()?,
        )),
        "remove" => json(ledger.remove_from_index(&feature, &given.needed("path")?)),
        "get_context" => json(ledger.context_for(&feature, &given.needed("agent")?)),
        _ => json(ledger.index(&feature)),
    }
}

pub fn role(ledger: &Ledger, given: &Arguments) -> Result<String> {
    let role = || {
        given.needed("role").map(|name| {
            let role = given
                .text("scope")
                .into_iter()
                .fold(Role::new(name), Role::scope);
            let role = given
                .text("task_dir")
                .into_iter()
                .fold(role, Role::task_dir);
            given.feature().into_iter().fold(role, Role::feature)
        })
    };
    match &*given.needed("action")? {
        "show" => ledger.role_prompt(&ledger.role_context(&role()?)?),
        "list" => json(ledger.role_contexts(
            given.text("feature").as_deref(),
            given.text("task_dir").as_deref(),
        )),
        _ => {
            let mut new = NewRoleContext::new().status(given.needed("status")?.parse()?);
            new = given
                .list("completed_steps")
                .into_iter()
                .fold(new, NewRoleContext::completed_steps);
            new = given
                .list("findings")
                .into_iter()
                .fold(new, NewRoleContext::findings);
            new = given
                .list("assumptions")
                .into_iter()
                .fold(new, NewRoleContext::assumptions);
            json(
                ledger.write_role_context(
                    &role()?,
                    &given
                        .list("questions")
                        .into_iter()
                        .fold(new, NewRoleContext::questions),
                ),
            )
        }
    }
}

pub fn stage(ledger: &Ledger, given: &Arguments) -> Result<String> {
    let action = given.needed("action")?;
    if action == "list" {
        return json(ledger.stages(given.feature().as_deref()));
    }
    // A commit would run the project's git hooks.
    let request = StageRequest::new(given.needed("stage")?).closing(Closing::new().commit(false));
    let request = given.feature().into_iter().fold(
        given
            .text("role")
            .into_iter()
            .fold(request, StageRequest::role),
        StageRequest::feature,
    );
    match &*action {
        "prompt" => ledger.stage_prompt(&request),
        "start" => json(ledger.start_stage(&request)),
        "finish" => ledger.finish_stage(&request).and_then(|outcome| {
            judged(
                outcome.is_passed(),
                &outcome,
                "the rejection is recorded; start next_stage",
            )
        }),
        "block" => json(ledger.block_stage(
            &request,
            &given.list("needs").unwrap_or_default(),
            given.text("reason").as_deref(),
        )),
        _ => json(ledger.cancel_stage(&request, given.text("reason").as_deref())),
    }
}

pub fn dispatch(ledger: &Ledger, given: &Arguments) -> Result<String> {
    let (id, files) = (given.needed("id"), given.list("files").unwrap_or_default());
    match &*given.needed("action")? {
        "new" => Ok(ledger
            .dispatch(
                given.feature().as_deref(),
                &ledger
                    .read_manifest(Path::new("manifest"), given.needed("manifest")?.as_bytes())?,
            )?
            .prompt),
        "claim" => json(ledger.claim_dispatch(&id?, None)),
        "return" => {
            let returned = ledger.return_dispatch(
                &id?,
                &files,
                &given.text("verification").unwrap_or_default(),
            )?;
            judged(
                returned.ok,
                &returned,
                "undo the changes in violations, then return again",
            )
        }
        "verify" => json(ledger.verify_dispatch(
            &id?,
            &given.needed("verdict")?,
            given.text("verification").as_deref(),
        )),
        "amend" => {
            let mut amendment = Amendment::default();
            amendment.must_read = files;
            json(
                ledger
                    .amend_dispatch(&id?, &amendment)
                    .map(|dispatch| dispatch.summary),
            )
        }
        "cancel" => json(ledger.cancel_dispatch(&id?, None)),
        "show" => json(ledger.dispatch_named(&id?)),
        _ => json(ledger.dispatches(given.text("feature").as_deref())),
    }
}

pub fn remember(ledger: &Ledger, given: &Arguments) -> Result<String> {
    let new = NewMemory::new(given.needed("text")?).tags(given.list("tags").unwrap_or_default());
    let new = given
        .text("kind")
        .map(|kind| kind.parse())
        .transpose()?
        .into_iter()
        .fold(new, NewMemory::kind);
    json(ledger.remember(&given.feature().into_iter().fold(new, NewMemory::feature)))
}

pub fn recall(ledger: &Ledger, given: &Arguments) -> Result<String> {
    json(
        ledger.recall(
            &given
                .number("limit")
                .into_iter()
                .fold(Recall::new(given.needed("query")?), Recall::limit),
        ),
    )
}

pub fn history(ledger: &Ledger, given: &Arguments) -> Result<String> {
    if let Some(hash) = given.text("hash") {
        return ledger.event(&hash).map(|event| event.line().to_owned());
    }
    let (mut filter, mut lines, limit) = (
        LogFilter::default(),
        Vec::new(),
        given.number("limit").unwrap_or(20).clamp(1, 500),
    );
    [
        filter.feature,
        filter.kind,
        filter.role,
        filter.text,
        filter.path,
    ] = ["feature", "type", "role", "grep", "path"].map(|name| given.text(name));
    filter.since = given
        .text("since")
        .map(|time| Timestamp::parse(&time))
        .transpose()?;
    ledger.log(&filter, |event| {
        lines.push(crate::event_line::event_line(&event));
        if lines.len() < limit {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;
    Ok(if lines.is_empty() {
        "No events match.".to_owned()
    } else {
        lines.join("\n")
    })
}
