//! What a parked or abandoned ticket leaves in its worktree, which must not ship under another.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::change;
use super::given_up::{InTheWay, given_up_list, in_the_way, in_the_way_list};
use crate::error::{Error, Result};
use crate::event::{Event, Hash};
use crate::model::changes::{Baseline, Changes};
use crate::model::{Action, Concern, Mentions, State};
use crate::text::{counted, listed, shell_word};

/// The changes of a feature that was given up were taken out of the header's worktree.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct LeftoversSaved {
    /// The event that started the work.
    pub started: Hash,
    /// The git ref of the stash that holds them, in that repository alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stash: Option<String>,
    /// The files in that stash.
    #[serde(default, skip_serializing_if = "Changes::is_empty")]
    pub files: Changes,
    /// The files that stay as the feature left them, since they held uncommitted work before it.
    #[serde(default, skip_serializing_if = "Changes::is_empty")]
    pub kept: Changes,
    /// The commits that were made meanwhile, are still on the branch and are not pushed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<String>,
}

impl LeftoversSaved {
    /// The command that brings the files back.
    pub fn command(&self) -> Option<String> {
        let stash = self.stash.as_ref()?;
        Some(format!("git stash apply {}", shell_word(stash)))
    }

    /// Makes whatever of the leftovers is in the worktree count as the feature's work again. A file
    /// that was set aside counts also if it was brought back and then edited.
    pub fn take_out_of(&self, baseline: &mut Baseline) {
        baseline.files.retain(|path, content| {
            !self.files.contains_key(path) && self.kept.get(path) != Some(content)
        });
    }
}

impl Action for LeftoversSaved {
    fn apply(&self, state: &mut State, event: &Event) {
        let worktree = event.header().worktree.as_deref().unwrap_or_default();
        let feature = event.feature();
        state.remove(given_up_list(worktree).and(feature));

        if !self.kept.is_empty() || !self.commits.is_empty() {
            let in_the_way = InTheWay {
                feature: feature.to_owned(),
                kept: self.kept.clone(),
                commits: self.commits.clone(),
            };
            state.put(in_the_way_list(worktree).and(feature), in_the_way);
        }

        change(state, event, |ticket| {
            if ticket.given_up == Some(self.started) {
                ticket.leftovers = Some(event.hash());
            }
        });
    }

    fn describe(&self) -> String {
        match self.command() {
            Some(command) => {
                let files = counted(self.files.len(), "changed file");
                format!("set {files} aside: {command}")
            }
            None => "found no changed file to set aside".to_owned(),
        }
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none().paths(self.files.keys().chain(self.kept.keys()))
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

/// Refuses to begin `feature` from a baseline that holds another's leftovers: its checks would pass
/// on them, and its commit could take them along.
pub(super) fn require_clear(
    state: &State,
    worktree: &str,
    feature: &str,
    baseline: &Baseline,
) -> Result<()> {
    for mut left in in_the_way(state, worktree) {
        left.kept
            .retain(|path, content| baseline.files.get(path) == Some(content));

        if left.feature != feature && !left.kept.is_empty() {
            return Err(Error::refused(
                format!(
                    "{} holds both earlier uncommitted work and leftovers of feature `{}`",
                    listed(left.kept.keys()),
                    left.feature
                ),
                "take those leftovers out by hand, or commit or stash the file, and start again",
            ));
        }
    }
    Ok(())
}

/// Why nothing may be pushed or built on while the branch holds these commits of `feature`.
pub fn still_on_the_branch(feature: &str, commits: &[String]) -> Error {
    let commits = commits.iter().map(|commit| format!("{commit:.12}"));

    Error::refused(
        format!(
            "the branch holds {} from feature `{feature}`, which was given up",
            listed(commits)
        ),
        "run `git push` if that is to ship, or else drop it with `git rebase -i`, where \
         `handoff render` settles a conflict in a view, and go on",
    )
}
