//! What a call works with besides its arguments.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use handoff_ledger::{Ledger, Observer, Options, Result};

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

/// The surroundings of one call.
pub struct Context {
    settings: Arc<Settings>,
    /// The session that the client put in the request's `_meta`.
    request_session: Option<String>,
    /// What the client calls itself.
    client: Option<String>,
    remarks: Arc<Remarks>,
}

impl Context {
    pub fn new(
        settings: Arc<Settings>,
        request_session: Option<String>,
        client: Option<String>,
    ) -> Self {
        Self {
            settings,
            request_session,
            client,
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

        match self.session(session_argument) {
            Some(session) => options.session(session),
            None => options,
        }
    }

    pub fn open(&self, options: Options) -> Result<Ledger> {
        options.open(&self.settings.dir)
    }

    /// The feature that the call names, else the one that the server was started with.
    pub fn feature_or_default(&self, argument: Option<String>) -> Option<String> {
        argument.or_else(|| self.settings.feature.clone())
    }

    /// Adds a note to the call's result.
    pub fn note(&self, message: &str) {
        self.remarks.note(message);
    }

    /// The notes and warnings that the ledger has given so far, a line each.
    pub fn remarks(&self) -> String {
        self.remarks.lines().join("\n")
    }

    /// What comes with the call goes first, since this process may outlive a conversation. Then a
    /// flag that someone wrote beats a variable that we merely inherited.
    fn session(&self, argument: Option<String>) -> Option<String> {
        self.request_session
            .clone()
            .or(argument)
            .or_else(|| self.settings.session_flag.clone())
            .or_else(host_session)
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
