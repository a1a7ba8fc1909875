//! `handoff check`

use std::io;

use handoff_ledger::NewCheck;
use serde_json::json;

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::say;

#[derive(clap::Args)]
pub struct Args {
    /// The program and its arguments, after --; no shell reads them
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<Text>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let mut check = NewCheck::new(args.command);
    if let Some(feature) = &app.feature {
        check = check.feature(feature);
    }

    // With --json, stdout must hold nothing else.
    let checked = if app.globals.json {
        app.ledger
            .check(&check, &mut io::stderr(), &mut io::stderr())?
    } else {
        app.ledger
            .check(&check, &mut io::stdout(), &mut io::stderr())?
    };
    let exit_code = checked.exit_code;

    match checked.receipt {
        Ok(receipt) => {
            let result =
                json!({"hash": receipt.hash, "feature": receipt.feature, "exit_code": exit_code});
            app.result(&result, |_| Ok(()))?;
        }
        // Exit 0 would promise that it is recorded.
        Err(error) if exit_code == 0 => {
            say("warning", "the command passed, but that was not recorded");
            return Err(error.into());
        }
        Err(error) => say("warning", &format!("the failure was not recorded: {error}")),
    }

    match exit_code {
        0 => Ok(()),
        code => Err(Failure::Exited(code)),
    }
}
