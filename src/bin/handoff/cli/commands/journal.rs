//! `handoff journal`

use handoff_ledger::{Adr, Contract, Journal, JournalStatus, JournalSummary, JournalUpdate};
use serde_json::Number;

use crate::cli::app::App;
use crate::cli::arguments::{Text, strings};
use crate::cli::failure::Outcome;
use crate::event_line::one_line;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Begin a journal
    Create {
        /// The feature
        #[arg(value_name = "FEATURE")]
        name: Text,
        /// What was asked for
        request: Text,
        #[command(flatten)]
        changes: Box<Changes>,
    },
    /// Add to a journal: lists grow, and single values are replaced
    Update {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        changes: Box<Changes>,
    },
    /// Note that a stage is complete; this passes no gate
    StageComplete {
        #[command(flatten)]
        which: Which,
        /// The stage
        stage: Text,
        /// What it produced
        #[arg(value_name = "OUTPUT")]
        paths: Vec<Text>,
        /// The same, as a flag
        #[arg(long, num_args = 1.., value_name = "PATH")]
        outputs: Vec<Text>,
    },
    /// Add a decision to those that stand for the feature
    Decide {
        #[command(flatten)]
        which: Which,
        /// What was decided
        decision: Text,
        /// Why
        #[arg(value_name = "RATIONALE")]
        reason: Option<Text>,
        /// The same, as a flag
        #[arg(long, conflicts_with = "reason")]
        rationale: Option<Text>,
    },
    /// Note files that were created
    AddFile {
        #[command(flatten)]
        which: Which,
        /// The files
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<Text>,
    },
    /// Print a journal as JSON
    Load(Which),
    /// Print a journal in figures
    Summary(Which),
    /// List the journals
    List,
}

#[derive(clap::Args)]
pub struct Which {
    /// The journal's id, or a feature for its latest
    id: Text,
}

#[derive(clap::Args)]
pub struct Changes {
    /// The same as JSON, with the keys of `journal load`; flags add to it
    #[arg(value_name = "JSON")]
    given: Option<Text>,
    /// in_progress, completed or blocked
    #[arg(long)]
    status: Option<JournalStatus>,
    /// The stage that the work is in
    #[arg(long, value_name = "TEXT")]
    current_stage: Option<Text>,
    /// Standards and guides to load
    #[arg(long, num_args = 1.., value_name = "PATH")]
    context_files: Vec<Text>,
    /// Existing code to look at
    #[arg(long, num_args = 1.., value_name = "PATH")]
    reference_files: Vec<Text>,
    /// What must be true at the end
    #[arg(long, num_args = 1.., value_name = "TEXT")]
    exit_criteria: Vec<Text>,
    /// User stories
    #[arg(long, num_args = 1.., value_name = "TEXT")]
    stories: Vec<Text>,
    /// The work's bounded context
    #[arg(long, value_name = "NAME")]
    bounded_context: Option<Text>,
    /// Its module
    #[arg(long, value_name = "NAME")]
    module: Option<Text>,
    /// Its vertical slice
    #[arg(long, value_name = "NAME")]
    vertical_slice: Option<Text>,
    /// Its RICE score
    #[arg(long, value_name = "N")]
    rice_score: Option<Number>,
    /// Its WSJF score
    #[arg(long, value_name = "N")]
    wsjf_score: Option<Number>,
    /// The release that it is for
    #[arg(long, value_name = "NAME")]
    release_slice: Option<Text>,
    /// An interface; may repeat
    #[arg(long, num_args = 4, value_names = ["TYPE", "NAME", "PATH", "STATUS"])]
    contract: Vec<Text>,
    /// A decision record; may repeat
    #[arg(long, num_args = 3, value_names = ["ID", "TITLE", "PATH"])]
    adr: Vec<Text>,
}

fn set<T>(slot: &mut Option<T>, given: Option<impl Into<T>>) {
    *slot = given.map(Into::into).or(slot.take());
}

