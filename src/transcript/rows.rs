//! What the readers of all hosts share: the sightings so far, and the commands that await a result.

use serde_json::Value;

use super::tools;
use crate::event::Timestamp;
use crate::model::trail::{Seen, Sighting};

/// A host runs no more commands at once than this.
const MOST_OPEN_CALLS: usize = 16;

#[derive(Default)]
pub struct Rows {
    pub sightings: Vec<Sighting>,
    pub open_calls: Vec<(String, String)>,
    /// The time of the row at hand, or of the last that had one.
    pub time: Timestamp,
    /// The folder that the row at hand was written in, if it says.
    pub dir: Option<String>,
}

impl Rows {
    /// Takes the time of a row that states one.
    pub fn advance_to(&mut self, stated: &Value) {
        if let Some(time) = stated.as_str().and_then(Timestamp::from_written) {
            self.time = time;
        }
    }

    pub fn saw(&mut self, seen: Seen) {
        self.sightings.push(seen.at(self.time));
    }

    pub fn saw_answer(&mut self, text: String) {
        if !text.trim().is_empty() {
            self.saw(Seen::Answer(text));
        }
    }

    /// A request in a tree of rows. One with the parent of an earlier request takes its place.
    pub fn saw_request_under(&mut self, parent: &Value, text: String) {
        let anchor = parent.as_str().map(str::to_owned);
        self.saw(Seen::Request { text, anchor });
    }

    pub fn saw_failure(&mut self, cause: &Value, message: String) {
        let cause = text_of(cause);
        self.saw(Seen::Failure { cause, message });
    }

    pub fn saw_call(&mut self, id: &Value, tool: &Value, input: &Value) {
        let mut seen = tools::of_call(tool.as_str().unwrap_or_default(), input);
        if let Seen::CommandBegan { command, dir } = &mut seen {
            dir.clone_from(&self.dir);
            if self.open_calls.len() >= MOST_OPEN_CALLS {
                self.open_calls.remove(0);
            }
            self.open_calls.push((text_of(id), command.clone()));
        }
        self.saw(seen);
    }

    /// The command that the call with this id ran, if it was one.
    pub fn close_call(&mut self, id: &Value) -> Option<String> {
        let at = self.open_calls.iter().position(|(open, _)| id == open)?;
        Some(self.open_calls.remove(at).1)
    }
}

/// The elements of an array; none of anything else.
pub fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string, or the texts of a list of blocks.
pub fn text_of(content: &Value) -> String {
    if let Some(text) = content.as_str() {
        return text.to_owned();
    }

    let blocks = elements(content).iter();
    let texts: Vec<_> = blocks.filter_map(|block| block["text"].as_str()).collect();
    texts.join("\n")
}
