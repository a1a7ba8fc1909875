//! `handoff setup`, `uninstall` and `instructions`

use handoff_ledger::{Error, ErrorKind};
use serde_json::json;

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::{ask, say};
use crate::event_line::one_line;
use crate::host::Host;
use crate::setup::{self, Edit, Plan, Scope, Site, doctor};

const ADVICE_FOR_ALL_PROJECTS: [&str; 2] = [
    "A git project starts its ledger when an agent first changes a file there; \
     `git config handoff.enabled false` keeps a project out.",
    "Each session's prompts, last answer, commands and changed paths are kept for 30 days in the project's \
     .handoff folder, masked and never synced; hooks.trails = false turns that off.",
];

#[derive(clap::Args)]
pub struct Args {
    /// The hosts [default: those that are installed, or that the project has a folder for]
    #[arg(value_name = "HOST")]
    hosts: Vec<Host>,
    /// Wire the hosts once, for all your projects
    #[arg(long)]
    user: bool,
    /// Wire this project with nothing to commit
    #[arg(long, conflicts_with = "user")]
    local: bool,
    /// Show the diff, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take our entries out again
    #[arg(long)]
    remove: bool,
}

#[derive(clap::Args)]
pub struct UninstallArgs {
    /// Also delete the ledger, its spare, trails, local refs and unedited views
    #[arg(long)]
    purge: bool,
    /// Do not ask before deleting
    #[arg(long, short)]
    yes: bool,
    /// Show the diff, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct InstructionsArgs {
    /// The agent's role, such as orchestrator or reviewer
    #[arg(long)]
    role: Option<Text>,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let site = chosen_site(&args, app)?;
    let hosts = chosen_hosts(&args, &site)?;

    if args.remove {
        let plan = Plan::remove(&app.ledger, &site, &hosts);
        return carry_out(&plan, args.dry_run, &[], app);
    }

    let plan = Plan::install(&app.ledger, &site, &hosts);
    let mut advice = advice_after_setup(&site, &hosts, &plan);
    if site.scope == Scope::User {
        advice.extend(ADVICE_FOR_ALL_PROJECTS.map(str::to_owned));
        return carry_out(&plan, args.dry_run, &advice, app);
    }

    if let Some(dir) = app.ledger.trails_dir() {
        let dir = dir.strip_prefix(app.ledger.root()).unwrap_or(&dir);
        advice.push(format!(
            "Each session's prompts, last answer, commands and changed paths are kept for 30 days in {}, \
             masked and never synced; hooks.trails = false turns that off.",
            dir.display()
        ));
    }
    advice.extend(advice_on_notes(app));
    carry_out(&plan, args.dry_run, &advice, app)
}

/// Setting up must not fail for a note or a ledger that cannot be read.
fn advice_on_notes(app: &App) -> Option<String> {
    const NAMED: usize = 5;

    let files = app.ledger.importable_files().ok()?;
    if files.is_empty() {
        return None;
    }

    let mut names = files[..files.len().min(NAMED)].join(", ");
    if files.len() > NAMED {
        names += &format!(" and {} more", files.len() - NAMED);
    }
    Some(format!(
        "`handoff import` would take in {}.",
        one_line(&names)
    ))
}

fn chosen_site(args: &Args, app: &App) -> Outcome<Site> {
    if args.local {
        return Ok(Site::local(app.ledger.root()));
    }
    if !args.user {
        return Ok(Site::project(app.ledger.root()));
    }

    let Some(site) = Site::user() else {
        let hint = "set HOME to it, or leave out --user";
        return Err(Error::new(ErrorKind::NotFound, "your home folder was not found", hint).into());
    };
    Ok(site)
}

fn chosen_hosts(args: &Args, site: &Site) -> Outcome<Vec<Host>> {
    let mut hosts = if !args.hosts.is_empty() {
        args.hosts.clone()
    } else if args.remove {
        Host::ALL.to_vec()
    } else {
        setup::detected(&site.root)
    };

    if hosts.is_empty() {
        let hint = "name one, as in `handoff setup claude`, or see `handoff instructions`";
        return Err(Error::new(ErrorKind::NotFound, "no agent host was found", hint).into());
    }

    hosts.sort_by_key(|host| host.name());
    hosts.dedup();
    Ok(hosts)
}

