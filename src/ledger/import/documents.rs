//! Deciding what a file of one record is, and which event it becomes.

use std::path::Path;

use super::input::FoundDocument;
use super::request::ImportKind;
use crate::document::{self, stamp};
use crate::error::{Error, Result};
use crate::event::{Hash, Timestamp};
use crate::limits;
use crate::model::{Draft, Origin, Source, index, journal, role};
use crate::operation::Context;
use crate::projection::is_our_output;
use crate::projection::views::role::{Written, role_named_by};
use crate::projection::views::{IndexFile, JournalFile, RoleFile};
use crate::query::documents::{decide_import, event_shown_by, is_recorded, read_handoff};
use crate::query::handoff::current_handoff;
use crate::query::notes;

/// What a file is read as.
pub enum Reading {
    Handoff,
    ContextIndex,
    Journal,
    RoleContext(RoleFile),
}

impl Reading {
    /// `feature` is the one that the user has put the file in.
    pub fn of(cx: &Context, found: &FoundDocument, feature: Option<&str>) -> Result<Self> {
        if let Some(file) = role_file(cx, found, feature)? {
            return Ok(Self::RoleContext(file));
        }

        let text = document::tidied(&found.text);
        if document::is_index(&text) {
            Ok(Self::ContextIndex)
        } else if document::is_journal(&text) {
            Ok(Self::Journal)
        } else {
            Ok(Self::Handoff)
        }
    }

    pub fn kind(&self) -> ImportKind {
        match self {
            Self::Handoff => ImportKind::Handoff,
            Self::ContextIndex => ImportKind::ContextIndex,
            Self::Journal => ImportKind::Journal,
            Self::RoleContext(_) => ImportKind::RoleContext,
        }
    }

    /// The event for the file; `None` if the ledger has what it says.
    pub fn decide(
        &self,
        cx: &Context,
        found: &FoundDocument,
        feature: Option<&str>,
    ) -> Result<Option<Draft>> {
        let new_key = key_of_reverted_note(cx, found);
        let key = new_key.unwrap_or(found.key);
        if is_recorded(cx.snapshot, key) || event_shown_by(cx.snapshot, &found.text).is_some() {
            return Ok(None);
        }

        match self {
            Self::Handoff => decide_handoff(cx, found, feature, new_key),
            Self::ContextIndex => decide_index(cx, found),
            Self::Journal => decide_journal(cx, found),
            Self::RoleContext(file) => {
                let draft =
                    file.decide_found(cx, source_of(found), &found.path, Written::Earlier)?;
                Ok(Some(draft))
            }
        }
    }
}

fn key_of_reverted_note(cx: &Context, found: &FoundDocument) -> Option<Hash> {
    if !found.in_project {
        return None;
    }
    notes::key_of_reverted_note(cx, &found.name, &found.text)
}

/// The view that the file stands for, if it is a role's context.
fn role_file(
    cx: &Context,
    found: &FoundDocument,
    feature: Option<&str>,
) -> Result<Option<RoleFile>> {
    let file_name = found.path.file_name().and_then(|name| name.to_str());
    let Some(mut role) = file_name.and_then(role_named_by) else {
        return Ok(None);
    };
    let context_dir = found.path.parent().filter(|dir| dir.ends_with(".context"));
    let task_dir = context_dir.and_then(Path::parent);
    // Outside a task's folder, a name such as `project-context.md` is not evidence enough.
    if task_dir.is_none() && !found.text.to_lowercase().contains("completed steps") {
        return Ok(None);
    }

    let feature_of_the_folder = task_dir.and_then(folder_name);
    let Some(feature) = feature.map(str::to_owned).or(feature_of_the_folder) else {
        let cause = format!("{} is a role's context, but in no task folder", found.name);
        return Err(Error::usage(cause, "give --feature"));
    };
    let marks = role::all(cx.state, None);
    if let Some(known) = marks.into_iter().find(|mark| mark.path() == found.name) {
        return Ok(Some(known.into()));
    }

    let project = cx.project;
    role.task_dir = task_dir.and_then(|dir| project.relative(&project.root, dir.to_str()?));
    Ok(Some(RoleFile::for_role(cx.state, &feature, &role)))
}

