//! Lets tests fix the clock and randomness, so that a command's whole output can be compared, and
//! decide how processes interleave, so that a race can be played again from a seed.
//!
//! Only a build with debug assertions reads these variables. In a release build every function
//! here does nothing, and the variables' names are not even in the binary.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `HANDOFF_TEST_NOW` | the time, in microseconds since 1970 |
//! | `HANDOFF_TEST_SEED` | any text, from which all that is otherwise random is derived |
//! | `HANDOFF_TEST_LOCK_WAIT_MS` | the longest wait for any lock |
//! | `HANDOFF_TEST_BATCH` | how many lines are imported before the lock is given up |
//! | `HANDOFF_TEST_PAUSE_DIR` | a folder through which the test lets the process take each step |

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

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

pub fn lock_wait() -> Option<Duration> {
    setting("LOCK_WAIT_MS")?
        .parse()
        .ok()
        .map(Duration::from_millis)
}

pub fn batch_size() -> Option<usize> {
    setting("BATCH")?.parse().ok()
}

/// Marks a point at which another process could change the store under this one.
///
/// For its Nth pause the process writes the point's name to the file `N` in the test's folder, and
/// goes on when the test has removed that file, or the folder.
pub fn pause(point: &str) {
    static PAUSES: AtomicUsize = AtomicUsize::new(0);

    let Some(folder) = setting("PAUSE_DIR") else {
        return;
    };
    let number = PAUSES.fetch_add(1, Ordering::Relaxed);
    let path = Path::new(&folder).join(number.to_string());

    if std::fs::write(&path, format!("{point}\n")).is_ok() {
        while path.exists() {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
