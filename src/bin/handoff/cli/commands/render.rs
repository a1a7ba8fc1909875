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
    report_views(&views, app)
}

pub fn report_views(views: &[RenderedView], app: &mut App) -> Outcome {
    let fault = views.iter().find_map(fault_of);

    let result = json!({"ok": fault.is_none(), "views": views});
    app.result(&result, |app| {
        if views.is_empty() {
            return app.line("The ledger has nothing to render yet.");
        }
        for view in views {
            app.line(format!("{:9}  {}", view.state.as_str(), view.path))?;
        }
        if fault == Some(ErrorKind::Refused) {
            app.line("Run `handoff render` to bring them up to date.")?;
        }
        Ok(())
    })?;

    match fault {
        Some(kind) => Err(Failure::Check(kind)),
        None => Ok(()),
    }
}

fn fault_of(view: &RenderedView) -> Option<ErrorKind> {
    match view.state {
        ViewState::Unchanged | ViewState::Written => None,
        ViewState::Failed => Some(ErrorKind::Io),
        _ => Some(ErrorKind::Refused),
    }
}
