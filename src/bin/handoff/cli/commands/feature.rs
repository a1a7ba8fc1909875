//! `handoff feature`

use std::time::Duration;

use handoff_ledger::{
    Closed, FeatureSelection, FeatureState, FeatureSummary, NewFeature, Timestamp, parse_age,
};
use serde_json::json;

use super::stage::{CloseFlags, print_closed};
use crate::cli::app::{App, with};
use crate::cli::arguments::Text;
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
    New(Worded),
    /// Change a feature's title or description
    Edit(Worded),
    /// Start a feature in this worktree; it then closes only through its gates
    Start {
        /// The feature
        id: Option<Text>,
    },
    /// Mark features as finished; one in the backlog must pass its gates, and is committed and pushed
    Close {
        #[command(flatten)]
        change: Change,
        #[command(flatten)]
        flags: CloseFlags,
    },
    /// Mark features as given up
    Abandon(Change),
    /// Open features again
    Reopen(Change),
}

#[derive(clap::Args)]
pub struct Worded {
    /// The feature's id; for `new`, a random one if this is left out
    id: Option<Text>,
    /// What it is, in a line
    #[arg(long)]
    title: Option<Text>,
    /// What is wanted
    #[arg(long)]
    description: Option<Text>,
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
        Command::New(args) => {
            let id = args.id.or(app.globals.feature.clone());
            let title = args.title.map(Into::into);
            let asks = title.is_none();
            let title = title.or_else(|| ask("Title:"));
            let description = args
                .description
                .map(Into::into)
                .or_else(|| asks.then(|| ask("Description:"))?);
            app.receipt(
                "Added to the backlog",
                &app.ledger
                    .new_feature(id.as_deref(), &worded(title, description))?,
            )
        }
        Command::Edit(Worded {
            id,
            title,
            description,
        }) => app.receipt(
            "Edited",
            &app.ledger
                .edit_feature(&named(id, app)?, &worded(title, description))?,
        ),
        Command::Start { id } => {
            app.receipt("Started", &app.ledger.start_feature(&named(id, app)?)?)
        }
        Command::Close { change, flags } => close(change, &flags, app),
        Command::Abandon(args) => change(args, FeatureState::Abandoned, app),
        Command::Reopen(args) => change(args, FeatureState::Open, app),
    }
}

fn named(id: Option<Text>, app: &App) -> Outcome<String> {
    id.map(Into::into).or(app.feature.clone()).ok_or_else(|| {
        usage(
            "no feature is named",
            "give an id from `handoff feature list`",
        )
    })
}

fn worded(title: Option<impl Into<String>>, description: Option<impl Into<String>>) -> NewFeature {
    with(
        with(NewFeature::new(), title, NewFeature::title),
        description,
        NewFeature::description,
    )
}

fn close(args: Change, flags: &CloseFlags, app: &mut App) -> Outcome {
    let only = match &args.ids[..] {
        _ if args.dry_run || args.idle.is_some() => None,
        [id] => Some(id.to_string()),
        [] => app.feature.clone(),
        _ => None,
    };
    let is_plain = |id: &String| {
        app.ledger
            .feature(id)
            .is_ok_and(|feature| feature.is_none_or(|feature| feature.backlog_status.is_none()))
    };
    if let Some(gated) = args
        .ids
        .iter()
        .find(|id| args.ids.len() > 1 && !args.dry_run && !is_plain(&id.to_string()))
    {
        return Err(usage(
            &format!(
                "`{}` is in the backlog, and closing it makes a commit of its own",
                &**gated
            ),
            "close it by itself",
        ));
    }
    let Some(id) = only.filter(|id| !is_plain(id)) else {
        return change(args, FeatureState::Closed, app);
    };
    let closed = app.ledger.close_feature(&id, flags.closing())?;
    let Closed {
        hash,
        feature,
        commit,
        pushed_to,
        ..
    } = &closed;
    let features = [json!({"feature": feature, "hash": hash})];
    let result = json!({"hash": hash, "state": FeatureState::Closed, "dry_run": false, "features": features, "commit": commit, "pushed_to": pushed_to});
    app.result(&result, |app| print_closed(&closed, app))
}

fn list(all: bool, idle: Option<Duration>, app: &mut App) -> Outcome {
    let mut features = app.ledger.features()?;
    let idle_micros = |feature: &FeatureSummary| {
        u128::try_from(Timestamp::now().micros() - feature.updated.micros()).unwrap_or(0)
    };
    features.retain(|feature| {
        (all || feature.state == FeatureState::Open)
            && idle.is_none_or(|idle| idle_micros(feature) >= idle.as_micros())
    });
    app.result(&features, |app| match features.is_empty() {
        true => app.line(if all {
            "No features."
        } else {
            "No open features; --all lists the others too."
        }),
        false => app.table(features.iter().map(row)),
    })
}

pub fn row(feature: &FeatureSummary) -> Vec<String> {
    let standing = feature
        .status
        .filter(|_| feature.state == FeatureState::Open)
        .map_or(feature.state.as_str(), |status| status.as_str());
    let standing = feature
        .backlog_status
        .map_or(standing, |status| status.as_str());
    let [branch, task] =
        [&feature.branch, &feature.task].map(|text| text.clone().unwrap_or_default());
    vec![
        feature.feature.clone(),
        standing.to_owned(),
        feature.updated.age(Timestamp::now()),
        branch,
        task,
    ]
}

fn change(args: Change, state: FeatureState, app: &mut App) -> Outcome {
    let which = match (args.idle, &app.feature) {
        (Some(idle), _) => FeatureSelection::Idle(idle),
        _ if !args.ids.is_empty() => {
            FeatureSelection::Named(args.ids.into_iter().map(Into::into).collect())
        }
        (None, Some(feature)) => FeatureSelection::Named(vec![feature.clone()]),
        (None, None) => {
            return Err(usage(
                "no feature is named",
                "give names from `handoff feature list`, or --idle 30d",
            ));
        }
    };
    let changed: Vec<_> = if args.dry_run {
        app.ledger
            .features_to_change(&which, state)?
            .into_iter()
            .map(|feature| (Some(feature.feature), None))
            .collect()
    } else {
        let receipts = app
            .ledger
            .set_feature_state(&which, state, args.reason.as_deref())?;
        receipts
            .into_iter()
            .map(|receipt| (receipt.feature, Some(receipt.hash)))
            .collect()
    };
    let features: Vec<_> = changed
        .iter()
        .map(|(feature, hash)| json!({"feature": feature, "hash": hash}))
        .collect();
    let last = changed.last().and_then(|(_, hash)| *hash);
    app.result(&json!({"hash": last, "state": state, "dry_run": args.dry_run, "features": features, "commit": null, "pushed_to": null}), |app| {
        let verb = if args.dry_run { "would be" } else { "is now" };
        let mut names = changed.iter().filter_map(|(name, _)| name.as_ref());
        names.try_for_each(|name| app.line(format!("{name} {verb} {}", state.as_str())))?;
        if changed.is_empty() { app.line("Nothing to change.") } else { Ok(()) }
    })
}
