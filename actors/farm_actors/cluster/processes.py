"""The processes that the farm started, and the memory that it may use."""

from farm.core.processes.killing import kill_tree as kill_tree
from farm.core.processes.killing import kill_trees
from farm_actors.cluster.ray_internals import free_memory_share as free_memory_share

kill_all = kill_trees
