# Three tools against MetaDrive's own driver, on dry and on wet asphalt. It needs the extra `metadrive`.
name: metadrive
seed: 1
simulator: metadrive
tools:
  frenetic: frenetic
  gabexploit: gabexploit
  random: random
setups:
  own-driver: {speed_limit_kmh: 50, budget: 40 tests, repetitions: 3, grid: {friction: [1, 0.5]}}
