# A setup that finds failures on the road graph of BeamNG.tech 0.33 and later, where the competition's finds
# none: about one random road in ten fails. The profile is inferred from BeamNG's Lua, checked against no
# recording. Only the tolerance differs from the competition's, so the car drives as it was fitted.
name: beamng39
seed: 1
simulator: {kind: builtin, profile: beamng-0.39}
tools:
  apex: apex
  frenetic: frenetic
  gabexploit: gabexploit
  random: random
setups:
  beamng39: {map_size: 200, speed_limit_kmh: 70, oob_tolerance: 0.33, aggression: 0.7, budget: 100 tests, repetitions: 3}
