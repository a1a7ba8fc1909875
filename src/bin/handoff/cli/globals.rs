//! The flags that every command takes, and the variables that stand in for them.

use std::env::{self, VarError};
use std::path::{Path, PathBuf};

use handoff_ledger::Options;

use super::arguments::Text;
use super::failure::{Outcome, usage};
use crate::host::Host;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// Run as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The piece of work (or set HANDOFF_FEATURE)
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        visible_alias = "plan-id",
        alias = "feature-id"
    )]
    pub feature: Option<Text>,
    /// Who is acting (or set HANDOFF_ACTOR)
    #[arg(long, global = true, value_name = "NAME", visible_alias = "agent-id")]
    pub actor: Option<Text>,
    /// The host's conversation (or set HANDOFF_SESSION)
    #[arg(long, global = true, value_name = "ID")]
    pub session_id: Option<Text>,
    /// Read the ledger as it was at an event's hash, a time or a date
    #[arg(long, global = true, value_name = "REF")]
    at: Option<Text>,
    #[arg(skip)]
    pub may_infer_session: bool,
}

impl Globals {
    pub fn dir(&self) -> &Path {
        self.dir.as_deref().unwrap_or(Path::new("."))
    }

    /// The feature that the flag names, else the one that the environment names.
    pub fn feature_or_variable(&self) -> Outcome<Option<String>> {
        flag_or_variable(self.feature.as_ref(), "HANDOFF_FEATURE")
    }

    pub fn options(&self) -> Outcome<Options> {
        let mut options = Options::new();
        if let Some(actor) = flag_or_variable(self.actor.as_ref(), "HANDOFF_ACTOR")? {
            options = options.actor(actor);
        }
        if let Some(host) = Host::of_environment() {
            options = options.host(host.name());
        }
        if let Some(session) = flag_or_variable(self.session_id.as_ref(), "HANDOFF_SESSION")? {
            options = options.session(session);
        } else if let Some(session) = self.session_of_the_shell() {
            options = options.inferred_session(session);
        }
        if let Some(dir) = env::var_os("HANDOFF_DIR")
            && !dir.is_empty()
        {
            options = options.store_dir(dir);
        }
        if let Some(at) = self.at.as_deref() {
            options = options.at(at);
        }
        Ok(options)
    }

    /// A stage's runner inherits the variable from whoever started it, and is not that session.
    fn session_of_the_shell(&self) -> Option<String> {
        if !self.may_infer_session || env::var_os("HANDOFF_STAGE").is_some() {
            return None;
        }
        Host::of_environment()?.session_of_its_shell()
    }
}

fn flag_or_variable(flag: Option<&Text>, variable: &str) -> Outcome<Option<String>> {
    if let Some(flag) = flag {
        return Ok(Some(flag.to_string()));
    }

    match env::var(variable) {
        Ok(value) if !value.is_empty() => Ok(Some(value)),
        Ok(_) | Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => Err(usage(
            &format!("{variable} is not UTF-8"),
            "set it to text, or unset it",
        )),
    }
}
