//! Lets tests fix the clock and randomness, so that a command's whole output can be compared.
//!
//! Only a build with debug assertions reads these variables. In a release build every function
//! here is a constant `None`, and the variables' names are not even in the binary.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `HANDOFF_TEST_NOW` | the time, in microseconds since 1970 |
//! | `HANDOFF_TEST_SEED` | any text, from which all that is otherwise random is derived |

#[cfg(debug_assertions)]
fn setting(name: &str) -> Option<String> {
    std::env::var(format!("HANDOFF_TEST_{name}")).ok()
}

#[cfg(not(debug_assertions))]
fn setting(_name: &str) -> Option<String> {
    None
}

/// The time that a test has fixed, in microseconds since 1970.
pub fn fixed_time() -> Option<i64> {
    setting("NOW")?.parse().ok()
}

/// Stands in for random bytes. They depend on the seed and the purpose alone, not on how many
/// were drawn before, so code can be rearranged without changing any hash.
pub fn seeded_bytes<const N: usize>(purpose: std::fmt::Arguments) -> Option<[u8; N]> {
    let seed = setting("SEED")?;

    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{seed}\n{purpose}").as_bytes());

    let mut bytes = [0; N];
    hasher.finalize_xof().fill(&mut bytes);
    Some(bytes)
}

/// Whether a test wants identifiers that are the same in every scratch folder.
pub fn is_seeded() -> bool {
    setting("SEED").is_some()
}
