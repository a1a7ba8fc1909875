//! Reading the documents that a caller gives.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use crate::error::Result;
use crate::event::Hash;
use crate::ledger::Ledger;
use crate::model::handoff::NewHandoff;
use crate::model::{self, Source};
use crate::operation::masked_warning;
use crate::query::documents::{event_shown_by, read_handoff, text_key};
use crate::text::decode::read_document;

impl Ledger {
    /// Reads a handoff from Markdown, plain text or JSON, ready to be changed and
    /// [written](Self::write). `name` is the document's path, or any name for messages.
    pub fn read_handoff(&self, name: &Path, reader: impl Read) -> Result<NewHandoff> {
        let document = read_handoff(&self.meanings, self.read_source(name, reader)?)?;
        for warning in &document.warnings {
            self.observer().warning(warning);
        }

        Ok(NewHandoff {
            source_session: document.session,
            ..document.handoff
        })
    }

    /// The event that holds a document that was [read](Self::read_handoff), or that it is an
    /// unedited view of.
    pub fn recorded_as(&self, read: &NewHandoff) -> Result<Option<Hash>> {
        let Some(Source { text, .. }) = &read.source else {
            return Ok(None);
        };

        self.query(|snapshot| {
            let shown = event_shown_by(snapshot, text);
            Ok(shown.or_else(|| model::recorded_source(&snapshot.state, text_key(text))))
        })
    }

    /// A document's text, decoded and with its secrets masked.
    pub(super) fn read_source(&self, name: &Path, reader: impl Read) -> Result<Source> {
        let path = self.source_name(name);
        let text = self.masked(&path, read_document(&path, reader)?);
        Ok(Source { path, text })
    }

    /// The text with its secrets masked. If it had any, a warning says so, calling it `name`.
    pub(super) fn masked(&self, name: &str, text: String) -> String {
        match self.secrets.mask(&text) {
            Cow::Borrowed(_) => text,
            Cow::Owned(masked) => {
                self.observer().warning(&masked_warning(name));
                masked
            }
        }
    }

    /// What events call a file: its path in the project, else its bare name.
    pub(in crate::ledger) fn source_name(&self, path: &Path) -> String {
        let project = &self.project;
        if let Some(inside) = project.relative(&project.cwd, &path.to_string_lossy())
            && project.root.join(&inside).exists()
        {
            return inside;
        }

        let bare_name = path.file_name().unwrap_or_default();
        bare_name.to_string_lossy().into_owned()
    }
}
