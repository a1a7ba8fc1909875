//! Which handoff a reader gets.

use serde::Serialize;

use super::lists::{Listed, at_hand_in_session, of_each_feature, on_branch, recent};
use super::{Briefing, Status};
use crate::error::{Error, Result};
use crate::event::Order;
use crate::model::State;
use crate::model::feature::{self, Feature};
use crate::text::shell_flag;

/// Why a handoff was chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Choice {
    /// Its feature was named.
    Feature,
    /// This session wrote its feature, or was briefed on it.
    Session,
    /// It is the latest on this branch.
    Branch,
    /// Nothing closer was found, and it is the latest that this branch grew from, else the latest
    /// of all.
    Latest,
    /// There is no handoff, and what stands in for one is made from a session's trail.
    Trail,
    /// The named feature has no handoff, and what stands in for one is made from its ticket.
    Ticket,
}

/// Who asks for a handoff, and where.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub session: Option<&'a str>,
    pub briefing: &'a Briefing,
    pub branch: &'a str,
}

/// The handoff to resume: its feature, its rank, and why it was chosen.
pub fn choose(
    state: &State,
    named: Option<&str>,
    reader: Reader,
) -> Result<(Feature, Order, Choice)> {
    if let Some(name) = named {
        let (feature, rank) = of_named_feature(state, name)?;
        return Ok((feature, rank, Choice::Feature));
    }

    let branch = reader.branch;
    let candidate = |listed| Candidate::of(state, listed, branch);
    let written = reader
        .session
        .and_then(|session| at_hand_in_session(state, session, branch));
    if let Some(own) = written.and_then(candidate)
        && !own.was_put_away
    {
        return Ok((own.feature, own.rank, Choice::Session));
    }
    if let Some(briefed) = briefed_on(state, reader.briefing, branch).and_then(candidate) {
        return Ok((briefed.feature, briefed.rank, Choice::Session));
    }

    if let Some(latest) = state.last(&on_branch(branch)).and_then(candidate) {
        let chosen = latest.or_open_work(state, Some(branch));
        return Ok((chosen.feature, chosen.rank, Choice::Branch));
    }
    if let Some(latest) = state.last(&of_each_feature()).and_then(candidate) {
        let chosen = latest.or_open_work(state, None);
        return Ok((chosen.feature, chosen.rank, Choice::Latest));
    }

    Err(Error::not_found(
        "there is no handoff to resume",
        "write one with `handoff write --task \"…\"`",
    ))
}

/// The open feature that a session was briefed on, unless it has since gone to a branch with work
/// of its own.
pub fn briefed_feature(state: &State, briefing: &Briefing, branch: &str) -> Option<Feature> {
    let briefed = briefing.latest(branch)?;
    if briefed.branch != branch && state.last(&on_branch(branch)).is_some() {
        return None;
    }
    feature::find(state, &briefed.feature).filter(Feature::is_open)
}

/// That feature's handoff on this branch, else its current one.
fn briefed_on(state: &State, briefing: &Briefing, branch: &str) -> Option<Listed> {
    let feature = briefed_feature(state, briefing, branch)?;

    let mut here = recent(state, &on_branch(branch)).into_iter();
    if let Some(listed) = here.find(|listed| listed.feature == feature.name) {
        return Some(listed);
    }
    let current = feature.handoff?;
    Some(Listed {
        feature: feature.name,
        rank: current.rank,
        branch: current.branch_key,
    })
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
    fn of(state: &State, listed: Listed, branch: &str) -> Option<Self> {
        let feature = feature::find(state, &listed.feature)?;
        let current = feature.handoff.as_ref()?;

        // Another session may have carried the work on since, on the same branch or on this one.
        let went_on_nearby =
            current.branch_key == listed.branch || current.branch_key.as_deref() == Some(branch);
        let rank = if went_on_nearby {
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
