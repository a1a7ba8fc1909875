//! Finds the values that are assigned to a secret's name, as in `DB_PASSWORD=…` or `api_key: …`.
//!
//! The same names stand in code and in prose, where what follows them is no secret. Masking that
//! would lose someone's words, so each way of writing an assignment needs its own evidence.

use std::ops::Range;

/// How a secret's name ends, in lower case and without `_` and `-`.
const NAME_ENDINGS: [&str; 15] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "encryptionkey",
    "signingkey",
    "masterkey",
    "secretkeybase",
    "credential",
    "credentials",
];
/// These are parts of other words too, and count only after an underscore.
const SHORT_ENDINGS: [&str; 2] = ["_pass", "_pwd"];

/// Types, settings and remarks, which say something about a secret and are none.
const NO_VALUES: &str = "any bool boolean bytes done empty error expired failed false fixed hidden inherit int \
    invalid masked missing needed nil no none null number off ok on optional read redacted required \
    passed revoked rotated set skipped str string tbd todo true undefined unknown unset valid write yes";

/// A shorter value of a name that ends with `token` is a count, or a token of a parser.
const SHORTEST_TOKEN: usize = 6;
/// No more of a name than this is looked at, and no longer value, which keeps the search linear.
const LONGEST_NAME: usize = 64;
const LONGEST_VALUE: usize = 4096;
const LONGEST_COMMAND: usize = 300;

/// Where the text has the value of a secret's name.
pub fn assigned_secrets(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut spans: Vec<Range<usize>> = Vec::new();

    for sign in memchr::memchr2_iter(b'=', b':', bytes) {
        let is_in_a_value = spans.last().is_some_and(|last| sign < last.end);
        if !is_in_a_value {
            spans.extend(value_assigned_at(text, sign));
        }
    }
    if text.contains("--") {
        for (at, _) in text.match_indices(" --") {
            spans.extend(value_of_flag(text, at + 1));
        }
    }
    if text.contains("curl") || text.contains("mysql") {
        for (at, _) in text.match_indices(" -") {
            spans.extend(password_of_a_tool(text, at));
        }
    }
    spans
}

/// Whether this word of a command is a flag such as `--password`, and the next its secret value.
pub fn is_secret_argument(flag: &str, value: &str) -> bool {
    let is_secret_flag = flag.starts_with("--") && is_secret_name(flag);
    is_secret_flag && is_literal(flag, value) && !value.starts_with('-')
}

fn value_assigned_at(text: &str, sign: usize) -> Option<Range<usize>> {
    let before = without_a_type(text[..sign].trim_end_matches(' '));
    let unquoted = before.trim_end_matches(['"', '\'', '\\', ']']);
    let name = trailing_name(unquoted.trim_end_matches(['*', '`']));
    if !is_secret_name(name) {
        return None;
    }

    let operator = ["=>", ":=", ":**", "=", ":"]
        .into_iter()
        .find(|it| text[sign..].starts_with(it))?;
    let after = &text[sign + operator.len()..];
    // Here the sign is part of `==` or `::`, or starts a URL's `://`.
    if after.starts_with(['=', ':']) || after.starts_with("//") {
        return None;
    }

    let rest = after.trim_start_matches(' ');
    let start = text.len() - rest.len();
    let is_of_a_shell = operator == "=" && before.len() == sign;
    // In a shell, `NAME= command` assigns nothing.
    if is_of_a_shell && rest.len() < after.len() {
        return None;
    }

    if let Some(span) = quoted_value(text, start) {
        // Backticks also stand around names and code.
        let value = &text[span.clone()];
        let is_secret = !rest.starts_with('`') || (is_no_word(value) && !is_code(name, value));
        return (is_secret && is_literal(name, value)).then_some(span);
    }
    // After a key in quotes this is JSON or code, where a secret would be in quotes too.
    if unquoted.len() < before.len() {
        return None;
    }

    let is_in_a_variable = is_of_a_shell && is_a_variable(name);
    let span = bare_value(text, start, is_in_a_variable);
    let value = &text[span.clone()];
    let ends_the_line = matches!(text[span.end..].chars().next(), None | Some('\n' | '\r'));
    let is_a_setting = ends_the_line && operator == ":" && name.contains(['_', '-']);

    let looks_secret = is_of_a_shell || is_a_setting || is_no_word(value);
    let is_secret = is_in_a_variable || (looks_secret && !is_code(name, value));
    (is_secret && is_literal(name, value)).then_some(span)
}

