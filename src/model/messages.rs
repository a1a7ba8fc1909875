//! What a rule has to say besides its decision.

/// One thing to tell the user.
#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    /// Something worth knowing.
    Note(String),
    /// Something that needs attention.
    Warning(String),
}

/// Collects messages in order. They are kept apart from a rule's result, because a warning still
/// matters when the command is refused afterwards.
#[derive(Debug, Default)]
pub struct Messages(Vec<Message>);

impl Messages {
    pub fn note(&mut self, text: String) {
        self.0.push(Message::Note(text));
    }

    pub fn warn(&mut self, text: String) {
        self.0.push(Message::Warning(text));
    }

    pub fn into_vec(self) -> Vec<Message> {
        self.0
    }
}
