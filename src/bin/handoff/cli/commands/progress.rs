//! `handoff progress`

use handoff_ledger::{NewProgressRow, StepStatus, Timestamp};

use crate::cli::app::{App, with};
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
    let feature = app.globals.feature.as_deref();
    match command {
        Command::Append {
            step,
            status,
            message,
            timestamp,
            ..
        } => {
            let feature = app
                .feature
                .clone()
                .ok_or_else(|| usage("the row has no feature", "give --plan-id"))?;
            let row = with(
                with(
                    NewProgressRow::new(feature, step, status),
                    message,
                    NewProgressRow::message,
                ),
                timestamp,
                NewProgressRow::time,
            );
            let receipt = app.ledger.log_progress(&row)?;
            app.receipt("Row recorded", &receipt)
        }
        Command::List => {
            let rows = app.ledger.progress(feature)?;
            let cells = rows.iter().map(|row| {
                [
                    &row.timestamp,
                    &row.plan_id,
                    &row.step,
                    row.status.as_str(),
                    &row.agent,
                    &row.message,
                ]
            });
            let heading = ["Timestamp", "Plan ID", "Step", "Status", "Agent", "Message"];
            app.result(&rows, |app| {
                app.table(
                    [heading]
                        .into_iter()
                        .chain(cells)
                        .map(|row| row.map(str::to_owned).into()),
                )
            })
        }
        Command::Summary => {
            let plans = app.ledger.progress_summary(feature)?;
            let cells = plans.iter().map(|plan| {
                let counts = [
                    plan.total,
                    plan.done,
                    plan.failed,
                    plan.skipped,
                    plan.started,
                ]
                .map(|count| count.to_string());
                [plan.plan_id.clone()].into_iter().chain(counts).collect()
            });
            let heading = ["Plan ID", "Total", "done", "failed", "skipped", "started"]
                .map(str::to_owned)
                .into();
            app.result(&plans, |app| app.table([heading].into_iter().chain(cells)))
        }
    }
}
