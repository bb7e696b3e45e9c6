# The SBST 2021 competition: its five tools under its two setups. Budgets are simulated time.
name: sbst21
seed: 2021
tools:
  deeper: deeper
  frenetic: frenetic
  gabexploit: gabexploit
  gabexplore: gabexplore
  swat: swat
setups:
  default: {map_size: 200, speed_limit_kmh: none, oob_tolerance: 0.95, aggression: 0.7, budget: 5h, repetitions: 5}
  sbst21: {map_size: 200, speed_limit_kmh: 70, oob_tolerance: 0.85, aggression: 0.7, budget: 2h, repetitions: 10}
