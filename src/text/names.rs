//! Names made from free text.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const SLUG_CHARS: usize = 50;
/// Leaves room under the limit on names for a suffix.
const SLUG_BYTES: usize = 180;

/// The text in lower case, with each run of anything but letters and digits a hyphen.
pub fn words_joined(text: &str) -> String {
    let lower: String = text.to_lowercase().nfc().collect();
    let words = lower.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c));
    words.filter(|word| word.contains(char::is_alphanumeric)).collect::<Vec<_>>().join("-")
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
