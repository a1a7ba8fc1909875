//! `handoff setup`, `uninstall`, `doctor` and `instructions`

use handoff_ledger::{Error, ErrorKind};
use serde_json::json;

use crate::cli::app::{App, counted};
use crate::cli::arguments::Text;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::{ask, say};
use crate::host::Host;
use crate::setup::{self, Plan, doctor};

#[derive(clap::Args)]
pub struct Args {
    /// The hosts [default: those that are installed, or that the project has a folder for]
    #[arg(value_name = "HOST")]
    hosts: Vec<Host>,
    /// Show the diff, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take our entries out again
    #[arg(long)]
    remove: bool,
}

#[derive(clap::Args)]
pub struct UninstallArgs {
    /// Also delete the ledger, its spare, local refs and unedited views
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

pub fn run(
    Args {
        mut hosts,
        dry_run,
        remove,
    }: Args,
    app: &mut App,
) -> Outcome {
    if hosts.is_empty() {
        hosts = if remove {
            Host::ALL.into()
        } else {
            setup::detected(app.ledger.root())
        };
    }
    hosts.sort_by_key(|host| host.name());
    hosts.dedup();
    if hosts.is_empty() {
        return Err(Error::new(
            ErrorKind::NotFound,
            "no agent host was found",
            "name one, as in `handoff setup claude`, or see `handoff instructions`",
        )
        .into());
    }
    if remove {
        return carry_out(&Plan::remove(&app.ledger, &hosts), dry_run, Vec::new(), app);
    }
    let plan = Plan::install(&app.ledger, &hosts);
    let mut advice: Vec<_> = hosts
        .iter()
        .map(|host| format!("In {}: {}.", host.name(), setup::still_to_do(*host)))
        .collect();
    advice.extend(
        doctor::path_finding().map(|finding| format!("{}; {}.", finding.message, finding.fix)),
    );
    advice.extend((!plan.edits.is_empty()).then(|| {
        "Commit these files to share the setup. The log ignores itself, and travels by `handoff sync`.".to_owned()
    }));
    carry_out(&plan, dry_run, advice, app)
}

fn carry_out(plan: &Plan, dry_run: bool, advice: Vec<String>, app: &mut App) -> Outcome {
    for edit in plan.edits.iter().filter(|_| !dry_run) {
        edit.apply(app.ledger.root()).map_err(|error| {
            Error::new(
                ErrorKind::Io,
                format!("cannot change {}: {error}", edit.path),
                "check its permissions, and run this again",
            )
        })?;
    }
    let files: Vec<_> = plan
        .edits
        .iter()
        .map(
            |edit| json!({"path": edit.path, "removed": edit.after.is_none(), "diff": edit.diff()}),
        )
        .collect();
    app.result(
        &json!({"dry_run": dry_run, "files": files, "refused": plan.refused, "to_do": advice}),
        |app| {
            for edit in &plan.edits {
                app.line(if dry_run {
                    edit.diff()
                } else {
                    format!(
                        "{} {}",
                        if edit.after.is_some() {
                            "wrote"
                        } else {
                            "removed"
                        },
                        edit.path
                    )
                })?;
            }
            plan.edits
                .is_empty()
                .then(|| app.line("No file needs to change."))
                .transpose()?;
            advice
                .iter()
                .filter(|_| !dry_run)
                .try_for_each(|line| app.line(line))
        },
    )?;
    app.flush()?;
    plan.refused
        .iter()
        .for_each(|why| say("error", &format!("left alone {why}")));
    if plan.refused.is_empty() {
        return Ok(());
    }
    say("hint", "correct that, and run this again");
    Err(Failure::Check(ErrorKind::Refused))
}

pub fn uninstall(args: UninstallArgs, app: &mut App) -> Outcome {
    let purges = args.purge && !args.dry_run;
    if purges
        && !args.yes
        && ask(
            "This deletes every event that is not synced elsewhere, for good. Type yes to go on:",
        )
        .as_deref()
            != Some("yes")
    {
        return Err(Error::new(
            ErrorKind::Refused,
            "deleting the ledger was not confirmed, so nothing was changed",
            "answer yes, or give --yes",
        )
        .into());
    }
    let purged = if purges {
        app.ledger.purge()?
    } else {
        Vec::new()
    };
    let mut lines: Vec<_> = purged
        .iter()
        .map(|place| format!("removed {place}"))
        .collect();
    lines.extend(
        (!args.purge).then(|| "The ledger and its views stay; --purge deletes them.".to_owned()),
    );
    lines.extend(
        (args.purge && args.dry_run)
            .then(|| "The ledger and its unedited views would be deleted.".to_owned()),
    );
    carry_out(
        &Plan::remove(&app.ledger, &Host::ALL),
        args.dry_run,
        lines,
        app,
    )
}

pub fn doctor(app: &mut App) -> Outcome {
    let root = app.ledger.root();
    // Finding damage drops the cache, and the hooks' faults with it.
    let outside = doctor::findings(root);
    let findings = [app.ledger.diagnose(), outside].concat();
    let hosts: Vec<_> = Host::ALL
        .into_iter()
        .filter(|host| setup::is_wired(root, *host))
        .map(Host::name)
        .collect();
    app.result(
        &json!({"ok": findings.is_empty(), "hosts": hosts, "problems": findings}),
        |app| {
            findings.iter().try_for_each(|finding| {
                app.line(format!("{}\n  fix: {}", finding.message, finding.fix))
            })?;
            let hosts = if hosts.is_empty() {
                "no host is set up; `handoff setup` does that".to_owned()
            } else {
                format!("set up for {}", hosts.join(", "))
            };
            app.line(format!(
                "{}; {hosts}",
                if findings.is_empty() {
                    "ok".to_owned()
                } else {
                    counted(findings.len(), "problem")
                }
            ))
        },
    )?;
    if findings.is_empty() {
        Ok(())
    } else {
        Err(Failure::Check(ErrorKind::Refused))
    }
}

pub fn instructions(args: InstructionsArgs, app: &mut App) -> Outcome {
    let text = app.ledger.instructions(args.role.as_deref())?;
    app.result(&json!({"text": text}), |app| app.line(&text))
}
