//! Checks: commands that were really run, with their results and the files that they ran on.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::{Difference, Fingerprint};
use super::{Action, Concern, Direction, Key, Mentions, State, handoff};
use crate::error::{Error, Result};
use crate::event::{Event, Hash, Order, Timestamp};
use crate::text::{excerpt, json, shell_word};

/// How many of the latest checks are looked at for a brief.
const RECENT_CHECKS: usize = 60;
/// An event names at most this many of the files that the command itself wrote.
pub const MOST_BY_PRODUCTS: usize = 20;
const DESCRIBED_CHARS: usize = 120;
const SHELL_OPERATORS: [&str; 8] = ["&&", "||", "|", "&", ";", ">", "<", "2>&1"];

/// A command was run, and ended.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CheckRan {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The folder that it ran in, unless that is the project's top.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    /// Its exit code, or if a signal ended it, 128 more than the signal's number.
    pub exit_code: i32,
    /// How long it took.
    pub duration_ms: u64,
    /// The last lines that it printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// The working tree that it ran on.
    pub tree: Fingerprint,
    /// The files that git does not track and that changed while it ran; the first 20. They are taken
    /// for its own output, and `tree` has them as it left them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_products: Vec<String>,
}

impl CheckRan {
    /// The command as one would type it at the project's top.
    pub fn command_line(&self) -> String {
        in_folder(self.dir.as_deref(), &command_line(&self.command))
    }
}

/// A program and its arguments, as one would type them.
pub fn command_line(words: &[String]) -> String {
    let words: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
    words.join(" ")
}

/// The program and the arguments of a typed command. Refuses one that needs a shell.
pub fn split_command_line(line: &str) -> Result<Vec<String>> {
    let Some(words) = shlex::split(line).filter(|words| !words.is_empty()) else {
        return Err(Error::usage(
            format!("`{line}` is no command"),
            "give a program and its arguments, with every quote closed",
        ));
    };

    let is_operator = |word: &String| SHELL_OPERATORS.contains(&word.as_str());
    if words.iter().any(is_operator) || words[0].contains('=') {
        return Err(Error::usage(
            format!("`{line}` needs a shell, and none reads it"),
            format!("give it as `sh -c {}`", shell_word(line)),
        ));
    }
    Ok(words)
}

/// A command that ran in `dir`, as one would type it at the project's top.
pub fn in_folder(dir: Option<&str>, command: &str) -> String {
    match dir {
        Some(dir) => format!("cd {} && {command}", shell_word(dir)),
        None => command.to_owned(),
    }
}

/// The latest result of a command, and whether it still holds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The command, as one would type it.
    pub command: String,
    /// Its exit code.
    pub exit_code: i32,
    /// When it ended, in whole seconds.
    pub timestamp: String,
    /// False only if the files are known to be as they were when it ran, apart from `unexamined`.
    pub stale: bool,
    /// The files that have changed since, as far as they are known.
    pub changed: Vec<String>,
    /// False if the files could not be compared, or were not to be.
    pub compared: bool,
    /// The untracked folders of installed packages, which were not looked into.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unexamined: Vec<String>,
    /// True if a hook only saw an agent run it. Then it is in no event.
    pub seen: bool,
    /// The last lines that it printed; for one that was only seen, if it failed.
    pub output: String,
    /// The untracked files that changed while it ran, which do not make it stale.
    pub by_products: Vec<String>,
    /// The event that records it.
    pub hash: Option<Hash>,
    #[serde(skip)]
    pub(crate) time: Timestamp,
}

impl Check {
    /// One that has yet to be compared with the files.
    pub(crate) fn new(command: String, exit_code: i32, output: String, time: Timestamp) -> Self {
        Self {
            command,
            exit_code,
            timestamp: time.to_rfc3339_seconds(),
            stale: true,
            changed: Vec::new(),
            compared: false,
            unexamined: Vec::new(),
            seen: false,
            output,
            by_products: Vec::new(),
            hash: None,
            time,
        }
    }

    /// Takes in how the files differ from those that it ran on. `views` do not count.
    pub(crate) fn compare(&mut self, difference: Difference, views: &[String]) {
        self.compared = true;
        if let Difference::In(mut changed) = difference {
            changed.retain(|path| !views.contains(path));
            self.stale = !changed.is_empty();
            self.changed = changed;
        }
    }
}

/// Enough of a check to choose it. The rest is read from the log.
#[derive(Clone, Serialize, Deserialize)]
pub struct CheckMark {
    pub order: Order,
    /// Stands for the command and its folder.
    pub command: Hash,
    pub feature: Option<String>,
    /// The key of the branch that it ran on.
    pub branch: String,
    pub worktree: Option<String>,
    pub has_failed: bool,
}

fn timeline() -> Key<CheckMark> {
    Key::table("checks")
}

/// Where in the timeline a feature's last run of a command on a branch is.
fn last_run(feature: &str, mark: &CheckMark) -> Key<Order> {
    Key::table("last-check")
        .and(feature)
        .and(&mark.branch)
        .hash(mark.command)
}

fn command_id(command: &[String], dir: Option<&str>) -> Hash {
    Hash::of(json::to_line(&(command, dir)))
}

/// Every run of a command in a worktree.
fn runs_in(worktree: &str, command: Hash) -> Key<Order> {
    Key::table("checks-of-command").and(worktree).hash(command)
}

/// The event of the command's last run at the top of the worktree, for whichever feature.
pub fn last_run_in(state: &State, worktree: &str, command: &[String]) -> Option<Order> {
    state.last(&runs_in(worktree, command_id(command, None)))
}

/// The last run of each command for each feature and branch, the latest first; only the most recent
/// of those.
pub fn recent(state: &State) -> Vec<CheckMark> {
    state.scan(&timeline(), Direction::Descending, RECENT_CHECKS)
}

/// The last run of each command on each branch, for whichever feature, the latest first.
pub fn last_on_each_branch(state: &State) -> Vec<CheckMark> {
    let mut marks = state.scan(&timeline(), Direction::Descending, usize::MAX);

    let mut known = HashSet::new();
    marks.retain(|mark| known.insert((mark.branch.clone(), mark.command)));
    marks
}

impl Action for CheckRan {
    fn apply(&self, state: &mut State, event: &Event) {
        // A redaction leaves the event with no command.
        if self.command.is_empty() {
            return;
        }

        let header = event.header();
        let mark = CheckMark {
            order: event.order(),
            command: command_id(&self.command, self.dir.as_deref()),
            feature: header.feature.clone(),
            branch: handoff::branch_key(header.branch.as_deref(), header.worktree.as_deref()),
            worktree: header.worktree.clone(),
            has_failed: self.exit_code != 0,
        };

        // The timeline holds only the last run of a command for each feature and branch.
        if let Some(earlier) = state.get(&last_run(event.feature(), &mark)) {
            state.remove(timeline().order(earlier));
        }
        state.put(last_run(event.feature(), &mark), mark.order);

        let runs = runs_in(header.worktree.as_deref().unwrap_or_default(), mark.command);
        state.put(runs.order(mark.order), mark.order);
        state.put(timeline().order(mark.order), mark);
    }

    fn describe(&self) -> String {
        let command = excerpt(&self.command_line(), DESCRIBED_CHARS);
        match self.exit_code {
            0 => format!("ran `{command}`, which passed"),
            code => format!("ran `{command}`, which failed with exit code {code}"),
        }
    }

    fn blank(&mut self) {
        self.command.clear();
        self.dir = None;
        self.output.clear();
        self.tree.files.clear();
        self.tree.glance = None;
        self.by_products.clear();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}
