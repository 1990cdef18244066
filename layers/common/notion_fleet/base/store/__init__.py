"""The table, behind one small interface."""
