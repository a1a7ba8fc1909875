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
        /// The feature, unless --feature names it
        #[arg(value_name = "FEATURE")]
        name: Text,
        /// What was asked for
        request: Text,
        #[command(flatten)]
        changes: Box<UpdateArgs>,
    },
    /// Add to a journal: lists grow, and single values are replaced
    Update {
        #[command(flatten)]
        journal: JournalArg,
        #[command(flatten)]
        changes: Box<UpdateArgs>,
    },
    /// Note that a stage is complete; this passes no gate
    StageComplete {
        #[command(flatten)]
        journal: JournalArg,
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
        journal: JournalArg,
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
        journal: JournalArg,
        /// The files
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<Text>,
    },
    /// Print a journal as JSON
    Load(JournalArg),
    /// Print a journal in figures
    Summary(JournalArg),
    /// List the journals
    List,
}

#[derive(clap::Args)]
pub struct JournalArg {
    /// The journal's id, or a feature for its latest, unless --feature names one
    id: Text,
}

#[derive(clap::Args)]
pub struct UpdateArgs {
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

impl UpdateArgs {
    /// The JSON argument, with the flags laid over it.
    fn into_update(self) -> Outcome<JournalUpdate> {
        let mut update: JournalUpdate = self.given.as_deref().unwrap_or("{}").parse()?;
        replace_if_given(&mut update.status, self.status);
        replace_if_given(&mut update.current_stage, self.current_stage);

        let architecture = &mut update.architecture;
        replace_if_given(&mut architecture.bounded_context, self.bounded_context);
        replace_if_given(&mut architecture.module, self.module);
        replace_if_given(&mut architecture.vertical_slice, self.vertical_slice);

        let priorities = &mut update.priorities;
        replace_if_given(&mut priorities.rice_score, self.rice_score);
        replace_if_given(&mut priorities.wsjf_score, self.wsjf_score);
        replace_if_given(&mut priorities.release_slice, self.release_slice);

        update.context_files.extend(strings(self.context_files));
        update.reference_files.extend(strings(self.reference_files));
        update.exit_criteria.extend(strings(self.exit_criteria));
        update.stories.extend(strings(self.stories));

        // clap puts the values of all uses of a flag in one list, and has checked their number.
        let (contracts, _) = self.contract.as_chunks();
        update.contracts.extend(contracts.iter().map(contract));
        let (adrs, _) = self.adr.as_chunks();
        update.adrs.extend(adrs.iter().map(adr));

        Ok(update)
    }
}

fn replace_if_given<T>(field: &mut Option<T>, given: Option<impl Into<T>>) {
    if let Some(value) = given {
        *field = Some(value.into());
    }
}

fn contract([kind, name, path, status]: &[Text; 4]) -> Contract {
    let mut contract = Contract::default();
    contract.kind = kind.to_string();
    contract.name = name.to_string();
    contract.path = unless_empty(path);
    contract.status = status.to_string();
    contract
}

fn adr([id, title, path]: &[Text; 3]) -> Adr {
    let mut adr = Adr::default();
    adr.id = id.to_string();
    adr.title = unless_empty(title);
    adr.path = unless_empty(path);
    adr
}

fn unless_empty(text: &str) -> Option<String> {
    if text.is_empty() {
        return None;
    }
    Some(text.to_owned())
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::Create {
            name,
            request,
            changes,
        } => {
            let update = changes.into_update()?;
            let created = app.ledger.create_journal(&name, &request, &update)?;
            let done = format!("Journal created: {}", created.id);
            app.result(&created, |app| app.receipt(&done, &created.receipt))
        }
        Command::Update { journal, changes } => {
            let update = changes.into_update()?;
            let receipt = app.ledger.update_journal(&journal.id, &update)?;
            app.receipt("Journal updated", &receipt)
        }
        Command::StageComplete {
            journal,
            stage,
            paths,
            outputs,
        } => {
            let outputs = [strings(paths), strings(outputs)].concat();
            let receipt = app
                .ledger
                .complete_journal_stage(&journal.id, &stage, &outputs)?;
            app.receipt("Stage noted", &receipt)
        }
        Command::Decide {
            journal,
            decision,
            reason,
            rationale,
        } => {
            let rationale = reason.as_deref().or(rationale.as_deref());
            let receipt = app.ledger.add_decision(&journal.id, &decision, rationale)?;
            app.receipt("Decision recorded", &receipt)
        }
        Command::AddFile { journal, paths } => {
            let mut update = JournalUpdate::default();
            update.files.extend(strings(paths));
            let receipt = app.ledger.update_journal(&journal.id, &update)?;
            app.receipt("File noted", &receipt)
        }
        Command::Load(journal) => {
            let journal = app.ledger.journal(&journal.id)?;
            app.json(&journal)
        }
        Command::Summary(journal) => {
            let summary = app.ledger.journal(&journal.id)?.summary();
            app.result(&summary, |app| print_summary(&summary, app))
        }
        Command::List => list(app),
    }
}

fn list(app: &mut App) -> Outcome {
    let journals = app.ledger.journals(app.globals.feature.as_deref())?;
    let summaries: Vec<_> = journals.iter().map(Journal::summary).collect();

    app.result(&summaries, |app| {
        if journals.is_empty() {
            return app.line("No journals.");
        }
        app.table(journals.iter().map(row))
    })
}

fn row(journal: &Journal) -> Vec<String> {
    vec![
        journal.id.clone(),
        journal.status.as_str().to_owned(),
        journal.request.clone(),
    ]
}

fn print_summary(summary: &JournalSummary, app: &mut App) -> Outcome {
    let stage = one_line(&summary.current_stage);

    app.line("Session Summary:")?;
    app.line(format!("  Feature: {}", summary.feature))?;
    app.line(format!("  Status: {}", summary.status.as_str()))?;
    app.line(format!("  Current Stage: {stage}"))?;
    app.line(format!("  Completed Stages: {}", summary.completed_stages))?;
    app.line(format!("  Decisions Made: {}", summary.total_decisions))?;
    app.line(format!("  Files Created: {}", summary.files_created))?;
    app.line(format!(
        "  Exit Criteria: {}/{}",
        summary.exit_criteria_met, summary.exit_criteria_total
    ))
}
