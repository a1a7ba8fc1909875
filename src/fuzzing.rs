//! What must hold for any input to our own parsers. `fuzz/` drives these, and a seeded test does too.

use std::path::Path;

use crate::document::{self, Meanings};
use crate::event::{Event, Hash};

/// A line is accepted only as it is, and with hashes that hold.
pub fn line(bytes: &[u8]) {
    // No fuzzer can guess a hash, so the input is also tried as the header and body of a sealed line.
    let text = String::from_utf8_lossy(bytes);
    let (header, body) = text.split_once('\n').unwrap_or((&text, "{}"));
    let header = format!(r#""v":{header},"digest":"{}""#, Hash::of(body));
    let sealed = format!(
        r#"{{"hash":"{}",{header},"body":{body}}}"#,
        Hash::of(&header)
    );
    for line in [bytes, sealed.as_bytes()] {
        let Ok(event) = Event::parse(line) else {
            continue;
        };
        assert_eq!(event.line().as_bytes(), line);
        assert!(
            event
                .body()
                .is_none_or(|body| Hash::of(body) == event.header().digest)
        );
        assert!(!event.summary().is_empty());
        crate::model::apply(&mut crate::model::State::default(), &event, event.body());
    }
}

/// Any text is read or refused by each reader of documents.
pub fn markdown(text: &str) {
    let meanings = Meanings::new(Default::default());
    let refusals = [
        document::read_handoff("notes.md", text, &meanings).err(),
        document::read_json(text, &meanings).err(),
        document::read_context("coder-context.md", text).err(),
    ];
    assert!(
        refusals
            .iter()
            .flatten()
            .all(|error| !error.hint().is_empty())
    );
    document::read_journal(text);
}

/// Any text is scanned for imports in each language.
pub fn imports(text: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    for name in ["a.ts", "a.py", "a.rs", "a.go"] {
        assert!(
            crate::project::dependencies::dependencies(&root, &root.join(name), text).is_some()
        );
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    const PIECES: &str = "(## |# |- |1\\. |> |\\| |---|```|\\*\\*|<!--|-->|Task|Status:|Next steps|import |from |use |mod |crate::|require\\(|[\\n\\r\\t \"'`{}();:,./*\\\\]|\\PC){0,60}";

    proptest! {
        #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn random_text_breaks_no_parser(text in PIECES) {
            super::line(text.as_bytes());
            super::markdown(&text);
            super::imports(&text);
        }
    }

    #[test]
    fn the_kept_inputs_break_no_parser() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/inputs");
        for name in crate::disk::files_below(&folder).unwrap() {
            let bytes = std::fs::read(folder.join(name)).unwrap();
            super::line(&bytes);
            super::markdown(&String::from_utf8_lossy(&bytes));
            super::imports(&String::from_utf8_lossy(&bytes));
        }
    }
}
