//! Picks a hook out of the command line before clap sees it.
//!
//! clap exits 2 on a flag that it does not know, which a host takes for "block", and settings that
//! a later release wrote may well hold such a flag. So this parser passes over what it does not know.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use handoff_ledger::Wiring;
use lexopt::{Arg, Parser};

use crate::host::Host;

#[derive(Default)]
pub struct Arguments {
    pub host: Option<Host>,
    /// The value of `-C`.
    pub dir: Option<PathBuf>,
    /// The value of `--session-id`.
    pub session: Option<String>,
    pub wiring: Wiring,
}

impl Arguments {
    /// Reads the words after the program's name. `None` if they are another command, or ask for
    /// help.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Option<Self> {
        let mut parser = Parser::from_args(words);
        let mut arguments = Self::default();
        let mut is_hook = false;
        let mut host_taken_as_value = None;

        loop {
            let flag = match parser.next() {
                Ok(None) => break,
                Ok(Some(Arg::Value(word))) if is_hook => {
                    arguments.host = arguments.host.or(host_named(&word));
                    continue;
                }
                Ok(Some(Arg::Value(word))) if word == "hook" => {
                    is_hook = true;
                    continue;
                }
                Ok(Some(Arg::Value(_))) => return None,
                Ok(Some(Arg::Long("help"))) => return None,
                // The only error is a value that nobody asked for, as in `--json=yes`.
                Ok(Some(Arg::Long("json"))) | Err(_) => continue,
                Ok(Some(Arg::Long("user"))) => {
                    arguments.wiring = Wiring::User;
                    continue;
                }
                Ok(Some(Arg::Long("plugin"))) => {
                    arguments.wiring = Wiring::Plugin;
                    continue;
                }
                Ok(Some(Arg::Short('C'))) => Flag::Dir,
                Ok(Some(Arg::Long("session-id"))) => Flag::Session,
                Ok(Some(Arg::Long(_))) => Flag::Other,
                Ok(Some(Arg::Short(letter))) => {
                    // The rest of a word such as `-verbose` is passed over with its first letter.
                    let rest = parser.optional_value();
                    if letter == 'h' && rest.is_none() {
                        return None;
                    }
                    Flag::Other
                }
            };

            if let Some(value) = value_of(flag, &mut parser) {
                host_taken_as_value = host_taken_as_value.or(host_named(&value));
                arguments.set(flag, value);
            }
        }

        if !is_hook {
            return None;
        }

        // In `hook --verbose claude`, what looked like the flag's value was the host.
        arguments.host = arguments.host.or(host_taken_as_value);
        Some(arguments)
    }

    /// Of a flag that is repeated, the first counts.
    fn set(&mut self, flag: Flag, value: OsString) {
        if value.is_empty() {
            return;
        }
        match flag {
            Flag::Dir if self.dir.is_none() => self.dir = Some(value.into()),
            Flag::Session if self.session.is_none() => {
                self.session = Some(value.to_string_lossy().into_owned());
            }
            _ => {}
        }
    }
}

/// A flag that takes a value, or that may for all we know.
#[derive(Clone, Copy, PartialEq)]
enum Flag {
    Dir,
    Session,
    Other,
}

/// Takes the value of the flag that was just read, if it has one.
fn value_of(flag: Flag, parser: &mut Parser) -> Option<OsString> {
    if let Some(attached) = parser.optional_value() {
        return Some(attached);
    }

    let mut rest = parser.try_raw_args()?;
    match rest.as_slice() {
        // The flag has no value, or the variable that was to give it one was empty.
        [command, host, ..] if command == "hook" && host_named(host).is_some() => None,
        [next, ..] if flag == Flag::Other && next.as_encoded_bytes().starts_with(b"-") => None,
        _ => rest.next(),
    }
}

fn host_named(word: &OsStr) -> Option<Host> {
    Host::named(word.to_str()?)
}
