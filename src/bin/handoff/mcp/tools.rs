//! The tools and their schemas. Every session pays for these words, so they are few.

use handoff_ledger::{Ledger, Result};
use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::calls;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    List,
    Flag,
    Number,
    Object,
    OneOf(&'static str),
}
use Kind::*;

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    read_only: bool,
    /// Names, separated by spaces, by their kind. One that ends in `!` is required.
    fields: &'static [(Kind, &'static str)],
    pub call: fn(&Ledger, &Arguments) -> Result<String>,
}

impl Tool {
    /// Each field's name and kind, and whether it is required.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, Kind, bool)> {
        self.fields.iter().flat_map(|(kind, names)| {
            names
                .split_whitespace()
                .map(|name| (name.trim_end_matches('!'), *kind, name.ends_with('!')))
        })
    }

    pub fn described(&self) -> rmcp::model::Tool {
        let schema_of = |kind| match kind {
            Text => json!({"type": "string"}),
            List => json!({"type": "array", "items": {"type": "string"}}),
            Flag => json!({"type": "boolean"}),
            Number => json!({"type": "integer"}),
            Object => json!({"type": "object"}),
            OneOf(words) => json!({"type": "string", "enum": words.split(' ').collect::<Vec<_>>()}),
        };
        let properties: JsonObject = self
            .fields()
            .map(|(name, kind, _)| (name.to_owned(), schema_of(kind)))
            .collect();
        let required: Vec<_> = self
            .fields()
            .filter(|(.., required)| *required)
            .map(|(name, ..)| name)
            .collect();
        let mut schema = JsonObject::from_iter([
            ("type".to_owned(), "object".into()),
            ("properties".to_owned(), Value::Object(properties)),
        ]);
        schema.extend((!required.is_empty()).then(|| ("required".to_owned(), required.into())));
        let hints = ToolAnnotations::new().read_only(self.read_only);
        rmcp::model::Tool::new(self.name, self.description, schema).annotate(if self.read_only {
            hints
        } else {
            hints.destructive(false)
        })
    }
}

pub const TOOLS: [Tool; 10] = [
    Tool {
        name: "resume",
        description: "The brief to carry on from, checked against the code.",
        read_only: true,
        fields: &[
            (Text, "feature session_id at"),
            (Flag, "full no_check json"),
            (Number, "max_bytes"),
        ],
        call: calls::resume,
    },
    Tool {
        name: "write",
        description: "Record a handoff. Give hints, not file contents; key_files are 'path — why'. update keeps what is not given; new starts another feature.",
        read_only: false,
        fields: &[
            (Text, "task feature notes session_id actor"),
            (OneOf("in_progress blocked done"), "status"),
            (
                List,
                "accomplished in_progress next_steps key_files key_dirs grep symbols open_questions artifacts decisions constraints failed_approaches blockers verification",
            ),
            (Flag, "update new also_progress_log"),
        ],
        call: calls::write,
    },
    Tool {
        name: "answer",
        description: "Answer the open question with this id. With forget, end that decision, constraint or memory instead.",
        read_only: false,
        fields: &[(Text, "id! text"), (Flag, "forget")],
        call: calls::answer,
    },
    Tool {
        name: "index",
        description: "A feature's context index. add_output records an agent's file; get_context gives an agent its part.",
        read_only: false,
        fields: &[
            (
                OneOf("create add_output add_files remove get_context show"),
                "action!",
            ),
            (Text, "feature! agent path"),
            (Object, "metadata"),
            (List, "context_files reference_files"),
        ],
        call: calls::index,
    },
    Tool {
        name: "role",
        description: "Where a role stopped in a feature. questions go with clarification_needed.",
        read_only: false,
        fields: &[
            (OneOf("show write list"), "action!"),
            (Text, "role feature scope task_dir"),
            (
                OneOf("completed clarification_needed implementation_error in_progress"),
                "status",
            ),
            (List, "completed_steps findings assumptions questions"),
        ],
        call: calls::role,
    },
    Tool {
        name: "stage",
        description: "The workflow's stages. block asks for the files in needs. Closing here does not commit.",
        read_only: false,
        fields: &[
            (OneOf("list prompt start finish block cancel"), "action!"),
            (Text, "stage feature role reason session_id"),
            (List, "needs"),
        ],
        call: calls::stage,
    },
    Tool {
        name: "dispatch",
        description: "Subagents. new takes manifest {agent, task, success_criteria, files: {must_read, reference_only, must_not_touch}} and gives the whole prompt. return takes the changed files; amend makes files readable.",
        read_only: false,
        fields: &[
            (
                OneOf("new claim return verify amend cancel show list"),
                "action!",
            ),
            (Text, "id feature verification verdict"),
            (Object, "manifest"),
            (List, "files"),
        ],
        call: calls::dispatch,
    },
    Tool {
        name: "remember",
        description: "Save a fact that matters beyond this feature.",
        read_only: false,
        fields: &[
            (Text, "text!"),
            (
                OneOf("decision fix discovery convention gotcha environment"),
                "kind",
            ),
            (List, "tags"),
        ],
        call: calls::remember,
    },
    Tool {
        name: "recall",
        description: "Search what was remembered. Keep the query narrow.",
        read_only: true,
        fields: &[(Text, "query!"), (Number, "limit")],
        call: calls::recall,
    },
    Tool {
        name: "history",
        description: "Events, newest first, or with hash, one event whole. since takes 2h or a date.",
        read_only: true,
        fields: &[
            (Text, "feature type role since grep path hash"),
            (Number, "limit"),
        ],
        call: calls::history,
    },
];
