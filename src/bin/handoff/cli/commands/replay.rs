//! `handoff replay`

use std::path::PathBuf;

use crate::cli::app::App;
use crate::cli::failure::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Render the views into this new or empty folder instead
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    match args.out {
        Some(dir) => super::render::report(&app.ledger.render_into(&dir)?, app),
        None => app.raw_line(&app.ledger.replay(app.globals.feature.as_deref())?),
    }
}
