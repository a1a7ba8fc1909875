//! What the state keeps of each role, and where its view lies.

use serde::{Deserialize, Serialize};

use super::{Role, asker};
use crate::event::{Hash, Timestamp};
use crate::model::items::{self, Answer, Item, ItemKind};
use crate::model::{Key, State, views};
use crate::text::names::file_stem;

/// Enough of a role's context to list it. Its text is read from the log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RoleMark {
    pub feature: String,
    pub role: String,
    pub scope: Option<String>,
    pub task_dir: String,
    /// The name of its view, without its folder and extension.
    pub file: String,
    pub hash: Hash,
    pub time: Timestamp,
}

impl RoleMark {
    pub fn asker(&self) -> String {
        asker(&self.role, self.scope.as_deref())
    }

    pub fn path(&self) -> String {
        view_path(&self.task_dir, &self.file)
    }
}

/// Where the view named `file` lies, from the project's top.
pub fn view_path(task_dir: &str, file: &str) -> String {
    // The name comes from an event, and must not lead out of the folder.
    let file = file.replace(['/', '\\'], "");
    let path = format!("{task_dir}/.context/{file}.md");
    path.trim_start_matches("./").to_owned()
}

/// Who holds the name of a role's view. Several features may share a task folder.
pub(super) fn view_owner(feature: &str, asker: &str) -> String {
    format!("{feature}\0{asker}")
}

pub(super) fn marks() -> Key<RoleMark> {
    Key::table("role")
}

/// The marks of the roles whose last word is that they met an error.
pub(super) fn stuck_marks() -> Key<RoleMark> {
    Key::table("role-stuck")
}

pub(super) fn task_dir_key(feature: &str) -> Key<String> {
    Key::table("task-dir").and(feature)
}

pub(super) fn steps_key(feature: &str, asker: &str) -> Key<String> {
    Key::table("steps").and(feature).and(asker)
}

/// Present if the role has completed a step with this text.
pub(super) fn step_text_key(feature: &str, asker: &str, step: &str) -> Key<bool> {
    Key::table("step-text")
        .and(feature)
        .and(asker)
        .hash(Hash::of(step))
}

pub fn find(state: &State, feature: &str, asker: &str) -> Option<RoleMark> {
    state.get(&marks().and(feature).and(asker))
}

/// The roles of one feature or of all.
pub fn all(state: &State, feature: Option<&str>) -> Vec<RoleMark> {
    state.all(&marks().and_if_some(feature))
}

/// Those of them that cannot get past an error.
pub fn stuck(state: &State, feature: Option<&str>) -> Vec<RoleMark> {
    state.all(&stuck_marks().and_if_some(feature))
}

/// The feature's task folder: the one that a role last named, or the default.
pub fn task_dir(state: &State, feature: &str) -> String {
    state
        .get(&task_dir_key(feature))
        .unwrap_or_else(|| format!("tasks/{}", file_stem(feature)))
}

/// The name of the role's view in `task_dir`: the one that it has there, or one that nobody else
/// has.
pub fn file_for(state: &State, feature: &str, role: &Role, task_dir: &str) -> String {
    let asker = role.asker();
    if let Some(mark) = find(state, feature, &asker)
        && mark.task_dir == task_dir
    {
        return mark.file;
    }

    let stem = file_stem(&role.name);
    let name = match &role.scope {
        Some(scope) => format!("{stem}-context-{}", file_stem(scope)),
        None => format!("{stem}-context"),
    };
    views::free_name(state, task_dir, name, &view_owner(feature, &asker))
}

/// Where the role's view is, or will be.
pub fn path_for(state: &State, feature: &str, role: &Role) -> String {
    let task_dir = task_dir(state, feature);
    view_path(&task_dir, &file_for(state, feature, role, &task_dir))
}

/// The answers that the role was given, oldest first.
pub fn answers(state: &State, feature: &str, asker: &str) -> Vec<Answer> {
    let items = items::all(state, ItemKind::Answer, feature, Some(asker));
    items.into_iter().map(Answer::from).collect()
}

/// The role's questions that have no answer yet, oldest first.
pub(super) fn open_questions(state: &State, feature: &str, asker: &str) -> Vec<Item> {
    items::all(state, ItemKind::Question, feature, Some(asker))
}
