"""The mode in which a server can read nothing of a picture unless part of its hash is listed."""
