//! Handoffs that come as documents: given to a write, or found where another tool or a person left them.

use std::io::Read;
use std::path::Path;

use super::Ledger;
use super::work::Work;
use crate::document::{self, Document};
use crate::error::Result;
use crate::event::{Hash, Timestamp};
use crate::model::handoff::{self, Decided, Naming, NewHandoff};
use crate::model::{self, Draft, Origin, Source};
use crate::text::decode::read_document;
use crate::text::excerpt;

/// Identifies a text however its ends were trimmed.
pub(super) fn text_key(text: &str) -> Hash {
    Hash::of(text.trim())
}

/// A task for a document that states none: its first line of words above any section.
pub(super) fn task_from_text(source: &Source) -> String {
    // What stands under a heading is about that part, and two notes may well share it.
    let is_section = |line: &&str| line.starts_with("##");
    let lines = source
        .text
        .lines()
        .take_while(|line| !is_section(line))
        .map(|line| line.trim_matches(|c: char| c.is_whitespace() || "#*-=_>:".contains(c)));
    let mut worded = lines
        .filter(|line| line.contains(char::is_alphabetic) && !line.starts_with(['<', '{', '"']));
    worded
        .find(|line| !document::is_boilerplate(line))
        .map_or_else(
            || format!("Handoff from {}", source.path),
            |line| excerpt(line, 100),
        )
}

impl Ledger {
    /// Reads a handoff from Markdown, plain text or JSON, ready to be changed and [written](Self::write).
    /// `name` is the document's path, or any name for messages.
    pub fn read_handoff(&self, name: &Path, reader: impl Read) -> Result<NewHandoff> {
        let path = self.source_name(name);
        let text = self.masked(&path, read_document(&path, reader)?);
        let document = self.document(path, text)?;
        document
            .warnings
            .iter()
            .for_each(|warning| self.observer().warning(warning));
        Ok(NewHandoff {
            source_session: document.session,
            ..document.handoff
        })
    }

    /// The event that holds a document that was [read](Self::read_handoff), or that it is an unedited view of.
    pub fn recorded_as(&self, read: &NewHandoff) -> Result<Option<Hash>> {
        let Some(source) = &read.source else {
            return Ok(None);
        };
        let shown = crate::document::stamp::read(&source.text)
            .filter(|stamp| stamp.unedited)
            .map(|stamp| stamp.event);
        self.query(|snapshot| {
            Ok(shown
                .filter(|event| snapshot.entry(*event).is_some())
                .or_else(|| model::recorded_source(&snapshot.state, text_key(&source.text))))
        })
    }

    pub(super) fn masked(&self, name: &str, text: String) -> String {
        let std::borrow::Cow::Owned(masked) = self.secrets.mask(&text) else {
            return text;
        };
        self.observer().warning(&super::work::masked_warning(name));
        masked
    }

    /// What events call a file: its path in the project, else its bare name.
    pub(super) fn source_name(&self, path: &Path) -> String {
        let inside = self
            .project
            .relative(&self.project.cwd, &path.to_string_lossy());
        let exists = |inside: &String| self.project.root.join(inside).exists();
        inside.filter(exists).unwrap_or_else(|| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        })
    }

    pub(super) fn document(&self, path: String, text: String) -> Result<Document> {
        let mut document = document::read_handoff(&path, &text, &self.meanings)?;
        document
            .warnings
            .iter_mut()
            .for_each(|warning| *warning = format!("{path}: {warning}"));
        document.handoff.source = Some(Source { path, text });
        Ok(document)
    }
}

impl Work<'_> {
    /// The handoff to store for a document that was written elsewhere; `None` if it is in the ledger.
    /// `undated` stands in for a time that the document does not give.
    pub(super) fn decide_import(
        &self,
        mut document: Document,
        undated: Timestamp,
    ) -> Result<Option<Decided>> {
        let source = document.handoff.source.clone().unwrap_or_default();
        let task = document
            .handoff
            .task
            .take()
            .filter(|task| !task.trim().is_empty())
            .unwrap_or_else(|| task_from_text(&source));
        document.handoff.task = Some(self.ledger.secrets.mask(&task).into_owned());
        let Document {
            handoff: new,
            time,
            session,
            actor,
            branch,
            commit,
            view_of,
            ..
        } = document;
        let time = time.unwrap_or(undated);
        let origin = Origin {
            key: text_key(&source.text),
            time,
            actor,
            session,
            branch,
            commit,
            stands_in_for: view_of,
        };
        self.ask(|snapshot| {
            let state = &snapshot.state;
            if view_of.is_some_and(|event| snapshot.entry(event).is_some())
                || model::recorded_source(state, origin.key).is_some()
            {
                return Ok(None);
            }
            let feature = handoff::name_imported_feature(
                state,
                &new,
                Naming {
                    session: None,
                    branch: &self.line,
                },
            );
            handoff::decide_import(state, feature, &new, origin.clone()).map(Some)
        })
    }

    pub(super) fn record_import(&mut self, decided: &Decided) -> Result<Hash> {
        // It may rank before lines that a growing view has already.
        self.unsettle_growing_views();
        self.record(Draft::new(Some(&decided.feature), &decided.body))
            .map(|event| event.hash())
    }
}
