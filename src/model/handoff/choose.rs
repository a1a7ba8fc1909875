//! Which handoff a reader gets.

use serde::Serialize;

use super::Status;
use super::lists::{Listed, in_session, of_each_feature, on_branch};
use crate::error::{Error, Result};
use crate::event::Order;
use crate::model::feature::{self, Feature};
use crate::model::{Key, State};
use crate::text::shell_flag;

/// Why a handoff was chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Choice {
    /// Its feature was named.
    Feature,
    /// This session wrote its feature last.
    Session,
    /// It is the latest on this branch.
    Branch,
    /// Nothing closer was found, and it is the latest of all.
    Latest,
}

/// The handoff to resume: its feature, its rank, and why it was chosen.
pub fn choose(
    state: &State,
    named: Option<&str>,
    session: Option<&str>,
    branch: &str,
) -> Result<(Feature, Order, Choice)> {
    if let Some(name) = named {
        let (feature, rank) = of_named_feature(state, name)?;
        return Ok((feature, rank, Choice::Feature));
    }

    if let Some(session) = session
        && let Some(latest) = Candidate::latest_in(state, &in_session(session))
        && !latest.was_put_away
    {
        return Ok((latest.feature, latest.rank, Choice::Session));
    }
    if let Some(latest) = Candidate::latest_in(state, &on_branch(branch)) {
        let chosen = latest.or_open_work(state, Some(branch));
        return Ok((chosen.feature, chosen.rank, Choice::Branch));
    }
    if let Some(latest) = Candidate::latest_in(state, &of_each_feature()) {
        let chosen = latest.or_open_work(state, None);
        return Ok((chosen.feature, chosen.rank, Choice::Latest));
    }

    Err(Error::not_found(
        "there is no handoff to resume",
        "write one with `handoff write --task \"…\"`",
    ))
}

fn of_named_feature(state: &State, name: &str) -> Result<(Feature, Order)> {
    let feature = feature::require(state, name)?;
    let Some(mark) = &feature.handoff else {
        let flag = shell_flag("--feature", name);
        return Err(Error::not_found(
            format!("feature `{name}` has no handoff"),
            format!("write one with `handoff write {flag} --task …`"),
        ));
    };

    let rank = mark.rank;
    Ok((feature, rank))
}

/// A handoff that might be resumed.
struct Candidate {
    feature: Feature,
    rank: Order,
    /// True if someone closed or abandoned the feature by hand, rather than by a done handoff.
    was_put_away: bool,
}

impl Candidate {
    fn latest_in(state: &State, list: &Key<Listed>) -> Option<Self> {
        let listed = state.last(list)?;
        let feature = feature::find(state, &listed.feature)?;
        let current = feature.handoff.as_ref()?;

        // Another session may have carried the work on since, on the same branch.
        let rank = if current.branch_key == listed.branch {
            current.rank
        } else {
            listed.rank
        };
        let was_put_away = !feature.is_open() && current.status != Status::Done;
        Some(Self {
            feature,
            rank,
            was_put_away,
        })
    }

    /// Lets a feature that was put away give way to the latest open one, on `branch` or anywhere.
    fn or_open_work(self, state: &State, branch: Option<&str>) -> Self {
        if !self.was_put_away {
            return self;
        }
        let Some(feature) = feature::open(state, branch, 1).pop() else {
            return self;
        };
        let Some(mark) = &feature.handoff else {
            return self;
        };

        Self {
            rank: mark.rank,
            feature,
            was_put_away: false,
        }
    }
}
