//! Opening a ledger.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::handle::Ledger;
use crate::error::{IoContext, Result};
use crate::limits;
use crate::observer::{Observer, Silent};
use crate::operation::{Caller, UNKNOWN};
use crate::project::Project;
use crate::store::{Layout, Location, Store};

/// How to open a [`Ledger`]. The library reads no `HANDOFF_*` variables.
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    actor: Option<String>,
    host: Option<String>,
    session: Option<String>,
    is_session_inferred: bool,
    session_dir: Option<PathBuf>,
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

    /// Names the agent host from which events are recorded, such as `claude`.
    pub fn host(self, host: impl Into<String>) -> Self {
        Self {
            host: Some(host.into()),
            ..self
        }
    }

    /// Names the host's conversation, which picks the feature to continue and to resume.
    pub fn session(self, session: impl Into<String>) -> Self {
        Self {
            session: Some(session.into()),
            is_session_inferred: false,
            ..self
        }
    }

    /// As [`session`](Self::session), for one that the agent did not name itself. A handoff with a
    /// new task then starts a feature, as it does with no session.
    pub fn inferred_session(self, session: impl Into<String>) -> Self {
        Self {
            is_session_inferred: true,
            ..self.session(session)
        }
    }

    /// Names the folder in which the session began. That project stays the session's when its agent
    /// steps into a folder that has no ledger.
    pub fn session_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self {
            session_dir: Some(dir.into()),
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

    /// Opens the ledger of the project that holds `dir`. Nothing is created until something is
    /// written.
    pub fn open(self, dir: impl AsRef<Path>) -> Result<Ledger> {
        let project = self.project_for(dir.as_ref())?;
        let location = match &self.store_dir {
            Some(dir) => named_location(&project, dir)?,
            None => project.store_location(),
        };
        let observer = self.observer.unwrap_or_else(|| Arc::new(Silent));
        let lock_wait = self.lock_wait.unwrap_or(limits::LOCK_WAIT);
        let store = Store::new(location, lock_wait, observer);

        let caller = Caller {
            actor: checked_name("actor", self.actor)?.unwrap_or_else(|| UNKNOWN.to_owned()),
            host: self.host,
            session: checked_name("session", self.session)?,
            is_session_inferred: self.is_session_inferred,
            at: self.at,
        };
        let ledger = Ledger::new(project, store, caller)?;
        warn_of_unknown_keys(&ledger);
        Ok(ledger)
    }

    /// The project that holds `dir`, unless the session has only stepped there from its own.
    fn project_for(&self, dir: &Path) -> Result<Project> {
        let here = Project::discover(dir)?;
        let Some(session) = &self.session else {
            return Ok(here);
        };
        if here.uses_the_ledger() {
            return Ok(here);
        }

        if let Some(dir) = &self.session_dir
            && let Ok(own) = Project::discover(dir)
        {
            let holds_this = own.repository.is_some() && here.cwd.starts_with(&own.root);
            if !own.is_the_home_folder() && (own.uses_the_ledger() || holds_this) {
                return Ok(Project {
                    cwd: here.cwd,
                    ..own
                });
            }
        }

        let has_seen_the_session = |project: &Project| {
            let layout = Layout::new(project.store_location().home);
            layout.whereabouts(session).load().is_some()
        };
        let own = here.enclosing().find(has_seen_the_session);
        Ok(own.unwrap_or(here))
    }
}

impl Ledger {
    /// Opens the ledger of the project that holds `dir`, with the default [`Options`].
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        Options::new().open(dir)
    }
}

/// A folder that the caller has chosen is the whole store, with no spare and no annexes.
fn named_location(project: &Project, dir: &Path) -> Result<Location> {
    let home = std::path::absolute(project.cwd.join(dir)).doing("find", dir)?;
    Layout::new(home.clone()).refuse_foreign_files()?;

    Ok(Location {
        home,
        spare: None,
        annexes: None,
    })
}

/// An empty name, or the one that we give to the nameless, counts as none.
fn checked_name(what: &str, name: Option<String>) -> Result<Option<String>> {
    let Some(name) = name.filter(|name| !name.is_empty() && name != UNKNOWN) else {
        return Ok(None);
    };

    limits::check_name(what, &name)?;
    Ok(Some(name))
}

fn warn_of_unknown_keys(ledger: &Ledger) {
    for key in ledger.unknown_config_keys() {
        ledger.observer().warning(&format!(
            "ignoring `{key}` in .handoff/config.toml, which this version does not know"
        ));
    }
}
