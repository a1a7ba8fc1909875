//! The built-in phrases of `headings.toml`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use super::meaning::Meaning;
use crate::document::phrase::Phrase;
use crate::model::handoff::Status;

/// A phrase, and what a heading that holds it means.
pub struct Synonym {
    pub meaning: Meaning,
    pub phrase: Phrase,
}

/// `headings.toml` as it is written.
#[derive(Deserialize)]
struct WrittenTable {
    negations: String,
    nothing: String,
    statuses: IndexMap<Status, String>,
    handoff: IndexMap<String, String>,
}

pub struct Table {
    pub negations: Vec<Phrase>,
    pub nothing: Vec<Phrase>,
    pub statuses: Vec<(Status, Vec<Phrase>)>,
    pub synonyms: Vec<Synonym>,
}

pub static TABLE: LazyLock<Table> = LazyLock::new(Table::built_in);

impl Table {
    fn built_in() -> Self {
        let written: WrittenTable =
            toml::from_str(include_str!("../headings.toml")).expect("the built-in table is tested");

        let mut synonyms = Vec::new();
        for (name, phrases) in &written.handoff {
            let meaning = Meaning::named(name).expect("the built-in table is tested");
            for phrase in Phrase::list(phrases) {
                synonyms.push(Synonym { meaning, phrase });
            }
        }

        let statuses = written
            .statuses
            .iter()
            .map(|(status, phrases)| (*status, Phrase::list(phrases)));
        Self {
            negations: Phrase::list(&written.negations),
            nothing: Phrase::list(&written.nothing),
            statuses: statuses.collect(),
            synonyms,
        }
    }
}
