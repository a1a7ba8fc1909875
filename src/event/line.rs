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
/// Where the hashed part of a line starts: at the quote that opens `"v"`.
const HEADER_START: usize = 75;
const BODY_MARKER: &str = ",\"body\":";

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
        let members = body.strip_prefix('{').unwrap_or("}");
        let comma = if members == "}" { "" } else { "," };
        let body = format!(
            "{{\"salt\":\"{:032x}\"{comma}{members}",
            u128::from_be_bytes(salt)
        );
        header.digest = Hash::of(&body);
        let object = json::to_line(&header);
        let members = object.trim_start_matches('{').trim_end_matches('}');
        let hash = Hash::of(members);
        let line = format!("{OPENING}{hash}\",{members}{BODY_MARKER}{body}}}");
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
            let marker = [b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||"]
                .iter()
                .any(|marker| bytes.starts_with(*marker));
            return Err(if marker {
                LineFault::ConflictMarker
            } else {
                LineFault::NotAnEvent
            });
        };
        let rest = bytes[HEADER_START - 2..]
            .strip_prefix(b"\",")
            .filter(|rest| rest.starts_with(b"\"v\":"));
        let rest = rest.ok_or(LineFault::HeaderAltered)?;
        let header_length =
            memchr::memmem::find(rest, BODY_MARKER.as_bytes()).ok_or(LineFault::HeaderAltered)?;
        if Hash::of(&rest[..header_length]) != hash {
            return Err(LineFault::HeaderAltered);
        }
        let line = std::str::from_utf8(bytes).map_err(|_| LineFault::BodyAltered)?;
        let header_end = HEADER_START + header_length;
        let header =
            Header::parse(&line[HEADER_START..header_end]).map_err(LineFault::Malformed)?;
        let body_start = header_end + BODY_MARKER.len();
        let body = line[body_start..]
            .strip_suffix('}')
            .ok_or(LineFault::BodyAltered)?;
        if body != "null" {
            if Hash::of(body) != header.digest {
                return Err(LineFault::BodyAltered);
            }
            // Else a body could close itself early and add header keys that no hash of ours covers.
            if !body.starts_with('{') || serde_json::from_str::<IgnoredAny>(body).is_err() {
                return Err(LineFault::Malformed(
                    "the body is not a JSON object".to_owned(),
                ));
            }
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
        Hash::from_hex(bytes.strip_prefix(OPENING.as_bytes())?.get(..64)?)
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
        Some(&self.line[self.body_start..self.line.len() - 1]).filter(|body| *body != "null")
    }

    pub(crate) fn without_body(mut self) -> Self {
        self.line.replace_range(self.body_start.., "null}");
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
