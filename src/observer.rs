//! How the library tells its caller what happened along the way.

/// Receives what an operation has to say besides its result. By default it is silent.
///
/// Messages can quote recorded text; pass them through [`printable`](crate::printable) before
/// showing them on a terminal.
pub trait Observer: Send + Sync {
    /// Something worth knowing, such as an edited view that was recorded.
    fn note(&self, _message: &str) {}

    /// Something that needs attention, though the operation went on.
    fn warning(&self, _message: &str) {}

    /// Asks whether to go on with what the last note described, such as a first push.
    /// The default is yes.
    fn confirm(&self, _question: &str) -> bool {
        true
    }

    /// A long task has got through `done` of `total` bytes.
    fn progress(&self, _task: &str, _done: u64, _total: u64) {}
}

/// The observer of a caller that gave none.
pub(crate) struct Silent;

impl Observer for Silent {}
