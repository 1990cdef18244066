"""One module for each family of endpoints. A handler checks everything, then writes."""
