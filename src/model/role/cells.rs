//! What the state keeps of each role, and where its view lies.

use serde::{Deserialize, Serialize};

use super::{Role, asker};
use crate::event::{Hash, Timestamp};
use crate::model::items::{self, Answer, ItemKind};
use crate::model::{Key, State, views};
use crate::text::names::file_stem;

/// Enough of a role's context to list it. Its text is read from the log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RoleMark {
    pub feature: String,
    pub role: String,
    pub scope: Option<String>,
    pub task_dir: String,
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

pub fn view_path(task_dir: &str, file: &str) -> String {
    let file: String = file.chars().filter(|c| !matches!(c, '/' | '\\')).collect();
    format!("{task_dir}/.context/{file}.md")
        .trim_start_matches("./")
        .to_owned()
}

pub(super) fn marks() -> Key<RoleMark> {
    Key::table("role")
}

pub(super) fn task_dir_key(feature: &str) -> Key<String> {
    Key::table("task-dir").and(feature)
}

pub(super) fn steps_key(feature: &str, asker: &str) -> Key<String> {
    Key::table("steps").and(feature).and(asker)
}

pub(super) fn step_text_key(feature: &str, asker: &str, step: &str) -> Key<bool> {
    Key::table("step-text")
        .and(feature)
        .and(asker)
        .starting(&format!("{:.32}", Hash::of(step)))
}

pub fn find(state: &State, feature: &str, asker: &str) -> Option<RoleMark> {
    state.get(&marks().and(feature).and(asker))
}

pub fn all(state: &State, feature: Option<&str>) -> Vec<RoleMark> {
    state.all(&feature.into_iter().fold(marks(), Key::and))
}

pub fn task_dir(state: &State, feature: &str) -> String {
    state
        .get(&task_dir_key(feature))
        .unwrap_or_else(|| format!("tasks/{}", file_stem(feature)))
}

/// The name of the role's view in `task_dir`: the one that it has there, or one that nobody else has.
pub fn file_for(state: &State, feature: &str, role: &Role, task_dir: &str) -> String {
    let known = find(state, feature, &role.asker()).filter(|mark| mark.task_dir == task_dir);
    known.map(|mark| mark.file).unwrap_or_else(|| {
        let scope = role
            .scope
            .as_deref()
            .map(|scope| format!("-{}", file_stem(scope)))
            .unwrap_or_default();
        views::free_name(
            state,
            task_dir,
            format!("{}-context{scope}", file_stem(&role.name)),
            &format!("{feature}\0{}", role.asker()),
        )
    })
}

/// Where the role's view is, or will be.
pub fn path_for(state: &State, feature: &str, role: &Role) -> String {
    let task_dir = task_dir(state, feature);
    view_path(&task_dir, &file_for(state, feature, role, &task_dir))
}

pub fn answers(state: &State, feature: &str, asker: &str) -> Vec<Answer> {
    items::newest(state, ItemKind::Answer, feature, asker, usize::MAX)
        .into_iter()
        .map(Answer::from)
        .collect()
}
