//! The kinds of document, by how far their form can be trusted.

/// How much a document's own form can be trusted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dialect {
    /// One of our views: only headings count, and its text is escaped.
    Stamped,
    /// It has the front matter of our form, so its headings and items are taken at their word.
    Formal,
    /// Anyone's notes, in any form.
    Free,
}
