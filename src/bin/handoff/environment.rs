//! The variables that hosts and people set for us.

/// A variable that is empty, or is not text, counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
