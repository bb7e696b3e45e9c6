# A first look: four tools, three repetitions and 600 tests in all.
name: demo
seed: 1
tools:
  apex: apex
  frenetic: frenetic
  gabexploit: gabexploit
  random: random
setups:
  demo: {map_size: 200, speed_limit_kmh: 70, oob_tolerance: 0.85, aggression: 0.7, budget: 50 tests, repetitions: 3}
