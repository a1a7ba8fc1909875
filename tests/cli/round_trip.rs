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

/// What means something in Markdown, YAML or a table.
const PIECES: &[&str] = &[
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
];

pub fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = prop::sample::select(PIECES);
    let piece =
        prop_oneof![9 => pieces.prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];

    prop::collection::vec(piece, 1..7)
        .prop_map(|pieces| pieces.concat())
        .prop_filter("blank", |text| !text.trim().is_empty())
}

pub fn awkward_list() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(awkward_text(), 0..3)
}

fn awkward_sections() -> impl Strategy<Value = Vec<Section>> {
    let section =
        (awkward_text(), awkward_text()).prop_map(|(heading, text)| Section::new(heading, text));
    prop::collection::vec(section, 0..3)
}

/// Another project that has only the view must read the same handoff from it.
fn assert_survives_its_view(new: &NewHandoff) {
    let project = Project::new();
    let ledger = Ledger::open(&project.root).unwrap();
    ledger.write(new).unwrap();

    let view = project.read(VIEW);
    let clone = Project::new();
    clone.put(VIEW, &view);
    let other = Ledger::open(&clone.root).unwrap();

    let ours = ledger.resume(&Resume::new()).unwrap().handoff;
    let theirs = other.resume(&Resume::new()).unwrap().handoff;
    assert_eq!(ours.task, theirs.task, "{view}");
    assert_eq!(ours.notes, theirs.notes, "{view}");
    assert_eq!(ours.sections, theirs.sections, "{view}");
    for field in FIELDS {
        assert_eq!(ours.list(field), theirs.list(field), "{view}");
    }
}

fn assert_survives_the_table(row: &NewProgressRow) {
    let project = Project::new();
    let ledger = Ledger::open(&project.root).unwrap();
    ledger.log_progress(row).unwrap();

    let clone = Project::new();
    clone.put(TABLE, project.read(TABLE));

    let ours = ledger.progress(None).unwrap();
    let theirs = Ledger::open(&clone.root).unwrap().progress(None).unwrap();
    assert_eq!(ours.len(), 1);
    assert_eq!(ours, theirs);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_handoff_survives_its_view(
        task in awkward_text(),
        notes in awkward_text(),
        lists in prop::collection::vec(awkward_list(), FIELDS.len()),
        sections in awkward_sections(),
    ) {
        let mut new = NewHandoff::new().task(task).notes(notes).sections(sections);
        for (field, items) in FIELDS.into_iter().zip(lists) {
            new = new.list(field, items);
        }

        assert_survives_its_view(&new);
    }

    #[test]
    fn a_row_survives_the_table(step in awkward_text(), message in awkward_text()) {
        let row = NewProgressRow::new("a|b", step, StepStatus::Done).message(message);

        assert_survives_the_table(&row);
    }
}
