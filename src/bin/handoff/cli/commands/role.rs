//! `handoff role`

use std::path::PathBuf;

use handoff_ledger::{NewRoleContext, Role, RoleContext, RoleStatus};

use crate::cli::app::{App, counted};
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Save where a role stopped
    Write(Box<WriteArgs>),
    /// Print a role's context, to go on from
    Show(RoleArgs),
    /// List the contexts of a feature, or of all
    List {
        /// The task folder, whose name is the feature's
        #[arg(long, value_name = "DIR")]
        task_dir: Option<Text>,
    },
}

#[derive(clap::Args)]
pub struct RoleArgs {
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
pub struct WriteArgs {
    #[command(flatten)]
    role: RoleArgs,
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

impl RoleArgs {
    fn into_role(self, app: &App) -> Role {
        let mut role = Role::new(self.role);
        if let Some(scope) = self.scope {
            role = role.scope(scope);
        }
        if let Some(dir) = self.task_dir {
            role = role.task_dir(dir);
        }
        if let Some(feature) = &app.feature {
            role = role.feature(feature);
        }
        role
    }
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::Write(args) => write(*args, app),
        Command::Show(args) => {
            let context = app.ledger.role_context(&args.into_role(app))?;
            app.result(&context, |app| {
                let prompt = app.ledger.role_prompt(&context)?;
                app.line(prompt)
            })
        }
        Command::List { task_dir } => {
            let feature = app.globals.feature.as_deref();
            let contexts = app.ledger.role_contexts(feature, task_dir.as_deref())?;
            app.list(&contexts, row, "No role contexts.")
        }
    }
}

fn row(context: &RoleContext) -> Vec<String> {
    let role = match &context.scope {
        Some(scope) => format!("{}:{scope}", context.role),
        None => context.role.clone(),
    };
    let questions = match context.questions.len() {
        0 => String::new(),
        count => counted(count, "open question"),
    };

    vec![
        context.feature.clone(),
        role,
        context.status.unwrap_or_default().as_str().to_owned(),
        context.path.clone(),
        questions,
    ]
}

fn write(args: WriteArgs, app: &mut App) -> Outcome {
    let mut context = match &args.from {
        Some(path) => {
            let input = app.input(path)?;
            app.ledger.read_role_context(input.name, input.reader)?
        }
        None => NewRoleContext::new(),
    };

    if let Some(status) = args.status {
        context = context.status(status);
    }
    if let Some(steps) = args.completed_steps {
        context = context.completed_steps(steps);
    }
    if let Some(findings) = args.findings {
        context = context.findings(findings);
    }
    if let Some(assumptions) = args.assumptions {
        context = context.assumptions(assumptions);
    }
    if let Some(questions) = args.questions {
        context = context.questions(questions);
    }

    let role = args.role.into_role(app);
    let receipt = app.ledger.write_role_context(&role, &context)?;
    app.receipt("Context recorded", &receipt)
}
