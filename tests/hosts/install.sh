#!/bin/sh
# Installs the pinned clients under $HOSTS_DIR. Linux x64. Needs the network; the tests do not.
set -eu
hosts=${HOSTS_DIR:-$(python3 -c 'import tempfile; print(tempfile.gettempdir())')/hosts}
export npm_config_cache="$hosts/.npm"
get() {
  dir=$hosts/$1; shift
  mkdir -p "$dir"
  [ -f "$dir/package.json" ] || echo '{"private":true}' > "$dir/package.json"
  (cd "$dir" && npm install --no-audit --no-fund --ignore-scripts --save-exact "$@")
}
for name in ${*:-claude codex gemini opencode pi copilot}; do
  case $name in
    claude) get claude @anthropic-ai/claude-code@2.1.358 ;;
    codex) get codex @openai/codex@0.177.3 ;;
    gemini) get gemini @google/gemini-cli@0.72.0 ;;
    copilot) get copilot @github/copilot@1.0.102 ;;
    opencode) get opencode opencode-ai@1.19.5 ;;
    pi) [ -x "$hosts/node22/bin/node" ] ||
          micromamba create -y -q -r "$hosts/mamba" -p "$hosts/node22" -c conda-forge nodejs=22.22.3
        get pi @earendil-works/pi-coding-agent@1.10.0 ;;
    *) echo "unknown client: $name" >&2; exit 2 ;;
  esac
done