/// The text before an `=`, less the type in a declaration such as `api_key: str`.
fn without_a_type(before: &str) -> &str {
    let types = [": str", ": string", ": String", ": &str"];
    types
        .iter()
        .find_map(|it| before.strip_suffix(it))
        .unwrap_or(before)
}

/// The password in `curl -u user:password` or `mysql -pPASSWORD`, if the line is such a command.
fn password_of_a_tool(text: &str, at: usize) -> Option<Range<usize>> {
    let nearby = &text[text.ceil_char_boundary(at.saturating_sub(LONGEST_COMMAND))..at];
    let line = nearby.rsplit('\n').next()?;

    let start = if text[at..].starts_with(" -p") && line.contains("mysql") {
        at + " -p".len()
    } else if text[at..].starts_with(" -u ") && line.contains("curl") {
        let user = at + " -u ".len();
        user + text[bare_value(text, user, false)].find(':')? + 1
    } else {
        return None;
    };
    let span = bare_value(text, start, true);
    is_literal("", &text[span.clone()]).then_some(span)
}

/// The value after a flag and a space. Prose names flags too, so a plain word is left.
fn value_of_flag(text: &str, at: usize) -> Option<Range<usize>> {
    let length = text[at..]
        .bytes()
        .take(LONGEST_NAME)
        .position(|byte| !is_in_a_name(byte))?;
    let flag = &text[at..at + length];
    if !text[at + length..].starts_with(' ') {
        return None;
    }

    let start = at + length + 1;
    let quoted = quoted_value(text, start);
    let is_quoted = quoted.is_some();
    let span = quoted.unwrap_or_else(|| bare_value(text, start, false));

    let value = &text[span.clone()];
    let is_secret = is_secret_argument(flag, value) && (is_quoted || is_no_word(value));
    is_secret.then_some(span)
}

fn is_in_a_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn trailing_name(text: &str) -> &str {
    let backwards = text.bytes().rev().take(LONGEST_NAME);
    let length = backwards.take_while(|byte| is_in_a_name(*byte)).count();
    let name = &text[text.len() - length..];

    // People write this one as two words.
    let start = text.len().saturating_sub("api key".len());
    match text.get(start..) {
        Some(words) if words.eq_ignore_ascii_case("api key") => words,
        _ => name,
    }
}

fn is_secret_name(name: &str) -> bool {
    // Every secret's name ends in one of these letters, so most names cost no allocation.
    let last = name.bytes().last().unwrap_or_default().to_ascii_lowercase();
    if !b"delnsty".contains(&last) {
        return false;
    }

    let lower = name.to_ascii_lowercase();
    let letters = lower.replace(['_', '-', ' '], "");
    NAME_ENDINGS.iter().any(|it| letters.ends_with(it))
        || SHORT_ENDINGS.iter().any(|it| lower.ends_with(it))
}

/// Whether the name is that of an environment variable or a flag, whose value is never code.
fn is_a_variable(name: &str) -> bool {
    name.starts_with("--") || !name.contains(|c: char| c.is_ascii_lowercase())
}

/// What stands between the quotes that open at `start`. Inside JSON they may be escaped.
fn quoted_value(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..text.floor_char_boundary(start + LONGEST_VALUE)];
    let quote = ["\"", "'", "`", "\\\""]
        .into_iter()
        .find(|it| rest.starts_with(it))?;
    let line = rest[quote.len()..].split('\n').next()?;

    let mut closings = line.match_indices(quote).map(|(at, _)| at);
    let length = closings.find(|at| !line[..*at].ends_with('\\'))?;
    let start = start + quote.len();
    Some(start..start + length)
}

/// With `takes_signs`, a `&`, `;` or `,` in the middle of a word is part of the value.
fn bare_value(text: &str, start: usize, takes_signs: bool) -> Range<usize> {
    let rest = &text[start..text.floor_char_boundary(start + LONGEST_VALUE)];
    let ends = if takes_signs { "\"'`\\|" } else { "\"'`\\|;&," };
    let word = rest
        .split(|c: char| c.is_whitespace() || ends.contains(c))
        .next()
        .unwrap_or_default();
    let word = word.split("&&").next().unwrap_or(word);

    start..start + word.trim_end_matches(['.', ')', '}', ';', '&', ',']).len()
}

/// Whether the value could be the secret itself, and does not stand for one.
fn is_literal(name: &str, value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_too_short = name.to_ascii_lowercase().ends_with("token") && value.len() < SHORTEST_TOKEN;
    let refers_elsewhere = value.starts_with(['<', '{', '[', '(']) || names_a_variable(value);

    value.contains(char::is_alphanumeric)
        && !is_too_short
        && !refers_elsewhere
        && !NO_VALUES.split(' ').any(|word| word == lower)
}

