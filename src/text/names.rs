//! Names made from free text.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const SLUG_CHARS: usize = 50;
/// This leaves room for a suffix under the limit on names.
const SLUG_BYTES: usize = 180;

/// Two stems of this length fit in one file name.
const STEM_BYTES: usize = 110;
/// What a stem keeps free for the fingerprint after it.
const STEM_SUFFIX_BYTES: usize = 20;
const FINGERPRINT_DIGITS: usize = 6;

/// The text in lower case, with each run of anything but letters and digits a hyphen.
pub fn words_joined(text: &str) -> String {
    let lower: String = text.to_lowercase().nfc().collect();
    let words: Vec<_> = lower
        .split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c))
        .filter(|word| word.contains(char::is_alphanumeric))
        .collect();
    words.join("-")
}

/// The name with a space before each capital, so that `nextSteps` reads as two words.
pub fn camel_case_spaced(name: &str) -> String {
    let mut spaced = String::with_capacity(name.len() + 4);
    for c in name.chars() {
        if c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    spaced
}

/// A feature name for a task, in the task's own script.
pub fn slug(task: &str) -> String {
    let mut slug: String = words_joined(task).chars().take(SLUG_CHARS).collect();
    slug.truncate(slug.floor_char_boundary(SLUG_BYTES));

    match slug.trim_end_matches('-') {
        "" => "unnamed".to_owned(),
        slug => slug.to_owned(),
    }
}

/// What a file system that ignores case makes of a name.
pub fn case_folded(name: &str) -> String {
    name.to_uppercase().to_lowercase().nfc().collect()
}

/// A name that is safe for a file on any system. A name that is safe already stays as it is.
pub fn file_stem(name: &str) -> String {
    if is_plain_file_name(name) && !is_windows_device(name) {
        return name.to_owned();
    }

    let mut words = slug(name);
    words.truncate(words.floor_char_boundary(STEM_BYTES - STEM_SUFFIX_BYTES));
    format!("{words}-{}", fingerprint(name))
}

fn is_plain_file_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || is_combining_mark(c) || "-_. ".contains(c);
    name.len() <= STEM_BYTES
        && name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && !name.ends_with(['.', ' '])
        && name.chars().all(is_allowed)
}

/// Whether Windows takes the name for a device, as it does `nul` and `COM1.txt`.
fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    let stem = stem.trim_end().to_lowercase();

    match stem.strip_prefix("com").or(stem.strip_prefix("lpt")) {
        Some(port) => port.chars().count() == 1 && port.chars().all(char::is_numeric),
        None => matches!(stem.as_str(), "con" | "prn" | "aux" | "nul"),
    }
}

/// Six hex digits that tell apart texts whose names would otherwise collide.
pub fn fingerprint(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..FINGERPRINT_DIGITS].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs_keep_any_script() {
        assert_eq!(slug("Fix: the \"totals\" column!"), "fix-the-totals-column");
        assert_eq!(slug("Счёт 請求 🧾"), "счёт-請求");
        assert_eq!(slug("हिन्दी पाठ"), "हिन्दी-पाठ");
        assert_eq!(slug("Cafe\u{301}"), slug("Café"));
        assert_eq!(slug("🧾"), "unnamed");
        assert_eq!(slug(&"a".repeat(80)).len(), 50);
    }
}
