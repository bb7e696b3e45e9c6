# Three of UN R157's situations against a plain follower, on the built-in simulator.
name: alks
seed: 1
tools:
  boundary: boundary
  sobol: sobol
setups:
  cut-in:
    agent: idm
    scenario: cut-in
    parameters: {ego_kmh: 60, other_kmh: [10, 50], gap_m: [1, 60], lateral_speed_mps: [0.1, 1.8]}
    budget: 200 tests
    repetitions: 3
  cut-out:
    agent: idm
    scenario: cut-out
    parameters: {ego_kmh: [60, 130], obstacle_gap_m: [20, 100], lateral_speed_mps: [1, 3]}
    budget: 200 tests
    repetitions: 3
  lead-brakes:
    agent: idm
    scenario: lead-brakes
    parameters: {ego_kmh: [30, 130], deceleration_mps2: [2, 10], headway_s: [1, 2.5]}
    budget: 200 tests
    repetitions: 3
