//! The small JSON object that an agent leaves with an output.

use std::str::FromStr;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::limits;
use crate::text::json;

/// A small JSON object. Its keys keep their order, and its numbers their digits.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Metadata(IndexMap<String, Box<RawValue>>);

impl Metadata {
    /// A value, as JSON text.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|value| value.get())
    }

    /// Whether it has no keys.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn bytes(&self) -> usize {
        json::to_line(self).len()
    }

    pub(crate) fn members(&self) -> &IndexMap<String, Box<RawValue>> {
        &self.0
    }

    pub(crate) fn members_mut(&mut self) -> &mut IndexMap<String, Box<RawValue>> {
        &mut self.0
    }

    pub(crate) fn set(&mut self, key: &str, value: &impl Serialize) {
        self.0.extend(
            serde_json::value::to_raw_value(value)
                .ok()
                .map(|value| (key.to_owned(), value)),
        );
    }

    pub(super) fn merge(&mut self, newer: &Self) {
        self.0.extend(newer.0.clone());
    }

    pub(super) fn keyed<'a>(parts: impl Iterator<Item = (&'a str, &'a Self)>) -> Self {
        Self(
            parts
                .filter_map(|(name, part)| {
                    Some((name.to_owned(), serde_json::value::to_raw_value(part).ok()?))
                })
                .collect(),
        )
    }
}

impl FromStr for Metadata {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |fault: String| {
            Error::refused(
                format!("the metadata {fault}"),
                "give a small JSON object; put anything else in a file and pass its path instead",
            )
        };
        let text = text.trim_start_matches('\u{feff}');
        // Compact, as a stored line holds no line break.
        let compact: String = json::tokens(text).collect();
        if compact.len() > limits::METADATA_BYTES {
            return Err(refuse(format!(
                "is {} bytes, over the limit of 16 KiB",
                compact.len()
            )));
        }
        limits::check_nesting("the metadata", json::depth(text))?;
        serde_json::from_str::<&RawValue>(text)
            .map_err(|error| refuse(format!("is not valid JSON: {error}")))?;
        serde_json::from_str(&compact).map_err(|_| refuse("is not a JSON object".to_owned()))
    }
}
