//! `handoff index`

use handoff_ledger::{Explanation, IndexFiles, Metadata, Timestamp};
use serde_json::json;

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Give a feature its context index
    Create(Files),
    /// Record a file that an agent produced
    AddOutput {
        #[command(flatten)]
        of: Of,
        /// The agent
        #[arg(value_name = "AGENT")]
        producer: Text,
        /// The file; it need not exist yet
        path: Text,
        /// A small JSON object, merged into the agent's metadata
        #[arg(value_name = "METADATA_JSON")]
        metadata: Option<Text>,
    },
    /// Add context or reference files
    AddFiles(Files),
    /// Take a path out of the index
    Remove {
        #[command(flatten)]
        of: Of,
        /// The path
        path: Text,
    },
    /// Print what one agent needs, as JSON
    GetContext {
        #[command(flatten)]
        of: Of,
        /// The agent
        #[arg(value_name = "AGENT")]
        reader: Text,
        /// Print the delegation prompt instead
        #[arg(long)]
        prompt: bool,
        /// The task to put in the prompt
        #[arg(long, requires = "prompt")]
        task: Option<Text>,
        /// Say why each file is in or out, and what that saves
        #[arg(long, conflicts_with = "prompt")]
        explain: bool,
    },
    /// Print the whole index as JSON
    Show(Of),
    /// List the indexes
    List,
}

#[derive(clap::Args)]
pub struct Of {
    /// The feature
    #[arg(value_name = "FEATURE")]
    name: Text,
}

#[derive(clap::Args)]
pub struct Files {
    #[command(flatten)]
    of: Of,
    /// Standards and guides; each agent gets those that concern it
    #[arg(long, num_args = 1.., value_name = "PATH")]
    context_files: Vec<Text>,
    /// Existing code to look at
    #[arg(long, num_args = 1.., value_name = "PATH")]
    reference_files: Vec<Text>,
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    let ledger = app.ledger.clone();
    match command {
        Command::Create(Files {
            of,
            context_files,
            reference_files,
        }) => {
            let receipt = ledger.create_index(
                &of.name,
                &IndexFiles::new()
                    .context(context_files)
                    .reference(reference_files),
            )?;
            app.receipt(
                &format!("Context index created for: {}", &*of.name),
                &receipt,
            )
        }
        Command::AddFiles(Files {
            of,
            context_files,
            reference_files,
        }) => app.receipt(
            "Files added",
            &ledger.add_index_files(
                &of.name,
                &IndexFiles::new()
                    .context(context_files)
                    .reference(reference_files),
            )?,
        ),
        Command::AddOutput {
            of,
            producer,
            path,
            metadata,
        } => {
            let metadata = metadata
                .filter(|json| !json.is_empty())
                .map_or_else(|| Ok(Metadata::default()), |json| json.parse())?;
            let receipt = ledger.add_output(&of.name, &producer, &path, &metadata)?;
            app.receipt(
                &format!("Added {} output: {}", &*producer, &*path),
                &receipt,
            )
        }
        Command::Remove { of, path } => app.receipt(
            &format!("Removed {}", &*path),
            &ledger.remove_from_index(&of.name, &path)?,
        ),
        Command::GetContext {
            of,
            reader,
            explain: true,
            ..
        } => explain(&ledger.explain_context(&of.name, &reader)?, app),
        Command::GetContext {
            of,
            reader,
            prompt: true,
            task,
            ..
        } => {
            let prompt = ledger
                .delegation_prompt(&ledger.context_for(&of.name, &reader)?, task.as_deref())?;
            app.result(&json!({"prompt": prompt}), |app| app.line(&prompt))
        }
        Command::GetContext { of, reader, .. } => app.json(&ledger.context_for(&of.name, &reader)?),
        Command::Show(of) => app.json(&ledger.index(&of.name)?),
        Command::List => {
            let indexes = ledger.indexes()?;
            let rows = indexes.iter().map(|index| {
                vec![
                    index.feature.clone(),
                    index.updated.age(Timestamp::now()),
                    index.agents.join(", "),
                ]
            });
            app.result(&indexes, |app| {
                if indexes.is_empty() {
                    app.line("No context indexes.")
                } else {
                    app.table(rows)
                }
            })
        }
    }
}

fn explain(explanation: &Explanation, app: &mut App) -> Outcome {
    app.result(explanation, |app| {
        let Explanation { agent, tokens, total_tokens, saved_percent, .. } = explanation;
        if explanation.fallback {
            app.line(format!("No rule names {agent}, so the fallback applies."))?;
        }
        app.table(explanation.files.iter().map(|file| {
            let size = file.tokens.map_or_else(|| "not readable".to_owned(), |tokens| format!("{tokens} tokens"));
            vec![if file.included { "in" } else { "out" }.to_owned(), file.path.clone(), size, file.reason.clone()]
        }))?;
        app.line(format!(
            "{agent} gets about {tokens} of {total_tokens} tokens: {saved_percent}% saved against passing everything."
        ))
    })
}
