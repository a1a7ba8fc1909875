//! The words of a body of any type, for the search index.
//!
//! Filling that index reads every body in the ledger, so the strings are picked out while the JSON
//! is parsed, and no tree of values is built.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::mentions::{HASH_DIGITS, is_hash, may_be_keyed_by_path};

/// Every string of the body that is no hash, a line each.
pub fn words_of(body: &str) -> String {
    let mut words = String::with_capacity(body.len());
    let collector = Collector {
        words: &mut words,
        key: "",
    };
    match collector.deserialize(&mut serde_json::Deserializer::from_str(body)) {
        Ok(_) => words,
        Err(_) => String::new(),
    }
}

fn add_line(words: &mut String, text: &str) {
    if !is_hash(text) {
        words.push_str(text);
        words.push('\n');
    }
}

/// Adds the words of the value under `key`.
struct Collector<'a> {
    words: &'a mut String,
    key: &'a str,
}

/// What a value turned out to be.
#[derive(PartialEq)]
enum Found {
    /// A file's content, as it is recorded: a hash, or null for a deleted file.
    Content,
    Other,
}

impl<'de> DeserializeSeed<'de> for Collector<'_> {
    type Value = Found;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Found, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Collector<'_> {
    type Value = Found;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Found, E> {
        add_line(self.words, text);
        if text.len() == HASH_DIGITS {
            Ok(Found::Content)
        } else {
            Ok(Found::Other)
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Found, A::Error> {
        let Self { words, key } = self;
        while items.next_element_seed(Collector { words, key })?.is_some() {}
        Ok(Found::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Found, A::Error> {
        let words = self.words;
        let start = words.len();
        let mut is_keyed_by_path = may_be_keyed_by_path(self.key);
        let mut paths = Vec::new();

        while let Some(key) = members.next_key::<String>()? {
            // A baseline may list every file of the project, and would match any search.
            if key == "baseline" && !is_keyed_by_path {
                members.next_value::<IgnoredAny>()?;
                continue;
            }
            let found = members.next_value_seed(Collector { words, key: &key })?;
            is_keyed_by_path &= found == Found::Content;
            if is_keyed_by_path {
                paths.push(key);
            }
        }

        // In an object that gives files' contents by their paths, the words are the keys.
        if is_keyed_by_path {
            words.truncate(start);
            for path in paths {
                add_line(words, &path);
            }
        }
        Ok(Found::Other)
    }

    fn visit_unit<E: Error>(self) -> Result<Found, E> {
        Ok(Found::Content)
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<Found, E> {
        Ok(Found::Other)
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<Found, E> {
        Ok(Found::Other)
    }

    fn visit_u64<E: Error>(self, _: u64) -> Result<Found, E> {
        Ok(Found::Other)
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<Found, E> {
        Ok(Found::Other)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn words_are_strings_and_changed_paths_but_no_hashes_or_baseline() {
        let hash = "a".repeat(HASH_DIGITS);
        let body = json!({
            "salt": "b".repeat(32),
            "steps": ["one \"two\"", 3, -4, 0.5, true, null],
            "baseline": {"files": {"unrelated.rs": hash}},
            "changes": {"new.rs": hash, "baseline": null},
            "files": {"must_read": ["read.rs"]},
        });

        let words = words_of(&body.to_string());
        assert_eq!(words, "one \"two\"\nnew.rs\nbaseline\nread.rs\n");
    }
}
