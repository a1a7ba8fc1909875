//! Masks well-known kinds of secret. Ordinary text costs a few byte searches, and compiles no
//! regex.

use std::borrow::Cow;
use std::ops::Range;

use regex::Regex;

use super::assignments::{assigned_secrets, is_secret_argument};
use super::json;
use super::private_keys::private_keys;
use super::url_passwords::url_passwords;

pub const MASK: &str = "[masked]";

/// How each kind of token starts, and the fewest characters that follow that prefix.
const TOKENS: [(&str, usize); 43] = [
    ("sk-", 20),
    ("sk_live_", 16),
    ("sk_test_", 16),
    ("rk_live_", 16),
    ("whsec_", 20),
    ("xai-", 32),
    ("gsk_", 32),
    ("hf_", 30),
    ("pplx-", 32),
    ("r8_", 32),
    ("ghp_", 20),
    ("gho_", 20),
    ("ghu_", 20),
    ("ghs_", 20),
    ("ghr_", 20),
    ("github_pat_", 20),
    ("glpat-", 20),
    ("npm_", 30),
    ("pypi-", 40),
    ("AKIA", 16),
    ("ASIA", 16),
    ("AIza", 30),
    ("ya29.", 30),
    ("GOCSPX-", 20),
    ("dop_v1_", 32),
    ("dckr_pat_", 20),
    ("hvs.", 24),
    ("SG.", 40),
    ("xoxb-", 16),
    ("xoxp-", 16),
    ("xoxa-", 16),
    ("xoxr-", 16),
    ("xoxs-", 16),
    ("xapp-", 16),
    ("shpat_", 30),
    ("lin_api_", 30),
    ("sbp_", 32),
    ("ntn_", 32),
    ("glsa_", 30),
    ("dapi", 32),
    ("ATATT", 40),
    ("AGE-SECRET-KEY-", 40),
    ("eyJ", 30),
];

/// No token is shorter than this with its prefix, so none starts nearer to the end of a text.
const SHORTEST_TOKEN: usize = 20;
/// No token is looked for inside a run that is longer than this. Otherwise a text that repeats a
/// prefix would take quadratic time.
const LONG_RUN: usize = 1000;
/// How a JSON web token starts: it is `{"` in base 64.
const WEB_TOKEN_PREFIX: &str = "eyJ";
/// How many capitals and digits follow the prefix of an AWS key id.
const AWS_KEY_ID_CHARS: usize = 16;

/// After these words a long token is a secret whatever its shape. The words themselves stay.
const LABELS: [&str; 8] = [
    "Bearer ",
    "aws_secret_access_key",
    "AWS_SECRET_ACCESS_KEY",
    "AccountKey=",
    "hooks.slack.com/services/",
    "discord.com/api/webhooks/",
    "Authorization: Basic ",
    "Authorization: token ",
];

#[derive(Clone, Default)]
pub struct Secrets {
    pub disabled: bool,
    /// A project's own patterns. Where one has a group, only the group is masked.
    pub patterns: Vec<Regex>,
}

impl Secrets {
    /// The text with its secrets masked; borrowed if it has none.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.disabled {
            return Cow::Borrowed(text);
        }
        let spans = self.find(text);
        if spans.is_empty() {
            return Cow::Borrowed(text);
        }

        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for span in spans {
            // A span that overlaps the one before it shares that one's mask.
            if span.start >= done {
                masked.push_str(&text[done..span.start]);
                masked.push_str(MASK);
            }
            done = done.max(span.end);
        }
        masked.push_str(&text[done..]);
        Cow::Owned(masked)
    }

    /// A command as it is recorded. Masking word by word would miss the value after a flag such as
    /// `--password`.
    pub fn mask_command(&self, words: &[String]) -> Vec<String> {
        let mut masked: Vec<_> = words.iter().map(|it| self.mask(it).into_owned()).collect();
        for at in 1..words.len() {
            if !self.disabled && is_secret_argument(&words[at - 1], &words[at]) {
                MASK.clone_into(&mut masked[at]);
            }
        }
        masked
    }

    /// Masks within each string of a JSON body, apart from its hashes.
    pub fn mask_json(&self, body: &str) -> Option<String> {
        json::map_strings(body, |text| match self.mask(text) {
            Cow::Owned(masked) if !is_hash(text) => Some(masked),
            _ => None,
        })
    }

    /// Where the text's secrets are, in the order of their starts. They may overlap.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = prefixed_tokens(text);
        spans.extend(labelled_values(text));
        spans.extend(private_keys(text));
        spans.extend(url_passwords(text));
        spans.extend(assigned_secrets(text));
        for pattern in &self.patterns {
            for found in pattern.captures_iter(text) {
                let secret = found.get(1).unwrap_or(found.get_match());
                spans.push(secret.range());
            }
        }

        spans.retain(|span| !span.is_empty() && !is_masked_already(text, span));
        spans.sort_by_key(|span| span.start);
        spans
    }
}

