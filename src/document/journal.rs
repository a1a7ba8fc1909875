//! Reads a journal from its `context.md`. A section that does not fit its usual form is kept as
//! text.

use super::dialect::Dialect;
use super::{items, markers, meanings};
use crate::event::Timestamp;
use crate::model::handoff::Section;
use crate::model::journal::{Adr, CompletedStage, Contract, DecisionMade, JournalCreated};
use crate::text::escape;

const TITLE: &str = "# Task Context:";
/// Deeper headings are part of a section's text.
const SECTION_LEVEL: usize = 2;

pub fn is_journal(text: &str) -> bool {
    text.trim_start().starts_with(TITLE) && text.contains("Session ID:")
}

/// The journal's feature, when it was made, and its body.
pub fn read_journal(text: &str) -> (String, Option<Timestamp>, JournalCreated) {
    let (title, text) = text.trim_start().split_once('\n').unwrap_or((text, ""));
    let feature = escape::unreference(title.trim_start_matches(TITLE).trim());

    let mut headings = markers::find(text, Dialect::Stamped);
    headings.retain(|heading| heading.level <= SECTION_LEVEL);

    let mut journal = JournalCreated::default();
    let created = journal.take_preamble(markers::text_before(text, &headings));
    for (heading, body) in markers::with_bodies(text, &headings) {
        if journal.take_section(&heading.title, body).is_none() {
            let text = items::prose(body, Dialect::Free);
            journal.sections.push(Section::new(&heading.title, text));
        }
    }
    (feature, created, journal)
}

fn bullets(body: &str) -> Vec<String> {
    items::prose_items(body, Dialect::Stamped)
        .into_iter()
        .map(|item| item.text)
        .filter(|text| !meanings::says_nothing(text))
        .collect()
}

/// An item's first lines, and the value of a last line that has this label.
fn split_detail<'a>(item: &'a str, label: &str) -> (&'a str, Option<String>) {
    match item.rsplit_once(&format!("\n{label}:")) {
        Some((first, detail)) => (first, Some(detail.trim().to_owned())),
        None => (item, None),
    }
}

/// Reads `[time] decision`, where the time is optional and a rationale may follow.
fn read_decision(item: &str) -> DecisionMade {
    let (mut decision, rationale) = split_detail(item, "Rationale");

    let mut time = None;
    if let Some(rest) = decision.strip_prefix('[')
        && let Some((written_time, text)) = rest.split_once("] ")
        && let Some(parsed) = Timestamp::from_written(written_time)
    {
        time = Some(parsed);
        decision = text;
    }

    DecisionMade {
        decision: decision.to_owned(),
        rationale,
        time,
    }
}

/// Reads `kind: name (status)`, which a path may follow.
fn read_contract(item: &str) -> Option<Contract> {
    let (first, path) = split_detail(item, "Path");
    let (kind, rest) = first.split_once(": ")?;
    let (name, status) = rest.strip_suffix(')')?.rsplit_once(" (")?;

    Some(Contract {
        kind: kind.to_owned(),
        name: name.to_owned(),
        path,
        status: status.to_owned(),
    })
}

/// Reads `id: title`, which a path may follow.
fn read_adr(item: &str) -> Option<Adr> {
    let (first, path) = split_detail(item, "Path");
    let (id, title) = first.split_once(": ")?;

    Some(Adr {
        id: id.to_owned(),
        title: (title != "N/A").then(|| title.to_owned()),
        path,
    })
}

impl JournalCreated {
    /// Takes the lines above the first section, and gives the time of creation that they state.
    fn take_preamble(&mut self, preamble: &str) -> Option<Timestamp> {
        let mut created = None;
        let mut stray_lines = Vec::new();

        for line in preamble.lines().map(str::trim) {
            let (label, value) = line.split_once(':').unwrap_or_default();
            let value = value.trim();

            if label == "Session ID" {
                self.id = escape::unreference(value);
            } else if label == "Created"
                && let Some(time) = Timestamp::from_written(value)
            {
                created = Some(time);
            } else if label == "Status"
                && let Ok(status) = value.parse()
            {
                self.changes.status = Some(status);
            } else if !line.is_empty() {
                stray_lines.push(line);
            }
        }

        if !stray_lines.is_empty() {
            let text = stray_lines.join("\n");
            self.sections.push(Section::new("Also noted", text));
        }
        created
    }

    /// Gives `None` if the section is not one of ours, or something in it is not understood.
    fn take_section(&mut self, heading: &str, body: &str) -> Option<()> {
        let changes = &mut self.changes;
        match heading {
            "Current Request" if self.request.is_empty() => {
                self.request = items::prose(body, Dialect::Stamped);
            }
            "Context Files to Load" => changes.context_files.extend(bullets(body)),
            "Reference Files" => changes.reference_files.extend(bullets(body)),
            "User Stories" => changes.stories.extend(bullets(body)),
            "Files Created" => changes.files.extend(bullets(body)),
            "Exit Criteria" => changes.exit_criteria.extend(bullets(body)),
            "Progress" => self.take_progress(body)?,
            "Architecture" | "Priorities" => {
                for item in bullets(body) {
                    self.take_setting(&item)?;
                }
            }
            "Contracts" => {
                for item in bullets(body) {
                    changes.contracts.push(read_contract(&item)?);
                }
            }
            "Architectural Decision Records" => {
                for item in bullets(body) {
                    changes.adrs.push(read_adr(&item)?);
                }
            }
            "Key Decisions" => {
                for item in bullets(body) {
                    self.decisions.push(read_decision(&item));
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// Takes one `Label: value` of the architecture or the priorities.
    fn take_setting(&mut self, item: &str) -> Option<()> {
        // A setting has no place for a path, so one that is given a path is not understood.
        let (setting, None) = split_detail(item, "Path") else {
            return None;
        };
        let (label, value) = setting.split_once(": ")?;

        let architecture = &mut self.changes.architecture;
        let priorities = &mut self.changes.priorities;
        match label {
            "Bounded Context" => architecture.bounded_context = Some(value.to_owned()),
            "Module" => architecture.module = Some(value.to_owned()),
            "Vertical Slice" => architecture.vertical_slice = Some(value.to_owned()),
            "RICE Score" => priorities.rice_score = Some(value.parse().ok()?),
            "WSJF Score" => priorities.wsjf_score = Some(value.parse().ok()?),
            "Release Slice" => priorities.release_slice = Some(value.to_owned()),
            _ => return None,
        }
        Some(())
    }

    fn take_progress(&mut self, body: &str) -> Option<()> {
        let (start, outputs) = body.split_once("Stage Outputs:").unwrap_or((body, ""));
        let (current, completed) = start.split_once("Completed Stages:").unwrap_or((start, ""));

        let current = current.trim().strip_prefix("Current Stage:")?;
        self.changes.current_stage = Some(escape::unreference(current.trim()));

        for name in bullets(completed) {
            self.stages.push(CompletedStage {
                name,
                outputs: Vec::new(),
            });
        }

        for item in bullets(outputs) {
            let (name, paths) = match item.split_once(":\n") {
                Some(name_and_paths) => name_and_paths,
                None => (item.strip_suffix(':')?, ""),
            };
            self.stages.push(CompletedStage {
                name: name.to_owned(),
                outputs: bullets(paths),
            });
        }
        Some(())
    }
}
