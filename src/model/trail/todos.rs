//! An agent's own to-do list, which hosts give whole or change by entry.

use serde::{Deserialize, Serialize};

use super::bounds::{LINE_BYTES, masked_within};
use super::sighting::Todo;
use crate::event::Timestamp;
use crate::text::secrets::Secrets;

const MOST_TODOS: usize = 40;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    /// The host's id; empty in a list that is given whole.
    id: String,
    todo: Todo,
    time: Timestamp,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Todos(Vec<Entry>);

impl Todos {
    pub fn list(&self) -> Vec<Todo> {
        let todos = self.0.iter().map(|entry| entry.todo.clone());
        todos
            .filter(|todo| !todo.text.is_empty() && todo.status != "deleted")
            .collect()
    }

    pub fn last_change(&self) -> Option<Timestamp> {
        self.0.iter().map(|entry| entry.time).max()
    }

    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.0.iter_mut().map(|entry| &mut entry.todo.text)
    }

    pub fn replace(&mut self, todos: Vec<Todo>, time: Timestamp, secrets: &Secrets) {
        if self.last_change() > Some(time) {
            return;
        }

        self.0.clear();
        for todo in todos.into_iter().take(MOST_TODOS) {
            let todo = Todo {
                text: masked_within(&todo.text, LINE_BYTES, secrets),
                status: masked_within(&todo.status, LINE_BYTES, secrets),
            };
            self.0.push(Entry {
                id: String::new(),
                todo,
                time,
            });
        }
    }

    pub fn change(
        &mut self,
        id: String,
        text: Option<String>,
        status: Option<String>,
        time: Timestamp,
        secrets: &Secrets,
    ) {
        let entry = self.entry(id, time);
        let is_later = time >= entry.time;

        if let Some(text) = text
            && (is_later || entry.todo.text.is_empty())
        {
            entry.todo.text = masked_within(&text, LINE_BYTES, secrets);
        }
        if let Some(status) = status
            && is_later
        {
            entry.todo.status = masked_within(&status, LINE_BYTES, secrets);
        }
        entry.time = entry.time.max(time);
    }

    /// The entry with this id. If it is new and the list is full, a finished one makes room.
    fn entry(&mut self, id: String, time: Timestamp) -> &mut Entry {
        if let Some(known) = self.0.iter().position(|entry| entry.id == id) {
            return &mut self.0[known];
        }

        if self.0.len() >= MOST_TODOS {
            let finished = self.0.iter().position(|it| it.todo.status == "completed");
            self.0.remove(finished.unwrap_or_default());
        }
        let todo = Todo {
            text: String::new(),
            status: "pending".to_owned(),
        };
        self.0.push_mut(Entry { id, todo, time })
    }
}
