# The stages that each feature goes through. `handoff workflow check` validates this file.

# What every stage may write. Product code is all the rest, and only the build stage changes it.
writable: [work/, spec/]
product: "*"

# What running the tests leaves behind, unless git ignores it. It makes no approval stale, and is never committed.
# by_products: [junit.xml]

# Closing a feature commits the approved files, and pushes if there is a remote.
close:
  commit: true
  push: true

# For `handoff workflow run`: claude, codex, gemini, opencode, pi, or a command as a list.
# runner: claude
# timeout: 30m

stages:
  - name: design
    owner: architect
    input:
      - work/current.md
      - spec/product.md
      - spec/tech.md
      - spec/acceptance.md
    output:
      - work/artifacts/<feature_id>/architect.md

  - name: build
    owner: implementer
    # The commands that the stage's agent may run, each as a list of words.
    allow: [[sh, test.sh]]
    input:
      - work/current.md
      - spec/product.md
      - spec/tech.md
      - spec/acceptance.md
      - work/artifacts/<feature_id>/architect.md
    output:
      - work/artifacts/<feature_id>/implementer.md

  - name: review_gate
    owner: reviewer
    input:
      - work/current.md
      - spec/acceptance.md
      - work/artifacts/<feature_id>/implementer.md
    output:
      - work/artifacts/<feature_id>/reviewer.json

  - name: security_gate
    owner: security
    input:
      - work/current.md
      - work/artifacts/<feature_id>/implementer.md
      - work/artifacts/<feature_id>/reviewer.json
    output:
      - work/artifacts/<feature_id>/security.json

  - name: qa_gate
    owner: qa
    # These are run when the stage finishes. A failure sends the work back, whatever the verdict.
    checks: [[sh, test.sh]]
    allow: [[sh, test.sh]]
    input:
      - work/current.md
      - spec/acceptance.md
      - work/artifacts/<feature_id>/implementer.md
      - work/artifacts/<feature_id>/reviewer.json
      - work/artifacts/<feature_id>/security.json
    output:
      - work/artifacts/<feature_id>/qa.json

  - name: close
    owner: leader
    input:
      - work/current.md
      - work/artifacts/<feature_id>/reviewer.json
      - work/artifacts/<feature_id>/security.json
      - work/artifacts/<feature_id>/qa.json
    output:
      - work/artifacts/<feature_id>/close.md
