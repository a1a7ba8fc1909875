//! `plan-progress.md`: the latest handoff as Markdown. People edit it, and other tools write it.

use serde::Serialize;

use super::named;
use crate::document::placeholders::{NO_HINTS, NONE, UNTITLED};
use crate::document::{self, Document, Meanings, stamp};
use crate::error::Result;
use crate::event::{Hash, Order};
use crate::model::handoff::{
    self, Decided, Field, Handoff, HandoffWritten, Naming, NewHandoff, RecordedHandoff, Section,
};
use crate::model::items::{self, Answer};
use crate::model::undo::{self, ActionUndone};
use crate::model::views::{self, Wanted};
use crate::model::{Author, Draft};
use crate::operation::Context;
use crate::project::Project;
use crate::projection::stamped;
use crate::projection::view::{
    Change, Edits, Form, FoundFile, ItemsOf, Projection, ReadBack, WholeFile, existing_file,
};
use crate::projection::views::jsonl;
use crate::query::documents::{
    decide_import, modified, read_handoff, task_in_place_of_none, text_key,
};
use crate::query::handoff::{current_handoff, load_handoff};
use crate::query::hints::HintHashes;
use crate::template::Template;
use crate::text::{escape, is_blank};

const ANSWERS: &str = "Answers";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlanProgress {
    /// The path that a write named; `None` for the configured one.
    pub named: Option<String>,
}

impl PlanProgress {
    pub const CONFIGURED: Self = Self { named: None };

    /// The configured view, and the one at `named` if there is such a path.
    fn configured_and(named: Option<String>) -> Vec<Self> {
        let mut views = vec![Self::CONFIGURED];
        if named.is_some() {
            views.push(Self { named });
        }
        views
    }

    /// Whether a named path holds a file that has nothing to do with handoffs.
    pub fn is_foreign(&self, cx: &Context) -> bool {
        let is_handoff = |text: &str| {
            let Ok(Document { handoff, .. }) = document::read_handoff("", text, cx.meanings) else {
                return false;
            };
            handoff.status.is_some()
                || handoff.lists.contains_key(&Field::Accomplished)
                || handoff.lists.contains_key(&Field::NextSteps)
        };
        self.named
            .as_ref()
            .is_some_and(|path| named::is_foreign(cx.project, path, is_handoff))
    }

    fn shown_handoff(&self, cx: &Context) -> Option<Order> {
        match &self.named {
            Some(path) => views::latest_at(cx.state, Wanted::Markdown, path),
            None => handoff::for_view(cx.state, &cx.branch),
        }
    }

    fn shows_feature(&self, cx: &Context, feature: &str) -> bool {
        let shown = self.shown_handoff(cx);
        let entry = shown.and_then(|rank| cx.snapshot.entry(rank.hash));
        entry.is_some_and(|entry| &*entry.feature == feature)
    }
}

impl Projection for PlanProgress {
    fn all(cx: &Context) -> Result<Vec<Self>> {
        let mut all = vec![Self::CONFIGURED];
        for path in views::named_paths(cx.state, Wanted::Markdown) {
            all.push(Self { named: Some(path) });
        }
        Ok(all)
    }

    fn affected_by(cx: &Context, change: &Change) -> Result<Vec<Self>> {
        if let Some(handoff) = change.body::<HandoffWritten>() {
            return Ok(Self::configured_and(handoff.md_path.clone()));
        }
        if let Some(undone) = change.body::<ActionUndone>()
            && let Some(withdrawn) = undone.withdraws
        {
            let withdrawn = load_handoff(cx.snapshot, withdrawn)?;
            return Ok(Self::configured_and(withdrawn.body.md_path));
        }

        let Some(feature) = change.feature() else {
            return Ok(Vec::new());
        };
        let Some(ItemsOf::Feature) = change.changes_items_of(cx.state) else {
            return Ok(Vec::new());
        };

        let current = current_handoff(cx.snapshot, feature)?;
        let mut affected = Self::configured_and(current.and_then(|current| current.body.md_path));
        affected.retain(|view| view.shows_feature(cx, feature) && !view.is_foreign(cx));
        Ok(affected)
    }

    fn is_wanted(&self, cx: &Context) -> bool {
        if self.named.is_some() {
            return !self.is_foreign(cx);
        }

        views::is_requested(cx.state, Wanted::Markdown)
            || existing_file(cx.project, &self.path(cx.project)).is_some()
    }

    fn path(&self, project: &Project) -> String {
        let configured = &project.config.views.plan_progress;
        self.named.as_ref().unwrap_or(configured).clone()
    }

    fn form(&self) -> Form<'_> {
        Form::Whole(self)
    }
}

