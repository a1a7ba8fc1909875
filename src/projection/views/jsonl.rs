//! `.plan_progress.jsonl`: a line per handoff, in the shape that older tools read and write.

use std::collections::BTreeSet;

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::named;
use crate::document;
use crate::error::{Error, Result};
use crate::event::{Hash, Order};
use crate::limits;
use crate::model::handoff::{self, Handoff, HandoffWritten, RecordedHandoff, SearchHints, Section};
use crate::model::views::{self, Wanted};
use crate::model::{Draft, Source};
use crate::operation::Context;
use crate::project::Project;
use crate::project::special_files::is_special;
use crate::projection::view::{
    Change, Form, FoundLine, GrowingFile, LineContent, Projection, Record, Records, existing_file,
};
use crate::prompt::brief;
use crate::query::documents::{decide_import, is_recorded, text_key};
use crate::query::handoff::{load_handoff, load_known};
use crate::template::Template;
use crate::text::{is_blank, json};

/// A line holds its handoff twice, the second time as a brief, and escaping adds to both.
const BYTES_PER_BYTE_OF_HANDOFF: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Jsonl {
    /// The path that a write named; `None` for the configured one.
    pub named: Option<String>,
}

/// Whether each new handoff gets a line in the configured file: as the config says, else if the
/// file exists.
pub fn is_kept(project: &Project) -> bool {
    let views = &project.config.views;
    if let Some(is_kept) = views.keep_jsonl {
        return is_kept;
    }

    // A FIFO counts, so that it is refused by name and not passed over in silence.
    existing_file(project, &views.jsonl).is_some() || is_special(&project.root.join(&views.jsonl))
}

impl Jsonl {
    pub const CONFIGURED: Self = Self { named: None };

    /// Whether a named path holds a file that has nothing to do with handoffs.
    pub fn is_foreign(&self, project: &Project) -> bool {
        let is_json = |text: &str| text.trim_start().starts_with('{');
        self.named
            .as_ref()
            .is_some_and(|path| named::is_foreign(project, path, is_json))
    }
}

fn is_turned_off(project: &Project) -> bool {
    project.config.views.keep_jsonl == Some(false)
}

impl Projection for Jsonl {
    fn all(cx: &Context) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        let has_handoffs = !handoff::listed_after(cx.state, None, None, 1).is_empty();
        if has_handoffs && !is_turned_off(cx.project) {
            all.push(Self::CONFIGURED);
        }

        for path in views::named_paths(cx.state, Wanted::Jsonl) {
            all.push(Self { named: Some(path) });
        }
        Ok(all)
    }

    fn affected_by(cx: &Context, change: &Change) -> Result<Vec<Self>> {
        let mut affected = Vec::new();
        let Some(handoff) = change.body::<HandoffWritten>() else {
            return Ok(affected);
        };

        if handoff.jsonl || (handoff.imported.is_some() && !is_turned_off(cx.project)) {
            affected.push(Self::CONFIGURED);
        }
        if handoff.jsonl_path.is_some() {
            let named = handoff.jsonl_path.clone();
            affected.push(Self { named });
        }
        Ok(affected)
    }

    fn is_wanted(&self, cx: &Context) -> bool {
        match self.named {
            Some(_) => !self.is_foreign(cx.project),
            None => views::is_requested(cx.state, Wanted::Jsonl) || is_kept(cx.project),
        }
    }

    fn path(&self, project: &Project) -> String {
        let configured = &project.config.views.jsonl;
        self.named.as_ref().unwrap_or(configured).clone()
    }

    fn form(&self) -> Form<'_> {
        Form::Growing(self)
    }
}

