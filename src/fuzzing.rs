//! What must hold for any input to our own parsers. `fuzz/` drives these, and seeded tests do too.

use std::path::Path;

use crate::document::trackers::backlog_md::{self, TaskFile};
use crate::document::trackers::{self, beads, task_master};
use crate::document::{self, Meanings};
use crate::event::{Event, Hash};
use crate::model::trail::Trail;
use crate::model::{self, State};
use crate::text::json;
use crate::text::secrets::Secrets;
use crate::transcript::read_as_every_host;

/// A line is accepted only as it is, and with hashes that hold.
pub fn line(bytes: &[u8]) {
    check_line(bytes);

    // No fuzzer can guess a hash, so the input is also tried as the parts of a sealed line.
    check_line(seal(&String::from_utf8_lossy(bytes)).as_bytes());
}

/// Makes a line with good hashes. The text's first line is what follows `"v":` in the header, and
/// the rest is the body.
fn seal(text: &str) -> String {
    let (header, body) = text.split_once('\n').unwrap_or((text, "{}"));
    let header = format!(r#""v":{header},"digest":"{}""#, Hash::of(body));

    format!(
        r#"{{"hash":"{}",{header},"body":{body}}}"#,
        Hash::of(&header)
    )
}

/// Returns the event, if the line is one.
fn check_line(line: &[u8]) -> Option<Event> {
    let event = Event::parse(line).ok()?;

    assert_eq!(event.line().as_bytes(), line);
    if let Some(body) = event.body() {
        assert_eq!(Hash::of(body), event.header().digest);
    }
    assert!(!event.summary().is_empty());

    model::apply(&mut State::default(), &event, event.body());
    Some(event)
}

/// Any text is read or refused by each reader of documents.
pub fn markdown(text: &str) {
    let meanings = Meanings::new(Default::default());
    let refusals = [
        document::read_handoff("notes.md", text, &meanings).err(),
        document::read_handoff("notes.yaml", text, &meanings).err(),
        document::read_json(text, &meanings).err(),
        document::read_context("coder-context.md", text).err(),
    ];
    for refusal in refusals.iter().flatten() {
        assert!(!refusal.hint().is_empty());
    }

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

/// Any text is read or refused by each reader of another tracker's files.
pub fn trackers(text: &str) {
    let task = TaskFile {
        name: "task-1.md".to_owned(),
        text: text.to_owned(),
        is_completed: false,
    };
    let readings = [
        Some(beads::read(text)),
        Some(backlog_md::read(&[task], text)),
        task_master::read(text),
        trackers::read_features(text).ok(),
    ];

    for tracked in readings.iter().flatten() {
        assert!(tracked.problems.iter().all(|problem| !problem.is_empty()));
    }
}

/// Any text is read as each host's transcript, into a trail that can be stored and read back.
pub fn transcript(text: &str) {
    let mut trail = Trail::default();
    for sighting in read_as_every_host(text) {
        trail.take_in(sighting, &Secrets::default());
    }

    let stored = json::to_line(&trail);
    assert!(serde_json::from_str::<Trail>(&stored).is_ok(), "{stored}");
}

#[cfg(test)]
mod tests {
    use std::fs;

    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::{Value, json};

    use super::*;

    /// A regex for text made of the pieces that mean something in Markdown or in source code.
    const PIECES: &str = "(## |# |- |1\\. |> |\\| |---|```|\\*\\*|<!--|-->|Task|Status:|Next steps\
        |import |from |use |mod |crate::|require\\(|[\\n\\r\\t \"'`{}();:,./*\\\\]|\\PC){0,60}";

    /// Input for [`seal`]: a real event of any type, with random text in one member of its body.
    fn event_parts() -> impl Strategy<Value = String> {
        let events = select(model::testing::frozen_events());

        (events, any::<Index>(), PIECES, any::<bool>()).prop_map(
            |(event, member, text, in_list)| {
                let header = format!(
                    "1,\"chain\":\"0123456789abcdef\",\"seq\":1,\"prev\":null,\"clock\":1,\
                 \"time\":\"2023-11-14T22:13:20.000000Z\",\"type\":{},\"feature\":\"f\",\
                 \"actor\":\"a\"",
                    json!(event.header().kind)
                );

                let mut body: Value =
                    serde_json::from_str(event.body().unwrap_or("{\"a\":1}")).unwrap();
                let mut members: Vec<_> = body.as_object_mut().unwrap().values_mut().collect();
                **member.get_mut(&mut members) = if in_list { json!([text]) } else { json!(text) };

                format!("{header}\n{body}")
            },
        )
    }

    fn config() -> Config {
        Config {
            cases: 500,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        }
    }

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn random_text_breaks_no_parser(text in PIECES) {
            line(text.as_bytes());
            markdown(&text);
            imports(&text);
            trackers(&text);
            transcript(&text);
        }

        #[test]
        fn a_sealed_line_is_accepted_whatever_its_body_holds(parts in event_parts()) {
            prop_assert!(check_line(seal(&parts).as_bytes()).is_some());
        }

        #[test]
        fn a_line_with_a_changed_byte_is_refused(parts in event_parts(), at in any::<Index>()) {
            let mut bytes = seal(&parts).into_bytes();
            *at.get_mut(&mut bytes) ^= 1;

            prop_assert!(check_line(&bytes).is_none());
        }
    }

    #[test]
    fn the_kept_inputs_break_no_parser() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/inputs");
        let mut events = 0;

        for name in crate::disk::files_below(&folder).unwrap() {
            let bytes = fs::read(folder.join(name)).unwrap();
            let text = String::from_utf8_lossy(&bytes);

            line(&bytes);
            markdown(&text);
            imports(&text);
            trackers(&text);
            transcript(&text);

            if check_line(seal(&text).as_bytes()).is_some() {
                events += 1;
            }
        }

        assert!(
            events > 0,
            "no kept input gives the fuzzer a line to start from"
        );
    }
}
