//! The rules of an index.

use super::bodies::{IndexCreated, PathRemoved};
use super::cells::{file_for, find, lists, require};
use crate::error::{Error, Result};
use crate::model::{Draft, State};
use crate::text::shell_command;

/// Gives a feature its index. It can have only one.
pub fn create(
    state: &State,
    feature: &str,
    context_files: &[String],
    reference_files: &[String],
) -> Result<Draft> {
    if find(state, feature).is_some() {
        let add = shell_command("index add-files", &[feature], " --context-files PATH");
        return Err(Error::refused(
            format!("feature `{feature}` has a context index already"),
            format!("add to it with `{add}`"),
        ));
    }

    let body = IndexCreated {
        file: file_for(state, feature),
        context_files: context_files.to_vec(),
        reference_files: reference_files.to_vec(),
        ..IndexCreated::default()
    };
    Ok(Draft::new(Some(feature), &body))
}

/// Takes a path out of the index, under the first of its spellings that is listed.
pub fn remove(state: &State, feature: &str, typed: &str, spellings: &[String]) -> Result<Draft> {
    let head = require(state, feature)?;
    let Some(listed) = spellings.iter().find(|path| lists(state, &head, path)) else {
        return Err(Error::not_found(
            format!("the index does not list {typed}"),
            format!("see `{}`", shell_command("index show", &[feature], "")),
        ));
    };

    let path = listed.clone();
    Ok(Draft::new(Some(feature), &PathRemoved { path }))
}
