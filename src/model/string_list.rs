//! A list of strings in a file that people write, where one string needs no brackets.

use serde::Deserialize;

/// One string or several.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "OneOrMany")]
pub struct StringList(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl From<OneOrMany> for StringList {
    fn from(strings: OneOrMany) -> Self {
        match strings {
            OneOrMany::One(string) => Self(vec![string]),
            OneOrMany::Many(strings) => Self(strings),
        }
    }
}
