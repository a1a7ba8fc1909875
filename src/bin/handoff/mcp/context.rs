//! What a call works with besides its arguments.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use handoff_ledger::{Ledger, Observer, Options, Result};
use rmcp::model::JsonObject;
use serde::{Deserialize, Serialize};

use crate::host::Host;

/// Where hosts tell the programs that they start which conversation this is.
const HOST_SESSION_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SESSION_ID", "GEMINI_SESSION_ID"];

/// What the server was started with.
pub struct Settings {
    pub dir: PathBuf,
    pub options: Options,
    /// The feature for a call that names none.
    pub feature: Option<String>,
    /// The value of `--session-id`.
    pub session_flag: Option<String>,
}

/// Who really makes a call, as a hook has added to its arguments.
#[derive(Serialize, Deserialize)]
pub struct Caller {
    pub session: String,
    /// The project's top in the agent's worktree.
    pub dir: PathBuf,
}

impl Caller {
    pub const ARGUMENT: &str = "_caller";

    pub fn take_from(arguments: &mut JsonObject) -> Option<Self> {
        serde_json::from_value(arguments.remove(Self::ARGUMENT)?).ok()
    }
}

/// The surroundings of one call.
pub struct Context {
    settings: Arc<Settings>,
    /// The session that the client put in the request's `_meta`.
    request_session: Option<String>,
    /// What the client calls itself.
    client: Option<String>,
    caller: Option<Caller>,
    remarks: Arc<Remarks>,
}

impl Context {
    pub fn new(
        settings: Arc<Settings>,
        request_session: Option<String>,
        client: Option<String>,
        caller: Option<Caller>,
    ) -> Self {
        Self {
            settings,
            request_session,
            client,
            caller,
            remarks: Arc::default(),
        }
    }

    /// Opens the ledger afresh, so that each call sees other processes' writes at once.
    pub fn ledger(&self, session_argument: Option<String>) -> Result<Ledger> {
        self.open(self.options(session_argument))
    }

    /// The first half of [`Self::ledger`], for a tool that has options to add.
    pub fn options(&self, session_argument: Option<String>) -> Options {
        let mut options = self.settings.options.clone().observer(self.remarks.clone());
        if let Some(client) = &self.client {
            let known = Host::of_mcp_client(client);
            options = options.host(known.map_or(client.as_str(), |host| host.name()));
        }

        self.with_session(options, session_argument)
    }

    /// Opens the ledger in the worktree that the agent is in, which it may have entered long after
    /// the server was started.
    pub fn open(&self, options: Options) -> Result<Ledger> {
        // Only a project whose hooks have seen the session counts, so a model cannot name another.
        if let Some(caller) = &self.caller
            && let Ok(ledger) = options.clone().open(&caller.dir)
            && ledger.worktree_of_session().is_some()
        {
            return Ok(ledger);
        }

        let ledger = options.clone().open(&self.settings.dir)?;
        match ledger.worktree_of_session() {
            Some(root) if root != ledger.root() => options.open(root),
            _ => Ok(ledger),
        }
    }

    /// The feature that the call names, else the one that the server was started with.
    pub fn feature_or_default(&self, argument: Option<String>) -> Option<String> {
        argument.or_else(|| self.settings.feature.clone())
    }

    /// Adds a note to the call's result.
    pub fn note(&self, message: &str) {
        self.remarks.note(message);
    }

    /// The notes and warnings that the ledger has given so far, without immediate repeats.
    pub fn remarks(&self) -> Vec<String> {
        let mut lines = self.remarks.lines().clone();
        lines.dedup();
        lines
    }

    /// What comes with the call goes first, since this process may outlive a conversation. Then a
    /// flag that someone wrote beats a variable that we merely inherited.
    fn with_session(&self, options: Options, argument: Option<String>) -> Options {
        if let Some(named) = self.request_session.clone().or(argument) {
            return options.session(named);
        }
        if let Some(caller) = &self.caller {
            return options.inferred_session(&caller.session);
        }

        match (&self.settings.session_flag, host_session()) {
            (None, Some(inherited)) => options.inferred_session(inherited),
            _ => options,
        }
    }
}

fn host_session() -> Option<String> {
    HOST_SESSION_VARIABLES
        .iter()
        .find_map(|name| std::env::var(name).ok())
}

/// Gathers what a call has to say besides its result.
#[derive(Default)]
struct Remarks(Mutex<Vec<String>>);

impl Remarks {
    fn lines(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Remarks {
    fn note(&self, message: &str) {
        self.lines().push(format!("note: {message}"));
    }

    fn warning(&self, message: &str) {
        self.lines().push(format!("warning: {message}"));
    }
}