/// Text may be masked twice on its way in, and the second time must change nothing.
fn is_masked_already(text: &str, span: &Range<usize>) -> bool {
    let is_inside_a_mask_at = |start: usize| text.as_bytes()[start..].starts_with(MASK.as_bytes());
    let mut possible_starts = span.end.saturating_sub(MASK.len())..=span.start;

    text[span.start..].starts_with(MASK) || possible_starts.any(is_inside_a_mask_at)
}

fn is_hash(text: &str) -> bool {
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    text.len() == 2 * blake3::OUT_LEN && text.bytes().all(is_digit)
}

/// The letters, digits and `punctuation` that the text opens with, without a closing full stop.
fn leading_run<'a>(text: &'a str, punctuation: &[u8]) -> &'a str {
    let length = text
        .bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(byte))
        .count();
    text[..length].trim_end_matches('.')
}

/// Tells a random token from words joined by hyphens.
fn looks_random(token: &str) -> bool {
    const LONGER_THAN_A_WORD: usize = 16;
    const MORE_DIGITS_THAN_A_WORD: usize = 10;

    let is_no_word = |part: &str| {
        part.len() >= LONGER_THAN_A_WORD
            || part.bytes().filter(u8::is_ascii_digit).count() >= MORE_DIGITS_THAN_A_WORD
    };
    if token.split(['-', '_', '.']).any(is_no_word) {
        return true;
    }

    let bytes = token.as_bytes();
    bytes.iter().any(u8::is_ascii_digit)
        && bytes.iter().any(u8::is_ascii_uppercase)
        && bytes.iter().any(u8::is_ascii_lowercase)
}

/// Where the text has a token that starts with one of the prefixes in [`TOKENS`].
fn prefixed_tokens(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut spans = Vec::new();
    let mut long_run_end = 0;

    for at in 0..bytes.len().saturating_sub(SHORTEST_TOKEN - 1) {
        if !starts_a_word(bytes, at) || at < long_run_end {
            continue;
        }
        let Some(prefix) = TokenPrefix::at(bytes, at) else {
            continue;
        };

        let tail = leading_run(&text[prefix.end..], prefix.punctuation());
        let end = prefix.end + tail.len();
        if tail.len() > LONG_RUN {
            long_run_end = end;
        }
        if prefix.makes_a_token_with(tail) {
            spans.push(at..end);
        }
    }
    spans
}

fn starts_a_word(bytes: &[u8], at: usize) -> bool {
    if !bytes[at].is_ascii_alphabetic() {
        return false;
    }

    match bytes[..at] {
        // The letter of an escape such as \n or %3D is no part of a word.
        [] | [.., b'\\', _] | [.., b'%', _, _] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
    }
}

/// One of the prefixes in [`TOKENS`], as found in a text.
struct TokenPrefix {
    prefix: &'static str,
    shortest_tail: usize,
    end: usize,
}

impl TokenPrefix {
    fn at(bytes: &[u8], at: usize) -> Option<Self> {
        let first = bytes[at];
        for &(prefix, shortest_tail) in &TOKENS {
            if prefix.as_bytes()[0] == first
                && let Some(end) = prefix_end(bytes, at, prefix)
            {
                return Some(Self {
                    prefix,
                    shortest_tail,
                    end,
                });
            }
        }
        None
    }

