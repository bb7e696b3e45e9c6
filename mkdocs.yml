# `make docs` builds the manual into site/, which needs no network and no server.
site_name: SDC Farm
strict: true
exclude_docs: "*.py"
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
extra_css: [tables.css]
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
plugins: [search, offline]
# Without one of its own, the theme would fetch this from the internet.
extra: {polyfills: [iframe-worker.js]}
markdown_extensions: [pymdownx.superfences, {toc: {permalink: true}}]
nav:
  - index.md
  - install.md
  - Generator authors: [writing-a-generator.md, publishing.md, existing-generators.md, generators.md, apex.md]
  - Agent developers: [first-agent.md, tuning.md, compare-agents.md, agents.md, scenarios.md, safety.md, failures.md]
  - Organizers: [organizing.md, competitions.md, standing-farm.md, cluster.md, regression.md, java.md]
  - Ops: [operating.md, monitoring.md, runbook.md, recovery.md]
  - Reference: [commands.md, campaigns.md, results.md, report.md, roads.md, files.md]
  - Simulators: [simulator.md, metadrive.md, beamng.md, add-a-simulator.md]
  - Contributors: [architecture.md, benchmarks.md]
