//! Hooks that serve all of a person's projects, and how they meet a project's own.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::moment::{HookAgent, Moment, ToolCall, Wiring};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::{Hash, Timestamp};
use crate::ledger::Ledger;
use crate::text::script::our_commands;

/// A host runs all hooks for one message at once, or one after another within their time limits.
const LONGEST_GAP: Duration = Duration::from_secs(30);
const MOST_MESSAGES: usize = 32;
/// Our commands that start a store if there is none.
const RECORDING_COMMANDS: [&[&str]; 10] = [
    &["write"],
    &["check"],
    &["import"],
    &["remember"],
    &["role", "write"],
    &["index", "create"],
    &["journal", "create"],
    &["progress", "append"],
    &["dispatch", "new"],
    &["feature", "new"],
];

/// What a session's hooks have been sent lately.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct Deliveries {
    wirings: Vec<Wiring>,
    latest: Vec<Delivery>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Delivery {
    message: Hash,
    time: Timestamp,
    through: Vec<Wiring>,
}

impl Deliveries {
    /// Notes the message, and says whether another wiring has had it first.
    fn note(&mut self, message: Hash, wiring: Wiring) -> bool {
        let now = Timestamp::now();
        self.latest.retain(|it| it.time >= now.before(LONGEST_GAP));
        if !self.wirings.contains(&wiring) {
            self.wirings.push(wiring);
        }

        // If the same wiring gets a message twice, the host has sent it twice, and both count.
        let is_the_same =
            |it: &&mut Delivery| it.message == message && !it.through.contains(&wiring);
        if let Some(earlier) = self.latest.iter_mut().find(is_the_same) {
            earlier.through.push(wiring);
            return true;
        }

        if self.latest.len() == MOST_MESSAGES {
            self.latest.remove(0);
        }
        self.latest.push(Delivery {
            message,
            time: now,
            through: vec![wiring],
        });
        false
    }
}

impl Ledger {
    /// Starts the ledger of a git project that has none, if a hook for all of a person's projects
    /// sees its agent about to change a file there, or to record something. Says whether it did.
    pub fn start_at_first_change(&self, moment: &Moment, agent: &HookAgent) -> Result<bool> {
        let Moment::BeforeTool(call) = moment else {
            return Ok(false);
        };
        if agent.wiring == Wiring::Project || agent.is_read_only || self.is_in_use() {
            return Ok(false);
        }

        let may_get_one = self.project.repository.is_some() && !self.project.is_the_home_folder();
        if !may_get_one || !self.is_served_by(agent.wiring) || !self.is_work_here(call) {
            return Ok(false);
        }

        let log = self.store.layout().log_dir();
        disk::create_ignored_dir(&log).doing("create", &log)?;
        Ok(true)
    }

    fn is_work_here(&self, call: &ToolCall) -> bool {
        let commands = our_commands(call.command.as_deref().unwrap_or_default());
        let records = commands
            .iter()
            .any(|command| RECORDING_COMMANDS.iter().any(|it| command.starts_with(it)));

        let writes = self.targets(&call.writes);
        records || writes.iter().any(|it| it.is_inside && !it.is_reserved)
    }

    /// Whether hooks of this wiring may act here.
    pub(super) fn is_served_by(&self, wiring: Wiring) -> bool {
        if wiring == Wiring::Project {
            return true;
        }
        let project = &self.project;

        // The home folder, or a plain folder with no config, must not record the work done in
        // every folder below it merely because it has a ledger.
        let is_below_the_root = project.cwd != project.root;
        match &project.repository {
            _ if is_below_the_root && project.is_the_home_folder() => false,
            Some(repository) => !repository.has_opted_out(),
            None => !is_below_the_root || project.config_path().exists(),
        }
    }

    /// Whether a hook of another wiring has got this very message, and acts on it.
    pub(super) fn is_answered_elsewhere(&self, moment: &Moment, agent: &HookAgent) -> bool {
        let Some(session) = self.caller.session.as_deref() else {
            return false;
        };
        // No session has a line break in its id, so this key cannot be a session's.
        let key = format!("deliveries\n{session}");
        let file = self.store.layout().briefing::<Deliveries>(&key);

        // A session's start shows which wirings it has. Most have one, and need no more writes.
        let is_alone = |seen: Deliveries| seen.wirings == [agent.wiring];
        if !moment.is_a_start() && file.load().is_some_and(is_alone) {
            return false;
        }

        let message = Hash::of(&agent.message);
        let noted = file.update(|deliveries| deliveries.note(message, agent.wiring));
        noted.unwrap_or(false)
    }
}
