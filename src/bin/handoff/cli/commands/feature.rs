//! `handoff feature`

use std::time::Duration;

use handoff_ledger::{
    FeatureSelection, FeatureState, FeatureSummary, Hash, NewFeature, Timestamp, parse_age,
};
use serde::Serialize;

use super::stage::{CloseFlags, print_closed};
use crate::cli::app::App;
use crate::cli::arguments::{Text, strings};
use crate::cli::failure::{Outcome, usage};
use crate::cli::terminal::ask;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the open features, the most recently active first
    List {
        /// Also list closed and abandoned ones
        #[arg(long)]
        all: bool,
        /// Only those with nothing recorded for this long, such as 30d
        #[arg(long, value_name = "AGE", value_parser = parse_age)]
        idle: Option<Duration>,
    },
    /// Add a feature to the backlog; on a terminal it asks for what is missing
    New(TicketArgs),
    /// Change a feature's words, or its place in the backlog
    Edit(TicketArgs),
    /// Claim a feature in this worktree; with a workflow it then closes only through its gates
    Start {
        /// The feature
        id: Option<Text>,
    },
    /// Give a feature back to the backlog; with a workflow its changes are set aside
    Park {
        /// The feature
        id: Option<Text>,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Mark features as finished; with a workflow, one in the backlog must pass its gates, and is
    /// committed and pushed
    Close {
        #[command(flatten)]
        change: ChangeArgs,
        /// Every open feature whose branch was merged, by squash or rebase too
        #[arg(long, conflicts_with_all = ["ids", "idle"])]
        merged: bool,
        #[command(flatten)]
        flags: CloseFlags,
    },
    /// Mark features as given up; with a workflow their changes are set aside
    Abandon(ChangeArgs),
    /// Open features again
    Reopen(ChangeArgs),
}

#[derive(clap::Args)]
pub struct TicketArgs {
    /// The feature's id; for `new`, a random one if this is left out
    id: Option<Text>,
    /// What it is, in a line
    #[arg(long)]
    title: Option<Text>,
    /// What is wanted
    #[arg(long)]
    description: Option<Text>,
    /// All the features that must be done before it starts; with none, it waits for nothing
    #[arg(long, num_args = 0.., value_name = "ID")]
    after: Option<Vec<Text>>,
    /// The feature that it is a part of, and that waits for it; '' for none
    #[arg(long, value_name = "ID")]
    parent: Option<Text>,
    /// From 0, the most urgent, to 4; the usual is 2
    #[arg(long, value_name = "0-4", value_parser = clap::value_parser!(u8).range(0..=4))]
    priority: Option<u8>,
}

impl TicketArgs {
    fn ticket(self) -> NewFeature {
        let mut ticket = NewFeature::new();
        if let Some(title) = self.title {
            ticket = ticket.title(title);
        }
        if let Some(description) = self.description {
            ticket = ticket.description(description);
        }
        if let Some(ids) = self.after {
            ticket = ticket.after(ids);
        }
        if let Some(parent) = self.parent {
            ticket = ticket.parent(parent);
        }
        if let Some(priority) = self.priority {
            ticket = ticket.priority(priority);
        }
        ticket
    }
}

#[derive(clap::Args)]
pub struct ChangeArgs {
    /// The features' names
    #[arg(value_name = "ID")]
    ids: Vec<Text>,
    /// Every feature with nothing recorded for this long, such as 30d
    #[arg(long, value_name = "AGE", value_parser = parse_age, conflicts_with = "ids")]
    idle: Option<Duration>,
    /// Why
    #[arg(long, value_name = "TEXT")]
    reason: Option<Text>,
    /// List what would change, and record nothing
    #[arg(long)]
    dry_run: bool,
}

/// The result of `close`, `abandon` and `reopen`, as `--json` prints it.
#[derive(Serialize)]
struct StateChange {
    /// The last event that was recorded.
    hash: Option<Hash>,
    state: FeatureState,
    dry_run: bool,
    features: Vec<ChangedFeature>,
    commit: Option<String>,
    pushed_to: Option<String>,
}

