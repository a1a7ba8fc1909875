//! Lets prose start with a hyphen, while a mistyped flag is still an error.
//!
//! clap can do one or the other. So an argument that starts with a hyphen but cannot be a flag gets
//! a NUL in front, which no real argument holds, and [`Text`] takes it off again.

use std::convert::Infallible;
use std::ffi::OsString;
use std::ops::Deref;
use std::str::FromStr;

pub const GUARD: char = '\0';

/// An argument that may be any text.
#[derive(Debug, Clone)]
pub struct Text(String);

impl FromStr for Text {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.trim_start_matches(GUARD).to_owned()))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.0
    }
}

pub fn strings(texts: Vec<Text>) -> Vec<String> {
    texts.into_iter().map(Into::into).collect()
}

pub fn protected(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    arguments.map(|argument| {
        match argument
            .to_str()
            .filter(|text| text.starts_with('-') && !may_be_a_flag(text))
        {
            Some(text) => format!("{GUARD}{text}").into(),
            None => argument,
        }
    })
}

fn may_be_a_flag(text: &str) -> bool {
    let name = text.split('=').next().unwrap_or(text);
    let name = name
        .strip_prefix("--")
        .or_else(|| name.strip_prefix('-'))
        .unwrap_or(name);
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_name || text == "-" || text == "--" || text.starts_with("-C/") || text.starts_with("-C.")
}
