//! The public API, and its one path: lock, load, decide, append, project.

mod attention;
mod checkpoint;
mod diagnosis;
mod dispatch;
mod documents;
mod features;
mod guard;
mod handoff;
mod history;
mod hooks;
mod import;
mod index;
mod items;
mod journal;
mod memory;
mod overview;
mod progress;
mod purge;
mod queries;
mod redact;
mod redactions_received;
mod remotes;
mod repair;
mod resume;
mod roles;
mod sync;
mod views;
mod work;
mod workflow;

pub use checkpoint::SignedCheckpoint;
pub use diagnosis::Finding;
pub use dispatch::{Amendment, Dispatch, Returned};
pub use features::FeatureSelection;
pub use hooks::{HookAgent, HookReply, Moment, ToolCall};
pub use import::{Import, ImportKind, ImportedFile};
pub use index::{IndexFiles, IndexSummary};
pub use journal::JournalReceipt;
pub use memory::{NewMemory, Recall, Remembered};
pub use overview::{FeatureStages, Overview};
pub use progress::NewProgressRow;
pub use redact::Redaction;
pub use repair::Repair;
pub use resume::Resume;
pub use sync::{SyncDirection, SyncRequest, Unsynced};
pub use views::{RenderedView, ViewState};
pub use work::Receipt;
pub use workflow::{
    Closed, Closing, NewFeature, Runner, StageOutcome, StageRequest, WorkflowCheck, WorkflowInit,
};

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::document::Meanings;
use crate::error::{IoContext, Result};
use crate::limits;
use crate::observer::{Observer, Silent};
use crate::project::Project;
use crate::query::filter;
use crate::store::{Annexes, Store};
use crate::template::Templates;
use crate::text::secrets::Secrets;

/// What an actor or a session is called when nobody says.
const UNKNOWN: &str = "unknown";

/// How to open a [`Ledger`]. The library reads no `HANDOFF_*` variables.
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    actor: Option<String>,
    session: Option<String>,
    store_dir: Option<PathBuf>,
    at: Option<String>,
    observer: Option<Arc<dyn Observer>>,
    lock_wait: Option<Duration>,
}

impl Options {
    /// The defaults: an unknown actor, no session, the project's own store, and silence.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names who records events.
    pub fn actor(self, actor: impl Into<String>) -> Self {
        Self {
            actor: Some(actor.into()),
            ..self
        }
    }

    /// Names the host's conversation, which picks the feature to continue and to resume.
    pub fn session(self, session: impl Into<String>) -> Self {
        Self {
            session: Some(session.into()),
            ..self
        }
    }

    /// Keeps the log in this folder, in place of the project's `.handoff`.
    pub fn store_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self {
            store_dir: Some(dir.into()),
            ..self
        }
    }

    /// Reads the ledger as it was at an event's hash prefix, a time or a date. Writes are refused.
    pub fn at(self, reference: impl Into<String>) -> Self {
        Self {
            at: Some(reference.into()),
            ..self
        }
    }

    /// Waits this long for the lock, in place of ten seconds.
    pub fn lock_wait(self, wait: Duration) -> Self {
        Self {
            lock_wait: Some(wait),
            ..self
        }
    }

    /// Sends notes, warnings and progress to `observer`.
    pub fn observer(self, observer: Arc<dyn Observer>) -> Self {
        Self {
            observer: Some(observer),
            ..self
        }
    }

    /// Opens the ledger of the project that holds `dir`. Nothing is created until something is written.
    pub fn open(self, dir: impl AsRef<Path>) -> Result<Ledger> {
        let project = Project::discover(dir.as_ref())?;
        let observer = self.observer.unwrap_or_else(|| Arc::new(Silent));
        let annexes = if self.store_dir.is_some() {
            Annexes::default()
        } else {
            project.annexes()
        };
        let (store_dir, spare) = match self.store_dir {
            Some(dir) => {
                let dir = std::path::absolute(project.cwd.join(&dir)).doing("find", &dir)?;
                Store::refuse_foreign_folders(&dir).map(|()| (dir, None))?
            }
            None => project.store_dirs(),
        };
        let meanings = Meanings::new(project.config.headings.clone());
        let unknown_headings = meanings
            .unknown_names()
            .map(|name| format!("headings.{name}"));
        for key in project
            .config
            .unknown_keys
            .iter()
            .cloned()
            .chain(unknown_headings)
        {
            observer.warning(&format!(
                "ignoring `{key}` in .handoff/config.toml, which this version does not know"
            ));
        }
        let named = |what, name: Option<String>| {
            let name = name.filter(|name| !name.is_empty() && name != UNKNOWN);
            name.map(|name| limits::check_name(what, &name).map(|()| name))
                .transpose()
        };
        Ok(Ledger {
            actor: named("actor", self.actor)?.unwrap_or_else(|| UNKNOWN.to_owned()),
            session: named("session", self.session)?,
            at: self.at,
            store: Store::new(store_dir, spare, annexes, observer),
            lock_wait: self.lock_wait.unwrap_or(limits::LOCK_WAIT),
            meanings,
            secrets: project.config.secrets.compiled()?,
            project,
        })
    }
}

/// A project's ledger. It holds no lock and no open file between calls, and threads can share it.
pub struct Ledger {
    project: Project,
    store: Store,
    meanings: Meanings,
    secrets: Secrets,
    actor: String,
    session: Option<String>,
    at: Option<String>,
    lock_wait: Duration,
}

impl Ledger {
    /// Opens the ledger of the project that holds `dir`, with the default [`Options`].
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        Options::new().open(dir)
    }

    /// The project's top folder, from which recorded paths start.
    pub fn root(&self) -> &Path {
        &self.project.root
    }

    /// The same ledger, seen from another worktree.
    fn in_project(&self, project: Project) -> Result<Self> {
        Ok(Self {
            store: self.store.clone(),
            meanings: Meanings::new(project.config.headings.clone()),
            secrets: project.config.secrets.compiled()?,
            actor: self.actor.clone(),
            session: None,
            at: None,
            lock_wait: self.lock_wait,
            project,
        })
    }

    /// Refuses a name that would carry a secret into headers and file names, where nothing can redact it.
    fn check_public(&self, what: &str, name: &str) -> Result<()> {
        match self.secrets.mask(name) == name {
            true => Ok(()),
            false => Err(crate::Error::refused(
                format!("the {what} name looks like a secret"),
                "give another name",
            )),
        }
    }

    fn observer(&self) -> &dyn Observer {
        &*self.store.observer
    }

    fn templates(&self) -> Templates {
        let language = self
            .project
            .config
            .language
            .as_deref()
            .map(crate::text::prose::language_name);
        Templates::new(
            self.project.templates_dir(),
            language,
            self.session_flag(),
            self.store.observer.clone(),
        )
    }
}

impl std::fmt::Debug for Ledger {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ledger")
            .field("root", &self.project.root)
            .field("store", &self.store.dir())
            .finish_non_exhaustive()
    }
}