    /// What such a token may hold besides letters and digits.
    fn punctuation(&self) -> &'static [u8] {
        if self.prefix.ends_with('.') || self.prefix == WEB_TOKEN_PREFIX {
            b"-_."
        } else {
            b"-_"
        }
    }

    fn makes_a_token_with(&self, tail: &str) -> bool {
        if tail.len() < self.shortest_tail {
            return false;
        }

        match self.prefix {
            WEB_TOKEN_PREFIX => tail.matches('.').count() >= 2,
            "AKIA" | "ASIA" => tail
                .bytes()
                .take(AWS_KEY_ID_CHARS)
                .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()),
            _ => looks_random(tail),
        }
    }
}

/// Where the prefix ends, if it stands at `at`.
fn prefix_end(bytes: &[u8], mut at: usize, prefix: &str) -> Option<usize> {
    for wanted in prefix.bytes() {
        // Markdown may have a backslash before an underscore.
        if bytes[at..].starts_with(b"\\_") {
            at += 1;
        }
        if bytes.get(at) != Some(&wanted) {
            return None;
        }
        at += 1;
    }
    Some(at)
}

/// Where the text has a long, random value after one of the [`LABELS`].
fn labelled_values(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for label in LABELS {
        // This is much faster than setting up a search for the label's positions.
        if !text.contains(label) {
            continue;
        }

        for (at, _) in text.match_indices(label) {
            let rest = text[at + label.len()..].trim_start_matches([' ', '=', ':', '"', '\'']);
            let value = leading_run(rest, b"-_.+/=");
            if value.len() >= SHORTEST_TOKEN
                && value.contains(|c: char| c.is_ascii_digit())
                && looks_random(value)
            {
                let start = text.len() - rest.len();
                spans.push(start..start + value.len());
            }
        }
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_shapes_are_masked_once() {
        let random = "q7Zr2LmX9cVb4NwK8sTd1YhF6gJp3AeU5oRi0";
        let key = |end: &str| {
            format!(
                "-----BEGIN RSA {0} KEY-----\n{random}\n{random}{end}",
                "PRIVATE"
            )
        };
        let tokens = [
            "sk-ant-api03-",
            "sk-",
            "ghp_",
            "github_pat_",
            "xoxb-",
            "AIza",
            "hf_",
            "eyJhbGc.eyJzdWI.",
        ]
        .map(|prefix| format!("{prefix}{random}"));
        let others = [
            format!("AKIA{}", "Q7ZR2LMX9CVB4NWK"),
            key("\n-----END RSA PRIVATE KEY-----"),
            key(""),
        ];
        for secret in tokens.iter().chain(&others) {
            assert_eq!(
                Secrets::default().mask(&format!("é={secret} next")),
                "é=[masked] next"
            );
        }
        let text = format!("postgres://app:p@ss@db/x and Bearer {random}.");
        let masked = Secrets::default().mask(&text);
        assert_eq!(masked, "postgres://app:[masked]@db/x and Bearer [masked].");
        for (text, masked) in [
            ("mysql://app:a/b+c@db/x", "mysql://app:[masked]@db/x"),
            ("DB_PASSWORD=mask make", "DB_PASSWORD=[masked] make"),
            ("redis://:$ecr3t@db", "redis://:[masked]@db"),
            (
                "jdbc:postgresql://db/x?user=a&password=hunter2&ssl=1",
                "jdbc:postgresql://db/x?user=a&password=[masked]&ssl=1",
            ),
            (&format!("token%3Dghp_{random}"), "token%3D[masked]"),
            (&format!("ghp\\_{random}"), "[masked]"),
        ] {
            assert_eq!(Secrets::default().mask(text), masked);
        }
        assert!(matches!(Secrets::default().mask(&masked), Cow::Borrowed(_)));
    }

    #[test]
    fn ids_and_ordinary_words_are_not() {
        for text in [
            "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
            "123e4567-e89b-12d3-a456-426614174000",
            "task-123e4567e89b12d3a456426614174000",
            "sk-learn-based-pipeline-stage-two",
            "npm_config_registry_timeout_in_milliseconds",
            "http://localhost:8080/a@b and ssh://git@host:22/x and https://u:${PASS}@h",
            "Bearer authentication-is-required-here",
            "it starts with -----BEGIN PRIVATE KEY----- as usual",
        ] {
            assert_eq!(Secrets::default().mask(text), text);
        }
    }
}
