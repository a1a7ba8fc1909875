//! Where a ticket stands in the backlog: what it waits for, what it is part of, and how urgent it is.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::index::Metadata;

const USUAL_PRIORITY: u8 = 2;
/// Priorities run from 0, the most urgent, to this.
pub const LEAST_URGENT: u8 = 4;

/// What `backlog/features.json` calls each link.
pub(super) const AFTER_KEY: &str = "depends_on";
pub(super) const PARENT_KEY: &str = "parent";
pub(super) const PRIORITY_KEY: &str = "priority";
const HOLD_KEY: &str = "on_hold";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Links {
    /// The tickets that must be done before it starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<u8>,
    /// Why it is not offered, though it waits for no ticket.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_hold: Option<String>,
}

impl Links {
    pub fn priority(&self) -> u8 {
        self.priority.unwrap_or(USUAL_PRIORITY).min(LEAST_URGENT)
    }

    /// Fills in what is not set from the keys of a backlog file's entry.
    pub(super) fn fill_from(&mut self, entry: &Metadata) {
        let texts = |key| match entry.get(key).map(serde_json::from_str) {
            Some(Ok(value)) => texts_in(&value),
            _ => Vec::new(),
        };

        if self.after.is_empty() {
            self.after = texts(AFTER_KEY);
        }
        if self.parent.is_none() {
            self.parent = texts(PARENT_KEY).pop();
        }
        if self.priority.is_none()
            && let Some(written) = texts(PRIORITY_KEY).pop()
        {
            self.priority = priority_named(&written);
        }
        if self.on_hold.is_none() {
            self.on_hold = texts(HOLD_KEY).pop();
        }
    }

    /// Adds those that are set to a backlog file's entry.
    pub fn write_to(&self, entry: &mut Metadata) {
        if !self.after.is_empty() {
            entry.set(AFTER_KEY, &self.after);
        }
        if let Some(parent) = &self.parent {
            entry.set(PARENT_KEY, parent);
        }
        if let Some(priority) = self.priority {
            entry.set(PRIORITY_KEY, &priority);
        }
        if let Some(why) = &self.on_hold {
            entry.set(HOLD_KEY, why);
        }
    }

    /// The hold is over, whatever an imported entry said.
    pub(super) fn lift_hold(&mut self, entry: &mut Metadata) {
        if self.on_hold.take().is_some() {
            entry.members_mut().shift_remove(HOLD_KEY);
        }
    }
}

/// The strings and numbers in a value, or in a list of them.
fn texts_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => vec![text.trim().to_owned()],
        Value::Number(number) => vec![number.to_string()],
        Value::Array(values) => values.iter().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

/// The priority that a tracker writes as `1`, `P1` or `high`.
pub fn priority_named(written: &str) -> Option<u8> {
    match written.trim().to_lowercase().as_str() {
        "critical" | "urgent" | "highest" => Some(0),
        "high" => Some(1),
        "medium" | "normal" => Some(USUAL_PRIORITY),
        "low" => Some(3),
        "lowest" => Some(LEAST_URGENT),
        other => {
            let number: u8 = other.trim_start_matches('p').parse().ok()?;
            Some(number.min(LEAST_URGENT))
        }
    }
}
