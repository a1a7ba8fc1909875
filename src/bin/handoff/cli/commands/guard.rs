//! What `handoff dispatch allows` and `handoff stage allows` share.

use handoff_ledger::{Access, ErrorKind, Permission};

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::say;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct AccessArgs {
    /// The path to read
    #[arg(long, value_name = "PATH")]
    read: Option<Text>,
    /// The path to write
    #[arg(long, value_name = "PATH")]
    write: Option<Text>,
}

impl AccessArgs {
    pub fn access(&self) -> Access {
        if self.read.is_some() {
            Access::Read
        } else {
            Access::Write
        }
    }

    pub fn path(&self) -> &str {
        // clap has seen to it that exactly one of the two is given.
        let path = self.read.as_deref().or(self.write.as_deref());
        path.unwrap_or_default()
    }
}

pub fn report_permission(permission: &Permission, app: &mut App) -> Outcome {
    app.result(permission, |app| match &permission.reason {
        Some(reason) => {
            say("denied", reason);
            Ok(())
        }
        None => app.line(format!("allowed: {}", permission.path)),
    })?;

    if !permission.allowed {
        return Err(Failure::Check(ErrorKind::Refused));
    }
    Ok(())
}
