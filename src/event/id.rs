//! Identifiers, all written as lower-case hex.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::{Error, ErrorKind, Result};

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
                let digits = self.0.map(|byte| [byte >> 4, byte & 15].map(|half| b"0123456789abcdef"[usize::from(half)]));
                f.pad(std::str::from_utf8(digits.as_flattened()).map_err(|_| fmt::Error)?)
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
                deserializer.deserialize_str(Parsed("lower-case hex digits", |hex: &str| Self::from_hex(hex)))
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string", "pattern": format!("^[0-9a-f]{{{}}}$", $bytes * 2)})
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
pub(super) struct Parsed<F>(pub &'static str, pub F);

impl<T, F: FnOnce(&str) -> Option<T>> de::Visitor<'_> for Parsed<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        (self.1)(text).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self.0))
    }
}

fn decode_hex<const N: usize>(hex: &[u8]) -> Option<[u8; N]> {
    // A table, as branching on random digits is several times slower.
    const VALUES: [u8; 256] = {
        let (mut values, mut value) = ([0xff; 256], 0);
        while value < 16 {
            values[b"0123456789abcdef"[value] as usize] = value as u8;
            value += 1;
        }
        values
    };
    if hex.len() != N * 2 {
        return None;
    }
    let (mut bytes, mut seen) = ([0; N], 0);
    for (byte, pair) in bytes.iter_mut().zip(hex.chunks_exact(2)) {
        let (high, low) = (VALUES[usize::from(pair[0])], VALUES[usize::from(pair[1])]);
        seen |= high | low;
        *byte = high << 4 | low;
    }
    (seen < 16).then_some(bytes)
}

/// Bytes from the system's random source. `purpose` only matters to tests, which derive the bytes from it.
pub fn random_bytes<const N: usize>(purpose: fmt::Arguments) -> Result<[u8; N]> {
    if let Some(bytes) = crate::seam::seeded_bytes(purpose) {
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
