//! `handoff feature`

use std::time::Duration;

use handoff_ledger::{FeatureState, FeatureSummary, Features, Timestamp, parse_age};
use serde_json::json;

use super::app::{App, Outcome, usage};
use super::arguments::Text;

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
    /// Mark features as finished
    Close(Change),
    /// Mark features as given up
    Abandon(Change),
    /// Open features again
    Reopen(Change),
}

#[derive(clap::Args)]
pub struct Change {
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

pub fn run(command: Command, app: &mut App) -> Outcome {
    match command {
        Command::List { all, idle } => list(all, idle, app),
        Command::Close(args) => change(args, FeatureState::Closed, app),
        Command::Abandon(args) => change(args, FeatureState::Abandoned, app),
        Command::Reopen(args) => change(args, FeatureState::Open, app),
    }
}

fn list(all: bool, idle: Option<Duration>, app: &mut App) -> Outcome {
    let mut features = app.ledger.features()?;
    let idle_micros =
        |feature: &FeatureSummary| u128::try_from(Timestamp::now().micros() - feature.updated.micros()).unwrap_or(0);
    features.retain(|feature| {
        (all || feature.state == FeatureState::Open) && idle.is_none_or(|idle| idle_micros(feature) >= idle.as_micros())
    });
    app.result(&features, |app| match features.is_empty() {
        true => app.line(if all { "No features." } else { "No open features; --all lists the others too." }),
        false => app.table(features.iter().map(row)),
    })
}

pub fn row(feature: &FeatureSummary) -> Vec<String> {
    let standing = feature
        .status
        .filter(|_| feature.state == FeatureState::Open)
        .map_or(feature.state.as_str(), |status| status.as_str());
    let [branch, task] = [&feature.branch, &feature.task].map(|text| text.clone().unwrap_or_default());
    vec![feature.feature.clone(), standing.to_owned(), feature.updated.age(Timestamp::now()), branch, task]
}

fn change(args: Change, state: FeatureState, app: &mut App) -> Outcome {
    let which = match (args.idle, &app.feature) {
        (Some(idle), _) => Features::Idle(idle),
        _ if !args.ids.is_empty() => Features::Named(args.ids.into_iter().map(Into::into).collect()),
        (None, Some(feature)) => Features::Named(vec![feature.clone()]),
        (None, None) => {
            return Err(usage("no feature is named", "give names from `handoff feature list`, or --idle 30d"));
        }
    };
    let changed: Vec<_> = if args.dry_run {
        app.ledger.features_to_change(&which, state)?.into_iter().map(|feature| (Some(feature.feature), None)).collect()
    } else {
        let receipts = app.ledger.set_feature_state(&which, state, args.reason.as_deref())?;
        receipts.into_iter().map(|receipt| (receipt.feature, Some(receipt.hash))).collect()
    };
    let features: Vec<_> = changed.iter().map(|(feature, hash)| json!({"feature": feature, "hash": hash})).collect();
    let last = changed.last().and_then(|(_, hash)| *hash);
    app.result(&json!({"hash": last, "state": state, "dry_run": args.dry_run, "features": features}), |app| {
        let verb = if args.dry_run { "would be" } else { "is now" };
        let mut names = changed.iter().filter_map(|(name, _)| name.as_ref());
        names.try_for_each(|name| app.line(format!("{name} {verb} {}", state.as_str())))?;
        if changed.is_empty() { app.line("Nothing to change.") } else { Ok(()) }
    })
}
