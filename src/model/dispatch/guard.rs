//! What a dispatched agent may read and write, and how it is told that it may not.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::Timestamp;
use crate::model::guard::{Access, Target, WriteRules};
use crate::model::patterns::Patterns;
use crate::text::{shell_flag, shell_word};

/// What a manifest lets its agent do, with the targets of symlinks listed beside them.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Allowance {
    /// What it may read.
    pub reads: Vec<String>,
    /// Where it may write.
    pub writes: WriteRules,
}

/// All that the guard needs of a dispatch that is out.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct DispatchGuard {
    pub id: String,
    pub feature: String,
    pub agent: String,
    pub skills: Vec<String>,
    pub token_budget: u64,
    pub allowance: Allowance,
    /// A file that is younger than this may be the agent's own.
    pub since: Timestamp,
}

impl DispatchGuard {
    /// Why the access is refused, and what would allow it. `session_flag` is added to the commands
    /// that it suggests, and `born` tells when the file was created.
    pub fn refusal(
        &self,
        access: Access,
        target: &Target,
        session_flag: &str,
        born: impl FnOnce() -> Option<Timestamp>,
    ) -> Option<String> {
        match access {
            Access::Write => {
                let why = self.allowance.writes.checker().refusal(target)?;
                Some(self.write_refusal(target, &why, session_flag))
            }
            Access::Read if self.may_read(target, born) => None,
            Access::Read => Some(self.read_refusal(target, session_flag)),
        }
    }

    fn may_read(&self, target: &Target, born: impl FnOnce() -> Option<Timestamp>) -> bool {
        let Allowance { reads, writes } = &self.allowance;

        // A listed symlink may lead out of the project, where only the exact path counts.
        let is_listed = target.is_covered_by(&Patterns::new(reads))
            || target.is_covered_by(&Patterns::new(&writes.own))
            || reads.contains(&target.real);
        if is_listed || self.is_instruction(target) {
            return true;
        }

        // The agent may read back a file that it could have created.
        writes.checker().refusal(target).is_none() && born().is_some_and(|born| born >= self.since)
    }

    /// Whether it is the agent's definition or part of one of its skills, in any host's folder.
    fn is_instruction(&self, target: &Target) -> bool {
        let path = &target.real;
        let mut skills = self.skills.iter();

        is_named_below(path, "agents", &self.agent)
            || skills.any(|skill| is_named_below(path, "skills", skill))
    }

    fn write_refusal(&self, target: &Target, why: &str, session_flag: &str) -> String {
        let id = &self.id;
        let path = shell_word(&target.real);

        let mut refusal = format!("dispatch {id} may not write {path}: it {why}. ");
        if target.is_inside && !target.is_reserved {
            let flag = shell_flag("--allow-write", &target.real);
            refusal.push_str(&format!(
                "`handoff dispatch amend {id} {flag}{session_flag}` widens the manifest, and "
            ));
        }
        refusal + &self.how_to_cancel(session_flag)
    }

    fn read_refusal(&self, target: &Target, session_flag: &str) -> String {
        let id = &self.id;
        let path = shell_word(&target.real);
        let flag = shell_flag("--reference-only", &target.real);

        format!(
            "dispatch {id} may not read {path}: it is not in the manifest. \
             `handoff dispatch amend {id} {flag}{session_flag}` widens it, and {}",
            self.how_to_cancel(session_flag)
        )
    }

    fn how_to_cancel(&self, session_flag: &str) -> String {
        format!(
            "`handoff dispatch cancel {}{session_flag}` ends it",
            self.id
        )
    }
}

/// Whether the path leads through a host's `folder`, and below that through a folder or Markdown
/// file called `name`. A host's folder is at the project's top, or inside a hidden one.
fn is_named_below(path: &str, folder: &str, name: &str) -> bool {
    let mut parts = path.split('/');
    let mut is_at_top = true;
    let mut is_hidden = false;

    while let Some(part) = parts.next() {
        if part == folder && (is_at_top || is_hidden) {
            return parts.any(|below| below.trim_end_matches(".md") == name);
        }
        is_at_top = false;
        is_hidden |= part.starts_with('.');
    }
    false
}
