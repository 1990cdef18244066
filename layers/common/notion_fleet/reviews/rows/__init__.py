"""The Reviews database in Notion, in which the operator answers and resolves items."""
