//! The small JSON object that an agent leaves with an output.

use std::str::FromStr;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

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
        if let Ok(value) = to_raw_value(value) {
            self.0.insert(key.to_owned(), value);
        }
    }

    /// Takes the newer value of each key.
    pub(super) fn merge(&mut self, newer: &Self) {
        self.0.extend(newer.0.clone());
    }
}

impl FromStr for Metadata {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |fault: &str| {
            Error::refused(
                format!("the metadata {fault}"),
                "give a small JSON object; put anything else in a file and pass its path instead",
            )
        };
        let text = text.trim_start_matches('\u{feff}');

        // Values are stored as they are written, and a stored line must hold no line break.
        let compact: String = json::tokens(text).collect();
        let bytes = compact.len();
        if bytes > limits::METADATA_BYTES {
            return Err(refuse(&format!(
                "is {bytes} bytes, over the limit of 16 KiB"
            )));
        }
        limits::check_nesting("the metadata", json::depth(text))?;

        // The text as given is checked first, so that an error points to a place in it.
        if let Err(error) = serde_json::from_str::<&RawValue>(text) {
            return Err(refuse(&format!("is not valid JSON: {error}")));
        }
        serde_json::from_str(&compact).map_err(|_| refuse("is not a JSON object"))
    }
}
