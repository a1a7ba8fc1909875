//! Finds the passwords in URLs.

use std::ops::Range;

/// What follows each `://`, up to the end of its URL or the start of the next.
fn urls(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    let pieces = text.split("://").map(move |piece| {
        start += piece.len() + 3;
        (start - piece.len() - 3, piece)
    });
    pieces.skip(1).filter_map(|(start, piece)| {
        Some((
            start,
            piece
                .split(|c: char| c.is_whitespace() || "\"<>`".contains(c))
                .next()?,
        ))
    })
}

/// Whether a value only stands for a password, as `$PASS`, `${PASS}` and `***` do.
fn is_placeholder(value: &str) -> bool {
    let is_variable = |name: &str| {
        name.starts_with(['{', '(']) || name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
    };
    value.starts_with(['{', '*']) || value.strip_prefix('$').is_some_and(is_variable)
}

pub fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    let before_the_host = urls(text).filter_map(|(start, url)| {
        let (user, rest) = url
            .split_once(':')
            .filter(|(user, _)| !user.contains(['?', '#', '/', '[']))?;
        let first_at = rest.find('@')?;
        let host_end = rest[first_at..]
            .find(['/', '\\'])
            .map_or(rest.len(), |slash| first_at + slash);
        let password = rest[..host_end].rsplit_once('@')?.0;
        let is_port = password
            .split_once(['/', '?'])
            .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        let start = start + user.len() + 1;
        (!is_port && !is_placeholder(password)).then_some(start..start + password.len())
    });
    let in_the_query = urls(text).flat_map(|(start, url)| {
        url.match_indices(['?', '&', ';'])
            .filter_map(move |(at, _)| {
                let pair = url[at + 1..]
                    .split(['?', '&', ';', '#', ')', '\'', '\\'])
                    .next()?;
                let (name, value) = pair.split_once('=')?;
                let is_secret = [
                    "password",
                    "passwd",
                    "pwd",
                    "client_secret",
                    "access_token",
                    "api_key",
                    "apikey",
                ]
                .iter()
                .any(|known| name.eq_ignore_ascii_case(known));
                let start = start + at + name.len() + 2;
                (is_secret && !is_placeholder(value)).then_some(start..start + value.len())
            })
    });
    before_the_host.chain(in_the_query)
}