impl Changes {
    fn update(self) -> Outcome<JournalUpdate> {
        let mut update: JournalUpdate = self.given.as_deref().unwrap_or("{}").parse()?;
        set(&mut update.status, self.status);
        set(&mut update.current_stage, self.current_stage);
        set(
            &mut update.architecture.bounded_context,
            self.bounded_context,
        );
        set(&mut update.architecture.module, self.module);
        set(&mut update.architecture.vertical_slice, self.vertical_slice);
        set(&mut update.priorities.rice_score, self.rice_score);
        set(&mut update.priorities.wsjf_score, self.wsjf_score);
        set(&mut update.priorities.release_slice, self.release_slice);
        update.context_files.extend(strings(self.context_files));
        update.reference_files.extend(strings(self.reference_files));
        update.exit_criteria.extend(strings(self.exit_criteria));
        update.stories.extend(strings(self.stories));
        let given = |text: String| Some(text).filter(|text| !text.is_empty());
        for [kind, name, path, status] in self
            .contract
            .as_chunks()
            .0
            .iter()
            .map(|words| words.clone().map(String::from))
        {
            let mut contract = Contract::default();
            (contract.kind, contract.name, contract.path, contract.status) =
                (kind, name, given(path), status);
            update.contracts.push(contract);
        }
        for [id, title, path] in self
            .adr
            .as_chunks()
            .0
            .iter()
            .map(|words| words.clone().map(String::from))
        {
            let mut adr = Adr::default();
            (adr.id, adr.title, adr.path) = (id, given(title), given(path));
            update.adrs.push(adr);
        }
        Ok(update)
    }
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    let ledger = app.ledger.clone();
    match command {
        Command::Create {
            name,
            request,
            changes,
        } => {
            let created = ledger.create_journal(&name, &request, &changes.update()?)?;
            app.result(&created, |app| {
                app.receipt(
                    &format!("Journal created: {}", created.id),
                    &created.receipt,
                )
            })
        }
        Command::Update { which, changes } => app.receipt(
            "Journal updated",
            &ledger.update_journal(&which.id, &changes.update()?)?,
        ),
        Command::StageComplete {
            which,
            stage,
            paths,
            outputs,
        } => {
            let outputs = [strings(paths), strings(outputs)].concat();
            app.receipt(
                "Stage noted",
                &ledger.complete_journal_stage(&which.id, &stage, &outputs)?,
            )
        }
        Command::Decide {
            which,
            decision,
            reason,
            rationale,
        } => app.receipt(
            "Decision recorded",
            &ledger.add_decision(&which.id, &decision, reason.or(rationale).as_deref())?,
        ),
        Command::AddFile { which, paths } => {
            let mut update = JournalUpdate::default();
            update.files.extend(strings(paths));
            app.receipt("File noted", &ledger.update_journal(&which.id, &update)?)
        }
        Command::Load(which) => app.json(&ledger.journal(&which.id)?),
        Command::Summary(which) => summarize(&ledger.journal(&which.id)?.summary(), app),
        Command::List => {
            let journals = ledger.journals(app.globals.feature.as_deref())?;
            let rows = journals.iter().map(|journal| {
                vec![
                    journal.id.clone(),
                    journal.status.as_str().to_owned(),
                    journal.request.clone(),
                ]
            });
            let summaries: Vec<_> = journals.iter().map(Journal::summary).collect();
            app.result(&summaries, |app| {
                if journals.is_empty() {
                    app.line("No journals.")
                } else {
                    app.table(rows)
                }
            })
        }
    }
}

fn summarize(summary: &JournalSummary, app: &mut App) -> Outcome {
    let facts = [
        ("Feature", summary.feature.clone()),
        ("Status", summary.status.as_str().to_owned()),
        ("Current Stage", one_line(&summary.current_stage)),
        ("Completed Stages", summary.completed_stages.to_string()),
        ("Decisions Made", summary.total_decisions.to_string()),
        ("Files Created", summary.files_created.to_string()),
        (
            "Exit Criteria",
            format!(
                "{}/{}",
                summary.exit_criteria_met, summary.exit_criteria_total
            ),
        ),
    ];
    app.result(summary, |app| {
        app.line(format!(
            "Session Summary:{}",
            facts
                .map(|(name, value)| format!("\n  {name}: {value}"))
                .concat()
        ))
    })
}
