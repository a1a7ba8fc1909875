//! The tools, with a file for each. The order of a struct's fields is the order in its schema.

mod answer;
mod dispatch;
mod history;
mod index;
mod memory;
mod resume;
mod role;
mod stage;
mod write;

use super::tool::AnyTool;

pub static TOOLS: &[AnyTool] = &[
    AnyTool::of::<resume::ResumeTool>(),
    AnyTool::of::<write::WriteTool>(),
    AnyTool::of::<answer::AnswerTool>(),
    AnyTool::of::<index::IndexTool>(),
    AnyTool::of::<role::RoleTool>(),
    AnyTool::of::<stage::StageTool>(),
    AnyTool::of::<dispatch::DispatchTool>(),
    AnyTool::of::<memory::RememberTool>(),
    AnyTool::of::<memory::RecallTool>(),
    AnyTool::of::<history::HistoryTool>(),
];