impl WholeFile for PlanProgress {
    fn render(&self, cx: &Context) -> Result<Option<String>> {
        let Some(rank) = self.shown_handoff(cx) else {
            return Ok(None);
        };
        let recorded = load_handoff(cx.snapshot, rank.hash)?;
        let handoff = Handoff::as_it_stands(cx.state, &recorded, Handoff::STANDING_SHOWN);

        let answers: Vec<_> = handoff.answers.iter().map(Answer::in_a_line).collect();
        let variables = Variables {
            handoff: &handoff,
            stamp: stamp::blank(handoff.hash),
            parts: parts_of(&handoff, &answers, cx.meanings),
        };
        let text = cx.templates.render(Template::PLAN_PROGRESS, &variables)?;
        Ok(Some(stamp::seal(text, handoff.hash)))
    }

    fn is_withdrawn(&self, cx: &Context, text: &str) -> bool {
        stamp::read(text)
            .is_some_and(|stamp| stamp.unedited && undo::undone_by(cx.state, stamp.event).is_some())
    }

    fn read_back(&self, cx: &Context, found: &FoundFile) -> Result<ReadBack> {
        Ok(stamped::read_back(cx, found, |source| {
            let has_stamp = stamp::read(&source.text).is_some();
            let key = text_key(&source.text);
            let document = read_handoff(cx.meanings, source)?;

            let edits = if has_stamp && document.view_of.is_some() {
                self.edits_of_foreign_view(cx, document, found)?
            } else {
                self.edits_made_by_hand(cx, document, found, key)?
            };
            Ok(ReadBack::Edited(edits))
        }))
    }
}

#[derive(Serialize)]
struct Variables<'a> {
    #[serde(flatten)]
    handoff: &'a Handoff,
    stamp: String,
    parts: Vec<Part<'a>>,
}

/// One heading and what stands under it. These names are those that templates use.
#[derive(Serialize)]
struct Part<'a> {
    marks: &'static str,
    title: String,
    style: &'static str,
    items: &'a [String],
    placeholder: &'static str,
    /// Whether the title would be read back as one of ours, and must be marked as not being so.
    literal: bool,
    /// Whether earlier items are left out.
    more: bool,
}

impl<'a> Part<'a> {
    fn list(title: impl Into<String>, items: &'a [String]) -> Self {
        Self {
            marks: "##",
            title: title.into(),
            style: "list",
            items,
            placeholder: if items.is_empty() { NONE } else { "" },
            literal: false,
            more: false,
        }
    }

    fn prose(title: &str, text: &'a String) -> Self {
        let items = if text.is_empty() {
            &[]
        } else {
            std::slice::from_ref(text)
        };
        Self {
            style: "prose",
            ..Self::list(title, items)
        }
    }

    fn field(handoff: &'a Handoff, field: Field) -> Self {
        Self {
            more: handoff.earlier_left_out.contains(&field),
            ..Self::list(title_case(field.title()), handoff.list(field))
        }
    }

    fn section(section: &'a Section, meanings: &Meanings) -> Self {
        let Section { heading, text } = section;
        if heading.is_empty() {
            return Self {
                placeholder: "",
                ..Self::prose(UNTITLED, text)
            };
        }

        let meaning = meanings.of_heading(&escape::line(heading));
        Self {
            literal: heading == UNTITLED || meaning.is_some_and(|meaning| meaning.is_part()),
            placeholder: "",
            ..Self::prose(heading, text)
        }
    }
}

fn parts_of<'a>(handoff: &'a Handoff, answers: &'a [String], meanings: &Meanings) -> Vec<Part<'a>> {
    let part = |field| Part::field(handoff, field);
    let hints = hint_parts(handoff);

    // Old readers need these seven, each with a body, and take the first heading of each name.
    let mut parts = vec![
        part(Field::Accomplished),
        part(Field::InProgress),
        part(Field::NextSteps),
        Part {
            placeholder: if hints.is_empty() { NO_HINTS } else { "" },
            ..Part::list("Search Hints", &[])
        },
    ];
    parts.extend(hints);
    parts.push(part(Field::OpenQuestions));
    parts.push(part(Field::Artifacts));
    parts.push(Part::prose("Notes", &handoff.notes));

    // Every other field follows, if it has anything to show.
    let mut others = Vec::new();
    for field in Field::ALL {
        let other = part(*field);
        let is_shown_above = parts.iter().any(|it| it.title == other.title);
        if !other.items.is_empty() && !is_shown_above {
            others.push(other);
        }
    }
    others.sort_by(|one, other| one.title.cmp(&other.title));
    parts.extend(others);

    if !answers.is_empty() {
        parts.push(Part::list(ANSWERS, answers));
    }
    for section in &handoff.sections {
        parts.push(Part::section(section, meanings));
    }
    parts
}

/// Old readers know the headings with each word in upper case, as in `Next Steps`.
fn title_case(title: &str) -> String {
    let mut cased = String::new();
    for letter in title.chars() {
        if cased.ends_with(' ') {
            cased.extend(letter.to_uppercase());
        } else {
            cased.push(letter);
        }
    }
    cased
}

