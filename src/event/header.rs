//! The flat header of a line: everything between the hash and the body.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use schemars::JsonSchema;
use serde::de::{self, IgnoredAny, MapAccess};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::id::{ChainId, Hash};
use super::time::Timestamp;

/// The line format that this release writes and understands.
pub const FORMAT: u64 = 1;

/// Clocks stay below 2^53, which every JSON reader holds exactly.
pub const MAX_CLOCK: u64 = (1 << 53) - 1;

/// The actor of an event whose writer declared none.
const UNKNOWN_ACTOR: &str = "unknown";

/// Who recorded an event, when, and where it stands in its chain.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Header {
    /// The version of the line format.
    pub v: u64,
    /// The chain that the event belongs to.
    pub chain: ChainId,
    /// The event's position in its chain, from 1.
    pub seq: u64,
    /// The hash of the event before it in the chain; null for the first.
    pub prev: Option<Hash>,
    /// The hybrid logical clock, in microseconds, that orders the ledger.
    pub clock: u64,
    /// The wall clock of the machine that wrote the event.
    pub time: Timestamp,
    /// What happened, such as `handoff.written`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The piece of work that the event belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feature: Option<String>,
    /// Who recorded the event, as they declared it.
    pub actor: String,
    /// Git's name for the person at whose machine it was recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The agent host from which it was recorded, such as `claude`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The host's conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// An opaque id of the working tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    /// The git branch that was checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The git commit that was checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// True where a reader that does not know the type must not pass the feature's gates.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub critical: bool,
    /// The hash of the body's bytes.
    pub digest: Hash,
}

impl Header {
    /// Who recorded the event, as far as it says: `Ann Lee (claude)`, or with a declared actor,
    /// `coder (Ann Lee, claude)`. None of these names is authenticated.
    pub fn who(&self) -> Option<String> {
        let actor = (self.actor != UNKNOWN_ACTOR).then_some(self.actor.as_str());
        let stated = [actor, self.user.as_deref(), self.host.as_deref()];

        let mut names = Vec::new();
        for name in stated.into_iter().flatten() {
            if !names.contains(&name) {
                names.push(name);
            }
        }

        match &names[..] {
            [] => None,
            [only] => Some((*only).to_owned()),
            [first, others @ ..] => Some(format!("{first} ({})", others.join(", "))),
        }
    }

    /// The name of an actor or a role, or if that is `unknown`, who recorded the event.
    pub(crate) fn or_who(&self, name: &str) -> String {
        match self.who() {
            Some(who) if name == UNKNOWN_ACTOR => who,
            _ => name.to_owned(),
        }
    }

    /// Parses the header's members, given without braces.
    pub(super) fn parse(members: &str) -> Result<Self, String> {
        let object = ["{", members, "}"].concat();
        let mut json = serde_json::Deserializer::from_str(&object);
        let header = de::Deserializer::deserialize_map(&mut json, HeaderVisitor)
            .map_err(|error| error.to_string())?;
        json.end().map_err(|error| error.to_string())?;

        if header.v == 0 || header.seq == 0 || header.seq > MAX_CLOCK || header.clock > MAX_CLOCK {
            return Err("`v`, `seq` or `clock` is out of range".to_owned());
        }
        if header.prev.is_none() != (header.seq == 1) {
            return Err("`prev` must be null exactly where `seq` is 1".to_owned());
        }
        Ok(header)
    }
}

/// The keys that this release knows. The first [`REQUIRED_KEYS`] of them are in every header.
const KEYS: [&str; 17] = [
    "v", "chain", "seq", "prev", "clock", "time", "type", "actor", "digest", "feature", "session",
    "worktree", "branch", "commit", "critical", "user", "host",
];
const REQUIRED_KEYS: usize = 9;

/// The name under `user` or `host`. The first release let these keys hold anything, as it does all
/// that it does not know, so another value is passed over and is no damage.
fn name_in(value: &RawValue) -> Option<String> {
    let name: String = serde_json::from_str(value.get()).ok()?;
    (!name.trim().is_empty()).then_some(name)
}

/// Reads a header. It is written by hand because serde's derive lets unknown keys repeat.
struct HeaderVisitor;

/// A key that is borrowed from the line unless it holds an escape.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> de::Visitor<'de> for HeaderVisitor {
    type Value = Header;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an event header")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Header, A::Error> {
        let mut header = Header::default();
        let mut seen = [false; KEYS.len()];
        let mut unknown_keys = HashSet::new();

        while let Some(Key(key)) = map.next_key()? {
            let is_repeated = match KEYS.iter().position(|known| *known == key) {
                Some(position) => std::mem::replace(&mut seen[position], true),
                // The line has these two keys already, on either side of the header.
                None if key == "hash" || key == "body" => true,
                None => !unknown_keys.insert(key.clone()),
            };
            if is_repeated {
                return Err(de::Error::custom(format_args!("duplicate key `{key}`")));
            }

            match &*key {
                "v" => header.v = map.next_value()?,
                "chain" => header.chain = map.next_value()?,
                "seq" => header.seq = map.next_value()?,
                "prev" => header.prev = map.next_value()?,
                "clock" => header.clock = map.next_value()?,
                "time" => header.time = map.next_value()?,
                "type" => header.kind = map.next_value()?,
                "actor" => header.actor = map.next_value()?,
                "digest" => header.digest = map.next_value()?,
                "feature" => header.feature = map.next_value()?,
                "session" => header.session = map.next_value()?,
                "worktree" => header.worktree = map.next_value()?,
                "branch" => header.branch = map.next_value()?,
                "commit" => header.commit = map.next_value()?,
                "critical" => header.critical = map.next_value()?,
                "user" => header.user = name_in(map.next_value()?),
                "host" => header.host = name_in(map.next_value()?),
                _ => {
                    map.next_value::<IgnoredAny>()?;
                }
            }
        }

        match seen[..REQUIRED_KEYS].iter().position(|seen| !seen) {
            Some(position) => Err(de::Error::missing_field(KEYS[position])),
            None => Ok(header),
        }
    }
}
