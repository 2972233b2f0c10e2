"""Files that pass between catalogues and other tools."""