#[derive(Serialize)]
struct ChangedFeature {
    feature: Option<String>,
    hash: Option<Hash>,
}

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::List { all, idle } => list(all, idle, app),
        Command::New(args) => new(args, app),
        Command::Edit(args) => {
            let id = required_id(args.id.clone(), app)?;
            let receipt = app.ledger.edit_feature(&id, &args.ticket())?;
            app.receipt("Edited", &receipt)
        }
        Command::Start { id } => {
            let receipt = app.ledger.start_feature(&required_id(id, app)?)?;
            app.receipt("Started", &receipt)
        }
        Command::Park { id, reason } => {
            let id = required_id(id, app)?;
            let receipt = app.ledger.park_feature(&id, reason.as_deref())?;
            app.receipt("Parked", &receipt)
        }
        Command::Close {
            change,
            merged: true,
            ..
        } => close_merged(&change, app),
        Command::Close { change, flags, .. } => close(change, &flags, app),
        Command::Abandon(args) => change_state(args, FeatureState::Abandoned, app),
        Command::Reopen(args) => change_state(args, FeatureState::Open, app),
    }
}

fn list(all: bool, idle: Option<Duration>, app: &mut App) -> Outcome {
    let mut features = app.ledger.features()?;
    if !all {
        features.retain(|feature| feature.state == FeatureState::Open);
    }
    if let Some(idle) = idle {
        features.retain(|feature| idle_time(feature) >= idle);
    }

    let if_empty = if all {
        "No features."
    } else {
        "No open features; --all lists the others too."
    };
    app.list(&features, row, if_empty)
}

/// How long ago the feature's last event was. One from a clock that runs ahead counts as now.
fn idle_time(feature: &FeatureSummary) -> Duration {
    let micros = Timestamp::now()
        .micros()
        .saturating_sub(feature.updated.micros());
    Duration::from_micros(u64::try_from(micros).unwrap_or(0))
}

pub fn row(feature: &FeatureSummary) -> Vec<String> {
    let status = match (feature.backlog_status, feature.status) {
        (Some(in_backlog), _) => in_backlog.as_str(),
        (None, Some(of_handoff)) if feature.state == FeatureState::Open => of_handoff.as_str(),
        (None, _) => feature.state.as_str(),
    };

    vec![
        feature.feature.clone(),
        status.to_owned(),
        feature.updated.age(Timestamp::now()),
        feature.branch.clone().unwrap_or_default(),
        feature.task.clone().unwrap_or_default(),
    ]
}

fn new(args: TicketArgs, app: &mut App) -> Outcome {
    let id = args.id.clone().or(app.globals.feature.clone());
    let has_title = args.title.is_some();
    let has_description = args.description.is_some();
    let mut ticket = args.ticket();

    // Whoever gave a title has said all that they meant to, and is asked nothing.
    if !has_title {
        if let Some(title) = ask("Title:") {
            ticket = ticket.title(title);
        }
        if !has_description && let Some(description) = ask("Description:") {
            ticket = ticket.description(description);
        }
    }

    let receipt = app.ledger.new_feature(id.as_deref(), &ticket)?;
    app.receipt("Added to the backlog", &receipt)
}

fn required_id(id: Option<Text>, app: &App) -> Outcome<String> {
    match id.as_deref().or(app.feature.as_deref()) {
        Some(id) => Ok(id.to_owned()),
        None => Err(usage(
            "no feature is named",
            "give an id from `handoff feature list`",
        )),
    }
}

