import os
def T(n, d): return type(d)(os.environ.get("T_" + n, d))
