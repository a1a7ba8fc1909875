//! `handoff progress`

use handoff_ledger::{NewProgressRow, StepStatus, Timestamp};

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::{Outcome, usage};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add a row for a step of the feature that --plan-id names
    Append {
        /// The step's name
        #[arg(long)]
        step: Text,
        /// started, done, failed or skipped
        #[arg(long)]
        status: StepStatus,
        /// Who did it; the same as --actor
        #[arg(long, value_name = "NAME")]
        agent: Option<Text>,
        /// A remark
        #[arg(long)]
        message: Option<Text>,
        /// The time to show, in place of the present
        #[arg(long, value_name = "TIME", value_parser = Timestamp::parse)]
        timestamp: Option<Timestamp>,
    },
    /// Print the rows
    List,
    /// Count each feature's steps by their latest status
    Summary,
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::Append {
            step,
            status,
            // The ledger was opened with this as its actor.
            agent: _,
            message,
            timestamp,
        } => {
            let Some(feature) = &app.feature else {
                return Err(usage("the row has no feature", "give --plan-id"));
            };

            let mut row = NewProgressRow::new(feature, step, status);
            if let Some(message) = message {
                row = row.message(message);
            }
            if let Some(time) = timestamp {
                row = row.time(time);
            }

            let receipt = app.ledger.log_progress(&row)?;
            app.receipt("Row recorded", &receipt)
        }
        Command::List => list(app),
        Command::Summary => summary(app),
    }
}

fn list(app: &mut App) -> Outcome {
    let rows = app.ledger.progress(app.globals.feature.as_deref())?;

    app.result(&rows, |app| {
        let heading = ["Timestamp", "Plan ID", "Step", "Status", "Agent", "Message"];
        let mut table = vec![heading.map(String::from).to_vec()];
        for row in &rows {
            table.push(vec![
                row.timestamp.clone(),
                row.plan_id.clone(),
                row.step.clone(),
                row.status.as_str().to_owned(),
                row.agent.clone(),
                row.message.clone(),
            ]);
        }
        app.table(table)
    })
}

fn summary(app: &mut App) -> Outcome {
    let plans = app
        .ledger
        .progress_summary(app.globals.feature.as_deref())?;

    app.result(&plans, |app| {
        let heading = ["Plan ID", "Total", "done", "failed", "skipped", "started"];
        let mut table = vec![heading.map(String::from).to_vec()];
        for plan in &plans {
            table.push(vec![
                plan.plan_id.clone(),
                plan.total.to_string(),
                plan.done.to_string(),
                plan.failed.to_string(),
                plan.skipped.to_string(),
                plan.started.to_string(),
            ]);
        }
        app.table(table)
    })
}