impl GrowingFile for Jsonl {
    fn templates(&self) -> &'static [Template] {
        &[Template::PLAN_PROGRESS_JSONL, Template::BRIEF]
    }

    /// Each line depends on its own event alone, so appending gives what a full render would.
    fn render(&self, cx: &Context, after: Option<Order>, limit: usize) -> Result<Records> {
        let ranks = handoff::listed_after(cx.state, self.named.as_deref(), after, limit);

        let mut records = Vec::new();
        for rank in &ranks {
            let recorded = load_handoff(cx.snapshot, rank.hash)?;
            let handoff = Handoff::as_written(&recorded);
            let line = match original_line(&recorded) {
                Some(line) => line.to_owned(),
                None => line_of(&handoff, brief::timeless(&cx.templates, &handoff)?),
            };
            records.push(RecordVariables { handoff, line });
        }

        let variables = Variables { records };
        Ok(Records {
            text: cx
                .templates
                .render(Template::PLAN_PROGRESS_JSONL, &variables)?,
            count: ranks.len(),
            last: ranks.last().copied(),
        })
    }

    fn read_line(&self, cx: &Context, line: &FoundLine) -> Result<LineContent> {
        let text = line.text.trim();
        limits::check_document_size("the line", text.len() / BYTES_PER_BYTE_OF_HANDOFF)?;

        let mut document = document::read_json(text, cx.meanings)?;
        if document.handoff.task.as_deref().is_none_or(is_blank) {
            let cause = "it has no `task` or `summary`";
            return Err(Error::refused(cause, "give each handoff a task"));
        }

        document.handoff.feature = line.feature.map(str::to_owned);
        document.handoff.source = Some(Source {
            path: line.source.to_owned(),
            text: text.to_owned(),
        });

        let mut record = Record {
            draft: None,
            likeness: None,
        };
        if let Some(mut decided) = decide_import(cx, document, line.undated)? {
            // A handoff that was found in a view stays in that view.
            if line.is_in_the_view {
                decided.body.jsonl = self.named.is_none();
                decided.body.jsonl_path.clone_from(&self.named);
            }
            record.draft = Some(Draft::new(Some(&decided.feature), &decided.body));
        }
        Ok(LineContent::Record(record))
    }

    fn accounts_for(&self, cx: &Context, line: &str) -> bool {
        event_of(line).is_some_and(|hash| cx.snapshot.is_redacted(hash))
            || is_recorded(cx.snapshot, text_key(line))
            || is_ours_in_other_words(cx, line) == Some(true)
    }
}

/// Whether the line is what we render, but for how another release words the frame of its brief.
fn is_ours_in_other_words(cx: &Context, line: &str) -> Option<bool> {
    let recorded = load_known(cx.snapshot, &[event_of(line)?]).ok()?.pop()?;
    let handoff = Handoff::as_written(&recorded);

    let members: Value = serde_json::from_str(line).ok()?;
    let theirs = members["resume_prompt"].as_str()?;
    let ours = brief::timeless(&cx.templates, &handoff).ok()?;

    let has_same_members = line_of(&handoff, theirs.to_owned()) == line.trim();
    Some(has_same_members && written_lines(theirs) == written_lines(&ours))
}

/// The lines of a brief that its handoff's writer wrote.
fn written_lines(brief: &str) -> BTreeSet<String> {
    let plain = document::as_plain_handoff(brief);
    let lines = plain.lines().filter(|line| !line.is_empty());
    lines.map(str::to_owned).collect()
}

/// The event that one of our own lines names.
fn event_of(line: &str) -> Option<Hash> {
    let (_, after_key) = line.rsplit_once("\"hash\":\"")?;
    let (digits, _) = after_key.split_once('"')?;
    Hash::from_hex(digits)
}

#[derive(Serialize)]
struct Variables {
    records: Vec<RecordVariables>,
}

#[derive(Serialize)]
struct RecordVariables {
    #[serde(flatten)]
    handoff: Handoff,
    line: String,
}

/// A line that another tool wrote goes back exactly as it came.
fn original_line(recorded: &RecordedHandoff) -> Option<&str> {
    let body = &recorded.body;
    let Source { path, text } = body.source.as_ref()?;
    if body.imported.is_none() || !(path.ends_with(".jsonl") || body.jsonl) {
        return None;
    }

    let is_one_object = text.starts_with('{')
        && !text.contains(['\n', '\r'])
        && serde_json::from_str::<IgnoredAny>(text).is_ok();
    is_one_object.then_some(text)
}

/// The keys that older tools read come first, in their order.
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

fn line_of(handoff: &Handoff, resume_prompt: String) -> String {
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