fn advice_after_setup(site: &Site, hosts: &[Host], plan: &Plan) -> Vec<String> {
    let mut advice = Vec::new();
    for host in hosts {
        advice.push(format!(
            "In {}: {}.",
            host.name(),
            setup::still_to_do(site, *host)
        ));
    }
    if let Some(finding) = doctor::path_finding() {
        advice.push(format!("{}; {}.", finding.message, finding.fix));
    }
    if site.scope == Scope::Project && !plan.edits.is_empty() {
        let sharing = "Commit these files to share the setup. \
                       The log ignores itself, and travels by `handoff sync`.";
        advice.push(sharing.to_owned());
    }
    advice
}

pub fn uninstall(args: UninstallArgs, app: &mut App) -> Outcome {
    let mut remarks = Vec::new();
    if !args.purge {
        remarks.push("The ledger and its views stay; --purge deletes them.".to_owned());
    } else if args.dry_run {
        remarks.push("The ledger and its unedited views would be deleted.".to_owned());
    } else {
        if !args.yes {
            confirm_purge()?;
        }
        for place in app.ledger.purge()? {
            remarks.push(format!("removed {place}"));
        }
    }

    if let Some(user) = Site::user()
        && user.root != app.ledger.root()
        && !setup::wired_at(&user).is_empty()
    {
        remarks.push(
            "Your own hooks for all projects stay; `git config handoff.enabled false` keeps them out of this one, \
             and `handoff setup --user --remove` takes them out.".to_owned(),
        );
    }

    let mut plan = Plan::uninstall(&app.ledger);
    if args.purge {
        plan.unhide_views();
    }
    carry_out(&plan, args.dry_run, &remarks, app)
}

fn confirm_purge() -> Outcome {
    let question =
        "This deletes every event that is not synced elsewhere, for good. Type yes to go on:";
    if ask(question).as_deref() == Some("yes") {
        return Ok(());
    }

    let cause = "deleting the ledger was not confirmed, so nothing was changed";
    Err(Error::new(ErrorKind::Refused, cause, "answer yes, or give --yes").into())
}

/// Makes the plan's edits, or in a dry run shows them, and fails if it had to leave a file alone.
fn carry_out(plan: &Plan, dry_run: bool, advice: &[String], app: &mut App) -> Outcome {
    if !dry_run {
        apply_edits(plan)?;
    }

    let files: Vec<_> = plan.edits.iter().map(edit_as_json).collect();
    let result = json!({
        "dry_run": dry_run,
        "files": files,
        "refused": plan.refused,
        "to_do": advice,
    });
    app.result(&result, |app| {
        if plan.edits.is_empty() {
            app.line("No file needs to change.")?;
        }
        if dry_run {
            print_diffs(plan, app)
        } else {
            print_done(plan, advice, app)
        }
    })?;
    app.flush()?;

    if plan.refused.is_empty() {
        return Ok(());
    }
    for refusal in &plan.refused {
        say("error", &format!("left alone {refusal}"));
    }
    say("hint", "correct that, and run this again");
    Err(Failure::Check(ErrorKind::Refused))
}

fn apply_edits(plan: &Plan) -> Outcome {
    for edit in &plan.edits {
        edit.apply(&plan.root).map_err(|error| {
            let cause = format!("cannot change {}: {error}", edit.path);
            Error::new(
                ErrorKind::Io,
                cause,
                "check its permissions, and run this again",
            )
        })?;
    }
    Ok(())
}

fn edit_as_json(edit: &Edit) -> serde_json::Value {
    json!({"path": edit.path, "removed": edit.after.is_none(), "diff": edit.diff()})
}

fn print_diffs(plan: &Plan, app: &mut App) -> Outcome {
    for edit in &plan.edits {
        app.line(edit.diff())?;
    }
    Ok(())
}

fn print_done(plan: &Plan, advice: &[String], app: &mut App) -> Outcome {
    for edit in &plan.edits {
        match edit.after {
            Some(_) => app.line(format!("wrote {}", edit.path))?,
            None => app.line(format!("removed {}", edit.path))?,
        }
    }
    for line in advice {
        app.line(line)?;
    }
    Ok(())
}

pub fn instructions(args: InstructionsArgs, app: &mut App) -> Outcome {
    let text = app.ledger.instructions(args.role.as_deref())?;
    app.result(&json!({"text": text}), |app| app.line(&text))
}
