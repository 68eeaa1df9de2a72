"""Statistics on checked arrays, shared by the layers above. Nothing here knows a Model."""