fn hint_parts(handoff: &Handoff) -> Vec<Part<'_>> {
    let hints = [
        (Field::KeyFiles, "list"),
        (Field::KeyDirs, "list"),
        (Field::GrepPatterns, "code"),
        (Field::Symbols, "list"),
    ];

    let parts = hints.into_iter().map(|(field, style)| Part {
        marks: "###",
        style,
        ..Part::field(handoff, field)
    });
    parts.filter(|part| !part.items.is_empty()).collect()
}

/// Reading the file back.
impl PlanProgress {
    /// An unedited view of an event that we lack, such as a teammate's committed one. It is
    /// recorded in that event's place, until the event itself arrives.
    fn edits_of_foreign_view(
        &self,
        cx: &Context,
        document: Document,
        found: &FoundFile,
    ) -> Result<Edits> {
        let Some(mut decided) = decide_import(cx, document, modified(&found.path))? else {
            return Ok(Edits::default());
        };
        decided.body.md_path.clone_from(&self.named);

        let name = found.name.clone();
        let note = move |hash: Hash| {
            let hash = hash.short();
            format!("{name} shows a handoff that the ledger lacked, which is now event {hash}")
        };
        Ok(Edits {
            drafts: vec![Draft::new(Some(&decided.feature), &decided.body)],
            note: Some(Box::new(note)),
            ..Edits::default()
        })
    }

    /// A file that someone edited, or wrote from scratch. `key` identifies its text.
    fn edits_made_by_hand(
        &self,
        cx: &Context,
        document: Document,
        found: &FoundFile,
        key: Hash,
    ) -> Result<Edits> {
        let Some(Decided {
            feature, mut body, ..
        }) = decide_edit(cx, &document)?
        else {
            return Ok(Edits::default());
        };
        body.files = HintHashes::default().of(cx.project, &body);
        body.md_path.clone_from(&self.named);
        body.edit_key = Some(key);
        body.jsonl = jsonl::is_kept(cx.project);

        let draft = Draft {
            author: Author::Editor {
                session: document.session,
            },
            ..Draft::new(Some(&feature), &body)
        };
        for warning in document.warnings {
            cx.warn(warning);
        }

        let name = found.name.clone();
        let note = move |hash: Hash| {
            let hash = hash.short();
            format!("{name} was written by hand, and is now event {hash} of feature `{feature}`")
        };
        Ok(Edits {
            drafts: vec![draft],
            note: Some(Box::new(note)),
            ..Edits::default()
        })
    }
}

/// The handoff that an edited file holds; `None` if it says just what the current one does.
fn decide_edit(cx: &Context, document: &Document) -> Result<Option<Decided>> {
    let mut new = document.handoff.clone();
    if new.task.as_deref().is_none_or(is_blank) {
        new.task = Some(missing_task(cx, document)?);
    }

    let naming = Naming {
        session: document.session.as_deref().or(cx.session()),
        ..cx.naming()
    };
    let feature = handoff::name_imported_feature(cx.state, &new, naming);
    let previous = current_handoff(cx.snapshot, &feature)?;
    if let Some(previous) = &previous {
        drop_what_we_added(cx, &mut new, previous);
    }

    // A view from before `forget` still lists what was ended.
    for (field, _) in Field::standing() {
        let texts = new.lists.entry(field).or_default();
        texts.retain(|text| !items::was_forgotten(cx.state, &feature, text));
    }

    let mut decided = handoff::decide(cx.state, feature, &new, None)?;
    if let Some(previous) = &previous {
        if previous.is_twin_of(&decided.body, document.time) {
            return Ok(None);
        }
        // A line that the editor left as it was keeps its age, as one that is carried over does.
        handoff::mark_carried(&mut decided.body, &[previous], &HandoffWritten::default());
    }
    Ok(Some(decided))
}

/// The task of the feature that the file names, else the file's first words.
fn missing_task(cx: &Context, document: &Document) -> Result<String> {
    if let Some(feature) = &document.handoff.source_feature
        && let Some(current) = current_handoff(cx.snapshot, feature)?
    {
        return Ok(current.body.task);
    }
    Ok(task_in_place_of_none(&document.handoff))
}

/// The view also shows answers, and decisions with their reasons, which the editor did not write.
fn drop_what_we_added(cx: &Context, new: &mut NewHandoff, previous: &RecordedHandoff) {
    let shown = Handoff::as_it_stands(cx.state, previous, usize::MAX);

    let answers: Vec<_> = shown
        .answers
        .iter()
        .map(|answer| format!("- {}", answer.in_a_line()))
        .collect();
    new.sections.get_or_insert_default().retain_mut(|section| {
        if section.heading != ANSWERS {
            return true;
        }
        let mut lines: Vec<_> = section.text.lines().collect();
        lines.retain(|line| !answers.iter().any(|answer| answer == line));
        section.text = lines.join("\n");
        !is_blank(&section.text)
    });

    let with_reasons: Vec<_> = shown
        .items
        .iter()
        .filter(|item| item.rationale.is_some())
        .map(|item| item.with_reason())
        .collect();
    let decisions = new.lists.entry(Field::Decisions).or_default();
    decisions.retain(|decision| !with_reasons.contains(decision));
}
