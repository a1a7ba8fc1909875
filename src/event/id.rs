//! Identifiers, all written as lower-case hex.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::{Error, ErrorKind, Result};
use crate::seam;

const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";

macro_rules! hex_id {
    ($(#[$doc:meta])* $name:ident, $bytes:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) [u8; $bytes]);

        impl $name {
            /// Reads the full lower-case hex form.
            pub fn from_hex(hex: impl AsRef<[u8]>) -> Option<Self> {
                decode_hex(hex.as_ref()).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write_hex(self.0, f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str(StrVisitor {
                    expected: "lower-case hex digits",
                    parse: |hex: &str| Self::from_hex(hex),
                })
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                let pattern = format!("^[0-9a-f]{{{}}}$", $bytes * 2);
                json_schema!({"type": "string", "pattern": pattern})
            }
        }
    };
}

hex_id!(
    /// A BLAKE3 hash: of an event's header, of its body or of a file.
    Hash,
    32
);
hex_id!(
    /// Names the events that one store wrote.
    ChainId,
    8
);

impl Hash {
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(*blake3::hash(bytes.as_ref()).as_bytes())
    }

    /// The first twelve digits, which commands accept in place of the whole.
    pub fn short(&self) -> String {
        format!("{self:.12}")
    }
}

/// Visits a string and parses it without copying.
pub(super) struct StrVisitor<F> {
    /// What an error says that the string should have been.
    pub expected: &'static str,
    pub parse: F,
}

impl<T, F: FnOnce(&str) -> Option<T>> de::Visitor<'_> for StrVisitor<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        match (self.parse)(text) {
            Some(value) => Ok(value),
            None => Err(E::invalid_value(de::Unexpected::Str(text), &self.expected)),
        }
    }
}

fn write_hex<const N: usize>(bytes: [u8; N], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let digit = |value: u8| HEX_DIGITS[usize::from(value)];
    let pairs = bytes.map(|byte| [digit(byte >> 4), digit(byte & 0xf)]);
    let hex = std::str::from_utf8(pairs.as_flattened()).map_err(|_| fmt::Error)?;

    // `pad` honours a precision, so `{:.12}` gives the first twelve digits.
    f.pad(hex)
}

/// Each byte's value as a lower-case hex digit, or 0xff if it is none. Branching on random digits
/// is several times slower than this table.
const HEX_VALUES: [u8; 256] = {
    let mut values = [0xff; 256];
    let mut value = 0;
    while value < HEX_DIGITS.len() {
        values[HEX_DIGITS[value] as usize] = value as u8;
        value += 1;
    }
    values
};

fn decode_hex<const N: usize>(hex: &[u8]) -> Option<[u8; N]> {
    if hex.len() != N * 2 {
        return None;
    }

    let mut bytes = [0; N];
    let mut bits_seen = 0;
    for (byte, pair) in bytes.iter_mut().zip(hex.chunks_exact(2)) {
        let high = HEX_VALUES[usize::from(pair[0])];
        let low = HEX_VALUES[usize::from(pair[1])];
        bits_seen |= high | low;
        *byte = (high << 4) | low;
    }

    // Only a byte that is no digit sets any of the upper four bits.
    (bits_seen <= 0xf).then_some(bytes)
}

/// Bytes from the system's random source. `purpose` only matters to tests, which derive the bytes
/// from it.
pub fn random_bytes<const N: usize>(purpose: fmt::Arguments) -> Result<[u8; N]> {
    if let Some(bytes) = seam::seeded_bytes(purpose) {
        return Ok(bytes);
    }

    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| {
        Error::new(
            ErrorKind::Io,
            format!("the system gave no random bytes: {error}"),
            "allow access to its random source",
        )
    })?;
    Ok(bytes)
}
