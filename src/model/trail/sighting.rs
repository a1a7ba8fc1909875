//! One thing that a session was seen to do.

use serde::{Deserialize, Serialize};

use crate::event::Timestamp;
use crate::model::changes::Fingerprint;

/// An entry of the agent's own to-do list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Todo {
    /// What is to be done.
    pub text: String,
    /// The host's word for how it stands, such as `pending`, `in_progress` or `completed`.
    pub status: String,
}

#[derive(Debug, Clone)]
pub struct Sighting {
    pub time: Timestamp,
    pub seen: Seen,
}

#[derive(Debug, Clone)]
pub enum Seen {
    /// The user asked for something. `anchor` is the host's id for what the request follows: a
    /// later one with the same anchor was made after a rewind, and takes its place.
    Request {
        text: String,
        anchor: Option<String>,
    },
    /// The model said something.
    Answer(String),
    /// The model called a tool of which nothing is kept.
    Work,
    /// A file tool was about to write this path.
    Write(String),
    /// `dir` is the folder that it runs in, if that is known.
    CommandBegan {
        command: String,
        dir: Option<String>,
    },
    /// The exit code is `None` where the host does not give it.
    CommandEnded {
        command: String,
        exit_code: Option<i32>,
        output: String,
    },
    /// How the files stood when this test or build ended.
    TreeAfter {
        command: String,
        tree: Fingerprint,
    },
    /// The host did not run the command.
    CommandRefused(String),
    /// The whole to-do list.
    Todos(Vec<Todo>),
    /// A change to one entry of the list. The status `deleted` takes it out.
    Task {
        id: String,
        text: Option<String>,
        status: Option<String>,
    },
    /// The summary with which the conversation was compacted.
    Summary(String),
    TurnEnded,
    /// The model's service refused. `cause` is the host's code for why, if it has one.
    Failure {
        cause: String,
        message: String,
    },
}

impl Seen {
    pub fn at(self, time: Timestamp) -> Sighting {
        Sighting { time, seen: self }
    }
}