fn names_a_variable(value: &str) -> bool {
    let Some(rest) = value.strip_prefix(['$', '%']) else {
        return false;
    };
    let is_a_name = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '%';
    rest.starts_with(['{', '(']) || rest.chars().all(is_a_name)
}

/// Whether the value is a call, a lookup, a generic type, a path, or another name for a secret.
fn is_code(name: &str, value: &str) -> bool {
    let last_part = value.rsplit('.').next().unwrap_or(value);
    let is_a_name = last_part.bytes().all(is_in_a_name) && !is_no_word(last_part);
    let is_passed_on = last_part == name || value.contains(['.', '_']) || is_secret_name(value);

    let is_a_path = value.contains('/') && value.contains('.');

    is_a_path
        || value.contains(['(', '[', '<'])
        || value.contains("::")
        || (is_a_name && is_passed_on)
}

/// Whether the value has letters together with digits or signs, as no ordinary word has.
fn is_no_word(value: &str) -> bool {
    let is_unusual = |c: char| c.is_ascii_digit() || "@#$%^*+".contains(c);
    value.contains(|c: char| c.is_ascii_alphabetic()) && value.contains(is_unusual)
}

#[cfg(test)]
mod tests {
    use crate::text::secrets::Secrets;

    #[test]
    fn the_value_of_a_secrets_name_is_masked() {
        for (before, value, after) in [
            ("DB_PASSWORD=", "swordfish", " make migrate"),
            ("export PGPASSWORD='", "two words", "'; psql"),
            ("MYSQL_PWD=", "p@ss(w0rd", "&& mysql"),
            ("DB_PASSWORD=", "$ecr3t", ""),
            ("api_key: ", "abcdefgh", "\nname: x"),
            ("use api_key: ", "abc123def", " for staging"),
            ("password: ", "hunter2", "."),
            ("{\"clientSecret\": \"", "a\\\"b", "\"}"),
            ("{\\\"password\\\":\\\"", "swordfish", "\\\"}"),
            ("password = \"", "swordfish", "\""),
            ("mysql --password=", "swordfish", " db"),
            ("login --api-key ", "k3y-of-mine", " --quiet"),
            ("curl -H 'X-Auth-Token: ", "9f8e7d6c5b", "' host"),
            ("password: `", "Zq8xLm2", "`"),
            ("**Password:** ", "Zq8xLm2", ""),
            ("API key: ", "Zq8xLm2", ""),
            ("api_key: str = \"", "swordfish", "\""),
            ("os.environ[\"API_KEY\"] = \"", "swordfish", "\""),
            ("'password' => '", "swordfish", "',"),
            ("password := \"", "swordfish", "\""),
            ("DB_PASSWORD=", "Zq8x&Lm2;Pw9", "; make"),
            ("curl -s -u admin:", "swordfish", " host"),
            ("mysql -u root -p", "swordfish", " db"),
            ("password=", "пароль", " dbname=x"),
        ] {
            let masked = format!("{before}[masked]{after}");
            let secrets = Secrets::default();

            assert_eq!(secrets.mask(&format!("{before}{value}{after}")), masked);
            assert_eq!(secrets.mask(&masked), masked);
        }
    }

    #[test]
    fn prose_and_code_that_name_a_secret_are_left() {
        for text in [
            "Fix the password: it is not hashed",
            "Reset password: works",
            "API_KEY: missing",
            "max_tokens=100 and token=5 and token_budget: 80000",
            "PASSWORD_FILE=/run/secrets/db",
            "DB_PASSWORD=$DB_PASSWORD and API_KEY=${KEY} and TOKEN=$(cat t)",
            "set DB_PASSWORD=… or API_KEY=<your key> or SECRET=***",
            "DB_PASSWORD= make",
            "connect(password=password, token=self.token, secret=load())",
            "api_key = os.environ[\"KEY\"]",
            "api_key: Option<String>",
            "api_key: str",
            "if password == hunter2 or Token::Name1",
            "{\"token\": 12345678}",
            "give the --password flag, and see src/token:12",
            "unexpected token: ';'",
            "tests/test_auth.py::test_password: FAILED",
            "csrf_token: src/auth/csrf.py:42",
            "the password: `user.password`, and token => token.trim()",
            "mysql -p db && mkdir -p out",
            "id-token: write",
            "bypass=everything and PWD=/home/ann",
        ] {
            assert_eq!(Secrets::default().mask(text), text);
        }
    }
}
