//! Checks that a stage or a dispatch demands, and whether what was run satisfies it.

use super::changes::Difference;
use super::check::command_line;
use crate::error::{Error, Result};
use crate::event::{Hash, Order};
use crate::text::listed;

/// A command that must have passed on the files as they are now.
pub struct Demand {
    pub command: Vec<String>,
    pub last_run: Option<LastRun>,
}

pub struct LastRun {
    pub order: Order,
    pub exit_code: i32,
    /// How the files differ from those that it ran on; `None` if that cannot be told.
    pub difference: Option<Difference>,
}

impl Demand {
    /// Lets changes to some files pass, which are not the work that is being checked.
    pub fn overlook(&mut self, is_beside_the_point: impl Fn(&str) -> bool) {
        if let Some(run) = &mut self.last_run
            && let Some(Difference::In(changed)) = &mut run.difference
        {
            changed.retain(|path| !is_beside_the_point(path));
        }
    }

    /// The run that satisfies it, or else what is wrong, as the rest of a sentence.
    fn proof(&self) -> Result<Hash, String> {
        let Some(run) = &self.last_run else {
            return Err("has not been run here".to_owned());
        };
        if run.exit_code != 0 {
            return Err(format!("failed with exit code {}", run.exit_code));
        }

        match &run.difference {
            Some(Difference::In(changed)) if changed.is_empty() => Ok(run.order.hash),
            Some(Difference::In(changed)) => {
                Err(format!("is stale, as {} changed since", listed(changed)))
            }
            Some(Difference::Somewhere) => Err("is stale, as files changed since".to_owned()),
            None => Err("cannot be compared with the files".to_owned()),
        }
    }
}

/// The events that satisfy the demands. A refusal names the commands to run, with `flags` added to
/// each. It ends with `then`, which says what to do afterwards.
pub fn require_met(demands: &[Demand], flags: &str, then: &str) -> Result<Vec<Hash>> {
    let mut proofs = Vec::new();
    let mut faults = Vec::new();
    let mut commands = Vec::new();

    for demand in demands {
        let line = command_line(&demand.command);
        match demand.proof() {
            Ok(event) => proofs.push(event),
            Err(fault) => {
                faults.push(format!("the check `{line}` {fault}"));
                commands.push(format!("`handoff check {flags} -- {line}`"));
            }
        }
    }
    if faults.is_empty() {
        return Ok(proofs);
    }

    Err(Error::refused(
        faults.join("; "),
        format!(
            "run {} at the project's top, and once it passes, {then}",
            commands.join(" and ")
        ),
    ))
}
