"""Each module has a `router`. A route parses, calls a service and formats its answer."""
