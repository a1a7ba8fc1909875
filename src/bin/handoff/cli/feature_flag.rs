//! The `index` and `journal` commands take their feature as their first operand. This lets
//! `--feature` or `HANDOFF_FEATURE` give it instead, by putting it into the arguments.

use std::ffi::OsString;

use clap::Command;

use super::arguments::Text;
use crate::environment::variable;

const GROUPS: [&str; 2] = ["index", "journal"];
/// What those commands call their first word.
const FIRST_WORDS: [&str; 2] = ["name", "id"];

/// The arguments with the flag's value also in that place; `None` if they need no such help.
pub fn as_first_word(command: fn() -> Command, arguments: &[OsString]) -> Option<Vec<OsString>> {
    let place = place_of_the_feature(arguments)?;

    let matches = command()
        .ignore_errors(true)
        .try_get_matches_from(arguments)
        .ok()?;
    let (_, of_group) = matches.subcommand()?;
    let (_, matches) = of_group.subcommand()?;
    let feature = matches.try_get_one::<Text>("feature").ok()??;

    let word_named = |id: &&str| matches.try_get_one::<Text>(id).ok().flatten();
    let first_word = FIRST_WORDS.iter().find_map(word_named);
    if first_word.is_some_and(|word| **word == **feature || is_a_journal_id(word)) {
        return None;
    }

    let mut completed = arguments.to_vec();
    completed.insert(place, feature.to_string().into());
    Some(completed)
}

/// The arguments with the variable's value in that place, for a command that is a word short.
pub fn from_the_variable(arguments: &[OsString]) -> Option<Vec<OsString>> {
    let place = place_of_the_feature(arguments)?;

    let mut completed = arguments.to_vec();
    completed.insert(place, variable("HANDOFF_FEATURE")?.into());
    Some(completed)
}

/// Where the feature would stand, if the command takes it as a word.
fn place_of_the_feature(arguments: &[OsString]) -> Option<usize> {
    let (group, action) = command_words(arguments)?;

    let takes_it =
        GROUPS.iter().any(|name| arguments[group] == *name) && arguments[action] != "list";
    takes_it.then_some(action + 1)
}

/// Where the command and its subcommand stand, among the global flags.
fn command_words(arguments: &[OsString]) -> Option<(usize, usize)> {
    let mut words = Vec::new();
    let mut is_a_value = false;

    for (position, argument) in arguments.iter().enumerate().skip(1) {
        let argument = argument.to_string_lossy();
        if is_a_value {
            is_a_value = false;
            continue;
        }

        if argument.starts_with('-') {
            let is_long = argument.starts_with("--") && !argument.contains('=');
            is_a_value = argument == "-C" || (is_long && argument != "--json");
        } else {
            words.push(position);
        }
    }
    Some((*words.first()?, *words.get(1)?))
}

/// An id is a feature and a time, as in `billing-2026-03-14T10-30-00-000Z`.
fn is_a_journal_id(word: &str) -> bool {
    let Some((start, time)) = word.rsplit_once('T') else {
        return false;
    };
    let is_in_a_time = |c: char| c.is_ascii_digit() || c == '-' || c == 'Z';

    start.ends_with(|c: char| c.is_ascii_digit())
        && time.ends_with('Z')
        && time.chars().all(is_in_a_time)
}
