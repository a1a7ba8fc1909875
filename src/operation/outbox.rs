//! Notes and warnings, held back until an operation ends.
//!
//! Parts of an operation may be run again, or be only a rehearsal. What such a part said is taken
//! back, so that nothing is said twice, and nothing is said of what did not happen.

use std::cell::RefCell;

use crate::model::messages::{Message, Messages};
use crate::observer::Observer;

#[derive(Default)]
pub struct Outbox(RefCell<Vec<Message>>);

/// How much had been said at some point.
#[derive(Clone, Copy)]
pub struct Bookmark(usize);

impl Outbox {
    pub fn note(&self, text: String) {
        self.0.borrow_mut().push(Message::Note(text));
    }

    /// The same warning several times in a row is given once.
    pub fn warn(&self, text: String) {
        let warning = Message::Warning(text);
        let mut messages = self.0.borrow_mut();
        if messages.last() != Some(&warning) {
            messages.push(warning);
        }
    }

    pub fn extend(&self, messages: Messages) {
        for message in messages.into_vec() {
            match message {
                Message::Note(text) => self.note(text),
                Message::Warning(text) => self.warn(text),
            }
        }
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark(self.0.borrow().len())
    }

    pub fn take_back_since(&self, bookmark: Bookmark) {
        self.0.borrow_mut().truncate(bookmark.0);
    }

    pub fn deliver(&self, observer: &dyn Observer) {
        for message in self.0.take() {
            match message {
                Message::Note(text) => observer.note(&text),
                Message::Warning(text) => observer.warning(&text),
            }
        }
    }
}
