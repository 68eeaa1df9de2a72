"""The gate that a user's data cross once: it checks and encodes them, and fixes the task."""
