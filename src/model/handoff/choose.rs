//! Which handoff a reader gets.

use serde::Serialize;

use super::Status;
use super::lists::{current_ones, in_session, on_line};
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
    /// This session wrote its feature last.
    Session,
    /// It is the latest on this branch.
    Branch,
    /// Nothing closer was found, and it is the latest of all.
    Latest,
}

/// The handoff to resume, with its feature.
pub fn choose(
    state: &State,
    named: Option<&str>,
    session: Option<&str>,
    line: &str,
) -> Result<(Feature, Order, Choice)> {
    if let Some(name) = named {
        let feature = feature::require(state, name)?;
        let rank = feature
            .handoff
            .as_ref()
            .map(|mark| mark.rank)
            .ok_or_else(|| {
                let hint = format!(
                    "write one with `handoff write {} --task …`",
                    shell_flag("--feature", name)
                );
                Error::not_found(format!("feature `{name}` has no handoff"), hint)
            })?;
        return Ok((feature, rank, Choice::Feature));
    }
    let candidates = [
        (session.map(in_session), Choice::Session, Some(line)),
        (Some(on_line(line)), Choice::Branch, Some(line)),
        (Some(current_ones()), Choice::Latest, None),
    ];
    for (list, choice, open_on) in candidates {
        let Some(listed) = list.and_then(|list| state.last(&list)) else {
            continue;
        };
        let Some(feature) = feature::find(state, &listed.feature) else {
            continue;
        };
        let Some(current) = &feature.handoff else {
            continue;
        };
        // Someone put the feature away by hand, so work that is still open comes first.
        if !feature.is_open() && current.status != Status::Done {
            if choice == Choice::Session {
                continue;
            }
            if let Some(open) = feature::open(state, open_on, 1).pop()
                && let Some(rank) = open.handoff.as_ref().map(|mark| mark.rank)
            {
                return Ok((open, rank, choice));
            }
        }
        // Another session may have carried the work on since, on the same line.
        let rank = if current.line == listed.line {
            current.rank
        } else {
            listed.rank
        };
        return Ok((feature, rank, choice));
    }
    Err(Error::not_found(
        "there is no handoff to resume",
        "write one with `handoff write --task \"…\"`",
    ))
}
