//! A command as a workflow's YAML gives it.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

pub(super) enum WrittenCommand {
    Words(Vec<String>),
    /// All in one string, as one would type it.
    Line(String),
}

impl<'de> Deserialize<'de> for WrittenCommand {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CommandVisitor)
    }
}

struct CommandVisitor;

impl<'de> Visitor<'de> for CommandVisitor {
    type Value = WrittenCommand;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a command as a list of words, such as [cargo, test]")
    }

    fn visit_str<E: Error>(self, line: &str) -> Result<WrittenCommand, E> {
        Ok(WrittenCommand::Line(line.to_owned()))
    }

    // Each word is asked for as a string, so that `4` and `true` stay as they were written.
    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<WrittenCommand, A::Error> {
        let mut words = Vec::new();
        while let Some(word) = list.next_element()? {
            words.push(word);
        }
        Ok(WrittenCommand::Words(words))
    }
}
