//! The protocol's side of the server: the connection, the list of tools and the shape of a result.

use std::fmt::Display;
use std::sync::Arc;

use handoff_ledger::{Error, ErrorKind, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use super::context::{Caller, Context, Settings};
use super::flags;
use super::queue::{CallQueue, DrainingTransport};
use super::stdio::Stdio;
use super::tool::AnyTool;
use super::tools::TOOLS;

const INSTRUCTIONS: &str = "Passes work between sessions. \
    Call resume to continue earlier work, and write before you stop after real work. \
    Record hints, not file contents.";

/// A call gets as much stack as it has on the main thread of a command.
const CALL_STACK_BYTES: usize = 8 << 20;

/// Serves one client, until it closes our input.
pub fn serve_stdio(settings: Settings) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_stack_size(CALL_STACK_BYTES)
        .build()
        .map_err(connection_failed)?;

    let served = runtime.block_on(serve(settings));

    // Dropping the runtime would wait for the thread that reads stdin, which may never return.
    runtime.shutdown_background();
    served
}

async fn serve(settings: Settings) -> Result<()> {
    let queue = CallQueue::default();
    let stdio = Stdio::open().map_err(connection_failed)?;
    let transport = DrainingTransport::new(stdio, queue.clone());
    let server = Server {
        settings: Arc::new(settings),
        queue,
    };

    let running = match server.serve(transport).await {
        Ok(running) => running,
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(error) => return Err(connection_failed(error)),
    };
    running.waiting().await.map_err(connection_failed)?;
    Ok(())
}

fn connection_failed(error: impl Display) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("the MCP connection failed: {error}"),
        "have an MCP client start this command",
    )
}

struct Server {
    settings: Arc<Settings>,
    queue: CallQueue,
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
        let tools = TOOLS.iter().map(|tool| (tool.describe)()).collect();
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == params.name) else {
            let message = format!("there is no tool `{}`", params.name);
            return Err(ErrorData::invalid_params(message, None));
        };

        let session = request.meta.get("sessionId").and_then(Value::as_str);
        let client = request.client_info().map(|client| client.name);
        let mut arguments = params.arguments.unwrap_or_default();
        let caller = Caller::take_from(&mut arguments);
        let context = Context::new(
            self.settings.clone(),
            session.map(str::to_owned),
            client,
            caller,
        );

        let queued = self.queue.run(move || call(tool, arguments, &context));
        match queued.await {
            Ok(result) => Ok(result.into()),
            Err(panic) => Err(ErrorData::internal_error(panic.to_string(), None)),
        }
    }
}

/// A refusal is a result too, and no error of the protocol, so that the model gets to read it.
fn call(tool: &AnyTool, arguments: JsonObject, context: &Context) -> CallToolResult {
    let result = (tool.call)(arguments, context);
    let reworded = |text: &str| flags::as_arguments(tool.name, text);
    let remarks: Vec<_> = context.remarks().iter().map(|it| reworded(it)).collect();

    match result {
        Ok(text) => CallToolResult::success(content(text, &remarks)),
        Err(error) => {
            let cause = reworded(error.cause());
            let hint = reworded(error.hint());
            CallToolResult::error(content(format!("error: {cause}\nhint: {hint}"), &remarks))
        }
    }
}

fn content(text: String, remarks: &[String]) -> Vec<ContentBlock> {
    [text, remarks.join("\n")]
        .into_iter()
        .filter(|text| !text.is_empty())
        .map(ContentBlock::text)
        .collect()
}
