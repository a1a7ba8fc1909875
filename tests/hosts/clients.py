"""How each real client is pointed at the mock model, and what its tools are called."""

import json
import os
import subprocess
from pathlib import Path
from typing import ClassVar

HOSTS = Path(os.environ["HOSTS_DIR"])


def call(tool, **arguments):
    return {"tool": tool, "input": arguments}


def refusal(status, kind, message):
    return {"status": status, "body": {"type": "error", "error": {"type": kind, "message": message}}}


class Claude:
    name = "claude"
    limit = refusal(429, "rate_limit_error", "Usage limit reached")
    program = HOSTS / "claude/node_modules/@anthropic-ai/claude-code-linux-x64/claude"

    def shell(self, command):
        return call("Bash", command=command)

    def write(self, path):
        return call("Write", file_path=path, content="x\n")

    def plan(self, todos):
        steps = [call("ToolSearch", query="select:TaskCreate,TaskUpdate", max_results=5)]
        for number, (text, status) in enumerate(todos, 1):
            steps.append(call("TaskCreate", subject=text, description=text))
            steps.append(call("TaskUpdate", taskId=str(number), status=status))
        return steps

    def mcp(self, tool, **arguments):
        return call(f"mcp__handoff__{tool}", **arguments)

    def point_at(self, project, url):
        # As a user does in the trust dialog.
        project.add(project.home / ".claude/settings.json", {"permissions": {"allow": ["Bash(sh *)"]}})
        project.add(project.home / ".claude.json", {"projects": {str(project.root): {"hasTrustDialogAccepted": True}}})
        self.log_in(project, url)

    def log_in(self, project, url):
        project.env.update(
            ANTHROPIC_BASE_URL=url,
            ANTHROPIC_API_KEY="dummy-key",
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            DISABLE_AUTOUPDATER="1",
            CLAUDE_CODE_MAX_RETRIES="0",
            CLAUDE_CODE_ENABLE_TODO_TOOLS="1",
            CLAUDE_CODE_TMPDIR=project.env["TMPDIR"],
        )

    def run(self, project, *flags, **script):
        self.point_at(project, project.serve(**script))
        project.client(
            self.program, "-p", project.prompt, "--output-format", "json", "--permission-mode", "acceptEdits", *flags
        )


class Codex:
    name = "codex"
    limit = refusal(429, "usage_limit_reached", "Usage limit reached")
    program = HOSTS / "codex/node_modules/.bin/codex"
    has_plugins = False
    # What `setup --user` or a plugin's installation has put into its config.
    tables = ""

    def shell(self, command):
        return call("exec_command", cmd=command)

    def write(self, path):
        return {"tool": "apply_patch", "raw": f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n"}

    def plan(self, todos):
        return [call("update_plan", plan=[{"step": text, "status": status} for text, status in todos])]

    def mcp(self, tool, **arguments):
        return {**call(tool, **arguments), "namespace": "mcp__handoff"}

    def hooks(self, project):
        """What the /hooks screen shows, asked of the app server."""
        server = subprocess.Popen(
            [self.program, "app-server"],
            cwd=project.root,
            env=project.env,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        requests = [
            ("initialize", {"clientInfo": {"name": "test", "version": "0"}}),
            ("hooks/list", {"cwds": [str(project.root)]}),
        ]
        for number, (method, params) in enumerate(requests):
            print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
            answer = next(message for message in map(json.loads, server.stdout) if message.get("id") == number)
        server.stdin.close()
        server.wait(20)
        return answer["result"]["data"][0]["hooks"]

    def log_in(self, project, url, settings=""):
        config = f"""model_provider = "mock"
model = "gpt-5.5"
check_for_update_on_startup = false
{settings}
tools.update_plan.enabled = true
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = {json.dumps(self.has_plugins)}, apps = false }}
model_providers.mock = {{ name = "mock", base_url = "{url}/v1", env_key = "MOCK_KEY", wire_api = "responses" }}
[projects."{project.home / "project"}"]
trust_level = "trusted"
{self.tables}
"""
        project.env["MOCK_KEY"] = "dummy-key"
        project.put(project.home / ".codex/config.toml", config)
        # As a user does in /hooks.
        for hook in self.hooks(project):
            # A plugin's hook also has the hash of the plugin's files.
            own, _, content = hook["currentHash"].partition("/")
            config += f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{own}"\n'
            config += f'trusted_content_hash = "{content}"\n' if content else ""
        project.put(project.home / ".codex/config.toml", config)

    def run(self, project, settings="", *flags, **script):
        self.log_in(project, project.serve(**script), settings)
        project.client(self.program, "exec", "--json", "-s", "workspace-write", *flags, project.prompt)


class Gemini:
    name = "gemini"
    program = HOSTS / "gemini/node_modules/.bin/gemini"
    # With any other quota, it tries again for minutes.
    quota: ClassVar = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "PerDay"}]}
    limit: ClassVar = {"status": 429, "body": {"error": {"code": 429, "message": "Quota exceeded", "details": [quota]}}}

    def shell(self, command):
        return call("run_shell_command", command=command)

    def write(self, path):
        return call("write_file", file_path=path, content="x\n")

    def mcp(self, tool, **arguments):
        return call(f"mcp_handoff_{tool}", **arguments)

    def log_in(self, project, url, **more_settings):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        project.add(project.home / ".gemini/settings.json", settings | more_settings)
        project.env.update(GEMINI_API_KEY="dummy-key", GOOGLE_GEMINI_BASE_URL=url, GEMINI_MODEL="gemini-2.5-pro")

    def run(self, project, **script):
        project.put(project.home / ".gemini/trustedFolders.json", {str(project.root): "TRUST_FOLDER"})
        tools = {"allowed": ["run_shell_command(handoff)", "run_shell_command(sh)"]}
        self.log_in(project, project.serve(**script), tools=tools)
        project.client(self.program, "--approval-mode", "auto_edit", "-p", project.prompt)


