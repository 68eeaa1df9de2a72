"""How far to trust one prediction."""
