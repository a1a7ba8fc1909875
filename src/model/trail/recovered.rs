//! What the next agent is told of sessions that left no handoff.

use serde::Serialize;

use super::ending::EndedBy;
use super::sighting::Todo;
use crate::event::Timestamp;
use crate::text::{excerpt, listed, listed_at_least};

/// How much of a request stands for the work.
const TASK_CHARS: usize = 100;

/// The latest run of a shell command.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SeenCommand {
    /// The command, masked.
    pub command: String,
    /// None if no result was seen, or the host does not give the code.
    pub exit_code: Option<i32>,
    /// The end of what it printed; empty if it is known to have gone well.
    pub output: String,
    /// Whether it was started after that result, or with none, and was not seen to end.
    pub unfinished: bool,
    #[serde(skip)]
    pub(crate) time: Timestamp,
}

/// What was seen of a session since its last handoff. Nobody wrote this for the next agent.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Recovered {
    /// The agent host, such as `claude`.
    pub host: String,
    /// The host's id for the session.
    pub session_id: String,
    /// How it ended.
    pub ended_by: EndedBy,
    /// When it was last active, in whole seconds.
    pub timestamp: String,
    /// Whether the model was still at work on a request then.
    pub mid_turn: bool,
    /// The message of the error or the limit that ended it.
    pub error: Option<String>,
    /// What the user asked, word for word and oldest first.
    pub requests: Vec<String>,
    /// What the model said last.
    pub last_answer: Option<String>,
    /// The files that changed, and are not as they were again.
    pub paths: Vec<String>,
    /// The commands that did more than look around, oldest first.
    pub commands: Vec<SeenCommand>,
    /// The agent's own to-do list.
    pub todos: Vec<Todo>,
    /// The summary with which its conversation was last compacted.
    pub summary: Option<String>,
    /// Where the host keeps the whole conversation.
    pub transcript: Option<String>,
    /// The sessions that it was told to go on from, oldest first. What they did is included.
    pub continues: Vec<String>,
    /// What the trail had no room for: `requests`, `commands` or `paths`.
    pub left_out: Vec<&'static str>,
    #[serde(skip)]
    pub(crate) time: Timestamp,
    /// Whether hooks saw it, and not only its transcript.
    #[serde(skip)]
    pub(crate) was_watched: bool,
    /// Whether the user has asked more since the last answer.
    #[serde(skip)]
    pub(crate) is_answer_outdated: bool,
    /// Whether it wrote a handoff, which tells of what came before.
    #[serde(skip)]
    pub(crate) follows_a_handoff: bool,
    /// Whether the reader asked for this session, and so is told all of it even if it is running.
    #[serde(skip)]
    pub(crate) was_named: bool,
    /// Those of its paths at which there is no file now.
    #[serde(skip)]
    pub(crate) gone: Vec<String>,
    /// The request that says what the work is.
    #[serde(skip)]
    pub(crate) main_request: Option<String>,
}

/// A session in a line.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OtherSession {
    /// The agent host, such as `claude`.
    pub host: String,
    /// The host's id for the session.
    pub session_id: String,
    /// How it ended, or that it is running.
    pub ended_by: EndedBy,
    /// When it was last active, in whole seconds.
    pub timestamp: String,
    /// Whether the model was still at work on a request then.
    pub mid_turn: bool,
    /// The feature that it wrote a handoff of, else the one that it was briefed on.
    pub feature: Option<String>,
    /// The start of the request that says what its work is.
    pub request: Option<String>,
    /// The files that it has changed since its last handoff.
    pub paths: Vec<String>,
    #[serde(skip)]
    pub(crate) time: Timestamp,
    #[serde(skip)]
    pub(crate) was_watched: bool,
    /// Whether its trail had no room for all of its paths.
    #[serde(skip)]
    pub(crate) has_more_paths: bool,
    /// The earlier sessions whose work is included.
    #[serde(skip)]
    pub(crate) continues: Vec<String>,
}

impl Recovered {
    /// The work in a line: the start of the request that names it.
    pub(crate) fn task(&self) -> String {
        match self.main_request.as_ref().or(self.requests.first()) {
            Some(request) => excerpt(request, TASK_CHARS),
            None => format!("The work of a session of {}", self.host),
        }
    }

    pub(crate) fn tells_of_work(&self) -> bool {
        !(self.requests.is_empty() && self.paths.is_empty() && self.commands.is_empty())
    }
}

impl OtherSession {
    pub(crate) fn of(recovered: &Recovered, feature: Option<String>) -> Self {
        Self {
            host: recovered.host.clone(),
            session_id: recovered.session_id.clone(),
            ended_by: recovered.ended_by,
            timestamp: recovered.timestamp.clone(),
            mid_turn: recovered.mid_turn,
            feature,
            request: (!recovered.requests.is_empty()).then(|| recovered.task()),
            paths: recovered.paths.clone(),
            time: recovered.time,
            was_watched: recovered.was_watched,
            has_more_paths: recovered.left_out.contains(&"paths"),
            continues: recovered.continues.clone(),
        }
    }

    /// Whether it tells of this session's work: its own, or that of one that it went on from.
    pub(crate) fn tells_of(&self, session: &str) -> bool {
        self.session_id == session || self.continues.iter().any(|it| it == session)
    }

    /// Who it is, how it stands and what it is on, as a sentence.
    pub fn in_words(&self, now: Timestamp) -> String {
        let age = self.time.age(now);
        let ending = self.ended_by.in_words(&age, self.was_watched);
        let mut words = format!("A session of {} ({}) {ending}", self.host, self.session_id);

        match (&self.request, &self.feature) {
            (Some(request), _) => words += &format!("; it was asked \"{request}\""),
            (None, Some(feature)) => words += &format!("; its feature is {feature}"),
            (None, None) => {}
        }
        if !self.paths.is_empty() {
            let paths = if self.has_more_paths {
                listed_at_least(&self.paths)
            } else {
                listed(&self.paths)
            };
            words += &format!("; it changed {paths}");
        }
        words + "."
    }
}