class OpenCode:
    name = "opencode"
    program = HOSTS / "opencode/node_modules/opencode-linux-x64/bin/opencode"
    # After a 429 it tries again for ever.
    limit = refusal(400, "invalid_request_error", "Your credit balance is too low")

    def shell(self, command):
        return call("bash", command=command, description="Run")

    def write(self, path):
        return call("write", filePath=path, content="x\n")

    def plan(self, todos):
        entries = [{"content": text, "status": status, "priority": "high"} for text, status in todos]
        return [call("todowrite", todos=entries)]

    def mcp(self, tool, **arguments):
        return call(f"handoff_{tool}", **arguments)

    def log_in(self, project, url):
        options = {"baseURL": f"{url}/v1", "apiKey": "dummy-key"}
        provider = {"mock": {"npm": "@ai-sdk/anthropic", "models": {"m": {}}, "options": options}}
        settings = {
            "model": "mock/m",
            "autoupdate": False,
            "share": "disabled",
            "enabled_providers": ["mock"],
            "provider": provider,
        }
        project.add(project.home / ".config/opencode/opencode.json", settings)
        project.env.update(
            {
                f"OPENCODE_DISABLE_{part}": "1"
                for part in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
            }
        )
        project.env["npm_config_offline"] = "true"

    def run(self, project, **script):
        self.log_in(project, project.serve(**script))
        project.client(self.program, "run", "--format", "json", project.prompt)


class Pi:
    name = "pi"
    program = HOSTS / "pi/node_modules/.bin/pi"
    limit = Claude.limit

    def shell(self, command):
        return call("bash", command=command)

    def write(self, path):
        return call("write", path=path, content="x\n")

    def mcp(self, tool, **arguments):
        return call(f"mcp__handoff__{tool}", **arguments)

    def log_in(self, project, url):
        provider = {
            "baseUrl": url,
            "api": "anthropic-messages",
            "apiKey": "dummy-key",
            "models": [{"id": "m"}],
        }
        project.put(project.home / ".pi/agent/models.json", {"providers": {"mock": provider}})
        settings = {"retry": {"enabled": False}, "defaultProvider": "mock", "defaultModel": "m"}
        project.put(project.home / ".pi/agent/settings.json", settings)
        project.env.update(PI_OFFLINE="1", PI_TELEMETRY="0")

    def run(self, project, **script):
        self.log_in(project, project.serve(**script))
        project.client(HOSTS / "node22/bin/node", self.program, "--approve", "-p", project.prompt)


class Copilot:
    name = "copilot"
    program = HOSTS / "copilot/node_modules/@github/copilot-linux-x64/copilot"

    def shell(self, command):
        return call("bash", command=command, description="Run")

    def write(self, path):
        return call("create", path=path, file_text="x\n")

    def mcp(self, tool, **arguments):
        return call(f"handoff-{tool}", **arguments)

    def run(self, project, **script):
        project.add(project.home / ".copilot/config.json", {"trustedFolders": [str(project.root)]})
        project.env.update(
            COPILOT_OFFLINE="true",
            COPILOT_AUTO_UPDATE="false",
            COPILOT_PROVIDER_BASE_URL=project.serve(**script),
            COPILOT_PROVIDER_TYPE="anthropic",
            COPILOT_PROVIDER_API_KEY="dummy-key",
            COPILOT_MODEL="claude-sonnet-4.5",
        )
        project.client(self.program, "-p", project.prompt, "--allow-all-tools")
