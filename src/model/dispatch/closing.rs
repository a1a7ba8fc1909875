//! Which dispatches keep their feature from closing.

use super::{DispatchState, Record};
use crate::error::{Error, Result};
use crate::text::listed;

/// One of a feature's dispatches, as it stands when the feature is to close.
pub struct Standing {
    pub record: Record,
    /// The files that it changed in another worktree, and that have not come to this one.
    pub not_merged: Vec<String>,
}

/// Why a dispatch keeps its feature open.
struct Obstacle {
    fault: String,
    /// What would clear it.
    advice: String,
}

impl Standing {
    /// What keeps the dispatch from being settled, if anything does.
    pub fn fault(&self) -> Option<String> {
        self.obstacle().map(|obstacle| obstacle.fault)
    }

    fn obstacle(&self) -> Option<Obstacle> {
        let id = &self.record.summary.id;
        let state = self.record.summary.state;
        let give_back = format!("`handoff dispatch return {id} --files …`");
        let cancel = format!("`handoff dispatch cancel {id}`");

        let advice = match state {
            DispatchState::Open | DispatchState::Claimed => {
                format!("have its agent run {give_back}, or end it with {cancel}")
            }
            DispatchState::Violated => format!(
                "undo what it must not have changed and run {give_back}, or undo all its work \
                 and run {cancel}"
            ),
            DispatchState::Rejected => {
                format!("have it mended and run {give_back}, or undo its work and run {cancel}")
            }
            _ if !self.not_merged.is_empty() => {
                let files = listed(&self.not_merged);
                return Some(Obstacle {
                    fault: format!("dispatch {id} has its work on {files} in another worktree"),
                    advice: format!("merge that into this one, or do without it and run {cancel}"),
                });
            }
            _ => return None,
        };
        Some(Obstacle {
            fault: format!("dispatch {id} is {}", state.as_str()),
            advice,
        })
    }
}

/// Refuses to close the feature over any of them that is not settled.
pub fn require_settled(feature: &str, dispatches: &[Standing]) -> Result<()> {
    let mut faults = Vec::new();
    let mut advice = Vec::new();
    for obstacle in dispatches.iter().filter_map(Standing::obstacle) {
        faults.push(obstacle.fault);
        advice.push(obstacle.advice);
    }
    if faults.is_empty() {
        return Ok(());
    }

    Err(Error::refused(
        format!("feature `{feature}` cannot close: {}", faults.join("; ")),
        advice.join("\n  "),
    ))
}
