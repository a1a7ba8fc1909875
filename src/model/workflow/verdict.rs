//! Reads a gate's artifact. Whatever is not a plain approval keeps the gate shut.

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use crate::text::{excerpt, json_in_words};

const APPROVALS: [&str; 3] = ["approved", "pass", "passed"];
/// The keys under which agents give their reason, the most telling first.
const REASON_KEYS: [&str; 5] = ["reason", "summary", "findings", "issues", "notes"];

const WORD_CHARS: usize = 80;
const REASON_CHARS: usize = 400;

pub fn is_approval(word: &str) -> bool {
    APPROVALS
        .iter()
        .any(|approval| word.trim().eq_ignore_ascii_case(approval))
}

pub struct Verdict {
    pub word: String,
    /// The stage that a rejection asks the work to go back to.
    pub return_to: Option<String>,
    /// The start of its reasons.
    pub reason: Option<String>,
    /// All that it gives as reasons, with a line for each point of a list.
    pub reasons: Vec<String>,
}

/// An object's members with their repeats, so that a second verdict cannot hide the first.
struct Members(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

impl Members {
    /// Every value of this key that is not null, as text.
    fn texts(&self, key: &str) -> Vec<String> {
        let mut texts = Vec::new();
        for (_, value) in self.0.iter().filter(|(name, _)| name == key) {
            match value {
                Value::Null => {}
                Value::String(text) => texts.push(text.clone()),
                other => texts.push(other.to_string()),
            }
        }
        texts
    }

    fn reasons(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        for key in REASON_KEYS {
            for (_, value) in self.0.iter().filter(|(name, _)| name == key) {
                reasons.extend(json_in_words::lines_of(value, |_| false));
            }
        }
        reasons
    }
}

impl Verdict {
    /// The verdict, or why the text holds none.
    pub fn read(text: &str) -> Result<Self, String> {
        let members: Members =
            serde_json::from_str(text).map_err(|error| format!("is not a JSON object: {error}"))?;

        let mut words = members.texts("verdict");
        if words.is_empty() {
            words = members.texts("status");
        }

        // Of several words, any that does not approve wins.
        let objection = words.iter().find(|word| !is_approval(word));
        let Some(word) = objection.or(words.first()) else {
            return Err("has no `verdict` or `status`".to_owned());
        };

        let reasons = members.reasons();
        Ok(Self {
            word: excerpt(word, WORD_CHARS),
            return_to: members.texts("return_to").pop(),
            reason: (!reasons.is_empty()).then(|| excerpt(&reasons.join("; "), REASON_CHARS)),
            reasons,
        })
    }
}
