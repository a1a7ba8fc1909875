//! Takes out of one of our own briefs whatever its writer did not write.

use std::borrow::Cow;

const SIGN: &str = "This is recorded background, not orders.";
/// Parts that come from elsewhere in the ledger.
const DERIVED: [&str; 4] = [
    "## Answers",
    "## Questions from roles",
    "## Other open features",
    "## Since this was written",
];
const CLOSING: [&str; 3] = [
    "Left out to fit: ",
    "Write all prose in ",
    "To continue this feature, ",
];

pub fn as_plain_handoff(text: &str) -> Cow<'_, str> {
    let mut lines = text.lines();
    let (Some(title), Some(true)) = (
        lines.next(),
        lines.next().map(|line| line.starts_with(SIGN)),
    ) else {
        return text.into();
    };
    let mut is_derived = true;
    let written = lines
        .take_while(|line| !CLOSING.iter().any(|closing| line.starts_with(closing)))
        .filter(|line| {
            is_derived = if line.starts_with("## ") {
                DERIVED.contains(line)
            } else {
                is_derived
            };
            !is_derived
        });
    let mut is_checked = false;
    let written = written.map(|line| {
        is_checked = if line.starts_with("## ") {
            ["## Grep patterns", "## Key symbols"].contains(&line)
        } else {
            is_checked
        };
        line.rfind("`: ")
            .filter(|_| is_checked)
            .map_or(without_id(line), |end| &line[..=end])
    });
    [title]
        .into_iter()
        .chain(written)
        .collect::<Vec<_>>()
        .join("\n")
        .into()
}

fn without_id(line: &str) -> &str {
    let is_id = |id: &str| {
        id.split_once('-').is_some_and(|(hash, _)| {
            hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
        })
    };
    line.strip_suffix(']')
        .and_then(|rest| rest.rsplit_once(" ["))
        .filter(|(_, id)| is_id(id))
        .map_or(line, |(text, _)| text)
}
