//! Finds the passwords in URLs.

use std::ops::Range;

const SCHEME_END: &str = "://";

/// The query parameters whose values are secret.
const SECRET_PARAMETERS: [&str; 7] = [
    "password",
    "passwd",
    "pwd",
    "client_secret",
    "access_token",
    "api_key",
    "apikey",
];

/// Where the text's URLs hold a password, before the host or in the query.
pub fn url_passwords(text: &str) -> Vec<Range<usize>> {
    let mut passwords = Vec::new();
    let mut pieces = text.split(SCHEME_END);
    let mut start = pieces.next().unwrap_or_default().len();

    // Each further piece starts with a URL's user or host.
    for piece in pieces {
        start += SCHEME_END.len();
        let url = piece.split(ends_a_url).next().unwrap_or(piece);

        let before_host = password_before_host(url);
        for span in before_host.into_iter().chain(passwords_in_query(url)) {
            passwords.push(start + span.start..start + span.end);
        }
        start += piece.len();
    }
    passwords
}

fn ends_a_url(c: char) -> bool {
    c.is_whitespace() || "\"<>`".contains(c)
}

/// Where the password is in `user:password@host/path`.
fn password_before_host(url: &str) -> Option<Range<usize>> {
    let (user, rest) = url.split_once(':')?;
    if user.contains(['?', '#', '/', '[']) {
        return None;
    }

    // A password may itself hold `@` or `/`, so it ends at the last `@` before the path.
    let first_at = rest.find('@')?;
    let host_end = match rest[first_at..].find(['/', '\\']) {
        Some(slash) => first_at + slash,
        None => rest.len(),
    };
    let (password, _host) = rest[..host_end].rsplit_once('@')?;

    // In `localhost:8080/a@b`, the colon is a port's and the `@` is the path's.
    let is_port = password
        .split_once(['/', '?'])
        .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    if is_port || is_placeholder(password) {
        return None;
    }

    let start = user.len() + 1;
    Some(start..start + password.len())
}

fn passwords_in_query(url: &str) -> impl Iterator<Item = Range<usize>> {
    url.match_indices(['?', '&', ';'])
        .filter_map(|(separator, _)| secret_value(url, separator + 1))
}

/// Where the value is of the `name=value` at `start`, if it is secret.
fn secret_value(url: &str, start: usize) -> Option<Range<usize>> {
    let parameter = url[start..]
        .split(['?', '&', ';', '#', ')', '\'', '\\'])
        .next()?;
    let (name, value) = parameter.split_once('=')?;

    let is_secret = SECRET_PARAMETERS
        .iter()
        .any(|secret| name.eq_ignore_ascii_case(secret));
    if !is_secret || is_placeholder(value) {
        return None;
    }

    let end = start + parameter.len();
    Some(end - value.len()..end)
}

/// Whether a value only stands for a password, as `$PASS`, `${PASS}` and `***` do.
fn is_placeholder(value: &str) -> bool {
    let Some(variable) = value.strip_prefix('$') else {
        return value.starts_with(['{', '*']);
    };

    variable.starts_with(['{', '(']) || variable.chars().all(|c| c.is_ascii_uppercase() || c == '_')
}
