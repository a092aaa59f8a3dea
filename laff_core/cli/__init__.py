"""The `laff` command: a thin shell over Project, which it imports only when it must."""
