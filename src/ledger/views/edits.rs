//! `plan-progress.md` as an input: a teammate's committed view, or one written or edited by hand.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::View;
use super::marks::Mark;
use crate::document::Document;
use crate::document::stamp;
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::ledger::documents::{task_from_text, text_key};
use crate::ledger::handoff::Hashes;
use crate::ledger::work::{Work, current_handoff};
use crate::limits;
use crate::model::handoff::{self, Decided, Field, Handoff, Naming};
use crate::model::{self, Author, Draft};
use crate::store::Snapshot;
use crate::text::decode::read_document;
use crate::text::is_blank;
use crate::view::plan_progress;

/// Escaping can make a view several times as long as the document that it shows.
const VIEW_BYTES: u64 = 16 * limits::DOCUMENT_BYTES as u64;

/// A view's file that holds something other than a view of ours.
pub(in crate::ledger) struct Found {
    pub name: String,
    pub path: PathBuf,
    pub content: Hash,
    pub text: String,
}

pub(in crate::ledger) fn modified(path: &Path) -> Timestamp {
    let since_1970 = path
        .metadata()
        .and_then(|file| file.modified())
        .ok()
        .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    let time = since_1970
        .and_then(|since| i64::try_from(since.as_micros()).ok())
        .map(Timestamp::from_micros);
    time.unwrap_or_else(Timestamp::now).min(Timestamp::now())
}

