//! Masks well-known kinds of secret. Ordinary text costs a few byte searches, and compiles no regex.

use std::borrow::Cow;
use std::ops::Range;

use regex::Regex;

use super::json;
use super::url_passwords::url_passwords;

pub const MASK: &str = "[masked]";

/// How each kind of token starts, and the least that follows.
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

/// Words that stay, after which a long token is a secret whatever its shape.
const LABELS: [&str; 7] = [
    "Bearer ",
    "aws_secret_access_key",
    "AWS_SECRET_ACCESS_KEY",
    "AccountKey=",
    "hooks.slack.com/services/",
    "discord.com/api/webhooks/",
    "Authorization: Basic ",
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
            return text.into();
        }
        let own = self
            .patterns
            .iter()
            .flat_map(|pattern| pattern.captures_iter(text))
            .filter_map(|found| Some(found.get(1).or(found.get(0))?.range()));
        let is_new = |span: &Range<usize>| {
            !span.is_empty()
                && !MASK.contains(&text[span.clone()])
                && !text[span.start..].starts_with(MASK)
        };
        let mut spans: Vec<_> = tokens(text)
            .chain(labelled(text))
            .chain(private_keys(text))
            .chain(url_passwords(text))
            .chain(own)
            .filter(is_new)
            .collect();
        if spans.is_empty() {
            return text.into();
        }
        spans.sort_by_key(|span| span.start);
        let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
        for span in spans {
            if span.start >= done {
                masked.extend([&text[done..span.start], MASK]);
            }
            done = done.max(span.end);
        }
        (masked + &text[done..]).into()
    }

    /// Masks within each string of a JSON body, apart from its hashes.
    pub fn mask_json(&self, body: &str) -> Option<String> {
        json::map_strings(body, |text| match self.mask(text) {
            Cow::Owned(masked)
                if text.len() != 64
                    || !text
                        .bytes()
                        .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) =>
            {
                Some(masked)
            }
            _ => None,
        })
    }
}

fn run_from(text: &str, start: usize, also: &[u8]) -> Range<usize> {
    let length = text.as_bytes()[start..]
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || also.contains(byte))
        .count();
    start..start + text[start..start + length].trim_end_matches('.').len()
}

/// Tells a random token from words joined by hyphens.
fn looks_random(token: &str) -> bool {
    let has = |test: fn(&u8) -> bool| token.as_bytes().iter().any(test);
    token
        .split(['-', '_', '.'])
        .any(|part| part.len() >= 16 || part.bytes().filter(u8::is_ascii_digit).count() >= 10)
        || (has(u8::is_ascii_digit) && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase))
}

/// Where the prefix ends if it stands at `at`, with or without Markdown's backslash before an underscore.
fn after_prefix(bytes: &[u8], at: usize, prefix: &str) -> Option<usize> {
    prefix.bytes().try_fold(at, |at, wanted| {
        let at = at + usize::from(bytes[at..].starts_with(b"\\_"));
        (bytes.get(at) == Some(&wanted)).then_some(at + 1)
    })
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    // The letter of an escape such as \n or %3D is no part of a word.
    let starts_a_word = move |at: usize| {
        at == 0
            || !bytes[at - 1].is_ascii_alphanumeric()
            || (at > 1 && bytes[at - 2] == b'\\')
            || (at > 2 && bytes[at - 3] == b'%')
    };
    let starts = (0..bytes.len().saturating_sub(19))
        .filter(move |at| bytes[*at].is_ascii_alphabetic() && starts_a_word(*at));
    let mut passed = 0;
    starts.filter_map(move |at| {
        let mut likely = TOKENS
            .iter()
            .filter(|(prefix, _)| at >= passed && prefix.as_bytes()[0] == bytes[at]);
        let (prefix, least, end) = likely
            .find_map(|(prefix, least)| Some((prefix, least, after_prefix(bytes, at, prefix)?)))?;
        let dotted = prefix.ends_with('.') || *prefix == "eyJ";
        let tail = run_from(text, end, if dotted { b"-_." } else { b"-_" });
        let token = &text[tail.clone()];
        let fits = match *prefix {
            "eyJ" => token.matches('.').count() >= 2,
            "AKIA" | "ASIA" => token
                .bytes()
                .take(16)
                .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()),
            _ => looks_random(token),
        };
        // A very long run is looked at once.
        passed = if token.len() > 1000 { tail.end } else { passed };
        (token.len() >= *least && fits).then_some(at..tail.end)
    })
}

fn labelled(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends = LABELS
        .iter()
        .filter(|label| text.contains(**label))
        .flat_map(|label| {
            text.match_indices(*label)
                .map(|(at, label)| at + label.len())
        });
    let values = ends.map(|end| {
        run_from(
            text,
            text.len()
                - text[end..]
                    .trim_start_matches([' ', '=', ':', '"', '\''])
                    .len(),
            b"-_.+/=",
        )
    });
    values.filter(|value| {
        value.len() >= 20
            && text[value.clone()].contains(|c: char| c.is_ascii_digit())
            && looks_random(&text[value.clone()])
    })
}

fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    const END: &str = "-----END ";
    text.match_indices("-----BEGIN ")
        .filter_map(|(at, opening)| {
            let (kind, rest) = text[at + opening.len()..]
                .split_once("-----")
                .filter(|(kind, _)| kind.len() < 40 && kind.contains("PRIVATE KEY"))?;
            let start = text.len() - rest.len();
            let closing = rest
                .find("-----")
                .filter(|end| rest[*end..].starts_with(END))
                .map(|end| (start + end + END.len() + kind.len() + 5).min(text.len()));
            // A key that is cut short ends with its last long line.
            let lines = rest
                .split_inclusive(char::is_whitespace)
                .take_while(|word| word.trim().is_empty() || word.len() > 20);
            let end = closing.map_or_else(
                || start + rest[..lines.map(str::len).sum()].trim_end().len(),
                |end| text.floor_char_boundary(end),
            );
            (end > start).then_some(at..end)
        })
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
