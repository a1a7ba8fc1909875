//! Any text survives ledger, view and ledger.

use handoff_ledger::{Field, Ledger, NewHandoff, NewProgressRow, Resume, Section, StepStatus};
use proptest::prelude::*;

use crate::support::{Project, TABLE, VIEW, seeded};

const FIELDS: [Field; 14] = [
    Field::Accomplished,
    Field::InProgress,
    Field::NextSteps,
    Field::KeyFiles,
    Field::KeyDirs,
    Field::GrepPatterns,
    Field::Symbols,
    Field::OpenQuestions,
    Field::Artifacts,
    Field::Decisions,
    Field::Constraints,
    Field::FailedApproaches,
    Field::Blockers,
    Field::Verification,
];

/// Text made of the pieces that mean something in Markdown, YAML or a table.
pub fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = prop::sample::select(vec![
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        " ",
        "    ",
        "\t",
        "## ",
        "# ",
        "### Key Files",
        "## Notes",
        "Next Steps",
        "|",
        "\\",
        "-",
        "- ",
        "---",
        "===",
        "* ",
        "1. ",
        "2) ",
        "```",
        "~~~",
        "`",
        "> ",
        "<!--",
        "-->",
        "<div>",
        "[x] ",
        "[ ] ",
        "[a]: b",
        "*(none)*",
        "&#10;",
        "&",
        ": ",
        "\"",
        "'",
        "{{ x }}",
        "\u{2028}",
        "\u{85}",
        "\u{a0}",
        "\u{feff}",
        "\u{1b}",
        "\0",
        "—",
        "word",
        "Счёт",
        "請求",
        "🧾",
        "<<<<<<< a",
        ">>>>>>> b",
        "none",
        "(untitled)",
        "<!-- kept -->",
    ]);
    let piece =
        prop_oneof![9 => pieces.prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 1..7)
        .prop_map(|pieces| pieces.concat())
        .prop_filter("blank", |text| !text.trim().is_empty())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_handoff_survives_its_view(
        task in awkward_text(),
        notes in awkward_text(),
        lists in prop::collection::vec(prop::collection::vec(awkward_text(), 0..3), FIELDS.len()),
        sections in prop::collection::vec((awkward_text(), awkward_text()), 0..3),
    ) {
        let (project, clone) = (Project::new(), Project::new());
        let new = NewHandoff::new().task(task).notes(notes).sections(sections.into_iter().map(|(heading, text)| Section::new(heading, text)));
        let new = FIELDS.into_iter().zip(lists).fold(new, |new, (field, items)| new.list(field, items));
        Ledger::open(&project.root).unwrap().write(&new).unwrap();
        clone.put(VIEW, project.read(VIEW));
        let [ours, theirs] = [&project, &clone].map(|project| Ledger::open(&project.root).unwrap().resume(&Resume::new()).unwrap().handoff);
        prop_assert_eq!((&ours.task, &ours.notes, &ours.sections), (&theirs.task, &theirs.notes, &theirs.sections), "{}", project.read(VIEW));
        for field in FIELDS {
            prop_assert_eq!(ours.list(field), theirs.list(field), "{}", project.read(VIEW));
        }
    }

    #[test]
    fn a_row_survives_the_table(step in awkward_text(), message in awkward_text()) {
        let (project, clone) = (Project::new(), Project::new());
        let ledger = Ledger::open(&project.root).unwrap();
        ledger.log_progress(&NewProgressRow::new("a|b", step, StepStatus::Done).message(message)).unwrap();
        clone.put(TABLE, project.read(TABLE));
        prop_assert_eq!(ledger.progress(None).unwrap().len(), 1);
        prop_assert_eq!(ledger.progress(None).unwrap(), Ledger::open(&clone.root).unwrap().progress(None).unwrap());
    }
}