impl Work<'_> {
    /// Reads a stamped view's file. `None` means that there is nothing in it to record.
    fn unrecorded(&mut self, view: &View) -> Result<Option<Found>> {
        let Some(path) = self.existing(view).filter(|_| self.ledger.at.is_none()) else {
            return Ok(None);
        };
        let (name, mut bytes) = (self.name_of(view), Vec::new());
        if let Err(error) =
            File::open(&path).and_then(|file| file.take(VIEW_BYTES).read_to_end(&mut bytes))
        {
            self.warn(format!("cannot read {name} to look for edits: {error}"));
            return Ok(None);
        }
        let content = Hash::of(&bytes);
        if self.vouched.get(&path) == Some(&content) {
            return Ok(None);
        }
        let decoded = crate::text::decode::decode(&name, &bytes).unwrap_or_default();
        let stamp = stamp::read(&decoded).filter(|stamp| stamp.unedited);
        // After power loss a view may be empty, or all zeros.
        let is_empty = bytes
            .iter()
            .all(|byte| *byte == 0 || byte.is_ascii_whitespace());
        let is_known = self
            .ask(|snapshot| Ok(stamp.is_some_and(|stamp| snapshot.entry(stamp.event).is_some())))?;
        if is_empty
            || is_known
            || matches!(self.mark(&path), Some(Mark::Vouched(vouched)) if vouched == content)
        {
            self.vouched.insert(path, content);
            return Ok(None);
        }
        match read_document(&name, &bytes[..]).map(|text| self.masked(&name, text)) {
            Ok(text) if is_blank(&text) || self.is_recorded(text_key(&text))? => {
                _ = self.vouched.insert(path, content)
            }
            Ok(text) => {
                return Ok(Some(Found {
                    name,
                    path,
                    content,
                    text,
                }));
            }
            Err(error) => self.warn(format!("{}, so it is not recorded", error.cause())),
        }
        Ok(None)
    }

    pub(in crate::ledger) fn is_recorded(&self, key: Hash) -> Result<bool> {
        self.ask(|snapshot| Ok(model::recorded_source(&snapshot.state, key).is_some()))
    }

    /// Has `record` take in a stamped view's file if it holds anything new, after which it may be replaced.
    /// `being_written` is the key of a document that the caller is about to record itself.
    pub(super) fn absorb_with(
        &mut self,
        view: &View,
        being_written: Option<Hash>,
        record: impl Fn(&mut Self, &Found) -> Result<()>,
    ) -> Result<()> {
        let Some(found) = self.unrecorded(view)? else {
            return Ok(());
        };
        if being_written != Some(text_key(&found.text)) {
            if let Err(error) = record(self, &found) {
                self.warn(format!(
                    "{}, so {} is not recorded",
                    error.cause(),
                    found.name
                ));
                return Ok(());
            }
            self.commit()?;
            if self.is_locked() {
                self.set_mark(&found.path, &Mark::Vouched(found.content));
            }
        }
        self.vouched.insert(found.path, found.content);
        Ok(())
    }

    pub(in crate::ledger) fn absorb_plan_progress(
        &mut self,
        view: &View,
        being_written: Option<Hash>,
    ) -> Result<()> {
        let View::PlanProgress(named) = view else {
            return Ok(());
        };
        self.absorb_with(view, being_written, |work, found| {
            let document = work
                .ledger
                .document(found.name.clone(), found.text.clone())?;
            match document.view_of {
                Some(_) if stamp::read(&found.text).is_some() => {
                    work.record_stand_in(document, found, named.clone())
                }
                _ => work.record_edit(document, found, named.clone()),
            }
        })
    }

    fn record_stand_in(
        &mut self,
        document: Document,
        found: &Found,
        md_path: Option<String>,
    ) -> Result<()> {
        let Some(mut decided) = self.decide_import(document, modified(&found.path))? else {
            return Ok(());
        };
        decided.body.md_path = md_path;
        let hash = self.record_import(&decided)?;
        self.note(format!(
            "{} shows a handoff that the ledger lacked, which is now event {}",
            found.name,
            hash.short()
        ));
        Ok(())
    }

    fn record_edit(
        &mut self,
        document: Document,
        found: &Found,
        md_path: Option<String>,
    ) -> Result<()> {
        let Some(mut decided) = self.ask(|snapshot| self.decide_edit(snapshot, &document))? else {
            return Ok(());
        };
        self.ledger.hash_hints(&mut decided.body, Hashes::new());
        let body = &mut decided.body;
        (body.md_path, body.edit_key, body.jsonl) =
            (md_path, Some(text_key(&found.text)), self.keeps_jsonl());
        self.changed.extend(body.jsonl.then_some(View::Jsonl(None)));
        let author = Author::Editor {
            session: document.session,
        };
        let event = self.record(Draft {
            author,
            ..Draft::new(Some(&decided.feature), &decided.body)
        })?;
        document
            .warnings
            .into_iter()
            .for_each(|warning| self.warn(warning));
        self.note(format!(
            "{} was written by hand, and is now event {} of feature `{}`",
            found.name,
            event.hash().short(),
            decided.feature
        ));
        Ok(())
    }

    fn decide_edit(&self, snapshot: &Snapshot, document: &Document) -> Result<Option<Decided>> {
        let (state, mut new) = (&snapshot.state, document.handoff.clone());
        let named = new
            .source_feature
            .as_deref()
            .map(|name| current_handoff(snapshot, name))
            .transpose()?
            .flatten();
        if new.task.as_deref().is_none_or(is_blank) {
            new.task = named
                .map(|named| named.body.task)
                .or_else(|| new.source.as_ref().map(task_from_text));
        }
        let session = document
            .session
            .as_deref()
            .or(self.ledger.session.as_deref());
        let feature = handoff::name_imported_feature(
            state,
            &new,
            Naming {
                session,
                branch: &self.line,
            },
        );
        let previous = current_handoff(snapshot, &feature)?;
        if let Some(previous) = &previous {
            // The view also shows what stands for the feature, which the editor did not write.
            let shown = Handoff::as_it_stands(state, previous, usize::MAX);
            plan_progress::drop_rendered_answers(
                new.sections.get_or_insert_default(),
                &shown.answers,
            );
            let reasoned: Vec<_> = shown
                .items
                .iter()
                .filter(|item| item.rationale.is_some())
                .map(|item| item.with_reason())
                .collect();
            new.lists
                .entry(Field::Decisions)
                .or_default()
                .retain(|decision| !reasoned.contains(decision));
        }
        // A view from before `forget` still lists what was ended.
        for field in [
            Field::Decisions,
            Field::Constraints,
            Field::FailedApproaches,
        ] {
            new.lists
                .entry(field)
                .or_default()
                .retain(|text| !model::items::was_forgotten(state, &feature, text));
        }
        let decided = handoff::decide(state, feature, &new, None)?;
        let is_twin =
            previous.is_some_and(|previous| previous.is_twin_of(&decided.body, document.time));
        Ok(Some(decided).filter(|_| !is_twin))
    }
}
