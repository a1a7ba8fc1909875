//! The kinds of document, by how far their form can be trusted.

/// How much a document's own form can be trusted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dialect {
    /// One of our views: only headings count, and its text is escaped.
    Stamped,
    /// It has the expected front matter, so a label inside a known section is just text.
    Formal,
    /// Anyone's notes, in any form.
    Free,
}
