"""Starting scheduled workers, archiving old digests and checking access."""
