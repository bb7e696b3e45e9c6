"""A farm's control port: the API that the commands call, and on a standing farm the web portal.

`server` binds it and `app` puts it together. Every route first asks `access` who is calling. The routes are
grouped by what they are about, and `pages/` holds the portal itself, plain files that need no build step.
"""