/// A feature in the backlog closes through its gates and makes a commit, so it must be named alone.
/// Any other feature only changes its state, and any number can do that at once.
fn close(args: ChangeArgs, flags: &CloseFlags, app: &mut App) -> Outcome {
    if args.dry_run || args.idle.is_some() {
        return change_state(args, FeatureState::Closed, app);
    }

    let ids = named_features(&args, app);
    let Some(gated) = ids.iter().find(|id| may_be_gated(id, app)) else {
        return change_state(args, FeatureState::Closed, app);
    };

    if ids.len() == 1 {
        return close_through_gates(gated, args.reason.as_deref(), flags, app);
    }

    // Without a workflow, closing makes no commit.
    if !app.ledger.has_workflow() {
        return change_state(args, FeatureState::Closed, app);
    }
    Err(usage(
        &format!("`{gated}` is in the backlog, and closing it makes a commit of its own"),
        "close it by itself",
    ))
}

fn close_merged(args: &ChangeArgs, app: &mut App) -> Outcome {
    if app.globals.feature.is_some() {
        return Err(usage(
            "--merged closes every merged feature, and --feature names one",
            "give only one of them",
        ));
    }
    change_selected(&FeatureSelection::Merged, args, FeatureState::Closed, app)
}

/// The features that the arguments name, else the one that the flag or the environment names.
fn named_features(args: &ChangeArgs, app: &App) -> Vec<String> {
    if args.ids.is_empty() {
        return Vec::from_iter(app.feature.clone());
    }
    strings(args.ids.clone())
}

fn may_be_gated(id: &str, app: &App) -> bool {
    match app.ledger.feature(id) {
        Ok(Some(feature)) => feature.backlog_status.is_some(),
        Ok(None) => false,
        // A feature that cannot be looked up must not get around its gates.
        Err(_) => true,
    }
}

fn close_through_gates(
    id: &str,
    reason: Option<&str>,
    flags: &CloseFlags,
    app: &mut App,
) -> Outcome {
    let closed = app
        .ledger
        .close_feature_with_reason(id, flags.closing(), reason)?;

    let change = StateChange {
        hash: Some(closed.hash),
        state: FeatureState::Closed,
        dry_run: false,
        features: vec![ChangedFeature {
            feature: Some(closed.feature.clone()),
            hash: Some(closed.hash),
        }],
        commit: closed.commit.clone(),
        pushed_to: closed.pushed_to.clone(),
    };
    app.result(&change, |app| print_closed(&closed, app))
}

fn change_state(args: ChangeArgs, state: FeatureState, app: &mut App) -> Outcome {
    let selection = selection(&args, app)?;
    change_selected(&selection, &args, state, app)
}

fn change_selected(
    selection: &FeatureSelection,
    args: &ChangeArgs,
    state: FeatureState,
    app: &mut App,
) -> Outcome {
    let mut features = Vec::new();
    if args.dry_run {
        for summary in app.ledger.features_to_change(selection, state)? {
            features.push(ChangedFeature {
                feature: Some(summary.feature),
                hash: None,
            });
        }
    } else {
        let reason = args.reason.as_deref();
        for receipt in app.ledger.set_feature_state(selection, state, reason)? {
            features.push(ChangedFeature {
                feature: receipt.feature,
                hash: Some(receipt.hash),
            });
        }
    }

    let change = StateChange {
        hash: features.last().and_then(|last| last.hash),
        state,
        dry_run: args.dry_run,
        features,
        commit: None,
        pushed_to: None,
    };
    app.result(&change, |app| print_state_change(&change, app))
}

fn selection(args: &ChangeArgs, app: &App) -> Outcome<FeatureSelection> {
    if let Some(idle) = args.idle {
        return Ok(FeatureSelection::Idle(idle));
    }

    let ids = named_features(args, app);
    if ids.is_empty() {
        return Err(usage(
            "no feature is named",
            "give names from `handoff feature list`, or --idle 30d",
        ));
    }
    Ok(FeatureSelection::Named(ids))
}

fn print_state_change(change: &StateChange, app: &mut App) -> Outcome {
    if change.features.is_empty() {
        return app.line("Nothing to change.");
    }

    let verb = if change.dry_run { "would be" } else { "is now" };
    for changed in &change.features {
        if let Some(name) = &changed.feature {
            app.line(format!("{name} {verb} {}", change.state.as_str()))?;
        }
    }
    Ok(())
}
