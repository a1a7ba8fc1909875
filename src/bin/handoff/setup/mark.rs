//! The mark in each file that is wholly ours, which shows whether the user has edited it since.

/// Opens the mark. A fingerprint of the rest of the file follows it.
const OPENING: &str = "Written by `handoff setup`, and yours once you edit it: ";
const FINGERPRINT_DIGITS: usize = 12;
const PLACEHOLDER: &str = "{mark}";

/// Puts the mark in place of `{mark}`.
pub fn with_mark(template: &str) -> String {
    let fingerprint = fingerprint(&template.replace(PLACEHOLDER, ""));
    template.replace(PLACEHOLDER, &format!("{OPENING}{fingerprint}"))
}

/// Whether this or an earlier release wrote the file just as it is.
pub fn is_unedited(text: &str) -> bool {
    let Some((before, rest)) = text.split_once(OPENING) else {
        return false;
    };
    let Some((marked, after)) = rest.split_at_checked(FINGERPRINT_DIGITS) else {
        return false;
    };
    marked == fingerprint(&format!("{before}{after}"))
}

/// Line ends do not count, since git may change them in a checkout.
fn fingerprint(text: &str) -> String {
    let hash = blake3::hash(text.replace('\r', "").as_bytes());
    hash.to_hex()[..FINGERPRINT_DIGITS].to_owned()
}
