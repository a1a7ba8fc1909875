//! `handoff render`

use handoff_ledger::{ErrorKind, RenderedView, ViewState};
use serde_json::json;

use crate::cli::app::App;
use crate::cli::failure::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and exit 1 if a view is stale or missing
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let views = if args.check {
        app.ledger.check_views()?
    } else {
        app.ledger.render()?
    };
    report(&views, app)
}

pub fn report(views: &[RenderedView], app: &mut App) -> Outcome {
    let fault = views.iter().find_map(|view| match view.state {
        ViewState::Unchanged | ViewState::Written => None,
        ViewState::Failed => Some(ErrorKind::Io),
        _ => Some(ErrorKind::Refused),
    });
    app.result(&json!({"ok": fault.is_none(), "views": views}), |app| {
        views
            .iter()
            .try_for_each(|view| app.line(format!("{:9}  {}", view.state.as_str(), view.path)))?;
        match fault {
            None if views.is_empty() => app.line("The ledger has nothing to render yet."),
            Some(ErrorKind::Refused) => app.line("Run `handoff render` to bring them up to date."),
            _ => Ok(()),
        }
    })?;
    fault.map_or(Ok(()), |kind| Err(Failure::Check(kind)))
}
