//! Names made from free text.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const SLUG_CHARS: usize = 50;
/// Leaves room under the limit on names for a suffix.
const SLUG_BYTES: usize = 180;

/// Two of these fit in one file name.
const STEM_BYTES: usize = 110;

/// The text in lower case, with each run of anything but letters and digits a hyphen.
pub fn words_joined(text: &str) -> String {
    let lower: String = text.to_lowercase().nfc().collect();
    let words = lower.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c));
    words
        .filter(|word| word.contains(char::is_alphanumeric))
        .collect::<Vec<_>>()
        .join("-")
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

/// A name that is safe for a file on any system. A plain one is itself.
pub fn file_stem(name: &str) -> String {
    let device = name
        .split('.')
        .next()
        .unwrap_or(name)
        .trim_end()
        .to_lowercase();
    let is_numbered = |kind| {
        device.strip_prefix(kind).is_some_and(|number| {
            number.chars().count() == 1 && number.chars().all(char::is_numeric)
        })
    };
    let is_device = ["con", "prn", "aux", "nul"].contains(&&*device)
        || is_numbered("com")
        || is_numbered("lpt");
    let is_plain = name.len() <= STEM_BYTES
        && name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && !name.ends_with(['.', ' '])
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || is_combining_mark(c) || "-_. ".contains(c));
    if is_plain && !is_device {
        return name.to_owned();
    }
    let words = slug(name);
    format!(
        "{}-{}",
        &words[..words.floor_char_boundary(STEM_BYTES - 20)],
        fingerprint(name)
    )
}

/// Six hex digits that tell apart texts whose names would otherwise collide.
pub fn fingerprint(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..6].to_owned()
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
