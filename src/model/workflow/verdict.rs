//! Reads a gate's artifact. Whatever is not a plain approval keeps the gate shut.

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use crate::text::excerpt;

pub fn is_approval(word: &str) -> bool {
    ["approved", "pass", "passed"]
        .iter()
        .any(|opens| word.trim().eq_ignore_ascii_case(opens))
}

pub struct Verdict {
    pub word: String,
    pub return_to: Option<String>,
    pub reason: Option<String>,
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

impl Verdict {
    /// The verdict, or why the text holds none.
    pub fn read(text: &str) -> Result<Self, String> {
        let Members(members) =
            serde_json::from_str(text).map_err(|error| format!("is not a JSON object: {error}"))?;
        let words = |key: &str| -> Vec<String> {
            let values = members
                .iter()
                .filter(|(name, value)| name == key && !value.is_null());
            values
                .map(|(_, value)| {
                    value
                        .as_str()
                        .map_or_else(|| value.to_string(), str::to_owned)
                })
                .collect()
        };
        let given = Some(words("verdict"))
            .filter(|given| !given.is_empty())
            .unwrap_or_else(|| words("status"));
        let word = given
            .iter()
            .find(|word| !is_approval(word))
            .or(given.first())
            .ok_or("has no `verdict` or `status`")?;
        let reason = ["reason", "summary", "findings", "issues", "notes"]
            .iter()
            .find_map(|key| words(key).pop());
        Ok(Self {
            word: excerpt(word, 80),
            return_to: words("return_to").pop(),
            reason: reason.map(|reason| excerpt(&reason, 400)),
        })
    }
}
