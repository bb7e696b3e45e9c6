"""The built-in generators: ordinary plug-ins that use only the public `farm` API.

Each has a module with a function `search(run)`, registered under the entry point `sdc_farm.generators`.
"""
