"""How the stand-in differs by release, from each beamngpy's source and the Lua of 0.32 and 0.33.

Written apart from the farm's own table, so that a mistake in either shows.
"""

PROTOCOLS = {26: "v1.19", 32: "v1.22", 33: "v1.22", 34: "v1.22", 35: "v1.23", 36: "v1.23"}
PROTOCOLS |= {37: "v1.24", 38: "v1.26", 39: "v1.27"}
# The first release that knows each of these messages.
SINCE = {"GetSystemInfo": 32, "GetPlayerVehicleID": 32, "GetEnvironmentPaths": 35}


def port_asked_for(minor, flags):
    """The port that these flags open on this release, if any."""
    lua = flags.get("-lua") or ""
    if minor >= 35 and "-tcom" in flags:
        return int(flags["-tport"])
    if 32 <= minor < 35 and "extensions.load('tech/techCore')" in lua and "openServer(" in lua:
        return int(lua.partition("openServer(")[2].rstrip(")"))
    if minor == 26 and lua == "registerCoreModule('tech/techCore')" and "-rport" in flags:
        return int(flags["-rport"])
    return None