fn folder_name(dir: &Path) -> Option<String> {
    let real = dunce::canonicalize(dir).ok()?;
    Some(real.file_name()?.to_str()?.to_owned())
}

fn decide_handoff(
    cx: &Context,
    found: &FoundDocument,
    feature: Option<&str>,
    new_key: Option<Hash>,
) -> Result<Option<Draft>> {
    let mut document = read_handoff(cx.meanings, source_of(found))?;
    for warning in document.warnings.drain(..) {
        cx.warn(warning);
    }

    // An edited view still shows the time of the handoff that it was rendered from.
    if stamp::read(&found.text).is_some_and(|stamp| !stamp.unedited) {
        document.time = None;
    }
    document.handoff.feature = feature.map(str::to_owned);
    document.key = new_key;

    let mut earlier = None;
    if document.is_note && found.in_project {
        earlier = notes::earlier_import(cx, &found.name);
    }
    let earlier = earlier.as_ref();

    if document.is_note {
        let source = source_of(found);
        let origin = notes::date(
            cx,
            &mut document,
            &source,
            earlier,
            found.in_project,
            found.undated,
        );
        document.note_origin = Some(origin);
    }
    if let Some(earlier) = earlier
        && feature.is_none()
        && document.handoff.source_feature.is_none()
    {
        document.handoff.feature = notes::feature_it_continues(cx, earlier, &document.handoff);
    }

    let Some(mut decided) = decide_import(cx, document, found.undated)? else {
        return Ok(None);
    };
    let time = decided.body.imported.as_ref().map(|origin| origin.time);
    let current = current_handoff(cx.snapshot, &decided.feature)?;
    if let Some(current) = &current
        && current.is_twin_of(&decided.body, time)
    {
        return Ok(None);
    }

    if decided.body.note().is_some() {
        notes::hash_named_files(cx, earlier, &mut decided.body);
    }
    if let Some(earlier) = earlier {
        notes::end_what_was_taken_out(cx, earlier, &decided.feature, &mut decided.body);
        if let Some(current) = &current {
            notes::keep_later_work(cx, earlier, current, &mut decided.body);
        }
    }
    Ok(Some(Draft::new(Some(&decided.feature), &decided.body)))
}

fn decide_index(cx: &Context, found: &FoundDocument) -> Result<Option<Draft>> {
    let read = document::read_index(&document::tidied(&found.text), found.undated);
    let (feature, time, mut body) = read.map_err(|error| error.within(&found.name))?;
    limits::check_name("feature", &feature)?;

    let view = IndexFile::of(cx.state, &feature);
    if is_our_output(cx, &view, &found.path, &found.text)? {
        return Ok(None);
    }

    body.file = index::file_for(cx.state, &feature);
    body.imported = Some(origin_of(found, time));
    body.source = Some(source_of(found));
    Ok(Some(Draft::new(Some(&feature), &body)))
}

fn decide_journal(cx: &Context, found: &FoundDocument) -> Result<Option<Draft>> {
    let (feature, created, mut body) = document::read_journal(&document::tidied(&found.text));
    limits::check_name("feature", &feature)?;
    limits::check_not_blank("session id", &body.id)?;

    body.folder = journal::folder_for(cx.state, &body.id);
    let view = JournalFile {
        id: body.id.clone(),
        folder: body.folder.clone(),
    };
    if is_our_output(cx, &view, &found.path, &found.text)? {
        return Ok(None);
    }

    body.imported = Some(origin_of(found, created.unwrap_or(found.undated)));
    body.source = Some(source_of(found));
    Ok(Some(Draft::new(Some(&feature), &body)))
}

fn origin_of(found: &FoundDocument, time: Timestamp) -> Origin {
    Origin {
        key: found.key,
        time,
        ..Origin::default()
    }
}

fn source_of(found: &FoundDocument) -> Source {
    Source {
        path: found.name.clone(),
        text: found.text.clone(),
    }
}
