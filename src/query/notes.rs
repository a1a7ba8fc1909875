//! What the project tells of a note that its own text does not: its age, its commit, the files that
//! it names, and whether it has been edited since its import.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::documents::{event_shown_by, is_recorded, read_handoff, text_key};
use super::handoff::load_handoff;
use crate::document::{Document, date_in, is_surely_a_path};
use crate::event::{Hash, Timestamp};
use crate::model::handoff::{
    Field, HandoffWritten, NewHandoff, RecordedHandoff, Status, latest_note_files,
};
use crate::model::{self, DatedBy, NoteOrigin, Source, feature, items};
use crate::operation::Context;
use crate::text::decode::read_optional_document;
use crate::text::hint::likeliest_path;

/// How many of the paths that a note names are looked up.
const MOST_PATHS: usize = 200;

/// Gives the document its time and its commit, and says where they are from. `file_time` stands in
/// if nothing else tells.
pub fn date(
    cx: &Context,
    document: &mut Document,
    source: &Source,
    earlier: Option<&RecordedHandoff>,
    in_project: bool,
    file_time: Timestamp,
) -> NoteOrigin {
    let file_name = source.path.rsplit('/').next().unwrap_or_default();
    let mut stated = document.time.or_else(|| date_in(file_name));

    let mut last_commit = None;
    if in_project {
        // Only a note that has gone back to an earlier text has a key. It is as new as that edit,
        // however old its commit is.
        if document.key.is_none() {
            last_commit = cx.project.last_commit_of(&source.path);
        }

        // If the text has changed since its last import and its date has not, that date is stale.
        if let (Some(time), Some(earlier)) = (stated, earlier)
            && time <= earlier.time()
        {
            stated = None;
        }
    }

    let (time, dated_by) = match (stated, &last_commit) {
        (Some(time), _) => (time, DatedBy::Text),
        (None, Some(commit)) => (commit.time, DatedBy::Commit),
        (None, None) => (file_time, DatedBy::File),
    };
    document.time = Some(time);

    // The commit that holds the note also holds the work that it tells of. Any commit that the note
    // names is older, and so gives way.
    if let Some(commit) = last_commit {
        document.commit = Some(commit.id);
    }
    NoteOrigin {
        dated_by,
        in_project,
        merged: false,
    }
}

/// The last import of this file in the project, if that was lately.
pub fn earlier_import(cx: &Context, path: &str) -> Option<RecordedHandoff> {
    let mut files = latest_note_files(cx.state).into_iter();
    let file = files.find(|file| file.path == path)?;
    load_handoff(cx.snapshot, file.event).ok()
}

/// The feature of the file's last import, if the note still has an item in common with that. Its
/// task has then been reworded, and the file has not been taken for other work.
pub fn feature_it_continues(
    cx: &Context,
    earlier: &RecordedHandoff,
    note: &NewHandoff,
) -> Option<String> {
    let work = [Field::NextSteps, Field::InProgress, Field::Accomplished];

    let known: HashSet<_> = work.iter().flat_map(|it| earlier.body.list(*it)).collect();
    let mut items = work.iter().filter_map(|it| note.lists.get(it)).flatten();
    let feature = earlier.event.feature();

    let is_open = feature::find(cx.state, feature).is_some_and(|it| it.is_open());
    let shares_an_item = items.any(|item| known.contains(item));
    (is_open && shares_an_item).then(|| feature.to_owned())
}

/// A new key for a note that has gone back to a text which the ledger has from before its last import.
pub fn key_of_reverted_note(cx: &Context, path: &str, text: &str) -> Option<Hash> {
    let key = text_key(text);
    let first = model::recorded_source(cx.state, key)?;
    let latest = earlier_import(cx, path)?;

    let is_its_own_text = |body: &HandoffWritten, text: &str| {
        let source = body.source.as_ref();
        source.is_some_and(|it| it.path == path && it.text.trim() == text.trim())
    };
    let had_it_before = is_its_own_text(&load_handoff(cx.snapshot, first).ok()?.body, text);
    if !had_it_before || is_its_own_text(&latest.body, text) {
        return None;
    }
    Some(Hash::of(format!("{key} after {}", latest.event.hash())))
}

/// Where handoffs were written since the note's last import, makes this import only add to `current`
/// what the edit has added, and take out what it has taken out.
pub fn keep_later_work(
    cx: &Context,
    earlier: &RecordedHandoff,
    current: &RecordedHandoff,
    body: &mut HandoffWritten,
) {
    let Some(before) = earlier.body.source.clone() else {
        return;
    };
    let is_only_the_note = current.body.note().is_some_and(|note| !note.merged);
    if is_only_the_note || body.historical || earlier.event.feature() != current.event.feature() {
        return;
    }
    let Ok(before) = read_handoff(cx.meanings, before) else {
        return;
    };

    for &field in Field::ALL {
        // Standing items need no merging: they stay until they are ended, whichever handoff is
        // current.
        if Field::standing().any(|(standing, _)| standing == field) {
            continue;
        }

        let was_noted = before.handoff.lists.get(&field);
        let was_noted = was_noted.map_or(&[][..], Vec::as_slice);
        *body.list_mut(field) = merged(current.body.list(field), was_noted, body.list(field));
    }

    if body.status == earlier.body.status
        && body.list(Field::NextSteps) == current.body.list(Field::NextSteps)
    {
        body.status.clone_from(&current.body.status);
    }
    // That the note's own work is finished says nothing of the steps that were added since.
    if body.status == Status::Done.as_str() && !body.list(Field::NextSteps).is_empty() {
        body.status.clone_from(&current.body.status);
    }

    let noted_before = before.handoff.notes.unwrap_or_default();
    let later_notes = current.body.notes.replacen(&noted_before, "", 1);
    let all_notes = format!("{}\n\n{}", body.notes, later_notes.trim());
    body.notes = all_notes.trim().to_owned();

    if let Some(note) = body.imported.as_mut().and_then(|it| it.note.as_mut()) {
        note.merged = true;
    }
}

