//! `handoff replay`

use std::path::PathBuf;

use super::render::report_views;
use crate::cli::app::App;
use crate::cli::failure::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Render the views into this new or empty folder instead
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    if let Some(dir) = args.out {
        let views = app.ledger.render_into(&dir)?;
        return report_views(&views, app);
    }

    let state = app.ledger.replay(app.globals.feature.as_deref())?;
    app.raw_line(&state)
}
