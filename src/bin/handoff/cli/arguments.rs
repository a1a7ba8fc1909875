//! Lets prose start with a hyphen, while a mistyped flag is still an error.
//!
//! clap can do one or the other. So an argument that starts with a hyphen but cannot be a flag gets
//! a NUL in front, which no real argument holds, and [`Text`] takes it off again.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

/// Put before an argument that clap must not take for a flag.
pub const PROSE_MARK: char = '\0';

/// An argument that may be any text.
#[derive(Debug, Clone)]
pub struct Text(String);

impl FromStr for Text {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.trim_start_matches(PROSE_MARK).to_owned()))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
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

/// Marks the argument if it is prose that starts with a hyphen.
pub fn mark_prose(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(text) if text.starts_with('-') && !may_be_a_flag(text) => {
            format!("{PROSE_MARK}{text}").into()
        }
        _ => argument,
    }
}

fn may_be_a_flag(text: &str) -> bool {
    let is_dir_flag_with_path = text.starts_with("-C/") || text.starts_with("-C.");
    if text == "-" || text == "--" || is_dir_flag_with_path {
        return true;
    }

    let flag = text.split('=').next().unwrap_or(text);
    let name = flag
        .strip_prefix("--")
        .or_else(|| flag.strip_prefix('-'))
        .unwrap_or(flag);

    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}
