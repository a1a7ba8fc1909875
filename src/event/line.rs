//! Sealing an event into a line, and checking a line back into an event.

use std::fmt;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::header::Header;
use super::id::Hash;
use crate::error::{Error, Result};
use crate::limits;
use crate::text::json;

const OPENING: &str = "{\"hash\":\"";
const HASH_DIGITS: usize = 64;
const HASH_END: usize = OPENING.len() + HASH_DIGITS;
/// What closes the hash's string and leads on to the header.
const AFTER_HASH: &str = "\",";
/// Where the hashed part of a line starts: at the quote that opens `"v"`.
const HEADER_START: usize = HASH_END + AFTER_HASH.len();
const FIRST_KEY: &str = "\"v\":";
const BODY_MARKER: &str = ",\"body\":";
/// What stands in place of a body that has been redacted.
const REDACTED_BODY: &str = "null";

const CONFLICT_MARKERS: [&[u8]; 4] = [b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||"];

/// One recorded action, whose hashes have been checked.
#[derive(Debug, Clone)]
pub struct Event {
    hash: Hash,
    header: Header,
    line: String,
    body_start: usize,
}

/// An event's place in the ledger: by clock, then by hash.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Order {
    pub clock: u64,
    pub hash: Hash,
}

impl Order {
    /// The last place that an event with this clock can have.
    pub fn last_at(clock: u64) -> Self {
        let hash = Hash([0xff; 32]);
        Self { clock, hash }
    }
}

/// Why a line is not an event.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LineFault {
    NotAnEvent,
    ConflictMarker,
    TooLong,
    HeaderAltered,
    BodyAltered,
    Malformed(String),
}

impl Event {
    /// Makes the line for `header` and `body`, which is a JSON object. Sets the header's digest.
    pub(crate) fn seal(mut header: Header, body: &str, salt: [u8; 16]) -> Result<Self> {
        let body = salted(body, salt);
        header.digest = Hash::of(&body);

        let object = json::to_line(&header);
        let members = object.trim_start_matches('{').trim_end_matches('}');
        let hash = Hash::of(members);

        let line = format!("{OPENING}{hash}{AFTER_HASH}{members}{BODY_MARKER}{body}}}");
        if line.len() > limits::LINE_BYTES {
            return Err(Error::refused(
                "the event is over the limit of 16 MiB for a stored line",
                "keep long text in a file and record its path",
            ));
        }

        Ok(Self {
            hash,
            header,
            body_start: line.len() - body.len() - 1,
            line,
        })
    }

    /// Checks a line, given without its line end.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, LineFault> {
        if bytes.len() > limits::LINE_BYTES {
            return Err(LineFault::TooLong);
        }
        let Some(hash) = Self::claimed_hash(bytes) else {
            return Err(fault_without_hash(bytes));
        };

        let members = hashed_part(bytes).ok_or(LineFault::HeaderAltered)?;
        if Hash::of(members) != hash {
            return Err(LineFault::HeaderAltered);
        }
        // The header is as it was written, so bytes that are not UTF-8 are put down to the body.
        let line = std::str::from_utf8(bytes).map_err(|_| LineFault::BodyAltered)?;
        let header_end = HEADER_START + members.len();
        let header =
            Header::parse(&line[HEADER_START..header_end]).map_err(LineFault::Malformed)?;

        let body_start = header_end + BODY_MARKER.len();
        let body = line[body_start..]
            .strip_suffix('}')
            .ok_or(LineFault::BodyAltered)?;
        if body != REDACTED_BODY {
            check_body(body, header.digest)?;
        }

        Ok(Self {
            hash,
            header,
            line: line.to_owned(),
            body_start,
        })
    }

    /// The hash that a line opens with, whether or not the line bears it out.
    pub(crate) fn claimed_hash(bytes: &[u8]) -> Option<Hash> {
        let rest = bytes.strip_prefix(OPENING.as_bytes())?;
        Hash::from_hex(rest.get(..HASH_DIGITS)?)
    }

    /// The event's identity.
    pub fn hash(&self) -> Hash {
        self.hash
    }

    /// Who recorded the event, when and where.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The line as stored, without its line end.
    pub fn line(&self) -> &str {
        &self.line
    }

    /// The body as stored: a JSON object, or `None` once it has been redacted.
    pub fn body(&self) -> Option<&str> {
        let body = &self.line[self.body_start..self.line.len() - 1];
        (body != REDACTED_BODY).then_some(body)
    }

    pub(crate) fn without_body(mut self) -> Self {
        let body_end = self.line.len() - 1;
        self.line
            .replace_range(self.body_start..body_end, REDACTED_BODY);
        self
    }

    pub(crate) fn order(&self) -> Order {
        Order {
            clock: self.header.clock,
            hash: self.hash,
        }
    }

    /// The feature, or the empty name under which events of no feature are folded.
    pub(crate) fn feature(&self) -> &str {
        self.header.feature.as_deref().unwrap_or_default()
    }
}

/// The body with the salt as its first member, so that nobody can guess a redacted body from its
/// digest.
fn salted(body: &str, salt: [u8; 16]) -> String {
    let salt = u128::from_be_bytes(salt);
    let rest = body.strip_prefix('{').unwrap_or("}");
    let comma = if rest == "}" { "" } else { "," };
    format!("{{\"salt\":\"{salt:032x}\"{comma}{rest}")
}

/// Why a line that does not open with a hash is no event.
fn fault_without_hash(line: &[u8]) -> LineFault {
    if CONFLICT_MARKERS
        .iter()
        .any(|marker| line.starts_with(marker))
    {
        LineFault::ConflictMarker
    } else {
        LineFault::NotAnEvent
    }
}

/// The header's members in a line: the bytes that the line's hash covers.
fn hashed_part(line: &[u8]) -> Option<&[u8]> {
    let rest = line.get(HASH_END..)?.strip_prefix(AFTER_HASH.as_bytes())?;
    if !rest.starts_with(FIRST_KEY.as_bytes()) {
        return None;
    }

    let length = memchr::memmem::find(rest, BODY_MARKER.as_bytes())?;
    Some(&rest[..length])
}

fn check_body(body: &str, digest: Hash) -> Result<(), LineFault> {
    if Hash::of(body) != digest {
        return Err(LineFault::BodyAltered);
    }

    // A body that is not exactly one object could close itself early, and add header keys that the
    // line's hash does not cover.
    if !body.starts_with('{') || serde_json::from_str::<IgnoredAny>(body).is_err() {
        return Err(LineFault::Malformed(
            "the body is not a JSON object".to_owned(),
        ));
    }
    Ok(())
}

impl fmt::Display for LineFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAnEvent => f.write_str("the line is not an event"),
            Self::ConflictMarker => f.write_str("the line is a merge conflict marker"),
            Self::TooLong => f.write_str("the line is over the limit of 16 MiB"),
            Self::HeaderAltered => f.write_str("the header does not match its hash"),
            Self::BodyAltered => f.write_str("the body does not match its digest"),
            Self::Malformed(why) => write!(f, "the line breaks the format: {why}"),
        }
    }
}
