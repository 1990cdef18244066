"""Reading GitHub: the sync into GitHub Items, and the branches and alerts of each repo."""
