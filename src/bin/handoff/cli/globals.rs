//! The flags that every command takes, and the variables that stand in for them.

use std::path::{Path, PathBuf};

use handoff_ledger::Options;

use super::arguments::Text;
use super::failure::{Outcome, usage};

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
}

fn flag_or_variable(flag: Option<&Text>, variable: &str) -> Outcome<Option<String>> {
    match (flag, std::env::var(variable)) {
        (Some(flag), _) => Ok(Some(flag.clone().into())),
        (None, Err(std::env::VarError::NotUnicode(_))) => Err(usage(
            &format!("{variable} is not UTF-8"),
            "set it to text, or unset it",
        )),
        (None, value) => Ok(value.ok().filter(|value| !value.is_empty())),
    }
}

/// Applies a builder's method if there is a value for it.
pub fn with<B, T>(builder: B, value: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}

impl Globals {
    pub fn dir(&self) -> &Path {
        self.dir.as_deref().unwrap_or(Path::new("."))
    }

    pub fn feature_at_hand(&self) -> Outcome<Option<String>> {
        flag_or_variable(self.feature.as_ref(), "HANDOFF_FEATURE")
    }

    pub fn options(&self) -> Outcome<Options> {
        let mut options = with(
            Options::new(),
            flag_or_variable(self.actor.as_ref(), "HANDOFF_ACTOR")?,
            Options::actor,
        );
        options = with(
            options,
            flag_or_variable(self.session_id.as_ref(), "HANDOFF_SESSION")?,
            Options::session,
        );
        options = with(
            options,
            std::env::var_os("HANDOFF_DIR").filter(|dir| !dir.is_empty()),
            Options::store_dir,
        );
        Ok(with(options, self.at.clone(), Options::at))
    }
}
