name: authored
seed: 5
simulator: {instances: 1}
tools: {mine: "tool.py:search"}
setups: {plain: {budget: 6 tests}}
