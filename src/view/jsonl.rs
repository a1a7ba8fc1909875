//! `.plan_progress.jsonl`: a line per handoff, in the shape that older tools read.

use serde::Serialize;
use serde::de::IgnoredAny;

use crate::error::Result;
use crate::event::Hash;
use crate::model::handoff::{Handoff, RecordedHandoff, SearchHints, Section};
use crate::prompt::brief;
use crate::template::{Template, Templates};
use crate::text::json;

#[derive(Serialize)]
struct Line<'a> {
    session_id: &'a str,
    timestamp: &'a str,
    task: &'a str,
    status: &'a str,
    accomplished: &'a [String],
    in_progress: &'a [String],
    next_steps: &'a [String],
    search_hints: &'a SearchHints,
    open_questions: &'a [String],
    artifacts: &'a [String],
    notes: &'a str,
    resume_prompt: String,
    feature: &'a str,
    hash: Hash,
    decisions: &'a [String],
    constraints: &'a [String],
    failed_approaches: &'a [String],
    blockers: &'a [String],
    verification: &'a [String],
    sections: &'a [Section],
}

#[derive(Serialize)]
struct Record {
    #[serde(flatten)]
    handoff: Handoff,
    line: String,
}

/// Each line depends on its own event alone, so appending gives what a full render would.
pub fn render(templates: &Templates, handoffs: &[RecordedHandoff]) -> Result<String> {
    #[derive(Serialize)]
    struct Variables {
        records: Vec<Record>,
    }
    let records = handoffs.iter().map(|recorded| {
        let handoff = Handoff::as_written(recorded);
        let line = match original_line(recorded) {
            Some(line) => line.to_owned(),
            None => line(&handoff, brief::timeless(templates, &handoff)?),
        };
        Ok(Record { handoff, line })
    });
    templates.render(
        Template::PLAN_PROGRESS_JSONL,
        &Variables {
            records: records.collect::<Result<_>>()?,
        },
    )
}

/// A line that another tool wrote goes back exactly as it came.
fn original_line(recorded: &RecordedHandoff) -> Option<&str> {
    let source = recorded
        .body
        .source
        .as_ref()
        .filter(|source| source.path.ends_with(".jsonl") || recorded.body.jsonl)?;
    let text = source.text.as_str();
    let is_one_object = text.starts_with('{')
        && !text.contains(['\n', '\r'])
        && serde_json::from_str::<IgnoredAny>(text).is_ok();
    (recorded.body.imported.is_some() && is_one_object).then_some(text)
}

fn line(handoff: &Handoff, resume_prompt: String) -> String {
    json::to_line(&Line {
        session_id: &handoff.session_id,
        timestamp: &handoff.timestamp,
        task: &handoff.task,
        status: &handoff.status,
        accomplished: &handoff.accomplished,
        in_progress: &handoff.in_progress,
        next_steps: &handoff.next_steps,
        search_hints: &handoff.search_hints,
        open_questions: &handoff.open_questions,
        artifacts: &handoff.artifacts,
        notes: &handoff.notes,
        resume_prompt,
        feature: &handoff.feature,
        hash: handoff.hash,
        decisions: &handoff.decisions,
        constraints: &handoff.constraints,
        failed_approaches: &handoff.failed_approaches,
        blockers: &handoff.blockers,
        verification: &handoff.verification,
        sections: &handoff.sections,
    })
}