/// The `current` items, with the change from `before` to `after` made to them.
fn merged(current: &[String], before: &[String], after: &[String]) -> Vec<String> {
    let before: HashSet<_> = before.iter().collect();
    let after: IndexSet<_> = after.iter().collect();

    let mut items: IndexSet<_> = current.iter().collect();
    items.retain(|item| after.contains(item) || !before.contains(item));
    items.extend(after.iter().filter(|item| !before.contains(*item)));
    items.into_iter().cloned().collect()
}

/// Notes what the files held that the note names: at its commit, or else now. Only of those can it
/// later be said that they have changed or gone.
pub fn hash_named_files(
    cx: &Context,
    earlier: Option<&RecordedHandoff>,
    body: &mut HandoffWritten,
) {
    let Some(source) = &body.source else {
        return;
    };
    let project = cx.project;

    let hints = Field::paths().flat_map(|field| body.list(field));
    let hinted = hints.filter_map(|hint| likeliest_path(hint));
    let is_a_gap = |c: char| c.is_whitespace() || "`*()[]\",|（）：，、。".contains(c);
    let words = source.text.split(is_a_gap).filter_map(likeliest_path);

    let mut paths = IndexSet::new();
    for written in hinted.chain(words.map(|word| word.trim_end_matches('.'))) {
        if is_surely_a_path(written) && paths.len() < MOST_PATHS {
            paths.extend(project.relative(&project.root, written));
        }
    }
    paths.retain(|path| *path != source.path && !path.contains('*'));

    let commit = body.imported.as_ref().and_then(|it| it.commit.as_deref());
    let in_project = body.note().is_some_and(|note| note.in_project);
    let is_committed = in_project && project.last_commit_of(&source.path).is_some();
    body.files = match commit {
        Some(commit) if is_committed => project.hashes_at(commit, &paths),
        _ => paths
            .iter()
            .filter_map(|it| project.hash_path(it))
            .collect(),
    };
    body.files.retain(|file| file.bytes.is_some());

    // An edit of the note does not bring back a file that has gone.
    for file in earlier.iter().flat_map(|it| &it.body.files) {
        if paths.contains(&file.path) && body.files.iter().all(|it| it.path != file.path) {
            body.files.push(file.clone());
        }
    }
}

/// Ends the standing items that the note's last import had, and that were taken out of it since.
pub fn end_what_was_taken_out(
    cx: &Context,
    earlier: &RecordedHandoff,
    feature: &str,
    body: &mut HandoffWritten,
) {
    if earlier.event.feature() != feature || body.historical {
        return;
    }

    for (field, kind) in Field::standing() {
        for item in items::all(cx.state, kind, feature, None) {
            let was_taken_out = earlier.body.list(field).contains(&item.text)
                && !body.list(field).contains(&item.text);
            if was_taken_out && let Ok(held) = items::resolve(cx.state, &item.id) {
                body.ends.push(held.at);
            }
        }
    }
}

/// The files of the latest imports, and of the `resumed` handoff, that now hold a text which the
/// ledger lacks.
pub fn changed_since_import(cx: &Context, resumed: &RecordedHandoff) -> Vec<String> {
    if cx.is_in_the_past() {
        return Vec::new();
    }

    let mut paths = IndexSet::new();
    if let (Some(note), Some(source)) = (resumed.body.note(), &resumed.body.source)
        && note.in_project
    {
        paths.insert(source.path.clone());
    }
    paths.extend(latest_note_files(cx.state).into_iter().map(|it| it.path));

    // An edit of one of our views is recorded without an import, so it needs no reminder.
    paths.shift_remove(&cx.project.config.views.plan_progress);
    paths.retain(|path| holds_new_text(cx, path));
    paths.into_iter().collect()
}

/// Whether the file in the project was imported lately, as it is now.
pub fn is_imported(cx: &Context, path: &str) -> bool {
    earlier_import(cx, path).is_some() && !holds_new_text(cx, path)
}

fn holds_new_text(cx: &Context, path: &str) -> bool {
    let Some(file) = cx.project.readable(path) else {
        return false;
    };
    let Ok(Some(text)) = read_optional_document(path, &file) else {
        return false;
    };

    if key_of_reverted_note(cx, path, &text).is_some() {
        return true;
    }

    // Masking is slow and changes few notes, so the text is first looked up as it is.
    let is_known = |text: &str| is_recorded(cx.snapshot, text_key(text));
    let is_our_view = event_shown_by(cx.snapshot, &text).is_some();
    !text.trim().is_empty()
        && !is_our_view
        && !is_known(&text)
        && !is_known(&cx.secrets.mask(&text))
}
