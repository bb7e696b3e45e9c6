# The DAVE-2 network on two simulators. It needs the extras `agents` and `metadrive`.
name: dave2
seed: 1
tools:
  frenetic: frenetic
  gabexploit: gabexploit
  random: random
setups:
  dave2: {agent: dave2, speed_limit_kmh: 60, budget: 20 tests, repetitions: 3, grid: {simulator: [builtin, metadrive]}}
