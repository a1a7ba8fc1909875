//! A feature's context index, as JSON. Edits to it are not read back.

use serde::Serialize;

use crate::error::Result;
use crate::model::dispatch::DispatchReturned;
use crate::model::index::{self, FilesAdded, IndexCreated, OutputAdded, PathRemoved};
use crate::model::ticket::{StageFinished, StageRejected};
use crate::model::{Body, State};
use crate::operation::Context;
use crate::project::Project;
use crate::projection::output_only;
use crate::projection::view::{Change, Form, FoundFile, Projection, ReadBack, WholeFile};
use crate::template::Template;
use crate::text::json;

/// Stages and dispatches add their outputs to the index.
const AFFECTED_BY: [&str; 7] = [
    IndexCreated::TYPE,
    OutputAdded::TYPE,
    FilesAdded::TYPE,
    PathRemoved::TYPE,
    StageFinished::TYPE,
    StageRejected::TYPE,
    DispatchReturned::TYPE,
];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexFile {
    feature: String,
    /// The file's name, without its extension.
    file: String,
}

impl IndexFile {
    pub fn of(state: &State, feature: &str) -> Self {
        Self {
            feature: feature.to_owned(),
            file: index::file_for(state, feature),
        }
    }
}

impl Projection for IndexFile {
    fn all(cx: &Context) -> Result<Vec<Self>> {
        let all = index::all(cx.state).into_iter().map(|head| Self {
            feature: head.feature,
            file: head.file,
        });
        Ok(all.collect())
    }

    fn affected_by(cx: &Context, change: &Change) -> Result<Vec<Self>> {
        match change.feature() {
            Some(feature) if change.is_any_of(&AFFECTED_BY) => {
                Ok(vec![Self::of(cx.state, feature)])
            }
            _ => Ok(Vec::new()),
        }
    }

    fn path(&self, project: &Project) -> String {
        let folder = project.config.views.context_index_dir.trim_end_matches('/');
        format!("{folder}/{}.json", self.file)
    }

    fn form(&self) -> Form<'_> {
        Form::Whole(self)
    }
}

#[derive(Serialize)]
struct Variables<'a> {
    feature: &'a str,
    json: String,
}

impl WholeFile for IndexFile {
    fn render(&self, cx: &Context) -> Result<Option<String>> {
        let Some(head) = index::find(cx.state, &self.feature) else {
            return Ok(None);
        };
        let index = index::whole(cx.state, head);

        let variables = Variables {
            feature: &index.feature,
            json: json::to_pretty_json(&index),
        };
        let text = cx.templates.render(Template::CONTEXT_INDEX, &variables)?;
        Ok(Some(text))
    }

    fn read_back(&self, cx: &Context, found: &FoundFile) -> Result<ReadBack> {
        output_only::read_back(cx, found, self)
    }

    fn is_stamped(&self) -> bool {
        false
    }
}
