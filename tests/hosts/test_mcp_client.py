"""The official client calls every tool, in both generations of the protocol."""

import asyncio
import re

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_every_tool_can_be_called(project, mode, version):
    project.shell("handoff workflow init")
    called = set()

    async def converse():
        server = StdioServerParameters(command="handoff", args=["mcp"], cwd=project.root, env=project.env)
        async with Client(stdio_client(server), mode=mode) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                called.add(tool)
                return result.content[0].text

            assert client.protocol_version == version
            await call("write", task="Export", open_questions=["Which port?"])
            await call("answer", id=re.search(r"\w{8}-q1", await call("resume"))[0], text="8080")
            await call("index", action="create", feature="export", context_files=["src/a.txt"])
            await call("role", action="write", role="qa", status="completed", findings=["Fine"])
            assert "review_gate" in await call("stage", action="list")
            assert "src/a.txt" in await call(
                "dispatch", action="new", manifest={"agent": "x", "task": "T", "success_criteria": "S"}
            )
            await call("remember", text="The port is 8080")
            assert "8080" in await call("recall", query="port")
            assert "question.answered" in await call("history")
            assert called == {tool.name for tool in (await client.list_tools()).tools}

    asyncio.run(converse())
