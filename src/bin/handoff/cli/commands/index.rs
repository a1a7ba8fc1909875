//! `handoff index`

use handoff_ledger::{Explanation, IndexFiles, IndexSummary, Metadata, RoutedFile, Timestamp};
use serde_json::json;

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Give a feature its context index
    Create(FilesArgs),
    /// Record a file that an agent produced
    AddOutput {
        #[command(flatten)]
        feature: FeatureArg,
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
    AddFiles(FilesArgs),
    /// Take a path out of the index
    Remove {
        #[command(flatten)]
        feature: FeatureArg,
        /// The path
        path: Text,
    },
    /// Print what one agent needs, as JSON
    GetContext {
        #[command(flatten)]
        feature: FeatureArg,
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
    Show(FeatureArg),
    /// List the indexes
    List,
}

#[derive(clap::Args)]
pub struct FeatureArg {
    /// The feature, unless --feature names it
    #[arg(value_name = "FEATURE")]
    name: Text,
}

#[derive(clap::Args)]
pub struct FilesArgs {
    #[command(flatten)]
    feature: FeatureArg,
    /// Standards and guides; each agent gets those that concern it
    #[arg(long, num_args = 1.., value_name = "PATH")]
    context_files: Vec<Text>,
    /// Existing code to look at
    #[arg(long, num_args = 1.., value_name = "PATH")]
    reference_files: Vec<Text>,
}

impl FilesArgs {
    fn index_files(&self) -> IndexFiles {
        IndexFiles::new()
            .context(self.context_files.clone())
            .reference(self.reference_files.clone())
    }
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::Create(args) => {
            let feature = &args.feature.name;
            let receipt = app.ledger.create_index(feature, &args.index_files())?;
            app.receipt(&format!("Context index created for: {feature}"), &receipt)
        }
        Command::AddFiles(args) => {
            let receipt = app
                .ledger
                .add_index_files(&args.feature.name, &args.index_files())?;
            app.receipt("Files added", &receipt)
        }
        Command::AddOutput {
            feature,
            producer,
            path,
            metadata,
        } => {
            let metadata = match metadata.as_deref() {
                None | Some("") => Metadata::default(),
                Some(json) => json.parse()?,
            };
            let receipt = app
                .ledger
                .add_output(&feature.name, &producer, &path, &metadata)?;
            app.receipt(&format!("Added {producer} output: {path}"), &receipt)
        }
        Command::Remove { feature, path } => {
            let receipt = app.ledger.remove_from_index(&feature.name, &path)?;
            app.receipt(&format!("Removed {path}"), &receipt)
        }
        Command::GetContext {
            feature,
            reader,
            prompt,
            task,
            explain,
        } => {
            if explain {
                let explanation = app.ledger.explain_context(&feature.name, &reader)?;
                return app.result(&explanation, |app| print_explanation(&explanation, app));
            }

            let context = app.ledger.context_for(&feature.name, &reader)?;
            if prompt {
                let text = app.ledger.delegation_prompt(&context, task.as_deref())?;
                return app.result(&json!({"prompt": text}), |app| app.line(&text));
            }
            app.json(&context)
        }
        Command::Show(feature) => {
            let index = app.ledger.index(&feature.name)?;
            app.json(&index)
        }
        Command::List => {
            let indexes = app.ledger.indexes()?;
            app.list(&indexes, index_row, "No context indexes.")
        }
    }
}

fn index_row(index: &IndexSummary) -> Vec<String> {
    vec![
        index.feature.clone(),
        index.updated.age(Timestamp::now()),
        index.agents.join(", "),
    ]
}

fn print_explanation(explanation: &Explanation, app: &mut App) -> Outcome {
    let agent = &explanation.agent;
    if explanation.fallback {
        app.line(format!("No rule names {agent}, so the fallback applies."))?;
    }

    app.table(explanation.files.iter().map(file_row))?;
    app.line(format!(
        "{agent} gets about {} of {} tokens: {}% saved against passing everything.",
        explanation.tokens, explanation.total_tokens, explanation.saved_percent
    ))
}

fn file_row(file: &RoutedFile) -> Vec<String> {
    let side = if file.included { "in" } else { "out" };
    let size = match file.tokens {
        Some(tokens) => format!("{tokens} tokens"),
        None => "not readable".to_owned(),
    };
    vec![
        side.to_owned(),
        file.path.clone(),
        size,
        file.reason.clone(),
    ]
}
