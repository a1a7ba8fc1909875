//! The `write` tool.

use std::borrow::Cow;
use std::collections::BTreeMap;

use handoff_ledger::{Field, NewHandoff, Result, Status};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::mcp::arguments::{List, items};
use crate::mcp::context::Context;
use crate::mcp::tool::{Tool, to_json};

/// There is no `deny_unknown_fields` here, because serde hands every other name to [`Lists`], which
/// refuses those that it does not know.
#[derive(Deserialize, JsonSchema)]
pub struct WriteTool {
    task: Option<String>,
    feature: Option<String>,
    notes: Option<String>,
    session_id: Option<String>,
    actor: Option<String>,
    #[schemars(with = "Option<String>", extend("enum" = STATUSES))]
    status: Option<Status>,
    #[serde(flatten)]
    lists: Lists,
    #[serde(default)]
    add: bool,
    done: Option<List>,
    drop: Option<List>,
    replaces: Option<List>,
    #[serde(default)]
    update: bool,
    #[serde(default)]
    new: bool,
    #[serde(default)]
    also_progress_log: bool,
}

const STATUSES: [Status; 3] = [Status::InProgress, Status::Blocked, Status::Done];

impl Tool for WriteTool {
    const NAME: &str = "write";
    const DESCRIPTION: &str = "Record a handoff. Give hints, not file contents.";
    const PARAMETERS: &[(&str, &str)] = &[
        ("task", "One line; not needed to go on"),
        ("feature", "Default: the session's"),
        ("key_files", "'path — why'"),
        ("grep", "Patterns to search for"),
        ("artifacts", "Files produced"),
        ("verification", "What was run, and its result"),
        ("add", "Keep everything, and append"),
        ("done", "Finished steps, by words or number"),
        ("drop", "Steps given up, likewise"),
        ("replaces", "Ids of superseded decisions"),
        ("update", "Replace only the lists given"),
        ("new", "Start another feature"),
    ];
    const IS_READ_ONLY: bool = false;

    fn call(self, context: &Context) -> Result<String> {
        let mut options = context.options(self.session_id);
        if let Some(actor) = self.actor {
            options = options.actor(actor);
        }
        let ledger = context.open(options)?;

        let mut handoff = NewHandoff::new()
            .append(self.add)
            .done(items(self.done))
            .drop_items(items(self.drop))
            .replaces(items(self.replaces))
            .update(self.update)
            .new_feature(self.new)
            .progress_row(self.also_progress_log);
        for (field, list) in self.lists.0 {
            handoff = handoff.list(field, list.into_vec());
        }
        if let Some(task) = self.task {
            handoff = handoff.task(task);
        }
        if let Some(notes) = self.notes {
            handoff = handoff.notes(notes);
        }
        if let Some(status) = self.status {
            handoff = handoff.status(status);
        }

        // `new` asks for another feature than the one that the server was started with.
        let feature = if self.new {
            self.feature
        } else {
            context.feature_or_default(self.feature)
        };
        if let Some(feature) = feature {
            handoff = handoff.feature(feature);
        }

        Ok(to_json(&ledger.write(&handoff)?))
    }
}

/// The lists that a call gives. The tool has an argument for each of [`Field::ALL`].
#[derive(Deserialize)]
#[serde(try_from = "BTreeMap<String, List>")]
struct Lists(Vec<(Field, List)>);

fn argument_name(field: Field) -> String {
    field.flag().replace('-', "_")
}

impl TryFrom<BTreeMap<String, List>> for Lists {
    type Error = String;

    fn try_from(mut given: BTreeMap<String, List>) -> Result<Self, String> {
        let mut lists = Vec::new();
        for &field in Field::ALL {
            if let Some(list) = given.remove(&argument_name(field)) {
                lists.push((field, list));
            }
        }

        match given.keys().next() {
            Some(unknown) => Err(format!("unknown field `{unknown}`")),
            None => Ok(Self(lists)),
        }
    }
}

impl JsonSchema for Lists {
    fn schema_name() -> Cow<'static, str> {
        "Lists".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut properties = serde_json::Map::new();
        for &field in Field::ALL {
            properties.insert(argument_name(field), List::json_schema(generator).into());
        }
        json_schema!({"type": "object", "properties": properties})
    }
}
