//! `handoff mcp`: a stdio server. Each call opens the ledger afresh, so it sees other processes' writes at once.

mod arguments;
mod calls;
mod tools;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use handoff_ledger::{Error, ErrorKind, Observer, Options};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use arguments::Arguments;

const INSTRUCTIONS: &str = "Passes work between sessions. Call resume to continue earlier work, and write before you stop after real work. Record hints, not file contents.";

pub struct Server {
    pub dir: PathBuf,
    pub options: Options,
    pub feature: Option<String>,
}

/// Gathers what a call has to say besides its result.
#[derive(Default)]
struct Remarks(Mutex<Vec<String>>);

impl Observer for Remarks {
    fn note(&self, message: &str) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(format!("note: {message}"));
    }

    fn warning(&self, message: &str) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(format!("warning: {message}"));
    }
}

impl Server {
    pub fn serve_stdio(self) -> Result<(), Error> {
        let failed = |error: &dyn std::fmt::Display| {
            Error::new(
                ErrorKind::Io,
                format!("the MCP connection failed: {error}"),
                "have an MCP client start this command",
            )
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build()
            .map_err(|error| failed(&error))?;
        let served = runtime.block_on(async {
            match self.serve(rmcp::transport::stdio()).await {
                Ok(running) => running
                    .waiting()
                    .await
                    .map(drop)
                    .map_err(|error| failed(&error)),
                Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(failed(&error)),
            }
        });
        runtime.shutdown_background();
        served
    }

    fn call(
        &self,
        tool: &tools::Tool,
        arguments: rmcp::model::JsonObject,
        session: Option<String>,
        remarks: Arc<Remarks>,
    ) -> Result<String, Error> {
        let arguments = Arguments::checked(tool, arguments, self.feature.clone())?;
        let hosts_own = || {
            ["CLAUDE_CODE_SESSION_ID", "GEMINI_SESSION_ID"]
                .iter()
                .find_map(|name| std::env::var(name).ok())
        };
        let mut options = self.options.clone().observer(remarks);
        // The id that a hook showed is the latest; the one in our environment is from when we were started.
        options = session
            .or(arguments.text("session_id"))
            .or_else(hosts_own)
            .into_iter()
            .fold(options, Options::session);
        options = arguments
            .text("actor")
            .into_iter()
            .fold(options, Options::actor);
        options = arguments.text("at").into_iter().fold(options, Options::at);
        (tool.call)(&options.open(&self.dir)?, &arguments)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("handoff", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            tools::TOOLS.iter().map(tools::Tool::described).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tools::TOOLS.iter().find(|tool| tool.name == request.name);
        let tool = tool.ok_or_else(|| {
            ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None)
        })?;
        let session = context
            .meta
            .0
            .0
            .get("sessionId")
            .and_then(|id| id.as_str())
            .map(str::to_owned);
        let remarks = Arc::new(Remarks::default());
        let outcome = self.call(
            tool,
            request.arguments.unwrap_or_default(),
            session,
            remarks.clone(),
        );
        let text = outcome
            .clone()
            .unwrap_or_else(|error| format!("error: {}\nhint: {}", error.cause(), error.hint()));
        let remarks = remarks
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .join("\n");
        let content = [text, remarks]
            .into_iter()
            .filter(|text| !text.is_empty())
            .map(ContentBlock::text)
            .collect();
        Ok(if outcome.is_ok() {
            CallToolResult::success(content)
        } else {
            CallToolResult::error(content)
        }
        .into())
    }
}
