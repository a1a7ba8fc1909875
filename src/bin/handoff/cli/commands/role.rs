//! `handoff role`

use std::path::PathBuf;

use handoff_ledger::{NewRoleContext, Role, RoleStatus};

use crate::cli::app::{App, counted, with};
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Save where a role stopped
    Write(Box<Write>),
    /// Print a role's context, to go on from
    Show(Whose),
    /// List the contexts of a feature, or of all
    List {
        /// The task folder, whose name is the feature's
        #[arg(long, value_name = "DIR")]
        task_dir: Option<Text>,
    },
}

#[derive(clap::Args)]
pub struct Whose {
    /// The role, such as analyst
    role: Text,
    /// Keeps a context apart from the role's others
    #[arg(long)]
    scope: Option<Text>,
    /// The feature's task folder, which is remembered; alone, its name is the feature's
    #[arg(long, value_name = "DIR")]
    task_dir: Option<Text>,
}

#[derive(clap::Args)]
pub struct Write {
    #[command(flatten)]
    whose: Whose,
    /// completed, clarification_needed, implementation_error or in_progress
    #[arg(long, required_unless_present = "from")]
    status: Option<RoleStatus>,
    /// Steps to add to those completed earlier
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    completed_steps: Option<Vec<Text>>,
    /// What the role found out; left out, the earlier findings stay
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    findings: Option<Vec<Text>>,
    /// What it took for granted; left out, the earlier ones stay
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    assumptions: Option<Vec<Text>>,
    /// All the questions that it waits on, with clarification_needed
    #[arg(long, num_args = 0.., value_name = "TEXT")]
    questions: Option<Vec<Text>>,
    /// Read the context from Markdown or JSON (- for stdin); flags override it
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
}

impl Whose {
    fn role(self, app: &App) -> Role {
        let role = with(
            with(Role::new(self.role), self.scope, Role::scope),
            self.task_dir,
            Role::task_dir,
        );
        with(role, app.feature.clone(), Role::feature)
    }
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::Write(args) => write(*args, app),
        Command::Show(whose) => {
            let context = app.ledger.role_context(&whose.role(app))?;
            app.result(&context, |app| app.line(app.ledger.role_prompt(&context)?))
        }
        Command::List { task_dir } => {
            let contexts = app
                .ledger
                .role_contexts(app.globals.feature.as_deref(), task_dir.as_deref())?;
            let rows = contexts.iter().map(|context| {
                let role = context.scope.as_ref().map_or_else(
                    || context.role.clone(),
                    |scope| format!("{}:{scope}", context.role),
                );
                let waiting = if context.questions.is_empty() {
                    String::new()
                } else {
                    counted(context.questions.len(), "open question")
                };
                vec![
                    context.feature.clone(),
                    role,
                    context.status.unwrap_or_default().as_str().to_owned(),
                    context.path.clone(),
                    waiting,
                ]
            });
            app.result(&contexts, |app| {
                if contexts.is_empty() {
                    app.line("No role contexts.")
                } else {
                    app.table(rows)
                }
            })
        }
    }
}

fn write(args: Write, app: &mut App) -> Outcome {
    let mut new = match &args.from {
        Some(path) => app
            .input(path)
            .and_then(|(name, reader)| Ok(app.ledger.read_role_context(name, reader)?))?,
        None => NewRoleContext::new(),
    };
    new = with(new, args.status, NewRoleContext::status);
    new = with(new, args.completed_steps, NewRoleContext::completed_steps);
    new = with(new, args.findings, NewRoleContext::findings);
    new = with(new, args.assumptions, NewRoleContext::assumptions);
    new = with(new, args.questions, NewRoleContext::questions);
    let receipt = app.ledger.write_role_context(&args.whose.role(app), &new)?;
    app.receipt("Context recorded", &receipt)
}
