//! `handoff checkpoint`

use std::path::PathBuf;

use crate::cli::app::App;
use crate::cli::failure::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Sign it with this SSH key
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
    /// Write it to this file, and its signature to FILE.sig, as `ssh-keygen -Y verify` takes them
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let checkpoint = app.ledger.checkpoint(args.sign.as_deref())?;

    let Some(out) = args.out else {
        return app.result(&checkpoint, |app| {
            app.raw(&checkpoint.statement)?;
            app.raw(checkpoint.signature.as_deref().unwrap_or_default())
        });
    };

    app.write_file(&out, &checkpoint.statement)?;
    if let Some(signature) = &checkpoint.signature {
        app.write_file(&out.with_added_extension("sig"), signature)?;
    }
    app.result(&checkpoint, |app| {
        app.line(format!("wrote {}", out.display()))
    })
}
